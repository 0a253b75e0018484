"""The one loop: a spec, an encoder and a data set give a result."""

import functools
import platform
import sys
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from sepadan.analysis.metrics import measure, point_value
from sepadan.cache import digest, file_digest, folder_digest
from sepadan.data.audit import short_audit
from sepadan.data.dataset import Dataset, fingerprint
from sepadan.data.table import read_corpus
from sepadan.encoders.transformer.encoder import Transformer
from sepadan.errors import existing_path
from sepadan.result import Result
from sepadan.spec import Spec, is_path, shareable
from sepadan.tasks.pipeline import Pipeline

_LIBRARIES = (
    "sepadan",
    "torch",
    "transformers",
    "sentence-transformers",
    "gensim",
    "datasets",
    "numpy",
    "scipy",
    "pandas",
    "mlflow",
)


def load_data(spec: Spec, evaluated: bool = True) -> Dataset:
    data: Dataset = spec.build("data", name=spec.data_name(), **({} if evaluated else {"evaluated": False}))
    data.settings = spec.params("data")
    return data


def load_corpus(spec: Spec) -> list[str] | None:
    return None if spec.config["corpus"] is None else read_corpus(existing_path("corpus", spec.config["corpus"]))


def build_pipeline(spec: Spec, encoder: Any) -> Pipeline:
    return Pipeline(encoder, spec.build("score") if "score" in spec.names else None, spec.build("post"))


def content_key(spec: Spec, encoder: Any) -> str:
    """A hash of the encoder's model, of the files that its settings name, and of the user's own code."""
    named = {k: v for k, v in spec.params().items() if is_path(k) and not k.startswith(("data.", "task.out"))}
    paths = [Path(value) for value in named.values()]
    own_code = [spec.config["encoder"].get(key) for key in ("_target_", "pool_with")]
    own_code = [name for name in own_code if isinstance(name, str) and not name.startswith("sepadan.")]
    modules = [sys.modules.get(name.rpartition(".")[0]) for name in own_code]
    paths += [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
    content = [folder_digest(path) if path.is_dir() else file_digest(path) for path in paths if path.exists()]
    return digest(content, encoder.setup.model.fingerprint if isinstance(encoder, Transformer) else None)[:16]


def job_key(spec: Spec, encoder: Any, data: Dataset | None) -> str:
    """Equal for jobs that must give the same result."""
    params = {key: value for key, value in spec.params().items() if key != "task.out"}
    splits = data and {name: fingerprint(items, with_categories=True) for name, items in data.splits.items()}
    return digest(shareable(params), content_key(spec, encoder), splits, versions().get("sepadan"))


def evaluate(spec: Spec, encoder: Any, data: Dataset, log: Callable[[str, float, int], None] | None = None) -> Result:
    spec = spec.for_data(data.kind)
    config = spec.config
    pipeline = build_pipeline(spec, encoder)
    pipeline.corpus = load_corpus(spec)
    task = spec.build("task")
    task.log = log  # for the curves of a task that trains
    outcome = task.run(pipeline, data, config["seed"], config["select"])
    metrics = measure(outcome.predictions)
    if outcome.dev is not None:
        name, value = point_value(outcome.dev, "dev")
        metrics[f"dev_{name}"] = value
    learnt_from = [word for word in (pipeline.fitted_on or "").split() if word in data.splits]
    facts = {
        "data_name": data.name,
        "data_title": data.title,
        "data_key": data.key,
        "split": data.split,
        "data_fingerprint": data.fingerprint,
        "training_fingerprint": digest([fingerprint(data.splits[split]) for split in learnt_from])[:16],
        "licence": config["vectors"].get("_licence_") if "vectors" in spec.names else None,
        "content": content_key(spec, encoder),
        "dev_fingerprint": None if outcome.dev is None else fingerprint(outcome.dev),
        "language": data.language,
        "training_name": data.training_name,
        "audit": short_audit(data),
        **data.counts,
        **outcome.facts,
        "settings": spec.settings("encoder", "vectors", "post", "score", "task") | {"seed": config["seed"]},
        "changes": spec.changes(),
        "versions": versions(),
    }
    params = {k: v for k, v in spec.params().items() if k.partition(".")[0] != "data"} | data.settings
    return Result(spec.label(), params, metrics, facts, outcome.predictions, outcome.held_out, fitted=outcome.fitted)


@functools.cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:  # a checkout that was never installed
            continue
    return found
