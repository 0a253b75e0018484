"""Recognises rows that are translations of each other."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

_FEW = 10  # rows, whose lengths prove nothing
_LENGTHS_AGREE = 0.6  # rank correlation; translations have over 0.9


def translations_among(candidates: pd.DataFrame, evaluated: pd.DataFrame) -> pd.DataFrame:
    """The rows with the id (or, with no ids, the place) of an evaluated text. Ids that repeat stand under `group`."""
    for own, theirs in (("id", "id"), ("group", "id"), ("id", "group"), ("group", "group")):
        if "text" in candidates and own in candidates and theirs in evaluated:
            originals = evaluated.drop_duplicates(theirs).set_index(theirs)
            same = candidates.assign(id=candidates[own])[candidates[own].isin(originals.index)]
            if len(same) and _are_translations(same, originals.loc[same["id"]].set_axis(same.index)):
                return same
    return candidates.iloc[:0]


def translated_texts(splits: Iterable[pd.DataFrame], evaluated: pd.DataFrame) -> list[str] | None:
    """The evaluated texts as they stand in another language's splits, or None unless all of them do."""
    found = pd.concat([translations_among(split, evaluated) for split in splits]).drop_duplicates("id")
    if "text" not in found or not evaluated["id"].isin(found["id"]).all():
        return None
    return list(found.set_index("id")["text"].loc[evaluated["id"]])


def _are_translations(same: pd.DataFrame, originals: pd.DataFrame) -> bool:
    """Unrelated files share ids too and, if sorted by label, labels. So the lengths must agree, or unsorted labels."""
    labels, has_ids = same["gold"].to_numpy(str), not pd.api.types.is_integer_dtype(same["id"])
    agreement = np.mean(labels == originals["gold"].to_numpy(str))
    if len(same) < _FEW:
        return has_ids and agreement > 0.5
    ranks = pd.DataFrame({"own": same["text"].str.len(), "theirs": originals["text"].str.len()}).astype(float).rank()
    is_unsorted = np.sum(labels[1:] != labels[:-1]) > len(set(labels)) + _FEW
    return bool(agreement > 0.5 and ranks.corr().iloc[0, 1] > _LENGTHS_AGREE) or (
        has_ids and is_unsorted and agreement > 0.98
    )
