"""A sentence as the weighted mean of its words' vectors."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse

from sepadan.encoders import weights
from sepadan.encoders.base import Dense, spaced
from sepadan.encoders.post import RemoveComponent
from sepadan.encoders.state import State, nest, pack, part_of, unpack
from sepadan.encoders.tokens import OwnPooling, Tokens
from sepadan.encoders.vectors.sources import Source
from sepadan.encoders.vectors.store import WordVectors
from sepadan.encoders.words import Tokenizer, count_words
from sepadan.errors import SepadanError, require_choice

_MAX_TEXTS_FOR_COMPONENT = 100_000
_WEIGHTS = {"tfidf": (weights.idf, weights.general_idf), "sif": (weights.sif, weights.general_sif)}


class WordPooling:
    def __init__(self, vectors: Source, weighting: str, pool_with: Any = None, **text_handling: Any) -> None:
        require_choice("encoder.weighting", weighting, ("mean", *_WEIGHTS))
        self.source = vectors
        self.tokenizer = Tokenizer(**text_handling)
        self.weighting = weighting
        self._own_pooling = OwnPooling(pool_with) if pool_with else None
        self._vectors: WordVectors | None = None
        self._weights: weights.Weights | None = None
        self._component = RemoveComponent()
        self._texts: list[str] = []
        self._last_texts: list[str] | None = None

    @property
    def vectors(self) -> WordVectors:
        if self._vectors is None:
            self.fit([])
        assert self._vectors is not None
        return self._vectors

    def fit(self, texts: list[str]) -> None:
        self._vectors, self._texts = self.source.load(texts, self.tokenizer), texts
        self._component, self._weights = RemoveComponent(), None
        if texts and self.weighting in _WEIGHTS:
            self._weights = _WEIGHTS[self.weighting][0](*count_words(texts, self.tokenizer))
        if self.weighting == "sif":
            sample = self._mean(spaced(texts, _MAX_TEXTS_FOR_COMPONENT)) if texts else self._typical_sentence()
            self._component.fit(sample)

    def encode(self, texts: list[str]) -> Dense:
        if self._own_pooling:
            return self._own_pooling(self.token_vectors, texts)
        pooled = self._mean(texts)
        return self._component(pooled)

    def token_vectors(self, texts: list[str]) -> list[Tokens]:
        """The known words' vectors, already weighted, so that their mean is the sentence's vector."""
        split = [self.tokenizer(text) for text in texts]
        distinct = list(dict.fromkeys(word for words in split for word in words))
        matrix, rows, weight = self._lookup(distinct)
        table = self._component(matrix[np.maximum(rows, 0)] * weight[:, None])
        row_of = {word: i for i, word in enumerate(distinct) if rows[i] >= 0}
        found = []
        for words in split:
            known = [word for word in words if word in row_of]
            places = iter(range(len(known)))
            owners = [(word, [next(places)] if word in row_of else []) for word in words]
            found.append(Tokens(known, table[[row_of[word] for word in known]], owners))
        return found

    def word_weights(self, text: str) -> list[tuple[str, float | None]]:
        """Each word's factor in the sum that is the sentence's vector; None if the word is unknown."""
        words = self.tokenizer(text)
        _, rows, weight = self._lookup(words)
        shares = weight / max(self._divisors(weight, rows).sum(), 1e-30)
        return [(word, float(s) if row >= 0 else None) for word, row, s in zip(words, rows, shares, strict=True)]

    def word_vectors(self, known_words: list[str]) -> Dense:
        matrix, rows, _ = self._lookup(known_words)
        return matrix[rows]

    def last_step(self) -> str:
        step = "encoder.pool_with pools these" if self._own_pooling else "these are summed"
        return step + ", and the common component is removed" * (self.weighting == "sif")

    def examine(self, texts: list[str]) -> dict[str, Any]:
        counts, words = self._last_counts if texts is self._last_texts else count_words(texts, self.tokenizer)
        unknown, totals = self.vectors.rows(words) < 0, counts.sum(axis=0)
        return {
            "words": counts.sum(axis=1),
            "unknown": counts @ unknown,
            "unknown_words": Counter({words[i]: int(totals[i]) for i in np.flatnonzero(unknown)}),
        }

    def facts(self) -> dict[str, Any]:
        facts = self.vectors.facts() | self.source.facts()
        if self.weighting == "mean" and not self.source.learns:
            facts["fitted_on"] = None
        elif not self._texts:
            facts["fitted_on"] = "vectors.corpus" if self.weighting == "mean" else "wordfreq"
        return facts

    def state(self) -> State:
        """Local vectors are trained again from their texts, which are a thousandth of their size."""
        texts = pack(self._texts if self.source.learns else [])
        return {"texts": texts} | nest(weights=self._weights, component=self._component)

    def restore(self, state: State) -> None:
        self._texts = unpack(state["texts"])
        self._vectors = self.source.load(self._texts, self.tokenizer)
        self._weights = weights.restored(part_of(state, "weights"))
        self._component.restore(part_of(state, "component"))

    def _lookup(self, words: list[str]) -> tuple[Dense, np.ndarray, Dense]:
        """A matrix, each word's row in it or -1, and each word's weight, which is 0 if it is unknown."""
        matrix, rows = self.vectors.lookup(words)
        weight = (rows >= 0).astype(np.float32)
        if self.weighting in _WEIGHTS:
            weight *= (self._weights or _WEIGHTS[self.weighting][1])(words)
        return matrix, rows, weight

    def _divisors(self, weight: Dense, rows: np.ndarray) -> Dense:
        """What each word adds to the divisor of the mean."""
        return (rows >= 0).astype(np.float32)

    def _mean(self, texts: list[str]) -> Dense:
        counts, words = self._last_counts = count_words(texts, self.tokenizer)
        self._last_texts = texts
        matrix, rows, weight = self._lookup(words)
        totals = np.repeat(np.maximum(counts @ self._divisors(weight, rows), 1e-30), np.diff(counts.indptr))
        shares = (counts.data * weight[counts.indices] / totals, np.maximum(rows, 0)[counts.indices], counts.indptr)
        return sparse.csr_array(shares, shape=(len(texts), len(matrix))) @ matrix

    def _typical_sentence(self) -> Dense:
        """With no sentences to learn the common component from, take the expected one in Indonesian."""
        words = weights.common_words()
        matrix, rows = self.vectors.lookup(words)
        if not (found := rows >= 0).any():
            raise SepadanError("SIF needs sentences to fit on. Give corpus=FILE, or data with a train or dev split.")
        return ((weights.general_frequencies(words) * weights.general_sif(words))[found] @ matrix[rows[found]])[None]
