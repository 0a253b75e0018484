"""Maps scores to the gold's own scale, never using the gold of the pair that is being estimated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sepadan.encoders.base import Dense
from sepadan.tasks.folds import folds


@dataclass
class Calibration:
    """A least-squares line, clipped to the range of the gold."""

    slope: float
    intercept: float
    lowest: float
    highest: float
    mean: float  # the constant predictor

    @classmethod
    def fit(cls, pairs: pd.DataFrame) -> "Calibration":
        score, gold = pairs["predicted"].to_numpy(), pairs["gold"].to_numpy()
        slope = np.cov(score, gold, bias=True)[0, 1] / score.var() if np.ptp(score) > 0 else 0.0
        return cls(*map(float, (slope, gold.mean() - slope * score.mean(), gold.min(), gold.max(), gold.mean())))

    def __call__(self, scores: Dense) -> Dense:
        return np.clip(self.intercept + self.slope * scores, self.lowest, self.highest)


def spread_sample(pairs: pd.DataFrame, size: int) -> pd.DataFrame:
    """At most `size` pairs, evenly spaced in the order of their gold."""
    order = np.argsort(pairs["gold"].to_numpy(), kind="stable")
    return pairs.iloc[np.unique(order[np.linspace(0, len(pairs) - 1, size).round().astype(int)])]


def with_estimates(predictions: pd.DataFrame, held_out: pd.DataFrame | None) -> pd.DataFrame:
    """Adds `estimate` and `constant`: fitted on the held-out pairs, or without any, on the other folds."""
    scores = predictions["predicted"].to_numpy()
    estimate, constant = np.empty(len(scores)), np.empty(len(scores))
    numbers = predictions[["predicted", "gold"]]
    for rows in folds(predictions, seed=0) if held_out is None else [np.ones(len(scores), bool)]:
        calibration = Calibration.fit(numbers[~rows] if held_out is None else held_out)
        estimate[rows], constant[rows] = calibration(scores[rows]), calibration.mean
    return predictions.assign(estimate=estimate, constant=constant)
