"""Seeded folds that keep groups together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

FOLDS = 5


def folds(items: pd.DataFrame, seed: int) -> Iterator[np.ndarray]:
    """For each fold, a mask of the rows that it holds out."""
    units = pd.factorize(items["group" if "group" in items else "id"], sort=True)[0]
    fold_of = np.random.default_rng(seed).permutation(units.max() + 1) % FOLDS
    for fold in np.unique(fold_of):
        yield fold_of[units] == fold
