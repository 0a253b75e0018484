"""What the classification tasks share: splits or folds, translation, and the account of what was seen."""

import dataclasses
from collections.abc import Callable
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
    original, data = data, translation.apply(data)
    items, tally = data.pairs, Tally()

    def learnt(spare: Dataset, is_final: bool) -> Classifier:
        if fit_pipeline:
            pipeline.fit(spare, seed)
        return learn(*learning_splits(spare, seed)[:2], is_final)

    versions = [original.pairs, *(pd.DataFrame({"text": texts}) for texts in data.translations.values())]
    if data.spare_split("train"):
        train, dev, sources = learning_splits(data, seed)
        classifier = learnt(data, True)
        found = classify(classifier, items["text"].tolist(), tally).assign(constant=train["gold"].mode().min())
        learnt_from = pd.concat([original.splits[name] for name in ("train", "dev") if original.spare_split(name)])
        seen = np.any([np.isin(item_hashes(version), item_hashes(learnt_from)) for version in versions], axis=0)
    else:
        if select:
            raise SepadanError("select=dev needs a train split beside the evaluated one. Add one, or leave select out.")
        if len(items) < 4 * FOLDS:
            raise SepadanError(f"Cross-validation needs {4 * FOLDS} texts or more. Add texts, or give data.train_path.")

        def only(rows: pd.DataFrame) -> Dataset:
            return dataclasses.replace(data, splits={"train": rows}, split="test")

        parts = [
            classify(learnt(only(items[~rows]), False), items["text"][rows].tolist(), tally)
            .assign(constant=items["gold"][~rows].mode().min())
            .set_axis(items.index[rows])
            for rows in folds(items, seed)
        ]
        found, classifier, train = pd.concat(parts), learnt(only(items), True), items
        sources, hashes = [f"the other folds ({FOLDS}-fold stratified cross-validation)"], item_hashes(items)
        # Groups go before copies, so a copy may stand in another fold.
        seen = np.any([rows & np.isin(hashes, hashes[~rows]) for rows in folds(items, seed)], axis=0)
        learnt_from = items.iloc[:0]
    predictions = original.pairs.assign(**found)
    if translation.changes_test:
        predictions["translated"] = items["text"]
    if (seen := seen | np.any(list(map(pipeline.seen, versions)), axis=0)).any():
        predictions["seen"] = seen
    pipeline.sources = [source for source in pipeline.sources if source not in ("train", "dev")] + sources
    facts: dict[str, Any] = classifier.facts(tally) | translation.facts | {"fitted_on": pipeline.fitted_on}
    facts |= {"cross_validated": not data.spare_split("train"), "collapsed": predictions["predicted"].nunique() == 1}
    # For `sepadan score` to check itself against; the predictions may come from the folds' models.
    facts["first_confidences"] = classify(classifier, items["text"].head(8).tolist())["confidence"].tolist()
    if len(learnt_from):
        unseen = [version["text"][~seen].tolist() for version in versions]
        facts["near_copies"] = near_copies(unseen, learnt_from["text"].tolist())
    facts["rare_labels"] = sorted(label for label, count in items["gold"].value_counts().items() if count < _RARE)
    facts["labels_only_in_test"] = sorted(set(items["gold"]) - set(train["gold"]))
    if len(facts["labels_only_in_test"]) == items["gold"].nunique():
        raise SepadanError(
            f"No evaluated label ({', '.join(facts['labels_only_in_test'][:5])}) is among the training labels "
            f"({', '.join(classifier.labels[:5])}). Labels are matched by name, so rename them in one of the files."
        )
    chosen = dev.reset_index(drop=True).assign(**classify(classifier, dev["text"].tolist())) if select else None
    return Outcome(predictions, facts, dev=chosen, fitted=classifier.state())
