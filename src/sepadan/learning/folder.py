"""A trained model's folder: built beside its place, with a card, and moved there only when whole."""

import contextlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from sepadan.data.dataset import item_hashes
from sepadan.encoders.transformer.model import TRAINING_RECORD
from sepadan.errors import SepadanError

FORMAT = 1


def check_free(out: Path, overwrite: bool) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not (out / TRAINING_RECORD).exists():
        raise SepadanError(
            f"{out} exists and is not a model that Sepadan trained, so it is kept. Choose another out=..."
        )
    if not overwrite:
        raise SepadanError(f"{out} already holds a model. Choose another out=..., or add overwrite=true.")


@contextlib.contextmanager
def building(out: Path, key: str, overwrite: bool = False) -> Iterator[tuple[Path, Path]]:
    """A folder for the model and a path for the checkpoint, which outlives an interruption. `key` names the job."""
    work = out.with_name(f".{out.name}.{key[:12]}.part")
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise SepadanError(f"Another process is training {out}. Wait for it, or stop it.") from None
    draft, checkpoint, finished = work / "model", work / "checkpoint.pt", False
    try:
        with lock:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            yield draft, checkpoint
            check_free(out, overwrite)
            if out.exists():
                shutil.rmtree(work / "old", ignore_errors=True)
                out.rename(work / "old")
            draft.rename(out)
            finished = True
    finally:
        if finished or not checkpoint.exists():
            shutil.rmtree(work, ignore_errors=True)


def describe(
    folder: Path,
    title: str,
    material: list[str],
    settings: Mapping[str, Any],
    figures: Mapping[str, float],
    base: Any,
    splits: Sequence[pd.DataFrame],
    **more: Any,
) -> None:
    """Writes the model card, and the record from which later runs know what it saw: train, dev and all
    that its `base` encoder saw."""
    record = {"format": FORMAT, "material": material, "settings": settings, "figures": figures, **more}
    for number, name in enumerate(("learnt_from", "stopped_on")):
        inherited = base.trained_on(strictly=not number).tolist() if hasattr(base, "trained_on") else []
        own = item_hashes(splits[number]).tolist() if splits else []
        record[name] = sorted({f"{item:016x}" for item in inherited + own})
    (folder / TRAINING_RECORD).write_text(json.dumps(record), encoding="utf-8")
    lines = [f"# {title}", "", "Trained with Sepadan. The licences of the base model and of the data apply.", ""]
    lines += ["## Training data", "", *(f"- {line}" for line in material), "", "## Settings", ""]
    lines += [f"    {key}={value}" for key, value in settings.items()]
    lines += [
        "",
        "## Figures from training",
        "",
        *(f"- {name}: {round(value, 4):g}" for name, value in figures.items()),
        "",
    ]
    (folder / "README.md").write_text("\n".join(lines), encoding="utf-8")
