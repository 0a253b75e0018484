"""How well annotators agree. Ratings have a row for each pair and a column for each annotator, NaN where unrated."""

import math

import pandas as pd


def krippendorff_alpha(ratings: pd.DataFrame) -> float:
    """For interval data. NaN if no pair has two ratings, or if those ratings are all the same."""
    shared = ratings[ratings.count(axis=1) > 1]
    counts, values = shared.count(axis=1), shared.stack().dropna()
    if values.nunique() < 2:
        return math.nan
    return float(1 - (counts * shared.var(axis=1)).sum() / counts.sum() / values.var())


def against_the_rest(ratings: pd.DataFrame) -> pd.DataFrame:
    """Each annotator against the mean of the others. `bias` is how much higher they rate."""
    rows = {}
    for name, own in ratings.items():
        both = pd.DataFrame({"own": own, "rest": ratings.drop(columns=name).mean(axis=1)}).dropna()
        spearman = both.corr("spearman", min_periods=3).iloc[0, 1]
        rows[name] = {"rated": own.count(), "spearman": spearman, "bias": (both["own"] - both["rest"]).mean()}
    return pd.DataFrame.from_dict(rows, orient="index")
