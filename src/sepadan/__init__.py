"""Choose a sentence encoder for Indonesian. The Python API is described in docs/python.md."""

import os
from typing import TYPE_CHECKING, Any

from sepadan.errors import SepadanError

if TYPE_CHECKING:
    from sepadan.api import compare, evaluate, explain, load_data, load_encoder, score

__all__ = ["SepadanError", "compare", "evaluate", "explain", "load_data", "load_encoder", "score"]

# The libraries read these when they are first imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")


def __getattr__(name: str) -> Any:
    # Lazy, so that `sepadan --help` does not wait for pandas.
    if name in __all__:
        from sepadan import api

        return getattr(api, name)
    raise AttributeError(f"module 'sepadan' has no attribute {name!r}")
