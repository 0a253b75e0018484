"""Looks after a SQLite store: creates it whole, follows its folder when that moves, and migrates it."""

import contextlib
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from sepadan.errors import SepadanError
from sepadan.progress import say


def address_of(database: Path) -> str:
    # The address is URL-decoded when opened, so a `%` or `?` in the path is encoded first.
    return "sqlite:///" + quote(database.as_posix(), safe="/:")


def artifact_root(database: Path) -> Path:
    return database.with_name("mlruns")


def open_local(database: Path) -> MlflowClient:
    with FileLock(artifact_root(database) / ".lock"):  # processes that create one SQLite store together crash
        if not database.exists():
            _create(database)
        try:
            client = MlflowClient(address_of(database))
        except MlflowException as error:
            if "out-of-date database schema" not in str(error):
                raise
            _migrate(database)
            client = MlflowClient(address_of(database))
        _follow_move(database)
    return client


def _create(database: Path) -> None:
    """Under another name first: a store whose creation was cut short could never be opened."""
    for leftover in artifact_root(database).glob(".new-*"):
        with contextlib.suppress(OSError):
            leftover.unlink()
    draft = artifact_root(database) / f".new-{time.time_ns()}.db"
    MlflowClient(address_of(draft))
    shutil.copyfile(draft, whole := draft.with_suffix(".whole"))  # Windows cannot rename the open file
    whole.replace(database)
    with contextlib.suppress(OSError):
        draft.unlink()


def _migrate(database: Path) -> None:
    backup = database.with_name(f"{database.name}.backup-{time.strftime('%Y%m%d-%H%M%S')}")
    shutil.copyfile(database, backup)
    if subprocess.run(
        [sys.executable, "-m", "mlflow", "db", "upgrade", address_of(database)], capture_output=True
    ).returncode:
        backup.replace(database)
        raise SepadanError(
            f"{database} was made by another version of MLflow, most likely a newer one, and is left as it is. "
            "Run: pip install --upgrade mlflow"
        )
    say(f"Migrated {database.name} to this version of MLflow. The store as it was is in {backup.name}.")


def _follow_move(database: Path) -> None:
    """MLflow stores absolute paths. Only our own experiments are touched, and only runs whose files came along."""
    root = artifact_root(database)
    here, ours = root.as_uri(), "SELECT experiment_id FROM experiment_tags WHERE key = 'sepadan.format'"
    moved = f"experiment_id IN ({ours}) AND artifact_location LIKE 'file:%/mlruns' AND artifact_location != ?"
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        if not connection.execute(f"SELECT 1 FROM experiments WHERE {moved}", [here]).fetchone():
            return
        for (run,) in connection.execute(f"SELECT run_uuid FROM runs WHERE experiment_id IN ({ours})").fetchall():
            if (root / run).is_dir():
                connection.execute(
                    "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", [f"{here}/{run}/artifacts", run]
                )
        connection.execute(f"UPDATE experiments SET artifact_location = ? WHERE {moved}", [here, here])
