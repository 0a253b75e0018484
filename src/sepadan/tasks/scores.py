"""From two encoded texts to one score. Where either vector is empty, the score is 0."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sepadan.encoders.base import Dense, Vectors
from sepadan.encoders.tokens import Words

_PAIRS_AT_ONCE = 2_000


@dataclass
class Block:
    """Some pairs, with each distinct text encoded once."""

    texts: list[str]
    sides: np.ndarray  # two rows: the first and the second text of each pair
    vectors: Vectors
    words: list[Words] | None = None  # for a score that `needs_words`


def row_dots(first: Vectors, second: Vectors) -> Dense:
    if sparse.issparse(first):
        return np.asarray(first.astype(float).multiply(second).sum(axis=1))
    return np.einsum("ij,ij->i", first, second, dtype=float)


def products(block: Block) -> tuple[Dense, Dense, Dense]:
    """For each pair, the dot product and the two squared norms."""
    vectors, steps = block.vectors, np.array_split(block.sides, block.sides.shape[1] // _PAIRS_AT_ONCE + 1, axis=1)
    first, second = row_dots(vectors, vectors)[block.sides]
    return np.concatenate([row_dots(vectors[a], vectors[b]) for a, b in steps]), first, second


def ratio(numerator: Dense, denominator: Dense) -> Dense:
    # Rounded, so that equal scores tie instead of being ranked by their floating-point noise.
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator > 0).round(12)


class Cosine:
    def __call__(self, block: Block) -> Dense:
        dots, first, second = products(block)
        return ratio(dots, np.sqrt(first * second))


class Dice:
    def __call__(self, block: Block) -> Dense:
        dots, first, second = products(block)
        return ratio(2 * dots, first + second)
