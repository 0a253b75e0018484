"""A text's token vectors: merged into words for alignment, or pooled by a user's own function."""

import bisect
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sepadan.encoders.base import Dense
from sepadan.errors import SepadanError, brief
from sepadan.registry import imported

TEXTS_IN_A_BLOCK = 2_000  # token vectors take twenty times the memory of sentence vectors


class Tokens(NamedTuple):
    pieces: list[str]
    vectors: Dense  # a row for each piece
    words: list[tuple[str, list[int]]]  # each word with its rows, which an unknown word lacks


class Words(NamedTuple):
    words: list[str]
    vectors: Dense  # a row for each word; zeros if it is unknown


def from_spans(text: str, spans: Sequence[Sequence[int]], vectors: Dense) -> Tokens:
    """A token belongs to the word that holds its last character. Special tokens have an empty span."""
    matches = list(re.finditer(r"\w+", text))
    ends = [match.end() for match in matches]
    rows: list[list[int]] = [[] for _ in matches]
    for row, (start, end) in enumerate(spans):
        if start < end and (at := bisect.bisect_left(ends, end)) < len(ends) and matches[at].start() < end:
            rows[at].append(row)
    words = [(match[0].lower(), own) for match, own in zip(matches, rows, strict=True) if own]
    return Tokens([text[start:end].strip() for start, end in spans], vectors, words)


def by_word(tokens: Tokens) -> Words:
    shares = np.zeros((len(tokens.words), len(tokens.vectors)), np.float32)
    for i, (_, rows) in enumerate(tokens.words):
        shares[i, rows] = 1 / max(len(rows), 1)
    return Words([word for word, _ in tokens.words], shares @ tokens.vectors)


class OwnPooling:
    """`encoder.pool_with`: a function, or its dotted name, from one text's token vectors to one vector."""

    def __init__(self, function: str | Callable[[Dense], Any]) -> None:
        self.function = function if callable(function) else imported("encoder.pool_with", str(function))

    def __call__(self, token_vectors: Callable[[list[str]], list[Tokens]], texts: list[str]) -> Dense:
        blocks = (token_vectors(texts[at : at + TEXTS_IN_A_BLOCK]) for at in range(0, len(texts), TEXTS_IN_A_BLOCK))
        pooled = [self._pool(tokens.vectors) for block in blocks for tokens in block]
        shapes = {vector.shape for vector in pooled if vector is not None} or {(1,)}
        if len(shapes) > 1 or len(shape := shapes.pop()) != 1:
            raise SepadanError("encoder.pool_with must return one flat vector, of the same length for every text.")
        return np.array([np.zeros(shape) if vector is None else vector for vector in pooled], np.float32)

    def _pool(self, vectors: Dense) -> Dense | None:
        try:
            return np.array(self.function(vectors.copy()), np.float32) if len(vectors) else None
        except Exception as error:
            raise SepadanError(
                f"encoder.pool_with failed ({brief(error)}). It is given a NumPy array with a row for each token."
            ) from error
