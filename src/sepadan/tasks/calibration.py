"""Maps scores to the gold's own scale, never using the gold of the pair that is being estimated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sepadan.tasks.folds import folds


@dataclass
class Calibration:
    """A least-squares line, clipped to the range of the gold; for yes and no, also a threshold."""

    slope: float
    intercept: float
    lowest: float
    highest: float
    mean: float  # the constant predictor
    threshold: float | None

    @classmethod
    def fit(cls, pairs: pd.DataFrame, decides: bool) -> "Calibration":
        pairs = pairs[pairs["text_2"] != ""] if "text_2" in pairs and (pairs["text_2"] != "").any() else pairs
        score, gold = pairs["predicted"].to_numpy(), pairs["gold"].to_numpy()
        slope = np.cov(score, gold, bias=True)[0, 1] / score.var() if np.ptp(score) > 0 else 0.0
        line = map(float, (slope, gold.mean() - slope * score.mean(), gold.min(), gold.max(), gold.mean()))
        return cls(*line, _best_threshold(score, gold > 0.5) if decides else None)  # type: ignore[call-arg]

    def __call__(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """A blank answer gets zero, whatever the line says."""
        scores, answered = pairs["predicted"].to_numpy(), (pairs["text_2"] != "") if "text_2" in pairs else True
        estimate = np.where(answered, np.clip(self.intercept + self.slope * scores, self.lowest, self.highest), 0.0)
        found = {"estimate": estimate, "constant": self.mean}
        if self.threshold is not None:
            found["decision"] = np.where(answered, scores > self.threshold, False).astype(float)
        return pd.DataFrame(found, index=pairs.index)


def is_yes_or_no(gold: pd.Series) -> bool:
    return bool(gold.isin([0, 1]).all())


def spread_sample(pairs: pd.DataFrame, size: int) -> pd.DataFrame:
    """At most `size` pairs, evenly spaced in the order of their gold."""
    order = np.argsort(pairs["gold"].to_numpy(), kind="stable")
    return pairs.iloc[np.unique(order[np.linspace(0, len(pairs) - 1, size).round().astype(int)])]


def with_estimates(predictions: pd.DataFrame, held_out: pd.DataFrame | None) -> pd.DataFrame:
    """Adds what a calibration gives: fitted on the held-out pairs, or without any, on the other folds."""
    decides, items = is_yes_or_no(predictions["gold"]), predictions.filter(["text_2", "predicted", "gold"])
    if held_out is None:
        found = pd.concat([Calibration.fit(items[~rows], decides)(items[rows]) for rows in folds(predictions, 0)])
    else:
        found = Calibration.fit(held_out, decides)(items)
    return predictions.assign(**found)


def _best_threshold(scores: np.ndarray, yes: np.ndarray) -> float:
    """The one with the highest macro F1, midway between two scores."""
    levels, level = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    missed, rejected = (np.cumsum(np.bincount(level, weights))[:-1] for weights in (yes, ~yes))
    found, errors = yes.sum() - missed, missed + (~yes).sum() - rejected
    f1 = 2 * found / np.maximum(2 * found + errors, 1) + 2 * rejected / np.maximum(2 * rejected + errors, 1)
    return float(levels[f1.argmax() : f1.argmax() + 2].mean())
