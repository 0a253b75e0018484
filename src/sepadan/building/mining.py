"""Proposes pairs from a corpus: over the whole range of similarity, over categories, and where encoders disagree."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sepadan.analysis import rules
from sepadan.building.variants import KINDS
from sepadan.data.dataset import item_hashes
from sepadan.encoders import base
from sepadan.encoders.base import Vectors
from sepadan.errors import SepadanError
from sepadan.progress import progress_bar
from sepadan.tasks.pipeline import Pipeline
from sepadan.tasks.scores import Block, Cosine, row_dots

MOST_SENTENCES = 200_000
_RANKS = (1, 2, 5, 30)  # of the neighbours that each encoder proposes
_CELLS_AT_ONCE = 8_000_000  # of the similarity matrix
_BANDS = 5


def mine(corpus: list[str], pipelines: Sequence[Pipeline], count: int, variants: float, seed: int) -> pd.DataFrame:
    """No sentence is in two pairs, so the pairs can later be split freely."""
    random = np.random.default_rng(seed)
    distinct = pd.DataFrame({"text": [text for text in corpus if 3 <= len(text.split()) <= 60]}, dtype=object)
    distinct = distinct["text"][~pd.Series(item_hashes(distinct)).duplicated()]
    texts = random.permutation(distinct.to_numpy())[:MOST_SENTENCES].tolist()
    if len(texts) < max(2 * count, 10):
        raise SepadanError(
            f"The corpus has {len(texts):,} distinct sentences of 3 to 60 words, one a line, and each pair takes two. "
            "Give more text, or lower pairs=..."
        )
    made = list(_variants(texts, round(count * variants)))
    taken = {text for pair in made for text in pair[:2]}
    texts = [text for text in texts if text not in taken]
    candidates = _candidates(texts, pipelines, min(len(texts), 4 * count), random)
    mined = [(texts[a], texts[b], "mined") for a, b in itertools.islice(_chosen(candidates, texts), count - len(made))]
    pairs = pd.DataFrame(mined + made, columns=["text_1", "text_2", "origin"])
    pairs["form"] = list(map(rules.pair_form, pairs["text_1"], pairs["text_2"]))
    return pairs.sample(frac=1, random_state=seed, ignore_index=True)


def _variants(texts: list[str], count: int) -> Iterator[tuple[str, str, str]]:
    known, changed = set(texts), set[str]()

    def of_kind(kind: str) -> Iterator[tuple[str, str, str]]:
        for text in texts:
            if text not in changed and (variant := KINDS[kind](text)) and variant not in known:
                known.add(variant)
                changed.add(text)
                yield text, variant, kind

    return itertools.islice(_in_turn(map(of_kind, KINDS)), count)


def _candidates(
    texts: list[str], pipelines: Sequence[Pipeline], anchors: int, random: np.random.Generator
) -> pd.DataFrame:
    """The texts are shuffled, so the first ones serve as anchors."""
    spaces = []
    for pipeline in pipelines:
        if base.learns(pipeline.encoder):
            pipeline.encoder.fit(texts)
        spaces.append(_unit(pipeline.vectors(texts)))
    own = np.arange(anchors)
    strangers = (own + random.integers(1, len(texts), anchors)) % len(texts)
    others = np.concatenate([strangers, *(_neighbours(space, anchors).ravel() for space in spaces)])
    sides = np.sort(np.stack([np.resize(own, len(others)), others]), axis=0)
    scores = pd.DataFrame({n: Cosine()(Block(texts, sides, space)) for n, space in enumerate(spaces)})
    # Encoders use the scale differently, so each one's is stretched from its score for strangers up to 1.
    floor = scores.head(anchors).median()
    level = ((scores - floor) / (1 - floor).clip(lower=1e-9)).clip(0, 1).mean(axis=1)
    ranks = scores.rank(pct=True)
    found = pd.DataFrame({"a": sides[0], "b": sides[1], "band": (level * _BANDS).astype(int).clip(upper=_BANDS - 1)})
    # A weighted draw: disputed pairs come first more often, but a set of nothing else would be no fair test.
    dispute = (ranks.max(axis=1) - ranks.min(axis=1) + 0.02) ** 2
    return (
        found.assign(turn=random.exponential(size=len(found)) / dispute).drop_duplicates(["a", "b"]).sort_values("turn")
    )


def _unit(vectors: Vectors) -> Vectors:
    scale = (1 / np.sqrt(row_dots(vectors, vectors)).clip(1e-12)).astype(np.float32)
    if not sparse.issparse(vectors):
        return vectors.astype(np.float32) * scale[:, None]
    columns, places = np.unique(vectors.indices, return_inverse=True)
    values = vectors.data * np.repeat(scale, np.diff(vectors.indptr))
    return sparse.csr_array(
        (values, places.astype(np.int32), vectors.indptr.astype(np.int32)), (len(scale), len(columns))
    )


def _neighbours(space: Vectors, anchors: int) -> np.ndarray:
    """For each rank, each anchor's neighbour. Only a few rows of the similarity matrix exist at a time."""
    total, found = space.shape[0], []
    ranks = np.minimum(_RANKS, total - 1) - 1
    columns, step = space.T.tocsr() if sparse.issparse(space) else space.T, max(_CELLS_AT_ONCE // total, 1)
    with progress_bar("search", anchors, "text") as bar:
        for start in range(0, anchors, step):
            rows = np.arange(start, min(start + step, anchors))
            product = space[rows] @ columns
            distances = -(product.toarray() if sparse.issparse(product) else product)
            distances[np.arange(len(rows)), rows] = np.inf
            near = np.argpartition(distances, ranks[-1], axis=1)[:, : ranks[-1] + 1]
            order = np.take_along_axis(distances, near, axis=1).argsort(axis=1, kind="stable")
            found.append(np.take_along_axis(near, order[:, ranks], axis=1))
            bar.update(len(rows))
    return np.vstack(found).T


def _chosen(candidates: pd.DataFrame, texts: list[str]) -> Iterator[tuple[int, int]]:
    """The bands take turns, the scarce high ones first, and so do the categories inside each band."""
    used: set[int] = set()

    def category(a: int, b: int) -> str:
        words = rules.words_of(texts[a]), rules.words_of(texts[b])
        return f"{rules.pair_form(texts[a], texts[b])} {rules.negation_differs(*words) or rules.numbers_differ(*words)}"

    def unused(rows: pd.DataFrame) -> Iterator[tuple[int, int]]:
        for pair in zip(rows["a"].tolist(), rows["b"].tolist(), strict=True):
            if used.isdisjoint(pair):
                used.update(pair)
                yield pair

    candidates = candidates.assign(category=list(map(category, candidates["a"], candidates["b"])))
    bands = [rows for _, rows in candidates.groupby("band")][::-1]
    return _in_turn(_in_turn(unused(rows) for _, rows in band.groupby("category")) for band in bands)


def _in_turn(sources: Iterable[Iterator[Any]]) -> Iterator[Any]:
    waiting = list(sources)
    while waiting:
        source = waiting.pop(0)
        if (item := next(source, None)) is not None:
            waiting.append(source)
            yield item
