import gzip
import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import psutil
import pytest
from conftest import FULL, ROOT, RUN, artifact, cli, client, stored_runs
from mlflow import MlflowClient
from processes import GATED, all_ended, free_port, gate, held_sweep, mlflow_server, running, wait_until
from standins import builtin, write_splits

import sepadan
from sepadan.cache import cache_root


def statuses():
    return [run.info.status for run in stored_runs()]


def test_sigterm_marks_the_running_job_killed_and_resume_runs_only_the_rest():
    gate("kmn")
    with held_sweep("kmn", "encoder.letters=aiu,kmn,rst") as process:
        process.terminate()
        assert "Finished runs are kept" in process.communicate()[0] and process.returncode == 130
    assert statuses() == ["FINISHED", "KILLED"]
    Path("hold-kmn").unlink()
    assert cli(*GATED, "encoder.letters=aiu,kmn,rst", "resume=true", process=True).count("skipped") == 1
    assert statuses() == ["FINISHED", "KILLED", "FINISHED", "FINISHED"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_joblib_worker_outlives_its_sweep(how):
    gate("kmn")
    with held_sweep("kmn", "encoder.letters=kmn", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2") as process:
        workers = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, how) if how == signal.SIGINT else process.kill()
        wait_until(lambda: process.poll() is not None and all_ended(workers), 20)
        assert workers and "Traceback" not in process.communicate()[0]
    if how == signal.SIGKILL:
        assert statuses() == ["RUNNING"] and "as KILLED: its process is gone" in cli("encoder=overlap")
    assert statuses()[0] == "KILLED"


def test_a_run_that_is_alive_here_or_elsewhere_is_never_marked(monkeypatch):
    gate("kmn")
    with held_sweep("kmn", "encoder.letters=kmn"):
        cli("encoder=overlap")
        assert statuses() == ["RUNNING", "FINISHED"] and stored_runs()[1].data.metrics["contended"] == 1
        monkeypatch.setattr(socket, "gethostname", lambda: "another machine")
        cli("report")
        assert statuses()[0] == "RUNNING"
    client().set_tag(stored_runs()[0].info.run_id, "sepadan.heartbeat", str(int(time.time()) - 3_600))
    assert "as KILLED" in cli("encoder=overlap") and stored_runs()[2].data.metrics["contended"] == 0


def test_resume_skips_only_jobs_with_the_same_data_and_model(word_files):
    shutil.copy(word_files.vec, "w.vec")
    sweep = [
        "encoder=fasttext,tfidf",
        "vectors=file",
        "vectors.path=w.vec",
        "data=file",
        f"data.path={write_splits('s')}",
        "resume=true",
    ]
    skipped = [cli(*sweep).count("skipped,"), cli(*sweep).count("skipped,")]
    Path("w.vec").write_text(Path("w.vec").read_text().replace("-", ""))
    skipped.append(cli(*sweep).count("skipped,"))
    builtin("train", 59).to_csv("s/train.csv", index=False)
    assert [*skipped, cli(*sweep).count("skipped,")] == [0, 2, 1, 0]


def test_a_sweep_killed_at_random_moments_ends_with_the_undisturbed_results():
    sizes = range(2, 22 if FULL else 5)
    sweep = ["encoder=fasttext,tfidf", "vectors.epochs=2", f"encoder.max_n={','.join(map(str, sizes))}", "resume=true"]
    draw = random.Random(0)
    for _ in range(20 if FULL else 3):
        with running([*RUN, *sweep]):
            time.sleep(draw.uniform(2, 7))
    cli(*sweep)
    finished = [run.data.metrics["spearman"] for run in stored_runs() if run.info.status == "FINISHED"]
    shutil.rmtree(cache_root())
    calm = [sepadan.evaluate("fasttext", vectors_epochs=2), *(sepadan.evaluate("tfidf", max_n=n) for n in sizes)]
    assert finished == [result.metrics["spearman"] for result in calm] and "RUNNING" not in statuses()


@pytest.mark.parametrize("attempt", range(10 if FULL else 1))
def test_eight_sweeps_started_together_all_finish(attempt, server, word_files):
    server.files = {"/v.vec.gz": gzip.compress(word_files.vec.read_bytes())}
    builtin(rows=40)[["text_1", "text_2", "gold"]].to_csv("pairs.csv", index=False)
    sweep = [*RUN, "encoder=fasttext,overlap", f"vectors.url={server.url}/v.vec.gz", "data=file", "data.path=pairs.csv"]
    with ExitStack() as stack:
        processes = [stack.enter_context(running([*sweep, f"seed={seed}"])) for seed in range(8)]
        for process in processes:
            output = process.communicate()[0]
            assert process.returncode == 0, output
    assert statuses() == ["FINISHED"] * 16 and len({run.info.run_name for run in stored_runs()}) == 16
    assert len(server.requests) == 1


def in_small_disk(script):
    """Runs a shell script that has a file system of 3 MB at ./disk, and the program as $SEPADAN."""
    Path("disk").mkdir()
    mount = ["unshare", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*mount, "mount -t tmpfs x disk"], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    env = os.environ | {"SEPADAN": " ".join(RUN)}
    done = subprocess.run(
        [*mount, f"exec 2>&1; mount -t tmpfs -o size=3m x disk; {script}"], env=env, capture_output=True, text=True
    )
    assert "Traceback" not in done.stdout and "HYDRA_FULL_ERROR" not in done.stdout, done.stdout
    return done.stdout


def test_a_disk_that_fills_up_loses_no_result():
    gate("kmn")
    output = in_small_disk(
        f"mv mine hold-kmn disk; cd disk; $SEPADAN {' '.join(GATED)} encoder.letters=aiu,kmn & "
        "while [ ! -e held-kmn ] && kill -0 $!; do sleep 0.1; done; cat /dev/zero >ballast; rm hold-kmn; wait; "
        "rm ballast; $SEPADAN report out=../report; cp -r . ../copy"
    )
    assert "disk has space" in output and "The result is kept in" in output and "Logged 'gated letters=kmn'" in output
    assert [(run.info.run_name, run.info.status) for run in stored_runs("copy")] == [
        (f"gated letters={x}", "FINISHED") for x in ("aiu", "kmn")
    ]


def test_a_read_only_cache_is_named_at_once():
    cli("encoder=overlap")
    output = in_small_disk("mount -o remount,ro disk; SEPADAN_CACHE=$PWD/disk $SEPADAN encoder=tfidf")
    assert "Read-only file system" in output and "Set SEPADAN_CACHE" in output and statuses() == ["FINISHED"]


def test_a_cache_that_takes_no_more_vectors_stops_no_job(models):
    cache_root().mkdir()
    (cache_root() / "embeddings").touch()
    assert "Nothing more is cached" in cli("encoder=model", f"encoder.path={models.xlmr}") and statuses() == [
        "FINISHED"
    ]


def test_a_server_that_is_down_or_goes_down_loses_no_result_and_no_secret(tmp_path):
    def with_password(address):
        return {"MLFLOW_TRACKING_URI": address.replace("://", "://ani:rahasia-besar@"), "MY_API_KEY": "kunci-pribadi"}

    started = time.monotonic()
    outputs = [cli("encoder=overlap", ok=False, **with_password(f"http://127.0.0.1:{free_port()}"))]
    assert "server is running" in outputs[0] and "refused" in outputs[0] and time.monotonic() - started < 60
    gate("kmn")
    backend = (f"sqlite:///{tmp_path}/server.db", tmp_path / "served")
    with ExitStack() as sweep:
        with mlflow_server(*backend) as address:
            settings = ["encoder.letters=aiu,kmn,rst", "encoder.api_key=${oc.env:MY_API_KEY}"]
            process = sweep.enter_context(held_sweep("kmn", *settings, **with_password(address)))
        Path("hold-kmn").unlink()
        outputs.append(process.communicate()[0])
    assert process.returncode == 1 and outputs[1].count("The result is kept in") == 2 and "Traceback" not in outputs[1]
    with mlflow_server(*backend) as address:
        outputs.append(cli("report", **with_password(address)))
        runs = MlflowClient(address).search_runs(["1"])
    assert sorted((run.data.params["encoder.letters"], run.info.status) for run in runs) == [
        (x, "FINISHED") for x in ("aiu", "kmn", "rst")
    ]
    assert "letters=rst" in outputs[2] and not Path("unlogged").exists()
    left = [
        *(text.encode() for text in outputs),
        *(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()),
    ]
    assert not any(secret in content for content in left for secret in (b"rahasia-besar", b"kunci-pribadi"))


def test_a_run_on_local_models_and_data_opens_no_connection(models):
    code = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("OPENED", arguments, flush=True)
        os._exit(1)

sys.addaudithook(watch)
from sepadan.cli.main import main
main()
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW_", "PYTEST_", "CI"))}
    done = subprocess.run(
        [sys.executable, "-c", code, "encoder=model", f"encoder.path={models.xlmr}"],
        capture_output=True,
        text=True,
        env=env,
    )
    assert done.returncode == 0 and "OPENED" not in done.stdout and "Report:" in done.stdout


def test_a_moved_folder_keeps_its_plots_and_a_deleted_experiment_blocks_nothing(tmp_path, monkeypatch):
    first, second = tmp_path / "skripsi é 100%20", tmp_path / "dari Colab%41"
    first.mkdir()
    monkeypatch.chdir(first)
    cli("encoder=tfidf")
    monkeypatch.chdir(first.rename(second))
    assert "tfidf" in cli("encoder=overlap") and not first.exists()
    for run in stored_runs():
        assert artifact(run, "scatter.png").is_relative_to(second)
        assert "scatter.png" in [file.path for file in client().list_artifacts(run.info.run_id)]
    client().delete_experiment(run.info.experiment_id)
    assert "tfidf" not in cli("encoder=overlap") and statuses() == ["FINISHED"]


@pytest.fixture
def released():
    with zipfile.ZipFile(ROOT / "tests" / "format-1.zip") as archive:
        archive.extractall()


def test_what_the_first_release_stored_opens_whole(released):
    output = cli("report")
    for run in (runs := [run for run in stored_runs() if "n" in run.data.metrics]):
        stored = pd.read_parquet(artifact(run, "predictions.parquet"))
        assert f"{run.data.metrics.get('spearman', run.data.metrics.get('f1')):.4f}" in output
        moved = (
            {"vectors_path": "words.vec"}
            if "vectors" in run.data.params
            else {"path": "static"}
            if "encoder.path" in run.data.params
            else {}
        )
        again = sepadan.score(stored.filter(like="text"), run=run.info.run_id, **moved)
        assert again.get("score", again.get("label")).tolist() == pytest.approx(stored["predicted"].tolist(), abs=1e-4)
    assert len(runs) == 4 and sepadan.evaluate("model", "built", path="static").metrics["seen_in_training"] > 0


def test_a_store_from_an_older_mlflow_is_backed_up_and_migrated_and_a_newer_one_is_left():
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    cli("encoder=tfidf", process=True)
    command.downgrade(_get_alembic_config("sqlite:///mlflow.db"), "-1")
    old = Path("mlflow.db").read_bytes()
    output = cli("report", process=True)
    assert "Migrated" in output and "tfidf" in output and next(Path().glob("mlflow.db.backup-*")).read_bytes() == old
    with sqlite3.connect("mlflow.db") as database:
        database.execute("UPDATE alembic_version SET version_num = 'future'")
    newer = Path("mlflow.db").read_bytes()
    assert (
        "pip install --upgrade mlflow" in cli("report", ok=False, process=True)
        and Path("mlflow.db").read_bytes() == newer
    )
