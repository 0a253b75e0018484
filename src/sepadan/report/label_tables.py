"""The report's tables about classes."""

import pandas as pd

from sepadan.analysis import mistakes
from sepadan.analysis.comparison import Comparison, Entry
from sepadan.analysis.findings import Findings
from sepadan.analysis.metrics import per_class
from sepadan.report.language import Language
from sepadan.report.table import Cell, Table
from sepadan.report.tables import metric_cell, number, sentence, unknown_words

_THREE = ("precision", "recall", "f1")
_MOST_CLASSES = 30  # in a confusion matrix


def four_metrics(comparison: Comparison, say: Language) -> Table:
    """For labelled texts, and for pairs whose gold is yes or no."""
    board, names = comparison.leaderboard, ("accuracy", *_THREE, *(f"{name}_weighted" for name in _THREE))
    rows = [[Cell(str(label)), *(metric_cell(say, row, name, 3) for name in names)] for label, row in board.iterrows()]
    header = list(map(say, ("encoder", *names)))
    return Table("metrics", say("metrics"), header, rows if "f1" in board else [], say("metrics_note"))


def classes(findings: Findings, say: Language) -> Table:
    rows = [
        [
            Cell(entry.label),
            sentence(str(label)),
            number(say, row["n"], 0),
            *(metric_cell(say, row, n, 3) for n in _THREE),
        ]
        for entry in findings.featured
        if not entry.is_floor
        for label, row in per_class(entry.predictions).iterrows()
    ]
    header = [say("encoder"), say("class"), "n", *(say(f"class_{name}") for name in _THREE)]
    return Table("classes", say("classes"), header, rows, say("classes_note"), labels=2)


def confusion(entry: Entry, say: Language) -> Table:
    counts = mistakes.confusion(entry.predictions)
    shown = counts.index.isin(counts.sum(axis=1).nlargest(_MOST_CLASSES).index)
    rows = [
        [
            sentence(str(gold)),
            *(
                number(say, n, 0, shade=n / max(row.sum(), 1) * (1 if gold == guess else -1))
                for guess, n in row[shown].items()
            ),
        ]
        for gold, row in counts[shown].iterrows()
    ]
    note = say("confusion_note") + f" {say('confusion_cut', count=_MOST_CLASSES)}" * (not shown.all())
    return Table("confusion", say("confusion", entry=entry.label), [say("gold"), *counts.columns[shown]], rows, note)


def errors(entry: Entry, say: Language) -> list[Table]:
    rows = [
        [sentence(text), sentence(gold), sentence(predicted), number(say, confidence, 2)]
        for text, gold, predicted, confidence in mistakes.confident_mistakes(entry).itertuples(index=False)
    ]
    header = list(map(say, ("text", "gold", "predicted", "confidence")))
    surest = Table("errors", say("confident", entry=entry.label), header, rows, prose=[0])
    return [table for table in (surest, confusion(entry, say), unknown_words(entry, say)) if table.rows]


def languages(label: str, cells: pd.DataFrame, say: Language) -> Table:
    rows = [[Cell(str(name)), *(number(say, v, 3, shade=v) for v in values)] for name, values in cells.iterrows()]
    return Table(
        "languages", say("languages", entry=label), [say("trained_on"), *cells.columns], rows, say("languages_note")
    )
