"""What the classification tasks share: splits or folds, translation, and the account of what was seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sepadan.data.dataset import Dataset, item_hashes
from sepadan.encoders.base import Dense
from sepadan.encoders.state import State
from sepadan.errors import SepadanError
from sepadan.tasks.copies import near_copies
from sepadan.tasks.folds import FOLDS, folds, learning_splits
from sepadan.tasks.outcome import Outcome
from sepadan.tasks.pipeline import Pipeline
from sepadan.tasks.tally import Tally
from sepadan.tasks.translation import Translation

MOST_LABELS = 1_000
_RARE = 3  # evaluated texts


class Classifier(Protocol):
    labels: list[str]

    def probabilities(self, texts: list[str], tally: Tally | None = None) -> Dense: ...

    def facts(self, tally: Tally) -> dict[str, Any]: ...

    def state(self) -> State: ...


_Learnt = Callable[[Dataset, pd.DataFrame, pd.DataFrame, bool], Classifier]


def classify(classifier: Classifier, texts: list[str], tally: Tally | None = None) -> pd.DataFrame:
    chances = classifier.probabilities(texts, tally)
    return pd.DataFrame({"predicted": np.array(classifier.labels)[chances.argmax(1)], "confidence": chances.max(1)})


def labels_of(train: pd.DataFrame) -> list[str]:
    labels = sorted(train["gold"].unique())
    if not 2 <= len(labels) <= MOST_LABELS:
        raise SepadanError(
            f"The training texts have {len(labels):,} labels, and a classifier takes 2 to {MOST_LABELS:,}. "
            "Check that data.gold names the right column, and that each label has several texts."
        )
    return labels


def macro_f1(gold: Any, predicted: Any) -> float:
    counts = pd.crosstab(np.asarray(gold), np.asarray(predicted))
    labels = counts.index.union(counts.columns)
    table = counts.reindex(index=labels, columns=labels, fill_value=0).to_numpy()
    return float(np.mean(2 * table.diagonal() / (table.sum(0) + table.sum(1))))


@dataclass
class _Trial:
    classifier: Classifier
    found: pd.DataFrame  # its predictions for the evaluated texts
    seen: np.ndarray
    sources: list[str]
    facts: dict[str, Any]
    dev: pd.DataFrame | None = None


def run_classifier(
    learn: Callable[[pd.DataFrame, pd.DataFrame, bool], Classifier],
    pipeline: Pipeline,
    data: Dataset,
    translation: Translation,
    seed: int,
    select: str | None,
    fit_pipeline: bool = True,
) -> Outcome:
    """`learn(train, dev, is_final)` is called once or, with no train split, for each fold and then on everything."""
    if select and not data.spare_split("train"):
        raise SepadanError("select=dev needs a train split beside the evaluated one. Add one, or leave select out.")
    original, data = data, translation.apply(data)
    items, tally = data.pairs, Tally()
    versions = [original.pairs, *(pd.DataFrame({"text": texts}) for texts in data.translations.values())]

    def learnt(spare: Dataset, train: pd.DataFrame, dev: pd.DataFrame, is_final: bool) -> Classifier:
        if fit_pipeline:
            pipeline.fit(spare, seed)
        return learn(train, dev, is_final)

    if data.spare_split("train"):
        trial = _on_splits(learnt, data, original, versions, seed, tally)
    else:
        trial = _on_folds(learnt, data, seed, tally)
    classifier, predictions = trial.classifier, original.pairs.assign(**trial.found)
    if translation.changes_test:
        predictions["translated"] = items["text"]
    if (seen := trial.seen | np.any(list(map(pipeline.seen, versions)), axis=0)).any():
        predictions["seen"] = seen
    pipeline.sources = [source for source in pipeline.sources if source not in ("train", "dev")] + trial.sources
    facts = classifier.facts(tally) | translation.facts | trial.facts | {"fitted_on": pipeline.fitted_on}
    facts["collapsed"] = predictions["predicted"].nunique() == 1
    facts["rare_labels"] = sorted(label for label, count in items["gold"].value_counts().items() if count < _RARE)
    # For `sepadan score` to check itself against; the predictions may come from the folds' models.
    facts["first_confidences"] = classify(classifier, items["text"].head(8).tolist())["confidence"].tolist()
    dev = trial.dev.reset_index(drop=True) if select and trial.dev is not None else None
    chosen = None if dev is None else dev.assign(**classify(classifier, dev["text"].tolist()))
    return Outcome(predictions, facts, dev=chosen, fitted=classifier.state())


def _on_splits(
    learnt: _Learnt, data: Dataset, original: Dataset, versions: list[pd.DataFrame], seed: int, tally: Tally
) -> _Trial:
    """`versions` are the evaluated texts in every language at hand, and `original` is the data before translation."""
    items, (train, dev, sources) = data.pairs, learning_splits(data, seed)
    if len(new := sorted(set(items["gold"]) - set(train["gold"]))) == items["gold"].nunique():
        raise SepadanError(
            f"No evaluated label ({', '.join(new[:5])}) is among the training labels "
            f"({', '.join(labels_of(train)[:5])}). Labels are matched by name, so rename them in one of the files."
        )
    classifier = learnt(data, train, dev, True)
    found = classify(classifier, items["text"].tolist(), tally).assign(constant=train["gold"].mode().min())
    known = pd.concat([original.splits[name] for name in ("train", "dev") if original.spare_split(name)])
    seen = np.any(np.isin(np.array(list(map(item_hashes, versions))), item_hashes(known)), axis=0)
    copies = near_copies([version["text"][~seen].tolist() for version in versions], known["text"].tolist())
    facts = {"cross_validated": False, "labels_only_in_test": new, "near_copies": copies}
    return _Trial(classifier, found, seen, sources, facts, dev)


def _on_folds(learnt: _Learnt, data: Dataset, seed: int, tally: Tally) -> _Trial:
    if len(items := data.pairs) < 4 * FOLDS:
        raise SepadanError(f"Cross-validation needs {4 * FOLDS} texts or more. Add texts, or give data.train_path.")

    def learnt_from(rows: pd.DataFrame, is_final: bool) -> Classifier:
        spare = replace(data, splits={"train": rows}, split="test")
        train, dev, _ = learning_splits(spare, seed)
        return learnt(spare, train, dev, is_final)

    held_out, hashes = list(folds(items, seed)), item_hashes(items)
    parts = [
        classify(learnt_from(items[~rows], False), items["text"][rows].tolist(), tally)
        .assign(constant=items["gold"][~rows].mode().min())
        .set_axis(items.index[rows])
        for rows in held_out
    ]
    # Groups go before copies, so a very common text may stand in another fold.
    seen = np.any([rows & np.isin(hashes, hashes[~rows]) for rows in held_out], axis=0)
    sources = [f"the other folds ({FOLDS}-fold stratified cross-validation)"]
    facts = {"cross_validated": True, "labels_only_in_test": []}
    return _Trial(learnt_from(items, True), pd.concat(parts), seen, sources, facts)
