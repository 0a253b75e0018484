"""Finds a model's folder, downloading it from the Hugging Face Hub when it is not on disk."""

import contextlib
import re
from pathlib import Path

from sepadan.cache import cache_root, digest
from sepadan.errors import SepadanError, Unreachable, existing_path

_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
_OTHER_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.codes", "README.md", "*/pytorch_model.bin"]
_EXPORTS = ["onnx/*", "openvino/*", "coreml/*", "eval/*", "checkpoint*/*"]


def is_hub_id(path: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", path)) and not Path(path).exists()


def model_folder(
    path: str, revision: str | None, with_code: bool = False, setting: str = "encoder.path"
) -> tuple[Path, str | None]:
    """The folder and, for a Hub model, its commit. A model fetched once is not asked about again."""
    if not is_hub_id(path):
        folder = existing_path(setting, path)
        if not any((folder / name).exists() for name in ("config.json", "modules.json")):
            raise SepadanError(f"{setting}: {folder} is not a model. Give the folder that holds its config.json.")
        return folder, None
    note = cache_root() / "models" / "hub" / digest(path, revision, with_code)
    with contextlib.suppress(OSError, ValueError):
        if _has_weights(folder := Path(note.read_text(encoding="utf-8"))):
            return folder, folder.name
    folder = _download(path, revision, with_code, setting)
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(str(folder), encoding="utf-8")
    return folder, folder.name


def _has_weights(folder: Path) -> bool:
    return folder.is_absolute() and any(file.exists() for pattern in _WEIGHTS for file in folder.rglob(pattern))


def _download(repo: str, revision: str | None, with_code: bool, setting: str) -> Path:
    from huggingface_hub import constants, snapshot_download

    def snapshot(weights: str, offline: bool) -> Path:
        files = [weights, *_OTHER_FILES, *(["*.py"] if with_code else [])]
        found = snapshot_download(
            repo, revision=revision, allow_patterns=files, ignore_patterns=_EXPORTS, local_files_only=offline
        )
        return Path(found)

    try:
        for weights in _WEIGHTS:  # many repositories hold both kinds, and one is enough
            if any((folder := snapshot(weights, offline=False)).glob(weights)):
                break
    except Exception as error:  # the Hub's client has no single base error
        with contextlib.suppress(Exception):
            if _has_weights(folder := snapshot(_WEIGHTS[0], offline=True)):
                return folder
        raise Unreachable(setting, f"{constants.ENDPOINT}/{repo}", error) from None
    if not _has_weights(folder):
        raise SepadanError(f"{repo} holds no PyTorch or safetensors weights. Name another model in {setting}.")
    return folder
