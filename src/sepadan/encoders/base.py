"""What an encoder is. Only `encode` is required; the rest is used where an encoder offers it.

- `fit(texts)`: learn from the distinct texts of train, dev or a corpus. The list is empty if there are none.
- `learn(train, dev)`: learn from scored pairs, after `fit`.
- `state()` and `restore(state)`: what it fitted, as named arrays. Without them, a stored run is fitted again.
- `token_vectors(texts)`: `Tokens` for each text, for `score=align`. Its YAML file then says `_kind_: tokens`.
- `trained_on(strictly)`: the `item_hashes` of what the model learnt from and, unless `strictly`, stopped on.
- `facts()`: a dictionary to log with the run, such as the revision or the licence.
- `examine(texts)`: counts for each text, by name: `words`, `unknown`, `truncated`; and a Counter, `unknown_words`.
- `cost(texts)`: a `Cost`, from an encoder that caches and so cannot be timed from outside.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sepadan.errors import SepadanError

Dense = NDArray[np.floating]
Vectors = Any  # a dense array or a SciPy sparse one, with a row for each text


class Encoder(Protocol):
    def encode(self, texts: list[str]) -> Vectors: ...


def spaced(texts: list[str], most: int) -> list[str]:
    return texts[:: (len(texts) - 1) // most + 1] if texts else []


def learns(encoder: object) -> bool:
    # A SentenceTransformer's `fit` is supervised training, not our contract.
    foreign = any(base.__module__.startswith("sentence_transformers") for base in type(encoder).__mro__)
    return hasattr(encoder, "fit") and not foreign


def encode(encoder: Encoder, texts: list[str]) -> Vectors:
    """The encoder's vectors, checked, since users bring their own encoders."""
    vectors = encoder.encode(texts)
    name = type(encoder).__name__
    if sparse.issparse(vectors):
        vectors = sparse.csr_array(vectors)
        values = vectors.data
    else:
        if hasattr(vectors, "detach"):
            vectors = vectors.detach().cpu().float()
        try:
            vectors = np.asarray(vectors)
            values = vectors = vectors if vectors.dtype.kind == "f" else vectors.astype(float)
        except (TypeError, ValueError):
            raise SepadanError(f"{name}.encode must return numbers, in rows of equal length.") from None
    if vectors.ndim != 2 or vectors.shape[0] != len(texts):
        raise SepadanError(
            f"{name}.encode returned shape {vectors.shape} for {len(texts)} texts. It must return one row a text."
        )
    if not np.isfinite(values).all():
        raise SepadanError(f"{name}.encode returned NaN or infinity. Return zeros for a text that has no vector.")
    return vectors
