"""Finds evaluated texts that are light edits of training texts, which a check for equal texts misses."""

import itertools

import numpy as np
from scipy import sparse

from sepadan.encoders.base import spaced
from sepadan.encoders.weights import idf
from sepadan.encoders.words import Tokenizer, count_words
from sepadan.tasks.scores import row_dots

_ALIKE = 0.6  # cosine of word sets weighted by IDF
_FEWEST_WORDS = 5  # shorter texts are alike by chance
_MOST_EVALUATED = 1_000
_COMMON = 200  # texts; a commoner word would make the search for the closest text compare all with all


def near_copies(versions: list[list[str]], training: list[str]) -> int:
    """How many texts, in any of their language versions, have a near copy. Of many, a sample gives an estimate."""
    samples = [spaced(texts, _MOST_EVALUATED) for texts in versions]
    if not samples[0]:
        return 0
    # Corpora write both `tempatnya` and `tempat nya`.
    texts = [text.replace("nya", " nya") for text in itertools.chain(training, *samples)]
    counts, vocabulary = count_words(texts, Tokenizer())
    words = (counts > 0).astype(np.float32)
    frequency = words[: len(training)].sum(axis=0)
    weighted = words @ sparse.diags_array(idf(words[: len(training)], vocabulary)(vocabulary))
    lengths = np.sqrt(row_dots(weighted, weighted)).clip(1e-9)
    unit = sparse.csr_array(sparse.diags_array((words.sum(axis=1) >= _FEWEST_WORDS) / lengths) @ weighted)
    known, asked, rare = unit[: len(training)], unit[len(training) :], np.flatnonzero(frequency <= _COMMON)
    closest = row_dots(asked, known[(asked[:, rare] @ known[:, rare].T).argmax(axis=1)])
    return round((closest.reshape(len(samples), -1) > _ALIKE).any(axis=0).mean() * len(versions[0]))
