"""Everything that the report shows about one comparison, computed when first asked for."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sepadan.analysis.categories import gold_bands
from sepadan.analysis.comparison import Comparison, Entry
from sepadan.analysis.mistakes import disagreements
from sepadan.analysis.published import published_for
from sepadan.analysis.slices import sample_rows, slice_results
from sepadan.analysis.verdict import judge

MOST_POINTS = 2_000
_MOST_FEATURED = 9


class Scatter(NamedTuple):
    points: pd.DataFrame  # a sample of the pairs
    line: np.ndarray  # the two ends of the regression line over all pairs, as rows of gold and score


def scatter(predictions: pd.DataFrame) -> Scatter:
    gold = predictions["gold"].to_numpy()
    slope, intercept = np.polyfit(gold, predictions["predicted"].to_numpy(), 1)
    line = np.array([[end, intercept + slope * end] for end in (gold.min(), gold.max())])
    return Scatter(predictions.iloc[sample_rows(len(predictions), MOST_POINTS)], line)


class Findings:
    def __init__(self, comparison: Comparison, user_folder: Path | None = None) -> None:
        self.comparison = comparison
        self.verdict = judge(comparison)
        self.published = published_for(comparison.newest, user_folder)

    @cached_property
    def slices(self) -> pd.DataFrame:
        return slice_results(self.comparison)

    @cached_property
    def featured(self) -> list[Entry]:
        """Those that fit in a figure: the winner, the floor, each encoder's best variant, then the next best."""
        entries = self.comparison.entries
        best_of = {entry.results[-1].params["encoder"]: entry for entry in reversed(entries)}
        wanted = [
            self.verdict.best,
            self.comparison.floor,
            *(e for e in entries if e in best_of.values()),
            *entries,
        ]
        chosen = list(dict.fromkeys(wanted))[:_MOST_FEATURED]
        return [entry for entry in entries if entry in chosen]

    @cached_property
    def bands(self) -> dict[str, pd.DataFrame]:
        """For each featured entry, the 5th, 25th, 50th, 75th and 95th percentile of its scores by gold band."""
        bands = gold_bands(self.comparison.items["gold"])
        by_band = {entry.label: entry.predictions["predicted"].groupby(bands, observed=True) for entry in self.featured}
        return {label: scores.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).unstack() for label, scores in by_band.items()}

    def disagreements(self) -> list[tuple[Entry, Entry, pd.DataFrame]]:
        """The winner against each other featured entry."""
        best = self.verdict.best
        return [(best, other, disagreements(best, other)) for other in self.featured if other is not best]


def side_by_side(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """The main metric of each entry on each data set. The last column is its mean, where it has them all."""
    table = pd.DataFrame({i: c.leaderboard[c.metric] for i, c in enumerate(comparisons)})
    return table.assign(mean=table.mean(axis=1, skipna=False)).sort_values("mean", ascending=False, kind="stable")
