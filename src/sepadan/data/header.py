"""What headers are called, and where in a table the header stands, if there is one."""

import re

import numpy as np
import pandas as pd

from sepadan.data.table import Table
from sepadan.data.values import NUMBER
from sepadan.errors import SepadanError

_TEXT = "(text|teks|sentence|sent|kalimat|s|t|question|pertanyaan)"
KEY = re.compile(r"(kunci(jawaban)?|(answer)?key|reference(answer)?|jawaban(benar|acuan))\d*")
FIRST = re.compile(rf"{_TEXT}(1|a|satu|pertama|one)|{KEY.pattern}|premise|premis")
SECOND = re.compile(rf"{_TEXT}(2|b|dua|kedua|two)|jawaban(siswa|mahasiswa)?|(student)?answer|hypothesis|hipotesis")
REVIEW = re.compile("ulasan|review|tweet|komentar|comment|content|fulltext")
ONLY_TEXT = re.compile(f"text|teks|sentence|kalimat|isi|pesan|message|berita|opini|cuitan|keluhan|{REVIEW.pattern}")
DERIVED = re.compile(
    r".*(clean|bersih|(?<!s[iy])stem|prepro|normal|token).*|judul|title"
)  # beside a text, and not its pair
GOLD = re.compile(r"(gold|correlation|korelasi|score|skor|label|nilai|similarity|kemiripan|relatedness)+\d*")
RATER = re.compile(r"(skor|score|nilai)?(annotator|anotator|penilai|rater|juri|guru|dosen|pakar)(\d+|[a-z])")
SUBJECT = re.compile("category|kategori|topic|topik")  # the label, or just a category beside it
LABEL = re.compile(f"label|gold|class|kelas|sentiment?|emotion|emosi|target|{SUBJECT.pattern}")
ID = re.compile(r"(pair)?id|no|nomor|nomer|nourut|idx|index|indeks|unnamed0")


def is_named(pattern: re.Pattern[str], header: str) -> bool:
    return bool(pattern.fullmatch(re.sub(r"\(.*\)|[\W_]", "", header.lower())))


def below_header(table: Table, named: str = "") -> pd.DataFrame:
    """The rows of data, under unique column names. `named` is a header that the user gave."""
    cells, header = table.cells, table.header
    if header is None and len(cells):
        start, has_header = _start(cells, named)
        header, cells = cells.iloc[start].tolist() if has_header else None, cells.iloc[start + has_header :]
        _check_widths(table, cells, header)
        if header and len(cells):  # files that were pasted together repeat it
            again = cells[cells.iloc[:, -1] == header[-1]]
            cells = cells.drop(again.index[(again == header).all(axis=1)])
    if cells.empty:
        raise SepadanError(f"{table.source} has no rows of data. It needs two texts and a score in each row.")
    names: list[str] = []
    for position, name in enumerate(header or [""] * cells.shape[1], 1):
        name = name.strip() or f"column {position}"
        names.append(f"{name} (column {position})" if name in names else name)
    return cells.set_axis(names, axis=1)


def _start(cells: pd.DataFrame, named: str) -> tuple[int, bool]:
    """The first row below any titles, and whether it is a header."""
    top = [[cell for cell in row if cell] for row in cells.head(30).to_numpy().tolist()]
    filled = sorted(map(len, top))[len(top) // 2]
    if max(map(len, top)) == 1:
        return 0, is_named(ONLY_TEXT, top[0][0]) or top[0][0].casefold() == named.casefold()
    start = next((i for i, row in enumerate(top) if len(row) >= filled and _is_data(cells, i)), 1)
    above = [i for i in range(start) if len(top[i]) >= max(2, filled - 1)]
    if known := [i for i in above if _is_header(top[i])]:
        return known[-1], True
    # A first row that only lacks its gold is data, not a header.
    for at in (i for i in above if len(top[i]) >= min(filled, 3) and _terse(top[i])):
        below = [len("".join(row)) for row in top[at + 1 :]] or [0]
        numbered = at + 1 == start < len(top) and any(re.fullmatch(NUMBER, cell) for cell in top[start])
        if numbered or (at == above[0] and len("".join(top[at])) < 0.6 * np.median(below)):
            return at, True
    return above[0] if above else min(start, len(top) - 1), False


def _is_header(row: list[str]) -> bool:
    patterns = (FIRST, SECOND, ONLY_TEXT, GOLD, LABEL, ID)
    return sum(any(is_named(pattern, cell) for pattern in patterns) for cell in row) >= 2


def _terse(row: list[str]) -> bool:
    return not any((cell.endswith((".", "?", "!")) and " " in cell) or len(cell) > 60 for cell in row)


def _is_data(cells: pd.DataFrame, at: int) -> bool:
    """It has a number, or a value that comes again in its column, as labels do."""
    row, below = cells.iloc[at], cells.iloc[at + 1 : at + 2_000]
    if _is_header([cell for cell in row if cell]):
        return False
    if any(re.fullmatch(NUMBER, cell) for cell in row):
        return True
    same = (below == row.tolist()).to_numpy(dtype=bool)
    return bool((same[~same.all(axis=1)] & (row != "").to_numpy(dtype=bool)).any())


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
