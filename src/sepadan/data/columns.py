"""Recognises which columns of a table hold the two texts and the gold score."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sepadan.data.table import Table
from sepadan.errors import SepadanError, unknown

_TEXT = "(text|teks|sentence|sent|kalimat|s|t|question|pertanyaan)"
_FIRST = re.compile(rf"{_TEXT}(1|a|satu|pertama|one)|kunci(jawaban)?|reference|premise|premis")
_SECOND = re.compile(rf"{_TEXT}(2|b|dua|kedua|two)|jawaban(siswa|mahasiswa)?|answer|hypothesis|hipotesis")
_GOLD = re.compile(r"(gold|correlation|korelasi|score|skor|label|nilai|similarity|kemiripan|relatedness)+\d*")
_ID = re.compile(r"(pair)?id|no|nomor|nomer|nourut|idx|index|indeks|unnamed0")
_NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_SAMPLE = 2_000


@dataclass(frozen=True)
class Wanted:
    """Columns that the user named, by header or by position from 1."""

    text_1: str | int | None = None
    text_2: str | int | None = None
    gold: str | int | None = None
    group: str | int | None = None


@dataclass
class Columns:
    body: pd.DataFrame  # the rows below the header, under unique column names
    text_1: str
    text_2: str  # the same as text_1 where one cell holds both texts, a line each
    gold: str
    group: str | None
    id: str | None


def to_numbers(cells: pd.Series) -> pd.Series:
    """Floats, with a decimal point or a decimal comma; NaN for all else."""
    cells = cells.str.replace("−", "-", regex=False)
    plain = cells.where(cells.str.fullmatch(_NUMBER), "nan").str.replace(",", ".", regex=False)
    numbers = np.array(plain.tolist(), dtype=float)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), index=cells.index)


def recognise(table: Table, wanted: Wanted) -> Columns:
    body = _below_header(table)
    sample = body.iloc[:: max(1, len(body) // _SAMPLE)]
    text_1, text_2, gold, group = (
        _named(body, key, getattr(wanted, key)) for key in ("text_1", "text_2", "gold", "group")
    )
    ids = [name for name in body if _ID.fullmatch(_plain(name)) and name not in (text_1, text_2, gold)]
    free = [name for name in body if name not in (*ids, text_1, text_2, gold, group) and sample[name].ne("").any()]
    if text_1 is None or text_2 is None:
        text_1, text_2 = _find_texts(table.source, sample, free, text_1, text_2)
    gold = gold or _find_gold(table.source, sample, [name for name in free if name not in (text_1, text_2)])
    identifier = next((name for name in ids if body[name].is_unique and body[name].ne("").all()), None)
    return Columns(body, text_1, text_2, gold, group, identifier)


def _plain(name: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", name.lower())


def _below_header(table: Table) -> pd.DataFrame:
    cells, header = table.cells, table.header
    if header is None:
        top = [[cell for cell in row if cell] for row in cells.head(30).to_numpy().tolist()]
        # Rows of numbers begin the data; the fullest row above them is the header, and the rest are titles.
        filled = sorted(map(len, top))[len(top) // 2] if top else 0
        start = next((i for i, row in enumerate(top) if len(row) >= filled and _is_data(row)), min(1, len(top)))
        above = [i for i in range(start) if len(top[i]) >= max(2, filled - 1)]
        named = [i for i in above if _is_header(top[i])]
        # A first row that only lacks its gold is data, not a header.
        at = named[-1] if named else next((i for i in above if len(top[i]) >= min(filled, 3) and _terse(top[i])), None)
        if at is None:
            cells = cells.iloc[above[0] if above else start :]
        else:
            header, cells = cells.iloc[at].tolist(), cells.iloc[at + 1 :]
        _check_widths(table, cells, header)
    if cells.empty:
        raise SepadanError(f"{table.source} has no rows of data. It needs two texts and a score in each row.")
    names: list[str] = []
    for position, name in enumerate(header or [""] * cells.shape[1], 1):
        name = name.strip() or f"column {position}"
        names.append(f"{name} (column {position})" if name in names else name)
    return cells.set_axis(names, axis=1)


def _is_header(row: list[str]) -> bool:
    return sum(any(p.fullmatch(_plain(cell)) for p in (_FIRST, _SECOND, _GOLD, _ID)) for cell in row) >= 2


def _terse(row: list[str]) -> bool:
    return not any(cell.endswith((".", "?", "!")) and " " in cell for cell in row)


def _is_data(row: list[str]) -> bool:
    return not _is_header(row) and any(re.fullmatch(_NUMBER, cell) for cell in row)


def _check_widths(table: Table, cells: pd.DataFrame, header: list[str] | None) -> None:
    """An unquoted separator inside a text or a number shifts the rest of its row."""
    if table.separator in (None, "\t") or cells.empty:
        return
    filled = (cells != "").to_numpy(dtype=bool)
    widths = filled.shape[1] - filled[:, ::-1].argmax(axis=1)
    expected = max(i for i, name in enumerate(header, 1) if name) if header else np.bincount(widths).argmax()
    if (wide := np.flatnonzero(widths > expected)).size:
        raise SepadanError(
            f"{table.source}, line {cells.index[wide[0]]}: {widths[wide[0]]} cells where {expected} are expected. "
            f"Put quotes around texts and numbers that contain '{table.separator}', and name every column."
        )


def _named(body: pd.DataFrame, key: str, name: str | int | None) -> str | None:
    if name is None:
        return None
    for column in sorted(body.columns, key=lambda column: column != str(name)):
        if column.casefold() == str(name).strip().casefold():
            return str(column)
    if str(name).isdigit() and 1 <= int(name) <= body.shape[1]:
        return str(body.columns[int(name) - 1])
    raise unknown(f"column in data.{key}:", name, body.columns)


def _find_texts(
    source: str, sample: pd.DataFrame, free: list[str], first: str | None, second: str | None
) -> tuple[str, str]:
    def by_header(pattern: re.Pattern[str]) -> str | None:
        names = [name for name in free if pattern.fullmatch(_plain(name))]
        return names[0] if len(names) == 1 else None

    first, second = first or by_header(_FIRST), second or by_header(_SECOND)
    if first and second:
        return first, second
    worded = [name for name in free if name not in (first, second) and to_numbers(sample[name]).isna().mean() > 0.5]
    prose = [name for name in worded if sample[name].str.contains(r"\S\s+\S").mean() > 0.5]
    missing = (first is None) + (second is None)
    if missing == 2 and len(prose) == 1 and sample[prose[0]].str.contains(r"\n|\\n|\t").mean() > 0.5:
        return prose[0], prose[0]
    for candidates in (prose, worded):
        if len(candidates) == missing:
            return first or candidates[0], second or candidates[-1]
    raise SepadanError(
        f"{source}: cannot tell which two columns hold the texts. Name them with data.text_1=NAME "
        f"data.text_2=NAME, or by position. Columns: {', '.join(sample.columns[:20])}."
    )


def _find_gold(source: str, sample: pd.DataFrame, free: list[str]) -> str:
    numbers = {name: to_numbers(sample[name]) for name in free}
    named = [name for name in free if _GOLD.fullmatch(_plain(name)) and numbers[name].notna().any()]
    numeric = [name for name in free if numbers[name].notna().sum() > sample[name].ne("").sum() / 2]
    scores = [name for name in dict.fromkeys(named + numeric) if not _is_serial(sample[name], numbers[name])]
    candidates = [name for name in scores if name in named] or scores or named
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise SepadanError(
            f"{source}: {' and '.join(map(repr, candidates))} could each be the gold. Choose with data.gold=NAME."
        )
    raise SepadanError(
        f"{source}: no column holds numeric gold scores. Add one, or name it with data.gold=NAME. "
        f"Columns: {', '.join(sample.columns[:20])}."
    )


def _is_serial(cells: pd.Series, numbers: pd.Series) -> bool:
    if not cells.str.fullmatch(r"\d*").all():
        return False
    numbers = numbers.dropna()
    return bool(cells.str.match(r"0\d\d").any() or (numbers.is_monotonic_increasing and numbers.is_unique))
