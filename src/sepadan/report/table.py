"""The one shape of a table, which every output format renders."""

from dataclasses import dataclass, field


@dataclass
class Cell:
    text: str = ""
    value: float | None = None  # a number, for spreadsheets; also aligns the cell to the right
    interval: str = ""
    ends: tuple[float, float] | None = None
    marks: str = ""
    bold: bool = False
    muted: bool = False
    shade: float | None = None  # from -1 (bad) to 1 (good)
    hint: str = ""

    def __str__(self) -> str:
        return f"{self.text}{self.marks} {self.interval}".rstrip()


@dataclass
class Table:
    kind: str
    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""
    labels: int = 1  # how many leading columns name the row
    prose: list[int] = field(default_factory=list)  # columns of sentences, which wrap

    def is_numeric(self, column: int) -> bool:
        return any(row[column].value is not None for row in self.rows)

    def __str__(self) -> str:
        lines = [self.header, *([str(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
