"""Post-processing of dense vectors, fitted on training texts. An empty vector stays empty."""

import numpy as np

from sepadan.encoders.base import Dense
from sepadan.encoders.state import State


class Post:
    """Subtracts a `mean`, projects out a `direction` and multiplies by a `matrix`, of those that it has."""

    def __init__(self) -> None:
        self.fitted: State = {}

    def __call__(self, vectors: Dense) -> Dense:
        if "mean" in self.fitted:
            vectors = (vectors - self.fitted["mean"]) * vectors.any(axis=1, keepdims=True)
        if (direction := self.fitted.get("direction")) is not None:
            vectors = vectors - np.outer(np.einsum("ij,j->i", vectors, direction), direction)
        return vectors @ self.fitted["matrix"] if "matrix" in self.fitted else vectors

    def state(self) -> State:
        return self.fitted

    def restore(self, state: State) -> None:
        self.fitted = state


class Center(Post):
    def fit(self, vectors: Dense) -> None:
        self.fitted = {"mean": _filled(vectors).mean(axis=0).astype(np.float32)}


class RemoveComponent(Post):
    """The first right singular vector, with no centring, as in Arora, Liang and Ma (2017)."""

    def fit(self, vectors: Dense) -> None:
        vectors = vectors.astype(float)
        self.fitted = {"direction": np.linalg.eigh(vectors.T @ vectors)[1][:, -1].astype(np.float32)}


class Whiten(Center):
    """The covariance is shrunk by Ledoit and Wolf's rule, or a few texts would blow up directions that they lack."""

    def fit(self, vectors: Dense) -> None:
        from sklearn.covariance import ledoit_wolf

        super().fit(vectors)
        variances, axes = np.linalg.eigh(ledoit_wolf(_filled(vectors))[0])
        spreads = np.sqrt(np.maximum(variances, max(variances[-1] * 1e-9, 1e-30)))
        self.fitted["matrix"] = (axes / spreads).astype(np.float32)


def _filled(vectors: Dense) -> Dense:
    filled = vectors[vectors.any(axis=1)]
    return (filled if len(filled) > 1 else vectors).astype(float)
