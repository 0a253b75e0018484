"""The cache folder: content hashes, and entries that are either whole or absent."""

import contextlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs
import xxhash

from sepadan.errors import SepadanError

KINDS = ("embeddings", "vectors", "models", "data", "hashes")
MANIFEST = "manifest.json"


def cache_root() -> Path:
    return Path(os.environ.get("SEPADAN_CACHE") or platformdirs.user_cache_dir("sepadan")).expanduser()


def require_writable_cache() -> None:
    try:
        (cache_root() / "locks").mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_root() / "locks").close()
    except OSError as error:
        raise SepadanError(
            f"The cache {cache_root()} cannot be written ({error.strerror}). Set SEPADAN_CACHE to a folder that can."
        ) from None


def digest(*parts: object) -> str:
    """A key for plain values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=str).encode())


def file_digest(path: Path) -> str:
    """The hash of a file's content, remembered for as long as the file provably stays the same."""
    stat = path.stat()
    identity = (path.name, stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    note = cache_root() / "hashes" / digest(*identity)
    with contextlib.suppress(OSError, ValueError):
        if len(known := note.read_text()) == 32:
            return known
    # A second write within one tick of the file system's clock would leave the change time as it is.
    tick = 2 * 10**9 if stat.st_ctime_ns % 10**7 == 0 else 2 * 10**7
    settled = time.time_ns() - stat.st_ctime_ns > tick
    hasher = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    if settled and os.name != "nt":  # Windows reports the creation time as the change time
        with contextlib.suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(hasher.hexdigest())
    return hasher.hexdigest()


def visible_files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def folder_digest(folder: Path, leave_out: str = "") -> str:
    names = {path.relative_to(folder).as_posix(): path for path in visible_files(folder)}
    return digest({name: file_digest(path) for name, path in names.items() if name != leave_out})


def size_on_disk(folder: Path) -> int:
    return sum(path.stat().st_size for path in visible_files(folder))


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    from filelock import FileLock

    require_writable_cache()
    with FileLock(cache_root() / "locks" / digest(name)):
        yield


def cached_folder(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """The entry for `key`. If it is missing or damaged, one process builds it while the others wait."""
    folder = cache_root() / kind / key
    if _is_whole(folder):
        return folder
    with locked(f"{kind}/{key}"):
        if not _is_whole(folder):
            draft = folder.with_suffix(".part")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            try:
                build(draft)
                (draft / MANIFEST).write_text(json.dumps(folder_digest(draft)))
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_text()) == folder_digest(folder, leave_out=MANIFEST))
    except (OSError, ValueError):
        return False
