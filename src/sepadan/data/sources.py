"""Where data comes from. Each public function here is the `_target_` of a file in conf/data."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from sepadan.data.assembly import SPLIT_NAMES, Origin, Tables, assemble
from sepadan.data.dataset import Dataset
from sepadan.data.hub import download_splits, load_splits
from sepadan.data.languages import language_folders, language_of
from sepadan.data.table import SUFFIXES, format_of, from_frame, read_table
from sepadan.errors import SepadanError, existing_path

BUILTIN = Path(__file__).parent / "builtin"


def builtin(train_path: Any, **settings: Any) -> Dataset:
    return assemble(origin(BUILTIN), _training(train_path), **settings)


def local(
    path: Any,
    train_path: Any,
    encoding: str,
    sheet: str | None,
    config: str | None,
    revision: str | None,
    **settings: Any,
) -> Dataset:
    found = origin(path, "data.path", encoding, sheet, config, revision)
    return assemble(found, _training(train_path, encoding), **settings)


def hub(repo: str, config: str | None, revision: str, path: str | None, train_path: Any, **settings: Any) -> Dataset:
    """A data set on the Hugging Face Hub, or the local copy of it at `path`. Its configs may be languages."""
    copy, labels = path and existing_path("data.path", path), settings.pop("labels", None)
    if copy and (copy.is_file() or _split_files(copy) or any(map(_is_plain, language_folders(copy).values()))):
        return assemble(origin(copy), _training(train_path), **settings)

    def read(language: str | None) -> Tables:
        wanted = language or config
        frames = load_splits(copy, wanted) if copy else download_splits(repo, wanted, revision)
        if labels:
            frames = {name: f.assign(label=f["label"].replace(dict(enumerate(labels)))) for name, f in frames.items()}
        return _from_frames(frames, repo)

    # Other Indonesian training data may hold the originals of a parallel set's test texts.
    found = Origin(read, beside=["ind"] * bool(labels and train_path), has_languages=True)
    return assemble(found, _training(train_path), **settings)


def origin(
    source: Any,
    setting: str = "data.path",
    encoding: str = "utf-8",
    sheet: str | None = None,
    config: str | None = None,
    revision: str | None = None,
) -> Origin:
    """A data frame, a Hub id, a file, a folder of splits, or a folder with one such folder for each language."""
    if isinstance(source, pd.DataFrame):
        return Origin(lambda _: {"test": from_frame(source, "the data frame")}, is_file=True)
    if _is_hub_id(str(source)):
        return Origin(
            lambda language: _from_frames(download_splits(str(source), language or config, revision), source),
            has_languages=True,
        )
    path = existing_path(setting, source).resolve()
    if path.is_dir() and (path / "dataset_dict.json").exists():
        return Origin(lambda _: _from_frames(load_splits(path, config), path.name))
    own = language_of(path)
    places = _language_places(path, own)

    def read(language: str | None) -> Tables:
        if places and (language or own) not in places:
            raise SepadanError(f"{path} holds {', '.join(places)}. data.language and data.train_language take those.")
        place = places.get(str(language), path)
        files = {"test": place} if place.is_file() else _split_files(place)
        if not files:
            raise SepadanError(
                f"{place} holds no split. Name its files train, dev and test (such as test.csv), or give one file."
            )
        return {split: read_table(file, encoding, sheet) for split, file in files.items()}

    beside = [code for code, place in places.items() if place.is_file() or _split_files(place)]
    return Origin(read, own, beside, path.is_file(), bool(places))


def _language_places(path: Path, own: str | None) -> dict[str, Path]:
    """Where each language's version of a file or folder stands."""
    if not own:
        return {} if path.is_file() or _split_files(path) else language_folders(path)
    if path.is_dir():
        return language_folders(path.parent) | {own: path}
    files = {code: folder / path.name for code, folder in language_folders(path.parent.parent).items()}
    return {code: file for code, file in files.items() if file.is_file()} | {own: path}


def _training(train_path: Any, encoding: str = "utf-8") -> Origin | None:
    return None if train_path is None else origin(train_path, "data.train_path", encoding)


def _is_hub_id(source: str) -> bool:
    """A mistyped path is not sent to the Hub: it has a file's ending, or begins with a folder that exists."""
    owner = Path(source.partition("/")[0])
    return bool(re.fullmatch(r"\w[\w-]*/\w[\w-]*(\.\d[\w-]*)*", source)) and not owner.exists()


def _is_plain(folder: Path) -> bool:
    """A clone from the Hub has Parquet files, with its labels as numbers."""
    return any(format_of(file) != ".parquet" for file in _split_files(folder).values())


def _from_frames(frames: dict[str, pd.DataFrame], source: str) -> Tables:
    return {SPLIT_NAMES.get(name, name): from_frame(frame, f"{source} {name}") for name, frame in frames.items()}


def _split_files(folder: Path) -> dict[str, Path]:
    files = [f for f in sorted(folder.iterdir()) if format_of(f) in SUFFIXES and f.name[0] not in ".~"]
    exact: dict[str, list[Path]] = {}
    loose: dict[str, list[Path]] = {}  # such as sts-test.csv
    for file in files:
        words = re.split(r"[\W_]+", file.name.lower().split(".")[0])
        for split in {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}:
            (exact if len(words) == 1 else loose).setdefault(split, []).append(file)
    found = loose | exact
    for split, rivals in found.items():
        if len(rivals) > 1:
            names = " and ".join(file.name for file in rivals)
            raise SepadanError(f"{folder}: {names} could each be the {split} split. Keep one of them there.")
    if len({rivals[0] for rivals in found.values()}) < len(found):
        raise SepadanError(f"{folder}: one file is named after two splits. Name the files train, dev and test.")
    return {split: found[split][0] for split in ("train", "dev", "test") if split in found}
