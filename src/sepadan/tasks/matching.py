"""Scores that look at single words: soft alignment, and its fusion with the cosine and word overlap."""

import numpy as np

from sepadan.encoders.base import Dense
from sepadan.encoders.lexical import WordSets
from sepadan.encoders.state import State, pack, unpack
from sepadan.encoders.tokens import Words
from sepadan.encoders.weights import general_idf
from sepadan.tasks.scores import Block, Cosine, Dice, ratio

_FIXED_WEIGHTS = {"cosine": 0.5, "alignment": 0.25, "word overlap": 0.25, "overlap as written": 0.0}


def similarities(first: Words, second: Words) -> Dense:
    """Cosines, from 0 up, of each word with each other. An unknown word matches only itself."""
    a, b = (side.vectors.astype(float) for side in (first, second))
    lengths = np.sqrt(np.outer(np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b)))
    cosines = a @ b.T / np.maximum(lengths, 1e-300)
    if not lengths.all():
        cosines += (lengths == 0) & (np.array(first.words)[:, None] == np.array(second.words))
    return cosines.clip(0, 1)


class Align:
    """Each word takes its best match on the other side, rare words weigh more, and the two directions meet in their
    harmonic mean. Rarity comes from wordfreq, so nothing is fitted."""

    needs_words = True

    def __call__(self, block: Block) -> Dense:
        assert block.words is not None
        distinct = list({word for text in block.words for word in text.words})
        rarity = dict(zip(distinct, general_idf(distinct).tolist(), strict=True))
        weights = [np.array([rarity[word] for word in text.words]) for text in block.words]
        forth, back = np.zeros(block.sides.shape)
        for pair, (a, b) in enumerate(block.sides.T.tolist()):
            if len(weights[a]) and len(weights[b]):
                matches = similarities(block.words[a], block.words[b])
                forth[pair] = matches.max(axis=1) @ weights[a] / weights[a].sum()
                back[pair] = matches.max(axis=0) @ weights[b] / weights[b].sum()
        return ratio(2 * forth * back, forth + back)


class Fused:
    """A weighted mean of several scores. An encoder that has no token vectors goes without alignment."""

    needs_words = True

    def __init__(self) -> None:
        self.weights = dict(_FIXED_WEIGHTS)

    def __call__(self, block: Block) -> Dense:
        parts = self.parts(block)
        weights = np.array([self.weights[name] for name in parts])
        return (weights @ np.stack(list(parts.values())) / weights.sum()).round(12)

    def parts(self, block: Block) -> dict[str, Dense]:
        def overlap(tokenizer: str, lowercase: bool) -> Dense:
            sets = WordSets(tokenizer=tokenizer, lowercase=lowercase).encode(block.texts)
            return Dice()(Block(block.texts, block.sides, sets))

        parts = {"cosine": Cosine()(block)} | ({"alignment": Align()(block)} if block.words else {})
        return parts | {"word overlap": overlap("words", True), "overlap as written": overlap("whitespace", False)}

    def learn(self, block: Block, gold: Dense) -> None:
        """Ridge regression with no negative weight. The penalty is that of ten pairs, so it fades as pairs grow."""
        from scipy.optimize import nnls

        parts = self.parts(block)
        table = np.stack(list(parts.values()), axis=1)
        spreads = table.std(axis=0).clip(1e-9)
        rows = np.vstack([(table - table.mean(axis=0)) / spreads, 10**0.5 * np.eye(len(parts))])
        weights = nnls(rows, np.r_[gold - gold.mean(), np.zeros(len(parts))])[0] / spreads
        fitted = dict(zip(parts, (weights / weights.sum()).tolist(), strict=True)) if weights.any() else None
        self.weights = fitted or dict(_FIXED_WEIGHTS)

    def state(self) -> State:
        return {"names": pack(list(self.weights)), "weights": np.array(list(self.weights.values()))}

    def restore(self, state: State) -> None:
        self.weights = dict(zip(unpack(state["names"]), state["weights"].tolist(), strict=True))
