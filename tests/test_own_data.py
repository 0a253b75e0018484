"""Files in every dialect, and the kinds of gold that users have."""

import csv
import gzip
import io
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import standins
import xlsxwriter
from conftest import cli, stored_runs
from sklearn import metrics as oracle
from standins import builtin, texts

from sepadan import SepadanError, evaluate, load_data
from sepadan.data import table
from sepadan.data.unlabelled import read_unlabelled

ODD = [
    "NA",
    "null",
    "nan",
    "42",
    "007",
    "=1+1",
    "-3 derajat",
    'kata "dia"',
    "a; b, c",
    "dua\nbaris",
    "é 😀",
    "a\tb",
    "a|b",
    "'kutip'",
]
HEADERS = [["text_1", "text_2", "gold"], ["Kalimat 1", "KALIMAT 2", "Skor"], ["sentence1", "sentence2", "label"]]


def write_random_table(draw):
    """Gives the file and the rows that it must yield."""
    kind, pool = draw.choice(["csv", "csv", "csv", "tsv", "xlsx", "jsonl", "parquet"]), texts(rows=100)
    rows = [
        (*(draw.choice(ODD if draw.random() < 0.15 else pool) for _ in "12"), draw.randrange(21) / 4)
        for _ in range(draw.randrange(12, 40))
    ]
    header, order = draw.choice(HEADERS), draw.choice([[0, 1, 2], [2, 0, 1]])
    separator = "\t" if kind == "tsv" else draw.choice(",;|")
    comma = kind in ("csv", "tsv") and draw.random() < 0.5
    grid = [
        [row[i] for i in order]
        for row in [header, *((a, b, str(g).replace(".", ",") if comma else g) for a, b, g in rows)]
    ]
    if draw.random() < 0.3:
        grid = [[number or "No", *row] for number, row in enumerate(grid)]
    path = Path(f"{draw.random()}.{kind}")
    if kind == "parquet":
        pd.DataFrame(grid[1:], columns=grid[0]).to_parquet(path)
        return path, rows
    if kind == "jsonl":
        content = "".join(
            json.dumps(dict(zip(grid[0], row, strict=True)), ensure_ascii=draw.random() < 0.5) + "\n"
            for row in grid[1:]
        )
    else:
        width = len(grid[0])
        grid = draw.choice([grid, grid[1:], [["Data uji 2026", *[""] * (width - 1)], [""] * width, *grid]])
        grid.insert(draw.randrange(4, 10), [""] * width)
        grid = [[*row, ""] for row in grid] if draw.random() < 0.3 else grid
        if kind == "xlsx":
            with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
                book.add_worksheet("Catatan").write_column(0, 0, ["Dibuat tahun ini", "oleh tim", "untuk skripsi"])
                sheet = book.add_worksheet("Data")
                for number, row in enumerate(grid):
                    sheet.write_row(number, 0, row)
            return path, rows
        options = {
            "lineterminator": draw.choice(["\n", "\r\n"]),
            "quoting": draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        }
        csv.writer(buffer := io.StringIO(), delimiter=separator, **options).writerows(grid)
        content = buffer.getvalue()
    content = content.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))
    if draw.random() < 0.3:
        path, content = Path(f"{path}.gz"), gzip.compress(content)
    path.write_bytes(content)
    return path, rows


def test_random_tables_in_every_format_and_dialect_read_back_the_same():
    for seed in range(200):
        path, rows = write_random_table(random.Random(seed))
        assert list(load_data(path).pairs[["text_1", "text_2", "gold"]].itertuples(index=False, name=None)) == rows, (
            seed,
            path,
        )


def test_annotators_columns_are_averaged_and_other_rivals_must_be_named():
    pairs = builtin(rows=5)[["text_1", "text_2"]]
    marks = {"Penilai 1": [1, 2, None, 4, 0], "Penilai 2": [2, 2, 3, 5, 1]}
    assert load_data(pairs.assign(**marks)).pairs["gold"].tolist() == [1.5, 2, 3, 4.5, 0.5]
    pairs.assign(ani=marks["Penilai 1"], budi=marks["Penilai 2"]).to_csv("pairs.csv", index=False)
    assert "data.gold=[NAME,NAME]" in cli("encoder=overlap", "data=file", "data.path=pairs.csv", ok=False)
    assert "the mean of 'ani' and 'budi'" in cli(
        "encoder=overlap", "data=file", "data.path=pairs.csv", "data.gold=[ani,budi]"
    )


def test_yes_and_no_get_scikit_learns_metrics_at_a_threshold_from_dev():
    Path("splits").mkdir()
    for split in ("dev", "test"):
        pairs = builtin(split)[["text_1", "text_2", "gold"]]
        pairs.assign(gold=np.where(pairs["gold"] >= 2, "Ya", "TIDAK")).to_csv(
            f"splits/{split}.csv", index=False, header=False
        )
    result = evaluate("overlap", "splits")
    test, dev = result.predictions, result.held_out
    levels = np.unique(dev["predicted"])
    threshold = max(
        (levels[1:] + levels[:-1]) / 2,
        key=lambda t: oracle.f1_score(dev["gold"], dev["predicted"] > t, average="macro"),
    )
    decided = test["predicted"] > threshold
    expected = {
        "n": 624,
        "roc_auc": oracle.roc_auc_score(test["gold"], test["predicted"]),
        "average_precision": oracle.average_precision_score(test["gold"], test["predicted"]),
        "accuracy": oracle.accuracy_score(test["gold"], decided),
    }
    expected |= zip(
        ("precision", "recall", "f1"),
        oracle.precision_recall_fscore_support(test["gold"], decided, average="macro"),
        strict=False,
    )
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    assert "ROC AUC" in cli("encoder=tfidf", "data=file", "data.path=splits/test.csv")


def test_blank_answers_can_score_zero_and_the_best_key_counts():
    rows = [
        ("a b", "c d", "c d", 90),
        ("a b", "", "a x", 50),
        ("", "e f", "e f", 100),
        ("a b", "c d", "", 0),
        ("a b", "c d", "y z", 20),
    ]
    answers = pd.DataFrame(rows, columns=["Kunci 1", "Kunci 2", "Jawaban", "Nilai"])
    assert evaluate("overlap", answers).predictions["predicted"].tolist() == [1, 0.5, 1, 0]
    kept = evaluate("overlap", load_data(answers, blank_answers="zero")).predictions
    assert kept["predicted"].tolist() == [1, 0.5, 1, 0, 0] and kept["estimate"][3] == 0 < kept["estimate"][4]


@pytest.mark.parametrize("name", ["my pairs.csv", "a,b.csv", "[2026] (uji) é=1.csv", "~/x.csv", "100%20 & 'y'.csv"])
def test_awkward_paths_work_unquoted(name, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    builtin(rows=20).to_csv(Path(name).expanduser(), index=False)
    assert " 20 " in cli("dataset", "audit", f"data.path={name}")
    assert cli("score", "encoder=overlap", f"data.path={name}").count("\n") == 22


def test_a_hub_id_is_read_and_a_mistyped_path_is_not_sent_there(server, tmp_path):
    server.repos = standins.semrel_repo()
    hub = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub")}
    cli("encoder=overlap", "data=file", "data.path=SemRel/SemRel2024", "data.config=ind", **hub)
    assert stored_runs()[0].data.metrics["n"] == 50
    with pytest.raises(SepadanError, match="does not exist"):
        load_data("data/pairs.csv")


def test_input_past_a_limit_is_refused(monkeypatch):
    Path("wide.csv").write_text("a," * 10_001 + "\n")
    with pytest.raises(SepadanError, match="10,000 columns"):
        load_data("wide.csv")
    monkeypatch.setattr(table, "MAX_BYTES", 100_000)
    Path("bomb.csv.gz").write_bytes(gzip.compress(b"a b,c d,1\n" * 100_000))
    pd.concat([builtin(rows=1)] * 1_000).to_excel("bomb.xlsx")
    for name in ("bomb.csv.gz", "bomb.xlsx"):
        with pytest.raises(SepadanError, match="Split it"):
            load_data(name)


def test_full_width_digits_and_labels_typed_loosely():
    assert load_data(builtin(rows=3).assign(gold=["1", "\uff12,\uff15", "3"])).pairs["gold"].tolist() == [1, 2.5, 3]
    labels = ["Baik", "baik.", "\uff42aik", "buruk", "BURUK ", "buruk"]
    items = pd.DataFrame({"teks": texts(rows=3), "label": labels})
    assert load_data(items).pairs["gold"].tolist() == ["baik"] * 3 + ["buruk"] * 3


SENTENCES, MARKS = texts(rows=6), [0.5, 4, 2.5, 1, 3, 5] * 2
OTHERS, CLASSES = texts("dev", 6), ["baik", "buruk"] * 6


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"tanggal": pd.date_range("2026-01-01", periods=12), "ulasan": SENTENCES, "rating": [1, 5] * 6}, ["text"]),
        ({"username": [f"user {i}" for i in range(12)], "content": SENTENCES, "score": [1, 5] * 6}, ["text"]),
        ({"No": range(1, 13), "Tulisan": SENTENCES, "Polaritas": CLASSES}, ["text"]),
        ({"No": range(1, 13), "Asli": SENTENCES, "Parafrasa": OTHERS, "Menurut pakar": MARKS}, ["text_1", "text_2"]),
        ({"kata1": CLASSES, "kata2": [f"k{i}" for i in range(12)], "skor": MARKS}, ["text_1", "text_2"]),
        (
            {"kunci": SENTENCES, "jawaban": OTHERS, "Penilai 1": MARKS, "Penilai 2": MARKS, "Nilai": MARKS},
            ["text_1", "text_2"],
        ),
        ({"No Soal": [1, 2] * 6, "Kunci": SENTENCES, "Jawaban": OTHERS, "Nilai": ["A", "B"] * 6}, "'Nilai' holds no"),
        ({"kunci": SENTENCES, "jawaban": OTHERS, "score": MARKS[::-1], "Penilai 1": MARKS}, "could each be the gold"),
        ({"siapa": [f"u{i}" for i in range(12)], "apa": SENTENCES, "angka": MARKS}, "cannot tell which columns"),
    ],
)
def test_a_sheet_is_read_as_what_it_is_or_refused(columns, expected):
    pd.DataFrame(columns).to_excel("data.xlsx", index=False)
    if isinstance(expected, str):
        with pytest.raises(SepadanError, match=expected):
            load_data("data.xlsx")
    else:
        items = load_data("data.xlsx").pairs
        assert len(items) == 12 and list(items.filter(like="text")) == expected


def test_files_with_no_gold_and_no_header_lose_no_row():
    plain = [text.strip(".?!") for text in SENTENCES]
    Path("texts.txt").write_text("\n".join([*plain, "ya", "10", "Kalau begitu, baiklah"]))
    assert read_unlabelled("texts.txt")[1]["text"].tolist() == [*plain, "ya", "10", "Kalau begitu, baiklah"]
    pd.DataFrame({"a": plain, "b": plain[::-1]}).to_csv("pairs.csv", index=False, header=False)
    assert read_unlabelled("pairs.csv")[1]["text_1"].tolist() == plain


def test_stray_quotes_among_labelled_texts_are_named_and_real_line_breaks_are_not():
    rest = "Cukup enak,positif\nTidak enak,negatif\nBiasa saja,netral\n"
    Path("x.csv").write_text(f'text,label\n"Bagus sekali,positif\nLayar 5",netral\n{rest}')
    with pytest.raises(SepadanError, match="line 2: a quote"):
        load_data("x.csv")
    Path("x.csv").write_text(f'text,label\n"Bagus,mantap\nsekali",positif\n{rest}')
    assert len(load_data("x.csv").pairs) == 4


def test_a_rubric_is_not_taken_for_the_data_beside_it():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"nilai": range(6), "arti": SENTENCES[:6], "contoh": OTHERS[:6]}).to_excel(
            book, sheet_name="Rubrik", index=False
        )
        pd.DataFrame({"a": SENTENCES, "b": OTHERS, "sama": ["ya", "tidak"] * 6}).to_excel(
            book, sheet_name="Data", index=False
        )
    with pytest.raises(SepadanError, match=r"data\.sheet"):
        load_data("book.xlsx")
    assert len(load_data("book.xlsx", sheet="Data").pairs) == 12


def test_named_columns_apply_to_the_training_file_and_its_scale_calibrates_nothing():
    items = pd.DataFrame({"text": SENTENCES, "label": CLASSES, "emosi": ["marah"] * 6 + ["senang"] * 6})
    items.assign(text=OTHERS).to_csv("other.csv")
    assert set(load_data(items, gold="emosi", train_path="other.csv").splits["train"]["gold"]) == {"marah", "senang"}
    builtin("train").to_csv("train.csv", index=False)
    marks = load_data(builtin().assign(gold=20 * builtin()["gold"]), train_path="train.csv")
    assert evaluate("tfidf", marks).predictions["estimate"].max() > 50


def test_a_folder_with_only_a_test_file_is_never_learnt_from():
    folder = standins.write_splits("splits", splits=["test"])
    assert load_data(folder).for_learning().spare_split("train", "dev") is None
    builtin("train").to_csv(folder / "data_latih.csv", index=False)
    assert len(load_data(folder).splits["train"]) == 575
