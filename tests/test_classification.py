import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import standins
import transformers
from conftest import artifact, cli, client, stored_runs
from scipy import stats
from sklearn import metrics as oracle
from sklearn.linear_model import LogisticRegression
from standins import labelled, write_languages

import sepadan
from sepadan import SepadanError, compare, evaluate, load_data, load_encoder
from sepadan.analysis.metrics import per_class
from sepadan.data.dataset import item_hashes
from sepadan.tasks.folds import folds

INDONESIAN, JAVANESE = "nusa/indonesian", "nusa/javanese"


@pytest.fixture(autouse=True)
def languages(own_folder):
    write_languages("nusa")


def test_a_sweep_gives_a_report_with_scikit_learns_metrics(models):
    extra = pd.DataFrame({"id": ["x1", "x2"], "text": ["Ini hal baru.", "Itu hal lain."], "label": "=Baru"})
    pd.concat([labelled("test"), extra]).to_csv(f"{INDONESIAN}/test.csv", index=False)
    encoders = ["encoder=fasttext,tfidf,model", f"encoder.path={models.xlmr}", "vectors=local", "vectors.epochs=2"]
    output = cli("-m", *encoders, "data=file", f"data.path={INDONESIAN}")
    for run in stored_runs():
        stored, found = pd.read_parquet(artifact(run, "predictions.parquet")), run.data.metrics
        assert run.data.params["task"] == "probe" and "score" not in run.data.params and found["n"] == 92
        assert found["accuracy"] == pytest.approx(oracle.accuracy_score(stored["gold"], stored["predicted"]))
        for average, suffix in (("macro", ""), ("weighted", "_weighted")):
            expected = oracle.precision_recall_fscore_support(
                stored["gold"], stored["predicted"], average=average, zero_division=0
            )
            assert [found[name + suffix] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
        each = oracle.precision_recall_fscore_support(stored["gold"], stored["predicted"], zero_division=0)
        np.testing.assert_allclose(per_class(stored)[["precision", "recall", "f1", "n"]].astype(float).T, each)
        assert artifact(run, "confusion.png").exists()
    assert "majority class" in output and "count as errors: =baru" in output
    page = Path("report/report.html").read_text()
    assert all(
        title in page for title in ("confusion matrix", "most confident mistakes", "Results by class", "Paired tests")
    )


def test_the_interval_agrees_with_scipy():
    result = evaluate("tfidf", INDONESIAN)
    gold, predicted = (result.predictions[name].map(standins.TOPICS.index).to_numpy() for name in ("gold", "predicted"))

    def f1(x, y, axis):
        return np.mean(
            [2 * ((x == c) & (y == c)).sum(axis) / ((x == c).sum(axis) + (y == c).sum(axis)) for c in range(3)], axis=0
        )

    expected = stats.bootstrap((gold, predicted), f1, paired=True, method="percentile", rng=0).confidence_interval
    assert (result.metrics["f1_low"], result.metrics["f1_high"]) == pytest.approx(tuple(expected), abs=0.005)


def test_the_probe_is_a_logistic_regression_on_train(word_files):
    encoder = load_encoder("fasttext", vectors=word_files.bin)
    result = evaluate(encoder, INDONESIAN)
    train, test = (encoder.encode(labelled(split)["text"].tolist()) for split in ("train", "test"))
    train, test = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (train, test))
    centre, spread = train.mean(0), train.var(0).sum() ** 0.5
    model = LogisticRegression(C=float(result.facts["inverse_penalty"]), tol=1e-8, max_iter=5000)
    expected = model.fit((train - centre) / spread, labelled("train")["label"]).predict_proba((test - centre) / spread)
    np.testing.assert_allclose(result.predictions["confidence"], expected.max(1), atol=0.02)


@pytest.mark.parametrize("header", [False, ["isi ulasan", "golongan"]])
def test_columns_are_recognised_by_content(header):
    items = labelled("test")[["text", "label"]]
    for flip in (1, -1):
        items.assign(text=items["text"].str.strip(".?!")).iloc[:, ::flip].to_csv(
            "x.tsv", sep="\t", index=False, header=header and header[::flip]
        )
        assert load_data("x.tsv").pairs["gold"].tolist() == items["label"].tolist()


def test_a_single_file_is_cross_validated_with_copies_kept_together():
    data = load_data(pd.concat([labelled("train")[["text", "label"]]] * 2))
    for rows in folds(data.pairs, 0):
        assert rows[:90].tolist() == rows[90:].tolist()
        assert (data.pairs["gold"][rows].value_counts() - data.pairs["gold"].value_counts() / 5).abs().max() <= 2
    result = evaluate("tfidf", data)
    assert "cross-validation" in compare([result]).verdict and 0.4 < result.metrics["accuracy"] < 0.9


def test_texts_and_translations_that_stand_in_training_are_counted():
    spaced = labelled("test").head(25).assign(text=lambda items: items["text"].str.replace("nya", " nya"))
    pd.concat([labelled("train"), spaced])[["text", "label"]].to_csv("other.csv", index=False)
    for folder in (INDONESIAN, JAVANESE):
        result = evaluate("tfidf", load_data(folder, train_path="other.csv"))
        unseen = result.predictions[25:]
        assert result.metrics["seen_in_training"] == 25
        assert result.metrics["f1_unseen"] == pytest.approx(
            oracle.f1_score(unseen["gold"], unseen["predicted"], average="macro")
        )


def test_training_across_languages_uses_no_test_translation_and_no_test_language_label():
    pd.concat([labelled("train"), labelled("test").head(10)]).to_csv(f"{INDONESIAN}/train.csv", index=False)
    data = load_data(JAVANESE, train_path=INDONESIAN)
    for split in ("train", "dev"):
        assert data.splits[split]["text"].tolist() == labelled(split)["text"].tolist()
    assert len(load_data("nusa", language="jav", train_language=["ind", "eng"]).splits["train"]) == 180
    with pytest.raises(SepadanError, match="evaluated items themselves"):
        load_data(JAVANESE, train_path=f"{INDONESIAN}/test.csv")


def test_translations_are_known_by_content_as_well_as_by_id():
    originals = labelled("test").assign(label=lambda items: items["label"].mask(items.index == items.index[0], "lain"))
    pd.concat([labelled("train"), originals]).to_csv("all.csv", index=False)
    assert len(load_data(f"{JAVANESE}/test.csv", train_path="all.csv").splits["train"]) == 90
    pd.concat([labelled("train"), originals.assign(text="Sama panjang.")]).to_csv("all.csv", index=False)
    assert len(load_data(f"{JAVANESE}/test.csv", train_path="all.csv").splits["train"]) == 90
    for split in ("train", "test"):  # unrelated, but numbered alike and sorted by label
        labelled(split).sort_values("label").assign(id=range(90)).to_csv(f"{split}.csv", index=False)
    assert len(load_data("test.csv", train_path="train.csv").splits["train"]) == 90
    for file in Path("nusa").glob("*/*.csv"):
        pd.read_csv(file).drop(columns="id").to_csv(file, index=False)
    for source in (JAVANESE, f"{JAVANESE}/test.csv"):
        assert load_data(source).translations["ind"] == labelled("test")["text"].tolist()


def test_one_file_with_several_languages_keeps_translations_in_one_fold():
    pd.concat([labelled("test", code).assign(bahasa=code) for code in ("ind", "jav")]).to_csv("long.csv", index=False)
    assert all(rows[:90].tolist() == rows[90:].tolist() for rows in folds(load_data("long.csv").pairs, 0))
    with pytest.raises(SepadanError, match="several languages under 'bahasa'"):
        load_data("long.csv", language="jav")
    with pytest.raises(SepadanError, match="no folder for each language"):
        load_data("long.csv", train_language="jav")
    pd.concat([labelled(s, code) for s in ("train", "test") for code in ("ind", "eng")]).to_csv("two.csv", index=False)
    assert len(load_data(f"{JAVANESE}/test.csv", train_path="two.csv").splits["train"]) == 180
    quoted = labelled("test").head(8).assign(id=list("abcdefgh"), bahasa="ind")
    items = load_data(pd.concat([pd.read_csv("long.csv"), quoted])).pairs
    assert all(rows[:8].tolist() == rows[180:].tolist() for rows in folds(items, 0))


def test_a_dev_split_that_cannot_choose_is_refused_or_pooled():
    labelled("dev").assign(label=lambda items: items["label"].factorize()[0]).to_csv(f"{JAVANESE}/valid.csv")
    with pytest.raises(SepadanError, match=r"Most labels in dev \(0, 1, 2\)"):
        evaluate("tfidf", JAVANESE)
    labelled("dev").head(1).to_csv(f"{JAVANESE}/valid.csv", index=False)
    assert evaluate("tfidf", JAVANESE).facts["fitted_on"].startswith("train and dev (four fifths")


def test_a_test_file_with_no_labels_stops_only_the_runs_that_need_it():
    labelled("test", "jav").drop(columns="label").to_csv(f"{JAVANESE}/test.csv", index=False)
    assert load_data(JAVANESE, split="dev").split == "dev"
    data = load_data(INDONESIAN, train_language="jav")
    assert len(data.splits["train"]) == 90 and "Did not look for translations" in data.notes[-1]


@pytest.mark.parametrize("extra", ["source", "label_text", "text_clean"])
def test_a_column_beside_the_text_does_not_make_pairs(extra):
    items = labelled("test")
    beside = items["text"].str.lower() if extra == "text_clean" else items["label"]
    data = load_data(items.assign(label=items["label"].factorize()[0], **{extra: beside}))
    assert data.pairs["text"].tolist() == items["text"].tolist() and set(data.pairs["gold"]) == {"0", "1", "2"}
    with pytest.raises(SepadanError, match="'kategori' and 'rating' could each be the gold"):
        load_data(items.rename(columns={"label": "kategori"}).assign(rating=[1, 5] * 45))


def test_marks_for_a_missing_label_are_no_classes_and_a_rare_class_is_named():
    items = labelled("test")
    items.iloc[:7, 2] = ["NA", "#N/A", "-", "nan", "?", "NULL", "salah ketik"]
    result = evaluate("overlap", items)
    assert result.facts["left_out"] == 6 and "any other label: salah ketik." in compare([result]).verdict
    assert set(load_data(items.assign(label=["+", "-"] * 45)).pairs["gold"]) == {"+", "-"}


@pytest.mark.parametrize(
    "sources",
    [{"train_language": ("ind", "eng")}, {"train_path": (f"{INDONESIAN}/train.csv", "nusa/english/train.csv")}],
)
def test_results_from_python_make_one_map(sources):
    ((key, values),) = sources.items()
    results = [evaluate("overlap", load_data(path, **{key: v})) for path in (INDONESIAN, JAVANESE) for v in values]
    shown = str(compare(results))
    assert shown.count("by test language") == 1 and "#2" not in shown and re.search(r"\neng .*\nind ", shown)


def test_the_language_map_is_the_same_from_the_hub_and_from_a_folder(server, tmp_path):
    server.repos = standins.nusax_repo()
    sweep = ["experiment=crosslingual", "encoder=tfidf", "data.language=ind,jav", "data.train_language=ind,jav"]
    outputs = [cli(*sweep, HF_ENDPOINT=server.url, HF_HOME=str(tmp_path / "hub"))]
    assert set(pd.read_parquet(artifact(stored_runs()[0], "predictions.parquet"))["gold"]) == {
        "negative",
        "neutral",
        "positive",
    }
    outputs.append(cli(*sweep, "data.path=nusa"))
    maps = [re.search(r"by test language\nTrained on +ind +jav\n.*\n(ind .*\njav .*)", output)[1] for output in outputs]
    assert maps[0] == maps[1] and Path("report/figures/languages-1.pdf").exists()
    assert maps[0].split()[2] == f"{evaluate('tfidf', load_data(JAVANESE, train_path=INDONESIAN)).metrics['f1']:.3f}"


def test_translation_is_cached_logged_and_equal_to_transformers():
    marian, data = standins.tiny_marian(Path("marian")), load_data("nusa", language="jav", train_language="ind")
    first, second = (evaluate("tfidf", data, task_translate="test", task_translator=marian) for _ in range(2))
    assert (first.facts["texts_translated"], second.facts["texts_translated"]) == (90, 0)
    tokenizer, model = (
        transformers.MarianTokenizer.from_pretrained(marian),
        transformers.MarianMTModel.from_pretrained(marian),
    )
    longest = first.predictions.loc[first.predictions["text"].str.len().idxmax()]
    ids = model.generate(
        **tokenizer(longest["text"], return_tensors="pt", truncation=True, max_length=48), max_new_tokens=47
    )
    assert longest["translated"] == tokenizer.decode(ids[0], skip_special_tokens=True) != ""
    assert evaluate("tfidf", data, task_translate="train", task_translator=marian).facts["texts_translated"] == 180
    assert "nothing was translated" in compare([evaluate("tfidf", INDONESIAN, task_translate="test")]).verdict
    human = evaluate("tfidf", data, task_translate="human")
    assert human.metrics["f1"] == evaluate("tfidf", INDONESIAN).metrics["f1"] and "ceiling" in compare([human]).verdict


def test_the_default_translator_is_opus_mt_and_is_named_when_out_of_reach(server):
    settings = [
        "encoder=tfidf",
        "data=file",
        "data.path=nusa/english",
        f"data.train_path={INDONESIAN}",
        "task.translate=test",
    ]
    output = cli(*settings, ok=False, HF_ENDPOINT=server.url)
    assert "Helsinki-NLP/opus-mt-en-id" in output and "task.translator" in output


def test_finetuning_lowers_the_loss_trains_once_and_saves_a_model_for_the_pipeline(models):
    settings = [
        "encoder=model",
        f"encoder.path={models.raw}",
        "task=finetune",
        "task.rate=2e-3",
        "task.epochs=30",
        "task.patience=30",
    ]
    output = cli(*settings, "data=file", "data.path=nusa", "data.train_language=ind", "data.language=ind,jav")
    run, (folder,) = stored_runs()[0], Path("models").iterdir()
    losses = [
        point.value for point in sorted(client().get_metric_history(run.info.run_id, "loss"), key=lambda p: p.step)
    ]
    assert np.mean(losses[-6:]) < 0.7 * np.mean(losses[:6]) and output.count("Reusing") == 1
    stored = pd.read_parquet(artifact(run, "predictions.parquet"))
    theirs = pd.DataFrame(
        transformers.pipeline("text-classification", folder)(stored["text"].tolist(), truncation=True)
    )
    np.testing.assert_allclose(theirs["score"], stored["confidence"], atol=1e-4)
    stored[["text"]].assign(no=range(90)).to_csv("new.csv", index=False)
    for source in ([f"run={run.info.run_id}"], ["encoder=model", f"encoder.path={folder}"]):
        cli("score", *source, "data.path=new.csv", "out=labels.csv", "overwrite=true")
        assert pd.read_csv("labels.csv")["label"].tolist() == stored["predicted"].tolist() == theirs["label"].tolist()


def test_a_partners_probabilities_are_averaged_and_no_untrained_model_is_kept(models):
    settings = {"path": models.raw, "task": "finetune", "task_epochs": 1, "task_rate": 1e-3}
    alone = evaluate("model", INDONESIAN, **settings, task_partner="none")
    both = evaluate("model", INDONESIAN, **settings, task_partner=models.bert)
    folders, texts = list(Path("models").iterdir()), both.predictions["text"].tolist()
    assert len(folders) == 2 and both.facts["saved_as"] == alone.facts["saved_as"]
    assert all("best_epoch: 1" in (folder / "README.md").read_text() for folder in folders)
    each = [
        transformers.pipeline("text-classification", folder, top_k=None)(texts, truncation=True) for folder in folders
    ]
    mean = sum(pd.DataFrame({one["label"]: one["score"] for one in row} for row in rows) for rows in each) / 2
    np.testing.assert_allclose(mean.max(axis=1), both.predictions["confidence"], atol=1e-5)
    assert sepadan.score(texts, run=both)["label"].tolist() == mean.idxmax(axis=1).tolist()
    labelled("train").to_csv(f"{JAVANESE}/test.csv", index=False)  # on which the partner was trained
    assert evaluate("model", JAVANESE, **settings, task_partner=folders[0]).metrics["seen_in_training"] == 90


def test_near_copies_in_training_are_named():
    long = labelled("test").loc[lambda items: items["text"].str.count(" ") > 7, ["text", "label"]].head(20)
    pd.concat([labelled("train"), long.assign(text=long["text"] + " Sekian.")]).drop(columns="id").to_csv("edited.csv")
    result = evaluate("overlap", load_data(JAVANESE, train_path="edited.csv"))
    plain = evaluate("overlap", load_data(JAVANESE, train_path=f"{INDONESIAN}/train.csv"))
    assert result.facts["near_copies"] - plain.facts["near_copies"] == 20
    assert "near copies" in compare([result]).verdict and "near copies" not in compare([plain]).verdict


def test_a_collapsed_run_is_named():
    result = evaluate(lambda texts: [[1.0, 2.0]] * len(texts), INDONESIAN, name="blind")
    assert "blind: collapsed" in compare([result]).verdict


def test_a_probe_labels_new_texts_and_learns_nothing_from_test():
    result = evaluate("overlap", INDONESIAN, task_ngrams=True)
    assert (
        sepadan.score(result.predictions["text"], run=result)["label"].tolist()
        == result.predictions["predicted"].tolist()
    )
    assert sepadan.score([" ", "Halo."], run=result)["label"].isna().tolist() == [True, False]
    assert len(sepadan.score(f"{INDONESIAN}/test.csv", run=result)) == 90
    labelled("test", "jav", 40).to_csv(f"{INDONESIAN}/test.csv", index=False)
    np.testing.assert_equal(evaluate("overlap", INDONESIAN, task_ngrams=True).fitted, result.fitted)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (f"encoder=tfidf data.path={INDONESIAN} task=finetune", "does not work with encoder=tfidf"),
        (f"encoder=tfidf data.path={INDONESIAN} task=similarity", "Use task=probe"),
        (f"encoder=xlmr data.path={INDONESIAN} task=finetune task.partner=tfidf", "cannot be fine-tuned"),
        ("encoder=tfidf data.path=nusa", "data.language"),
        ("encoder=tfidf data.path=nusa data.language=ind data.train_language=sun", "holds eng, ind, jav"),
        (f"encoder=tfidf data.path={INDONESIAN} data.language=sun", "holds eng, ind, jav"),
    ],
)
def test_a_bad_request_names_its_remedy(settings, message):
    assert message in cli("data=file", *settings.split(), ok=False)


def test_smsa_holds_over_half_of_nusaxs_test_texts(shared):
    nusax, smsa = load_data(shared / "data/nusax-senti/indonesian"), load_data(shared / "data/smsa")
    assert np.isin(item_hashes(nusax.pairs), item_hashes(pd.concat(smsa.splits.values()))).sum() == 219
