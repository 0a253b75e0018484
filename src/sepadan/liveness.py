"""Which jobs are alive on this machine. Each holds a file lock, which the system frees however the process ends."""

import contextlib
import socket
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from sepadan.cache import cache_root, digest

_OWN: set[str] = set()


def _folder() -> Path:
    # Machines may share the cache, and not every network file system shares its locks.
    return cache_root() / "locks" / f"jobs-{digest(socket.gethostname())[:12]}"


@contextlib.contextmanager
def working() -> Iterator[str]:
    """Gives the job's token."""
    token = uuid.uuid4().hex
    _OWN.add(token)
    try:
        with FileLock(_folder() / f"{token}.lock"):
            (_folder() / token).touch()
            yield token
    finally:
        _OWN.discard(token)


def has_ended(token: str) -> bool | None:
    """None if this machine does not know the job."""
    if not token.isalnum() or not (_folder() / token).exists():
        return None
    try:
        with FileLock(_folder() / f"{token}.lock", timeout=0):
            return True
    except Timeout:
        return False


def forget(token: str) -> None:
    for name in (token, f"{token}.lock") if token.isalnum() else ():
        with contextlib.suppress(OSError):
            (_folder() / name).unlink()


def others_are_working() -> bool:
    return any(has_ended(file.stem) is False for file in _folder().glob("*.lock") if file.stem not in _OWN)
