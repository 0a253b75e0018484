"""Runs one job of a sweep into MLflow. A launcher may call this in another process."""

import contextlib
import json
import os
import time
import traceback
from dataclasses import dataclass, field

from sepadan.cli.plan import Job, readouts_beside
from sepadan.data.dataset import Dataset
from sepadan.errors import SepadanError, Unreachable, explain, redact
from sepadan.evaluation import evaluate, job_key, load_data
from sepadan.progress import say
from sepadan.result import Result
from sepadan.spec import Spec
from sepadan.tracking.recording import Heading, recording
from sepadan.tracking.runs import has_finished
from sepadan.tracking.store import Store, StoreError


@dataclass
class Ending:
    name: str
    data_key: str | None = None
    error: str | None = None


@dataclass
class Worker:
    jobs: list[Job]
    command: str
    # Each data set is read once, and a source that is out of reach is tried once.
    _data: dict[str, Dataset | Exception] = field(default_factory=dict)
    _unreachable: dict[str, Unreachable] = field(default_factory=dict)

    def run(self, number: int) -> Ending:
        spec = self.jobs[number].spec
        name, started = f"{spec.run_name()} on {spec.data_name()}", time.perf_counter()
        say(f"[{number + 1}/{len(self.jobs)}] {name}")
        try:
            data_key, remarks = self._run(self.jobs[number])
        except Exception as error:
            if os.environ.get("HYDRA_FULL_ERROR") == "1":
                say(redact(traceback.format_exc()))
            self._remember(spec, error)
            say("  FAILED")
            return Ending(name, error=explain(error))
        say(f"  {'; '.join([*remarks, f'{time.perf_counter() - started:.1f} s'])}")
        return Ending(name, data_key)

    def _run(self, job: Job) -> tuple[str, list[str]]:
        spec = job.spec
        heading = Heading(spec.run_name(), spec.params(), spec.data_name())
        try:
            if isinstance(data := self._load(spec), Exception):
                raise data
            heading.experiment, heading.data_key = data.title, data.key
            spec = spec.for_data(data.kind)
            heading.params = spec.params()
            self._check_reachable(spec, "vectors", "encoder")
            encoder = spec.build("encoder")
            heading.job = job_key(spec, encoder, data)
        except Exception:
            with recording(heading):  # so that the failure shows in MLflow too
                raise
        with contextlib.suppress(StoreError):
            if spec.config["resume"] and has_finished(Store(), heading.job):
                return data.key, ["skipped, as it finished earlier"]
        if hasattr(encoder, "also_wanted"):
            encoder.also_wanted = readouts_beside(job, self.jobs)
        with recording(heading) as run:
            result = evaluate(spec, encoder, data, run.log)
            result.facts["command"] = self.command
            run.keep(result, spec.config)
        return data.key, _remarks(result)

    def _load(self, spec: Spec) -> Dataset | Exception:
        key = json.dumps(spec.params("data"))
        if key not in self._data:
            try:
                self._check_reachable(spec, "data")
                self._data[key] = data = load_data(spec)
                for note in data.notes:
                    say(f"  {note}")
            except (SepadanError, OSError) as error:
                self._data[key] = error
        return self._data[key]

    def _remember(self, spec: Spec, error: Exception) -> None:
        if isinstance(error, Unreachable):
            self._unreachable[_source(spec, error.group)] = error

    def _check_reachable(self, spec: Spec, *groups: str) -> None:
        for group in groups:
            if error := self._unreachable.get(_source(spec, group)):
                raise error


def _source(spec: Spec, group: str) -> str:
    keys = ("path", "url", "repo", "revision", "config", "language", "train_language", "train_path")
    return str([group, spec.names.get(group), *map(spec.config.get(group, {}).get, keys)])


def _remarks(result: Result) -> list[str]:
    facts = result.facts
    remarks = [
        f"{name} {result.metrics[name]:.4f}"
        for name in ("spearman", "pearson", "f1", "accuracy")
        if name in result.metrics
    ]
    if "coverage" in facts:
        remarks.append(f"{facts['coverage']:.1%} of words known")
    counted = {
        "empty_texts": "texts with no vector (they score 0)",
        "truncated_texts": "texts truncated",
        "words_not_utf8": "words in the vectors skipped as not UTF-8",
        "words_repeated": "repeated words in the vectors (the first row counts)",
    }
    remarks += [f"{meaning}: {facts[name]:,}" for name, meaning in counted.items() if facts.get(name)]
    if facts.get("collapsed"):
        remarks.append("COLLAPSED to one class")
    if facts.get("fitted_on"):
        remarks.append(f"fitted on {facts['fitted_on']}")
    if facts.get("texts_computed") == 0:
        remarks.append("vectors from the cache")
    return remarks
