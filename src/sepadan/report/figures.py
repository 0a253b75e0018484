"""The report's figures. None relies on colour, so all are legible in grey.

Margins are set by hand, because automatic layout draws every figure twice.
"""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from sepadan.analysis.comparison import Entry
from sepadan.analysis.findings import Findings, Scatter, scatter
from sepadan.report import label_tables
from sepadan.report.language import Language
from sepadan.report.table import Table
from sepadan.result import Result

_INK, _FILL, _GREY, _RED = "#1f4e79", "#cfe0f1", "#777777", "#d62728"
_WIDTH = 6.5  # inches, the text width of a page
_CHARACTER = 0.068  # inches, at the font size below
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.unicode_minus": False,
    "text.parse_math": False,  # a user's `$x$` stays text
    "text.usetex": False,
}


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Figures are both built and saved inside this."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def render(figure: Figure, kind: str, dpi: int = 300) -> bytes:
    options: Any = {"pil_kwargs": {"compress_level": 2}} if kind == "png" else {"metadata": {"CreationDate": None}}
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi, **options)
    return buffer.getvalue()


def rendered(drawings: Mapping[str, Callable[[], Figure | None]]) -> dict[str, dict[str, bytes]]:
    with style():
        drawn = {name: draw() for name, draw in drawings.items()}
        return {name: {kind: render(f, kind) for kind in ("png", "pdf")} for name, f in drawn.items() if f}


def run_picture(result: Result) -> tuple[str, bytes]:
    """One run's plot and its name: the paper's scatter plot, or the confusion matrix."""
    if "text" in result.predictions:
        table = label_tables.confusion(Entry(result.label, [result], is_floor=False), Language(labelled=True))
        with style():
            return "confusion", render(heat_map(table, table.note), "png", dpi=150)
    say = Language()
    with style():
        figure, (axes,) = _panels(1, height=3.4, width=4.6)
        _draw_scatter(axes, scatter(result.predictions), say)
        figures = ", ".join(f"{say(name)} {say.number(result.metrics[name])}" for name in ("spearman", "pearson"))
        axes.set_title(f"{_short(result.label, 70)}\n{figures}", y=1)
        return "scatter", render(figure, "png", dpi=150)


def leaderboard(findings: Findings, say: Language) -> Figure:
    comparison = findings.comparison
    board, metric = comparison.leaderboard, comparison.metric
    labels = [_short(label, 56) for label in board.index]
    figure, axes = _single(0.7 + 0.22 * len(board), left=_CHARACTER * max(map(len, labels)) + 0.2)
    rows = np.arange(len(board))
    axes.axvline(comparison.floor.draws.value, color=_GREY, linestyle=":", linewidth=1)
    axes.hlines(rows, board[f"{metric}_low"], board[f"{metric}_high"], color=_INK)
    axes.plot(board[metric], rows, "o", color=_INK, markersize=4)
    axes.set_yticks(rows, labels)
    axes.set(ylim=(len(board) - 0.4, -0.6), xlabel=f"{say(metric)} (95%)")
    _numbers(axes.xaxis, say)
    return figure


def scatters(findings: Findings, say: Language) -> Figure:
    figure, panels = _panels(len(findings.featured))
    for axes, entry in zip(panels, findings.featured, strict=True):
        _draw_scatter(axes, scatter(entry.predictions), say)
        axes.set_title(_two_lines(entry.label), y=1)
    return figure


def bands(findings: Findings, say: Language) -> Figure:
    """One scale for all panels, so that an encoder whose scores crowd together looks crowded."""
    figure, panels = _panels(len(findings.bands))
    ends = np.concatenate([[0, 1], *(quantiles.to_numpy().ravel() for quantiles in findings.bands.values())])
    for axes, (label, quantiles) in zip(panels, findings.bands.items(), strict=True):
        low, first, median, third, high = quantiles.to_numpy().T
        at = np.arange(len(quantiles))
        axes.vlines(at, low, high, color=_INK, linewidth=0.8, zorder=1)
        axes.bar(at, third - first, 0.6, first, color=_FILL, edgecolor=_INK, linewidth=0.8, zorder=2)
        axes.hlines(median, at - 0.3, at + 0.3, color=_INK, linewidth=1.5, zorder=3)
        names = [say.local(band) for band in quantiles.index]
        axes.set_xticks(
            at, [name.replace("–", "–\n") if max(map(len, names)) > 4 else name for name in names], fontsize=7
        )
        axes.set(ylim=(ends.min() - 0.03, ends.max() + 0.03), xlabel=say("gold"), ylabel=say("score"))
        axes.set_title(_two_lines(label), y=1)
        _numbers(axes.yaxis, say)
    return figure


def heat_map(table: Table, title: str = "") -> Figure:
    """Shades the cells of a table: darker is further from zero, and the sign stands in the cell."""
    rows = table.rows[:120]
    labels = [" · ".join(_short(str(cell), 22) for cell in row[: table.labels]) for row in rows]
    columns = [_short(name, 40) for name in table.header[table.labels :]]
    cells = [row[table.labels :] for row in rows]
    left, top = _CHARACTER * max(map(len, labels)) + 0.1, 0.3 + 0.6 * _CHARACTER * max(map(len, columns))
    title, top = _short(title, 80), top + 0.25 * bool(title)
    width = max(left + 0.5 * len(columns) + 0.8 * _CHARACTER * len(columns[-1]) + 0.1, _CHARACTER * len(title) + 0.2)
    figure, axes = _single(top + 0.16 * len(rows) + 0.1, left, top, 0.1, width, right=width - left - 0.5 * len(columns))
    figure.text(0.02, 0.98, title, va="top")
    shades = np.array([[cell.shade or 0.0 for cell in row] for row in cells])
    axes.pcolormesh(shades, cmap="RdBu", vmin=-1.8, vmax=1.8)
    axes.set(ylim=(len(rows), 0))
    axes.set_axis_off()  # plain text draws much faster than ticks
    for x, name in enumerate(columns):
        axes.text(x + 0.4, -0.3, name, rotation=35, rotation_mode="anchor", fontsize=7)
    for y, (label, row) in enumerate(zip(labels, cells, strict=True)):
        axes.text(-0.1, y + 0.55, label, ha="right", va="center", fontsize=7)
        for x, cell in enumerate(row):
            colour, weight = _GREY if cell.muted else "black", "bold" if cell.bold else "normal"
            axes.text(
                x + 0.5,
                y + 0.55,
                cell.text,
                ha="center",
                va="center",
                color=colour,
                weight=weight,
                fontsize=7,
            )
    return figure


def cost(findings: Findings, say: Language) -> Figure | None:
    """Quality against speed. Points carry their rank in the leaderboard."""
    comparison, metric = findings.comparison, findings.comparison.metric
    timed = [(rank, e) for rank, e in enumerate(comparison.entries, 1) if e.facts.get("sentences_per_second")]
    if not timed:
        return None
    named = [(rank, entry) for rank, entry in timed if entry in findings.featured]
    legend = [f"{rank}  {_short(entry.label, 36)}" for rank, entry in named] + [f"···  {comparison.floor.label}"]
    figure, axes = _single(2.8, left=0.6, right=_CHARACTER * max(map(len, legend)) + 0.3)
    speeds = np.array([entry.facts["sentences_per_second"] for _, entry in timed])
    board = comparison.leaderboard.loc[[entry.label for _, entry in timed]]
    axes.axhline(comparison.floor.draws.value, color=_GREY, linestyle=":", linewidth=1)
    axes.vlines(speeds, board[f"{metric}_low"], board[f"{metric}_high"], color=_INK, linewidth=0.8)
    axes.plot(speeds, board[metric], "o", color=_INK, markersize=4)
    for (rank, _), speed, value in zip(timed, speeds, board[metric], strict=True):
        axes.annotate(str(rank), (speed, value), xytext=(4, 2), textcoords="offset points")
    axes.text(1.03, 1, "\n".join(legend), transform=axes.transAxes, va="top", linespacing=1.5)
    decades = 10 ** np.floor(np.log10(speeds.min() / 1.2)), 10 ** np.ceil(np.log10(speeds.max() * 1.2))
    axes.set(xscale="log", xlim=decades, xlabel=say("sentences_per_second"), ylabel=say(metric))
    axes.xaxis.set(
        minor_locator=NullLocator(),
        major_formatter=FuncFormatter(lambda v, _: say.number(v, 0 if v >= 1 else 2)),
    )
    _numbers(axes.yaxis, say)
    return figure


def _draw_scatter(axes: Any, data: Scatter, say: Language) -> None:
    axes.plot(
        data.points["gold"],
        data.points["predicted"],
        "o",
        markersize=2,
        markeredgewidth=0,
        alpha=0.4,
        color=_INK,
    )
    axes.plot(*data.line.T, color=_RED, linewidth=1.5)
    axes.set(xlabel=say("gold"), ylabel=say("score"))
    _numbers(axes.xaxis, say)
    _numbers(axes.yaxis, say)


def _single(
    height: float,
    left: float,
    top: float = 0.15,
    bottom: float = 0.45,
    width: float = _WIDTH,
    right: float = 0.2,
) -> tuple[Figure, Any]:
    figure = Figure((width, height))
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height)
    return figure, figure.add_axes(box)


def _panels(count: int, height: float = 2.3, width: float = _WIDTH) -> tuple[Figure, Sequence[Any]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure, each = Figure((width, rows * height)), width / columns
    size = ((each - 0.7) / width, (height - 0.95) / (rows * height))
    corners = [
        ((i % columns * each + 0.58) / width, (rows - 1 - i // columns + 0.55 / height) / rows) for i in range(count)
    ]
    return figure, [figure.add_axes((*corner, *size)) for corner in corners]


def _numbers(axis: Any, say: Language) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: say.local(f"{round(value, 10):zg}")))


def _short(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 3]}…{text[len(text) - (most - most // 3 - 1) :]}"


def _two_lines(text: str) -> str:
    return "\n".join(textwrap.wrap(_short(text, 56), 32)[:3])
