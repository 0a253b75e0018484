"""The transformer encoder: reads vectors from the cache, and computes those that it lacks."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sepadan.encoders.base import Dense
from sepadan.encoders.cost import Cost
from sepadan.encoders.embedding_cache import EmbeddingCache, Entry
from sepadan.encoders.transformer.model import POOLINGS, PRECISIONS, Readout, Setup, open_model
from sepadan.errors import SepadanError, require_choice, require_flag, require_whole
from sepadan.progress import progress_bar

_SAVE_EVERY = 1_000  # texts; an interrupted run loses no more


class Transformer:
    def __init__(
        self,
        path: str,
        revision: str | None,
        pooling: str | None,
        layer: int | None,
        precision: str,
        prompt: str | None,
        max_length: int | None,
        trust_remote_code: bool,
        device: str = "auto",
    ) -> None:
        require_choice("encoder.pooling", pooling, (None, *POOLINGS))
        require_choice("encoder.precision", precision, PRECISIONS)
        require_choice("device", re.sub(r"^cuda:\d+$", "cuda", str(device)), ("auto", "cpu", "cuda", "mps"))
        require_flag("encoder.trust_remote_code", trust_remote_code)
        if layer is not None:
            require_whole("encoder.layer", layer)
        if max_length is not None:
            require_whole("encoder.max_length", max_length, least=3)
        self.path, self.revision, self.trust_remote_code = str(path), revision, trust_remote_code
        self.pooling, self.layer = pooling, layer
        self.precision, self.prompt, self.max_length, self.device = precision, prompt, max_length, device
        # The (layer, pooling) pairs that other jobs of the sweep will ask for. One pass serves them all.
        self.also_wanted: Sequence[tuple[int | None, str | None]] = ()
        self._computed = 0
        self._measured = False

    @cached_property
    def setup(self) -> Setup:
        model = open_model(self.path, self.revision and str(self.revision), self.trust_remote_code)
        if not model.depth and (self.layer or self.pooling or self.max_length):
            raise SepadanError(
                f"{self.path} has no transformer layers. Leave out encoder.layer, pooling and max_length."
            )
        if (self.layer or 0) > model.depth:
            raise SepadanError(f"encoder.layer={self.layer}, but {self.path} has layers 1 to {model.depth}.")
        if self.max_length and model.longest_input and self.max_length > model.longest_input:
            raise SepadanError(
                f"encoder.max_length={self.max_length}, but {self.path} takes at most {model.longest_input} tokens."
            )
        prompt = model.prompt if self.prompt is None else str(self.prompt)
        return Setup(model, self.precision, self.device, prompt, self.max_length or model.max_length)

    def encode(self, texts: list[str]) -> Dense:
        return np.array([entry.vector for entry in self._entries(texts)])

    def examine(self, texts: list[str]) -> dict[str, np.ndarray]:
        return {"truncated": np.array([entry.truncated for entry in self._entries(texts)])}

    def cost(self, texts: list[str]) -> Cost | None:
        """The measured rate in tokens, turned into sentences of these texts' length."""
        stored = self._cache(self._readout).get_cost()
        if stored is None:
            return None
        rate = stored["tokens"] / stored["seconds"] / np.mean([entry.tokens for entry in self._entries(texts)])
        return Cost(float(rate), stored["latency_ms"], stored["peak_memory_mb"], not self._measured)

    def facts(self) -> dict[str, Any]:
        model = self.setup.model
        return {
            "fingerprint": model.fingerprint,
            "model": self.path,
            "revision": model.revision,
            "backend": "native" if model.native else "sentence-transformers",
            "device": (self._cache(self._readout).get_cost() or {}).get("device"),
            "pooling": self._readout.pooling,
            "layer": self._readout.layer,
            "max_length": self.setup.max_length,
            "texts_computed": self._computed,
            "licence": model.licence,
            "size_mb": model.size_mb,
        }

    @property
    def _readout(self) -> Readout:
        return self._resolve(self.layer, self.pooling)

    def _resolve(self, layer: int | None, pooling: str | None) -> Readout:
        return Readout(layer or self.setup.model.depth, pooling or self.setup.model.pooling)

    def _cache(self, readout: Readout) -> EmbeddingCache:
        return EmbeddingCache(self.setup.model.converted.name, self.setup[1:], readout)

    def _entries(self, texts: list[str]) -> list[Entry]:
        found = self._cache(self._readout).get(texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            found |= self._compute(missing)
        return [found[text] for text in texts]

    def _compute(self, texts: list[str]) -> dict[str, Entry]:
        from sepadan.encoders.transformer.runner import runner_for

        depth = self.setup.model.depth
        others = [self._resolve(*wanted) for wanted in self.also_wanted if depth]
        readouts = sorted({self._readout, *(other for other in others if other.layer <= depth)})
        caches = [self._cache(readout) for readout in readouts]
        runner = runner_for(self.setup)
        own: dict[str, Entry] = {}
        unsaved: list[dict[str, Entry]] = [{} for _ in readouts]
        seconds, tokens, done = np.zeros(len(readouts)), 0, 0
        with runner.meter.watch(), progress_bar("encode", len(texts), "text") as bar:
            for batch in runner.run(texts, readouts):
                for entries, vectors in zip(unsaved, batch.vectors, strict=True):
                    entries.update(zip(batch.texts, map(Entry, vectors, batch.tokens, batch.truncated), strict=True))
                seconds += batch.seconds
                tokens += sum(batch.tokens)
                done += len(batch.texts)
                bar.update(len(batch.texts))
                if len(unsaved[0]) >= _SAVE_EVERY or done == len(texts):
                    own |= unsaved[readouts.index(self._readout)]
                    for cache, entries in zip(caches, unsaved, strict=True):
                        cache.put(entries)
                        entries.clear()
        self._computed += len(texts)

        # The longest pass so far is the best measurement, so a few new rows do not replace it.
        stale = [i for i, cache in enumerate(caches) if (cache.get_cost() or {"tokens": 0})["tokens"] < tokens]
        latencies = runner.latencies_ms(texts, readouts) if stale else []
        for i in stale:
            shared = {"tokens": tokens, "peak_memory_mb": runner.peak_memory_mb, "device": runner.device}
            caches[i].put_cost(shared | {"seconds": seconds[i], "latency_ms": latencies[i]})
            self._measured |= readouts[i] == self._readout
        return own
