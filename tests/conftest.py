import contextlib
import io
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
import standins

from sepadan.cli.main import run

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
FULL = os.environ.get("SEPADAN_TEST_LENGTH") == "full"  # too slow for every run
RUN = [sys.executable, str(ROOT / "src" / "run.py")]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test has an empty working directory and an empty cache."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("SEPADAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "datasets"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


def cli(*words, ok=True, process=False, **env):
    """Runs the command line, and returns all that it printed. A process of its own costs seconds of imports."""
    if process or env:
        done = subprocess.run([*RUN, *map(str, words)], capture_output=True, text=True, env=os.environ | env)
        status, output = done.returncode, done.stderr + done.stdout
    else:
        with contextlib.redirect_stdout(both := io.StringIO()), contextlib.redirect_stderr(both):
            status, output = run(list(map(str, words))), both.getvalue()
    assert "Traceback" not in output and "HYDRA_FULL_ERROR" not in output, output
    assert (status == 0) == ok, output
    return output


def client(folder="."):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{quote(str(Path(folder).resolve() / 'mlflow.db'))}")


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


@pytest.fixture
def stand_in_sources(monkeypatch, models, word_files):
    """Every Hub model becomes a tiny one, and the Hub's data and Facebook's vectors their stand-ins."""
    from sepadan.data import sources
    from sepadan.encoders.transformer import snapshot
    from sepadan.encoders.vectors import sources as vectors

    def splits(repo, config, revision):
        if "NusaX" in repo:
            return {split: standins.labelled(split, config) for split in ("train", "dev", "test")}
        pairs = {split: standins.builtin(split, 80) for split in ("dev", "test")}
        return {split: frame.rename(columns={"gold": "correlation"}) for split, frame in pairs.items()}

    monkeypatch.setattr(snapshot, "_download", lambda repo, *_: Path(models.raw if "roberta" in repo else models.xlmr))
    monkeypatch.setattr(sources, "download_splits", splits)
    monkeypatch.setattr(vectors, "download", lambda url: word_files.vec)
