"""Results on one data set, side by side: a leaderboard, and a paired test of every two entries."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from sepadan.analysis.bootstrap import RESAMPLES, Draws, Statistic, bootstrap
from sepadan.analysis.floor import floor_result, is_floor
from sepadan.analysis.metrics import by_id, main_metric, main_statistic, numbers
from sepadan.result import Result

ALPHA = 0.05


@dataclass(eq=False)
class Entry:
    """One variant: its newest run for each seed."""

    label: str
    results: list[Result]
    is_floor: bool

    @property
    def facts(self) -> dict[str, Any]:
        return self.results[-1].facts

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return by_id(self.results[-1].predictions)

    @cached_property
    def draws(self) -> Draws:
        draws = self.resample(main_statistic)
        return Draws(0.0, np.zeros(RESAMPLES), draws.groups) if math.isnan(draws.value) else draws  # a constant floor

    @cached_property
    def _numbers(self) -> list[pd.DataFrame]:
        return [numbers(result.predictions) for result in self.results]

    def resample(
        self,
        prepare: Callable[[pd.DataFrame], Statistic],
        rows: Any = slice(None),
        resamples: int = RESAMPLES,
    ) -> Draws:
        """A statistic of these rows, as the mean over the seeds."""
        each = [bootstrap(items.iloc[rows], prepare, resamples)[0] for items in self._numbers]
        values = [draws.value for draws in each]
        resampled = np.mean([draws.resampled for draws in each], axis=0)
        if len(each) > 1:  # the mean over a few seeds is itself uncertain
            random = np.random.default_rng(xxhash.xxh32_intdigest(self.label.encode()))
            resampled += random.normal(0, np.std(values, ddof=1) / math.sqrt(len(each)), resampled.size)
        return Draws(float(np.mean(values)), resampled, each[0].groups)

    def metric(self, name: str) -> float:
        """The mean over seeds, or NaN."""
        return float(np.mean([result.metrics.get(name, math.nan) for result in self.results]))


class Comparison:
    def __init__(self, results: Sequence[Result]) -> None:
        """`results` share a data key, and come oldest first."""
        self.newest = results[-1]
        self.metric = main_metric(self.newest.predictions)
        entries = _entries(results)
        if not any(entry.is_floor for entry in entries):
            floor = floor_result(self.newest)
            entries.append(Entry(floor.label, [floor], is_floor=True))
        self.entries = sorted(entries, key=lambda entry: -round(entry.draws.value, 9))
        self.floor = next(entry for entry in self.entries if entry.is_floor)
        self.name: str = self.newest.facts["data_title"]
        self.items = by_id(self.newest.predictions)
        self.n = len(self.items)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        rows = {}
        for entry in self.entries:
            row = {name: entry.metric(name) for name in entry.results[-1].metrics}
            values = [result.metrics[self.metric] for result in entry.results]
            if len(values) > 1:
                low, high = np.clip(entry.draws.interval(), -1, 1)
                row |= {
                    f"{self.metric}_low": low,
                    f"{self.metric}_high": high,
                    "spread": float(np.std(values, ddof=1)),
                }
            rows[entry.label] = row | {"seeds": len(values)}
        return pd.DataFrame.from_dict(rows, orient="index")

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """`first` minus `second`, in both orders. Holm's correction covers all pairs in the table."""
        rows = []
        for first, second in itertools.combinations(self.entries, 2):
            gap = first.draws - second.draws
            rows.append((first.label, second.label, gap.value, *gap.interval(), gap.standard_error(), gap.p_value()))
        tests = pd.DataFrame(rows, columns=["first", "second", "difference", "low", "high", "standard_error", "p"])
        tests["p_holm"] = holm(tests["p"].to_numpy(float))
        tests["significant"] = tests["p_holm"] < ALPHA
        mirrored = tests.assign(
            first=tests["second"],
            second=tests["first"],
            difference=-tests["difference"],
            low=-tests["high"],
            high=-tests["low"],
        )
        return pd.concat([tests, mirrored]).set_index(["first", "second"])

    @cached_property
    def _tests(self) -> dict[tuple[str, str], dict[str, Any]]:
        return dict(self.pairs.to_dict("index"))

    def test(self, first: Entry, second: Entry) -> dict[str, Any]:
        return self._tests[first.label, second.label]

    def beats(self, first: Entry, second: Entry) -> bool:
        return (
            first is not second
            and self.test(first, second)["significant"]
            and self.test(first, second)["difference"] > 0
        )


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(corrected, 1)


def compare(results: Iterable[Result]) -> list[Comparison]:
    """One comparison for each data set and split. `results` come oldest first."""
    by_data: dict[str, list[Result]] = {}
    contents: dict[str, list[object]] = {}
    for result in results:
        # Other models or files under one name are numbered alike on every data set.
        content, known = result.facts.get("content"), contents.setdefault(result.label, [])
        known += [content] * (content not in known)
        label = result.label + f" #{known.index(content) + 1}" * (content != known[0])
        by_data.setdefault(result.data_key, []).append(dataclasses.replace(result, label=label))
    comparisons = [Comparison(same) for same in by_data.values()]
    names = [comparison.name for comparison in comparisons]
    for comparison in comparisons:
        if names.count(comparison.name) > 1:
            comparison.name += f" ({comparison.newest.facts['data_fingerprint'][:6]})"
    return comparisons


def _entries(results: Sequence[Result]) -> list[Entry]:
    variants: dict[object, dict[str, Result]] = {}
    for result in results:
        seeds = variants.setdefault(result.variant, {})
        seed = result.params.get("seed", "")
        seeds.pop(seed, None)  # a repeated run replaces its twin
        seeds[seed] = result
    entries: list[Entry] = []
    for seeds in variants.values():
        runs = list(seeds.values())
        label, taken = runs[-1].label, {entry.label for entry in entries}
        label = next(
            name
            for name in itertools.chain([label], (f"{label} #{i}" for i in itertools.count(2)))
            if name not in taken
        )
        entries.append(Entry(label, runs, is_floor(runs[-1])))
    return entries
