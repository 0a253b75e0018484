"""Downloads a large file once: with progress, resuming, and under its final name only when whole."""

from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from sepadan.cache import cache_root, digest, locked
from sepadan.errors import Unreachable, redact
from sepadan.progress import progress_bar, say

_ATTEMPTS = 4


def download(url: str) -> Path:
    target = cache_root() / "vectors" / "downloads" / digest(url) / (PurePosixPath(urlsplit(url).path).name or "file")
    if target.exists():
        return target
    import requests

    with locked(url):
        target.parent.mkdir(parents=True, exist_ok=True)
        part = target.with_name(target.name + ".part")
        for attempt in range(1, _ATTEMPTS + 1):
            if target.exists():
                break
            had = _size(part)
            try:
                _fetch_rest(url, part)
                part.replace(target)
            except requests.RequestException as error:
                # Try again only while bytes arrive, so that a source out of reach fails at once.
                if _size(part) == had or attempt == _ATTEMPTS:
                    cause = error if isinstance(error, requests.HTTPError) else type(error).__name__
                    kept = f"; {_size(part) / 1e6:.1f} MB are kept for the next try" if _size(part) else ""
                    raise Unreachable("vectors.path", url, f"{cause}{kept}") from None
    return target


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fetch_rest(url: str, part: Path) -> None:
    import requests

    version_file = part.with_suffix(".version")
    headers = {"Accept-Encoding": "identity"}
    if start := _size(part):
        headers["Range"] = f"bytes={start}-"
        if version_file.exists() and (version := version_file.read_text()):
            headers["If-Range"] = version  # a file that changed meanwhile is sent whole
    with requests.get(url, headers=headers, stream=True, timeout=(5, 20)) as response:
        if response.status_code == 416 and start:
            part.unlink()
            return _fetch_rest(url, part)
        response.raise_for_status()
        start = start if response.status_code == 206 else 0
        version_file.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified") or "")
        total = start + int(response.headers["Content-Length"]) if "Content-Length" in response.headers else None
        say(f"  {'Resuming' if start else 'Downloading'} {redact(url)}")
        with part.open("ab" if start else "wb") as out, progress_bar("download", total, "B", start) as bar:
            for block in response.iter_content(1 << 16):
                bar.update(out.write(block))
    if total is not None and _size(part) != total:
        raise requests.ConnectionError
    version_file.unlink()
