"""Measures what an encoder costs in time and memory."""

import contextlib
import ctypes
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import psutil

from sepadan.liveness import others_are_working


@dataclass
class Cost:
    sentences_per_second: float
    latency_ms: float
    peak_memory_mb: float
    measured_earlier: bool = False
    contended: bool = field(default_factory=others_are_working)  # other jobs shared the machine


class MemoryMeter:
    """How far the process grows inside the watched sections. What happens between them is not counted.

    With `keeps`, what one section leaves in memory, such as a loaded model, counts in the later ones too.
    """

    def __init__(self, keeps: bool = False) -> None:
        self.keeps = keeps
        self.peak_mb = 0.0
        self._held = 0

    @contextlib.contextmanager
    def watch(self) -> Iterator[None]:
        process, done = psutil.Process(), threading.Event()
        _release_free_memory()
        before = highest = process.memory_info().rss

        def sample() -> None:
            nonlocal highest
            while not done.wait(0.02):
                highest = max(highest, process.memory_info().rss)

        sampler = threading.Thread(target=sample, daemon=True)
        sampler.start()
        try:
            yield
        finally:
            done.set()
            sampler.join()
        highest = max(highest, process.memory_info().rss)
        self.peak_mb = max(self.peak_mb, (self._held + highest - before) / 1e6)
        _release_free_memory()
        self._held += max(0, process.memory_info().rss - before) if self.keeps else 0


def _release_free_memory() -> None:
    # Otherwise a job would grow unseen into the heap that an earlier job freed.
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # musl has no such call
            ctypes.CDLL(None).malloc_trim(0)


def typical_texts(texts: Sequence[str], count: int = 3) -> list[str]:
    """A few texts of median length, on which to measure latency."""
    sample = sorted(texts[:1000], key=len)
    start = max(0, (len(sample) - count) // 2)
    return sample[start : start + count]


def latency_ms(encode: Callable[[list[str]], object], texts: Sequence[str]) -> float:
    times = []
    for text in typical_texts(texts):
        start = time.perf_counter()
        encode([text])
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def measured_cost(encode: Callable[[list[str]], object], texts: list[str]) -> Cost:
    """By encoding the texts once more, which suits only a very fast encoder."""
    meter = MemoryMeter()
    with meter.watch():
        started = time.perf_counter()
        encode(texts)
        seconds = time.perf_counter() - started
    return Cost(len(texts) / seconds, latency_ms(encode, texts), meter.peak_mb)
