"""Statistics of data in which each row counts a given number of times, for many such counts at once."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from sepadan.analysis.bootstrap import Statistic


class _Ties:
    """The rows that share each distinct value.

    NumPy's running sum adds one number at a time. So the rising values are laid out in a square, down its
    columns: adding each row of the square to the next then takes a few large, vectorised steps.
    """

    def __init__(self, values: np.ndarray) -> None:
        _, level = np.unique(values, return_inverse=True)
        self.side = math.isqrt(int(level.max())) + 1
        self.level = level % self.side * self.side + level // self.side
        entries = (np.ones(len(values), np.float32), (self.level, np.arange(len(values))))
        self.members = sparse.csr_array(entries, shape=(self.side**2, len(values)))

    def ranks(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each level's average rank, centred and doubled, and the sum of their squares over all rows."""
        sizes = self.members @ counts
        square = (sizes + sizes).reshape(self.side, self.side, -1)
        for above, row in itertools.pairwise(square):
            row += above
        columns = np.cumsum(square[-1], axis=0)
        square += columns - square[-1] - columns[-1] / 2
        ranks = square.reshape(sizes.shape)
        ranks -= sizes
        sizes *= ranks
        return ranks, np.einsum("ij,ij->j", sizes, ranks).astype(float)


def spearman(first: np.ndarray, second: np.ndarray) -> Statistic:
    many, few = sorted((_Ties(first), _Ties(second)), key=lambda ties: -ties.members.shape[0])

    def statistic(counts: np.ndarray) -> np.ndarray:
        (ranks, squares), (other_ranks, other_squares) = many.ranks(counts), few.ranks(counts)
        by_row = ranks.take(many.level, axis=0)
        by_row *= counts
        products = np.einsum("ij,ij->j", few.members @ by_row, other_ranks)
        return np.clip(products / np.sqrt(squares * other_squares), -1, 1)

    return statistic


def means(*columns: np.ndarray) -> Statistic:
    table = np.stack([np.ones(len(columns[0])), *columns]).astype(float)

    def statistic(counts: np.ndarray) -> np.ndarray:
        sums = table @ counts
        return sums[1:] / sums[0]

    return statistic


def pearson(first: np.ndarray, second: np.ndarray) -> Statistic:
    x, y = ((values - values.mean()) / (values.std() or 1) for values in (first, second))
    moments = means(x, y, x * x, y * y, x * y)

    def statistic(counts: np.ndarray) -> np.ndarray:
        mean_x, mean_y, xx, yy, xy = moments(counts)
        var_x, var_y = xx - mean_x**2, yy - mean_y**2
        defined = (var_x > 1e-12 * xx) & (var_y > 1e-12 * yy)
        return np.where(defined, np.clip((xy - mean_x * mean_y) / np.sqrt(var_x * var_y), -1, 1), np.nan)

    return statistic


def marking(gold: np.ndarray, estimate: np.ndarray) -> Statistic:
    """Mean absolute error, root mean squared error and quadratic weighted kappa."""
    x, y = (mark_levels(values, gold) for values in (gold, estimate))
    moments = means(np.abs(estimate - gold), (estimate - gold) ** 2, x, y, x * x + y * y, (x - y) ** 2)

    def statistic(counts: np.ndarray) -> np.ndarray:
        absolute, squared, mean_x, mean_y, squares, disagreement = moments(counts)
        by_chance = squares - 2 * mean_x * mean_y
        return np.stack([absolute, np.sqrt(squared), np.where(by_chance > 1e-9, 1 - disagreement / by_chance, np.nan)])

    return statistic


def mark_levels(values: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Kappa needs levels: whole marks, or fifths on a scale such as 0 to 1."""
    step = 0.2 if np.ptp(gold) <= 1 and (gold != gold.round()).any() else 1.0
    return np.floor(values / step + 0.5 + 1e-9)


def by_class(gold: np.ndarray, predicted: np.ndarray) -> tuple[list[Any], Callable[[np.ndarray], np.ndarray]]:
    """The classes, and from counts to each one's precision, recall, F1 and support: 4 by classes by resamples.

    As in scikit-learn, an undefined precision or recall is 0. A class in neither gold nor predictions is NaN.
    """
    classes, codes = np.unique(np.concatenate([gold, predicted]), return_inverse=True)
    truth, guess = codes.reshape(2, -1)

    def members(of: np.ndarray, weight: Any = True) -> sparse.csr_array:
        entries = (np.ones(len(of), np.float32) * weight, (of, np.arange(len(of))))
        return sparse.csr_array(entries, shape=(len(classes), len(of)))

    table = sparse.vstack([members(truth, truth == guess), members(truth), members(guess)], format="csr")

    def statistic(counts: np.ndarray) -> np.ndarray:
        right, support, guessed = (table @ counts).astype(float).reshape(3, len(classes), -1)
        found = np.stack([right / guessed.clip(1), right / support.clip(1), 2 * right / (support + guessed), support])
        return np.where(support + guessed > 0, found, np.nan)

    return classes.tolist(), statistic


def classification(gold: np.ndarray, predicted: np.ndarray) -> Statistic:
    """Precision, recall and F1 as macro means; accuracy; and the three again, weighted by support."""
    each = by_class(gold, predicted)[1]

    def statistic(counts: np.ndarray) -> np.ndarray:
        found = each(counts)
        by_support = np.nansum(found[:3] * found[3], axis=1) / np.nansum(found[3], axis=0)
        return np.vstack([np.nanmean(found[:3], axis=1), by_support[1], by_support])  # weighted recall is accuracy

    return statistic


def detection(yes: np.ndarray, scores: np.ndarray) -> Statistic:
    """The area under the ROC curve, and average precision."""
    _, level = np.unique(-scores, return_inverse=True)
    ayes, noes = (sparse.csr_array((side.astype(float), (level, np.arange(len(level))))) for side in (yes, ~yes))

    def statistic(counts: np.ndarray) -> np.ndarray:
        hits, misses = ayes @ counts, noes @ counts
        found, wrong = hits.cumsum(axis=0), misses.cumsum(axis=0)
        area = (misses * (found - hits / 2)).sum(axis=0) / (found[-1] * wrong[-1])
        return np.stack([area, (hits * found / (found + wrong).clip(1)).sum(axis=0) / found[-1]])

    return statistic
