"""A logistic regression on a frozen encoder."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from sepadan.data.dataset import Dataset
from sepadan.encoders.base import Dense, Vectors
from sepadan.encoders.lexical import CharacterNgrams
from sepadan.encoders.state import State, nest, pack, part_of, unpack
from sepadan.errors import require_flag
from sepadan.tasks.classification import labels_of, macro_f1, run_classifier
from sepadan.tasks.outcome import Outcome
from sepadan.tasks.pipeline import Pipeline
from sepadan.tasks.scores import row_dots
from sepadan.tasks.tally import Tally
from sepadan.tasks.translation import Translation

INVERSE_PENALTIES = (0.3, 1, 3, 10, 30, 100)  # scikit-learn's C, on features of unit spread


class Probe:
    def __init__(self, ngrams: bool = False, **translation: Any) -> None:
        require_flag("task.ngrams", ngrams)
        self.ngrams, self.translation = ngrams, Translation(**translation)

    def run(self, pipeline: Pipeline, data: Dataset, seed: int = 0, select: str | None = None) -> Outcome:
        def learn(train: pd.DataFrame, dev: pd.DataFrame, _: bool) -> Regression:
            return Regression(pipeline, self.ngrams).learn(train, dev)

        return run_classifier(learn, pipeline, data, self.translation, seed, select)

    def restore(self, pipeline: Pipeline, state: State, facts: dict[str, Any]) -> "Regression":
        pipeline.restore(part_of(state, "pipeline"))
        regression = Regression(pipeline, self.ngrams)
        regression.labels, regression.arrays = unpack(state["labels"]), part_of(state, "regression")
        if regression.ngrams:
            regression.ngrams.restore(part_of(state, "ngrams"))
        return regression


class Regression:
    def __init__(self, pipeline: Pipeline, ngrams: bool) -> None:
        self.pipeline, self.ngrams = pipeline, CharacterNgrams(2, 4) if ngrams else None
        self.labels: list[str] = []
        self.arrays: State = {}

    def learn(self, train: pd.DataFrame, dev: pd.DataFrame) -> "Regression":
        """The penalty is the one with the best macro F1 on dev; of equals, the strongest."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        self.labels = labels_of(train)
        if self.ngrams:
            self.ngrams.fit(train["text"].tolist())
        x, on_dev = (self._features(frame["text"].tolist()) for frame in (train, dev))
        model, best = LogisticRegression(max_iter=500, warm_start=True), -1.0
        for inverse_penalty in INVERSE_PENALTIES:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.set_params(C=inverse_penalty).fit(x, train["gold"].tolist())
            if (merit := macro_f1(dev["gold"], model.predict(on_dev))) > best:
                best = merit
                found = {"weights": model.coef_.T, "bias": model.intercept_, "inverse_penalty": inverse_penalty}
                self.arrays |= {name: np.array(value) for name, value in found.items()}
        return self

    def probabilities(self, texts: list[str], tally: Tally | None = None) -> Dense:
        blocks = (self._features(texts[at : at + 20_000], tally) for at in range(0, len(texts), 20_000))
        scores = np.vstack([block @ self.arrays["weights"] + self.arrays["bias"] for block in blocks])
        return special.softmax(np.hstack([0 * scores, scores]) if len(self.labels) == 2 else scores, axis=1)

    def facts(self, tally: Tally) -> dict[str, Any]:
        return self.pipeline.describe(tally) | {"inverse_penalty": f"{self.arrays['inverse_penalty']:g}"}

    def state(self) -> State:
        own = {f"regression.{name}": array for name, array in self.arrays.items()}
        return own | nest(pipeline=self.pipeline, ngrams=self.ngrams) | {"labels": pack(self.labels)}

    def _features(self, texts: list[str], tally: Tally | None = None) -> Vectors:
        """Each part has rows of unit length. The first call, on train, fixes the columns and the centre."""
        parts = [self.pipeline.vectors(texts, tally), *([self.ngrams.encode(texts)] if self.ngrams else [])]
        parts = [self._scaled(part, number) for number, part in enumerate(parts)]
        return parts[0] if len(parts) == 1 else sparse.hstack(list(map(sparse.csr_array, parts)), "csr")

    def _scaled(self, vectors: Vectors, number: int) -> Vectors:
        lengths = np.sqrt(row_dots(vectors, vectors)).clip(1e-12)
        if sparse.issparse(vectors):
            known = self.arrays.setdefault(f"columns_{number}", np.unique(vectors.indices))
            at = np.searchsorted(known, vectors.indices).clip(max=len(known) - 1)
            values = vectors.data * (known[at] == vectors.indices) / np.repeat(lengths, np.diff(vectors.indptr))
            places = (at.astype(np.int32), vectors.indptr.astype(np.int32))
            return sparse.csr_array((values, *places), (len(lengths), len(known)))
        # Raw models crowd their vectors together, and would otherwise need quite another penalty.
        centred = (unit := vectors / lengths[:, None]) - self.arrays.setdefault("centre", unit.mean(axis=0))
        return centred / self.arrays.setdefault("spread", np.sqrt(np.mean(row_dots(centred, centred))).clip(1e-9))
