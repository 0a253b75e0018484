"""A data set: scored sentence pairs in splits, one of which is evaluated."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xxhash

# Every other column of a split or of stored predictions is a category.
RESERVED = ("id", "text_1", "text_2", "gold", "group", "predicted", "estimate", "constant", "unknown_share")


@dataclass(eq=False, repr=False)
class Dataset:
    name: str
    splits: dict[str, pd.DataFrame]
    split: str = "test"
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def pairs(self) -> pd.DataFrame:
        """The evaluated pairs."""
        return self.splits[self.split]

    def spare_split(self, *preferred: str) -> str | None:
        """The first of these splits that exists and is not the one evaluated."""
        return next((name for name in preferred if name in self.splits and name != self.split), None)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.pairs)

    @property
    def title(self) -> str:
        split = "" if self.split == "test" else f" {self.split}"
        return self.name + split + " (no duplicates)" * self._drops_duplicates

    @property
    def key(self) -> str:
        """Equal for data sets whose results may be ranked together."""
        return f"{self.fingerprint} {self.split}" + " distinct" * self._drops_duplicates

    @property
    def _drops_duplicates(self) -> bool:
        return self.settings.get("data.drop_duplicates") == "true"

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {len(frame):,}" for name, frame in self.splits.items())
        return f"<Dataset {self.name}: {sizes}; evaluates {self.split}>"


def fingerprint(pairs: pd.DataFrame) -> str:
    """Names the items by content, whatever their order. Stored with runs, so it must never change."""
    columns = [column for column in ("id", "text_1", "text_2", "gold", "group") if column in pairs]
    hashes = np.empty(len(pairs), dtype="<u8")
    for start in range(0, len(pairs), 100_000):
        block = pairs.iloc[start : start + 100_000]
        rows = zip(*(map(str, block[column].tolist()) for column in columns), strict=True)
        hashes[start : start + len(block)] = [xxhash.xxh3_64_intdigest("\0".join(row).encode()) for row in rows]
    return xxhash.xxh3_64_hexdigest(np.sort(hashes).tobytes())


def categories(pairs: pd.DataFrame) -> list[str]:
    return [column for column in pairs.columns if column not in RESERVED]


def distinct_texts(*frames: pd.DataFrame) -> list[str]:
    columns = [frame[column] for frame in frames for column in ("text_1", "text_2")]
    return list(pd.concat(columns).unique().tolist())
