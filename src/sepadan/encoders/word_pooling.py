"""A sentence as the weighted mean of its words' vectors."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from sepadan.encoders import weights
from sepadan.encoders.base import Dense
from sepadan.encoders.post import first_component, project_out
from sepadan.encoders.vectors.sources import Source
from sepadan.encoders.vectors.store import WordVectors
from sepadan.encoders.words import Tokenizer, count_words
from sepadan.errors import SepadanError, require_choice

_MAX_TEXTS_FOR_COMPONENT = 100_000


class WordPooling:
    def __init__(self, vectors: Source, tokenizer: str, lowercase: bool, weighting: str) -> None:
        require_choice("encoder.weighting", weighting, ("mean", "tfidf", "sif"))
        self.source = vectors
        self.tokenizer = Tokenizer(tokenizer, lowercase)
        self.weighting = weighting
        self._vectors: WordVectors | None = None
        self._weigh: Callable[[list[str]], Dense] | None = None
        self._component: Dense | None = None
        self._has_corpus = False

    @property
    def vectors(self) -> WordVectors:
        if self._vectors is None:
            self.fit([])
        assert self._vectors is not None
        return self._vectors

    def fit(self, texts: list[str]) -> None:
        self._vectors = self.source.load(texts, self.tokenizer)
        self._has_corpus = bool(texts)
        self._component = None
        if self.weighting == "tfidf":
            self._weigh = weights.idf(*count_words(texts, self.tokenizer)) if texts else weights.general_idf
        elif self.weighting == "sif":
            self._weigh = weights.sif(*count_words(texts, self.tokenizer)) if texts else weights.general_sif
            sample = texts[:: len(texts) // _MAX_TEXTS_FOR_COMPONENT + 1]
            self._component = first_component(self.encode(sample) if texts else self._typical_sentence())

    def encode(self, texts: list[str]) -> Dense:
        pooled = self._pool(*count_words(texts, self.tokenizer))
        return pooled if self._component is None else project_out(pooled, self._component)

    def examine(self, texts: list[str]) -> dict[str, np.ndarray]:
        counts, words = count_words(texts, self.tokenizer)
        unknown = counts @ (self.vectors.rows(words) < 0)
        return {"words": counts.sum(axis=1), "unknown": unknown}

    def unknown_words(self, texts: list[str]) -> Counter[str]:
        counts, words = count_words(texts, self.tokenizer)
        totals = counts.sum(axis=0)
        return Counter({words[i]: int(totals[i]) for i in np.flatnonzero(self.vectors.rows(words) < 0)})

    def facts(self) -> dict[str, Any]:
        facts = self.vectors.facts() | self.source.facts()
        if self.weighting == "mean" and not self.source.learns:
            facts["fitted_on"] = None
        elif not self._has_corpus:
            facts["fitted_on"] = "vectors.corpus" if self.weighting == "mean" else "wordfreq"
        return facts

    def _pool(self, counts: sparse.csr_array, words: list[str]) -> Dense:
        matrix, found = self.vectors.lookup(words)
        if self._weigh:
            matrix *= self._weigh(words)[:, None]
        known_words = counts @ found.astype(np.float32)
        counts.data /= np.repeat(np.maximum(known_words, 1), np.diff(counts.indptr))
        return counts @ matrix

    def _typical_sentence(self) -> Dense:
        """With no sentences to learn the common component from, take the expected one in Indonesian."""
        words = weights.common_words()
        matrix, found = self.vectors.lookup(words)
        if not found.any():
            raise SepadanError("SIF needs sentences to fit on. Give corpus=FILE, or data with a train or dev split.")
        return ((weights.general_frequencies(words) * weights.general_sif(words)) @ matrix)[None]
