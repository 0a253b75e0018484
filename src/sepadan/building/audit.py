"""The full audit of a data set, as text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from sepadan.analysis.bootstrap import bootstrap
from sepadan.analysis.categories import gold_bands
from sepadan.analysis.comparison import ALPHA
from sepadan.analysis.floor import word_overlap
from sepadan.analysis.metrics import by_id, main_statistic
from sepadan.analysis.verdict import POWER
from sepadan.data.audit import faulty_rows
from sepadan.data.dataset import Dataset, text_columns

_Z = special.ndtri(1 - ALPHA / 2) + special.ndtri(POWER)


def audit(data: Dataset) -> str:
    faults = {split: faulty_rows(data, split) for split in data.splits}
    counts = {
        split: {"rows": len(data.splits[split])} | {name.replace("_", " "): rows.sum() for name, rows in found.items()}
        for split, found in faults.items()
    }
    gold = pd.concat({split: items["gold"] for split, items in data.splits.items()})
    spread = pd.crosstab(gold if data.kind == "texts" else gold_bands(gold), gold.index.get_level_values(0).to_numpy())
    tables = [pd.DataFrame(counts), spread[list(data.splits)].rename(index=lambda value: f"gold {value}")]
    table = pd.concat(tables).rename_axis(index=None, columns=None).to_string(na_rep="", float_format="{:,.0f}".format)
    shown = data.split if data.split in data.splits else next(iter(data.splits))
    examples = list(_examples(data.splits[shown], faults[shown], shown))
    return "\n".join(
        [*data.notes, "", table, "", *examples, *[""] * bool(examples), *_power(data.splits[shown], shown)]
    )


def _examples(items: pd.DataFrame, faults: dict[str, pd.Series], split: str) -> Iterator[str]:
    for name, rows in faults.items():
        if rows.any():
            yield f"{name.replace('_', ' ').capitalize()}, in {split}:"
            for row in items[rows].head(3).to_dict("records"):
                yield f"  {' | '.join(repr(row[column][:70]) for column in text_columns(items)[:2])}: {row['gold']}"


def _power(items: pd.DataFrame, split: str) -> Iterator[str]:
    opening = f"The smallest difference that {split} detects 4 times in 5 is about"
    if len(items) < 3 or items["gold"].nunique() < 2:
        yield f"{split} has too few rows, or only one gold value, so it can detect no difference."
    elif "text" in items:
        yield f"The majority class alone is right on {items['gold'].value_counts().max() / len(items):.1%} of {split}."
        gap = _Z * (0.1 / len(items)) ** 0.5
        yield f"{opening} {gap:.3f} in accuracy, between classifiers of which just one is right on a tenth of it."
    else:
        numbers = by_id(items.filter(["id", "group", "gold"]).assign(predicted=word_overlap().predict(items)))
        overlap = bootstrap(numbers, main_statistic)[0]
        low, high = overlap.interval()
        yield f"Word overlap alone has Spearman {overlap.value:.4f} [{low:.3f}, {high:.3f}] on {split}."
        yield (
            f"{opening} {_Z * _standard_error(numbers):.3f} in Spearman, "
            "between simulated encoders that correlate 0.8 with the gold and share half of their error."
        )


def _standard_error(items: pd.DataFrame) -> float:
    random, ranks = np.random.default_rng(0), items["gold"].rank()
    units = pd.factorize(items["group" if "group" in items else "id"])[0]

    def noise() -> np.ndarray:
        """A fifth of it is common to a group."""
        return 0.8**0.5 * random.normal(size=len(items)) + 0.2**0.5 * random.normal(size=units.max() + 1)[units]

    common = 0.8 * (ranks - ranks.mean()) / ranks.std() + 0.6 * 0.5**0.5 * noise()
    first, second = (
        bootstrap(items.assign(predicted=common + 0.6 * 0.5**0.5 * noise()), main_statistic)[0] for _ in "12"
    )
    return (first - second).standard_error()
