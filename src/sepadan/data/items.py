"""From a table to usable items, pairs or labelled texts, with an account of what was left out."""

from dataclasses import dataclass

import pandas as pd

from sepadan.data.columns import Columns, Wanted, recognise
from sepadan.data.dataset import is_reserved, text_columns
from sepadan.data.table import MAX_CHARACTERS, Table
from sepadan.data.values import to_gold
from sepadan.errors import SepadanError

MAX_CATEGORY_VALUES = 30
_NO_LABEL = r"(?:-*|\?+|n/?a|<na>|nan|null|#n/a|#(?:value|ref|name|div/0)[!?])"  # as people and programs write it


@dataclass
class Items:
    frame: pd.DataFrame
    counts: dict[str, int]
    columns_taken: str
    notes: list[str]


def read_items(table: Table, wanted: Wanted, drop_duplicates: bool = False, keep_blank: bool = False) -> Items:
    columns = recognise(table, wanted)
    body, texts = columns.body, texts_of(table.source, columns)
    gold_name = " and ".join(map(repr, columns.gold))
    frame = pd.DataFrame({"id": body[columns.id] if columns.id else range(len(body)), **texts, "gold": _gold(columns)})
    if columns.group:
        frame["group"] = body[columns.group]
    for name in body.columns.difference([*columns.first, columns.second, *columns.gold, columns.id], sort=False):
        if is_category(body[name]):
            frame[f"{name} (data)" if is_reserved(name) else name] = body[name]

    blank = (texts.iloc[:, :2] == "").astype(bool)
    empty = blank.iloc[:, 0] if keep_blank else blank.any(axis=1)
    no_gold = frame["gold"].isna() & ~empty
    is_marking = columns.second and blank.iloc[:, 1].any() and not keep_blank
    reasons = (
        (empty, "a text is empty" + " (data.blank_answers=zero scores blank answers)" * bool(is_marking)),
        (no_gold, f"no {'number' if columns.second else 'label'} under {gold_name}"),
    )
    notes = [f"{table.source}: left out {lines(frame.index[rows])}: {why}." for rows, why in reasons if rows.any()]
    frame = frame[~(empty | no_gold)]
    if columns.group and (ungrouped := frame["group"] == "").any():
        raise SepadanError(
            f"{table.source}, {lines(frame.index[ungrouped])}: '{columns.group}' is empty. Every row needs its group."
        )
    repeated = frame.duplicated(text_columns(frame))
    if repeated.any():
        fate = "dropped" if drop_duplicates else "kept; data.drop_duplicates=true drops them"
        notes.append(f"{table.source}: duplicates of earlier rows on {lines(frame.index[repeated])} ({fate}).")
    counts = {"left_out": len(body) - len(frame), "duplicates": int(repeated.sum())}
    frame = frame[~repeated] if drop_duplicates else frame
    taken = f"{texts_taken(columns)}, gold from {'the mean of ' * (len(columns.gold) > 1)}{gold_name}"
    taken += f", grouped by '{columns.group}'" * bool(columns.group)
    taken += f", on sheet '{table.sheet}'" * bool(table.sheet)
    return Items(frame.reset_index(drop=True), counts, taken, notes)


def is_category(cells: pd.Series) -> bool:
    return bool(cells.nunique() <= min(MAX_CATEGORY_VALUES, len(cells) - 1) and cells.ne("").any())


def texts_taken(columns: Columns) -> str:
    names = dict.fromkeys(filter(None, [*columns.first, columns.second]))
    return f"texts from {' and '.join(map(repr, names))}" + " (the best key counts)" * (len(columns.first) > 1)


def texts_of(source: str, columns: Columns) -> pd.DataFrame:
    """`text`, or `text_1` and `text_2` and any further keys, as `key_2` and so on."""
    body, cells = columns.body, columns.body[columns.first[0]]
    if columns.second is None:
        texts = {"text": cells}
    elif columns.second == columns.first[0]:
        parts = cells.str.split(r"\s*(?:\n|\\n|\t)\s*", regex=True)
        if (crowded := parts.str.len() > 2).any():
            raise SepadanError(
                f"{source}, {lines(cells.index[crowded])}: '{columns.second}' must hold two texts, a line each."
            )
        texts = {"text_1": parts.str[0].astype(cells.dtype), "text_2": parts.str[1].astype(cells.dtype).fillna("")}
    else:
        keys = {f"key_{number}": body[name] for number, name in enumerate(columns.first[1:], 2)}
        for key in keys.values():
            cells = cells.where(cells != "", key)
        texts = {"text_1": cells, "text_2": body[columns.second], **keys}
    for column in texts.values():
        if (long := column.str.len() > MAX_CHARACTERS).any():
            raise SepadanError(
                f"{source}, {lines(body.index[long])}: a text has over {MAX_CHARACTERS:,} characters. Shorten it."
            )
    return pd.DataFrame(texts)


def lines(numbers: pd.Index) -> str:
    shown = ", ".join(map(str, numbers[:8]))
    if len(numbers) > 8:
        return f"{len(numbers):,} lines ({shown}, ...)"
    return f"lines {shown}" if len(numbers) > 1 else f"line {shown}"


def _gold(columns: Columns) -> pd.Series:
    if columns.second is not None:
        return pd.concat([to_gold(columns.body[name]) for name in columns.gold], axis=1).mean(axis=1)
    if len(columns.gold) > 1:
        raise SepadanError("Labels cannot be averaged. Name one column in data.gold.")
    # Labels are matched by name across files, whatever their case, and a spreadsheet's 1.0 is 1.
    labels = columns.body[columns.gold[0]].str.normalize("NFKC").str.lower().str.rstrip(".")
    labels = labels.str.replace(r"^\+?(-?\d+)(?:[.,]0+)?$", r"\1", regex=True)
    return labels.mask(labels.str.fullmatch(_NO_LABEL) & ~(labels.eq("-") & labels.eq("+").any()))
