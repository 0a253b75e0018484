"""The floor of every comparison: word overlap, computed from a run's stored texts. It makes no run."""

from sepadan.analysis.metrics import measure
from sepadan.encoders.lexical import WordSets
from sepadan.result import Result
from sepadan.tasks.calibration import with_estimates
from sepadan.tasks.pipeline import Pipeline
from sepadan.tasks.scores import Dice

_SETTINGS = {"encoder": "overlap", "encoder.tokenizer": "words", "encoder.lowercase": "true", "score": "dice"}


def is_floor(result: Result) -> bool:
    return _SETTINGS.items() <= result.params.items()


def word_overlap() -> Pipeline:
    return Pipeline(WordSets(), Dice())


def floor_result(other: Result) -> Result:
    pipeline = word_overlap()
    pairs = other.predictions.drop(columns="unknown_share", errors="ignore")
    held_out = None if other.held_out is None else other.held_out.assign(predicted=pipeline.predict(other.held_out))
    predictions = with_estimates(pairs.assign(predicted=pipeline.predict(pairs)), held_out)
    facts = {name: other.facts[name] for name in ("data_title", "calibrated_on")}
    return Result("overlap", _SETTINGS, measure(predictions), facts, predictions, held_out)
