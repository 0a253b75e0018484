"""An attention layer over frozen word vectors, learnt from scored pairs.

A small network scores each word from its vector and its rarity. A softmax over the sentence turns the scores into
weights, and a learnt value matrix maps the weighted sum.
"""

from typing import Any

import numpy as np
import pandas as pd

from sepadan.encoders import weights
from sepadan.encoders.base import Dense
from sepadan.encoders.post import Whiten
from sepadan.encoders.state import State, part_of
from sepadan.encoders.vectors.sources import Source
from sepadan.encoders.word_pooling import WordPooling
from sepadan.encoders.words import count_words
from sepadan.errors import SepadanError, require_whole

_HIDDEN = 32
_RATES = {"key": 3e-3, "bias": 3e-3, "query": 1e-2, "direct": 1e-2, "value": 5e-4}


class Attention(WordPooling):
    shows_weights = True

    def __init__(self, vectors: Source, epochs: int, seed: int = 0, **text_handling: Any) -> None:
        require_whole("encoder.epochs", epochs)
        super().__init__(vectors, "mean", **text_handling)
        self.epochs, self.seed = epochs, seed
        self._whiten = Whiten()
        self._layer: State = {}

    def learn(self, train: pd.DataFrame, dev: pd.DataFrame) -> None:
        import torch

        from sepadan.learning import bags, loop, losses

        frames = (train, dev)
        counts, words = count_words([t for f in frames for t in (*f["text_1"], *f["text_2"])], self.tokenizer)
        matrix, rows = self.vectors.lookup(words)
        vectors = matrix[np.maximum(rows, 0)] * (rows >= 0)[:, None]
        self._whiten.fit(vectors[np.unique(counts[: 2 * len(train)].indices)])
        features, known = torch.from_numpy(self._features(words, vectors)), torch.from_numpy(rows >= 0)
        layer = {name: torch.tensor(array, requires_grad=True) for name, array in self._start(matrix.shape[1]).items()}

        def cosines(first: np.ndarray, second: np.ndarray) -> Any:
            bag, present = bags.compact(counts[np.r_[first, second]])
            x = features[present]
            weighted = x[:, :-2] * (_scores(layer, x, torch.tanh).exp() * known[present])[:, None]
            return losses.cosines(bags.sums(bag, weighted) @ layer["value"])

        dev_rows, gold = 2 * len(train) + np.arange(len(dev)), train["gold"].to_numpy()
        loop.train(
            {name: (tensor, _RATES[name]) for name, tensor in layer.items()},
            loss=lambda batch: losses.uncorrelated(cosines(batch, batch + len(train)), gold[batch]),
            merit=lambda: losses.spearman(cosines(dev_rows, dev_rows + len(dev)), dev["gold"]),
            plan=loop.Plan(len(train), batch_size=64, epochs=self.epochs, seed=self.seed, patience=4),
        )
        self._layer = {name: tensor.detach().numpy() for name, tensor in layer.items()}

    def state(self) -> State:
        parts = {"layer": self._layer, "whiten": self._whiten.state()}
        return super().state() | {f"{name}.{key}": a for name, part in parts.items() for key, a in part.items()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._layer = part_of(state, "layer")
        self._whiten.restore(part_of(state, "whiten"))

    def _start(self, dimensions: int) -> State:
        """Before any training, rare words weigh more and the values are the whitened vectors."""
        random = np.random.default_rng(self.seed)
        start = {
            "key": random.normal(0, 0.3, (dimensions + 2, _HIDDEN)),
            "bias": np.zeros(_HIDDEN),
            "query": np.zeros(_HIDDEN),
            "direct": np.array([0.3, 0.0]),
            "value": np.eye(dimensions),
        }
        return {name: array.astype(np.float32) for name, array in start.items()}

    def _features(self, words: list[str], vectors: Dense) -> Dense:
        """The whitened direction, then the word's rarity and the length of its vector."""
        white = self._whiten(vectors)
        lengths = np.linalg.norm(white, axis=1, keepdims=True).clip(1e-9)
        rarity = (weights.general_idf(words)[:, None] - 7) / 3
        return np.hstack(
            [white / lengths, rarity, np.log(lengths / white.shape[1] ** 0.5).clip(-3, 3)], dtype=np.float32
        )

    def _lookup(self, words: list[str]) -> tuple[Dense, np.ndarray, Dense]:
        if not self._layer:
            raise SepadanError("fasttext_attention has not learnt yet. Evaluate it on data with a train or dev split.")
        matrix, rows, known = super()._lookup(words)
        x = self._features(words, matrix[np.maximum(rows, 0)])
        places = np.where(rows >= 0, np.arange(len(words)), -1)
        return x[:, :-2] @ self._layer["value"], places, np.exp(_scores(self._layer, x, np.tanh)) * known

    def _divisors(self, weight: Dense, rows: np.ndarray) -> Dense:
        return weight


def _scores(layer: dict[str, Any], features: Any, tanh: Any) -> Any:
    """For NumPy arrays and torch tensors alike, so that using the layer needs no torch."""
    return tanh(features @ layer["key"] + layer["bias"]) @ layer["query"] + features[:, -2:] @ layer["direct"]
