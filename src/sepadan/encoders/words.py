"""Splitting texts into words, and counting them."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sepadan.encoders import indonesian
from sepadan.errors import existing_path, require_choice, require_flag

_WORD = re.compile(r"\w+")
Split = Callable[[str], Sequence[str]]


class Tokenizer:
    def __init__(
        self,
        tokenizer: str = "words",
        lowercase: bool = True,
        reduplication: bool = False,
        slang: str | None = None,
        clitics: bool = False,
        stop_words: bool = False,
        stem: bool = False,
    ) -> None:
        require_choice("encoder.tokenizer", tokenizer, ("words", "whitespace"))
        steps = {
            "clitics": (clitics, indonesian.without_clitics),
            "stop_words": (stop_words, indonesian.without_stop_words),
            "stem": (stem, indonesian.stemmed),
        }
        flags = {"lowercase": lowercase, "reduplication": reduplication} | {name: on for name, (on, _) in steps.items()}
        for name, flag in flags.items():
            require_flag(f"encoder.{name}", flag)
        self.kind, self.lowercase, self.reduplication = tokenizer, lowercase, reduplication
        self.steps = (
            {"slang": indonesian.slang_step(existing_path("encoder.slang", slang), self.split)} if slang else {}
        )
        self.steps |= {name: step for name, (on, step) in steps.items() if on}

    def __call__(self, text: str) -> list[str]:
        words = self.split(indonesian.undouble(text) if self.reduplication else text)
        return [final for word in words for final in self.finish(word)] if self.steps else words

    def split(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text.lower() if self.lowercase else text)
        return _WORD.findall(text) if self.kind == "words" else text.split()

    def finish(self, word: str) -> list[str]:
        return functools.reduce(_apply, self.steps.values(), [word])

    def stages(self, text: str) -> dict[str, list[str]]:
        stages = {"tokens": self.split(text)}
        if self.reduplication:
            stages["after reduplication"] = self.split(indonesian.undouble(text))
        for name, step in self.steps.items():
            stages[f"after {name}"] = _apply(list(stages.values())[-1], step)
        return stages

    @functools.cached_property
    def ascii_table(self) -> bytes:
        """What becomes of each ASCII byte: itself, its lower case, or a blank."""
        return "".join("".join(self.split(chr(code))) or " " for code in range(128)).encode() + bytes(range(128, 256))


def _apply(words: list[str], step: indonesian.Step) -> list[str]:
    return [new for word in words for new in step(word)]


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
    if tokenizer.reduplication:
        texts = [indonesian.undouble(text) if "-" in text else text for text in texts]
    array = pa.array(texts, pa.large_string())
    _, offsets, data = array.buffers()
    cleaned = pa.py_buffer(data.to_pybytes().translate(tokenizer.ascii_table))
    chunks = pc.ascii_split_whitespace(pa.LargeStringArray.from_buffers(len(array), offsets, cleaned))
    coded = pc.dictionary_encode(chunks.flatten())
    texts_by_chunks = _ones(coded.indices.to_numpy(), chunks.offsets.to_numpy(), len(coded.dictionary))
    distinct = coded.dictionary.to_pylist()
    finished = pc.match_substring_regex(coded.dictionary, "^[!-~]+$").to_numpy(zero_copy_only=False)
    words = list(itertools.compress(distinct, finished))
    rest, words = count_pieces(list(itertools.compress(distinct, ~finished)), tokenizer.split, words)
    ready = sparse.eye_array(int(finished.sum()), len(words), dtype=np.float32, format="csr")
    chunks_by_words = sparse.vstack([ready, rest], format="csr")[np.argsort(np.argsort(~finished, kind="stable"))]
    if tokenizer.steps:
        words_by_finals, words = count_pieces(words, tokenizer.finish)
        chunks_by_words = chunks_by_words @ words_by_finals
    return texts_by_chunks @ chunks_by_words, words


def _ones(indices: np.ndarray, ends: np.ndarray, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, ends), shape=(len(ends) - 1, width))
