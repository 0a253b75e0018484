import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import cli, stored_runs
from gensim.models import KeyedVectors
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from standins import builtin, texts, write_splits

from sepadan import SepadanError, evaluate, load_data, load_encoder
from sepadan.encoders.words import Tokenizer, count_words


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.mark.parametrize("kind", ["words", "whitespace"])
@pytest.mark.parametrize("lowercase", [True, False])
def test_bulk_counting_equals_the_tokenizer(kind, lowercase):
    draw = random.Random(0)
    alphabet = [*"aabBZ019_-.,'\"\t\n  \x00\x1c\x7f", *"éÉİ–😀\u00a0\u2028\u200b", "e\u0301"]
    samples = ["", *("".join(draw.choices(alphabet, k=draw.randrange(25))) for _ in range(500))]
    tokenizer = Tokenizer(kind, lowercase)
    counts, columns = count_words(samples, tokenizer)
    for text, row in zip(samples, counts.toarray(), strict=True):
        assert {columns[i]: row[i] for i in np.flatnonzero(row)} == Counter(tokenizer(text))


def test_the_tokenizer_keeps_digits():
    assert Tokenizer()("Rp15.000 untuk 2 anak") == ["rp15", "000", "untuk", "2", "anak"]


def weighted_means(sentences, vectors, weight):
    rows = [[weight(word) * vectors[word] for word in words(text) if word in vectors] for text in sentences]
    return np.array([np.mean(row, axis=0) if row else np.zeros(16) for row in rows])


def test_tfidf_weights_equal_scikit_learn(word_files):
    fitted = TfidfVectorizer(analyzer=words).fit(texts())
    idf = dict(zip(fitted.get_feature_names_out(), fitted.idf_, strict=True))
    expected = weighted_means(
        texts("test"),
        KeyedVectors.load_word2vec_format(word_files.vec),
        lambda w: idf.get(w, np.log(1 + len(texts())) + 1),
    )
    encoder = load_encoder("fasttext_tfidf", vectors=word_files.vec)
    encoder.fit(texts())
    np.testing.assert_allclose(encoder.encode(texts("test")), expected, atol=1e-5)


def test_sif_equals_the_published_algorithm(word_files):
    vectors, counts = KeyedVectors.load_word2vec_format(word_files.vec), Counter(words(" ".join(texts())))
    train, test = (
        weighted_means(texts(split), vectors, lambda word: 1e-3 / (1e-3 + counts[word] / counts.total()))
        for split in ("train", "test")
    )
    component = TruncatedSVD(1, algorithm="arpack").fit(train).components_
    encoder = load_encoder("fasttext_sif", vectors=word_files.vec)
    encoder.fit(texts())
    np.testing.assert_allclose(encoder.encode(texts("test")), test - test @ component.T @ component, atol=1e-5)


def test_overlap_is_dice_on_word_sets():
    pairs = builtin()
    sets = [(set(words(a)), set(words(b))) for a, b in zip(pairs["text_1"], pairs["text_2"], strict=True)]
    np.testing.assert_allclose(
        evaluate("overlap").predictions["predicted"], [2 * len(a & b) / (len(a) + len(b)) for a, b in sets]
    )


def test_character_ngrams_equal_scikit_learn():
    def ngrams(text):
        return [f" {w} "[i : i + n] for w in words(text) for n in (2, 3, 4) for i in range(len(w) + 3 - n)]

    vocabulary = sorted({gram for text in texts() + texts("test") for gram in ngrams(text)})
    oracle, pairs = TfidfVectorizer(analyzer=ngrams, vocabulary=vocabulary).fit(texts()), builtin()
    expected = oracle.transform(pairs["text_1"]).multiply(oracle.transform(pairs["text_2"])).sum(axis=1).A1
    np.testing.assert_allclose(evaluate("tfidf").predictions["predicted"], expected, atol=1e-6)


def test_an_empty_vector_scores_zero_and_stays_in(word_files):
    pairs = pd.concat([builtin("train", 9), pd.DataFrame([{"text_1": "zzqx", "text_2": "ibu", "gold": 1}])])
    result = evaluate("fasttext", pairs, vectors=word_files.vec)
    assert (result.metrics["n"], result.predictions["predicted"].iloc[-1], result.facts["empty_texts"]) == (10, 0, 1)
    assert result.facts["unknown_words"] == [("zzqx", 1)]


def test_a_constant_score_is_an_error():
    Path("other.vec").write_text("1 2\nzzqx 1 1\n")
    with pytest.raises(SepadanError, match="same score"):
        evaluate("fasttext", vectors="other.vec")


@pytest.mark.parametrize(
    ("name", "source"), [("fasttext_sif", "wordfreq"), ("fasttext_tfidf", "wordfreq"), ("tfidf", "nothing")]
)
def test_on_a_single_file_a_score_never_depends_on_other_pairs(name, source, word_files):
    settings = {} if name == "tfidf" else {"vectors": word_files.vec}
    few, many = (evaluate(name, builtin(rows=rows), **settings) for rows in (10, 200))
    np.testing.assert_allclose(few.predictions["predicted"], many.predictions["predicted"][:10], rtol=0, atol=1e-7)
    assert few.facts["fitted_on"].startswith(source)


def test_texts_go_out_and_vectors_come_back(word_files):
    folder = write_splits("splits")
    cli("texts", "data=file", f"data.path={folder}", "out=out.jsonl")
    assert "overwrite=true" in cli("texts", "out=out.jsonl", ok=False)
    wanted = [json.loads(line)["text"] for line in Path("out.jsonl").read_text().splitlines()]
    vectors = load_encoder("fasttext", vectors=word_files.vec).encode(wanted)
    table = pd.DataFrame({"text": wanted, "vector": vectors.tolist()})
    table.to_json("v.jsonl", orient="records", lines=True, double_precision=15)
    table.to_parquet("v.parquet")
    np.savez("v.npz", texts=wanted, vectors=vectors)
    pd.DataFrame(vectors, index=pd.Index(wanted, name="text")).to_csv("v.csv")
    cli("encoder=precomputed", "encoder.path=v.jsonl,v.parquet,v.npz,v.csv", "data=file", f"data.path={folder}")
    expected = evaluate("fasttext", folder, vectors=word_files.vec).metrics["pearson"]
    assert [run.data.metrics["pearson"] for run in stored_runs()] == pytest.approx([expected] * 4, abs=1e-5)
    with pytest.raises(SepadanError, match=r"no vector for .* `sepadan texts"):
        evaluate("precomputed", load_data("builtin"), path="v.npz")
