"""Attention, post-processing, alignment, fusion and Indonesian text handling."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import wordfreq
from conftest import cli, stored_runs
from gensim.models import KeyedVectors
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import Ridge
from standins import builtin, texts, write_splits
from transformers import AutoModel, AutoTokenizer

from sepadan import SepadanError, compare, evaluate, load_data, load_encoder
from sepadan.encoders.words import Tokenizer, count_words


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.mark.parametrize("post", ["center", "remove_pc", "whiten"])
def test_post_processing_equals_its_definition(post, word_files):
    encoder, pairs = load_encoder("fasttext", vectors=word_files.bin), builtin()
    train = encoder.encode(texts()).astype(float)
    top = np.linalg.svd(train, full_matrices=False)[2][:1]
    root = np.linalg.cholesky(LedoitWolf().fit(train).precision_)
    maps = {
        "center": lambda x: x - train.mean(0),
        "remove_pc": lambda x: x - x @ top.T @ top,
        "whiten": lambda x: (x - train.mean(0)) @ root,
    }
    expected = cosines(*(maps[post](encoder.encode(pairs[side].tolist())) for side in ("text_1", "text_2")))
    np.testing.assert_allclose(evaluate(encoder, post=post).predictions["predicted"], expected, atol=1e-4)


def test_an_empty_vector_scores_zero_after_post_and_post_never_fits_on_test(word_files):
    pairs = builtin(rows=20).assign(text_1=["zzqx", *builtin(rows=19)["text_1"]])
    with pytest.raises(SepadanError, match="corpus=FILE"):
        evaluate("fasttext", pairs, vectors=word_files.vec, post="whiten")
    Path("corpus.txt").write_text("\n".join(texts()))
    result = evaluate("fasttext", pairs, vectors=word_files.vec, post="whiten", corpus="corpus.txt")
    assert result.predictions["predicted"][0] == 0 and result.facts["fitted_on"] == "corpus"


def test_alignment_equals_a_plain_loop(word_files):
    vectors = KeyedVectors.load_word2vec_format(word_files.vec)

    def one_way(own, other):
        best = [
            max(max(vectors.similarity(a, b), 0) if a in vectors and b in vectors else a == b for b in other)
            for a in own
        ]
        rarity = [1 - np.log(1 - (1 - wordfreq.word_frequency(word, "id", minimum=1e-7)) ** 12) for word in own]
        return np.average(best, weights=rarity)

    pairs = builtin(rows=40)
    sides = [[re.findall(r"\w+", text.lower()) for text in row] for row in pairs[["text_1", "text_2"]].to_numpy()]
    expected = [2 / (1 / one_way(a, b) + 1 / one_way(b, a)) for a, b in sides]
    found = evaluate("fasttext", pairs, vectors=word_files.vec, score="align").predictions["predicted"]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["bert", "albert"])
def test_token_vectors_equal_transformers_and_form_words(models, name):
    path, text = getattr(models, name), "Ibu, zqx pergi"
    batch = AutoTokenizer.from_pretrained(path)("soal: " + text, return_tensors="pt")
    with torch.no_grad():
        expected = AutoModel.from_pretrained(path)(**batch).last_hidden_state[0]
    tokens = load_encoder("model", path=path, prompt="soal: ").token_vectors(["lain lagi ini", text])[1]
    np.testing.assert_allclose(tokens.vectors, expected, atol=1e-5)
    assert tokens.words == [("ibu", [3]), ("zqx", [5, 6, 7]), ("pergi", [8])]


def test_fusion_is_a_ridge_regression_on_dev(word_files):
    def parts(split):
        data, own = load_data(builtin(split)), {"vectors": word_files.vec}
        runs = [
            evaluate("fasttext", data, **own),
            evaluate("fasttext", data, score="align", **own),
            evaluate("overlap", data),
        ]
        runs.append(evaluate("overlap", data, tokenizer="whitespace", lowercase=False))
        return np.stack([run.predictions["predicted"] for run in runs], axis=1)

    dev = parts("dev")
    weights = Ridge(10, positive=True, tol=1e-10).fit(dev / dev.std(0), builtin("dev")["gold"]).coef_ / dev.std(0)
    result = evaluate("fasttext", vectors=word_files.vec, score="fused")
    np.testing.assert_allclose(result.predictions["predicted"], parts("test") @ weights / weights.sum(), atol=1e-3)
    assert "fixed" in evaluate("fasttext", builtin(rows=20), vectors=word_files.vec, score="fused").facts["fitted_on"]


def test_a_sweep_over_scores_and_own_pooling_encodes_once(models):
    Path("mypool.py").write_text("def highest(vectors):\n    return vectors.max(axis=0)\n")
    settings = ["encoder=model", f"encoder.path={models.xlmr}", "data=file", f"data.path={write_splits('splits')}"]
    cli(*settings, "score=cosine,align", "encoder.pooling=max")
    cli(*settings, "encoder.pool_with=mypool.highest")
    built_in, aligned, own = (run.data.metrics for run in stored_runs())
    assert built_in["texts_computed"] > 0 == aligned["texts_computed"] == own["texts_computed"]
    assert own["pearson"] == pytest.approx(built_in["pearson"], abs=1e-6)


@pytest.mark.parametrize("name", ["fasttext", "fasttext_sif"])
def test_own_pooling_plugs_into_word_vectors(name, word_files):
    own = load_encoder(name, vectors=word_files.vec, pool_with=lambda vectors: vectors.mean(axis=0))
    sentences = [*texts("test", 20), "zzqx"]
    np.testing.assert_allclose(
        own.encode(sentences), load_encoder(name, vectors=word_files.vec).encode(sentences), atol=1e-5
    )


def test_attention_learns_which_words_matter():
    random, topics = np.random.default_rng(0), [f"t{i}" for i in range(10)]
    words = [*topics, *(f"n{i}" for i in range(30))]
    rows = [f"{word} {' '.join(map(str, random.normal(size=24)))}" for word in words]
    Path("w.vec").write_text("\n".join(["40 24", *rows]))
    Path("splits").mkdir()
    for split, size in (("train", 1500), ("dev", 150), ("test", 150)):
        first = random.choice(topics, size)
        second = np.where(random.random(size) < 0.5, first, random.choice(topics, size))
        sides = [[" ".join([topic, *random.choice(words[10:], 6)]) for topic in side] for side in (first, second)]
        pd.DataFrame({"text_1": sides[0], "text_2": sides[1], "gold": 5.0 * (first == second)}).to_csv(
            f"splits/{split}.csv", index=False
        )
    plain, learnt = (evaluate(name, "splits", vectors="w.vec") for name in ("fasttext", "fasttext_attention"))
    assert learnt.metrics["spearman"] > 0.8 > 0.5 > plain.metrics["spearman"]
    assert all(
        text[0][1] > 0.5 and sum(w for _, w in text) == pytest.approx(1) for text in learnt.facts["word_weights"]
    )
    assert "word weights in a few pairs" in compare([plain, learnt]).html


@pytest.mark.parametrize(
    ("setting", "text", "words"),
    [
        ({"reduplication": True}, "Anak-anaknya hati-hati, 10-10 sayur-mayur", "anaknya hati hati 10 10 sayur mayur"),
        (
            {"clitics": True},
            "Rumahnya bukuku bacalah hanya punya sekolah kamu jumlah bangku",
            "rumah buku baca hanya punya sekolah kamu jumlah bangku",
        ),
        ({"stop_words": True}, "Itu bukan yang tidak di sini", "bukan tidak sini"),
        ({"stem": True}, "membaca makanan", "baca makan"),
        ({"slang": "slang.csv", "stop_words": True}, "Gpp, gw dmn", "tidak apa apa saya mana"),
    ],
)
def test_text_handling(setting, text, words):
    Path("slang.csv").write_text("slang;baku\ngw;saya\ngpp;tidak apa-apa\ndmn;di mana\n")
    tokenizer = Tokenizer(**setting)
    assert tokenizer(text) == words.split() == list(tokenizer.stages(text).values())[-1]
    samples = [text, *texts(rows=100)]
    counts, columns = count_words(samples, tokenizer)
    for sample, row in zip(samples, counts.toarray(), strict=True):
        assert {columns[i]: row[i] for i in np.flatnonzero(row)} == Counter(tokenizer(sample))


@pytest.mark.parametrize("splits", [("train", "dev", "test"), ("dev", "test")])
@pytest.mark.parametrize("name", ["fasttext_attention", "fasttext_sif", "tfidf", "model"])
def test_nothing_fitted_changes_with_the_test_split(name, splits, models):
    own = {"model": {"path": models.xlmr, "post": "whiten"}, "tfidf": {}}
    settings = own.get(name, {"vectors": "local", "vectors_epochs": 2, "vectors_dim": 8, "post": "whiten"})
    folder = write_splits("splits", splits=splits)
    before = evaluate(name, folder, score="fused", **settings)
    other = pd.concat([builtin(rows=5), builtin().tail(70)])
    other.assign(gold=5 - other["gold"]).to_csv(folder / "test.csv", index=False)
    after = evaluate(name, folder, score="fused", **settings)
    assert before.data_key != after.data_key and len(before.fitted) > 2
    np.testing.assert_equal(before.fitted, after.fitted)
    pd.testing.assert_frame_equal(before.held_out, after.held_out)
    np.testing.assert_allclose(
        *(run.predictions[["predicted", "estimate"]].head(5) for run in (before, after)), atol=1e-4
    )
    if (name, len(splits)) == ("fasttext_attention", 2):
        assert after.facts["fitted_on"] == "dev (four fifths to learn, one to stop)"


def test_future_work_shows_what_each_step_adds(models, word_files, stand_in_sources):
    output = cli("experiment=future_work", "data=stsb_id")
    assert len(stored_runs()) == 17 and "four fifths to learn" in output
    steps = Path("report/report.md").read_text().split("### What each setting adds")[1].split("###")[0]
    for step in ("encoder=fasttext\\_attention", "post=whiten", "encoder.stem=true", "score=fused", "score=align"):
        assert re.search(re.escape(step) + r" \| [+-]\d\.\d{4}\S* \[", steps), step
