"""Plans a sweep. Hydra's grids are Cartesian, so each job is pruned to the settings that apply to it."""

import contextlib
import itertools
import json
import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sepadan.cli.main import unquoted
from sepadan.encoders.transformer.model import TOKENS
from sepadan.errors import SepadanError
from sepadan.registry import CONF, Registry
from sepadan.spec import DEFAULT_OPTIONS, JOB_GROUPS, Spec, applicable, is_path

MOST_JOBS = 10_000
_READOUT = ("encoder.layer", "encoder.pooling", "encoder.pool_with")
Grid = dict[str, list[str]]  # the values of each setting, in Hydra's syntax


@dataclass
class Job:
    spec: Spec
    overrides: list[str]

    @cached_property
    def model(self) -> str:
        """Equal for jobs that one forward pass can serve."""
        settings = {key: value for key, value in self.spec.params("encoder").items() if key not in _READOUT}
        return json.dumps([settings, self.spec.config["device"]], sort_keys=True)


@contextlib.contextmanager
def hydra_session() -> Iterator[None]:
    try:
        with initialize_config_dir(str(CONF), job_name="sepadan", version_base="1.3"):
            yield
    except (HydraException, OmegaConfBaseException) as error:
        raise SepadanError(str(error).strip().split("\n\nConfig search path")[0]) from None


def hydra_settings(settings: list[str], registry: Registry) -> list[str]:
    """Those for Hydra itself, such as the launcher."""
    search = [f"hydra.searchpath=[{_quoted(f'file://{registry.user_folder}')}]"] if registry.user_folder else []
    return search + [setting for setting in settings if _is_for_hydra(setting)]


def plan(settings: list[str], registry: Registry) -> list[Job]:
    """The distinct jobs. Those of one model stand together, so that it is loaded once."""
    grids = _grids([setting for setting in settings if not _is_for_hydra(setting)], registry)
    swept = {key for grid in grids for key, values in grid.items() if len(values) > 1}
    if sum(math.prod(map(len, grid.values())) for grid in grids) > MOST_JOBS:
        raise SepadanError(f"This sweep has more than {MOST_JOBS:,} jobs. Split it into smaller ones.")
    pruned: dict[tuple[str, ...], tuple[dict[str, str], set[str]]] = {}
    refused: dict[tuple[str, str], str] = {}
    used: set[tuple[str, str]] = set()
    for grid in grids:
        for values in itertools.product(*grid.values()):
            asked = dict(zip(grid, values, strict=True))
            added = {key: value for key, value in asked.items() if key.startswith("+")}
            names, unused = applicable(registry, {k: v.strip("'\"") for k, v in asked.items() if k not in added})
            kept = {key: value for key, value in asked.items() if key not in unused}
            used |= kept.items()
            for key, why in unused.items():
                refused.setdefault((key, asked[key]), why)
            pruned[tuple(f"{key}={value}" for key, value in (kept | names).items())] = names, set(kept)
    for (key, value), why in refused.items():
        # Vectors that nothing uses are simply never loaded.
        if (key, value) not in used and key.partition(".")[0] != "vectors":
            raise SepadanError(why)
    jobs: dict[str, Job] = {}
    for overrides, (names, given) in pruned.items():
        config: Any = OmegaConf.to_container(
            compose("config", [*hydra_settings([], registry), *overrides]), resolve=True
        )
        spec = Spec(registry, names, {key: config[key] for key in (*names, *DEFAULT_OPTIONS)}, swept, given)
        device = spec.config["device"] if "device" in spec.config["encoder"].get("_needs_", []) else None
        jobs.setdefault(json.dumps([spec.params(), device], sort_keys=True), Job(spec, list(overrides)))
    models = list(dict.fromkeys(job.model for job in jobs.values()))
    return sorted(jobs.values(), key=lambda job: models.index(job.model))


def one_spec(settings: list[str], registry: Registry) -> Spec:
    jobs = plan(settings, registry)
    if len(jobs) > 1:
        raise SepadanError("This verb runs one job. Give each setting one value.")
    return jobs[0].spec


def typed_value(setting: str) -> Any:
    """A number, flag or list as Hydra reads it; else the text as typed."""
    key, _, text = setting.partition("=")
    with contextlib.suppress(HydraException):
        override = OverridesParser.create().parse_overrides([setting])[0]
        if not is_path(key) and not override.is_sweep_override():
            return override.value()
    return unquoted(text)


def readouts_beside(job: Job, jobs: list[Job]) -> list[tuple[int | None, str | None]]:
    """The layers and poolings that the sweep asks of this job's model."""
    same = [other.spec.config for other in jobs if other.model == job.model]
    tokens = [config for config in same if config["score"].get("_uses_tokens_") or config["encoder"].get("pool_with")]
    pooled = [(config["encoder"].get("layer"), config["encoder"].get("pooling")) for config in same]
    return pooled + [(config["encoder"].get("layer"), TOKENS) for config in tokens]


def _is_for_hydra(setting: str) -> bool:
    return setting.lstrip("+~").startswith(("hydra.", "hydra/"))


def _grids(settings: list[str], registry: Registry) -> list[Grid]:
    """One grid or, for a preset that lists its jobs, one for each. The command line wins over the preset."""
    typed = _parse(settings)
    grids = []
    for name in typed.pop("experiment", None) or typed.pop("+experiment", None) or [""]:
        preset = registry.defaults("experiment", name) if name else {}
        if name and not preset.keys() & {"settings", "jobs"}:
            raise SepadanError(f"experiment={name} needs a list `settings:` or `jobs:` of KEY=VALUE lines.")
        grids += [_parse(preset.get("settings", [])) | _parse(job) | typed for job in preset.get("jobs", [[]])]
    return grids


def _parse(settings: list[str]) -> Grid:
    grid: Grid = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        if key.startswith("~"):
            raise SepadanError(f"'{setting}' would remove a setting. Write {key[1:]}=null instead.")
        if literals := _literals(key, value):
            grid[key] = list(map(_quoted, literals))
            continue
        try:
            override = OverridesParser.create().parse_overrides([setting])[0]
        except HydraException:
            example = shlex.quote(f'{key}="{value}"')
            raise SepadanError(f"Cannot parse '{setting}'. If the value is plain text, quote it: {example}") from None
        if not override.is_sweep_override():
            grid[key] = [override.get_value_element_as_str()]
        elif override.is_discrete_sweep() and key in JOB_GROUPS and value.startswith("glob("):
            raise SepadanError(f"'{setting}': list the choices with commas instead.")
        elif override.is_discrete_sweep():
            grid[key] = list(itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1))
        else:
            raise SepadanError(f"'{setting}' has no end. List the values with commas, or use range(START,STOP).")
    return grid


def _literals(key: str, value: str) -> list[str]:
    """Paths, prompts and column names are taken as typed, so that they need none of Hydra's quoting."""
    if not value or value == "null" or value[0] in "'\"" or (value[0] == "[" and not is_path(key)) or "${" in value:
        return []
    if key.endswith("prompt"):
        return [value]
    if is_path(key):
        return [value] if "," not in value or Path(value).expanduser().exists() else value.split(",")
    return (
        value.split(",")
        if key in ("data.text", "data.text_1", "data.text_2", "data.gold", "data.group", "data.sheet", "vectors.url")
        else []
    )


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
