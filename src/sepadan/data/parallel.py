"""Recognises rows that are translations of each other."""

from collections.abc import Iterable

import pandas as pd

_FEW = 10  # rows, whose lengths prove nothing
_LENGTHS_AGREE = 0.6  # rank correlation; translations have over 0.9


def translations_among(candidates: pd.DataFrame, evaluated: pd.DataFrame) -> pd.DataFrame:
    """The rows with the id (or, with no ids, the place) of an evaluated text.

    Unrelated files share ids too, so most labels must agree, and the texts' lengths must rise and fall together.
    """
    if "text" not in candidates or (same := candidates[candidates["id"].isin(evaluated["id"])]).empty:
        return candidates.iloc[:0]
    originals = evaluated.set_index("id").loc[same["id"]].set_axis(same.index)
    ranks = pd.DataFrame({"own": same["text"].str.len(), "theirs": originals["text"].str.len()}).rank()
    if len(same) < _FEW:
        alike = not pd.api.types.is_integer_dtype(same["id"])
    else:
        alike = ranks.corr().iloc[0, 1] > _LENGTHS_AGREE
    return same if alike and (same["gold"] == originals["gold"]).mean() > 0.5 else same.iloc[:0]


def translated_texts(splits: Iterable[pd.DataFrame], evaluated: pd.DataFrame) -> list[str] | None:
    """The evaluated texts as they stand in another language's splits, or None unless all of them do."""
    found = pd.concat([translations_among(split, evaluated) for split in splits]).drop_duplicates("id")
    return found.set_index("id")["text"].loc[evaluated["id"]].tolist() if len(found) == len(evaluated) else None
