"""Real processes for the fault tests: sweeps that can be held in the middle of a job, and servers on loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
from conftest import RUN

GATED = ["--config-dir", "mine", "encoder=gated"]
_ENCODER = """
import pathlib, time

class Gated:
    def __init__(self, letters, api_key):
        self.letters = letters

    def encode(self, texts):
        while pathlib.Path(f"hold-{self.letters}").exists():
            pathlib.Path(f"held-{self.letters}").touch()
            time.sleep(0.05)
        return [[text.count(letter) for letter in self.letters] for text in texts]
"""


def gate(*held):
    """An encoder that counts `encoder.letters`, and waits for as long as the file hold-LETTERS exists."""
    Path("mine/encoder").mkdir(parents=True)
    Path("mine/encoder/gated.yaml").write_text("_target_: gated.Gated\nletters: aiu\napi_key: null\n")
    Path("mine/gated.py").write_text(_ENCODER)
    for letters in held:
        Path(f"hold-{letters}").touch()


def wait_until(test, seconds=120):
    deadline = time.monotonic() + seconds
    while not test():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)


@contextlib.contextmanager
def running(command, **env):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    process = subprocess.Popen(list(map(str, command)), env=os.environ | env, **options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        process.wait()
        process.stdout.close()


@contextlib.contextmanager
def held_sweep(letters, *settings, **env):
    """A sweep, once it has reached the job with these letters."""
    with running([*RUN, *GATED, *settings], **env) as process:
        wait_until(lambda: Path(f"held-{letters}").exists() or process.poll() is not None)
        assert process.poll() is None, process.communicate()[0]
        yield process


def all_ended(processes):
    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(is_alive, processes))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextlib.contextmanager
def mlflow_server(backend, artifacts):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", backend, "--artifacts-destination", artifacts]
    quiet = ["sh", "-c", 'exec "$@" >/dev/null 2>&1', "sh"]
    with running([*quiet, *command], MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"):
        wait_until(lambda: answers(port))
        yield f"http://127.0.0.1:{port}"
