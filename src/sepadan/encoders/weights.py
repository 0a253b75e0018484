"""How much each word counts, from a corpus or, without one, from wordfreq's Indonesian list."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sepadan.encoders.base import Dense
from sepadan.encoders.state import State, pack, unpack

SIF_A = 1e-3  # Arora, Liang and Ma (2017)
_RAREST = 1e-7  # a tenth of the lowest frequency that wordfreq lists for Indonesian
_WORDS_IN_A_SENTENCE = 12


class Weights:
    """A weight for each piece that was seen, and one for all that were not."""

    def __init__(self, pieces: Sequence[str], values: Dense, unseen: float) -> None:
        self.table = dict(zip(pieces, values.tolist(), strict=True))
        self.unseen = unseen

    def __call__(self, pieces: Sequence[str]) -> Dense:
        return np.array([self.table.get(piece, self.unseen) for piece in pieces], np.float32)

    def state(self) -> State:
        return {"pieces": pack(list(self.table)), "values": np.array([*self.table.values(), self.unseen])}


def restored(state: State) -> Weights | None:
    return Weights(unpack(state["pieces"]), state["values"][:-1], state["values"][-1]) if state else None


def idf(counts: sparse.csr_array, pieces: Sequence[str]) -> Weights:
    """Smoothed inverse document frequency, as scikit-learn defines it."""
    texts = counts.shape[0]
    containing = np.bincount(counts.indices, minlength=len(pieces))
    return Weights(pieces, np.log((1 + texts) / (1 + containing)) + 1, np.log(1 + texts) + 1)


def sif(counts: sparse.csr_array, pieces: Sequence[str]) -> Weights:
    totals = counts.sum(axis=0, dtype=float)
    return Weights(pieces, SIF_A / (SIF_A + totals / max(totals.sum(), 1)), 1.0)


def general_frequencies(words: Sequence[str]) -> Dense:
    import wordfreq

    return np.array([wordfreq.word_frequency(word, "id", minimum=_RAREST) for word in words])


def common_words() -> list[str]:
    import wordfreq

    return list(wordfreq.get_frequency_dict("id"))


def general_idf(words: Sequence[str]) -> Dense:
    return idf_of_shares(general_frequencies(words))


def idf_of_shares(share_of_words: Dense) -> Dense:
    share_of_sentences = 1 - (1 - share_of_words) ** _WORDS_IN_A_SENTENCE
    return (1 - np.log(share_of_sentences)).astype(np.float32)


def general_sif(words: Sequence[str]) -> Dense:
    return (SIF_A / (SIF_A + general_frequencies(words))).astype(np.float32)
