"""What is known about a model without loading it, and the settings that it runs with."""

import gc
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from sepadan.cache import cached_folder, digest, folder_digest
from sepadan.encoders.transformer.snapshot import model_folder

VERSION = 1
POOLINGS = ("mean", "cls", "max", "first_last")
PRECISIONS = ("float32", "int8", "float16", "bfloat16")


class Readout(NamedTuple):
    """One way to get a vector out of a forward pass."""

    layer: int
    pooling: str


@dataclass(frozen=True)
class Model:
    source: Path
    converted: Path
    fingerprint: str
    revision: str | None
    trust_remote_code: bool
    # The rest is written by convert.py.
    native: bool
    depth: int  # 0 for a model without transformer layers
    pooling: str  # one of POOLINGS, or "own" for any other
    prompt: str
    max_length: int | None
    longest_input: int | None
    licence: str | None
    size_mb: float


class Setup(NamedTuple):
    """Everything but the readout that changes a vector."""

    model: Model
    precision: str
    device: str
    prompt: str
    max_length: int | None


# At most one model, shared by the encoders that differ only in their readout.
LOADED: dict[Setup, Any] = {}


def open_model(path: str, revision: str | None, trust_remote_code: bool) -> Model:
    source, commit = model_folder(path, revision, trust_remote_code)
    fingerprint = folder_digest(source)

    def convert(folder: Path) -> None:
        from sepadan.encoders.transformer.convert import convert

        convert(source, folder, trust_remote_code)

    libraries = [version(name) for name in ("sentence-transformers", "transformers")]
    converted = cached_folder("models", digest(VERSION, fingerprint, libraries, trust_remote_code), convert)
    about = json.loads((converted / "model.json").read_text())
    return Model(source, converted, fingerprint, commit, trust_remote_code, **about)


def release_model() -> None:
    has_cycles = any(not setup.model.native for setup in LOADED)
    LOADED.clear()
    if has_cycles:
        gc.collect()
