"""Many cores, a Slurm cluster, and a shared server on PostgreSQL."""

import gzip
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import cli, stored_runs
from mlflow import MlflowClient
from processes import answers, free_port, gate, held_sweep, mlflow_server, running, wait_until

import sepadan


def test_joblib_gives_the_serial_results_and_downloads_once(server, word_files):
    server.files = {"/v.vec.gz": gzip.compress(word_files.vec.read_bytes())}
    names, vectors = (
        ["fasttext", "fasttext_sif", "fasttext_tfidf"],
        ["vectors=cc_id", f"vectors.url={server.url}/v.vec.gz"],
    )
    output = cli(
        f"encoder={','.join(names)}", *vectors, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", process=True
    )
    found = {run.data.params["encoder"]: run.data.metrics["pearson"] for run in stored_runs()}
    assert found == pytest.approx(
        {name: sepadan.evaluate(name, vectors=word_files.vec).metrics["pearson"] for name in names}
    )
    assert len(server.requests) == 1 and "Spearman" in output and Path("report/report.html").exists()


@pytest.fixture
def postgresql():
    if not (found := sorted(Path("/usr/lib/postgresql").glob("*/bin"))):
        pytest.skip("needs PostgreSQL, from Debian's package")
    port, user = free_port(), ["runuser", "-u", "postgres", "--"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "postgres")
        subprocess.run(
            [*user, found[-1] / "initdb", "-N", "-A", "trust", "-U", "lab", folder],
            check=True,
            capture_output=True,
            cwd=folder,
        )
        with running([*user, found[-1] / "postgres", "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]):
            wait_until(lambda: answers(port))
            yield f"postgresql+psycopg2://lab@127.0.0.1:{port}/postgres"
            subprocess.run(
                [*user, found[-1] / "pg_ctl", "-D", folder, "-m", "immediate", "stop"], capture_output=True, cwd=folder
            )


@pytest.fixture
def slurm(monkeypatch):
    if not (folder := os.environ.get("SEPADAN_TEST_SLURM")):
        pytest.skip("needs the test cluster: `.ci/slurm start FOLDER`, and SEPADAN_TEST_SLURM=FOLDER")
    monkeypatch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
    yield lambda *command: subprocess.run(command, capture_output=True, text=True).stdout.strip()
    subprocess.run(["scancel", "--signal=KILL", "--full", "--me"])


def test_a_sweep_through_slurm_into_postgresql_survives_preemption_and_gives_the_local_numbers(
    slurm, postgresql, tmp_path, monkeypatch
):
    gate("kmn")
    with mlflow_server(postgresql, tmp_path / "served") as address:
        shared = {"MLFLOW_TRACKING_URI": address}
        with held_sweep("kmn", "encoder.letters=aiu,kmn", "hydra/launcher=submitit_slurm", **shared) as sweep:
            job = next(
                line for line in slurm("squeue", "--noheader", "--array", "--format=%i").split() if line.endswith("_1")
            )
            slurm("scancel", "--signal=USR2", job)  # what Slurm sends before it pre-empts
            wait_until(lambda: slurm("squeue", "--noheader", "--format=%t", f"--job={job}") == "PD")
            Path("hold-kmn").unlink()
            output = sweep.communicate()[0]
        assert sweep.returncode == 0 and Path("report/report.html").exists(), output
        runs = MlflowClient(address).search_runs(["1"])
        (tmp_path / "elsewhere").mkdir()
        monkeypatch.chdir(tmp_path / "elsewhere")
        report = cli("report", **shared)
    assert sorted(run.info.status for run in runs) == ["FINISHED", "FINISHED", "KILLED"]
    for run in (run for run in runs if run.info.status == "FINISHED"):
        local = sepadan.evaluate(
            lambda texts, run=run: [[t.count(c) for c in run.data.params["encoder.letters"]] for t in texts]
        )
        assert (
            run.data.metrics["spearman"] == local.metrics["spearman"] and f"{local.metrics['spearman']:.4f}" in report
        )
        assert run.info.artifact_uri.startswith("mlflow-artifacts:")
    assert [path.name for path in Path().iterdir()] == ["report"]
