"""Splitting texts into words, and counting them."""

import functools
import itertools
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

    @functools.cache  # noqa: B019  (there are only a few tokenizers)
    def ascii_table(self) -> bytes:
        """What becomes of each ASCII byte: itself, its lower case, or a blank."""
        return "".join("".join(self(chr(code))) or " " for code in range(128)).encode() + bytes(range(128, 256))


def count_pieces(
    items: Sequence[str], split: Split, first_columns: Sequence[str] = ()
) -> tuple[sparse.csr_array, list[str]]:
    """An items-by-pieces matrix of counts, and the piece that each column stands for."""
    columns = dict(zip(first_columns, itertools.count()))
    indices: list[int] = []
    ends = [0]
    for item in items:
        indices += [columns.setdefault(piece, len(columns)) for piece in split(item)]
        ends.append(len(indices))
    return _ones(np.array(indices, np.int32), np.array(ends, np.int32), len(columns)), list(columns)


def count_words(texts: Sequence[str], tokenizer: Tokenizer) -> tuple[sparse.csr_array, list[str]]:
    """What `count_pieces(texts, tokenizer)` gives, ten times faster.

    The ASCII bytes of all texts are lower-cased and blanked in one step, and Arrow cuts at the blanks. Python
    sees only the distinct chunks.
    """
    array = pa.array(texts, pa.large_string())
    _, offsets, data = array.buffers()
    cleaned = pa.py_buffer(data.to_pybytes().translate(tokenizer.ascii_table()))
    chunks = pc.ascii_split_whitespace(pa.LargeStringArray.from_buffers(len(array), offsets, cleaned))
    coded = pc.dictionary_encode(chunks.flatten())
    texts_by_chunks = _ones(coded.indices.to_numpy(), chunks.offsets.to_numpy(), len(coded.dictionary))
    distinct = coded.dictionary.to_pylist()
    finished = pc.match_substring_regex(coded.dictionary, "^[!-~]+$").to_numpy(zero_copy_only=False)
    words = list(itertools.compress(distinct, finished))
    rest, words = count_pieces(list(itertools.compress(distinct, ~finished)), tokenizer, words)
    ready = sparse.eye_array(int(finished.sum()), len(words), dtype=np.float32, format="csr")
    chunks_by_words = sparse.vstack([ready, rest], format="csr")[np.argsort(np.argsort(~finished, kind="stable"))]
    return texts_by_chunks @ chunks_by_words, words


def _ones(indices: np.ndarray, ends: np.ndarray, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, ends), shape=(len(ends) - 1, width))
