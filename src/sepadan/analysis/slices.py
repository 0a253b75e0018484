"""Where each encoder fails: its result on every slice of the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sepadan.analysis import weighted
from sepadan.analysis.bootstrap import Statistic
from sepadan.analysis.categories import derived_categories, own_categories
from sepadan.analysis.comparison import Comparison
from sepadan.analysis.metrics import is_labelled, main_statistic

RESAMPLES = 2_000
MOST_DERIVED = 20_000  # the rules run in Python, so beyond this they see a sample
SMALL = 30  # a slice with fewer pairs is not ranked
_FEW_GROUPS = 5  # nor is one with fewer groups
_FLAT = 0.5  # of the gold's standard deviation; below it, a slice's correlation means nothing
_MOST_COLUMNS = 20
_FIELDS = ["category", "slice", "derived", "n", "measure", "small", "entry", "value", "low", "high"]


def sample_rows(n: int, most: int) -> np.ndarray:
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def slice_results(comparison: Comparison) -> pd.DataFrame:
    """A row for each slice and entry. `measure` is the main metric or, where the gold barely varies, `bias`."""
    items, records = comparison.items, []
    gold, labelled = items["gold"].to_numpy(), is_labelled(items)
    for category, value, derived, rows in _slices(comparison):
        flat = not labelled and gold[rows].std() < _FLAT * gold.std()
        small = len(rows) < SMALL or ("group" in items and items["group"].iloc[rows].nunique() < _FEW_GROUPS)
        about = (category, value, derived, len(rows), "bias" if flat else comparison.metric, small)
        for entry in comparison.entries:
            draws = entry.resample(_bias if flat else main_statistic, rows, RESAMPLES)
            ends = draws.interval() if len(rows) > 2 else (np.nan, np.nan)
            records.append((*about, entry.label, draws.value, *(ends if flat else np.clip(ends, -1, 1))))
    return pd.DataFrame(records, columns=_FIELDS)


def _slices(comparison: Comparison) -> Iterator[tuple[str, str, bool, np.ndarray]]:
    items = comparison.items
    sample = sample_rows(len(items), MOST_DERIVED)
    by_label = sorted(comparison.entries, key=lambda entry: entry.label)
    shares = (e.predictions["unknown_share"].to_numpy()[sample] for e in by_label if "unknown_share" in e.predictions)
    for derived, rows, columns in (
        (False, np.arange(len(items)), own_categories(items)),
        (True, sample, derived_categories(items.iloc[sample], next(shares, None))),
    ):
        for category, values in list(columns.items())[:_MOST_COLUMNS]:
            for code, value in enumerate(values.categories):
                if 0 < (members := values.codes == code).sum() < len(rows):
                    yield category, value, derived, rows[members]


def _bias(items: pd.DataFrame) -> Statistic:
    return weighted.means(items["estimate"].to_numpy() - items["gold"].to_numpy())
