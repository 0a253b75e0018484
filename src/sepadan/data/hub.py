"""Data sets in the Hugging Face Hub's layout, read through `datasets`."""

import os
import tempfile
from pathlib import Path

import pandas as pd

from sepadan.cache import cached_folder, digest
from sepadan.errors import SepadanError, Unreachable, brief


def download_splits(repo: str, config: str | None, revision: str | None) -> dict[str, pd.DataFrame]:
    """Fetched once, so that later runs open no connection and meet the same data."""
    endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")

    def fetch(folder: Path) -> None:
        try:
            _check_reachable(repo, revision)
            splits = _load(repo, config, revision)
        except Exception as error:  # the Hub's clients share no base error
            raise Unreachable("data.path", f"{endpoint}/datasets/{repo}", error) from None
        for name, frame in splits.items():
            frame.to_parquet(folder / f"{name}.parquet")

    folder = cached_folder("data", digest(endpoint, repo, config, revision), fetch)
    return {file.stem: pd.read_parquet(file) for file in sorted(folder.glob("*.parquet"))}


def load_splits(folder: Path, config: str | None) -> dict[str, pd.DataFrame]:
    """A clone of the Hub repository, or a folder that `save_to_disk` wrote."""
    import datasets

    try:
        if (folder / "dataset_dict.json").exists():
            return {name: split.to_pandas() for name, split in datasets.load_from_disk(str(folder)).items()}
        # `datasets` would serve an earlier folder of the same name from its cache.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
            return _load(str(folder), config, None, cache)
    except Exception as error:
        raise SepadanError(
            f"data.path: {folder} is not a copy of the data set ({brief(error)}). "
            "Give a clone of its repository, or a folder with dev and test files."
        ) from None


def _check_reachable(repo: str, revision: str | None) -> None:
    # `datasets` would retry for minutes, and then take whichever revision it has on disk.
    from huggingface_hub import HfApi

    HfApi().dataset_info(repo, revision=revision, timeout=10)


def _load(source: str, config: str | None, revision: str | None, cache: str | None = None) -> dict[str, pd.DataFrame]:
    import datasets

    splits = datasets.load_dataset(source, config, revision=revision, cache_dir=cache)
    return {str(name): split.to_pandas() for name, split in splits.items()}
