"""Opens the MLflow store, and keeps one experiment in it for each data set."""

import json
import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mlflow import MlflowClient

from sepadan.cache import locked
from sepadan.errors import SepadanError, brief, redact

DATA_KEY = "sepadan.data_key"
VIEW = "leaderboard"
_SHOWN = ("spearman", "spearman_low", "spearman_high", "pearson")


def store_address() -> str:
    """Beside mlruns/ in the working directory, where a bare `mlflow ui` looks."""
    # The address is URL-decoded when opened, so a `%` or `?` in the path is encoded first.
    return os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///" + quote(
        (Path.cwd() / "mlflow.db").as_posix(), safe="/:"
    )


class Store:
    def __init__(self, must_exist: bool = False) -> None:
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
        self.address = store_address()
        self.is_default = not os.environ.get("MLFLOW_TRACKING_URI")
        if must_exist and self.is_default and not Path("mlflow.db").exists():
            raise SepadanError(f"{Path.cwd()} has no mlflow.db. Run a sweep here first, or set MLFLOW_TRACKING_URI.")
        try:
            with locked(self.address):  # processes that create one SQLite store together crash
                self.client = MlflowClient(self.address)
        except Exception as error:
            raise SepadanError(redact(f"Cannot open the MLflow store {self.address} ({brief(error)}).")) from None

    def experiment(self, name: str, data_key: str | None) -> str:
        """Other content under a name that is taken gets its own experiment, so the two are never ranked together."""
        name = name[:200]
        with locked(self.address):
            for candidate in (name, f"{name} ({(data_key or '')[:6]})"):
                found = self.client.get_experiment_by_name(candidate)
                if found is None or data_key is None or found.tags.get(DATA_KEY, data_key) == data_key:
                    break
            identifier: str = found.experiment_id if found else self._create(candidate)
            if found and found.lifecycle_stage == "deleted":
                self._restore_empty(identifier)
            if data_key and not (found and DATA_KEY in found.tags):
                self.client.set_experiment_tag(identifier, DATA_KEY, data_key)
        return identifier

    def experiments(self) -> list[Any]:
        return self.all_pages(self.client.search_experiments, filter_string="tags.`sepadan.format` = '1'")

    def all_pages(self, search: Any, *arguments: Any, **options: Any) -> list[Any]:
        found = list(page := search(*arguments, **options))
        while page.token:
            found += (page := search(*arguments, **options, page_token=page.token))
        return found

    def _create(self, name: str) -> str:
        view = {
            "selectedColumns": [f"metrics.`{name}`" for name in _SHOWN],
            "orderByKey": f"metrics.`{_SHOWN[0]}`",
            "orderByAsc": False,
            "columnOrder": [f"metrics.`{name}`" for name in _SHOWN],
        }
        tags = {
            "sepadan.format": "1",
            "mlflow.experimentKind": "custom_model_development",
            f"mlflow.sharedViewState.{VIEW}": json.dumps(view),
        }
        return str(self.client.create_experiment(name, tags=tags))

    def _restore_empty(self, identifier: str) -> None:
        """A deleted experiment blocks its name. Its runs stay deleted, as the user wanted."""
        self.client.restore_experiment(identifier)
        for run in self.all_pages(self.client.search_runs, [identifier]):
            self.client.delete_run(run.info.run_id)


def leaderboard_link(experiment_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"
