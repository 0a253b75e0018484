"""Splitting texts into words, and counting them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sepadan.errors import require_choice, require_flag

_WORD = re.compile(r"\w+")
Split = Callable[[str], Sequence[str]]


@dataclass(frozen=True)
class Tokenizer:
    kind: str = "words"
    lowercase: bool = True

    def __post_init__(self) -> None:
        require_choice("encoder.tokenizer", self.kind, ("words", "whitespace"))
        require_flag("encoder.lowercase", self.lowercase)

    def __call__(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text.lower() if self.lowercase else text)
        return _WORD.findall(text) if self.kind == "words" else text.split()


def count_pieces(items: Sequence[str], split: Split) -> tuple[sparse.csr_array, list[str]]:
    """An items-by-pieces matrix of counts, and the piece that each column stands for."""
    columns: dict[str, int] = {}
    indices: list[int] = []
    ends = [0]
    for item in items:
        indices += [columns.setdefault(piece, len(columns)) for piece in split(item)]
        ends.append(len(indices))
    return _ones(np.array(indices, np.int32), np.array(ends, np.int32), len(columns)), list(columns)


def count_words(texts: Sequence[str], tokenizer: Split) -> tuple[sparse.csr_array, list[str]]:
    """As `count_pieces`, but Arrow cuts at white space first, so Python sees each distinct chunk once."""
    chunks = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
    coded = pc.dictionary_encode(chunks.flatten())
    texts_by_chunks = _ones(coded.indices.to_numpy(), chunks.offsets.to_numpy(), len(coded.dictionary))
    chunks_by_words, words = count_pieces(coded.dictionary.to_pylist(), tokenizer)
    return texts_by_chunks @ chunks_by_words, words


def _ones(indices: np.ndarray, ends: np.ndarray, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, ends), shape=(len(ends) - 1, width))
