"""Converts a FastText .bin as a stream. gensim would hold all of Facebook's 7 GB model in memory."""

import struct
from pathlib import Path
from typing import IO, Any

import numpy as np

from sepadan.encoders.vectors.store import MATRIX, write_index
from sepadan.errors import SepadanError

MAGIC = struct.pack("<i", 793712314)
_BLOCK = 4 << 20


def convert_binary(file: IO[bytes], name: str, folder: Path) -> None:
    def take(size: int) -> bytes:
        if len(data := file.read(size)) < size:
            raise SepadanError(f"{name} ends too early. Download or copy it again.")
        return data

    def unpack(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, take(struct.calcsize(layout)))

    _, _, dim, *_, buckets, min_n, max_n, _, _ = unpack("<14id")
    entries, word_count, _, _, pruned = unpack("<3i2q")
    words = []
    for _ in range(entries):
        word = bytearray()
        while (byte := take(1)) != b"\0":
            word += byte
        words.append(bytes(word))
        take(9)  # its count and its kind
    quantised, rows, columns = unpack("<?2q")
    if quantised or pruned > 0 or columns != dim or min(dim, word_count) < 1 or rows != word_count + buckets:
        raise SepadanError(f"{name} is a quantised or damaged FastText model. Use the full .bin, or the .vec.")
    with (folder / MATRIX).open("wb") as out:
        for left in range(4 * rows * dim, 0, -_BLOCK):
            block = take(min(left, _BLOCK))
            if not np.isfinite(np.frombuffer(block, "<f4")).all():
                raise SepadanError(f"{name} holds values that are not finite numbers. Download or train it again.")
            out.write(block)
    write_index(folder, words[:word_count], dim, buckets=buckets if max_n else 0, min_n=min_n, max_n=max_n)
