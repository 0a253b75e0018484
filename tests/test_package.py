import os
import subprocess
import sys

from conftest import ROOT, stored_runs


def test_the_wheel_needs_no_checkout(tmp_path):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target", site, ROOT],
        check=True,
    )
    env = os.environ | {"PYTHONPATH": str(site)}
    where = subprocess.run(
        [sys.executable, "-c", "from sepadan.registry import CONF; print(CONF)"],
        env=env,
        capture_output=True,
        text=True,
    )
    assert where.stdout.strip() == str(site / "sepadan" / "conf")
    subprocess.run([site / "bin" / "sepadan", "-m", "encoder=fasttext,tfidf", "vectors.epochs=2"], env=env, check=True)
    assert [run.info.status for run in stored_runs()] == ["FINISHED"] * 2
