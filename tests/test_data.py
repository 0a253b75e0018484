import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from standins import builtin, write_splits

from sepadan import SepadanError, load_data

ROWS = [
    ("Adik membaca buku.", "Adik menulis surat.", 2.5),
    ("Pasar tutup, toko buka.", "Toko masih buka.", 3.25),
    ("Kereta terlambat.", 'Kata petugas, "kereta telat".', 4.5),
    ("Langit cerah.", "Sepatu baru.", 0.0),
    ("NA", "007", 1.0),
]
CLEAN = pd.DataFrame(ROWS, columns=["text_1", "text_2", "gold"])


def read(content, name="pairs.csv", **settings):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_data(name, **settings)


def rows(data):
    return list(data.pairs[["text_1", "text_2", "gold"]].itertuples(index=False, name=None))


def csv(frame=CLEAN, **options):
    return frame.to_csv(**{"index": False} | options)


SAVED = {
    "plain": csv(),
    "tabs": csv(sep="\t"),
    "no header": csv(header=False),
    "excel": csv(header=["Kalimat 1", "KALIMAT 2", "Skor"], sep=";", decimal=",", lineterminator="\r\n").encode(
        "utf-8-sig"
    ),
    "unicode text": csv(sep="\t").encode("utf-16"),
    "separator hint": "sep=;\n" + csv(sep=";"),
    "title and empty rows": "Data uji 2026,,\n,,\n" + csv().replace("\nLangit", "\n,,\n\nLangit"),
    "pandas index": csv(index=True),
    "strange headers": csv(header=["kiri", "kanan", "angka"]),
    "gold first": csv(CLEAN[["gold", "text_1", "text_2"]], header=False),
    "serial called score": csv(
        CLEAN.rename(columns={"gold": "correlation"}).assign(score=["0024", "0007", "0033", "0045", "0002"])
    ),
    "both texts in one cell": csv(
        pd.DataFrame({"Text": CLEAN["text_1"] + "\n" + CLEAN["text_2"], "Score": CLEAN["gold"]})
    ),
    "unquoted tabs": "".join(
        f"news\t{i:04d}\t{g}\t{a}\t{b}{chr(9) + 'x' if i == 3 else ''}\n" for i, (a, b, g) in enumerate(ROWS)
    ),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_pairs(kind):
    assert rows(read(SAVED[kind])) == ROWS


def test_other_formats_give_the_clean_pairs():
    CLEAN.to_excel("a.xlsx", index=False)
    CLEAN.to_parquet("a.parquet")
    lines = "\n".join(json.dumps(record) for record in CLEAN.to_dict("records"))
    found = [
        *map(load_data, ("a.xlsx", "a.parquet", CLEAN)),
        read(lines, "a.jsonl"),
        read(gzip.compress(csv().encode()), "a.csv.gz"),
    ]
    assert [rows(data) for data in found] == [ROWS] * 5
    assert len({data.fingerprint for data in found}) == 1


def test_an_unclosed_quote_in_tabs_stays_text():
    text = 'a b\tc d\t5\n"e f\tg h\t2\ni j\tk l"\t3\nm n\to p\t4\n'
    assert [row[:2] for row in rows(read(text))] == [("a b", "c d"), ('"e f', "g h"), ("i j", 'k l"'), ("m n", "o p")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (csv(CLEAN.assign(gold=3)), "every gold score is the same"),
        (csv(CLEAN.head(2)), "at least 3"),
        ("", "no rows of data"),
        (csv(CLEAN.rename(columns={"gold": "skor 1"}).assign(nilai=[2.0, 1.5, 4, 0, 1])), "data.gold=NAME"),
        (csv() + "Satu dua.,Tiga empat.,3,5\n", "line 7: 4 cells where 3"),
        ('text_1,text_2,gold\na b,c d,1\n"e f,g h,2\ni j",k l,3\nm n,o p,4\nq r,s t,5\n', "line 3: a quote"),
        (csv().replace("cerah", "ceräh").encode("cp1252"), "data.encoding"),
        (csv(CLEAN.assign(text_1="kata " * 21_000)), "100,000 characters"),
    ],
)
def test_a_bad_file_names_its_fault(content, message):
    with pytest.raises(SepadanError, match=message):
        read(content)


def test_unusable_rows_are_left_out_counted_and_named():
    data = read(csv() + "Satu dua.,Tiga empat.,belum\n,Lima enam.,2\n")
    assert rows(data) == ROWS and data.counts["left_out"] == 2
    assert "line 8: a text is empty" in data.notes[1] and "line 7: no number" in data.notes[2]


def test_duplicates_stay_and_are_counted_unless_dropped():
    doubled = pd.concat([CLEAN, CLEAN.head(2)])
    kept, dropped = load_data(doubled), load_data(doubled, drop_duplicates=True)
    assert (len(kept.pairs), kept.counts["duplicates"]) == (7, 2)
    assert rows(dropped) == ROWS and dropped.key != load_data(CLEAN).key


def test_columns_with_few_values_become_categories():
    pairs = builtin(rows=70)[["text_1", "text_2", "gold", "form"]]
    pairs = pairs.assign(
        thirty=[f"a{i % 30}" for i in range(70)], more=[f"a{i % 31}" for i in range(70)], predicted="x"
    )
    assert list(load_data(pairs).pairs) == ["id", "text_1", "text_2", "gold", "form", "thirty", "predicted (data)"]


def test_a_folder_holds_splits():
    folder = write_splits("splits", rows=20)
    (folder / "dev.csv").rename(folder / "valid.csv")
    data = load_data(folder, split="validation")
    assert list(data.splits) == ["train", "dev", "test"]
    assert data.pairs["text_1"].tolist() == builtin("dev", 20)["text_1"].tolist()
    (folder / "validation.csv").write_text(csv())
    with pytest.raises(SepadanError, match="could each be the dev split"):
        load_data(folder)


def test_training_data_from_elsewhere_may_not_be_the_test_pairs():
    folder = write_splits("splits", rows=20)
    assert len(load_data(CLEAN, train_path=folder).splits["train"]) == 20
    with pytest.raises(SepadanError, match="evaluated items themselves"):
        load_data(folder / "test.csv", train_path=folder / "test.csv")


def test_the_fingerprint_follows_content_and_not_order():
    named = CLEAN.assign(id=list("abcde"))
    assert load_data(named).fingerprint == load_data(named[::-1]).fingerprint
    assert load_data(named).fingerprint != load_data(named.assign(gold=[2.5, 3.25, 4.5, 0, 2])).fingerprint


def test_numbers_with_commas_in_a_two_line_cell_are_no_stray_rows():
    first, second = "Luasnya 1,322 km2 dengan 2,320,629 jiwa.", "Luasnya 10,130 km2 dengan 4,802,272 jiwa."
    table = pd.DataFrame({"PairID": list("abc"), "Text": f"{first}\n{second}", "Score": [0.5, 0.1, 0.7]})
    assert rows(read(csv(table)))[0] == (first, second, 0.5)
