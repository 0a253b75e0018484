"""The bootstrap. A resample is a column of counts, one for each row, so no data is copied or sorted again.

The seed is fixed: all runs on one data set meet the same resamples, which pairs them, and no setting
can be tried until a difference turns significant.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

RESAMPLES = 10_000
MOST_ROWS = 5_000  # larger data sets are resampled in subsamples of this size
_SUBSAMPLES = 20
_FEWEST_GROUPS_IN_A_SUBSAMPLE = 100
_BLOCK = 60_000  # counts at a time, so that the work stays in the processor's cache

# From counts (rows by resamples) to values (statistics by resamples), NaN where undefined.
Statistic = Callable[[np.ndarray], np.ndarray]


@dataclass
class Draws:
    """A statistic's value, and its values in the resamples."""

    value: float
    resampled: np.ndarray
    groups: int | None = None

    @functools.cached_property
    def defined(self) -> np.ndarray:
        return self.resampled[np.isfinite(self.resampled)]

    def interval(self) -> tuple[float, float]:
        """The 95% percentile interval. With groups it is widened as Student's t is, or few would undercover."""
        if not self.defined.size or math.isnan(self.value) or self.groups == 1:
            return math.nan, math.nan
        ends = np.quantile(self.defined, [0.025, 0.975])
        if self.groups:
            widening = self._correction * special.stdtrit(self.groups - 1, 0.975) / special.ndtri(0.975)
            ends = self.value + (ends - self.value) * widening
        return float(ends[0]), float(ends[1])

    def standard_error(self) -> float:
        return float(self.defined.std()) * self._correction if self.defined.size else math.inf

    def p_value(self) -> float:
        """Two-sided, against zero. Counting resamples could not go low enough to survive Holm on many runs."""
        if abs(self.value) < 1e-9:
            return 1.0
        t = -abs(self.value) / max(self.standard_error(), 1e-12)
        return float(2 * (special.stdtr(self.groups - 1, t) if self.groups else special.ndtr(t)))

    def __sub__(self, other: "Draws") -> "Draws":
        return Draws(self.value - other.value, self.resampled - other.resampled, self.groups)

    @property
    def _correction(self) -> float:
        return math.sqrt(self.groups / (self.groups - 1)) if self.groups else 1.0


def bootstrap(
    items: pd.DataFrame, prepare: Callable[[pd.DataFrame], Statistic], resamples: int = RESAMPLES
) -> list[Draws]:
    """Resamples the rows, or whole groups if there is a `group` column. Rows must be in the order of their ids."""
    grouped = "group" in items
    units = pd.factorize(items["group"], sort=True)[0] if grouped else np.arange(len(items))
    count = int(units.max()) + 1
    statistic = prepare(items)
    values = _once_each(statistic, len(items))
    size = max(count * MOST_ROWS // len(items), _FEWEST_GROUPS_IN_A_SUBSAMPLE)
    if size >= count:
        resampled = _resample(statistic, units if grouped else None, count, resamples)
    else:
        # A statistic's spread shrinks with the square root of the size, so a subsample's can be scaled down.
        parts, random = [], np.random.default_rng(0)
        for _ in range(_SUBSAMPLES):
            rows = np.isin(units, random.choice(count, size, replace=False), kind="table")
            statistic, within = prepare(items[rows]), np.unique(units[rows], return_inverse=True)[1]
            draws = _resample(statistic, within if grouped else None, size, resamples // _SUBSAMPLES)
            parts.append(draws - _once_each(statistic, len(within))[:, None])
        resampled = values[:, None] + np.hstack(parts) * math.sqrt(size / count)
    return [Draws(float(v), row, count if grouped else None) for v, row in zip(values, resampled, strict=True)]


def _once_each(statistic: Statistic, rows: int) -> np.ndarray:
    with np.errstate(all="ignore"):
        return statistic(np.ones((rows, 1)))[:, 0]


def _resample(statistic: Statistic, units: np.ndarray | None, count: int, resamples: int) -> np.ndarray:
    width = max(_BLOCK // (count if units is None else len(units)), 16)
    with np.errstate(all="ignore"):
        blocks = (block if units is None else block[units] for block in _counts(count, resamples, width))
        return np.hstack([statistic(block.astype(np.float32)) for block in blocks]).astype(float)


@functools.lru_cache(maxsize=2)
def _counts(units: int, resamples: int, width: int) -> list[np.ndarray]:
    """How often each unit is drawn, in blocks of `width` resamples."""
    random, blocks = np.random.default_rng(0), []
    for start in range(0, resamples, width):
        size = min(width, resamples - start)
        cells = random.integers(units, size=(units, size), dtype=np.int32)
        cells *= size
        cells += np.arange(size, dtype=np.int32)
        blocks.append(np.bincount(cells.ravel(), minlength=units * size).astype(np.uint8).reshape(units, size))
    return blocks
