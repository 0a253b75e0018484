"""What is known about a model without loading it, and the settings that it runs with."""

import gc
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from sepadan.cache import cached_folder, digest, folder_digest
from sepadan.encoders.transformer.snapshot import model_folder
from sepadan.errors import SepadanError

VERSION = 1
POOLINGS = ("mean", "cls", "max", "first_last")
TOKENS = "tokens"  # in place of a pooling: every token's span in the text, then its vector
PLAIN_BERTS = ("BertModel", "RobertaModel", "XLMRobertaModel", "CamembertModel")
TRAINING_RECORD = "sepadan.json"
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


def position_padding(network: Any) -> int | None:
    """RoBERTa counts positions on from its padding index."""
    return getattr(getattr(network, "embeddings", None), "padding_idx", None)


def training_record(folder: Path) -> dict[str, Any]:
    """What `sepadan train` noted in a model's folder; empty for any other model."""
    record = json.loads(file.read_text("utf-8")) if (file := folder / TRAINING_RECORD).exists() else {}
    if record.get("format", 1) > 1:
        raise SepadanError(f"{folder} was written by a newer Sepadan (format {record['format']}). Upgrade.")
    return dict(record)


def release_model() -> None:
    has_cycles = any(not setup.model.native for setup in LOADED)
    LOADED.clear()
    if has_cycles:
        gc.collect()
