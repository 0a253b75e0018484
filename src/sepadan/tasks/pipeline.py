"""An encoder with its post-processing and score: fitted on spare data, then applied to any pairs."""

import dataclasses
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sepadan.data.dataset import Dataset, distinct_texts
from sepadan.encoders import base
from sepadan.encoders.base import Dense, Vectors
from sepadan.encoders.cost import Cost, MemoryMeter, latency_ms
from sepadan.tasks.scores import row_dots

PAIRS_IN_A_BLOCK = 25_000  # bounds the memory that vectors take
_PAIRS_SCORED_AT_ONCE = 2_000


@dataclass
class Tally:
    """What encoding the evaluated texts showed and cost."""

    counts: Counter[str] = field(default_factory=Counter)
    unknown_words: Counter[str] = field(default_factory=Counter)
    unknown_share: list[Dense] = field(default_factory=list)
    meter: MemoryMeter = field(default_factory=MemoryMeter)
    seconds: float = 0.0
    dimensions: int | None = None
    texts: list[str] = field(default_factory=list)  # those of the first block


@dataclass
class Pipeline:
    encoder: Any
    score: Any
    post: Any = None
    corpus: list[str] | None = None
    fitted_on: str | None = None

    def fit(self, data: Dataset) -> None:
        """Sees the corpus, train or dev, and never the evaluated split."""
        split = data.spare_split("train", "dev")
        learns = base.learns(self.encoder)
        texts = self.corpus or (distinct_texts(data.splits[split]) if split and learns else [])
        if learns:
            self.encoder.fit(texts)
        self.fitted_on = ("corpus" if self.corpus else split or "nothing") if learns else None
        if hasattr(self.encoder, "facts"):
            self.fitted_on = self.encoder.facts().get("fitted_on", self.fitted_on)

    def predict(self, pairs: pd.DataFrame, tally: Tally | None = None) -> Dense:
        starts = range(0, len(pairs), PAIRS_IN_A_BLOCK)
        return np.concatenate([self._predict(pairs.iloc[s : s + PAIRS_IN_A_BLOCK], tally) for s in starts])

    def describe(self, tally: Tally) -> dict[str, Any]:
        facts = self.encoder.facts() if hasattr(self.encoder, "facts") else {}
        counts = tally.counts
        facts |= {"fitted_on": self.fitted_on, "dimensions": tally.dimensions, "empty_texts": counts["empty"]}
        if "truncated" in counts:
            facts["truncated_texts"] = counts["truncated"]
        if "words" in counts:
            facts["coverage"] = 1 - counts["unknown"] / max(counts["words"], 1)
            facts["unknown_words"] = tally.unknown_words.most_common(30)
        if hasattr(self.encoder, "cost"):
            cost = self.encoder.cost(tally.texts)
        else:
            latency = latency_ms(self.encoder.encode, tally.texts)
            cost = Cost(counts["texts"] / max(tally.seconds, 1e-9), latency, tally.meter.peak_mb)
        return facts | (dataclasses.asdict(cost) if cost else {})

    def _predict(self, pairs: pd.DataFrame, tally: Tally | None) -> Dense:
        codes, distinct = pd.factorize(pd.concat([pairs["text_1"], pairs["text_2"]]))
        texts, sides = distinct.tolist(), codes.reshape(2, -1)
        vectors = self._encode_and_count(texts, sides, tally) if tally else base.encode(self.encoder, texts)
        steps = np.array_split(sides, len(pairs) // _PAIRS_SCORED_AT_ONCE + 1, axis=1)
        return np.concatenate([self.score(vectors[first], vectors[second]) for first, second in steps])

    def _encode_and_count(self, texts: list[str], sides: np.ndarray, tally: Tally) -> Vectors:
        with tally.meter.watch():
            started = time.perf_counter()
            vectors = base.encode(self.encoder, texts)
            tally.seconds += time.perf_counter() - started
        tally.texts = tally.texts or texts
        tally.dimensions = vectors.shape[1] if isinstance(vectors, np.ndarray) else None
        found = self.encoder.examine(texts) if hasattr(self.encoder, "examine") else {}
        tally.unknown_words.update(found.pop("unknown_words", {}))
        tally.counts.update({name: int(values.sum()) for name, values in found.items()})
        tally.counts.update(texts=len(texts), empty=int((row_dots(vectors, vectors) == 0).sum()))
        if "words" in found:
            words = np.maximum(found["words"][sides].sum(axis=0), 1)
            tally.unknown_share.append(found["unknown"][sides].sum(axis=0) / words)
        return vectors
