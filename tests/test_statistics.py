import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as oracle
from sklearn.linear_model import LinearRegression
from standins import builtin

from sepadan import evaluate, load_data
from sepadan.analysis import bootstrap as resampling
from sepadan.analysis import weighted
from sepadan.analysis.comparison import holm
from sepadan.analysis.metrics import main_statistic, measure
from sepadan.tasks.calibration import with_estimates


def scored(gold, predicted, **columns):
    return with_estimates(pd.DataFrame({"id": range(len(gold)), "gold": gold, "predicted": predicted, **columns}), None)


def sample(n, seed=0):
    random = np.random.default_rng(seed)
    gold = random.integers(0, 26, n) / 5
    return gold, (gold + random.normal(0, 1.5, n)).round(1)


@pytest.mark.parametrize("seed", range(10))
def test_counted_statistics_equal_those_of_the_repeated_rows(seed):
    random = np.random.default_rng(seed)
    gold, predicted = sample(random.integers(20, 400), seed)
    counts = random.multinomial(len(gold), np.ones(len(gold)) / len(gold))
    x, y = np.repeat(gold, counts), np.repeat(predicted, counts)
    column = counts[:, None].astype(np.float32)
    assert weighted.spearman(gold, predicted)(column)[0] == pytest.approx(stats.spearmanr(x, y).statistic, abs=1e-5)
    assert weighted.pearson(gold, predicted)(column)[0] == pytest.approx(stats.pearsonr(x, y).statistic, abs=1e-9)


def test_values_and_intervals_agree_with_scipy():
    pairs = scored(*sample(400))
    found = measure(pairs)
    statistics = {
        "spearman": (
            "predicted",
            lambda x, y, axis: (
                stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis).statistic
            ),
        ),
        "pearson": ("predicted", lambda x, y, axis: stats.pearsonr(x, y, axis=axis).statistic),
        "mae": ("estimate", lambda x, y, axis: np.abs(x - y).mean(axis)),
    }
    for name, (column, statistic) in statistics.items():
        data = (pairs["gold"].to_numpy(), pairs[column].to_numpy())
        interval = stats.bootstrap(data, statistic, paired=True, method="percentile", rng=1).confidence_interval
        assert found[name] == pytest.approx(statistic(*data, axis=0), abs=1e-12)
        assert (found[f"{name}_low"], found[f"{name}_high"]) == pytest.approx(tuple(interval), abs=0.005)


def test_large_data_gets_the_same_interval_from_subsamples(monkeypatch):
    pairs = scored(*sample(12_000))
    scaled = resampling.bootstrap(pairs, main_statistic)[0]
    monkeypatch.setattr(resampling, "MOST_ROWS", 12_000)
    assert scaled.interval() == pytest.approx(resampling.bootstrap(pairs, main_statistic)[0].interval(), abs=0.001)
    assert scaled.value == pytest.approx(stats.spearmanr(pairs["gold"], pairs["predicted"]).statistic, abs=1e-12)


def world(random, groups, size):
    """Two equally good encoders. Within a group, the gold and each encoder's errors go together."""

    def noise():
        return random.normal(size=groups * size) + (size > 1) * 0.5 * np.repeat(random.normal(size=groups), size)

    gold = noise()
    columns = {"group": np.repeat(np.arange(groups), size)} if size > 1 else {}
    return [pd.DataFrame({"gold": gold, "predicted": gold + noise(), **columns}) for _ in range(2)]


@pytest.mark.parametrize(("groups", "size"), [(300, 1), (30, 10), (12, 25)])
def test_intervals_cover_the_truth_and_equal_encoders_are_rarely_told_apart(groups, size):
    random, truth = np.random.default_rng(7), 6 / np.pi * np.arcsin(np.sqrt(0.5) / 2)
    covered, told_apart = [], []
    for _ in range(1_000):
        first, second = (resampling.bootstrap(pairs, main_statistic, 2_000)[0] for pairs in world(random, groups, size))
        covered += [low <= truth <= high for low, high in (first.interval(), second.interval())]
        told_apart.append((first - second).p_value() < 0.05)
    assert 0.93 <= np.mean(covered) <= 0.97
    assert 0.02 <= np.mean(told_apart) <= 0.07


def test_undefined_resamples_are_dropped_and_counted():
    found = measure(scored([0.0, 0, 0, 1], [0.1, 0.2, 0.3, 0.4]))
    assert found["resamples_dropped"] / 10_000 == pytest.approx(0.75**4 + 0.25**4, abs=0.015)
    assert np.isfinite(list(found.values())).all()


def test_the_mean_correlation_within_groups():
    pairs = scored(*sample(200), group=np.arange(200) % 10)
    within = [stats.spearmanr(rows["gold"], rows["predicted"]).statistic for _, rows in pairs.groupby("group")]
    found = measure(pairs)
    assert found["spearman_within_low"] < found["spearman_within"] == pytest.approx(np.mean(within))


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])


def test_marks_are_calibrated_on_dev_and_equal_scikit_learn():
    result = evaluate("tfidf")
    dev, test = result.held_out, result.predictions
    assert set(dev["text_1"]) <= set(builtin("dev")["text_1"])
    estimate = LinearRegression().fit(dev[["predicted"]], dev["gold"]).predict(test[["predicted"]]).clip(0, 5)
    levels = [np.floor(values + 0.5).astype(int) for values in (test["gold"], estimate)]
    expected = {
        "mae": oracle.mean_absolute_error(test["gold"], estimate),
        "rmse": oracle.root_mean_squared_error(test["gold"], estimate),
        "kappa": oracle.cohen_kappa_score(*levels, labels=range(6), weights="quadratic"),
        "constant_mae": (test["gold"] - dev["gold"].mean()).abs().mean(),
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)


def test_on_a_single_file_no_estimate_uses_its_own_groups_gold():
    pairs = builtin(rows=100).assign(question=np.arange(100) // 10)
    changed = pairs.assign(gold=pairs["gold"].where(pairs["question"] != 3, 0))
    before, after = (
        evaluate("tfidf", load_data(p, group="question")).predictions["estimate"] for p in (pairs, changed)
    )
    assert before[30:40].equals(after[30:40]) and not before.equals(after)
