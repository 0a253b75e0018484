"""A spec: the choices and settings of one job, as plain values. It builds the job's objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sepadan.errors import SepadanError, redact, require_choice, require_whole, unknown
from sepadan.registry import CONF, Registry, public, read_yaml

JOB_GROUPS = ("encoder", "vectors", "data", "post", "score", "task")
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
    for group in ("post", "score"):
        fits = kind in defaults[group].get("_kinds_", [kind])
        if not fits:
            why = f"{group}={names[group]} does not work with {encoder}."
            unused |= {key: why for key in asked if key.partition(".")[0] == group}
        if not fits or group not in asked:
            names[group] = "dice" if (group, kind) == ("score", "sets") else DEFAULT_CHOICES[group]
            defaults[group] = registry.defaults(group, names[group])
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


@dataclass
class Spec:
    registry: Registry
    names: dict[str, str]  # the choice in each group
    config: dict[str, Any]  # the settings of each group, and the top-level options
    swept: set[str] = field(default_factory=set)  # the settings that vary in this job's sweep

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
        return cls(registry, names, config)

    def __post_init__(self) -> None:
        require_whole("seed", self.config["seed"], least=0)
        require_choice("select", self.config["select"], (None, "dev"))
        require_choice("language", self.config["language"], ("en", "id"))
        for group, name in self.names.items():
            for key, value in self.config[group].items():
                if isinstance(value, str) and value == "???":
                    raise SepadanError(f"{group}={name} needs {group}.{key}=...")

    def build(self, group: str, **extra: Any) -> Any:
        settings = self.config[group]
        if group == "post" and not settings:
            return None
        for need in settings.get("_needs_", []):
            extra[need] = self.build(need) if need in JOB_GROUPS else self.config[need]
        return self.registry.build(settings, **extra)

    def params(self, *groups: str) -> dict[str, str]:
        """Every setting that can change a result, as text."""
        flat: dict[str, Any] = {}
        for group in groups or self.names:
            if group in self.names:
                flat[group] = self.names[group]
                flat |= {f"{group}.{key}": value for key, value in public(self.config[group]).items()}
        flat |= {} if groups else {key: self.config[key] for key in ("seed", "corpus", "select")}
        return {key: _shown(key, value) for key, value in flat.items() if value is not None}

    def label(self) -> str:
        """The encoder, its vectors, and whatever else was changed or swept, except for the data and the seed."""
        params = self.params()
        usual: dict[str, Any] = (
            DEFAULT_CHOICES
            | DEFAULT_OPTIONS
            | {"score": applicable(self.registry, {"encoder": self.names["encoder"]})[0]["score"]}
        )
        for group, name in self.names.items():
            usual |= {f"{group}.{key}": value for key, value in self.registry.defaults(group, name).items()}
        words = [self.names["encoder"]]
        for key, value in params.items():
            if key in ("encoder", "seed", "select", "task.calibration_pairs", "encoder.trust_remote_code"):
                continue
            if key.partition(".")[0] == "data" and key != "data.train_path":
                continue
            if key == "vectors" and value == "file":
                continue  # its path follows
            if key == "vectors" or key in self.swept or value != _shown(key, usual.get(key)):
                short = {"vectors.path": "vectors" if self.names.get("vectors") == "file" else "copy"}
                name = short.get(key, key.removeprefix("encoder.").removeprefix("data."))
                words.append(f"{name}={Path(value).name if is_path(key) or key == 'vectors.url' else value}")
        return " ".join(words)

    def run_name(self) -> str:
        seed = self.config["seed"]
        data = "".join(
            f" {k[5:]}={v}" for k, v in self.params("data").items() if k in self.swept - {"data", "data.path"}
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


def is_path(key: str) -> bool:
    return key.endswith(("path", "corpus"))


def _shown(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if is_path(key) and value is not None:
        if not isinstance(value, str | int):
            return type(value).__name__
        if (path := Path(str(value)).expanduser()).exists():
            return str(path.resolve())  # one file has one name, however it was typed
    return redact(str(value))
