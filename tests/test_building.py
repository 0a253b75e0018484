import re
import tracemalloc
from pathlib import Path

import datasets
import krippendorff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import cli, stored_runs
from standins import builtin, texts, write_splits

import sepadan
from sepadan.building import variants
from sepadan.building.agreement import krippendorff_alpha
from sepadan.building.mining import mine
from sepadan.tasks.pipeline import Pipeline


def fill(path, rate, change=lambda rows: rows):
    """A simulated annotator."""
    book = openpyxl.load_workbook(path)
    sheet = book["Penilaian"]
    rows = change(
        [[key, a, b, rate(a, b), note] for key, a, b, _, note in sheet.iter_rows(min_row=2, values_only=True)]
    )
    for cells, row in zip(sheet.iter_rows(min_row=2), rows, strict=True):
        for cell, value in zip(cells, row, strict=True):
            cell.value = value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(path)
    return {row[0]: row[3] for row in rows}


def test_from_a_corpus_to_an_evaluated_set_with_simulated_annotators(stand_in_sources):
    Path("corpus.txt").write_text("\n".join(texts() + texts("test")))
    cli("dataset", "mine", "corpus=corpus.txt", "pairs=150")
    pairs = sepadan.score("pairs.csv", encoder="tfidf")
    assert len(pairs) == 150 and len({*pairs["text_1"], *pairs["text_2"]}) == 300
    assert set(pairs["origin"]) == {"mined", *variants.KINDS} and pairs["form"].nunique() == 3
    assert np.histogram(pairs["score"][pairs["origin"] == "mined"], 4, (0, 1))[0].min() >= 10

    cli("dataset", "sheet", "data.path=pairs.csv", "annotators=a,b,c")
    truth, random = dict(zip(pairs["text_1"], 5 * pairs["score"], strict=True)), np.random.default_rng(0)

    def rate(first, _):
        return float(np.clip(round(truth[first] + random.normal(0, 0.7)), 0, 5))

    given = {
        "a": fill("sheets/a.xlsx", rate),
        "b": fill("sheets/b.xlsx", rate, sorted),
        "c": fill("sheets/c.xlsx", lambda *pair: rate(*pair) if random.random() < 0.5 else None),
    }
    assert list(given["a"]) != list(given["c"])
    ratings = pd.DataFrame(given, dtype=float)
    output = cli("dataset", "merge", "data.path=pairs.csv", "out=mine", "rated_by=simulated annotators")
    card = Path("mine/README.md").read_text()
    assert (
        f"{krippendorff.alpha(ratings.T, level_of_measurement='interval'):.3f}" in output
        and "3 simulated annotators" in card
    )
    assert f"{ratings['a'].corr(ratings[['b', 'c']].mean(axis=1), 'spearman'):.3f}" in output
    assert len(pd.read_excel("mine/discuss.xlsx")) == (ratings.max(axis=1) - ratings.min(axis=1) >= 2).sum() > 0
    loaded = pd.concat(
        [split.to_pandas() for split in datasets.load_dataset("mine", cache_dir="cache").values()]
    ).set_index("id")
    np.testing.assert_allclose(loaded["gold"], ratings.mean(axis=1)[loaded.index], atol=1e-4)
    assert len(loaded) == 150 and "origin" in loaded
    cli("encoder=tfidf", "data=file", "data.path=mine")
    assert stored_runs()[0].data.metrics["spearman"] > 0.8 and stored_runs()[0].data.metrics["n"] == pytest.approx(
        75, abs=1
    )
    for again in ("mine corpus=corpus.txt", "sheet data.path=pairs.csv annotators=a", "merge out=mine"):
        assert "overwrite=true" in cli("dataset", *again.split(), ok=False)


@pytest.fixture
def sheet():
    first = ["=1+1", "+62 812", "-5 derajat", "@ani halo", *texts(rows=30)]
    pd.DataFrame({"text_1": first, "text_2": first[1:] + texts("dev", 1)[:1], "score": 0.123})[
        lambda f: f.index % 4 != 3
    ].to_csv("pairs.csv", index=False)
    cli("dataset", "sheet", "data.path=pairs.csv", "annotators=2")
    return "sheets/penilai1.xlsx"


def test_a_sheet_validates_hides_scores_and_keeps_text_and_splits_share_no_sentence(sheet):
    book = openpyxl.load_workbook(sheet)
    cells = [cell for row in book["Penilaian"] for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s"} and "=1+1" in [cell.value for cell in cells]
    assert not any("0.123" in cell.value for cell in cells) and "Panduan" in book.sheetnames
    (rule,) = book["Penilaian"].data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1, rule.formula2) == ("D2:D49", "0", "5")
    fill(sheet, lambda a, b: f"{len(a) % 5},5")
    assert "undefined" in cli("dataset", "merge", "out=mine")
    sets = [{*split["text_1"], *split["text_2"]} for split in sepadan.load_data("mine").splits.values()]
    assert len(set().union(*sets)) == sum(map(len, sets)) == 64 and len(sets) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: [[*rows[0][:3], 7, None], *rows[1:]], "line 2: a rating must be"),
        (
            lambda rows: [[other[0], *row[1:]] for row, other in zip(rows, rows[::-1], strict=True)],
            "sorted without the others",
        ),
        (lambda rows: [rows[1], *rows[1:]], "twice"),
    ],
)
def test_a_spoilt_sheet_is_named(sheet, change, message):
    fill(sheet, lambda a, b: 3, change)
    output = cli("dataset", "merge", "out=mine", ok=False)
    assert message in output and "penilai1" in output and not Path("mine").exists()


@pytest.mark.parametrize("seed", range(5))
def test_alpha_equals_an_independent_implementation(seed):
    random = np.random.default_rng(seed)
    ratings = pd.DataFrame(random.integers(0, 4, (40, 1)) + random.integers(0, 5, (40, 4)) / 2).mask(
        random.random((40, 4)) < 0.4
    )
    assert krippendorff_alpha(ratings) == pytest.approx(krippendorff.alpha(ratings.T, level_of_measurement="interval"))


def test_controlled_variants():
    assert variants.negated("Mereka membeli beras.") == "Mereka tidak membeli beras."
    assert variants.negated("Dia tidak datang.") == "Dia datang."
    assert variants.renumbered("Lahir tahun 1980.") == "Lahir tahun 1982."
    assert variants.roles_swapped("Polisi mengejar pencuri di pasar.") == "Pencuri mengejar polisi di pasar."
    assert variants.roles_swapped("Hujan turun.") is variants.renumbered("Hujan turun.") is None


def test_mining_holds_no_full_similarity_matrix():
    class Seeded:
        def encode(self, sentences):
            return np.random.default_rng(0).normal(size=(len(sentences), 8))

    tracemalloc.start()
    pairs = mine([f"kalimat nomor {i}" for i in range(40_000)], [Pipeline(Seeded())], 500, 0, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(pairs) == 500 and peak < 300e6


def test_the_audit_counts_each_fault_and_every_run_logs_it():
    folder, test = write_splits("splits"), builtin(rows=60)[["text_1", "text_2", "gold"]]
    a, b, gold = test.iloc[0]
    faults = [
        (a, b, gold),
        (b, a, (gold + 2.5) % 5),
        ("roti &amp; susu", "kafÃ© ini", 1),
        (builtin("train", 1)["text_2"][0], "lain lagi", 1),
    ]
    pd.concat([test, pd.DataFrame(faults, columns=test.columns)]).to_csv(folder / "test.csv", index=False)
    output = cli("dataset", "audit", "data.path=splits")
    cli("encoder=overlap", "data=file", "data.path=splits")
    logged = stored_runs()[0].data.metrics
    expected = {
        "swapped duplicates": 1,
        "conflicting labels": 3,
        "html entities": 1,
        "broken characters": 1,
        "sharing a text with train": 1,
    }
    for name, count in expected.items():
        assert re.search(rf"(?m)^{name} .* {count}$", output) and logged["audit." + name.replace(" ", "_")] == count
    assert f"alone has Spearman {logged['spearman']:.4f}" in output and re.search(
        r"is about 0\.[12]\d\d in Spearman", output
    )


def test_the_audit_finds_the_benchmarks_shared_sentences(shared):
    output = cli("dataset", "audit", f"data.path={shared / 'data' / 'stsb-id-subset'}")
    assert re.search(r"(?m)^sharing a text with train .* 127$", output)
