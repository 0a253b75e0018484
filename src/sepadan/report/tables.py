"""The report's tables."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from sepadan.analysis.comparison import Comparison, Entry
from sepadan.analysis.findings import Findings, side_by_side
from sepadan.analysis.mistakes import worst_pairs
from sepadan.analysis.slices import MOST_DERIVED
from sepadan.analysis.steps import single_steps
from sepadan.report.language import MISSING, Language
from sepadan.report.table import Cell, Table

_BESIDE_THE_MAIN_METRIC = {
    "spearman": ("pearson", "roc_auc", "average_precision", "spearman_within", "spearman_unseen", "dev_spearman"),
    "f1": ("accuracy", "f1_unseen", "dev_f1"),
}
_COSTS = {"sentences_per_second": 0, "latency_ms": 1, "peak_memory_mb": 0, "size_mb": 0, "dimensions": 0}
_LONGEST_TEXT = 400


def number(say: Language, value: Any, decimals: int = 4, ends: Any = None, sign: str = "", **style: Any) -> Cell:
    if value is None or math.isnan(value):
        return Cell(MISSING, muted=True)
    cell = Cell(say.number(value, decimals, sign), float(value), **style)
    if ends is not None and not math.isnan(ends[0]):
        cell.interval, cell.ends = (
            say.interval(ends[0], ends[1], min(decimals, 3)),
            (float(ends[0]), float(ends[1])),
        )
    return cell


def metric_cell(say: Language, row: Mapping[str, float], name: str, decimals: int = 4, **style: Any) -> Cell:
    ends = (row.get(f"{name}_low", math.nan), row.get(f"{name}_high", math.nan))
    return number(say, row.get(name), decimals, ends, **style)


def sentence(text: str) -> Cell:
    return Cell(text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "...")


def overview(comparisons: Sequence[Comparison], say: Language) -> Table:
    rows = [
        [Cell(str(label)), *(number(say, v) for v in values)] for label, values in side_by_side(comparisons).iterrows()
    ]
    header = [say("encoder"), *(comparison.name for comparison in comparisons), say("mean")]
    return Table("overview", say("overview"), header, rows, say("overview_note"))


def leaderboard(findings: Findings, say: Language) -> Table:
    comparison, verdict = findings.comparison, findings.verdict
    board = comparison.leaderboard
    others = [name for name in _BESIDE_THE_MAIN_METRIC[comparison.metric] if name in board]
    rows = []
    for rank, entry in enumerate(comparison.entries, 1):
        row, best = board.loc[entry.label], entry is verdict.best
        marks = "†" * (entry in verdict.tied) + "*" * comparison.beats(entry, comparison.floor)
        main = metric_cell(say, row, comparison.metric, marks=marks, bold=best)
        if row["seeds"] > 1:
            main.text += f" ± {say.number(row['spread'])}"
        name = Cell(entry.label + (" " + say("seeds", count=int(row["seeds"])) if row["seeds"] > 1 else ""), bold=best)
        rows.append([Cell(str(rank), rank), name, main, *(metric_cell(say, row, other) for other in others)])
    header = ["#", say("encoder"), *map(say, [comparison.metric, *others])]
    return Table("leaderboard", say("leaderboard"), header, rows, say("leaderboard_note"), labels=2)


def published(findings: Findings, say: Language) -> Table:
    figures = findings.published
    metrics = [name for name in figures if name not in ("encoder", "source")]
    rows = [
        [Cell(row["encoder"]), *(number(say, row[name]) for name in metrics), Cell(row["source"])]
        for _, row in figures.iterrows()
    ]
    header = [say("encoder"), *(say.texts.get(name, name) for name in metrics), say("source")]
    return Table("published", say("published"), header, rows, say("published_note"))


def paired_tests(comparison: Comparison, say: Language) -> Table:
    rows = []
    for first, second in itertools.combinations(comparison.entries, 2):
        test = comparison.test(first, second)
        gap = number(say, test["difference"], 4, (test["low"], test["high"]), "+", marks="*" * test["significant"])
        p_values = [Cell(say.p_value(test[name]), test[name]) for name in ("p", "p_holm")]
        rows.append([Cell(first.label), Cell(second.label), gap, *p_values])
    header = list(map(say, ("first", "second", "difference", "p", "p_holm")))
    return Table("pairs", say("pairs"), header, rows, say("pairs_note"), labels=2)


def steps(comparison: Comparison, say: Language) -> Table:
    rows = []
    for before, change, after in single_steps(comparison):
        test = comparison.test(after, before)
        gain = number(say, test["difference"], 4, (test["low"], test["high"]), "+", marks="*" * test["significant"])
        rows.append([Cell(before.label), Cell(change), gain, number(say, after.draws.value)])
    header = list(map(say, ("step_from", "step", "difference", comparison.metric)))
    return Table("steps", say("steps"), header, rows, say("pairs_note"), labels=2)


def matrix(comparison: Comparison, say: Language) -> Table:
    def cell(first: Entry, second: Entry) -> Cell:
        if first is second:
            return Cell()
        test = comparison.test(first, second)
        p_values = f"p {say.p_value(test['p'])}; {say('p_holm')} {say.p_value(test['p_holm'])}"
        hint = f"{first.label} − {second.label}: {say.interval(test['low'], test['high'])}; {p_values}"
        shade = math.copysign(0.5, test["difference"]) if test["significant"] else None
        return number(say, test["difference"], 3, sign="+", marks="*" * test["significant"], shade=shade, hint=hint)

    entries = comparison.entries
    rows = [[Cell(f"{i}. {a.label}"), *(cell(a, b) for b in entries)] for i, a in enumerate(entries, 1)]
    return Table("matrix", say("matrix"), ["", *map(str, range(1, len(entries) + 1))], rows, say("matrix_note"))


def marking(comparison: Comparison, say: Language) -> Table:
    names = ("mae", "rmse", "kappa")
    rows = [
        [Cell(str(label)), *(metric_cell(say, row, name, 3) for name in names)]
        for label, row in comparison.leaderboard.iterrows()
    ]
    constant = [metric_cell(say, comparison.newest.metrics, f"constant_{name}", 3, muted=True) for name in names]
    rows.append([Cell(say("constant"), muted=True), *constant])
    sources = dict.fromkeys(say(f"source_{entry.facts['calibrated_on']}") for entry in comparison.entries)
    return Table(
        "marking",
        say("marking"),
        list(map(say, ("encoder", *names))),
        rows,
        say("marking_note", source=" / ".join(sources)),
    )


def slices(findings: Findings, say: Language, entries: Sequence[Entry] | None = None) -> Table:
    comparison = findings.comparison
    labels = [entry.label for entry in entries or comparison.entries]
    gold_range = (
        comparison.items["gold"].max() - comparison.items["gold"].min() if "estimate" in comparison.items else 1
    )
    records = [record for record in findings.slices.itertuples() if record.entry in labels]
    rows = []
    for _, group in itertools.groupby(records, lambda record: (record.derived, record.category, record.slice)):
        same = list(group)
        first, is_bias = same[0], same[0].measure == "bias"
        top = max((record.value for record in same if not math.isnan(record.value)), default=None)
        names = (
            [say.derived(first.category) + "°", say.derived(first.slice)]
            if first.derived
            else [first.category, first.slice]
        )
        row = [Cell(names[0], muted=first.small), Cell(names[1], marks="‡" * first.small, muted=first.small)]
        row += [number(say, first.n, 0, muted=first.small), Cell(say(first.measure), muted=first.small)]
        for record in same:
            shade = -min(2 * abs(record.value) / gold_range, 1) if is_bias else record.value
            style = {"muted": True} if first.small else {"shade": shade, "bold": not is_bias and record.value == top}
            row.append(number(say, record.value, 2, (record.low, record.high), "+" * is_bias, **style))
        rows.append(row)
    note = say("slices_note")
    if comparison.n > MOST_DERIVED:
        note += " " + say("slices_sampled", count=say.number(MOST_DERIVED, 0))
    header = [say("category"), say("slice"), "n", say("measure"), *labels]
    return Table("slices", say("slices"), header, rows, note, labels=4)


def errors(entry: Entry, say: Language) -> list[Table]:
    header = [say("gold"), say("estimate"), say("score")]
    tables = [
        _pairs(say(kind, entry=entry.label), header, pairs, say)
        for kind, pairs in zip(("over", "under"), worst_pairs(entry), strict=True)
    ]
    return [table for table in (*tables, unknown_words(entry, say), word_weights(entry, say)) if table.rows]


def unknown_words(entry: Entry, say: Language) -> Table:
    rows = [[sentence(word), number(say, count, 0)] for word, count in entry.facts.get("unknown_words", [])[:15]]
    return Table("errors", say("unknown", entry=entry.label), [say("word"), say("count")], rows)


def word_weights(entry: Entry, say: Language) -> Table:
    texts = [
        Cell(" · ".join(f"{word} {say.number(weight, 2)}" for word, weight in text))
        for text in entry.facts.get("word_weights", [])
    ]
    rows = [texts[at : at + 2] for at in range(0, len(texts), 2)]
    header = [say("text_1"), say("text_2")]
    return Table("errors", say("weights", entry=entry.label), header, rows, say("weights_note"), prose=[0, 1])


def disagreements(findings: Findings, say: Language) -> list[Table]:
    return [
        _pairs(say("disagreement", first=a.label, second=b.label), [say("gold"), a.label, b.label], pairs, say)
        for a, b, pairs in findings.disagreements()
        if len(pairs)
    ]


def _pairs(title: str, header: list[str], pairs: pd.DataFrame, say: Language) -> Table:
    rows = [
        [sentence(first), sentence(second), *(number(say, value, 2) for value in values)]
        for first, second, *values in pairs.itertuples(index=False)
    ]
    return Table("errors", title, [say("text_1"), say("text_2"), *header], rows, labels=2, prose=[0, 1])


def cost(comparison: Comparison, say: Language) -> Table:
    rows = []
    for entry in comparison.entries:
        if (facts := entry.facts).keys() & _COSTS.keys():
            when = {True: say("measured_earlier"), False: say("measured_now"), None: MISSING}[
                facts.get("measured_earlier")
            ]
            figures = [number(say, facts.get(name), decimals) for name, decimals in _COSTS.items()]
            when += f", {say('contended')}" * bool(facts.get("contended"))
            when += f" ({facts['device']})" if facts.get("device") else ""
            rows.append([Cell(entry.label), *figures, Cell(facts.get("licence") or MISSING), Cell(when)])
    return Table(
        "cost",
        say("cost"),
        list(map(say, ("encoder", *_COSTS, "licence", "measured"))),
        rows,
        say("cost_note"),
    )
