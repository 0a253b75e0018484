"""Opens the MLflow store, and keeps one experiment in it for each data set."""

import json
import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from sepadan.errors import SepadanError, brief, redact
from sepadan.tracking.local import address_of, artifact_root, open_local

DATA_KEY = "sepadan.data_key"
VIEW = "leaderboard"
_SHOWN = {
    "pairs": ("spearman", "spearman_low", "spearman_high", "pearson"),
    "texts": ("f1", "f1_low", "f1_high", "accuracy"),
}
_SETTINGS = {
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow would otherwise wait many minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "PGCONNECT_TIMEOUT": "10",
}


class StoreError(SepadanError):
    def __init__(self, cause: BaseException) -> None:
        while (deeper := cause.__cause__ or cause.__context__) and not isinstance(cause, SepadanError):
            cause = deeper  # MLflow's own message buries the reason
        address = os.environ.get("MLFLOW_TRACKING_URI") or Path.cwd() / "mlflow.db"
        remedy = "Check that its server is running, or that its disk has space and can be written."
        super().__init__(redact(f"Cannot use the MLflow store {address} ({brief(cause)}). {remedy}"))


class Store:
    def __init__(self, must_exist: bool = False) -> None:
        logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # it logs errors with tracebacks, and then raises them
        for name, value in _SETTINGS.items():
            os.environ.setdefault(name, value)
        self.is_default = not os.environ.get("MLFLOW_TRACKING_URI")
        # Beside mlruns/ in the working directory, where a bare `mlflow ui` looks.
        self.address = os.environ.get("MLFLOW_TRACKING_URI") or address_of(Path.cwd() / "mlflow.db")
        file = self.address.removeprefix("sqlite:///")
        self.database = Path(unquote(file)).resolve() if file != self.address and "?" not in file else None
        if must_exist and self.database and not self.database.exists():
            raise SepadanError(f"{self.database} does not exist. Run a sweep here first, or set MLFLOW_TRACKING_URI.")
        try:
            self.client = open_local(self.database) if self.database else self._connect()
        except SepadanError:
            raise
        except Exception as error:
            if "out-of-date database schema" in str(error):
                raise SepadanError(
                    'The store is from an older MLflow. Back it up, then run: mlflow db upgrade "$MLFLOW_TRACKING_URI"'
                ) from None
            raise StoreError(error) from None

    def experiment(self, name: str, data_key: str | None, kind: str) -> str:
        """Other content under a name that is taken gets its own experiment, so the two are never ranked together."""
        tags = {"sepadan.format": "1", "mlflow.experimentKind": "custom_model_development"}
        if data_key:
            columns = [f"metrics.`{metric}`" for metric in _SHOWN[kind]]
            view = {"selectedColumns": columns, "columnOrder": columns, "orderByKey": columns[0], "orderByAsc": False}
            tags |= {DATA_KEY: data_key, f"mlflow.sharedViewState.{VIEW}": json.dumps(view)}
        for candidate in (name[:200], f"{name[:200]} ({(data_key or '')[:6]})"):
            found = self.client.get_experiment_by_name(candidate) or self._create(candidate, tags)
            if data_key is None or found.tags.get(DATA_KEY, data_key) == data_key:
                break
        if found.lifecycle_stage == "deleted":
            self._restore_empty(found.experiment_id)
        for key in tags.keys() - found.tags.keys():
            self.client.set_experiment_tag(found.experiment_id, key, tags[key])
        return str(found.experiment_id)

    def runs(self, where: str) -> list[Any]:
        """Of our experiments, oldest first."""
        experiments = self._all_pages(self.client.search_experiments, filter_string="tags.`sepadan.format` = '1'")
        ids = [experiment.experiment_id for experiment in experiments]
        return sorted(
            self._all_pages(self.client.search_runs, ids, where) if ids else [], key=lambda r: r.info.start_time
        )

    def _connect(self) -> MlflowClient:
        from mlflow.store.db import utils

        utils.MAX_RETRY_COUNT = 3  # for a database's own address; the default waits for minutes
        client = MlflowClient(self.address)
        client.search_experiments(max_results=1)
        return client

    def _all_pages(self, search: Any, *arguments: Any, **options: Any) -> list[Any]:
        found = list(page := search(*arguments, **options))
        while page.token:
            found += (page := search(*arguments, **options, page_token=page.token))
        return found

    def _create(self, name: str, tags: dict[str, str]) -> Any:
        try:
            self.client.create_experiment(name, self.database and artifact_root(self.database).as_uri(), tags)
        except MlflowException:
            if not self.client.get_experiment_by_name(name):  # else another process was first
                raise
        return self.client.get_experiment_by_name(name)

    def _restore_empty(self, identifier: str) -> None:
        """A deleted experiment blocks its name. Its runs stay deleted, as the user wanted."""
        deleted = self._all_pages(self.client.search_runs, [identifier], run_view_type=3)
        try:
            self.client.restore_experiment(identifier)
        except MlflowException:
            if self.client.get_experiment(identifier).lifecycle_stage == "deleted":
                raise
            return  # another process was first
        for run in deleted:
            self.client.delete_run(run.info.run_id)


def leaderboard_link(experiment_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"
