"""Vectors made elsewhere, such as by a hosted API, looked up by their text."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from sepadan.cache import file_digest
from sepadan.data.table import format_of, open_text, read_table
from sepadan.encoders.base import Dense
from sepadan.errors import MissingTexts, SepadanError, brief, existing_path

_LAYOUT = (
    "It needs a `text` and a `vector` in each row (.jsonl, .parquet), the arrays `texts` and `vectors` (.npz), "
    "or a text followed by its numbers in each row (.csv, .tsv); all vectors of one length."
)


class Precomputed:
    def __init__(self, path: str) -> None:
        self.path = existing_path("encoder.path", path)

    def encode(self, texts: list[str]) -> Dense:
        rows, vectors = self._table
        if missing := [text for text in texts if text not in rows]:
            raise MissingTexts(
                f"{self.path} has no vector for {len(missing):,} texts, such as {missing[0][:80]!r}. "
                "`sepadan texts data=... out=texts.jsonl` writes out every text to embed."
            )
        return vectors[[rows[text] for text in texts]]

    def facts(self) -> dict[str, Any]:
        return {"fingerprint": file_digest(self.path)}

    def cost(self, texts: list[str]) -> None:
        """Unknown: looking vectors up is not what making them costs."""

    @cached_property
    def _table(self) -> tuple[dict[str, int], Dense]:
        try:
            texts, values = _read(self.path)
            vectors = np.array(values, dtype=float)
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
            raise SepadanError(f"Cannot read {self.path} ({brief(error)}). {_LAYOUT}") from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise SepadanError(f"{self.path} does not hold one vector a text. {_LAYOUT}")
        if (broken := np.flatnonzero(~np.isfinite(vectors).all(axis=1))).size:
            raise SepadanError(f"{self.path}: the vector of {texts[broken[0]]!r} is not finite. Embed it again.")
        return {str(text).strip(): row for row, text in enumerate(texts)}, vectors


def _read(path: Path) -> tuple[list[str], Any]:
    kind = format_of(path)
    if kind == ".npz":
        with np.load(path, allow_pickle=False) as arrays:
            return arrays["texts"].tolist(), arrays["vectors"]
    if kind == ".parquet":
        frame = pd.read_parquet(path)
    elif kind == ".jsonl":
        with open_text(path, setting=None) as file:
            frame = pd.DataFrame([json.loads(line) for line in file if line.strip()])
    else:
        cells = read_table(path).cells
        if cells.iloc[:1, :1].to_numpy().tolist() == [["text"]]:
            cells = cells.iloc[1:]
        return cells[0].tolist(), cells.iloc[:, 1:].apply(lambda column: column.str.replace(",", ".")).to_numpy()
    return frame["text"].tolist(), frame["embedding" if "embedding" in frame else "vector"].tolist()
