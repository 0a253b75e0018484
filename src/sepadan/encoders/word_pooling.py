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
        self._last_texts: list[str] | None = None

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
        counts, words = self._last_counts = count_words(texts, self.tokenizer)
        self._last_texts = texts
        matrix, rows = self.vectors.lookup(words)
        known = (rows >= 0).astype(np.float32)
        weight = known * self._weigh(words) if self._weigh else known
        totals = np.repeat(np.maximum(counts @ known, 1), np.diff(counts.indptr))
        shares = (counts.data * weight[counts.indices] / totals, np.maximum(rows, 0)[counts.indices], counts.indptr)
        pooled = sparse.csr_array(shares, shape=(len(texts), len(matrix))) @ matrix
        return pooled if self._component is None else project_out(pooled, self._component)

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
        elif not self._has_corpus:
            facts["fitted_on"] = "vectors.corpus" if self.weighting == "mean" else "wordfreq"
        return facts

    def _typical_sentence(self) -> Dense:
        """With no sentences to learn the common component from, take the expected one in Indonesian."""
        words = weights.common_words()
        matrix, rows = self.vectors.lookup(words)
        if not (found := rows >= 0).any():
            raise SepadanError("SIF needs sentences to fit on. Give corpus=FILE, or data with a train or dev split.")
        return ((weights.general_frequencies(words) * weights.general_sif(words))[found] @ matrix[rows[found]])[None]
