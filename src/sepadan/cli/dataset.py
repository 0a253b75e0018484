"""`sepadan dataset`: audit, mine, sheet and merge."""

import shlex
from pathlib import Path

import pandas as pd

from sepadan.cli.main import Arguments
from sepadan.cli.plan import hydra_session, one_spec, plan
from sepadan.cli.verbs import file_settings, take
from sepadan.data.unlabelled import read_unlabelled
from sepadan.data.writing import new_file, write_table
from sepadan.errors import SepadanError, existing_path, require_choice
from sepadan.evaluation import build_pipeline, load_corpus, load_data
from sepadan.progress import say


def dataset(arguments: Arguments) -> None:
    actions = {"audit": _audit, "mine": _mine, "sheet": _sheet, "merge": _merge}
    if len(arguments.words) != 1:
        raise SepadanError(f"Say what to do, and then give KEY=VALUE settings: sepadan dataset {'|'.join(actions)}")
    require_choice("action", arguments.words[0], actions)
    actions[arguments.words[0]](arguments)


def _audit(arguments: Arguments) -> None:
    from sepadan.building.audit import audit

    typed = [setting.partition("=")[0] for setting in arguments.settings]
    with hydra_session():
        spec = one_spec(["data=file"] * ("data.path" in typed) + arguments.settings, arguments.registry)
    print(audit(load_data(spec, evaluated=False)))


def _mine(arguments: Arguments) -> None:
    from sepadan.building.mining import mine

    own = take(arguments, True, out="pairs.csv", pairs=500, variants=0.15, overwrite=False)
    if own["pairs"] < 1 or own["variants"] > 1:
        raise SepadanError("pairs must be 1 or more, and variants a share from 0 to 1.")
    out = new_file(own["out"], own["overwrite"])
    with hydra_session():
        specs = [
            job.spec for job in plan(["encoder=tfidf,minilm", "data=stsb_id", *arguments.settings], arguments.registry)
        ]
    if unused := [
        key for key in specs[0].asked - {"data"} if key.partition(".")[0] in ("data", "post", "score", "task")
    ]:
        raise SepadanError(f"Mining takes no {unused[0]}. It reads corpus=FILE, and compares by cosine.")
    if not (corpus := load_corpus(specs[0])):
        raise SepadanError("Give corpus=FILE: a text file with one sentence a line.")
    say(f"Mining {len(corpus):,} lines with {', '.join(spec.label() for spec in specs)}.")
    pipelines = [build_pipeline(spec, spec.build("encoder")) for spec in specs]
    pairs = mine(corpus, pipelines, own["pairs"], own["variants"], specs[0].config["seed"])
    write_table(pairs, out)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in pairs["origin"].value_counts().items())
    print(f"Wrote {len(pairs):,} pairs to {out} ({kinds}). Next:")
    print(f"  sepadan dataset sheet {shlex.quote(f'data.path={out}')} annotators=NAME,NAME,NAME")


def _sheet(arguments: Arguments) -> None:
    from sepadan.building.sheets import write_sheets

    pairs, own = _pairs(arguments), take(arguments, annotators=None, out="sheets", seed=0, overwrite=False)
    if pairs is None or not own["annotators"]:
        raise SepadanError("Give data.path=FILE with the pairs, and annotators=NAME,NAME,NAME or their number.")
    names = [name.strip() for name in own["annotators"].strip("[]").split(",")]
    if len(names) == 1 and names[0].isdigit() and 0 < int(names[0]) <= 100:
        names = [f"penilai{number}" for number in range(1, int(names[0]) + 1)]
    count = write_sheets(pairs, names, Path(own["out"]).expanduser(), own["seed"], own["overwrite"])
    print(f"Wrote {len(names)} workbooks to {own['out']}, each with {count:,} distinct pairs of {len(pairs):,}.")
    print(f"When they are back: sepadan dataset merge {shlex.quote('sheets=' + own['out'])} out=FOLDER")


def _merge(arguments: Arguments) -> None:
    from sepadan.building.merging import merge

    pairs = _pairs(arguments)
    own = take(
        arguments, sheets="sheets", out=None, train=0.35, dev=0.15, rated_by="annotators", seed=0, overwrite=False
    )
    if not own["out"] or own["train"] + own["dev"] >= 1:
        raise SepadanError("Give out=FOLDER. train and dev are shares, which must leave some pairs for test.")
    sheets, out = existing_path("sheets", own["sheets"]), Path(own["out"]).expanduser()
    if out.resolve() == sheets.resolve():
        raise SepadanError("out must be another folder than that of the sheets.")
    shares = [own["train"], own["dev"], 1 - own["train"] - own["dev"]]
    print(merge(sheets, pairs, out, shares, own["rated_by"], own["seed"], own["overwrite"]))
    print(f"\nWrote {out}. Evaluate on it: sepadan -m encoder=tfidf,xlmr data=file {shlex.quote(f'data.path={out}')}")


def _pairs(arguments: Arguments) -> pd.DataFrame | None:
    if "path" not in (file := file_settings(arguments)):
        return None
    rows, texts, taken = read_unlabelled(file.pop("path"), **file)
    if "text" in texts:
        raise SepadanError("Annotators rate pairs, and this file has single texts. Make pairs with `dataset mine`.")
    say(f"{len(rows):,} rows; {taken}.")
    return rows.assign(**texts)
