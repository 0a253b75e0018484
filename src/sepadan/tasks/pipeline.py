"""An encoder with its post-processing and score: fitted on spare data, then applied to any pairs."""

import copy
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sepadan.data.dataset import Dataset, distinct_texts, item_hashes, text_columns
from sepadan.encoders import base
from sepadan.encoders.base import Dense, Vectors, spaced
from sepadan.encoders.state import State, nest, pack, part_of, unpack
from sepadan.encoders.tokens import TEXTS_IN_A_BLOCK, Words, by_word
from sepadan.errors import SepadanError
from sepadan.tasks.calibration import spread_sample
from sepadan.tasks.folds import learning_splits
from sepadan.tasks.scores import Block
from sepadan.tasks.tally import Tally

PAIRS_IN_A_BLOCK = 25_000  # bounds the memory that vectors take
FEWEST_PAIRS = 10  # to fit anything on
_TEXTS_FOR_POST = 10_000
_PAIRS_FOR_FUSION = 500


@dataclass
class Pipeline:
    encoder: Any
    score: Any = None
    post: Any = None
    corpus: list[str] | None = None
    partner: Any = None  # an encoder that is fine-tuned beside this one
    sources: list[str] = field(default_factory=list)  # what its parts were fitted on
    _learnt_from: list[pd.DataFrame] = field(default_factory=list)  # items whose gold it saw
    _trained_on: list[pd.DataFrame] = field(default_factory=list)  # those of them that changed the encoder's weights
    _texts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._uses_words = getattr(self.score, "needs_words", False) and hasattr(self.encoder, "token_vectors")
        self._post_of_words = copy.copy(self.post) if self._uses_words else None

    @property
    def fitted_on(self) -> str | None:
        return " and ".join(dict.fromkeys(self.sources)) or None

    def fit(self, data: Dataset, seed: int = 0) -> None:
        """Sees the corpus, train or dev, and never the evaluated split."""
        split = data.spare_split("train", "dev")
        source = "corpus" if self.corpus else split or "nothing"
        self.sources, self._learnt_from, self._trained_on = [], [], []
        if base.learns(self.encoder) or self.post:
            self._texts = self.corpus or (distinct_texts(data.splits[split]) if split else [])
        if base.learns(self.encoder):
            self.encoder.fit(self._texts)
            self.sources += filter(None, [self._encoder_facts().get("fitted_on", source)])
        if hasattr(self.encoder, "learn"):
            if data.kind != "pairs":
                raise SepadanError("This encoder learns from scored pairs. For labelled texts, use fasttext_sif.")
            train, dev, sources = learning_splits(data, seed)
            self.encoder.learn(train, dev)
            self._trained_on = [train]
            self._learnt_from, self.sources = [train, dev], [s for s in self.sources if s not in data.splits] + sources
        if self.post:
            self._fit_post()
            self.sources += [source] * (source not in " ".join(self.sources).split())
        if hasattr(self.score, "learn"):
            self._fit_score(data)

    def predict(self, pairs: pd.DataFrame, tally: Tally | None = None) -> Dense:
        """Of several keys, the best match counts. A blank answer scores 0."""
        blank = (pairs["text_2"] == "").to_numpy(bool)
        pairs = pairs.assign(text_2=pairs["text_2"].where(~blank, pairs["text_1"])) if blank.any() else pairs
        scores = self._in_blocks(pairs, tally)
        for key in text_columns(pairs)[2:]:
            if (rows := (pairs[key] != "").to_numpy(bool)).any():
                scores[rows] = np.maximum(scores[rows], self._in_blocks(pairs[rows].assign(text_1=pairs[key]), None))
        return np.where(blank, 0.0, scores)

    def _in_blocks(self, pairs: pd.DataFrame, tally: Tally | None) -> Dense:
        size = TEXTS_IN_A_BLOCK // 2 if self._uses_words else PAIRS_IN_A_BLOCK
        return np.concatenate([self._predict(pairs.iloc[at : at + size], tally) for at in range(0, len(pairs), size)])

    def vectors(self, texts: list[str], tally: Tally | None = None, sides: np.ndarray | None = None) -> Vectors:
        sides = np.arange(len(texts))[None] if sides is None else sides
        vectors = tally.encode(self.encoder, texts, sides) if tally else base.encode(self.encoder, texts)
        return self.post(vectors) if self.post else vectors

    def block(self, pairs: pd.DataFrame, tally: Tally | None = None) -> Block:
        codes, distinct = pd.factorize(pd.concat([pairs["text_1"], pairs["text_2"]]))
        texts, sides = distinct.tolist(), codes.reshape(2, -1)
        # Words first: the pass that gives token vectors leaves the sentence vectors in the cache.
        words = self._words(texts) if self._uses_words else None
        if words and self._post_of_words:
            words = [Words(text.words, self._post_of_words(text.vectors)) for text in words]
        return Block(texts, sides, self.vectors(texts, tally, sides), words)

    def seen(self, items: pd.DataFrame, strictly: bool = False) -> np.ndarray:
        """Which items' gold was used, here or before. `strictly` leaves out those that only chose a checkpoint."""
        known = [item_hashes(frame) for frame in (self._trained_on if strictly else self._learnt_from)]
        known += [one.trained_on(strictly) for one in (self.encoder, self.partner) if hasattr(one, "trained_on")]
        return (
            np.isin(item_hashes(items), np.concatenate(known)) if any(map(len, known)) else np.zeros(len(items), bool)
        )

    def fresh_pairs(self, data: Dataset, size: int, *splits: str) -> tuple[str | None, pd.DataFrame | None]:
        """A sample from the first of the splits that has enough pairs on which the encoder was not trained."""
        for split in filter(data.spare_split, splits):
            if len(pairs := data.splits[split][~self.seen(data.splits[split], strictly=True)]) >= FEWEST_PAIRS:
                return split, spread_sample(pairs, size)
        return None, None

    def describe(self, tally: Tally) -> dict[str, Any]:
        facts = self._encoder_facts() | {"fitted_on": self.fitted_on} | tally.facts(self.encoder)
        return facts | ({"fusion_weights": self.score.weights} if hasattr(self.score, "weights") else {})

    def state(self) -> State:
        refitted = base.learns(self.encoder) and not hasattr(self.encoder, "state")
        return nest(**self._parts()) | ({"texts": pack(self._texts)} if refitted else {})

    def restore(self, state: State) -> None:
        if "texts" in state:
            self.encoder.fit(unpack(state["texts"]))
        for name, part in self._parts().items():
            if hasattr(part, "restore"):
                part.restore(part_of(state, name))

    def _parts(self) -> dict[str, Any]:
        return {"encoder": self.encoder, "post": self.post, "post_of_words": self._post_of_words, "score": self.score}

    def _encoder_facts(self) -> dict[str, Any]:
        return dict(self.encoder.facts()) if hasattr(self.encoder, "facts") else {}

    def _words(self, texts: list[str]) -> list[Words]:
        return list(map(by_word, self.encoder.token_vectors(texts)))

    def _fit_post(self) -> None:
        if len(self._texts) < 2:
            raise SepadanError(
                "post needs texts to fit on, and never uses the evaluated ones. "
                "Give corpus=FILE, or data with a train or dev split."
            )
        if self._post_of_words:
            words = self._words(spaced(self._texts, TEXTS_IN_A_BLOCK))
            self._post_of_words.fit(np.vstack([text.vectors for text in words]))
        vectors = base.encode(self.encoder, spaced(self._texts, _TEXTS_FOR_POST))
        if not isinstance(vectors, np.ndarray):
            raise SepadanError("post works on dense vectors, and this encoder's are sparse. Leave post out.")
        self.post.fit(vectors)

    def _fit_score(self, data: Dataset) -> None:
        split, pairs = self.fresh_pairs(data, _PAIRS_FOR_FUSION, "dev", "train")
        if pairs is not None:
            self.score.learn(self.block(pairs), pairs["gold"].to_numpy())
            self._learnt_from.append(pairs)
        if split not in " ".join(self.sources).split():
            self.sources.append(split or "nothing (fixed fusion weights)")

    def _predict(self, pairs: pd.DataFrame, tally: Tally | None) -> Dense:
        block = self.block(pairs, tally)
        started = time.perf_counter()
        scores = self.score(block)
        if tally and getattr(self.score, "needs_words", False):
            tally.matching_seconds += time.perf_counter() - started
        return np.asarray(scores)
