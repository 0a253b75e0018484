"""Errors that users can act on. Each message names the cause and the remedy."""

import difflib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_SECRET = r"(?:token|password|secret|api_?key|access_key|credentials?)"


class SepadanError(Exception):
    """Shown on the command line without a traceback."""


class Unreachable(SepadanError):
    """A remote source failed. `setting` can point at a local copy of it."""

    def __init__(self, setting: str, address: str, cause: object) -> None:
        super().__init__(setting, address, brief(cause))
        self.group = setting.partition(".")[0]

    def __str__(self) -> str:
        setting, address, cause = self.args
        remedy = f"Check the connection and the name, or point {setting} at a local copy."
        return redact(f"Cannot fetch {address} ({cause}). {remedy}")


class MissingTexts(SepadanError):
    """The encoder has no vector for some of the texts."""


def brief(cause: object) -> str:
    """The first line of a library's message, cut to fit inside ours."""
    line = (redact(str(cause)).strip() or type(cause).__name__).splitlines()[0].rstrip(".")
    return line if len(line) <= 160 else line[:157] + "..."


def is_secret(name: str) -> bool:
    return bool(re.search(rf"(?i){_SECRET}$", name))


def redact(text: str) -> str:
    """Hides credentials: in an address, in a setting named like one, and those that stand in the environment."""
    address = os.environ.get("MLFLOW_TRACKING_URI", "")
    secrets = [value for name, value in os.environ.items() if is_secret(name)] + re.findall(r"://[^:/]*:(.+)@", address)
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***") if len(secret) >= 8 else text
    text = re.sub(r"(?<=://)[^/\s]+@", "***@", text)
    text = re.sub(rf"(?im)({_SECRET}=|^ *\w*{_SECRET}: )(?!null$)[^&\s]+", r"\1***", text)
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


def require_rate(setting: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1:
        raise SepadanError(f"{setting} must be a number between 0 and 1, such as 3e-5, not '{value}'.")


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
        return redact(str(error))
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}. Check the path, its permissions and the free space."
    return redact(f"{type(error).__name__}: {brief(error)}. Set HYDRA_FULL_ERROR=1 to see where it arose.")
