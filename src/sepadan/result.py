"""A result: one encoder's predictions on one data set, with its metrics and where it came from."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sepadan.errors import SepadanError
from sepadan.spec import UNNAMED

FORMAT = 1
_PLAIN = ("label", "params", "metrics", "facts")
_FRAMES = ("predictions", "held_out")


@dataclass(eq=False, repr=False)
class Result:
    label: str
    params: dict[str, str]  # the settings
    metrics: dict[str, float]
    facts: dict[str, Any]  # what the run found or used: revision, coverage, cost, versions
    predictions: pd.DataFrame
    held_out: pd.DataFrame | None = None
    run_id: str | None = None
    fitted: dict[str, np.ndarray] = field(default_factory=dict)  # the state of all that the run fitted

    @property
    def data_key(self) -> str:
        return str(self.facts["data_key"])

    @property
    def variant(self) -> tuple[tuple[str, str], ...]:
        """Equal for results that differ in their seed at most."""
        settings = {k: v for k, v in self.params.items() if k not in UNNAMED and k.partition(".")[0] != "data"}
        return (
            *sorted(settings.items()),
            *((name, str(self.facts.get(name))) for name in ("training_fingerprint", "content")),
        )

    def save(self, folder: Path) -> None:
        about = {"format": FORMAT} | {name: getattr(self, name) for name in _PLAIN}
        (folder / "result.json").write_text(json.dumps(about, indent=1, default=str), encoding="utf-8")
        for name in _FRAMES:
            if (frame := getattr(self, name)) is not None:
                frame.to_parquet(folder / f"{name}.parquet", index=False)
        np.savez(folder / "fitted.npz", allow_pickle=False, **self.fitted)

    @classmethod
    def load(cls, folder: Path, run_id: str | None = None) -> "Result":
        about = json.loads((folder / "result.json").read_text(encoding="utf-8"))
        if about["format"] > FORMAT:
            raise SepadanError(f"Run {run_id} was stored by a newer Sepadan (format {about['format']}). Upgrade.")
        held_out = pd.read_parquet(file) if (file := folder / "held_out.parquet").exists() else None
        predictions = pd.read_parquet(folder / "predictions.parquet")
        result = cls(about["label"], about["params"], about["metrics"], about["facts"], predictions, held_out, run_id)
        if (file := folder / "fitted.npz").exists():
            with np.load(file, allow_pickle=False) as arrays:
                result.fitted = dict(arrays)
        return result

    def summary(self) -> pd.DataFrame:
        """Each metric with its 95% interval."""
        names = [name for name in self.metrics if f"{name}_low" in self.metrics]
        rows = [[self.metrics[name + end] for end in ("", "_low", "_high")] for name in names]
        return pd.DataFrame(rows, names, ["value", "low", "high"])

    def _heading(self) -> str:
        return f"{self.label} on {self.facts['data_title']} (n={self.metrics['n']:,.0f})"

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self.summary().round(4)}"

    def _repr_html_(self) -> str:
        return str(self.summary().round(4).rename_axis(columns=self._heading()).to_html())
