"""Semantic similarity: one score for each pair."""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd

from sepadan.data.dataset import Dataset, text_columns
from sepadan.errors import MissingTexts, SepadanError, require_whole
from sepadan.tasks.calibration import spread_sample, with_estimates
from sepadan.tasks.folds import folds
from sepadan.tasks.outcome import Outcome
from sepadan.tasks.pipeline import FEWEST_PAIRS, Pipeline
from sepadan.tasks.tally import Tally


class Similarity:
    def __init__(self, calibration_pairs: int = 100) -> None:
        require_whole("task.calibration_pairs", calibration_pairs, least=FEWEST_PAIRS)
        self.calibration_pairs = calibration_pairs

    def run(self, pipeline: Pipeline, data: Dataset, seed: int = 0, select: str | None = None) -> Outcome:
        if select and data.spare_split("dev") is None:
            raise SepadanError("select=dev needs a dev split beside the evaluated one. Add one, or leave select out.")
        pipeline.fit(data, seed)
        tally = Tally()
        predictions = data.pairs.assign(predicted=pipeline.predict(data.pairs, tally))
        if predictions["predicted"].nunique() == 1:
            raise SepadanError(
                f"Every pair got the same score ({predictions['predicted'].iloc[0]:g}), so no correlation is defined. "
                "Check that the encoder knows the words of this data, and that the right columns were taken."
            )
        if tally.unknown_share:
            predictions["unknown_share"] = np.concatenate(tally.unknown_share)
        if (seen := pipeline.seen(predictions)).any():
            predictions["seen"] = seen
        facts = pipeline.describe(tally)
        if getattr(pipeline.encoder, "shows_weights", False):
            shown = spread_sample(data.pairs, 3)[["text_1", "text_2"]].to_numpy().ravel()
            facts["word_weights"] = [pipeline.encoder.word_weights(text)[:60] for text in shown]
        split, held_out = self._held_out(pipeline, data)
        facts["calibrated_on"] = split or "folds"
        dev = _score_dev(pipeline, data, seed) if select else None
        return Outcome(with_estimates(predictions, held_out), facts, held_out, dev, pipeline.state())

    def _held_out(self, pipeline: Pipeline, data: Dataset) -> tuple[str | None, pd.DataFrame | None]:
        splits = ["dev"] if "data.train_path" in data.settings else ["dev", "train"]  # whose scale may be another
        split, pairs = pipeline.fresh_pairs(data, self.calibration_pairs, *splits)
        if pairs is not None:
            pairs = pairs[["id", *text_columns(pairs), "gold"]]
            with contextlib.suppress(MissingTexts):
                return split, pairs.assign(predicted=pipeline.predict(pairs)).reset_index(drop=True)
        return None, None


def _score_dev(pipeline: Pipeline, data: Dataset, seed: int) -> pd.DataFrame:
    """Out of fold, if the pipeline learnt from dev."""
    dev = data.splits["dev"]
    if hasattr(pipeline.encoder, "trained_on") and pipeline.seen(dev, strictly=True).mean() > 0.05:
        raise SepadanError("This model was trained on the dev pairs, so select=dev would favour it. Leave select out.")
    if "dev" not in (pipeline.fitted_on or "").split():
        return dev.assign(predicted=pipeline.predict(dev))
    scores = np.empty(len(dev))
    for rows in folds(dev, seed):
        pipeline.fit(replace(data, splits=data.splits | {"dev": dev[~rows]}), seed)
        scores[rows] = pipeline.predict(dev[rows])
    pipeline.fit(data, seed)
    return dev.assign(predicted=scores)
