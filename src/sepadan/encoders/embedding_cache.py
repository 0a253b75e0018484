"""Sentence vectors and translations on disk: one SQLite file for each model and setting, one row for each text."""

import contextlib
import functools
import json
import sqlite3
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from xxhash import xxh3_128_digest

from sepadan.cache import cache_root, digest
from sepadan.progress import say

VERSION = 1
_HEAD = struct.Struct("<I?")
_COST = b"cost"
T = TypeVar("T")
_say_once = functools.cache(say)


class Entry(NamedTuple):
    vector: np.ndarray
    tokens: int
    truncated: bool


class _Rows:
    def __init__(self, *settings: object) -> None:
        self.path = cache_root() / "embeddings" / f"{digest(VERSION, *settings)}.sqlite"

    def _read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        def select(database: sqlite3.Connection) -> dict[bytes, bytes]:
            found = {}
            for start in range(0, len(keys), 900):
                part = keys[start : start + 900]
                query = f"SELECT key, value, checksum FROM entries WHERE key IN ({','.join('?' * len(part))})"
                for key, value, checksum in database.execute(query, part):
                    if isinstance(value, bytes) and checksum == xxh3_128_digest(key + value):
                        found[key] = value
            return found

        with contextlib.suppress(OSError):
            return self._transaction(select) if self.path.exists() else {}
        return {}

    def _write(self, items: Iterable[tuple[bytes, bytes]]) -> None:
        rows = [(key, value, xxh3_128_digest(key + value)) for key, value in items]
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._transaction(lambda database: database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows))
        except OSError as error:
            _say_once(
                f"  Nothing more is cached in {self.path.parent} ({error.strerror}). Free space, or set SEPADAN_CACHE."
            )

    def _transaction(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def attempt() -> T:
            with contextlib.closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # the checksums catch what a power cut tears
                database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum BLOB)")
                return work(database)

        try:
            return attempt()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if any(
                word in getattr(error, "sqlite_errorname", "")
                for word in ("FULL", "READONLY", "CANTOPEN", "BUSY", "IOERR")
            ):
                raise OSError(None, str(error), str(self.path)) from None
            self.path.unlink(missing_ok=True)  # damaged, so its vectors are computed again
            return attempt()


class EmbeddingCache(_Rows):
    def get(self, texts: Sequence[str]) -> dict[str, Entry]:
        keys = {xxh3_128_digest(text.encode()): text for text in texts}
        return {
            keys[key]: Entry(np.frombuffer(value, "<f4", offset=_HEAD.size), *_HEAD.unpack_from(value))
            for key, value in self._read(list(keys)).items()
        }

    def put(self, entries: dict[str, Entry]) -> None:
        self._write(
            (xxh3_128_digest(text.encode()), _HEAD.pack(tokens, truncated) + vector.astype("<f4").tobytes())
            for text, (vector, tokens, truncated) in entries.items()
        )

    def get_cost(self) -> dict[str, Any] | None:
        stored = self._read([_COST])
        return json.loads(stored[_COST]) if stored else None

    def put_cost(self, cost: dict[str, Any]) -> None:
        self._write([(_COST, json.dumps(cost).encode())])


class TextCache(_Rows):
    def get(self, texts: Sequence[str]) -> dict[str, str]:
        keys = {xxh3_128_digest(text.encode()): text for text in texts}
        return {keys[key]: value.decode() for key, value in self._read(list(keys)).items()}

    def put(self, entries: dict[str, str]) -> None:
        self._write((xxh3_128_digest(text.encode()), value.encode()) for text, value in entries.items())
