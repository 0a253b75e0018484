"""Converts a .vec file: a header `WORDS DIMENSIONS`, then a word and its numbers on each line."""

import codecs
import contextlib
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sepadan.encoders.base import Dense
from sepadan.encoders.vectors.store import MATRIX, write_index
from sepadan.errors import SepadanError

_BLOCK = 2 << 20  # small enough that a block's columns stay in the processor's cache
_MAX_DIM = 20_000
Parsed = tuple[list[bytes], Dense]


def convert_text(file: IO[bytes], name: str, folder: Path) -> None:
    promised, dim = _header(file, name)
    words: list[bytes] = []
    with (folder / MATRIX).open("wb") as out:
        for block_words, vectors in _parse_in_threads(file, name, dim):
            words += block_words
            out.write(vectors.data)
    if len(words) != promised:
        raise SepadanError(
            f"{name}: the header promises {promised} words, but {len(words)} were found. "
            "Download the file again, or correct its first line."
        )
    write_index(folder, words, dim)


def _header(file: IO[bytes], name: str) -> tuple[int, int]:
    fields = file.readline(200).removeprefix(codecs.BOM_UTF8).split()
    if len(fields) != 2 or not all(field.isdigit() and int(field) for field in fields):
        raise SepadanError(
            f"{name} is neither a FastText .bin nor a .vec file, whose first line is `WORDS DIMENSIONS`. "
            "A model saved by gensim is a pickle and is never opened: export it with save_word2vec_format."
        )
    if int(fields[1]) > _MAX_DIM:
        raise SepadanError(f"{name} declares more than {_MAX_DIM:,} dimensions. Check its first line.")
    return int(fields[0]), int(fields[1])


def _parse_in_threads(file: IO[bytes], name: str, dim: int) -> Iterator[Parsed]:
    workers = min(os.cpu_count() or 1, 8)
    waiting: deque[Future[Parsed]] = deque()
    line = 2
    with ThreadPoolExecutor(workers) as pool:
        while block := file.read(_BLOCK):
            block += file.readline(_BLOCK)
            waiting.append(pool.submit(_parse, block, dim, name, line))
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _parse(block: bytes, dim: int, name: str, first_line: int) -> Parsed:
    with contextlib.suppress(pa.ArrowInvalid):
        words, vectors = _parse_natively(block, dim)
        if np.isfinite(vectors).all():
            return words, vectors
    return _parse_by_line(block, dim, name, first_line)


def _parse_natively(block: bytes, dim: int) -> Parsed:
    types = {"word": pa.binary()} | {str(i): pa.float32() for i in range(dim)}
    if block[: block.find(b"\n")].rstrip(b"\r").endswith(b" "):  # FastText ends its lines with a space
        types["end"] = pa.null()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(block) + 1),
        pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=[""]),
    )
    if not table.num_rows or block.startswith(codecs.BOM_UTF8):  # Arrow would take it off the first word
        raise pa.ArrowInvalid
    numbers = table.select(range(1, dim + 1)).combine_chunks().to_batches()[0]
    return table["word"].to_pylist(), numbers.to_tensor(null_to_nan=True).to_numpy()


def _parse_by_line(block: bytes, dim: int, name: str, first_line: int) -> Parsed:
    """Reads what Arrow refused, or names the line at fault."""
    words, rows = [], []
    for number, line in enumerate(block.split(b"\n"), first_line):
        if not line.strip():
            continue
        word, _, rest = line.partition(b" ")
        fields = rest.split()
        where = f"{name}, line {number} (word {word.decode(errors='replace')[:40]!r})"
        if len(fields) != dim:
            raise SepadanError(
                f"{where}: {len(fields)} numbers where the header says {dim}. Correct the line; "
                "if the file is word2vec's binary format, export it as text."
            )
        try:
            with np.errstate(over="ignore"):
                row = np.array([float(field) for field in fields], np.float32)
        except ValueError:
            row = np.array([np.nan])
        if not np.isfinite(row).all():
            raise SepadanError(f"{where}: a value is not a finite number. Correct the line.")
        words.append(word)
        rows.append(row)
    return words, np.array(rows, np.float32).reshape(-1, dim)
