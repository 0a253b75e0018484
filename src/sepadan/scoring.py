"""Applies an encoder, or a logged run with all that it fitted, to new texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sepadan.data.dataset import Dataset, text_columns
from sepadan.encoders.transformer.model import training_record
from sepadan.errors import SepadanError
from sepadan.evaluation import build_pipeline, load_corpus
from sepadan.registry import Registry
from sepadan.result import Result
from sepadan.spec import Spec, is_path
from sepadan.tasks.calibration import Calibration, is_yes_or_no
from sepadan.tasks.classification import Classifier, classify
from sepadan.tasks.pipeline import Pipeline

_CHECKED = 8  # stored predictions that a restored run must reproduce


@dataclass
class Scorer:
    pipeline: Pipeline
    calibration: Calibration | None = None
    classifier: Classifier | None = None

    def __call__(self, texts: pd.DataFrame) -> pd.DataFrame:
        """`score`, and `estimate` if calibrated; or a classifier's `label` and `confidence`."""
        if ("text" in texts) != bool(self.classifier):
            single = "single texts. Name their column with data.text=NAME, or put texts that have commas in quotes"
            need = single if self.classifier else "pairs (data.text_1=... data.text_2=...)"
            raise SepadanError(f"This encoder or run takes {need}.")
        if self.classifier:
            found = classify(self.classifier, texts["text"].tolist()).set_axis(texts.index)
            return found.rename(columns={"predicted": "label"}).where(texts["text"].ne("").astype(bool), axis=0)
        scored = texts.assign(predicted=self.pipeline.predict(texts))
        estimates = self.calibration(scored).drop(columns="constant") if self.calibration else {}
        return pd.DataFrame({"score": scored["predicted"], **estimates})


def from_spec(spec: Spec, encoder: Any, data: Dataset | None = None) -> Scorer:
    """Fitted as a run would be: on the corpus or on the data's train or dev split, and never on the new texts."""
    pipeline = build_pipeline(spec, encoder)
    path = Path(str(getattr(encoder, "path", "?"))).expanduser()
    if path.is_dir() and "labels" in training_record(path):
        from sepadan.tasks.head import Heads

        return Scorer(pipeline, classifier=Heads.saved([path], spec.config["device"]))
    pipeline.corpus = load_corpus(spec)
    pipeline.fit(
        data or Dataset("new texts", {"test": pd.DataFrame({"text_1": [], "text_2": []})}), spec.config["seed"]
    )
    return Scorer(pipeline)


def from_result(result: Result, registry: Registry, overrides: Mapping[str, Any]) -> Scorer:
    """`overrides` say where files have moved to. A stored run never grants itself trust_remote_code."""
    for key in overrides:
        was_secret = "***" in str(result.facts["settings"].get(key))
        if not (is_path(key) or was_secret or key in ("device", "encoder.trust_remote_code")):
            raise SepadanError(f"A run brings its own settings, so leave out {key}. Only paths and device may change.")
    stored = {key: value for key, value in result.facts["settings"].items() if key != "encoder.trust_remote_code"}
    if stored["encoder"] not in registry.choices("encoder") or "translated" in result.predictions:
        raise SepadanError(
            "This run cannot be built again: it translated its test texts, or used your own encoder. "
            "Give that encoder's --config-dir, or choose another run."
        )
    if result.facts.get("revision") and "encoder.revision" in stored:
        stored["encoder.revision"] = stored["encoder.revision"] or result.facts["revision"]
    spec = Spec.from_settings(registry, stored | dict(overrides))
    items = result.predictions
    pipeline = build_pipeline(spec.for_data("texts" if "text" in items else "pairs"), spec.build("encoder"))
    if "text" in items:
        scorer = Scorer(pipeline, classifier=spec.build("task").restore(pipeline, result.fitted, result.facts))
    else:
        pipeline.restore(result.fitted)
        calibrated_on = items if result.held_out is None else result.held_out
        scorer = Scorer(pipeline, Calibration.fit(calibrated_on, is_yes_or_no(items["gold"])))
    _check(scorer, result)
    return scorer


def _check(scorer: Scorer, result: Result) -> None:
    sample = result.predictions.head(_CHECKED)
    now = scorer(sample[text_columns(sample)])["confidence" if scorer.classifier else "score"]
    then = result.facts.get("first_confidences", sample["predicted"])
    exact = result.params.get("encoder.precision", "float32") == "float32"
    if not np.allclose(now, then, rtol=0, atol=1e-3 if exact else 0.05):
        raise SepadanError(
            f"Run {result.run_id} no longer gives its stored predictions: its model, vectors or code have changed. "
            "Point encoder.path or vectors.path at the original, or run it again."
        )
