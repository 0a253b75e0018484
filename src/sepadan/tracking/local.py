"""Looks after a SQLite store: creates it whole, follows its folder when that moves, and migrates it."""

import contextlib
import functools
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.store.db.utils import _get_latest_schema_revision

from sepadan.errors import SepadanError
from sepadan.progress import say

_latest_schema = functools.cache(_get_latest_schema_revision)


def address_of(database: Path) -> str:
    # The address is URL-decoded when opened, so a `%` or `?` in the path is encoded first.
    return "sqlite:///" + quote(database.as_posix(), safe="/:")


def artifact_root(database: Path) -> Path:
    return database.with_name("mlruns")


def open_local(database: Path) -> MlflowClient:
    with FileLock(artifact_root(database) / ".lock"):  # processes that create one SQLite store together crash
        if not database.exists():
            _create(database)
        if _schema_of(database) not in (None, _latest_schema()):  # MLflow would migrate some stores with no backup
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


def _schema_of(database: Path) -> str | None:
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as connection:
        if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
            return connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]
    return None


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
