"""A spec: the choices and settings of one job, as plain values. It builds the job's objects."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sepadan.errors import SepadanError, is_secret, redact, require_choice, require_flag, require_whole, unknown
from sepadan.registry import CONF, Registry, public, read_yaml

JOB_GROUPS = ("encoder", "vectors", "data", "post", "score", "task")
# Settings that make no other encoder of it, and so are not part of its name.
UNNAMED = ("seed", "select", "task.calibration_pairs", "task.out", "encoder.trust_remote_code")
_OPTIONS = ("seed", "corpus", "select")
TRAINING_DATA = ("data.train_path", "data.train_language")
_CONFIG = read_yaml(CONF / "config.yaml")
DEFAULT_CHOICES = {
    k: v for item in _CONFIG["defaults"] if isinstance(item, dict) for k, v in item.items() if k in JOB_GROUPS
}
DEFAULT_OPTIONS = {key: value for key, value in _CONFIG.items() if key not in ("defaults", "hydra")}


def applicable(registry: Registry, asked: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, str]]:
    """The choices that a job runs with, and for each asked setting that does not apply to it, why not."""
    names = DEFAULT_CHOICES | {group: str(asked[group]) for group in JOB_GROUPS if group in asked}
    if names["data"] == "builtin" and "vectors" not in asked:
        names["vectors"] = "local"
    defaults = {group: registry.defaults(group, name) for group, name in names.items()}
    encoder, kind = f"encoder={names['encoder']}", defaults["encoder"].get("_kind_", "dense")
    unused = {}
    if "vectors" not in defaults["encoder"].get("_needs_", []):
        del names["vectors"]
        unused = {key: f"{encoder} uses no word vectors." for key in asked if key.partition(".")[0] == "vectors"}
    if "task" not in asked and (owner := _task_with(registry, asked)):
        names["task"], defaults["task"] = owner, registry.defaults("task", owner)
    for group in ("post", "score"):
        fits = kind in defaults[group].get("_kinds_", [kind])
        if not fits:
            why = f"{group}={names[group]} does not work with {encoder}."
            unused |= {key: why for key in asked if key.partition(".")[0] == group}
        if not fits or group not in asked:
            names[group] = "dice" if (group, kind) == ("score", "sets") else DEFAULT_CHOICES[group]
            defaults[group] = registry.defaults(group, names[group])
    if kind not in defaults["task"].get("_kinds_", [kind]):
        why = f"task={names['task']} does not work with {encoder}."
        unused |= {key: why for key in asked if key.partition(".")[0] == "task"}
        names["task"], defaults["task"] = "probe", registry.defaults("task", "probe")
    for key in asked:
        group, _, setting = key.partition(".")
        if group not in JOB_GROUPS and key not in DEFAULT_OPTIONS:
            nested = [f"{g}.{setting}" for g in names for setting in public(defaults[g]) if setting == key]
            raise unknown("setting", key, nested or [*JOB_GROUPS, "experiment", *DEFAULT_OPTIONS])
        if setting and key not in unused and setting.partition(".")[0] not in public(defaults[group]):
            unused[key] = str(unknown(f"setting of {group}={names[group]}:", setting, public(defaults[group])))
            if group != "encoder" and "file" in registry.choices(group) and setting in registry.defaults(group, "file"):
                unused[key] = (
                    f"{key} is a setting of {group}=file, and not of {group}={names[group]}. Add {group}=file."
                )
    return names, unused


def _task_with(registry: Registry, asked: Mapping[str, Any]) -> str | None:
    """A setting such as task.translate implies the probe."""
    own = {key.removeprefix("task.") for key in asked if key.startswith("task.")}
    return "probe" if own and own <= registry.defaults("task", "probe").keys() else None


@dataclass
class Spec:
    registry: Registry
    names: dict[str, str]  # the choice in each group
    config: dict[str, Any]  # the settings of each group, and the top-level options
    swept: set[str] = field(default_factory=set)  # the settings that vary in this job's sweep
    asked: set[str] = field(default_factory=set)  # those that the user gave

    @classmethod
    def from_settings(cls, registry: Registry, asked: Mapping[str, Any]) -> "Spec":
        """Composes what Hydra would, for one job and without Hydra."""
        names, unused = applicable(registry, asked)
        for why in unused.values():
            raise SepadanError(why)
        config = {group: registry.defaults(group, name) for group, name in names.items()} | DEFAULT_OPTIONS
        for key, value in asked.items():
            group, _, setting = key.partition(".")
            value = str(value) if isinstance(value, Path) else value
            if setting:
                config[group][setting] = value
            elif key in DEFAULT_OPTIONS:
                config[key] = value
        return cls(registry, names, config, asked=set(asked))

    def __post_init__(self) -> None:
        require_whole("seed", self.config["seed"], least=0)
        require_flag("resume", self.config["resume"])
        require_choice("select", self.config["select"], (None, "dev"))
        require_choice("language", self.config["language"], ("en", "id"))
        for group, name in self.names.items():
            for key, value in self.config[group].items():
                if isinstance(value, str) and value == "???":
                    raise SepadanError(f"{group}={name} needs {group}.{key}=...")

    def for_data(self, kind: str) -> "Spec":
        """The task follows the data, unless it was asked for. Only pairs have a score."""
        task = "probe" if kind == "texts" and "task" not in self.asked else self.names["task"]
        settings = self.config["task"] if task == self.names["task"] else self.registry.defaults("task", task)
        if settings["_data_"] != kind:
            have, use = ("labelled texts", "probe") if kind == "texts" else ("scored pairs", "similarity")
            raise SepadanError(f"task={task} does not work with {have}. Use task={use}.")
        if kind == "pairs":
            return self
        if "score" in self.asked:
            raise SepadanError("score compares the two texts of a pair, and this data has single texts. Leave it out.")
        names = {group: name for group, name in (self.names | {"task": task}).items() if group != "score"}
        config = {key: value for key, value in (self.config | {"task": settings}).items() if key != "score"}
        return replace(self, names=names, config=config)

    def build(self, group: str, **extra: Any) -> Any:
        settings = self.config[group]
        if group == "post" and not settings:
            return None
        for need in settings.get("_needs_", []):
            extra[need] = self.build(need) if need in JOB_GROUPS else self.config[need]
        return self.registry.build(settings, **extra)

    def settings(self, *groups: str) -> dict[str, Any]:
        """Every setting that can change a result, as plain values from which the job can be built again."""
        flat: dict[str, Any] = {}
        for group in groups or self.names:
            if group in self.names:
                flat[group] = self.names[group]
                flat |= {f"{group}.{key}": value for key, value in public(self.config[group]).items()}
        flat |= {} if groups else {key: self.config[key] for key in _OPTIONS}
        return {key: _plain(key, value) for key, value in flat.items()}

    def params(self, *groups: str) -> dict[str, str]:
        """The same as text, without those that are unset."""
        return {key: _shown(value) for key, value in self.settings(*groups).items() if value is not None}

    def options(self) -> dict[str, str]:
        return {key: value for key, value in self.params().items() if key in _OPTIONS}

    def changes(self, also: Collection[str] = ()) -> dict[str, str]:
        """The encoder, its vectors, and whatever else is not as usual, except for the data and the seed."""
        usual = DEFAULT_CHOICES | DEFAULT_OPTIONS | applicable(self.registry, {"encoder": self.names["encoder"]})[0]
        usual["task"] = "probe" if self.names["task"] == "probe" else usual["task"]
        for group, name in self.names.items():
            usual |= {f"{group}.{key}": value for key, value in self.registry.defaults(group, name).items()}
        return {
            key: value
            for key, value in self.params().items()
            if key in ("encoder", "vectors", *also) or value != _shown(_plain(key, usual.get(key)))
            if key not in UNNAMED and (key.partition(".")[0] != "data" or key in TRAINING_DATA)
        }

    def label(self) -> str:
        changed, words = self.changes(), [self.names["encoder"]]
        short = {"vectors.path": "vectors" if self.names.get("vectors") == "file" else "copy"}
        for key, value in self.changes(self.swept).items():
            says_nothing = key not in changed and value in ("none", "false", "cosine")
            if key == "vectors.corpus":
                words[-1] += f"+{Path(value).name}"
            elif key != "encoder" and (key, value) != ("vectors", "file") and not says_nothing:  # a file's path follows
                words.append(shown_setting(key, value, short.get(key)))
        return " ".join(words)

    def run_name(self) -> str:
        seed = self.config["seed"]
        data = "".join(
            f" {k[5:]}={v}"
            for k, v in self.params("data").items()
            if k in self.swept - {"data", "data.path", *TRAINING_DATA}
        )
        return self.label() + data + f" seed={seed}" * ("seed" in self.swept or seed != DEFAULT_OPTIONS["seed"])

    def data_name(self) -> str:
        path = self.config["data"].get("path")
        if self.names["data"] != "file":
            return self.names["data"]
        if not isinstance(path, str):
            return "data frame"
        resolved = Path(path).expanduser().resolve()
        return resolved.name if resolved.is_dir() else Path(resolved.name.removesuffix(".gz")).stem


def shown_setting(key: str, value: str, name: str | None = None) -> str:
    """As a label has it. Many files are called train.csv, so that one keeps its folder."""
    if is_path(key) or key == "vectors.url":
        is_split = key == "data.train_path" and Path(value).name.lower().startswith(("train.", "latih."))
        value = "/".join(Path(value).parts[-1 - is_split :])
    return f"{name or re.sub(r'^(encoder|data|task)[.]', '', key)}={value}"


def is_path(key: str) -> bool:
    return key.endswith(("path", "corpus", "slang", "translator", "partner", "task.out"))


def shareable(params: Mapping[str, str]) -> dict[str, str]:
    """Without this machine's folders."""
    return {k: Path(v).name if is_path(k) and Path(v).is_absolute() else v for k, v in params.items()}


def _plain(key: str, value: Any) -> Any:
    if callable(value):
        return f"{value.__module__}.{getattr(value, '__qualname__', type(value).__name__)}"
    if is_path(key) and value is not None:
        if not isinstance(value, str | int):
            return type(value).__name__
        if (path := Path(str(value)).expanduser()).exists():
            return str(path.resolve())  # one file has one name, however it was typed
    if value is not None and is_secret(key):
        return "***"
    return redact(value) if isinstance(value, str) else value


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "+".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
