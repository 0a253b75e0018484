"""From a table to usable pairs, with an account of what was left out."""

from dataclasses import dataclass

import pandas as pd

from sepadan.data.columns import Columns, Wanted, recognise, to_numbers
from sepadan.data.dataset import RESERVED
from sepadan.data.table import MAX_CHARACTERS, Table
from sepadan.errors import SepadanError

MAX_CATEGORY_VALUES = 30


@dataclass
class Pairs:
    frame: pd.DataFrame
    counts: dict[str, int]
    columns_taken: str
    notes: list[str]


def read_pairs(table: Table, wanted: Wanted, drop_duplicates: bool) -> Pairs:
    columns = recognise(table, wanted)
    body = columns.body
    first, second = _texts(table.source, columns)
    ids = body[columns.id] if columns.id else range(len(body))
    frame = pd.DataFrame({"id": ids, "text_1": first, "text_2": second, "gold": to_numbers(body[columns.gold])})
    if columns.group:
        frame["group"] = body[columns.group]
    for name in body.columns.difference([columns.text_1, columns.text_2, columns.gold, columns.id], sort=False):
        values = body[name].nunique()
        if values <= MAX_CATEGORY_VALUES and values < len(body) and body[name].ne("").any():
            frame[f"{name} (data)" if name in RESERVED else name] = body[name]

    empty = ((first == "") | (second == "")).astype(bool)
    no_gold = frame["gold"].isna() & ~empty
    notes = [
        f"{table.source}: left out {_lines(frame.index[rows])}: {why}."
        for rows, why in ((empty, "a text is empty"), (no_gold, f"no number under '{columns.gold}'"))
        if rows.any()
    ]
    frame = frame[~(empty | no_gold)]
    _check_cells(table.source, frame, columns)
    repeated = frame.duplicated(["text_1", "text_2"])
    if repeated.any():
        fate = "dropped" if drop_duplicates else "kept; data.drop_duplicates=true drops them"
        notes.append(f"{table.source}: duplicates of earlier pairs on {_lines(frame.index[repeated])} ({fate}).")
    counts = {"left_out": len(body) - len(frame), "duplicates": int(repeated.sum())}
    frame = frame[~repeated] if drop_duplicates else frame
    texts = dict.fromkeys([columns.text_1, columns.text_2])
    taken = f"texts from {' and '.join(map(repr, texts))}, gold from '{columns.gold}'"
    return Pairs(frame.reset_index(drop=True), counts, taken, notes)


def _texts(source: str, columns: Columns) -> tuple[pd.Series, pd.Series]:
    cells = columns.body[columns.text_1]
    if columns.text_1 != columns.text_2:
        return cells, columns.body[columns.text_2]
    parts = cells.str.split(r"\s*(?:\n|\\n|\t)\s*", regex=True)
    if (crowded := parts.str.len() > 2).any():
        raise SepadanError(
            f"{source}, {_lines(cells.index[crowded])}: '{columns.text_1}' must hold two texts, a line each."
        )
    return parts.str[0].astype(cells.dtype), parts.str[1].astype(cells.dtype).fillna("")


def _check_cells(source: str, frame: pd.DataFrame, columns: Columns) -> None:
    too_long = (frame["text_1"].str.len() > MAX_CHARACTERS) | (frame["text_2"].str.len() > MAX_CHARACTERS)
    if too_long.any():
        raise SepadanError(
            f"{source}, {_lines(frame.index[too_long])}: a text has over {MAX_CHARACTERS:,} characters. Shorten it."
        )
    if columns.group and (ungrouped := frame["group"] == "").any():
        raise SepadanError(
            f"{source}, {_lines(frame.index[ungrouped])}: '{columns.group}' is empty. Every row needs its group."
        )


def _lines(numbers: pd.Index) -> str:
    shown = ", ".join(map(str, numbers[:8]))
    if len(numbers) > 8:
        return f"{len(numbers):,} lines ({shown}, ...)"
    return f"lines {shown}" if len(numbers) > 1 else f"line {shown}"
