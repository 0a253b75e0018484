"""Ends a sweep's workers when the sweep ends, even by SIGKILL. It runs as a process of its own."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator

import psutil


@contextlib.contextmanager
def watching() -> Iterator[None]:
    # The pipe closes when the block ends or the process dies.
    with subprocess.Popen(
        [sys.executable, "-m", __name__, str(os.getpid())], stdin=subprocess.PIPE, start_new_session=True
    ):
        yield


def _is_worker(process: psutil.Process) -> bool:
    """joblib's resource trackers are left to clean up after the workers."""
    with contextlib.suppress(psutil.Error):
        return any("popen_loky" in word for word in process.cmdline())
    return False


def _watch(parent: psutil.Process) -> None:
    closed, workers = threading.Thread(target=sys.stdin.read), set()
    closed.start()
    while True:
        was_open = closed.is_alive()
        with contextlib.suppress(psutil.Error):
            workers |= set(filter(_is_worker, parent.children()))
        if not was_open:
            break
        closed.join(0.2)
    for worker in workers:
        with contextlib.suppress(psutil.Error):
            worker.kill()


if __name__ == "__main__":
    _watch(psutil.Process(int(sys.argv[1])))
