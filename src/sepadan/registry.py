"""The named choices in conf/, and the objects that they describe. Serves the command line and the API."""

import importlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from sepadan.errors import SepadanError, brief, unknown

_PACKAGE = Path(__file__).parent
# A wheel carries conf/ inside the package; a checkout keeps it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
GROUPS = ("encoder", "vectors", "data", "post", "score", "task", "experiment", "recipe")


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except yaml.YAMLError as error:
        raise SepadanError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise SepadanError(f"{path} must hold `key: value` lines.")
    return content


class Registry:
    """Our choices, and those in the user's own folder of the same layout."""

    def __init__(self, user_folder: Path | None = None) -> None:
        self.user_folder = user_folder

    def choices(self, group: str) -> dict[str, Path]:
        files = {path.stem: path for path in sorted((CONF / group).glob("*.yaml"))}
        for path in sorted((self.user_folder / group).glob("*.yaml")) if self.user_folder else []:
            if path.stem in files and not path.samefile(files[path.stem]):
                raise SepadanError(f"{path} has the name of a built-in {group}. Give it another name.")
            files[path.stem] = path
        return files

    def meaning(self, group: str, name: str) -> str:
        """The first comment of the choice's file."""
        lines = self.choices(group)[name].read_text(encoding="utf-8-sig").splitlines()
        comments = [line[1:].strip() for line in lines if line.startswith("#") and "@package" not in line]
        return comments[0] if comments else ""

    def defaults(self, group: str, name: str) -> dict[str, Any]:
        """The choice's settings, on top of those of the choices that it extends."""
        files = self.choices(group)
        if name not in files:
            raise unknown(group, name, files)
        own = read_yaml(files[name])
        settings: dict[str, Any] = {}
        for parent in own.pop("defaults", []):
            if parent != "_self_":
                settings |= self.defaults(group, parent)
        return settings | own

    def build(self, settings: Mapping[str, Any], **extra: Any) -> Any:
        """Calls `_target_` with the settings. Keys that begin with an underscore describe the choice."""
        if self.user_folder and str(self.user_folder) not in sys.path:
            sys.path.append(str(self.user_folder))
        factory = imported("_target_", str(settings.get("_target_", "")))
        return factory(**(public(settings) | extra))


def imported(setting: str, target: str) -> Any:
    module, _, name = target.rpartition(".")
    if not module.startswith("sepadan.") and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise SepadanError(
            f"Cannot import {setting} '{target}' ({brief(error)}). It must be MODULE.NAME, "
            "with the module installed, in the working directory or in the --config-dir folder."
        ) from None


def public(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if not key.startswith("_")}
