"""Baselines that need no model: word sets, and character n-grams."""

from typing import Any

import numpy as np
from scipy import sparse

from sepadan.encoders import weights
from sepadan.encoders.state import State
from sepadan.encoders.vectors.store import hash_words
from sepadan.encoders.words import Tokenizer, count_pieces, count_words
from sepadan.errors import require_whole


def _placed(counts: sparse.csr_array, pieces: list[str]) -> sparse.csr_array:
    """A piece's column is its 62-bit hash, so that unseen pieces count, and in practice none collide."""
    columns = (hash_words(piece.encode() for piece in pieces) >> np.uint64(2)).astype(np.int64)
    placed = sparse.csr_array((counts.data, columns[counts.indices], counts.indptr), (counts.shape[0], 2**62))
    placed.sort_indices()
    return placed


class WordSets:
    def __init__(self, **text_handling: Any) -> None:
        self.tokenizer = Tokenizer(**text_handling)

    def encode(self, texts: list[str]) -> sparse.csr_array:
        counts, words = count_words(texts, self.tokenizer)
        return _placed(counts.sign(), words)


class CharacterNgrams:
    """TF-IDF of the n-grams inside each word, with a space on either side of the word."""

    def __init__(self, min_n: int, max_n: int, **text_handling: Any) -> None:
        require_whole("encoder.min_n", min_n)
        require_whole("encoder.max_n", max_n, least=min_n)
        self.tokenizer = Tokenizer(**text_handling)
        self.sizes = range(min_n, max_n + 1)
        self._idf: weights.Weights | None = None

    def fit(self, texts: list[str]) -> None:
        self._idf = weights.idf(*self._count(texts)) if texts else None

    def encode(self, texts: list[str]) -> sparse.csr_array:
        counts, ngrams = self._count(texts)
        if self._idf:
            counts.data *= self._idf(ngrams)[counts.indices]
        return _placed(counts, ngrams)

    def facts(self) -> dict[str, Any]:
        return {} if self._idf else {"fitted_on": "nothing (unweighted n-grams)"}

    def state(self) -> State:
        return self._idf.state() if self._idf else {}

    def restore(self, state: State) -> None:
        self._idf = weights.restored(state)

    def _count(self, texts: list[str]) -> tuple[sparse.csr_array, list[str]]:
        counts, words = count_words(texts, self.tokenizer)
        words_by_ngrams, ngrams = count_pieces(words, self._ngrams)
        return counts @ words_by_ngrams, ngrams

    def _ngrams(self, word: str) -> list[str]:
        padded = f" {word} "
        return [padded[start : start + n] for n in self.sizes for start in range(len(padded) - n + 1)]
