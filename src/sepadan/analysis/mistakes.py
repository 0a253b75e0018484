"""The single pairs worth reading: the worst errors, and the sharpest disagreements."""

import pandas as pd

from sepadan.analysis.comparison import Entry

SHOWN = 8
_TEXTS = ["text_1", "text_2", "gold"]


def worst_pairs(entry: Entry) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The most over-rated and the most under-rated pairs, by their estimate on the gold's scale."""
    pairs = entry.predictions
    error = pairs["estimate"] - pairs["gold"]
    over, under = error[error > 0].nlargest(SHOWN), error[error < 0].nsmallest(SHOWN)
    columns = [*_TEXTS, "estimate", "predicted"]
    return pairs.loc[over.index, columns], pairs.loc[under.index, columns]


def disagreements(first: Entry, second: Entry) -> pd.DataFrame:
    gap = (first.predictions["estimate"] - second.predictions["estimate"]).abs()
    rows = gap[gap > 0].nlargest(SHOWN).index
    pairs = first.predictions.loc[rows, [*_TEXTS, "estimate"]]
    return pairs.assign(other=second.predictions.loc[rows, "estimate"])


def confident_mistakes(entry: Entry) -> pd.DataFrame:
    items = entry.predictions
    wrong = items[items["gold"] != items["predicted"]]
    return wrong.nlargest(SHOWN, "confidence")[["text", "gold", "predicted", "confidence"]]


def confusion(items: pd.DataFrame) -> pd.DataFrame:
    """Rows are the gold, and columns the predictions."""
    classes = sorted({*items["gold"], *items["predicted"]})
    return pd.crosstab(items["gold"], items["predicted"]).reindex(index=classes, columns=classes, fill_value=0)
