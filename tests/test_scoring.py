import re
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import artifact, cli, stored_runs
from standins import builtin, write_splits

import sepadan
from sepadan.cache import cache_root

FIRST, SECOND = "Anak-anak tidak membaca zzqx di rumahnya.", "Ibu membaca buku."


@pytest.mark.parametrize(
    "settings",
    [
        "encoder=fasttext_attention vectors=local vectors.epochs=2 post=whiten score=fused encoder.stem=true",
        "encoder=fasttext_sif score=align post=center",
        "encoder=tfidf",
        "encoder=xlmr encoder.layer=2 post=remove_pc score=fused",
    ],
)
def test_a_logged_run_reproduces_its_predictions_without_its_training_data(settings, stand_in_sources):
    cli(*settings.split(), "data=file", f"data.path={write_splits('splits')}")
    (run,) = stored_runs()
    shutil.rmtree("splits")
    shutil.rmtree(cache_root())
    builtin(rows=60)[["text_1", "text_2"]].to_csv("new.csv", index=False)
    cli("score", f"run={run.info.run_id}", "data.path=new.csv", "out=scored.parquet")
    stored = pd.read_parquet(artifact(run, "predictions.parquet"))[["predicted", "estimate"]]
    np.testing.assert_allclose(pd.read_parquet("scored.parquet")[["score", "estimate"]], stored, atol=1e-5)
    np.testing.assert_allclose(
        sepadan.score("new.csv", run=run.info.run_id[:8])[["score", "estimate"]], stored, atol=1e-5
    )
    explained = cli("score", f"run={run.info.run_id}", *builtin(rows=1).loc[0, ["text_1", "text_2"]], "explain=true")
    assert f"score = {stored['predicted'][0]:.4f}" in explained and explained.endswith(
        f"= {stored['estimate'][0]:.2f}\n"
    )


def test_a_run_whose_vectors_have_changed_is_refused_and_moved_ones_can_be_named(word_files):
    result = sepadan.evaluate("fasttext", vectors=shutil.copy(word_files.vec, "w.vec"))
    Path("w.vec").write_text(Path("w.vec").read_text().replace("-", ""))
    with pytest.raises(sepadan.SepadanError, match="no longer gives its stored predictions"):
        sepadan.score(FIRST, SECOND, run=result)
    moved = sepadan.score(builtin(), run=result, vectors_path=word_files.vec)
    np.testing.assert_allclose(moved["estimate"], result.predictions["estimate"])


def test_the_explanation_can_be_followed_by_hand():
    Path("w.vec").write_text("4 2\nanak 1 0\nmembaca 1 2\nrumah 1 1\nibu 3 0\n")
    settings = [
        "encoder=fasttext",
        "vectors=file",
        "vectors.path=w.vec",
        "encoder.reduplication=true",
        "encoder.clitics=true",
    ]
    text = cli("score", FIRST, SECOND, *settings, "explain=true")
    for line in (
        "tokens: anak | anak | tidak",
        "after clitics: anak | tidak | membaca | zzqx | di | rumah",
        "unknown words: tidak, zzqx, di",
        "vector: [1.0000, 1.0000]",
        "vector: [2.0000, 1.0000]",
        "dot product = 3\nnorms = 1.41421 and 2.23607",
        "score = 0.9487",
    ):
        assert line in text
    assert re.search(r"0\.3333 × membaca +\[1\.0000, 2\.0000\]", text)
    assert cli("score", f"text_1={FIRST}", f"text_2={SECOND}", *settings) == "score: 0.9487\n"
    assert (
        sepadan.explain(FIRST, SECOND, encoder="fasttext", vectors="w.vec", reduplication=True, clitics=True) + "\n"
        == text
    )


def test_a_scored_file_keeps_every_row_and_column_as_text():
    rows = {
        "nama": ["=1+1", "007", "@x"],
        "kunci": ["ibu ke pasar"] * 3,
        "jawaban": ["-ibu ke toko", "", "ibu ke pasar"],
        "score": ["a", "b", "c"],
    }
    pd.DataFrame(rows).to_csv("in.csv", index=False)
    for out in ("out.xlsx", "out.csv"):
        cli("score", "encoder=overlap", "data=file", "data.path=in.csv", f"out={out}")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(name, "s") for name in rows["nama"]]
    assert [cell.value for cell in sheet["E"]] == ["sepadan_score", pytest.approx(2 / 3), 0, 1]
    assert '"\'=1+1"' in Path("out.csv").read_text() and "'-ibu" in Path("out.csv").read_text()
    assert sepadan.score("out.csv", encoder="overlap")["jawaban"].tolist() == rows["jawaban"]
    assert "overwrite=true" in cli("score", "encoder=overlap", "data.path=in.csv", "out=in.csv", ok=False)


def test_a_data_frame_keeps_its_index():
    frame = pd.DataFrame(
        {"x": ["a b", None, "c d"], "y": ["a b", None, "e f"], "z": ["p q", None, "r s"]}, index=[7, 3, 5]
    )
    scored = sepadan.score(frame, encoder="overlap", data_text_1="x", data_text_2="y")
    assert scored["score"].fillna(-1).to_dict() == {7: 1, 3: -1, 5: 0}
