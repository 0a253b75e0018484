"""Hands the jobs to Hydra's launcher, and leaves no worker behind."""

import contextlib
import importlib.util
import os
import subprocess
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Any

import psutil
from hydra import compose
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext

from sepadan.cli.jobs import Ending, Worker
from sepadan.cli.main import Arguments
from sepadan.cli.plan import hydra_settings
from sepadan.errors import SepadanError, brief
from sepadan.registry import CONF, Registry, read_yaml

_JOB_NAME = f"sepadan-{uuid.uuid4().hex[:8]}"


def launch(worker: Worker, arguments: Arguments) -> list[Ending]:
    typed = hydra_settings(arguments.settings, Registry())
    if not typed:  # Hydra's own loop would compose every job again
        return [worker.run(number) for number in range(len(worker.jobs))]
    if any("=submitit_" in setting for setting in typed) and not importlib.util.find_spec("submitit"):
        raise SepadanError("This launcher needs the slurm extra. Run: pip install hydra-submitit-launcher")
    preset = read_yaml(CONF / "slurm.yaml") | {"name": _JOB_NAME} if "hydra/launcher=submitit_slurm" in typed else {}
    settings = [f"hydra.launcher.{key}={value}" for key, value in preset.items()]
    config = compose(
        "config", settings + hydra_settings(arguments.settings, arguments.registry), return_hydra_config=True
    )
    context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
    task = _Task(worker, os.getpid() if "joblib" in config.hydra.launcher._target_ else None)
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=task, config=config)
    try:
        with _no_children_left(), _cancelling(config.hydra.launcher):
            return [done.return_value for done in launcher.launch([job.overrides for job in worker.jobs], 0)]
    except Exception as error:  # a worker was killed, or the cluster refused the jobs
        remedy = "Finished runs are kept; run the same command with resume=true."
        return [Ending("the launcher", error=f"{type(error).__name__}: {brief(error)}. {remedy}")]


class _Task:
    """The form in which a launcher calls a job."""

    def __init__(self, worker: Worker, parent: int | None) -> None:
        self.worker, self.parent = worker, parent

    def __call__(self, _config: object) -> Ending:
        if self.parent not in (None, os.getpid()):
            threading.Thread(target=self._end_with_parent, daemon=True).start()
        return self.worker.run(int(HydraConfig.get().job.num))

    def _end_with_parent(self) -> None:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(self.parent)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)


@contextlib.contextmanager
def _no_children_left() -> Iterator[None]:
    try:
        yield
    except BaseException:
        # joblib's trackers clean up after the workers, and then end by themselves.
        for child in (children := [c for c in psutil.Process().children(recursive=True) if not _is_tracker(c)]):
            with contextlib.suppress(psutil.Error):
                child.kill()
        psutil.wait_procs(children, timeout=5)
        raise


def _is_tracker(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return "resource_tracker" in " ".join(process.cmdline())
    return False


@contextlib.contextmanager
def _cancelling(launcher: Any) -> Iterator[None]:
    """Ctrl-C cancels this sweep's Slurm jobs, which a name of their own tells from all others."""
    try:
        yield
    except KeyboardInterrupt:
        if "Slurm" in launcher._target_ and launcher.name == _JOB_NAME:
            subprocess.run(["scancel", f"--name={launcher.name}"], check=False)
        raise
