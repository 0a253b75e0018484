"""One MLflow run for each job, and the stored runs as results again."""

import contextlib
import io
import json
import tempfile
import time
import traceback
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from PIL import Image

from sepadan.cache import digest
from sepadan.errors import SepadanError, brief, redact, unknown
from sepadan.progress import say
from sepadan.report.figures import run_scatter
from sepadan.result import FORMAT, Result
from sepadan.tracking.store import DATA_KEY, Store, leaderboard_link

_TWIN = "sepadan.twin"
# Facts that are logged as metrics. The others are logged as params.
_MEASURED = (
    *("left_out", "duplicates", "coverage", "empty_texts", "truncated_texts", "texts_computed", "dimensions"),
    *("sentences_per_second", "latency_ms", "peak_memory_mb", "size_mb"),
)


@contextlib.contextmanager
def open_run(store: Store, name: str, params: Mapping[str, str], title: str, data_key: str | None) -> Iterator[str]:
    """A run that ends FINISHED, FAILED or KILLED with the block."""
    experiment = store.experiment(title, data_key)
    run_id = store.client.create_run(experiment, run_name=name[:250]).info.run_id
    try:
        store.client.log_batch(run_id, params=[Param(key, value[:6000]) for key, value in params.items()])
        yield run_id
    except Exception as error:
        with contextlib.suppress(Exception):  # the job's own error is the one to show
            store.client.set_terminated(run_id, "FAILED")
            store.client.set_tag(run_id, "mlflow.note.content", redact(str(error))[:4000])
            if not isinstance(error, SepadanError):
                store.client.log_text(run_id, redact(traceback.format_exc()), "traceback.txt")
        raise
    except BaseException:
        store.client.set_terminated(run_id, "KILLED")
        raise
    store.client.set_terminated(run_id, "FINISHED")


def log_result(store: Store, run_id: str, result: Result, config: Mapping[str, Any]) -> None:
    client, facts, now = store.client, result.facts, int(time.time() * 1000)
    measured = {name: facts[name] for name in _MEASURED if facts.get(name) is not None}
    if facts.get("measured_earlier") is not None:
        measured["cost_measured_earlier"] = facts["measured_earlier"]
    found = {
        k: v
        for k, v in facts.items()
        if isinstance(v, str | int) and k not in (*_MEASURED, "measured_earlier", "data_title", "data_key")
    }
    found = {f"used.{key}": value for key, value in found.items()} | {
        f"version.{k}": v for k, v in facts["versions"].items()
    }
    tags = {"sepadan.format": str(FORMAT), DATA_KEY: result.data_key}
    tags[_TWIN] = digest(result.data_key, result.variant, result.params["seed"])
    picture = run_scatter(result)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        result.save(folder)
        (folder / "config.yaml").write_text(
            redact(yaml.safe_dump(dict(config), allow_unicode=True, sort_keys=False)), encoding="utf-8"
        )
        (folder / "scatter.png").write_bytes(picture)
        client.log_artifacts(run_id, name)
    client.log_image(run_id, Image.open(io.BytesIO(picture)), key="scatter", synchronous=True)
    source = json.dumps({"split": facts["split"]})
    client.log_inputs(
        run_id,
        [DatasetInput(Dataset(facts["data_name"][:200], facts["data_fingerprint"], "code", source), [])],
    )
    client.log_batch(
        run_id,
        metrics=[Metric(key, float(value), now, 0) for key, value in (result.metrics | measured).items()],
        params=[Param(key, str(value)[:6000]) for key, value in found.items()],
        tags=[RunTag(*tag) for tag in tags.items()],
    )
    result.run_id = run_id


def finished_runs(store: Store) -> list[Any]:
    """Oldest first."""
    experiments = [experiment.experiment_id for experiment in store.experiments()]
    runs = (
        store.all_pages(store.client.search_runs, experiments, "attributes.status = 'FINISHED'") if experiments else []
    )
    return sorted((run for run in runs if _TWIN in run.data.tags), key=lambda run: run.info.start_time)


def choose_runs(runs: list[Any], names: Collection[str]) -> list[Any]:
    """The runs that have one of these names, or whose id begins with one."""

    def matches(run: Any, name: str) -> bool:
        return run.info.run_name == name or (len(name) >= 6 and run.info.run_id.startswith(name))

    for name in names:
        if not any(matches(run, name) for run in runs):
            raise unknown("finished run", name, dict.fromkeys(run.info.run_name for run in runs))
    return [run for run in runs if any(matches(run, name) for name in names)]


def load_results(store: Store, runs: list[Any]) -> list[Result]:
    """A repeated run replaces its twin, so the twin is not even read."""
    newest = {run.data.tags[_TWIN]: run.info.run_id for run in runs}
    results = []
    for run_id in [run.info.run_id for run in runs if run.info.run_id in newest.values()]:
        with tempfile.TemporaryDirectory() as folder:
            try:
                for artifact in store.client.list_artifacts(run_id):
                    if artifact.path.endswith((".json", ".parquet")):
                        store.client.download_artifacts(run_id, artifact.path, folder)
                results.append(Result.load(Path(folder), run_id))
            except (OSError, ValueError) as error:
                say(f"Run {run_id} is left out: its files are missing or damaged ({brief(error)}). Run it again.")
    return results


def attach_report(store: Store, runs: list[Any], page: Path) -> None:
    """Stores the page with each experiment's newest run, and links to it from the experiment's description."""
    for experiment, run_id in {run.info.experiment_id: run.info.run_id for run in runs}.items():
        store.client.log_artifact(run_id, str(page))
        report = f"#/experiments/{experiment}/runs/{run_id}/artifacts/{page.name}"
        links = f"[Report]({report}) · [Leaderboard]({leaderboard_link(experiment)})"
        lines = store.client.get_experiment(experiment).tags.get("mlflow.note.content", "").splitlines()
        written_by_user = [line for line in lines if not line.startswith("[Report](#/experiments/")]
        store.client.set_experiment_tag(experiment, "mlflow.note.content", "\n".join([links, *written_by_user]))
