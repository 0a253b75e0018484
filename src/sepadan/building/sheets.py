"""One workbook for each annotator, and the ratings read back from them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
import xxhash

from sepadan.data.dataset import item_hashes
from sepadan.data.header import below_header
from sepadan.data.items import lines
from sepadan.data.table import format_of, read_table
from sepadan.data.values import to_numbers
from sepadan.data.writing import WORKBOOK_OPTIONS, new_file, replacing, require_fits_a_sheet
from sepadan.errors import SepadanError

_HEADER = ("id", "kalimat 1", "kalimat 2", "nilai (0-5)", "catatan")
_GUIDELINES = Path(__file__).with_name("guidelines.txt")


def pair_ids(pairs: pd.DataFrame) -> list[str]:
    """From the words, so an id tells nothing about a pair's origin, and shows when it has slipped to another row."""
    return [f"p{item >> 16:012x}" for item in item_hashes(pairs[["text_1", "text_2"]]).tolist()]


def write_sheets(pairs: pd.DataFrame, annotators: list[str], folder: Path, seed: int, overwrite: bool) -> int:
    """Returns the number of distinct pairs."""
    names = {name.casefold() for name in annotators if re.fullmatch(r"\w[\w .-]*", name)}
    if len(names) != len(annotators):
        raise SepadanError("annotators must be distinct names that can name a file, such as annotators=ani,budi.")
    paths = [new_file(folder / f"{name}.xlsx", overwrite) for name in annotators]
    pairs = pairs[(pairs["text_1"] != "") & (pairs["text_2"] != "")]
    rows = pairs.assign(id=pair_ids(pairs))[["id", "text_1", "text_2"]].drop_duplicates("id")
    require_fits_a_sheet(rows)
    for name, path in zip(annotators, paths, strict=True):
        order = np.random.default_rng([seed, xxhash.xxh32_intdigest(name.encode())]).permutation(len(rows))
        with replacing(path) as draft, xlsxwriter.Workbook(draft, WORKBOOK_OPTIONS) as book:
            _fill(book, rows.iloc[order])
    return len(rows)


def _fill(book: xlsxwriter.Workbook, rows: pd.DataFrame) -> None:
    text, bold = (
        book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"}),
        book.add_format({"bold": True}),
    )
    guide, sheet = book.add_worksheet("Panduan"), book.add_worksheet("Penilaian")
    guide.set_column(0, 0, 130)
    for number, line in enumerate(_GUIDELINES.read_text("utf-8").splitlines()):
        guide.write_string(number, 0, line, text if number else bold)
    sheet.write_row(0, 0, _HEADER, bold)
    for column, width in enumerate((15, 55, 55, 12, 30)):
        sheet.set_column(column, column, width)
    for number, row in enumerate(rows.itertuples(index=False), 1):
        for column, value in enumerate(row):
            sheet.write_string(number, column, value, text)
    scale = {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": 5}
    sheet.data_validation(1, 3, len(rows), 3, scale | {"error_message": "Isilah dengan angka dari 0 sampai 5."})
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(_HEADER) - 1)


def read_sheets(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """By id: the texts, a column of ratings for each annotator, and their notes."""
    files = sorted(folder.iterdir()) if folder.is_dir() else [folder]
    files = [file for file in files if format_of(file) in (".xlsx", ".csv", ".tsv") and file.name[0] not in ".~"]
    if not files or len({file.stem for file in files}) < len(files):
        raise SepadanError(f"{folder} must hold one sheet for each annotator, as `sepadan dataset sheet` writes them.")
    sheets = {file: _read_sheet(file) for file in files}
    every = pd.concat(sheets.values())
    texts = every[every["id"] == every["true_id"]].drop_duplicates("id").set_index("id")[["text_1", "text_2"]]
    for file, rows in sheets.items():
        # A corrected typo changes a text too, but does not make it another row's.
        moved = rows["true_id"].isin(every["id"]) | (
            rows["text_1"].isin(texts["text_1"]) & rows["text_2"].isin(texts["text_2"])
        )
        changed = rows["id"] != rows["true_id"]
        if (changed & moved).any() or changed.sum() > max(len(rows) / 2, 2):
            raise SepadanError(
                f"{file}, {lines(rows.index[changed])}: the sentences do not belong to the id beside them. "
                "Some columns were sorted without the others, so ratings may have slipped too. Undo that sort."
            )
    texts = texts.combine_first(every.drop_duplicates("id").set_index("id")[["text_1", "text_2"]]).sort_index()
    ratings = pd.DataFrame({file.stem: rows.set_index("id")["rating"] for file, rows in sheets.items()}).loc[
        texts.index
    ]
    return texts, ratings, every[every["note"] != ""].groupby("id")["note"].agg("; ".join)


def _read_sheet(file: Path) -> pd.DataFrame:
    body = below_header(read_table(file, sheet_holds=_HEADER[1])).rename(columns=str.lower)
    if not set(_HEADER[:4]) <= set(body):
        raise SepadanError(
            f"{file} is not a rating sheet: it needs the columns {', '.join(_HEADER[:4])}. Move it away."
        )
    rows = body.reindex(columns=_HEADER, fill_value="").set_axis(["id", "text_1", "text_2", "typed", "note"], axis=1)
    rows = rows[(rows["text_1"] != "") | (rows["text_2"] != "")]  # a sum or a remark below the table has no sentence
    rows = rows.assign(rating=to_numbers(rows["typed"]), true_id=pair_ids(rows))
    rows["id"] = rows["id"].where(rows["id"] != "", rows["true_id"])
    faults = {
        "a rating must be a number from 0 to 5, or empty": (rows["typed"] != "") & ~rows["rating"].between(0, 5),
        "this pair stands in the sheet twice; delete one row": rows["id"].duplicated(),
    }
    for fault, where in faults.items():
        if where.any():
            raise SepadanError(f"{file}, {lines(rows.index[where])}: {fault}.")
    return rows
