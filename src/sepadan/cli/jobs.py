"""Runs one job of a sweep into MLflow. A launcher may call this in another process."""

import json
import os
import time
import traceback
from dataclasses import dataclass, field

from hydra.core.hydra_config import HydraConfig

from sepadan.cli.plan import Job, readouts_beside
from sepadan.data.dataset import Dataset
from sepadan.errors import SepadanError, Unreachable, explain
from sepadan.evaluation import evaluate, load_data
from sepadan.progress import say
from sepadan.result import Result
from sepadan.spec import Spec
from sepadan.tracking.runs import log_result, open_run
from sepadan.tracking.store import Store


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

    def __call__(self, _config: object) -> Ending:
        """The form in which a Hydra launcher calls a job."""
        return self.run(int(HydraConfig.get().job.num))

    def run(self, number: int) -> Ending:
        spec = self.jobs[number].spec
        name, started = spec.run_name(), time.perf_counter()
        say(f"[{number + 1}/{len(self.jobs)}] {name} on {spec.data_name()}")
        try:
            result = self._run(self.jobs[number])
        except Exception as error:
            if os.environ.get("HYDRA_FULL_ERROR") == "1":
                traceback.print_exc()
            say("  FAILED")
            return Ending(f"{name} on {spec.data_name()}", error=explain(error))
        say(f"  {'; '.join([*_remarks(result), f'{time.perf_counter() - started:.1f} s'])}")
        return Ending(name, result.data_key)

    def _run(self, job: Job) -> Result:
        spec, store = job.spec, Store()
        data = self._load(spec)
        title, key = (data.title, data.key) if isinstance(data, Dataset) else (spec.data_name(), None)
        with open_run(store, spec.run_name(), spec.params(), title, key) as run_id:
            if isinstance(data, Exception):
                raise data
            result = self._evaluate(job, data)
            result.facts["command"] = self.command
            log_result(store, run_id, result, spec.config)
        return result

    def _load(self, spec: Spec) -> Dataset | Exception:
        key = json.dumps(spec.params("data"))
        if key not in self._data:
            try:
                self._check_reachable(spec, "data")
                self._data[key] = data = load_data(spec)
                for note in data.notes:
                    say(f"  {note}")
            except (SepadanError, OSError) as error:
                self._remember(spec, error)
                self._data[key] = error
        return self._data[key]

    def _evaluate(self, job: Job, data: Dataset) -> Result:
        self._check_reachable(job.spec, "vectors", "encoder")
        encoder = job.spec.build("encoder")
        if hasattr(encoder, "also_wanted"):
            encoder.also_wanted = readouts_beside(job, self.jobs)
        try:
            return evaluate(job.spec, encoder, data)
        except SepadanError as error:
            self._remember(job.spec, error)
            raise

    def _remember(self, spec: Spec, error: Exception) -> None:
        if isinstance(error, Unreachable):
            self._unreachable[_source(spec, error.group)] = error

    def _check_reachable(self, spec: Spec, *groups: str) -> None:
        for group in groups:
            if error := self._unreachable.get(_source(spec, group)):
                raise error


def _source(spec: Spec, group: str) -> str:
    return str(
        [
            group,
            spec.names.get(group),
            *map(spec.config.get(group, {}).get, ("path", "url", "repo", "revision")),
        ]
    )


def _remarks(result: Result) -> list[str]:
    facts = result.facts
    remarks = [f"{name} {result.metrics[name]:.4f}" for name in ("spearman", "pearson") if name in result.metrics]
    if "coverage" in facts:
        remarks.append(f"{facts['coverage']:.1%} of words known")
    counted = {
        "empty_texts": "texts with no vector (they score 0)",
        "truncated_texts": "texts truncated",
        "words_not_utf8": "words in the vectors skipped as not UTF-8",
        "words_repeated": "repeated words in the vectors (the first row counts)",
    }
    remarks += [f"{meaning}: {facts[name]:,}" for name, meaning in counted.items() if facts.get(name)]
    if facts.get("fitted_on"):
        remarks.append(f"fitted on {facts['fitted_on']}")
    if facts.get("texts_computed") == 0:
        remarks.append("vectors from the cache")
    return remarks
