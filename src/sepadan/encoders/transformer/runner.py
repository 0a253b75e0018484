"""Feeds texts to a back end in batches of equal token length, and times it."""

import contextlib
import itertools
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from sepadan.encoders.cost import MemoryMeter, typical_texts
from sepadan.encoders.transformer.model import LOADED, TOKENS, Readout, Setup, release_model
from sepadan.encoders.transformer.native import Native
from sepadan.encoders.transformer.reference import Reference
from sepadan.errors import SepadanError

# On a processor, a batch should stay in its cache.
_TOKENS_IN_A_BATCH = {"cpu": 320, "cuda": 16_384, "mps": 4_096}
_TEXTS_TOKENIZED_AT_ONCE = 20_000


@dataclass
class Batch:
    texts: list[str]
    tokens: list[int]
    truncated: list[bool]
    vectors: list[Any]  # for each readout, a flat vector for each text
    seconds: list[float]  # that each readout would have taken alone


def runner_for(setup: Setup) -> "Runner":
    if setup not in LOADED:
        release_model()
        LOADED[setup] = Runner(setup)
    return LOADED[setup]


def choose_device(device: str) -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        return next(name for name, present in available.items() if present)
    if not available[device.partition(":")[0]]:
        raise SepadanError(f"device={device} is not available to torch on this machine. Use device=auto or cpu.")
    return device


class Runner:
    def __init__(self, setup: Setup) -> None:
        self.device = choose_device(setup.device)
        self.budget = _TOKENS_IN_A_BATCH[self.device.partition(":")[0]]
        self.meter = MemoryMeter(keeps=True)
        self.backend: Native | Reference
        if not setup.model.native:
            from sentence_transformers import SentenceTransformer  # noqa: F401  (a library is not the model's memory)
        if self.device.startswith("cuda"):
            torch.cuda.reset_peak_memory_stats(self.device)
        with self.meter.watch():
            if setup.model.native and setup.max_length:
                self.backend = Native(
                    setup.model.converted, setup.precision, self.device, setup.prompt, setup.max_length
                )
            else:
                self.backend = Reference(setup, self.device)

    @property
    def peak_memory_mb(self) -> float:
        on_gpu = torch.cuda.max_memory_allocated(self.device) if self.device.startswith("cuda") else 0
        return float(self.meter.peak_mb + on_gpu / 1e6)

    def run(self, texts: Sequence[str], readouts: Sequence[Readout]) -> Iterator[Batch]:
        for start in range(0, len(texts), _TEXTS_TOKENIZED_AT_ONCE):
            yield from self._run_block(texts[start : start + _TEXTS_TOKENIZED_AT_ONCE], readouts)

    def latencies_ms(self, texts: Sequence[str], readouts: Sequence[Readout]) -> list[float]:
        times = [batch.seconds for text in typical_texts(texts) for batch in self.run([text], readouts)]
        return [1000 * statistics.median(column) for column in zip(*times, strict=True)]

    def _run_block(self, texts: Sequence[str], readouts: Sequence[Readout]) -> Iterator[Batch]:
        started = time.perf_counter()
        tokens, truncated = self.backend.tokenize(texts)
        tokenizing = (time.perf_counter() - started) / len(texts)
        plan = self._plan(tokens)

        def forward(rows: list[int]) -> list[Batch]:
            ids = [tokens[row] for row in rows]
            batch = Batch([texts[row] for row in rows], list(map(len, ids)), [truncated[row] for row in rows], [], [])
            if len(rows) == 1 or sum(batch.tokens) <= self.budget:
                started = time.perf_counter()
                with self._halving_the_budget_when_out_of_memory(batch), torch.inference_mode():
                    for readout, output in zip(readouts, self.backend.forward(batch.texts, ids, readouts), strict=True):
                        vectors = output.float().cpu().numpy()
                        batch.vectors.append(self._by_text(batch, vectors) if readout.pooling == TOKENS else vectors)
                        batch.seconds.append((time.perf_counter() - started) / streams + tokenizing * len(rows))
                    return [batch]
            return forward(rows[: len(rows) // 2]) + forward(rows[len(rows) // 2 :])

        # A batch for each core keeps the cores busier than all cores on one batch.
        cores = torch.get_num_threads()
        streams = cores if self.device == "cpu" and self.backend.name == "native" and len(plan) >= 2 * cores else 1
        pool = ThreadPoolExecutor(streams, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield from itertools.chain.from_iterable((pool.map if streams > 1 else map)(forward, plan))
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)

    def _by_text(self, batch: Batch, states: np.ndarray) -> list[np.ndarray]:
        spans = (np.concatenate(self.backend.spans(batch.texts)) - len(self.backend.prompt)).clip(0)
        rows = np.hstack([spans, states], dtype=np.float32)
        return [own.ravel() for own in np.split(rows, np.cumsum(batch.tokens)[:-1])]

    def _plan(self, tokens: list[list[int]]) -> list[list[int]]:
        """The rows of each batch, longest first."""
        plan: list[list[int]] = []
        size = last = 0
        for row in sorted(range(len(tokens)), key=lambda row: -len(tokens[row])):
            length = len(tokens[row])
            if not plan or size + length > self.budget or (length != last and not self.backend.mixes_lengths):
                plan.append([])
                size = 0
            plan[-1].append(row)
            size, last = size + length, length
        return plan

    @contextlib.contextmanager
    def _halving_the_budget_when_out_of_memory(self, batch: Batch) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            if "out of memory" not in str(error).lower():
                raise
            if len(batch.texts) == 1:
                raise SepadanError(
                    f"One text does not fit on {self.device}. Lower encoder.max_length, or use device=cpu."
                ) from None
            self.budget = sum(batch.tokens) // 2
