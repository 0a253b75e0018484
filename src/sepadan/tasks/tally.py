"""What encoding the evaluated texts showed and cost."""

import dataclasses
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sepadan.encoders import base
from sepadan.encoders.base import Dense, Vectors
from sepadan.encoders.cost import Cost, MemoryMeter, latency_ms
from sepadan.tasks.scores import row_dots


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    unknown_words: Counter[str] = field(default_factory=Counter)
    unknown_share: list[Dense] = field(default_factory=list)
    meter: MemoryMeter = field(default_factory=MemoryMeter)
    seconds: float = 0.0
    matching_seconds: float = 0.0  # of a score that looks at words, which can cost more than encoding them
    dimensions: int | None = None
    texts: list[str] = field(default_factory=list)  # those of the first block

    def encode(self, encoder: Any, texts: list[str], sides: np.ndarray) -> Vectors:
        with self.meter.watch():
            started = time.perf_counter()
            vectors = base.encode(encoder, texts)
            self.seconds += time.perf_counter() - started
        self.texts = self.texts or texts
        self.dimensions = vectors.shape[1] if isinstance(vectors, np.ndarray) else None
        found = encoder.examine(texts) if hasattr(encoder, "examine") else {}
        self.unknown_words.update(found.pop("unknown_words", {}))
        self.counts.update({name: int(values.sum()) for name, values in found.items()})
        self.counts.update(texts=len(texts), empty=int((row_dots(vectors, vectors) == 0).sum()))
        if "words" in found:
            words = np.maximum(found["words"][sides].sum(axis=0), 1)
            self.unknown_share.append(found["unknown"][sides].sum(axis=0) / words)
        return vectors

    def facts(self, encoder: Any) -> dict[str, Any]:
        counts = self.counts
        facts: dict[str, Any] = {"dimensions": self.dimensions, "empty_texts": counts["empty"]}
        if "truncated" in counts:
            facts["truncated_texts"] = counts["truncated"]
        if "words" in counts:
            facts["coverage"] = 1 - counts["unknown"] / max(counts["words"], 1)
            facts["unknown_words"] = self.unknown_words.most_common(30)
        if hasattr(encoder, "cost"):
            cost = encoder.cost(self.texts)
        else:
            latency = latency_ms(encoder.encode, self.texts)
            cost = Cost(counts["texts"] / max(self.seconds, 1e-9), latency, self.meter.peak_mb)
        if cost and self.matching_seconds:
            cost.sentences_per_second = 1 / (1 / cost.sentences_per_second + self.matching_seconds / counts["texts"])
        return facts | (dataclasses.asdict(cost) if cost else {})
