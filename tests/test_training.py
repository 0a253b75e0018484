import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import cli, client, stored_runs
from safetensors.torch import load_file
from scipy import sparse, stats
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import Ridge
from standins import builtin, texts, write_splits
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

from sepadan import compare, evaluate, load_encoder
from sepadan.learning import loop
from sepadan.learning.unpadded import skip_padding
from sepadan.training.distil import _RIDGE, _ridge

QUICK = {
    "distil": ["recipe.words=800", "recipe.dimensions=32"],
    "tune": ["recipe.rate=2e-3"],
    "adapt": ["recipe.rate=2e-3"],
}


@pytest.fixture
def train(models):
    Path("corpus.txt").write_text("\n".join(texts()))
    write_splits("splits", rows=200)

    def run(recipe, *settings, model="xlmr", ok=True):
        encoder = ["encoder=model", f"encoder.path={getattr(models, model)}"]
        data = ["corpus=corpus.txt", "data=file", "data.path=splits"]
        return cli("train", f"recipe={recipe}", *encoder, *data, *QUICK[recipe], "out=made", *settings, ok=ok)

    return run


def weights(folder="made"):
    return load_file(Path(folder, "model.safetensors"))


@pytest.mark.parametrize("recipe", QUICK)
def test_each_recipe_improves_and_writes_a_folder_that_both_libraries_load(train, recipe):
    train(recipe)
    (run,) = stored_runs()
    figures = run.data.metrics
    sentences, ours = [*texts("test", 20), "😀"], load_encoder("model", path="made")
    np.testing.assert_allclose(ours.encode(sentences), SentenceTransformer("made").encode(sentences), atol=1e-5)
    assert ours.facts()["backend"] == "native" and len(client().get_metric_history(run.info.run_id, "loss")) > 5
    card = Path("made/README.md").read_text()
    assert ("corpus.txt: 1,150" in card) == (recipe != "tune") and ("splits (train and dev)" in card) == (
        recipe != "adapt"
    )
    assert str(Path.cwd()) not in card and not list(Path().glob(".made*"))
    if recipe == "adapt":
        assert figures["held_out_loss_after"] < figures["held_out_loss_before"] - 0.3
    else:
        assert figures["dev_spearman_after"] > figures["dev_spearman_before"]
        assert evaluate(ours, "splits/dev.csv").metrics["spearman"] == pytest.approx(
            figures["dev_spearman_after"], abs=1e-3
        )


def test_an_adapted_language_model_keeps_its_head(train):
    assert "no language-model head" not in train("adapt", model="raw")
    assert not AutoModelForMaskedLM.from_pretrained("made", output_loading_info=True)[1]["missing_keys"]


@pytest.mark.parametrize("recipe", ["distil", "tune"])
def test_the_test_split_changes_nothing_and_a_folder_is_replaced_only_when_asked(train, recipe):
    train(recipe)
    before = weights()
    builtin().tail(50).assign(gold=range(50)).to_csv("splits/test.csv", index=False)
    assert "overwrite=true" in train(recipe, ok=False)
    train(recipe, "overwrite=true")
    torch.testing.assert_close(weights(), before)
    assert "is kept" in train(recipe, "overwrite=true", "out=splits", ok=False) and Path("splits/test.csv").exists()


@pytest.mark.parametrize("recipe", ["tune", "adapt"])
def test_interrupted_training_resumes_to_the_same_weights(train, recipe, monkeypatch):
    train(recipe, "out=whole")
    batch = loop.Plan.batch

    def interrupt(plan, step):
        if step == 9:
            raise KeyboardInterrupt
        return batch(plan, step)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(loop.Plan, "batch", interrupt)
        train(recipe, ok=False)
    assert not Path("made").exists() and "Resuming at step 9" in train(recipe)
    torch.testing.assert_close(weights(), weights("whole"))
    assert [run.info.status for run in stored_runs()] == ["FINISHED", "KILLED", "FINISHED"]


def test_pairs_seen_in_training_are_counted_and_left_out_of_a_second_figure(train):
    train("distil")
    swapped = builtin("train", 30).rename(columns={"text_1": "text_2", "text_2": "text_1"})
    result = evaluate(
        "model", pd.concat([builtin(rows=50), swapped.assign(text_1=swapped["text_1"].str.upper())]), path="made"
    )
    unseen = result.predictions.head(50)
    assert result.metrics["seen_in_training"] == 30
    assert result.metrics["spearman_unseen"] == pytest.approx(
        stats.spearmanr(unseen["gold"], unseen["predicted"]).statistic
    )
    assert "saw 30 of the evaluated items" in compare([result]).verdict
    record = json.loads(Path("made/sepadan.json").read_text())
    Path("made/sepadan.json").write_text(json.dumps(record | {"format": 2}))
    assert "newer Sepadan" in cli("encoder=model", "encoder.path=made", ok=False)


@pytest.mark.parametrize("first_only", [False, True])
@pytest.mark.parametrize("name", ["bert", "raw"])
def test_skipping_the_padding_changes_no_output_or_gradient(models, name, first_only):
    model, tokenizer = (
        AutoModel.from_pretrained(getattr(models, name)),
        AutoTokenizer.from_pretrained(getattr(models, name)),
    )
    batch = tokenizer(texts(rows=20), padding=True, truncation=True, max_length=60, return_tensors="pt")

    def outputs():
        found = model(**batch)
        states = found.last_hidden_state[(slice(None), 0) if first_only else batch["attention_mask"].bool()]
        return (
            states,
            found.pooler_output,
            torch.autograd.grad(states[:, 0].mean(), model.encoder.layer[0].output.dense.weight),
        )

    padded = outputs()
    skip_padding(model, first_only)
    torch.testing.assert_close(outputs(), padded, atol=1e-5, rtol=0)


def test_the_solver_equals_ridge_regression():
    random = np.random.default_rng(0)
    counts, targets = sparse.csr_array(random.poisson(0.1, (200, 50)).astype(float)), random.normal(size=(200, 3))
    expected = Ridge(_RIDGE, fit_intercept=False).fit(counts.toarray(), targets).coef_.T
    np.testing.assert_allclose(_ridge(counts, targets, lambda *_: None), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("recipe=tune", "out=FOLDER"),
        ("recipe=distill out=x", "Did you mean 'distil'"),
        ("recipe=tune out=x recipe.epoch=2", "Did you mean 'epochs'"),
        ("recipe=tune out=x recipe.rate=fast encoder=tfidf", "between 0 and 1"),
        ("recipe=tune out=x encoder=tfidf data=builtin", "trains a transformer"),
        ("recipe=distil out=x encoder=tfidf", "corpus=FILE"),
    ],
)
def test_a_bad_request_names_its_remedy(settings, message):
    assert message in cli("train", *settings.split(), ok=False) and not list(Path().glob("*x*"))


def test_pairs_that_a_model_learnt_from_neither_calibrate_nor_select_it(train):
    Path("splits/train.csv").unlink()
    train("distil")
    assert len(evaluate("model", "splits", path="made").held_out) == 40
    assert "trained on the dev pairs" in cli(
        "encoder=model", "encoder.path=made", "data=file", "data.path=splits", "select=dev", ok=False
    )
