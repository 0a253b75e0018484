"""Figures that others published, for the data set and split that they are about."""

from pathlib import Path

import pandas as pd

from sepadan.data.table import read_table
from sepadan.data.values import to_numbers
from sepadan.errors import SepadanError
from sepadan.registry import CONF
from sepadan.result import Result

_KEYS = ["data", "split", "encoder", "source"]
_FILE = "published.csv"


def published_for(result: Result, user_folder: Path | None = None) -> pd.DataFrame:
    """Ours, and those in a published.csv in the working directory or in the user's config folder."""
    files = dict.fromkeys((folder / _FILE).resolve() for folder in (CONF, Path.cwd(), user_folder) if folder)
    table = pd.concat([_read(file) for file in files if file.is_file()])
    chosen = result.params.get("data")
    # A user's own file is never taken for a named data set, whatever it is called.
    name = f"file:{result.facts['data_name']}" if chosen == "file" else chosen
    rows = table[(table["data"] == name) & (table["split"] == result.facts["split"])]
    return rows.drop(columns=["data", "split"]).dropna(axis=1, how="all").reset_index(drop=True)


def _read(file: Path) -> pd.DataFrame:
    cells = read_table(file).cells
    header = [name.lower() for name in cells.iloc[0]] if len(cells) else []
    if not set(_KEYS) <= set(header):
        raise SepadanError(f"{file} needs the columns {', '.join(_KEYS)}, and one for each metric.")
    table = cells.iloc[1:].set_axis(header, axis=1)
    return table.assign(**{name: to_numbers(table[name]) for name in header if name not in _KEYS})
