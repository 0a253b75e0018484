"""Hands the jobs to Hydra's launcher, and leaves no worker behind."""

import contextlib
import functools
import importlib.util
import subprocess
import uuid
from collections.abc import Iterator
from typing import Any

from hydra import compose
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext

from sepadan.cli import janitor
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
    task = functools.partial(_as_task, worker)
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=task, config=config)
    try:
        with janitor.watching(), _cancelling(config.hydra.launcher):
            return [done.return_value for done in launcher.launch([job.overrides for job in worker.jobs], 0)]
    except Exception as error:  # a worker was killed, or the cluster refused the jobs
        remedy = "Finished runs are kept; run the same command with resume=true."
        return [Ending("the launcher", error=f"{type(error).__name__}: {brief(error)}. {remedy}")]


def _as_task(worker: Worker, _config: object) -> Ending:
    """The form in which a launcher calls a job."""
    return worker.run(int(HydraConfig.get().job.num))


@contextlib.contextmanager
def _cancelling(launcher: Any) -> Iterator[None]:
    """Ctrl-C cancels this sweep's Slurm jobs, which a name of their own tells from all others."""
    try:
        yield
    except KeyboardInterrupt:
        if "Slurm" in launcher._target_ and launcher.name == _JOB_NAME:
            subprocess.run(["scancel", f"--name={launcher.name}"], check=False)
        raise
