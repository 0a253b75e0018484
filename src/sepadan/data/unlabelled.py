"""Pairs or texts that have no gold yet."""

from typing import Any

import pandas as pd

from sepadan.data.columns import Wanted, recognise
from sepadan.data.items import texts_of, texts_taken
from sepadan.data.sources import origin
from sepadan.errors import require_choice

FILE_SETTINGS = ("text_1", "text_2", "text", "encoding", "sheet", "split", "config", "revision")


def read_unlabelled(
    source: Any,
    split: str = "test",
    encoding: str = "utf-8",
    sheet: str | None = None,
    config: str | None = None,
    revision: str | None = None,
    **wanted: Any,
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Every row as it stands, the rows' texts, and which columns those came from."""
    tables = origin(source, "data.path", encoding, sheet, config, revision).read(None)
    require_choice("data.split", split, tables)
    columns = recognise(tables[split], Wanted(**wanted), with_gold=False)
    return columns.body, texts_of(tables[split].source, columns), texts_taken(columns)


def with_scores(rows: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """The user's own columns are never replaced."""
    for name, values in found.items():
        while name in rows:
            name = f"sepadan_{name}"
        rows = rows.assign(**{str(name): values.to_numpy()})
    return rows
