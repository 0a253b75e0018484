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
