"""Post-processing of dense vectors. Each function fits on vectors and returns the map to apply."""

from collections.abc import Callable

import numpy as np

from sepadan.encoders.base import Dense

Transform = Callable[[Dense], Dense]


def first_component(vectors: Dense) -> Dense:
    """The first right singular vector, with no centring, as in Arora, Liang and Ma (2017)."""
    vectors = vectors.astype(float)
    return np.linalg.eigh(vectors.T @ vectors)[1][:, -1].astype(np.float32)


def project_out(vectors: Dense, direction: Dense) -> Dense:
    return vectors - np.outer(np.einsum("ij,j->i", vectors, direction), direction)
