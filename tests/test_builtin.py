"""What docs/data.md and docs/statistics.md say of the built-in set."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import stats
from standins import builtin

from sepadan.analysis import rules
from sepadan.data.sources import BUILTIN

SPLITS = {split: builtin(split) for split in ("train", "dev", "test")}
ALL = pd.concat(SPLITS.values(), ignore_index=True)


def test_size_and_spread():
    assert len(ALL) >= 1200 and len(SPLITS["test"]) >= 500
    assert np.histogram(ALL["gold"], range(6))[0].min() > len(ALL) / 10


@pytest.mark.parametrize(("column", "values"), [("form", 3), ("relation", 8), ("register", 3), ("domain", 6)])
def test_each_value_has_forty_test_pairs(column, values):
    counts = SPLITS["test"][column].value_counts()
    assert len(counts) == values and counts.min() >= 40


def test_no_sentence_is_in_two_splits():
    sets = [{" ".join(re.findall(r"\w+", t.lower())) for t in [*s["text_1"], *s["text_2"]]} for s in SPLITS.values()]
    assert len(set().union(*sets)) == sum(map(len, sets))


def test_gold_is_the_mean_of_the_two_labellings_and_the_card_gives_their_agreement():
    labels = pd.read_csv(BUILTIN / "labellings.csv")
    assert ((labels["first"] + labels["second"]) / 2).equals(ALL["gold"])
    card = (BUILTIN / "README.md").read_text()
    assert "model-labelled" in card
    assert f"{stats.spearmanr(labels['first'], labels['second']).statistic:.3f}" in card
    assert f"{(labels['first'] == labels['second']).mean():.0%}" in card


def test_the_docs_give_the_accuracy_of_the_category_rules():
    test = SPLITS["test"]
    words = [(rules.words_of(a), rules.words_of(b)) for a, b in zip(test["text_1"], test["text_2"], strict=True)]
    reworded = test["relation"].isin(["synonym", "paraphrase"])
    right = {
        "sentence form": test["form"] == list(map(rules.pair_form, test["text_1"], test["text_2"])),
        "negation": (test["relation"] == "negation") == [rules.negation_differs(*pair) for pair in words],
        "numbers": (test["relation"] == "number") == [rules.numbers_differ(*pair) for pair in words],
        "rewording": ((test["relation"] == "synonym") == [rules.rewording(*p) == "synonym swap" for p in words])[
            reworded
        ],
    }
    page = (ROOT / "docs" / "statistics.md").read_text()
    for name, hits in right.items():
        row = next(line for line in page.splitlines() if line.startswith(f"| {name} "))
        assert f"{hits.mean():.1%}" in row
