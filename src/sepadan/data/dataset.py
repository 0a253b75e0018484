"""A data set: scored pairs or labelled texts in splits, one of which is evaluated."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash

_RESERVED = re.compile(
    r"id|text|text_[12]|key_\d+|gold|group|predicted|estimate|constant|decision|confidence|translated|unknown_share|seen"
)


@dataclass(eq=False, repr=False)
class Dataset:
    name: str
    splits: dict[str, pd.DataFrame]
    split: str = "test"
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    is_one_file: bool = False
    language: str | None = None
    train_languages: list[Any] = field(default_factory=list)
    translations: dict[str, list[str]] = field(default_factory=dict)  # the evaluated texts in other languages

    @property
    def pairs(self) -> pd.DataFrame:
        """The evaluated pairs, or texts."""
        return self.splits[self.split]

    @property
    def kind(self) -> str:
        return "texts" if "text" in next(iter(self.splits.values())) else "pairs"

    @property
    def training_name(self) -> str:
        if path := self.settings.get("data.train_path"):
            return "+".join(self.train_languages) or Path(path).name
        return "+".join(self.train_languages) or self.name

    def for_learning(self) -> "Dataset":
        """Where nothing is evaluated, a single file is all training data."""
        if not self.is_one_file:
            return self
        return replace(self, splits={"train": next(iter(self.splits.values()))}, split="test")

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


def fingerprint(pairs: pd.DataFrame, with_categories: bool = False) -> str:
    """Names the items by content, whatever their order. Stored with runs, so it must never change."""
    columns = [column for column in ("id", *text_columns(pairs), "gold", "group") if column in pairs]
    columns += categories(pairs) * with_categories
    hashes = np.empty(len(pairs), dtype="<u8")
    for start in range(0, len(pairs), 100_000):
        block = pairs.iloc[start : start + 100_000]
        rows = zip(*(map(str, block[column].tolist()) for column in columns), strict=True)
        hashes[start : start + len(block)] = [xxhash.xxh3_64_intdigest("\0".join(row).encode()) for row in rows]
    return xxhash.xxh3_64_hexdigest(np.sort(hashes).tobytes())


def item_hashes(items: pd.DataFrame) -> np.ndarray:
    """Equal for items with the same letters and digits, in whichever order their texts stand.

    Spaces do not count, since corpora write both `tempatnya` and `tempat nya`. Stored with trained models.
    """
    sides = (items[column].tolist() for column in text_columns(items)[:2])
    plain = (
        sorted("".join(re.findall(r"\w+", text.lower())) or text for text in row) for row in zip(*sides, strict=True)
    )
    return np.fromiter((xxhash.xxh3_64_intdigest("\0".join(row).encode()) for row in plain), np.uint64, len(items))


def is_reserved(column: str) -> bool:
    return bool(_RESERVED.fullmatch(column))


def categories(items: pd.DataFrame) -> list[str]:
    return [column for column in items.columns if not is_reserved(column)]


def text_columns(items: pd.DataFrame) -> list[str]:
    return [column for column in items.columns if re.fullmatch(r"text|text_[12]|key_\d+", column)]


def distinct_texts(*frames: pd.DataFrame) -> list[str]:
    columns = [frame[column] for frame in frames for column in text_columns(frame)]
    return [text for text in pd.concat(columns).unique().tolist() if text]
