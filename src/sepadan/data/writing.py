"""Writes tables for users. A file appears whole or not at all, and text stays text in a spreadsheet."""

import contextlib
import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from sepadan.data.table import FORMULA_START
from sepadan.data.values import NUMBER
from sepadan.errors import SepadanError

WRITTEN = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
WORKBOOK_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False}
_MOST_IN_A_SHEET, _MOST_IN_A_CELL = 1_048_575, 32_767


def new_file(out: str | Path, overwrite: bool, suffixes: tuple[str, ...] = WRITTEN) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() not in suffixes:
        raise SepadanError(f"out must end in {' or '.join(suffixes)}, which {path.name} does not.")
    if path.is_dir() or (path.exists() and not overwrite):
        raise SepadanError(f"{path} exists. Choose another out=..., or add overwrite=true.")
    return path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".part.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    kind = path.suffix.lower()
    with replacing(path) as draft:
        if kind == ".parquet":
            frame.to_parquet(draft, index=False)
        elif kind == ".jsonl":
            frame.to_json(draft, orient="records", lines=True, force_ascii=False, double_precision=15)
        elif kind == ".xlsx":
            require_fits_a_sheet(frame)
            frame.to_excel(draft, index=False, engine="xlsxwriter", engine_kwargs={"options": WORKBOOK_OPTIONS})
        else:
            write_csv(frame, draft, "\t" if kind == ".tsv" else ",")


def write_csv(frame: pd.DataFrame, target: Any, separator: str = ",") -> None:
    guarded = frame.apply(_guarded).set_axis(_guarded(pd.Series(frame.columns, dtype="string")), axis=1)
    # Quoted, or Excel would cut a row at a semicolon where that is its separator.
    guarded.to_csv(target, index=False, sep=separator, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC)


def require_fits_a_sheet(frame: pd.DataFrame) -> None:
    longest = max(frame[column].astype("string").str.len().fillna(0).max() for column in frame) if len(frame) else 0
    if len(frame) > _MOST_IN_A_SHEET or longest > _MOST_IN_A_CELL:
        raise SepadanError(
            f"A sheet holds {_MOST_IN_A_SHEET:,} rows, and a cell {_MOST_IN_A_CELL:,} characters. Use .csv."
        )


def _guarded(cells: pd.Series) -> pd.Series:
    """An apostrophe keeps a spreadsheet from running the cell. Our reader takes it off again."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    cells = cells.astype("string").fillna("")
    return cells.where(~cells.str.match(FORMULA_START) | cells.str.fullmatch(NUMBER), "'" + cells)
