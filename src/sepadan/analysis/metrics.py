"""The metrics of one run, each with its interval."""

import math

import numpy as np
import pandas as pd

from sepadan.analysis import weighted
from sepadan.analysis.bootstrap import Statistic, bootstrap
from sepadan.errors import SepadanError

_MARKING = ("mae", "rmse", "kappa")
_NAMES = ("spearman", "pearson", *_MARKING, *(f"constant_{name}" for name in _MARKING))
_UNBOUNDED = ("mae", "rmse")


def by_id(predictions: pd.DataFrame) -> pd.DataFrame:
    """The order in which every run meets the resamples, and in which runs are joined."""
    if predictions["id"].is_monotonic_increasing:
        return predictions
    return predictions.sort_values("id", ignore_index=True)


def numbers(predictions: pd.DataFrame) -> pd.DataFrame:
    return by_id(predictions.filter(["id", "group", "gold", "predicted", "estimate", "constant"]))


def main_metric(predictions: pd.DataFrame) -> str:
    return "spearman"


def main_statistic(items: pd.DataFrame) -> Statistic:
    correlation = weighted.spearman(items["gold"].to_numpy(), items["predicted"].to_numpy())
    return lambda counts: correlation(counts)[None]


def point_value(predictions: pd.DataFrame, split: str) -> tuple[str, float]:
    if math.isnan(value := _value(predictions)):
        raise SepadanError(f"The gold or the scores on {split} are all the same, so nothing can be chosen there.")
    return main_metric(predictions), value


def measure(predictions: pd.DataFrame) -> dict[str, float]:
    """Metrics that are undefined on this data are left out."""
    items = numbers(predictions)
    draws = dict(zip(_NAMES, bootstrap(items, _all_statistics), strict=True))
    main = draws[main_metric(predictions)]
    metrics = {"n": float(len(items)), "resamples_dropped": float(main.resampled.size - main.defined.size)}
    if "group" in items:
        within = pd.DataFrame({"value": [_value(rows) for _, rows in items.groupby("group")]}).dropna()
        metrics |= {"groups": float(items["group"].nunique()), "groups_correlated": float(len(within))}
        if len(within) > 1:
            within["group"] = range(len(within))
            draws["spearman_within"] = bootstrap(within, lambda rows: weighted.means(rows["value"].to_numpy()))[0]
    for name, draw in draws.items():
        low, high = np.clip(draw.interval(), *((0, np.inf) if name.endswith(_UNBOUNDED) else (-1, 1)))
        if not math.isnan(low):
            metrics |= {name: draw.value, f"{name}_low": float(low), f"{name}_high": float(high)}
    return metrics


def _value(items: pd.DataFrame) -> float:
    with np.errstate(all="ignore"):
        return float(main_statistic(items)(np.ones((len(items), 1)))[0, 0])


def _all_statistics(items: pd.DataFrame) -> Statistic:
    gold, predicted, estimate, constant = (
        items[name].to_numpy() for name in ("gold", "predicted", "estimate", "constant")
    )
    ranked = main_statistic(items)
    others = [
        weighted.pearson(gold, predicted),
        weighted.marking(gold, estimate),
        weighted.marking(gold, constant),
    ]

    def statistic(counts: np.ndarray) -> np.ndarray:
        exact = counts.astype(float)
        return np.vstack([ranked(counts), *(other(exact) for other in others)])

    return statistic
