"""The categories of each pair: the data's own columns, and those derived from the texts and the gold."""

import itertools

import numpy as np
import pandas as pd

from sepadan.analysis import rules
from sepadan.analysis.floor import word_overlap
from sepadan.data.dataset import categories
from sepadan.encoders.weights import common_words

BANDS = 5
_SAME_MEANING_FROM = 0.7  # of the way up the gold's range


def gold_bands(gold: pd.Series) -> pd.Categorical:
    """Five bands of equal width. The ends are rounded outward, so that 0.2 to 4.8 reads as 0 to 5."""
    low, high = gold.min(), gold.max()
    if high - low >= 0.5:
        low, high = np.floor(low), np.ceil(high)
    edges = np.linspace(low, high, BANDS + 1).round(10)
    labels = [f"{start:g}–{end:g}" for start, end in itertools.pairwise(edges)]
    band = np.clip(np.searchsorted(edges, gold, side="right") - 1, 0, BANDS - 1)
    return pd.Categorical(np.array(labels)[band], list(dict.fromkeys(labels)))


def own_categories(pairs: pd.DataFrame) -> dict[str, pd.Categorical]:
    return {name: pd.Categorical(pairs[name].where(pairs[name] != "")) for name in categories(pairs)}


def derived_categories(pairs: pd.DataFrame, unknown_share: np.ndarray | None = None) -> dict[str, pd.Categorical]:
    """Without a word-vector run's `unknown_share`, a word is unknown if wordfreq does not list it."""
    if "text" in pairs:
        return _of_single_texts(pairs["text"].tolist())
    texts = list(zip(pairs["text_1"].tolist(), pairs["text_2"].tolist(), strict=True))
    words = [(rules.words_of(first), rules.words_of(second)) for first, second in texts]
    if unknown_share is None:
        known = set(common_words())
        unknown_share = np.array(
            [sum(w not in known and not w.isdigit() for w in a + b) / (len(a + b) or 1) for a, b in words]
        )
    gold = pairs["gold"]
    same_meaning = gold >= gold.min() + _SAME_MEANING_FROM * (gold.max() - gold.min())
    rewordings = [rules.rewording(*pair) if same else None for pair, same in zip(words, same_meaning, strict=True)]

    return {
        "length": _cut([(len(a) + len(b)) / 2 for a, b in words], [7, 14], ["short", "medium", "long"]),
        "word overlap": _cut(word_overlap().predict(pairs), [1 / 3, 2 / 3], ["low", "medium", "high"]),
        "unknown words": _cut(unknown_share, [0, 0.15], ["none", "some", "many"]),
        "gold band": gold_bands(gold),
        "sentence form": pd.Categorical(
            [rules.pair_form(*pair) for pair in texts], ["narrative", "imperative", "question"]
        ),
        "negation": _flag([rules.negation_differs(*pair) for pair in words], ["alike", "differs"]),
        "numbers": _flag([rules.numbers_differ(*pair) for pair in words], ["alike", "differ"]),
        "rewording": pd.Categorical(rewordings, ["same words", "synonym swap", "free paraphrase"]),
    }


def _of_single_texts(texts: list[str]) -> dict[str, pd.Categorical]:
    words = list(map(rules.words_of, texts))
    return {
        "length": _cut(list(map(len, words)), [14, 28], ["short", "medium", "long"]),
        "negation": _flag([not rules.NEGATIONS.isdisjoint(text) for text in words], ["absent", "present"]),
    }


def _cut(values: object, edges: list[float], labels: list[str]) -> pd.Categorical:
    return pd.cut(np.asarray(values), [-np.inf, *edges, np.inf], labels=labels)


def _flag(values: list[bool], labels: list[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.array(values, int), labels)
