"""Real models on real data, against figures measured with sentence-transformers and SciPy."""

import re

import numpy as np
import pytest
from conftest import FULL, cli, stored_runs
from standins import texts

from sepadan import SepadanError, evaluate, load_encoder

EXPECTED = {
    "stsb-id-subset": {"xlmr": (0.8079, 0.8025), "minilm": (0.7719, 0.7695)},
    "semrel-ind": {"xlmr": (0.3752, 0.3538), "minilm": (0.4167, 0.3920)},
}
if FULL:
    EXPECTED["stsb-id-subset"]["xlmr_base"] = (0.4592, 0.2885)
    EXPECTED["stsb-en"] = {"xlmr": (0.8682, 0.8543), "minilm": (0.8442, 0.8342)}
OVERLAP = {"stsb-id-subset": (0.6131, 0.5248), "semrel-ind": (0.5201, 0.5533)}


@pytest.fixture
def one_cache(monkeypatch, tmp_path_factory):
    """Each model is converted once for all these tests."""
    monkeypatch.setenv("SEPADAN_CACHE", str(tmp_path_factory.getbasetemp() / "real-models"))


@pytest.mark.parametrize("data", EXPECTED)
def test_transformers(shared, one_cache, data):
    output = cli(
        "-m",
        f"encoder={','.join(EXPECTED[data])}",
        "task.calibration_pairs=10",
        "data=file",
        f"data.path={shared / 'data' / data}",
    )
    for run, expected in zip(stored_runs(), EXPECTED[data].values(), strict=True):
        assert (run.data.metrics["spearman"], run.data.metrics["pearson"]) == pytest.approx(expected, abs=0.0005)
        assert run.data.params["used.backend"] == "native"
    if data == "stsb-id-subset":
        assert "xlmr is best" in output and re.search(r"minilm +0\.7719\*", output)
        assert ("\nxlmr_base does not beat the floor" in output) == FULL
    if data == "semrel-ind":
        assert "minilm and xlmr do not beat the floor" in output


def test_int8_keeps_the_correlation(shared, one_cache):
    result = evaluate("xlmr", shared / "data" / "stsb-id-subset" / "test.csv", precision="int8")
    assert result.metrics["spearman"] == pytest.approx(0.8079, abs=0.003)


@pytest.mark.parametrize("name", ["xlmr", "minilm"])
def test_real_vectors_equal_sentence_transformers(shared, one_cache, name):
    from sentence_transformers import SentenceTransformer

    ours, sentences = load_encoder(name, device="cpu"), [*texts("test", 50), "kata " * 300]
    expected = SentenceTransformer(str(ours.setup.model.source), device="cpu").encode(sentences)
    np.testing.assert_allclose(ours.encode(sentences), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("data", OVERLAP)
def test_overlap(shared, data):
    for settings in ([], ["encoder.tokenizer=whitespace", "encoder.lowercase=false"]):
        cli("encoder=overlap", *settings, "data=file", f"data.path={shared / 'data' / data}")
    assert [run.data.metrics["spearman"] for run in stored_runs()] == pytest.approx(OVERLAP[data], abs=0.0005)


def case(shared, data="clean.csv", vectors="tiny.vec"):
    metrics = evaluate("fasttext", shared / "cases" / data, vectors=shared / "cases" / vectors).metrics
    return [round(metrics[name], 6) for name in ("n", "spearman", "pearson")]


def test_awkward_cases(shared):
    clean = [8, 0.904762, 0.872236]
    for name in ("clean", "excel-id", "title-rows", "paper-columns", "semrel-layout", "unusable-rows"):
        assert case(shared, f"{name}.csv") == clean, name
    assert case(shared, "stsb-original.tsv") == clean
    assert case(shared, "unknown-words.csv") == [9, 0.933333, 0.879766]
    with pytest.raises(SepadanError, match="every gold score is the same"):
        case(shared, "constant-gold.csv")
    for name in ("unicode-space", "cut-character", "repeated-word"):
        assert case(shared, vectors=f"{name}.vec") == clean, name
    faults = {
        "rows-missing": "20 words, but 14",
        "rows-extra": "9 words, but 14",
        "short-row": "line 6",
        "not-a-number": "line 6",
    }
    for name, message in faults.items():
        with pytest.raises(SepadanError, match=f"{name}.vec.*{message}"):
            case(shared, vectors=f"{name}.vec")
