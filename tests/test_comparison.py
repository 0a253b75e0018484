from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from standins import builtin, write_splits

from sepadan import SepadanError, compare, evaluate, load_data

PAIRS = builtin()


def noisy(name, noise, data="builtin", seed=0, speed=100.0, dev_noise=None, **settings):
    """An encoder whose cosine is the gold plus noise."""
    angles, random = {}, np.random.default_rng(seed)
    for split, spread in (("test", noise), ("dev", dev_noise or noise)):
        for pair in builtin(split).itertuples():
            angles |= {pair.text_1: 0, pair.text_2: np.arccos((pair.gold + random.normal(0, spread)) / 50)}
    result = evaluate(
        lambda texts: [(np.cos(angles[t]), np.sin(angles[t])) for t in texts], data, name=name, **settings
    )
    result.facts["sentences_per_second"] = speed
    return result


def test_a_paired_test_agrees_with_scipy():
    first, second = noisy("a", 1.0), noisy("b", 1.15, seed=1)

    def gap(gold, a, b, axis):
        gold, a, b = (stats.rankdata(values, axis=axis) for values in (gold, a, b))
        return stats.pearsonr(gold, a, axis=axis).statistic - stats.pearsonr(gold, b, axis=axis).statistic

    data = (PAIRS["gold"], first.predictions["predicted"], second.predictions["predicted"])
    expected = stats.bootstrap(data, gap, paired=True, method="percentile", rng=0)
    test = compare([first, second]).pairs.loc["builtin", "a", "b"]
    assert (test["low"], test["high"]) == pytest.approx(tuple(expected.confidence_interval), abs=0.005)
    assert test["p"] == pytest.approx(2 * stats.norm.sf(abs(gap(*data, axis=0)) / expected.standard_error), abs=0.01)


def test_an_encoder_against_itself_is_a_tie_and_rows_are_joined_by_id():
    named = PAIRS.assign(id=[f"p{i}" for i in range(len(PAIRS))])
    report = compare([noisy("a", 1, named), noisy("b", 1, named.sample(frac=1, random_state=0), speed=500)])
    assert report.pairs.loc["data frame", "a", "b"][["difference", "low", "high", "p"]].tolist() == [0, 0, 0, 1]
    assert "cannot be told from b" in report.verdict and "The cheapest that is no worse is b." in report.verdict


def test_the_verdict():
    verdict = compare([noisy("good", 1), noisy("near", 1.1, seed=3, speed=900), noisy("bad", 8, speed=9000)]).verdict
    assert "but cannot be told from" in verdict and "pairs would settle it" in verdict
    assert "Nothing cheaper is shown to be no worse" in verdict  # a tie is not proof of being no worse
    assert "bad does not beat the floor, word overlap" in verdict and "optimistic" in verdict


def test_select_dev_reports_the_dev_winner_even_if_it_loses_on_test():
    results = [noisy("lucky", 0.5, dev_noise=2, select="dev"), noisy("chosen", 1.5, dev_noise=0.5, select="dev")]
    verdict = compare(results).verdict
    assert verdict.startswith(
        f"chosen was chosen on dev, and has Spearman {results[1].metrics['spearman']:.4f} on test"
    )
    assert "behind lucky" in verdict and "optimistic" not in verdict
    with pytest.raises(SepadanError, match="needs a dev split"):
        evaluate("overlap", PAIRS, select="dev")


def test_select_dev_is_out_of_fold_for_what_was_fitted_on_dev():
    class Memoriser:
        def fit(self, texts):
            self.seen = set(texts)

        def encode(self, texts):
            calls.append((set(texts), self.seen))
            return [(1, len(text)) for text in texts]

    calls, dev = [], builtin("dev", 60)
    evaluate(Memoriser(), write_splits("splits", splits=("dev", "test")), select="dev")
    dev_texts = {*dev["text_1"], *dev["text_2"]}
    assert set().union(*(texts for texts, seen in calls if not texts & seen)) >= dev_texts
    assert all(seen <= dev_texts for _, seen in calls)


def test_seeds_appear_as_mean_and_spread_and_a_repeated_run_replaces_its_twin():
    runs = [noisy("a", 1, seed=seed) for seed in range(4)]
    runs = [replace(run, params=run.params | {"seed": seed}) for run, seed in zip(runs, "0120", strict=True)]
    row, kept = compare(runs).leaderboard.loc["builtin", "a"], [run.metrics["spearman"] for run in runs[1:]]
    assert row[["seeds", "spearman", "spread"]].tolist() == pytest.approx([3, np.mean(kept), np.std(kept, ddof=1)])


def test_different_data_under_one_name_is_never_ranked_together():
    results = []
    for name, rows in (("overlap", 100), ("tfidf", 101)):
        builtin(rows=rows).to_csv("pairs.csv", index=False)
        results.append(evaluate(name, "pairs.csv"))
    report = compare([*results, evaluate("tfidf", load_data("builtin", split="dev"))])
    assert [[entry.label for entry in c.entries if not entry.is_floor] for c in report.comparisons] == [
        [],
        ["tfidf"],
        ["tfidf"],
    ]
    assert len({comparison.name for comparison in report.comparisons}) == 3


def test_slices():
    result = noisy("a", 1, PAIRS.assign(rare=["yes"] * 12 + ["no"] * (len(PAIRS) - 12)))
    slices = compare([result]).slices.query("entry == 'a'").set_index(["category", "slice"])
    questions, negations = (result.predictions.query(rows) for rows in ("form == 'question'", "relation == 'negation'"))
    row = slices.loc["form", "question"]
    assert (row["n"], row["measure"]) == (len(questions), "spearman")
    assert (
        row["low"] < row["value"] == pytest.approx(stats.spearmanr(questions["gold"], questions["predicted"]).statistic)
    )
    row = slices.loc["relation", "negation"]
    assert (row["measure"], row["value"]) == ("bias", pytest.approx((negations["estimate"] - negations["gold"]).mean()))
    assert slices.loc["rare"]["small"].to_dict() == {"no": False, "yes": True}
    assert slices.query("derived").index.get_level_values(0).nunique() == 8


def test_published_figures_show_only_beside_their_data():
    folder = write_splits("stsb_id")
    assert "0.4260" not in str(compare([evaluate("overlap", folder)]))
    assert "0.4260" in str(compare([evaluate("overlap", load_data("stsb_id", path=folder, gold="gold"))]))
    assert "0.4260" not in str(
        compare([evaluate("overlap", load_data("stsb_id", path=folder, gold="gold", split="dev"))])
    )
    pd.DataFrame(
        [{"data": "file:stsb_id", "split": "test", "encoder": "x", "spearman": 0.1234, "source": "A thesis"}]
    ).to_csv("published.csv", index=False)
    assert "Published by others" in (shown := str(compare([evaluate("overlap", folder)]))) and "0.1234" in shown


def test_a_floor_that_is_constant_counts_as_zero():
    words = pd.DataFrame(
        {"kata1": ["mobil", "makan", "rumah", "lari"], "kata2": ["mobilnya", "makanan", "laut", "berlari"]}
    )
    report = compare([evaluate("tfidf", words.assign(skor=[5, 4.5, 0, 4]))])
    assert report.leaderboard["spearman"].tolist()[1] == 0 and report.save().exists()


def test_other_vectors_at_the_same_path_are_another_entry(word_files):
    results = []
    for sign in ("-", "", "-"):
        Path("w.vec").write_text(word_files.vec.read_text().replace(" -", f" {sign}"))
        results.append(evaluate("fasttext", vectors="w.vec"))
    assert sorted(compare(results).leaderboard.loc["builtin"].index) == [
        "fasttext vectors=w.vec",
        "fasttext vectors=w.vec #2",
        "overlap",
    ]
