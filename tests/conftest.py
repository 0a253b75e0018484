import os
import subprocess
import sys
from pathlib import Path

import pytest
import standins

import sepadan  # noqa: F401  (turns telemetry off before any library is imported)

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
RUN = [sys.executable, str(ROOT / "src" / "run.py")]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test has an empty working directory and an empty cache."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("SEPADAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "datasets"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


def cli(*words, ok=True, cwd=None, **env):
    """Runs the real command line, and returns all that it printed."""
    done = subprocess.run([*RUN, *map(str, words)], capture_output=True, text=True, cwd=cwd, env=os.environ | env)
    output = done.stderr + done.stdout
    assert "Traceback" not in output, output
    assert (done.returncode == 0) == ok, output
    return output


def client(folder="."):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{Path(folder).resolve() / 'mlflow.db'}")


def stored_runs(folder="."):
    """Oldest first."""
    store = client(folder)
    runs = store.search_runs([experiment.experiment_id for experiment in store.search_experiments()])
    return sorted(runs, key=lambda run: run.info.start_time)


def artifact(run, name):
    from mlflow.utils.file_utils import local_file_uri_to_path

    return Path(local_file_uri_to_path(run.info.artifact_uri), name)


@pytest.fixture
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the reference data in ../shared, which is other people's and not part of the project")
    return SHARED


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return standins.tiny_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def word_files(tmp_path_factory):
    return standins.word_files(tmp_path_factory.mktemp("vectors"))


@pytest.fixture
def server():
    with standins.Server() as running:
        yield running
