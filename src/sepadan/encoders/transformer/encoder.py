"""The transformer encoder: reads vectors from the cache, and computes those that it lacks."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sepadan.encoders.base import Dense
from sepadan.encoders.cost import Cost, measured_cost
from sepadan.encoders.embedding_cache import EmbeddingCache, Entry
from sepadan.encoders.tokens import TEXTS_IN_A_BLOCK, OwnPooling, Tokens, from_spans
from sepadan.encoders.transformer.model import POOLINGS, PRECISIONS, TOKENS, Readout, Setup, open_model, training_record
from sepadan.errors import SepadanError, require_choice, require_flag, require_whole
from sepadan.liveness import others_are_working
from sepadan.progress import progress_bar

if TYPE_CHECKING:
    from sepadan.encoders.transformer.static import Static

_LONGEST_IN_TRAINING = 128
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
        pool_with: Any = None,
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
        self._own_pooling = OwnPooling(pool_with) if pool_with else None
        self._last: tuple[list[str] | None, list[Entry]] = (None, [])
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
        if not model.depth and model.native and self.precision != "float32":
            raise SepadanError(
                f"{self.path} is a static model, which gains nothing by encoder.precision. Leave it out."
            )
        prompt = model.prompt if self.prompt is None else str(self.prompt)
        return Setup(model, self.precision, self.device, prompt, self.max_length or model.max_length)

    def encode(self, texts: list[str]) -> Dense:
        if self._own_pooling:
            return self._own_pooling(self.token_vectors, texts)
        return self._static.encode(texts) if self._static else np.array([e.vector for e in self._entries(texts)])

    def token_vectors(self, texts: list[str]) -> list[Tokens]:
        if self._static:
            return self._static.token_vectors(texts)
        if not self.setup.model.depth:
            raise SepadanError(f"{self.path} has no token vectors. Use score=cosine, and no encoder.pool_with.")
        entries = self._entries(texts, Readout(self._readout.layer, TOKENS))
        tables = [entry.vector.reshape(entry.tokens, -1) for entry in entries]
        return [from_spans(t, r[:, :2].astype(int).tolist(), r[:, 2:]) for t, r in zip(texts, tables, strict=True)]

    @property
    def training_length(self) -> int:
        """In tokens. Memory grows with it, so it is short unless encoder.max_length asks for more."""
        return self.max_length or min(self.setup.max_length or _LONGEST_IN_TRAINING, _LONGEST_IN_TRAINING)

    def with_model(self, path: str, revision: str | None) -> "Transformer":
        """Another model, to be trained under this one's limits. Trust in one model's code does not carry over."""
        return Transformer(path, revision, None, None, self.precision, None, self.max_length, False, None, self.device)

    def require_whole_network(self) -> None:
        if self.layer or self._own_pooling or self.pooling == "first_last":
            raise SepadanError("Training uses the last layer. Leave out encoder.layer, pool_with and first_last.")

    def trained_on(self, strictly: bool = False) -> np.ndarray:
        record = training_record(self.setup.model.source)
        items = record.get("learnt_from", []) + ([] if strictly else record.get("stopped_on", []))
        return np.array([int(item, 16) for item in items], np.uint64)

    def examine(self, texts: list[str]) -> dict[str, np.ndarray]:
        return {} if self._static else {"truncated": np.array([entry.truncated for entry in self._each(texts)])}

    def cost(self, texts: list[str]) -> Cost | None:
        """The measured rate in tokens, turned into sentences of these texts' length."""
        if self._static:
            return measured_cost(self.encode, texts)
        stored = self._cache(self._readout).get_cost()
        if stored is None:
            return None
        rate = stored["tokens"] / stored["seconds"] / np.mean([entry.tokens for entry in self._each(texts)])
        return Cost(
            float(rate), stored["latency_ms"], stored["peak_memory_mb"], not self._measured, stored["contended"]
        )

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
            "texts_computed": None if self._static else self._computed,
            "licence": model.licence,
            "size_mb": model.size_mb,
        }

    @cached_property
    def _static(self) -> "Static | None":
        model = self.setup.model
        if model.depth or not model.native:
            return None
        from sepadan.encoders.transformer.static import Static

        return Static(model.converted, self.setup.prompt)

    @property
    def _readout(self) -> Readout:
        return self._resolve(self.layer, TOKENS if self._own_pooling else self.pooling)

    def _resolve(self, layer: int | None, pooling: str | None) -> Readout:
        return Readout(layer or self.setup.model.depth, pooling or self.setup.model.pooling)

    def _cache(self, readout: Readout) -> EmbeddingCache:
        return EmbeddingCache(self.setup.model.converted.name, self.setup[1:], readout)

    def _each(self, texts: list[str]) -> Iterator[Entry]:
        size = TEXTS_IN_A_BLOCK if self._own_pooling else len(texts)
        return (entry for at in range(0, len(texts), size) for entry in self._entries(texts[at : at + size]))

    def _entries(self, texts: list[str], wanted: Readout | None = None) -> list[Entry]:
        if not wanted and texts == self._last[0]:  # encode, examine and cost ask in turn
            return self._last[1]
        found = self._cache(wanted or self._readout).get(texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            found |= self._compute(missing, wanted or self._readout)
        entries = [found[text] for text in texts]
        self._last = self._last if wanted else (list(texts), entries)
        return entries

    def _compute(self, texts: list[str], wanted: Readout) -> dict[str, Entry]:
        from sepadan.encoders.transformer.runner import runner_for

        depth = self.setup.model.depth
        others = [self._resolve(*wanted) for wanted in self.also_wanted if depth]
        readouts = sorted({self._readout, wanted, *(other for other in others if other.layer <= depth)})
        caches = [self._cache(readout) for readout in readouts]
        runner = runner_for(self.setup)
        own: dict[str, Entry] = {}
        unsaved: list[dict[str, Entry]] = [{} for _ in readouts]
        seconds, tokens, done, contended = np.zeros(len(readouts)), 0, 0, others_are_working()
        with runner.meter.watch(), progress_bar("encode", len(texts), "text") as bar:
            for batch in runner.run(texts, readouts):
                for entries, vectors in zip(unsaved, batch.vectors, strict=True):
                    entries.update(zip(batch.texts, map(Entry, vectors, batch.tokens, batch.truncated), strict=True))
                seconds += batch.seconds
                tokens += sum(batch.tokens)
                done += len(batch.texts)
                bar.update(len(batch.texts))
                if len(unsaved[0]) >= _SAVE_EVERY or done == len(texts):
                    own |= unsaved[readouts.index(wanted)]
                    for cache, entries in zip(caches, unsaved, strict=True):
                        cache.put(entries)
                        entries.clear()
        self._computed += len(texts)

        # The longest pass so far is the best measurement, so a few new rows do not replace it.
        contended = contended or others_are_working()
        stored = [cache.get_cost() or {"tokens": 0, "contended": True} for cache in caches]
        stale = [
            i for i, cost in enumerate(stored) if (not cost["contended"], cost["tokens"]) < (not contended, tokens)
        ]
        latencies = runner.latencies_ms(texts, readouts) if stale else []
        for i in stale:
            shared = {
                "tokens": tokens,
                "peak_memory_mb": runner.peak_memory_mb,
                "device": runner.device,
                "contended": contended,
            }
            caches[i].put_cost(shared | {"seconds": seconds[i], "latency_ms": latencies[i]})
            self._measured |= readouts[i] == self._readout
        return own
