"""The floor of every comparison: word overlap or the majority class, from what a run stored. It makes no run."""

from sepadan.analysis.metrics import measure
from sepadan.encoders.lexical import WordSets
from sepadan.result import Result
from sepadan.tasks.calibration import with_estimates
from sepadan.tasks.pipeline import Pipeline
from sepadan.tasks.scores import Dice

_SETTINGS = {"encoder": "overlap", "encoder.tokenizer": "words", "encoder.lowercase": "true", "score": "dice"}


def is_floor(result: Result) -> bool:
    return _SETTINGS.items() <= result.params.items() and result.facts["changes"].keys() == {"encoder"}


def word_overlap() -> Pipeline:
    return Pipeline(WordSets(), Dice())


def floor_result(other: Result) -> Result:
    if "text" in other.predictions:
        items = other.predictions.drop(columns=["seen", "translated"], errors="ignore")
        items = items.assign(predicted=items["constant"], confidence=1.0)
        about = {"data_title": other.facts["data_title"], "changes": {"encoder": "majority"}}
        return Result("majority class", {"encoder": "majority"}, measure(items), about, items)
    pipeline = word_overlap()
    pairs = other.predictions.drop(columns=["unknown_share", "seen"], errors="ignore")
    held_out = None if other.held_out is None else other.held_out.assign(predicted=pipeline.predict(other.held_out))
    predictions = with_estimates(pairs.assign(predicted=pipeline.predict(pairs)), held_out)
    facts = {name: other.facts[name] for name in ("data_title", "calibrated_on")}
    facts["changes"] = {"encoder": "overlap"}
    # Where no pair shares a word, overlap tells nothing.
    metrics = dict.fromkeys(("spearman", "spearman_low", "spearman_high"), 0.0) | measure(predictions)
    return Result("overlap", _SETTINGS, metrics, facts, predictions, held_out)
