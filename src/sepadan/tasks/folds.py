"""Seeded folds that keep groups together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sepadan.data.clusters import clusters
from sepadan.data.dataset import Dataset, item_hashes
from sepadan.errors import SepadanError

FOLDS = 5


def folds(items: pd.DataFrame, seed: int) -> Iterator[np.ndarray]:
    """For each fold, a mask of the rows that it holds out."""
    if "text" in items:
        yield from _stratified(items, seed)
        return
    units = pd.factorize(items["group" if "group" in items else "id"], sort=True)[0]
    fold_of = np.random.default_rng(seed).permutation(units.max() + 1) % FOLDS
    for fold in np.unique(fold_of):
        yield fold_of[units] == fold


def _stratified(items: pd.DataFrame, seed: int) -> Iterator[np.ndarray]:
    """Copies of a text stay together too. Units are dealt out to the folds label by label."""
    units = pd.factorize(item_hashes(items), sort=True)[0]
    if "group" in items:
        units = _joined(pd.factorize(items["group"], sort=True, use_na_sentinel=False)[0], units)
    labels = items["gold"].groupby(units).min().to_numpy(str)
    order = np.random.default_rng(seed).permutation(len(labels))
    fold_of = np.empty(len(labels), int)
    fold_of[order[np.argsort(labels[order], kind="stable")]] = (np.arange(len(labels)) + 1) % FOLDS
    for fold in np.unique(fold_of):
        yield fold_of[units] == fold


def _joined(groups: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Groups that share a text become one, unless a common text would tie much of the data together."""
    joined = clusters(groups, groups.max() + 1 + texts)
    return joined if np.bincount(joined).max() <= len(groups) / FOLDS else groups


def learning_splits(data: Dataset, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Items to learn from, items to stop on, and where they came from. One spare split is cut in two."""
    spare = [name for name in ("train", "dev") if data.spare_split(name)]
    if len(spare) == 2 and (data.kind == "pairs" or _can_choose(data.splits["train"], data.splits["dev"])):
        return data.splits["train"], data.splits["dev"], spare
    items = pd.concat([data.splits[name] for name in spare], join="inner", ignore_index=True) if spare else []
    if len(items) < 2 * FOLDS:
        raise SepadanError(
            f"Learning needs at least {2 * FOLDS} items beside the evaluated ones. "
            "Give a folder with a train or dev file, or data.train_path=FILE."
        )
    held = next(folds(items, seed))
    return items[~held], items[held], [f"{' and '.join(spare)} (four fifths to learn, one to stop)"]


def _can_choose(train: pd.DataFrame, dev: pd.DataFrame) -> bool:
    """Whether dev's labelled texts can tell a good classifier from a bad one."""
    if len(dev) < 2 * FOLDS:
        return False
    if dev["gold"].isin(train["gold"]).mean() < 0.5:
        theirs, known = (", ".join(sorted(set(items["gold"]))[:5]) for items in (dev, train))
        raise SepadanError(
            f"Most labels in dev ({theirs}) are not among those in train ({known}). "
            "Labels are matched by name, so rename them in one of the files."
        )
    return bool(dev["gold"].nunique() > 1)
