"""The stored runs, as results again."""

import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sepadan.errors import SepadanError, brief, unknown
from sepadan.progress import say
from sepadan.result import Result
from sepadan.tracking.store import Store, leaderboard_link

TWIN = "sepadan.twin"  # equal for runs of which the newest replaces the others
JOB = "sepadan.job"  # equal for runs with the same settings, data and model content


def finished_runs(store: Store) -> list[Any]:
    """Oldest first."""
    return store.runs(f"attributes.status = 'FINISHED' and tags.`{TWIN}` != ''")


def has_finished(store: Store, job: str) -> bool:
    """And has not been replaced by a twin since."""
    same = store.runs(f"attributes.status = 'FINISHED' and tags.`{JOB}` = '{job}'")
    twins = same and store.runs(f"attributes.status = 'FINISHED' and tags.`{TWIN}` = '{same[-1].data.tags[TWIN]}'")
    return bool(twins) and twins[-1].data.tags.get(JOB) == job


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
    newest = {run.data.tags[TWIN]: run.info.run_id for run in runs}
    results = []
    for run_id in [run.info.run_id for run in runs if run.info.run_id in newest.values()]:
        try:
            results.append(load_result(store, run_id))
        except (OSError, ValueError) as error:
            say(f"Run {run_id} is left out: its files are missing or damaged ({brief(error)}). Run it again.")
    return results


def load_run(name: str) -> Result:
    """By its id or its name, with all that it fitted."""
    store = Store(must_exist=True)
    runs = choose_runs(finished_runs(store), [name])
    if len({run.data.tags[TWIN] for run in runs}) > 1:
        raise SepadanError(f"Several runs are called '{name}'. Give one id: {', '.join(r.info.run_id for r in runs)}.")
    return load_result(store, runs[-1].info.run_id, with_fitted=True)


def load_result(store: Store, run_id: str, with_fitted: bool = False) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        for artifact in store.client.list_artifacts(run_id):
            if artifact.path.endswith((".json", ".parquet", *[".npz"] * with_fitted)):
                store.client.download_artifacts(run_id, artifact.path, folder)
        return Result.load(Path(folder), run_id)


def attach_report(store: Store, runs: list[Any], page: Path) -> None:
    """Stores the page with each experiment's newest run, and links to it from the experiment's description."""
    for experiment, run_id in {run.info.experiment_id: run.info.run_id for run in runs}.items():
        store.client.log_artifact(run_id, str(page))
        report = f"#/experiments/{experiment}/runs/{run_id}/artifacts/{page.name}"
        links = f"[Report]({report}) · [Leaderboard]({leaderboard_link(experiment)})"
        lines = store.client.get_experiment(experiment).tags.get("mlflow.note.content", "").splitlines()
        written_by_user = [line for line in lines if not line.startswith("[Report](#/experiments/")]
        store.client.set_experiment_tag(experiment, "mlflow.note.content", "\n".join([links, *written_by_user]))
