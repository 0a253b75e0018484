"""Errors that users can act on. Each message names the cause and the remedy."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any


class SepadanError(Exception):
    """Shown on the command line without a traceback."""


class Unreachable(SepadanError):
    """A remote source failed. `group` (data, vectors or encoder) has the `path` for a local copy."""

    def __init__(self, group: str, address: str, cause: object) -> None:
        super().__init__(group, address, brief(cause))
        self.group = group

    def __str__(self) -> str:
        group, address, cause = self.args
        remedy = f"Check the connection and the name, or point {group}.path at a local copy."
        return redact(f"Cannot fetch {address} ({cause}). {remedy}")


class MissingTexts(SepadanError):
    """The encoder has no vector for some of the texts."""


def brief(cause: object) -> str:
    """The first line of a library's message, cut to fit inside ours."""
    line = (str(cause).strip() or type(cause).__name__).splitlines()[0].rstrip(".")
    return line if len(line) <= 160 else line[:157] + "..."


def redact(text: str) -> str:
    """Hides the credentials that an address may carry before its host or in its query."""
    text = re.sub(r"(?<=://)[^/\s]+@", "***@", text)
    return re.sub(r"(?i)([?&][\w-]*(?:token|key|sig|secret|password|credential)[\w-]*=)[^&\s'\"]+", r"\1***", text)


def unknown(what: str, value: object, options: Iterable[object]) -> SepadanError:
    names = [str(option) for option in options]
    nearest = difflib.get_close_matches(str(value).lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return SepadanError(f"Unknown {what} '{value}'.{hint} Choices: {', '.join(names) or 'none'}.")


def require_choice(setting: str, value: object, options: Iterable[object]) -> None:
    options = list(options)
    if value not in options:
        raise unknown(setting, value, [option for option in options if option is not None])


def require_flag(setting: str, value: object) -> None:
    if not isinstance(value, bool):
        raise SepadanError(f"{setting} must be true or false, not '{value}'.")


def require_whole(setting: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value < 2**32:
        raise SepadanError(f"{setting} must be a whole number from {least}, not '{value}'.")


def existing_path(setting: str, value: Any) -> Path:
    path = Path(str(value)).expanduser().absolute()
    if not path.exists():
        beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        nearest = difflib.get_close_matches(path.name, beside, n=1)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else "Check the path."
        raise SepadanError(f"{setting}: {path} does not exist. {hint}")
    return path


def explain(error: BaseException) -> str:
    """A message for any error, also for those that we did not foresee."""
    if isinstance(error, SepadanError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}. Check the path, its permissions and the free space."
    return redact(f"{type(error).__name__}: {brief(error)}. Set HYDRA_FULL_ERROR=1 to see where it arose.")
