"""Baselines that need no model: word sets, and character n-grams."""

from typing import Any

import numpy as np
from scipy import sparse

from sepadan.encoders import weights
from sepadan.encoders.words import Tokenizer, count_pieces, count_words
from sepadan.errors import require_whole

_WIDTH = 2**31 - 1


class _Columns:
    """Gives each piece a column of its own when first met, so that unseen pieces count and none collide."""

    def __init__(self) -> None:
        self.of: dict[str, int] = {}

    def place(self, counts: sparse.csr_array, pieces: list[str]) -> sparse.csr_array:
        columns = np.array([self.of.setdefault(piece, len(self.of)) for piece in pieces], np.int32)
        placed = sparse.csr_array((counts.data, columns[counts.indices], counts.indptr), (counts.shape[0], _WIDTH))
        placed.sort_indices()
        return placed


class WordSets:
    def __init__(self, tokenizer: str = "words", lowercase: bool = True) -> None:
        self.tokenizer = Tokenizer(tokenizer, lowercase)
        self._columns = _Columns()

    def encode(self, texts: list[str]) -> sparse.csr_array:
        counts, words = count_words(texts, self.tokenizer)
        return self._columns.place(counts.sign(), words)


class CharacterNgrams:
    """TF-IDF of the n-grams inside each word, with a space on either side of the word."""

    def __init__(self, tokenizer: str, lowercase: bool, min_n: int, max_n: int) -> None:
        require_whole("encoder.min_n", min_n)
        require_whole("encoder.max_n", max_n, least=min_n)
        self.tokenizer = Tokenizer(tokenizer, lowercase)
        self.sizes = range(min_n, max_n + 1)
        self._columns = _Columns()
        self._idf: weights.Weights | None = None

    def fit(self, texts: list[str]) -> None:
        self._idf = weights.idf(*self._count(texts)) if texts else None

    def encode(self, texts: list[str]) -> sparse.csr_array:
        counts, ngrams = self._count(texts)
        if self._idf:
            counts.data *= self._idf(ngrams)[counts.indices]
        return self._columns.place(counts, ngrams)

    def facts(self) -> dict[str, Any]:
        return {} if self._idf else {"fitted_on": "nothing (unweighted n-grams)"}

    def _count(self, texts: list[str]) -> tuple[sparse.csr_array, list[str]]:
        counts, words = count_words(texts, self.tokenizer)
        words_by_ngrams, ngrams = count_pieces(words, self._ngrams)
        return counts @ words_by_ngrams, ngrams

    def _ngrams(self, word: str) -> list[str]:
        padded = f" {word} "
        return [padded[start : start + n] for n in self.sizes for start in range(len(padded) - n + 1)]
