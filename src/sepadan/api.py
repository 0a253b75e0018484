"""The Python API. It starts no Hydra, and no MLflow unless asked to."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sepadan import evaluation, scoring
from sepadan.cache import digest
from sepadan.data.dataset import Dataset
from sepadan.data.table import SUFFIXES, format_of
from sepadan.data.unlabelled import FILE_SETTINGS, read_unlabelled, with_scores
from sepadan.errors import SepadanError, require_choice, unknown
from sepadan.explanation import explain_pair
from sepadan.registry import Registry
from sepadan.result import Result
from sepadan.spec import DEFAULT_OPTIONS, JOB_GROUPS, TRAINING_DATA, Spec

if TYPE_CHECKING:
    from sepadan.report.report import Report

_BUILT_WITH = "_sepadan_settings"


def load_data(source: str | Path | pd.DataFrame = "builtin", **settings: Any) -> Dataset:
    """A data set by name, or from a file, a folder or a data frame. The settings are those of `data.*`."""
    registry = Registry()
    names = registry.choices("data")
    if isinstance(source, str) and source in names:
        asked: dict[str, Any] = {"data": source}
    elif isinstance(source, str) and source.isidentifier() and not Path(source).exists():
        raise unknown("data", source, names)
    else:
        asked = {"data": "file", "data.path": source}
    name = settings.pop("name", None)
    data = evaluation.load_data(Spec.from_settings(registry, asked | {f"data.{k}": v for k, v in settings.items()}))
    data.name = name or data.name
    return data


def load_encoder(name: str, config_dir: str | Path | None = None, **settings: Any) -> Any:
    """An encoder by name, such as `load_encoder("fasttext", vectors="cc.id.300.vec", lowercase=False)`."""
    registry = Registry(Path(config_dir) if config_dir else None)
    asked = {"encoder": name} | _dotted(settings, registry)
    # With no data in sight, vectors have their usual default and not that of the built-in set.
    spec = Spec.from_settings(registry, asked | {"data": "stsb_id"})
    encoder = spec.build("encoder")
    asked |= {"vectors": spec.names["vectors"]} if "vectors" in spec.names else {}
    setattr(encoder, _BUILT_WITH, (registry, asked))
    return encoder


def evaluate(
    encoder: Any,
    data: Dataset | str | Path | pd.DataFrame = "builtin",
    *,
    name: str | None = None,
    log: bool = False,
    **settings: Any,
) -> Result:
    """Evaluates an encoder: a name, one from `load_encoder`, any object with `encode`, or a function of texts."""
    data = data if isinstance(data, Dataset) else load_data(data)
    spec, encoder, is_own = _resolved(encoder, name, settings, data.settings)
    result = evaluation.evaluate(spec, encoder, data)
    if name:
        result.label = name + result.label.removeprefix(name) if is_own else name
    elif is_own:  # two unnamed objects of one class must not pass for a repeated run
        result.params["encoder.fingerprint"] = digest(result.predictions["predicted"].round(5).tolist())[:12]
    if log:
        _log(result, spec)
    return result


def score(
    first: Any, second: Any = None, /, *, encoder: Any = None, run: Result | str | None = None, **settings: Any
) -> pd.DataFrame:
    """Scores two sentences, two lists of them, or a file or data frame of pairs, with an encoder or a run.

    A run is a result, or the id or name of a logged one. One that classified takes a list of texts.
    """
    columns = {key[5:]: settings.pop(key) for key in list(settings) if key.startswith("data_")}
    for key in columns:
        require_choice("setting data_*:", key, FILE_SETTINGS)
    scorer = _scorer(encoder, run, settings)
    given = _texts(first, second, bool(scorer.classifier))
    rows, texts = read_unlabelled(first, **columns)[:2] if given is None else (given, given)
    if isinstance(first, pd.DataFrame):  # its own rows, types and index
        return with_scores(first, scorer(texts).reindex(range(1, len(first) + 1)).set_axis(first.index))
    return with_scores(rows, scorer(texts)).reset_index(drop=True)


def explain(first: str, second: str, *, encoder: Any = None, run: Result | str | None = None, **settings: Any) -> str:
    """One pair worked through: tokens, unknown words, weights, dot product and norms."""
    return explain_pair(_scorer(encoder, run, settings), _texts(first, second, False))


def compare(results: Iterable[Result] | None = None, language: str = "en") -> "Report":
    """The report on these results or, without any, on every run in the MLflow store."""
    from sepadan.report.report import Report

    if results is None:
        from sepadan.tracking.runs import finished_runs, load_results
        from sepadan.tracking.store import Store

        store = Store(must_exist=True)
        results = load_results(store, finished_runs(store))
    return Report(results, language)


def _resolved(
    encoder: Any, name: str | None, settings: dict[str, Any], of_data: dict[str, Any]
) -> tuple[Spec, Any, bool]:
    """The job's spec, the encoder as an object, and whether it is the user's own."""
    registry = Registry()
    # The data is loaded already. Its settings only decide the default vectors and the result's label.
    data = {"data": "builtin" if of_data.get("data") == "builtin" else "nusax"}
    data |= {key: of_data[key] for key in TRAINING_DATA if key in of_data}
    asked = _dotted(settings, registry) | data
    if isinstance(encoder, str):
        spec = Spec.from_settings(registry, asked | {"encoder": encoder})
        return spec, spec.build("encoder"), False
    if hasattr(encoder, _BUILT_WITH):
        registry, built_with = getattr(encoder, _BUILT_WITH)
        if late := [key for key in asked if key.partition(".")[0] in ("encoder", "vectors", "device", "seed")]:
            raise SepadanError(f"This encoder is already built. Give {late[0]} to load_encoder instead.")
        return Spec.from_settings(registry, asked | built_with), encoder, False
    own = name or getattr(encoder, "__name__", type(encoder).__name__)
    spec = Spec.from_settings(_WithOwnEncoder(own, hasattr(encoder, "token_vectors")), asked | {"encoder": own})
    return spec, encoder if hasattr(encoder, "encode") else _Function(encoder), True


def _scorer(encoder: Any, run: Result | str | None, settings: dict[str, Any]) -> scoring.Scorer:
    if (encoder is None) == (run is None):
        raise SepadanError("Give either encoder= or run=.")
    if run is None:
        return scoring.from_spec(*_resolved(encoder, None, settings, {})[:2])
    if isinstance(run, str):
        from sepadan.tracking.runs import load_run

        run = load_run(run)
    return scoring.from_result(run, Registry(), _dotted(settings, Registry()))


def _texts(first: Any, second: Any, classifies: bool) -> pd.DataFrame | None:
    """None if `first` is a file or a data frame."""
    is_path = isinstance(first, str) and (not classifies or format_of(Path(first)) in SUFFIXES)
    if second is None and (is_path or isinstance(first, Path | pd.DataFrame)):
        return None
    sides = [[side] if isinstance(side, str) else list(side) for side in (first, second) if side is not None]
    if len(set(map(len, sides))) > 1 or not sides[0] or not all(isinstance(t, str) for side in sides for t in side):
        raise SepadanError("Give texts, or two lists with as many texts each.")
    names = ["text"] if second is None else ["text_1", "text_2"]
    return pd.DataFrame({name: [text.strip() for text in side] for name, side in zip(names, sides, strict=True)})


def _log(result: Result, spec: Spec) -> None:
    from sepadan.tracking.recording import Heading, recording, tidy
    from sepadan.tracking.store import Store

    run_name = result.label + spec.run_name().removeprefix(spec.label())
    with recording(Heading(run_name, result.params, result.facts["data_title"], result.data_key)) as run:
        run.keep(result, result.params)
    tidy(Store())


def _dotted(settings: dict[str, Any], registry: Registry) -> dict[str, Any]:
    """Keywords as command-line settings: `vectors_dim` is `vectors.dim`, and `pooling` is `encoder.pooling`."""
    asked: dict[str, Any] = {}
    for key, value in settings.items():
        group, _, rest = key.partition("_")
        if key == "vectors" and value not in registry.choices("vectors") and not str(value).isidentifier():
            asked |= {"vectors": "file", "vectors.path": value}
        elif key in (*JOB_GROUPS, *DEFAULT_OPTIONS) or "." in key:
            asked[key] = value
        else:
            asked[f"{group}.{rest}" if group in JOB_GROUPS else f"encoder.{key}"] = value
    if misplaced := [key for key in asked if key.partition(".")[0] == "data"]:
        raise SepadanError(f"Give {misplaced[0]} to load_data instead.")
    return asked


class _WithOwnEncoder(Registry):
    def __init__(self, name: str, has_tokens: bool) -> None:
        super().__init__()
        self.name, self.about = name, {"_kind_": "tokens" if has_tokens else "dense"}

    def defaults(self, group: str, name: str) -> dict[str, Any]:
        return dict(self.about) if (group, name) == ("encoder", self.name) else super().defaults(group, name)


class _Function:
    def __init__(self, encode: Callable[[list[str]], Any]) -> None:
        if not callable(encode):
            raise SepadanError(
                f"A {type(encode).__name__} is no encoder. Give a name, or an object with encode(texts)."
            )
        self.encode = encode
