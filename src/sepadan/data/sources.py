"""Where pairs come from. Each function here is the `_target_` of a file in conf/data."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from sepadan.data.columns import Wanted
from sepadan.data.dataset import Dataset
from sepadan.data.hub import download_splits, load_splits
from sepadan.data.pairs import read_pairs
from sepadan.data.table import SUFFIXES, Table, format_of, from_frame, read_table
from sepadan.errors import SepadanError, existing_path, require_flag, unknown

SPLIT_NAMES = {
    "train": "train",
    "dev": "dev",
    "valid": "dev",
    "validation": "dev",
    "val": "dev",
    "test": "test",
}
BUILTIN = Path(__file__).parent / "builtin"


def builtin(**settings: Any) -> Dataset:
    return _assemble(_read(BUILTIN), **settings)


def local(path: Any, encoding: str, sheet: str | None, **settings: Any) -> Dataset:
    if isinstance(path, pd.DataFrame):
        return _assemble({"test": from_frame(path, "the data frame")}, **settings)
    return _assemble(_read(existing_path("data.path", path), encoding, sheet), encoding, **settings)


def hub(repo: str, config: str | None, revision: str, path: str | None, **settings: Any) -> Dataset:
    """A data set on the Hugging Face Hub, or the local copy of it at `path`."""
    if path is None:
        frames = download_splits(repo, config, revision)
    else:
        copy = existing_path("data.path", path)
        if copy.is_file() or _split_files(copy):
            return _assemble(_read(copy), **settings)
        frames = load_splits(copy, config)
    tables = {SPLIT_NAMES.get(name, name): from_frame(frame, f"{repo} {name}") for name, frame in frames.items()}
    return _assemble(tables, **settings)


def _read(path: Path, encoding: str = "utf-8", sheet: str | None = None) -> dict[str, Table]:
    files = {"test": path} if path.is_file() else _split_files(path)
    if not files:
        raise SepadanError(
            f"{path} holds no split. Name its files train, dev and test (such as test.csv), or give one file."
        )
    return {split: read_table(file, encoding, sheet) for split, file in files.items()}


def _split_files(folder: Path) -> dict[str, Path]:
    files = [f for f in sorted(folder.iterdir()) if format_of(f) in SUFFIXES and f.name[0] not in ".~"]
    exact: dict[str, list[Path]] = {}
    loose: dict[str, list[Path]] = {}  # such as sts-test.csv
    for file in files:
        words = re.split(r"[\W_]+", file.name.lower().split(".")[0])
        for split in {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}:
            (exact if len(words) == 1 else loose).setdefault(split, []).append(file)
    found = exact or loose
    for split, rivals in found.items():
        if len(rivals) > 1:
            names = " and ".join(file.name for file in rivals)
            raise SepadanError(f"{folder}: {names} could each be the {split} split. Keep one of them there.")
    if len({rivals[0] for rivals in found.values()}) < len(found):
        raise SepadanError(f"{folder}: one file is named after two splits. Name the files train, dev and test.")
    return {split: found[split][0] for split in ("train", "dev", "test") if split in found}


def _assemble(
    tables: dict[str, Table],
    encoding: str = "utf-8",
    *,
    name: str,
    split: str,
    train_path: str | None,
    drop_duplicates: bool,
    **columns: Any,
) -> Dataset:
    require_flag("data.drop_duplicates", drop_duplicates)
    split = SPLIT_NAMES.get(split, split)
    if split not in tables:
        raise unknown("data.split", split, tables)
    wanted = Wanted(**columns)
    read = {key: read_pairs(table, wanted, drop_duplicates) for key, table in tables.items()}
    if train_path is not None:
        source = existing_path("data.train_path", train_path)
        train = _read(source, encoding).get("test" if source.is_file() else "train")
        if train is None:
            raise SepadanError(f"data.train_path: {source} holds no train file. Add one, or give one file.")
        # The training data may have other headers than the evaluated data.
        same_layout = train.cells.iloc[:1].to_numpy().tolist() == tables[split].cells.iloc[:1].to_numpy().tolist()
        read["train"] = read_pairs(train, wanted if same_layout else Wanted(), drop_duplicates)
        texts = ["text_1", "text_2"]
        if read["train"].frame[texts].equals(read[split].frame[texts]):
            raise SepadanError("data.train_path holds the evaluated pairs themselves. Point it at other pairs.")
    evaluated = read[split]
    _check_scorable(tables[split].source, evaluated.frame)
    notes = [f"{name}: {len(evaluated.frame):,} {split} pairs; {evaluated.columns_taken}.", *evaluated.notes]
    notes += [
        f"{name}: left out {pairs.counts['left_out']:,} unusable rows of {key}."
        for key, pairs in read.items()
        if key != split and pairs.counts["left_out"]
    ]
    frames = {key: pairs.frame for key, pairs in read.items() if len(pairs.frame)}
    return Dataset(name, frames, split, evaluated.counts, notes)


def _check_scorable(source: str, pairs: pd.DataFrame) -> None:
    if len(pairs) < 3:
        raise SepadanError(
            f"{source} has {len(pairs)} usable pairs. A correlation needs at least 3, each with two texts and a score."
        )
    if pairs["gold"].nunique() == 1:
        raise SepadanError(
            f"{source}: every gold score is the same ({pairs['gold'].iloc[0]:g}), so no correlation is defined. "
            "Check that data.gold names the right column."
        )
    if "group" in pairs and pairs["group"].nunique() < 3:
        raise SepadanError(f"{source}: resampling by data.group needs at least 3 groups. Leave data.group out.")
