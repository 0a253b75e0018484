"""From two vectors to one score. Where either vector is empty, the score is 0."""

import numpy as np
from scipy import sparse

from sepadan.encoders.base import Dense, Vectors


def row_dots(first: Vectors, second: Vectors) -> Dense:
    if sparse.issparse(first):
        return np.asarray(first.astype(float).multiply(second).sum(axis=1))
    return np.einsum("ij,ij->i", first, second, dtype=float)


def ratio(numerator: Dense, denominator: Dense) -> Dense:
    # Rounded, so that equal scores tie instead of being ranked by their floating-point noise.
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator > 0).round(12)


class Cosine:
    def __call__(self, first: Vectors, second: Vectors) -> Dense:
        return ratio(row_dots(first, second), np.sqrt(row_dots(first, first) * row_dots(second, second)))


class Dice:
    def __call__(self, first: Vectors, second: Vectors) -> Dense:
        return ratio(2 * row_dots(first, second), row_dots(first, first) + row_dots(second, second))
