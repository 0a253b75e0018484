"""The metrics of one run, each with its interval."""

import math

import numpy as np
import pandas as pd

from sepadan.analysis import weighted
from sepadan.analysis.bootstrap import Statistic, bootstrap
from sepadan.errors import SepadanError

_MARKING = ("mae", "rmse", "kappa")
_PER_CLASS = ("precision", "recall", "f1")
_CLASSIFICATION = (*_PER_CLASS, "accuracy", *(f"{name}_weighted" for name in _PER_CLASS))
_UNBOUNDED = ("mae", "rmse")


def by_id(predictions: pd.DataFrame) -> pd.DataFrame:
    """The order in which every run meets the resamples, and in which runs are joined."""
    if predictions["id"].is_monotonic_increasing:
        return predictions
    return predictions.sort_values("id", ignore_index=True)


def numbers(predictions: pd.DataFrame) -> pd.DataFrame:
    return by_id(predictions.filter(["id", "group", "gold", "predicted", "estimate", "constant", "decision"]))


def is_labelled(predictions: pd.DataFrame) -> bool:
    return not pd.api.types.is_numeric_dtype(predictions["gold"])


def main_metric(predictions: pd.DataFrame) -> str:
    return "f1" if is_labelled(predictions) else "spearman"


def main_statistic(items: pd.DataFrame) -> Statistic:
    gold, predicted = items["gold"].to_numpy(), items["predicted"].to_numpy()
    if is_labelled(items):
        all_seven = weighted.classification(gold, predicted)
        return lambda counts: all_seven(counts)[2:3]
    correlation = weighted.spearman(gold, predicted)
    return lambda counts: correlation(counts)[None]


def per_class(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each class: its support, and its precision, recall and F1 with their intervals."""
    items = numbers(predictions)
    classes = sorted({*items["gold"], *items["predicted"]})

    def prepare(rows: pd.DataFrame) -> Statistic:
        present, each = weighted.by_class(rows["gold"].to_numpy(), rows["predicted"].to_numpy())

        def statistic(counts: np.ndarray) -> np.ndarray:
            found = np.full((len(classes), 3, counts.shape[1]), np.nan)
            found[np.searchsorted(classes, present)] = each(counts)[:3].swapaxes(0, 1)
            return found.reshape(-1, counts.shape[1])

        return statistic

    cells = np.array([(draws.value, *draws.interval()) for draws in bootstrap(items, prepare, 2_000)]).clip(0, 1)
    columns = [name + end for name in _PER_CLASS for end in ("", "_low", "_high")]
    table = pd.DataFrame(cells.reshape(len(classes), -1), classes, columns)
    return table.assign(n=items["gold"].value_counts().reindex(classes, fill_value=0))


def point_value(predictions: pd.DataFrame, split: str) -> tuple[str, float]:
    if math.isnan(value := _value(predictions)):
        raise SepadanError(f"The gold or the scores on {split} are all the same, so nothing can be chosen there.")
    return main_metric(predictions), value


def measure(predictions: pd.DataFrame) -> dict[str, float]:
    """Metrics that are undefined on this data are left out."""
    items = numbers(predictions)
    names = [name for group in _statistics(items) for name in group]
    draws = dict(zip(names, bootstrap(items, _all_statistics), strict=True))
    main = draws[main_metric(predictions)]
    metrics = {"n": float(len(items)), "resamples_dropped": float(main.resampled.size - main.defined.size)}
    if "group" in items and is_labelled(items):
        metrics["groups"] = float(items["group"].nunique())
    elif "group" in items:
        within = pd.DataFrame({"value": [_value(rows) for _, rows in items.groupby("group")]}).dropna()
        metrics |= {"groups": float(items["group"].nunique()), "groups_correlated": float(len(within))}
        if len(within) > 1:
            within["group"] = range(len(within))
            draws["spearman_within"] = bootstrap(within, lambda rows: weighted.means(rows["value"].to_numpy()))[0]
    if "seen" in predictions:
        unseen = numbers(predictions[~predictions["seen"]])
        metrics["seen_in_training"] = float(len(items) - len(unseen))
        if len(unseen) > 2:
            draws[f"{main_metric(predictions)}_unseen"] = bootstrap(unseen, main_statistic)[0]
    for name, draw in draws.items():
        low, high = np.clip(draw.interval(), *((0, np.inf) if name.endswith(_UNBOUNDED) else (-1, 1)))
        if not math.isnan(low):
            metrics |= {name: draw.value, f"{name}_low": float(low), f"{name}_high": float(high)}
    return metrics


def _value(items: pd.DataFrame) -> float:
    with np.errstate(all="ignore"):
        return float(main_statistic(items)(np.ones((len(items), 1)))[0, 0])


def _statistics(items: pd.DataFrame) -> dict[tuple[str, ...], Statistic]:
    gold, predicted = items["gold"].to_numpy(), items["predicted"].to_numpy()
    if is_labelled(items):
        return {_CLASSIFICATION: weighted.classification(gold, predicted)}
    found: dict[tuple[str, ...], Statistic] = {
        ("spearman",): main_statistic(items),
        ("pearson",): weighted.pearson(gold, predicted),
        _MARKING: weighted.marking(gold, items["estimate"].to_numpy()),
        tuple(f"constant_{name}" for name in _MARKING): weighted.marking(gold, items["constant"].to_numpy()),
    }
    if "decision" in items:
        found["roc_auc", "average_precision"] = weighted.detection(gold == 1, predicted)
        found[_CLASSIFICATION] = weighted.classification(gold, items["decision"].to_numpy())
    return found


def _all_statistics(items: pd.DataFrame) -> Statistic:
    main, *others = _statistics(items).values()

    def statistic(counts: np.ndarray) -> np.ndarray:
        exact = counts.astype(float)
        return np.vstack([main(counts), *(other(exact) for other in others)])

    return statistic
