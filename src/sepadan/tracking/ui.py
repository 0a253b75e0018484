"""Starts MLflow's server on loopback, and opens the newest leaderboard."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from collections.abc import Iterator

import psutil

from sepadan.errors import SepadanError, redact
from sepadan.tracking.runs import finished_runs
from sepadan.tracking.store import Store, leaderboard_link

_HOST = "127.0.0.1"


def show(store: Store, port: int | None, open_browser: bool) -> None:
    runs = finished_runs(store)
    page = leaderboard_link(runs[-1].info.experiment_id) if runs else ""

    def announce(address: str) -> None:
        print(f"Leaderboard: {redact(address)}/{page}", flush=True)
        if open_browser:
            webbrowser.open(f"{address}/{page}")

    if store.address.startswith(("http://", "https://")):
        return announce(store.address.rstrip("/"))
    port = _free_port(port)
    with _server(store.address, port) as server, contextlib.suppress(KeyboardInterrupt):
        announce(f"http://{_HOST}:{port}")
        print("Stop it with Ctrl-C.", flush=True)
        server.wait()


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else [5000, 0]:
        with contextlib.suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise SepadanError(f"Port {wanted} is not free. Choose another with port=NUMBER, or leave it out.")


@contextlib.contextmanager
def _server(address: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--host",
        _HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    # In the environment, a password in the address stays out of the process list.
    settings = {"MLFLOW_BACKEND_STORE_URI": address, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)
        try:
            while not _answers(port):
                if server.poll() is not None:
                    log.seek(0)
                    raise SepadanError(
                        redact(f"MLflow's server did not start:\n{log.read().decode(errors='replace')[-800:]}")
                    )
                time.sleep(0.2)
            yield server
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                    process.terminate()
            server.wait()


def _answers(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_connection((_HOST, port), timeout=1):
        return True
    return False
