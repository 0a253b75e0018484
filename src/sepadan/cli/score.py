"""`sepadan score`: two sentences, or a file with no gold."""

import sys

import pandas as pd

from sepadan import scoring
from sepadan.cli.main import Arguments
from sepadan.cli.plan import hydra_session, one_spec, typed_value
from sepadan.cli.verbs import file_settings, take
from sepadan.data.unlabelled import read_unlabelled, with_scores
from sepadan.data.writing import new_file, write_csv, write_table
from sepadan.errors import SepadanError
from sepadan.evaluation import load_data
from sepadan.explanation import explain_pair
from sepadan.progress import say


def score(arguments: Arguments) -> None:
    own = take(arguments, True, run=None, out=None, overwrite=False, explain=False, text_1=None, text_2=None, text=None)
    file = file_settings(arguments)
    sentences = [text.strip() for text in (*arguments.words, own["text_1"], own["text_2"], own["text"]) if text]
    if bool(sentences) == ("path" in file) or len(sentences) > 2:
        raise SepadanError(
            'Give two sentences, each in quotes, or data.path=FILE: sepadan score "..." "..." encoder=xlmr'
        )
    out = new_file(own["out"], own["overwrite"]) if own["out"] else None
    if sentences:
        rows = texts = pd.DataFrame([sentences], columns=["text_1", "text_2"] if len(sentences) == 2 else ["text"])
    else:
        rows, texts, taken = read_unlabelled(file.pop("path"), **file)
        say(f"{len(rows):,} rows; {taken}.")
    settings = arguments.settings
    scorer = _from_run(own["run"], settings, arguments) if own["run"] else _from_encoder(settings, arguments)
    if own["explain"]:
        print(explain_pair(scorer, texts))
        return
    found = scorer(texts)
    if out:
        write_table(with_scores(rows, found), out)
        print(f"Wrote {len(found):,} rows to {out}.")
    elif sentences:
        print(*(f"{k}: {v if isinstance(v, str) else f'{v:.4f}'}" for k, v in found.iloc[0].items()), sep="\n")
    else:
        write_csv(with_scores(rows, found), sys.stdout)


def _from_run(name: str, settings: list[str], arguments: Arguments) -> scoring.Scorer:
    from sepadan.tracking.runs import load_run

    overrides = {setting.partition("=")[0]: typed_value(setting) for setting in settings}
    return scoring.from_result(load_run(name), arguments.registry, overrides)


def _from_encoder(settings: list[str], arguments: Arguments) -> scoring.Scorer:
    """`data=NAME` or `data.train_path` gives text to fit on."""
    typed = dict(setting.partition("=")[::2] for setting in settings)
    if "encoder" not in typed:
        raise SepadanError("Give encoder=NAME, or run=ID to use a logged run with all that it fitted.")
    train_path = typed.pop("data.train_path", None)
    source = {"data": "file", "data.path": train_path} if train_path else {"data": typed.get("data", "stsb_id")}
    with hydra_session():
        spec = one_spec([f"{key}={value}" for key, value in (typed | source).items()], arguments.registry)
    data = load_data(spec, evaluated=False).for_learning() if train_path or "data" in typed else None
    return scoring.from_spec(spec, spec.build("encoder"), data)
