"""The main job: plan, check, launch, then report."""

import contextlib
import shlex
import sys
from collections import defaultdict
from pathlib import Path

import yaml

from sepadan.cache import require_writable_cache
from sepadan.cli.main import Arguments
from sepadan.cli.plan import Job, hydra_session, plan
from sepadan.encoders.transformer.model import release_model
from sepadan.errors import SepadanError, existing_path, redact
from sepadan.progress import say


def sweep(arguments: Arguments) -> int:
    program = f"python {shlex.quote(sys.argv[0])}" if sys.argv[0].endswith(".py") else "sepadan"
    with hydra_session():
        jobs = plan(arguments.settings, arguments.registry)
        if arguments.show_config:
            print(redact(yaml.safe_dump_all([job.spec.config for job in jobs], sort_keys=False, allow_unicode=True)))
            return 0
        _check(jobs)
        endings = _launch(jobs, arguments)
    release_model()
    failures = defaultdict(list)
    for ending in endings:
        if ending.error:
            failures[ending.error].append(ending.name)
    try:
        if keys := {ending.data_key for ending in endings if not ending.error}:
            _report(keys, jobs, arguments, program)
    finally:
        for error, names in failures.items():
            say("\n".join(["", *(f"FAILED: {name}" for name in names), f"  {error}"]))
    return 1 if failures else 0


def _check(jobs: list[Job]) -> None:
    """Our constructors only check and store their arguments, so building finds a bad value before any job starts."""
    for job in jobs:
        spec = job.spec
        for group in ("encoder", "post", "score", "task"):
            if str(spec.config[group].get("_target_")).startswith("sepadan."):
                spec.build(group)
        if spec.config["corpus"] is not None:
            existing_path("corpus", spec.config["corpus"])
    if len({job.spec.config["language"] for job in jobs}) > 1:
        raise SepadanError(
            "A sweep writes one report, in one language. For another, use `sepadan report language=...`."
        )


def _launch(jobs: list[Job], arguments: Arguments) -> list:
    from sepadan.cli.jobs import Worker
    from sepadan.cli.launching import launch
    from sepadan.tracking.recording import tidy
    from sepadan.tracking.store import Store

    require_writable_cache()
    store = Store()  # a store that cannot be opened fails once, and a new one is created once
    tidy(store)
    try:
        return launch(Worker(jobs, redact(shlex.join(["sepadan", *arguments.typed]))), arguments)
    finally:
        with contextlib.suppress(Exception):  # the jobs have already said what is wrong with the store
            tidy(store)  # for the runs of workers that were killed


def _report(data_keys: set[str], jobs: list[Job], arguments: Arguments, program: str) -> None:
    """Covers earlier runs on the same data too: all that was tried on a test set counts toward its verdict."""
    from sepadan.cli.verbs import write_report
    from sepadan.tracking.runs import finished_runs
    from sepadan.tracking.store import DATA_KEY, Store

    store = Store()
    runs = [run for run in finished_runs(store) if run.data.tags[DATA_KEY] in data_keys]
    write_report(store, runs, jobs[0].spec.config["language"], Path("report"), arguments.registry)
    print(f"MLflow: {program} ui{'  (or a bare `mlflow ui`)' * store.is_default}")
    if any(job.spec.names["data"] == "builtin" for job in jobs):
        print("\nThe built-in pairs are model-labelled, and meant for diagnosis. For the paper's data and vectors:")
        print(f"  {program} -m encoder=fasttext,xlmr data=stsb_id")
