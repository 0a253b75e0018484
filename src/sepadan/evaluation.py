"""The one loop: a spec, an encoder and a data set give a result."""

import functools
import platform
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from sepadan.analysis.metrics import measure, point_value
from sepadan.cache import digest
from sepadan.data.dataset import Dataset, fingerprint
from sepadan.data.table import read_corpus
from sepadan.errors import existing_path
from sepadan.result import Result
from sepadan.spec import Spec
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


def load_data(spec: Spec) -> Dataset:
    data: Dataset = spec.build("data", name=spec.data_name())
    data.settings = spec.params("data")
    return data


def evaluate(spec: Spec, encoder: Any, data: Dataset) -> Result:
    config = spec.config
    corpus = None if config["corpus"] is None else read_corpus(existing_path("corpus", config["corpus"]))
    pipeline = Pipeline(encoder, spec.build("score"), spec.build("post"), corpus)
    outcome = spec.build("task").run(pipeline, data, config["seed"], config["select"])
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
        **data.counts,
        **outcome.facts,
        "versions": versions(),
    }
    params = {k: v for k, v in spec.params().items() if k.partition(".")[0] != "data"} | data.settings
    return Result(spec.label(), params, metrics, facts, outcome.predictions, outcome.held_out)


@functools.cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:  # a checkout that was never installed
            continue
    return found
