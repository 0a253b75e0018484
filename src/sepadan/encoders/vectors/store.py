"""Converted word vectors in the cache: a raw matrix, and sorted hashes of the words that index it."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from sepadan.encoders.base import Dense

VERSION = 1
MATRIX = "matrix.f32"


def hash_words(words: Iterable[bytes]) -> np.ndarray:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, words), np.uint64)


def write_index(folder: Path, words: Sequence[bytes], dim: int, **subwords: int) -> None:
    """Row i of the matrix belongs to word i. Any rows after the words are subword buckets."""
    hashes, rows = np.unique(hash_words(words), return_index=True)  # of a repeated word, the first row
    np.save(folder / "index.npy", np.stack([hashes, rows.astype(np.uint64)]))
    # No text can match a word that is not UTF-8, so its row is never read.
    not_utf8 = sum(not word.isascii() and word.decode(errors="ignore").encode() != word for word in words)
    about = {"words": len(words), "dim": dim, "not_utf8": not_utf8, "repeated": len(words) - len(rows)}
    (folder / "about.json").write_text(json.dumps(about | subwords))


class WordVectors:
    def __init__(self, folder: Path) -> None:
        self.key = folder.name
        self.about = json.loads((folder / "about.json").read_text())
        self.matrix = np.memmap(folder / MATRIX, np.float32, "r").reshape(-1, self.about["dim"])
        self._hashes, self._rows = np.load(folder / "index.npy", mmap_mode="r")

    def rows(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row, or -1."""
        hashes = hash_words(word.encode() for word in words)
        at = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        return np.where(self._hashes[at] == hashes, self._rows[at].astype(np.int64), -1)

    def lookup(self, words: Sequence[str]) -> tuple[Dense, np.ndarray]:
        """A matrix, and the row in it of each word's vector, or -1. Plain vectors are not copied."""
        rows = self.rows(words)
        return self._from_subwords(words, rows) if self.about.get("buckets") else (np.asarray(self.matrix), rows)

    def facts(self) -> dict[str, Any]:
        facts = {
            "fingerprint": self.key,
            "size_mb": self.matrix.nbytes / 1e6,
            "vocabulary": self.about["words"],
        }
        skipped = {"words_not_utf8": self.about["not_utf8"], "words_repeated": self.about["repeated"]}
        return facts | {name: count for name, count in skipped.items() if count}

    def _from_subwords(self, words: Sequence[str], rows: np.ndarray) -> tuple[Dense, np.ndarray]:
        """FastText's rule: the mean of the word's own row, if it has one, and of its n-grams' rows."""
        from gensim.models.fasttext import ft_ngram_hashes

        first_bucket, about = self.about["words"], self.about
        vectors = np.zeros((len(words), about["dim"]), np.float32)
        found = np.full(len(words), -1)
        matrix = np.asarray(self.matrix)
        for i, (word, row) in enumerate(zip(words, rows.tolist(), strict=True)):
            buckets = ft_ngram_hashes(word, about["min_n"], about["max_n"], about["buckets"])
            if parts := [first_bucket + bucket for bucket in buckets] + [row] * (row >= 0):
                vectors[i], found[i] = matrix[parts].sum(axis=0) / len(parts), i
        return vectors, found
