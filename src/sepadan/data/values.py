"""Cells as numbers."""

import numpy as np
import pandas as pd

NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
YES_OR_NO = dict.fromkeys(("ya", "iya", "yes", "y", "true", "benar", "sama", "mirip"), 1.0) | dict.fromkeys(
    ("tidak", "no", "n", "false", "salah", "bukan", "beda", "berbeda", "tidak sama", "tidak mirip"), 0.0
)


def to_numbers(cells: pd.Series) -> pd.Series:
    """Floats, with a decimal point or a decimal comma; NaN for all else."""
    cells = cells.str.normalize("NFKC") if cells.str.contains("[\uff10-\uff19]").any() else cells  # full-width digits
    cells = cells.str.replace("−", "-", regex=False)
    plain = cells.where(cells.str.fullmatch(NUMBER), "nan").str.replace(",", ".", regex=False)
    numbers = np.array(plain.tolist(), dtype=float)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), index=cells.index)


def to_gold(cells: pd.Series) -> pd.Series:
    """Numbers or, in a column that holds no numbers but 0 and 1, yes and no as well."""
    numbers = to_numbers(cells)
    if numbers.notna().all() or not numbers.dropna().isin([0, 1]).all():
        return numbers
    return numbers.fillna(cells.str.lower().map(YES_OR_NO).astype(float))
