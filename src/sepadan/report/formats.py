"""Tables for LaTeX, Markdown and spreadsheets. In each, users' text stays text."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import jinja2

from sepadan.report.table import Table

TEMPLATES = Path(__file__).parent / "templates"
_LATEX = (
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {symbol: "{" + symbol + "}" for symbol in "[]*-`"}  # or they would be options and ligatures
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "{''}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "…": r"\ldots{}"}
    | {"†": r"\dag{}", "‡": r"\ddag{}", "±": r"$\pm$", "°": r"$^\circ$", "−": "$-$"}
    | {"–": "--", "—": "---", "“": "``", "”": "''", "\u2018": "`", "’": "'"}
)
_ROWS_ON_A_PAGE, _COLUMNS_ON_A_PAGE = 30, 3


def latex_text(text: object) -> str:
    """Compiles with plain pdflatex. A character that it cannot set is given by its code point."""

    def escape(character: str) -> str:
        accented = re.fullmatch("[A-Za-z][\u0300-\u0303\u0308]", unicodedata.normalize("NFD", character))
        if " " <= character <= "~" or (accented and character <= "ÿ"):
            return _LATEX.get(character, character)
        return _LATEX.get(character, f"{{[}}U+{ord(character):04X}{{]}}")

    return "".join(map(escape, unicodedata.normalize("NFC", " ".join(str(text).split()))))


def markdown_text(text: object) -> str:
    line = re.sub(r"([\\`*_\[\]|$#~])", r"\\\1", " ".join(str(text).split()))
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex_pages(table: Table) -> Iterator[Table]:
    """The table in pieces that fit a page, so that booktabs is the only package it needs."""
    columns = range(table.labels, len(table.header))
    step = _COLUMNS_ON_A_PAGE if table.kind in ("slices", "overview") else min(len(columns), 8)
    rows = _ROWS_ON_A_PAGE // 2 if table.kind == "pairs" else _ROWS_ON_A_PAGE
    for first_column in columns[::step]:
        kept = [*range(table.labels), *range(first_column, min(first_column + step, len(table.header)))]
        for first_row in range(0, len(table.rows), rows):
            piece = [[row[i] for i in kept] for row in table.rows[first_row : first_row + rows]]
            yield replace(table, header=[table.header[i] for i in kept], rows=piece)


def latex_columns(table: Table) -> str:
    """Columns that hold words share the width that the numbers leave, and wrap."""
    body = [max(len(str(row[i])) for row in table.rows) for i in range(len(table.header))]
    widths = [
        max(min(size, 40), *map(len, name.split() or [""])) + 2 for size, name in zip(body, table.header, strict=True)
    ]
    total = max(sum(widths), 80)
    return "".join(f"p{{\\dimexpr {width / total:.3f}\\linewidth-2\\tabcolsep}}" for width in widths)


def environment() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    found.filters |= {"tex": latex_text, "md": markdown_text, "pages": latex_pages, "columns": latex_columns}
    return found


def workbook(tables: Sequence[tuple[str, Table]]) -> bytes:
    """One sheet for each kind of table. Numbers are numbers, and an interval takes two columns."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        bold, figure = book.add_format({"bold": True}), book.add_format({"num_format": "0.0000"})
        next_row: dict[str, int] = {}
        for heading, table in tables:
            sheet = book.get_worksheet_by_name(table.kind) or book.add_worksheet(table.kind)
            top, at = next_row.get(table.kind, 0), 0
            sheet.write_string(top, 0, " · ".join(filter(None, (heading, table.title))), bold)
            for column, name in enumerate(table.header):
                cells = [row[column] for row in table.rows]
                ends, marks = any(cell.ends for cell in cells), any(cell.marks for cell in cells)
                for offset, title in enumerate([name, *["2.5%", "97.5%"] * ends]):
                    sheet.write_string(top + 1, at + offset, title, bold)
                sheet.set_column(at, at, 14 if table.is_numeric(column) else 40)
                for row, cell in enumerate(cells, top + 2):
                    if cell.value is None:
                        sheet.write_string(row, at, cell.text)
                    for offset, value in enumerate([] if cell.value is None else [cell.value, *(cell.ends or ())]):
                        sheet.write_number(row, at + offset, value, None if value == int(value) else figure)
                    if cell.marks:
                        sheet.write_string(row, at + 1 + 2 * ends, cell.marks)
                at += 1 + 2 * ends + marks
            sheet.write_string(top + 2 + len(table.rows), 0, table.note)
            next_row[table.kind] = top + len(table.rows) + 4
    return buffer.getvalue()
