"""A file as a grid of text cells. What the columns mean is decided in columns.py."""

import codecs
import contextlib
import csv
import gzip
import io
import itertools
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from sepadan.errors import SepadanError, brief, unknown

MAX_BYTES = 2 << 30
MAX_COLUMNS = 10_000
MAX_CHARACTERS = 100_000
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".parquet")
FORMULA_START = r"'*[=+@-]"
Rows = Iterable[tuple[int, Sequence[str]]]


@dataclass
class Table:
    source: str
    cells: pd.DataFrame  # stripped text, "" where empty, indexed by line number
    header: list[str] | None = None  # given where the format itself names the columns
    separator: str | None = None
    sheet: str | None = None  # where one was chosen among several


def format_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(path: Path, encoding: str = "utf-8", sheet: str | None = None, sheet_holds: str = "") -> Table:
    """Of a workbook: the named sheet, else the one with the cell `sheet_holds`, else the one with data."""
    _check_size(path, path.stat().st_size)
    kind = format_of(path)
    if kind in (".xls", ".ods", ".numbers", ".zip", ".json"):
        raise SepadanError(f"{path}: {kind} files are not read. Save it as one of {', '.join(SUFFIXES)}.")
    try:
        if kind == ".parquet":
            return from_frame(pd.read_parquet(path), str(path))
        if kind == ".xlsx":
            return _read_workbook(path, sheet, sheet_holds)
        if kind == ".jsonl":
            return _read_json_lines(path, encoding)
        return _read_delimited(path, encoding)
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error) as error:
        raise SepadanError(f"{path} is not a readable {kind} file ({brief(error)}). Save it again.") from None


def from_frame(frame: pd.DataFrame, source: str) -> Table:
    cells = frame.astype("string").fillna("").set_axis(range(frame.shape[1]), axis=1)
    cells = cells.set_axis(range(1, len(frame) + 1))
    return Table(source, _tidy(cells), [str(name) for name in frame.columns])


@contextlib.contextmanager
def open_text(path: Path, encoding: str = "utf-8", setting: str | None = "data.encoding") -> Iterator[IO[str]]:
    """The file as text, unpacked if it is gzipped. A byte-order mark wins over `encoding`."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as raw:
        start = raw.peek(3)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        elif start.startswith(codecs.BOM_UTF8):
            encoding = "utf-8-sig"
        try:
            codecs.lookup(encoding)
        except LookupError:
            raise unknown(str(setting), encoding, ["utf-8", "cp1252", "latin-1", "utf-16"]) from None
        try:
            yield io.TextIOWrapper(raw, encoding, newline="")
        except UnicodeError:
            other = f", or name its encoding, such as {setting}=cp1252" if setting else ""
            raise SepadanError(f"{path} is not {encoding} text. Save it as UTF-8{other}.") from None


def read_corpus(path: Path) -> list[str]:
    """One text a line."""
    if not path.is_file():
        raise SepadanError(f"{path} is a folder. A corpus is a text file with one sentence a line.")
    with open_text(path, setting=None) as file:
        texts = [text for line in _lines(path, file) if (text := line.strip())]
    if not texts:
        raise SepadanError(f"{path} is empty. A corpus is a text file with one sentence a line.")
    return texts


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise SepadanError(f"{path} holds more than {MAX_BYTES >> 30} GB. Split it, or take a sample.")


def _lines(path: Path, file: IO[str]) -> Iterator[str]:
    longest, size = 10 * MAX_CHARACTERS, 0
    while line := file.readline(longest):
        size += len(line)
        if len(line) == longest:
            raise SepadanError(f"{path} has a line of over {longest:,} characters. Give one row a line.")
        if size > MAX_BYTES:
            _check_size(path, size)
        yield line


def _read_delimited(path: Path, encoding: str) -> Table:
    with open_text(path, encoding) as file:
        sample = list(itertools.islice(_lines(path, file), 200))
    separator = max("\t;,|", key=lambda candidate: _evidence(sample, candidate))
    if _is_one_column(sample, separator):
        separator = "\t"

    def parse(quoting: Any) -> Table:
        with open_text(path, encoding) as file:
            rows = _records(_lines(path, file), separator, quoting)
            cells = _grid(path, rows)
        # The apostrophe that keeps a spreadsheet from taking a cell for a formula is not part of the text.
        for column in cells:
            if (guarded := cells[column].str.match(f"'{FORMULA_START}")).any():
                cells[column] = cells[column].where(~guarded, cells[column].str[1:])
        return Table(str(path), cells, separator=separator)

    try:
        return parse(csv.QUOTE_MINIMAL)
    except csv.Error as error:
        problem = error
    if separator == "\t":  # tab-separated files, STS-B's among them, are often written with no quoting at all
        with contextlib.suppress(csv.Error):
            return parse(csv.QUOTE_NONE)
    raise SepadanError(f"{path}, {problem}")


def _is_one_column(sample: list[str], separator: str) -> bool:
    """Plain sentences: some lines have no comma, and every comma has a space after it."""
    text, lines = re.sub(r"(?<= \d)\d*(?:,\d+)+", "", "".join(sample)), [line for line in sample if line.strip()]
    bare = sum(separator not in line for line in lines)
    return (
        bare > len(lines) / 4 and text.count(separator) == text.count(separator + " ") and text.count('\n"') < bare / 2
    )


def _evidence(sample: list[str], separator: str) -> tuple[float, bool]:
    """How evenly the separator cuts the rows. On a tie the earlier candidate, rarer in prose, wins."""
    try:
        widths = [len(row) for row in csv.reader(sample, delimiter=separator) if "".join(row).strip()]
    except csv.Error:
        return 0, False
    common = Counter(width for width in widths if width > 1).most_common(1)
    if not common:
        return 0, False
    width, count = common[0]
    # A row may be wider than the rest: a separator that every row has still beats an uneven one.
    return min(count / len(widths), 0.6) + sum(w >= width for w in widths) / len(widths), width > 2


def _records(lines: Iterable[str], separator: str, quoting: Any) -> Rows:
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True)
    line, short, ends = 1, set[str](), dict[str, int]()
    try:
        for row in reader:
            if reader.line_num > line and any(_swallows_rows(cell, separator, len(row)) for cell in row):
                raise csv.Error
            if reader.line_num > line:
                ends |= {end: line for cell in row for end in _cells_at_line_breaks(cell, separator)}
            elif len(short) < 10_000:
                short.update(cell for cell in row if len(cell) <= 30)
            if line > 1 or not "".join(row).lower().startswith("sep="):  # Excel's hint is not a row
                yield line, row
            line = reader.line_num + 1
        if line := min((at for end, at in ends.items() if end in short), default=0):  # other rows' labels
            raise csv.Error
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell has over {MAX_CHARACTERS:,} characters, or a quote is never closed. Shorten or close it"
        else:
            problem = 'a quote (") is not closed where its cell ends. Close it, or double it to keep it as text'
        raise csv.Error(f"line {line}: {problem}.") from None


def _cells_at_line_breaks(cell: str, separator: str) -> list[str]:
    """What would be the last and the first cell of a row, if the line breaks inside this cell ended rows."""
    mark = re.escape(separator)
    return re.findall(rf"{mark}([^\s{mark}][^\r\n{mark}]*)\r?\n", cell) + re.findall(
        rf"\n([^\r\n{mark}]+){mark}\S", cell
    )


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    """Two stray quotes make one cell of the rows between them, numbers and separators included."""
    cell = re.sub(r"(?<= \d)\d*(?:,\d+)+(?=[ .%)])", "", cell)  # 1,322 and 2,5 inside a sentence are no cells
    lines = cell.splitlines()
    if separator == "\t" or len(lines) < 2:
        return len(lines) > 1 and "\t" in cell
    fields = lines[0].split(separator)[1:] + lines[1].split(separator)[:-1]
    has_number = any(field.replace(".", "", 1).replace(",", "", 1).isdigit() for field in fields)
    tight = cell.count(separator) - cell.count(separator + " ")
    return has_number and tight >= width - 1 and (cell.count(separator) == tight or len(lines) > 2 or width > 3)


def _read_workbook(path: Path, sheet: str | None, holds: str) -> Table:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    with contextlib.closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        if sheet is not None and str(sheet) not in book.sheetnames:
            raise unknown("data.sheet", sheet, book.sheetnames)
        grids = {}
        for page in book.worksheets if sheet is None else [book[str(sheet)]]:
            page.reset_dimensions()  # some writers state a wrong size, which would cut rows off
            rows = (["" if cell is None else str(cell) for cell in row] for row in page.values)
            grids[page.title] = _grid(path, enumerate(rows, 1))
    tables = [name for name, grid in grids.items() if holds and (grid.head(30) == holds).any(axis=None)]
    if not tables:  # a small sheet with numbers may be a rubric, beside the data
        scored = {name: len(grid) for name, grid in grids.items() if len(grid) > 2 and _holds_scores(grid)}
        larger = [name for name, grid in grids.items() if len(grid) > max([2, *scored.values()]) and _holds_texts(grid)]
        tables = [*scored, *larger]
    if len(tables) > 1:
        raise SepadanError(f"{path} has several sheets with data ({', '.join(tables)}). Choose with data.sheet=NAME.")
    name = (tables or list(grids))[0]
    return Table(str(path), grids[name], sheet=name if len(grids) > 1 else None)


def _holds_scores(grid: pd.DataFrame) -> bool:
    numbers = [grid[column].str.fullmatch(r"-?[\d.,]+").sum() for column in grid]
    return max(numbers) > 2 and sum(grid[column].str.contains(r"\w\s+\w").sum() for column in grid) > len(grid)


def _holds_texts(grid: pd.DataFrame) -> bool:
    """Two full columns, unlike a page of notes."""
    return bool(((grid != "").mean() > 0.5).sum() > 1)


def _read_json_lines(path: Path, encoding: str) -> Table:
    records = {}
    with open_text(path, encoding) as file:
        for number, line in enumerate(_lines(path, file), 1):
            if line.strip():
                try:
                    records[number] = dict(json.loads(line).items())
                except (ValueError, AttributeError):
                    raise SepadanError(f"{path}, line {number}: each line must be one JSON object.") from None
    header = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = (
        (number, ["" if record.get(key) is None else str(record[key]) for key in header])
        for number, record in records.items()
    )
    return Table(str(path), _grid(path, rows), header)


def _grid(path: Path, rows: Rows) -> pd.DataFrame:
    blocks, rows = [], iter(rows)
    while block := dict(itertools.islice(rows, 20_000)):  # in blocks, as Python's strings are large
        if max(map(len, block.values())) > MAX_COLUMNS:
            raise SepadanError(f"{path} has more than {MAX_COLUMNS:,} columns. Keep only those that you need.")
        columns = itertools.zip_longest(*block.values(), fillvalue="")
        arrays = {position: pd.array(cells, dtype="string[pyarrow]") for position, cells in enumerate(columns)}
        blocks.append(pd.DataFrame(arrays, index=list(block)))
    return _tidy(pd.concat(blocks).fillna("")) if blocks else pd.DataFrame()


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    cells = pd.DataFrame({column: cells[column].str.strip() for column in cells}, index=cells.index)
    return cells[(cells != "").any(axis=1)]
