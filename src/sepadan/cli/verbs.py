"""The small verbs. Each imports only what it needs."""

import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sepadan.cli.main import Arguments, unquoted
from sepadan.errors import SepadanError, require_choice, unknown
from sepadan.registry import Registry

if TYPE_CHECKING:
    from sepadan.tracking.store import Store


def take(arguments: Arguments, others_allowed: bool = False, **defaults: Any) -> dict[str, Any]:
    """Takes the verb's own settings off the arguments, each of the type of its default, or as text."""
    own, others = dict(defaults), []
    for setting in arguments.settings:
        key, _, value = setting.partition("=")
        if key in defaults and isinstance(defaults[key], bool):
            require_choice(key, value.lower(), ("true", "false"))
            own[key] = value.lower() == "true"
        elif key in defaults and isinstance(defaults[key], int | float):
            if not re.fullmatch(r"[0-9]{1,9}" if isinstance(defaults[key], int) else r"[0-9]*\.?[0-9]+", value):
                raise SepadanError(f"{key} must be a number such as {defaults[key]}, not '{value}'.")
            own[key] = type(defaults[key])(value)
        elif key in defaults:
            own[key] = unquoted(value)
        elif others_allowed:
            others.append(setting)
        else:
            raise unknown(f"setting of `{arguments.verb}`:", key, defaults)
    arguments.settings = others
    return own


def file_settings(arguments: Arguments) -> dict[str, Any]:
    """Takes off the `data.*` settings of a file that needs no gold."""
    from sepadan.cli.plan import typed_value
    from sepadan.data.unlabelled import FILE_SETTINGS

    given = take(arguments, True, **{f"data.{key}": None for key in ("path", *FILE_SETTINGS)})
    arguments.settings = [setting for setting in arguments.settings if setting != "data=file"]
    return {key[5:]: typed_value(f"{key}={v}") if v[0] == "[" else v for key, v in given.items() if v}


def report(arguments: Arguments) -> None:
    from sepadan.tracking.recording import tidy
    from sepadan.tracking.runs import choose_runs, finished_runs
    from sepadan.tracking.store import Store

    settings = take(arguments, runs=None, data=None, language="en", out="report")
    store = Store(must_exist=True)
    tidy(store)
    runs = finished_runs(store)
    if settings["data"]:
        names = settings["data"].strip("[]").split(",")
        known = dict.fromkeys(run.data.params["used.data_name"] for run in runs)
        for name in names:
            require_choice("data", name, known)
        runs = [run for run in runs if run.data.params["used.data_name"] in names]
    if settings["runs"]:
        runs = choose_runs(runs, [name.strip(" '\"") for name in settings["runs"].strip("[]").split(",")])
    write_report(store, runs, settings["language"], Path(settings["out"]), arguments.registry)


def write_report(store: "Store", runs: list[Any], language: str, folder: Path, registry: Registry) -> None:
    from sepadan.report.report import Report
    from sepadan.tracking.runs import attach_report, load_results

    written = Report(load_results(store, runs), language, registry.user_folder)
    print(f"\n{written}\n", flush=True)
    page = written.save(folder)
    attach_report(store, runs, page)
    print(f"Report: {page}")


def ui(arguments: Arguments) -> None:
    from sepadan.tracking.store import Store
    from sepadan.tracking.ui import show

    settings = take(arguments, port=0, open=True)
    show(Store(must_exist=True), settings["port"], settings["open"])


def texts(arguments: Arguments) -> None:
    import pandas as pd

    from sepadan.cli.plan import hydra_session, plan
    from sepadan.data.dataset import distinct_texts
    from sepadan.data.writing import new_file, write_table
    from sepadan.evaluation import load_data

    settings = take(arguments, others_allowed=True, out="texts.jsonl", overwrite=False)
    path = new_file(settings["out"], settings["overwrite"], (".jsonl",))
    with hydra_session():
        jobs = plan(arguments.settings, arguments.registry)
    found = distinct_texts(*(frame for job in jobs for frame in load_data(job.spec).splits.values()))
    write_table(pd.DataFrame({"text": found}), path)
    print(f"Wrote {len(found):,} texts to {path}. Add a `vector` to each line, then use encoder=precomputed.")


def cache(arguments: Arguments) -> None:
    from sepadan.cache import KINDS, cache_root, size_on_disk

    clear = take(arguments, clear=None)["clear"]
    require_choice("clear", clear, (None, "all", "true", *KINDS))
    print(cache_root())
    for kind in KINDS:
        folder = cache_root() / kind
        size, cleared = size_on_disk(folder), clear in ("all", "true", kind)
        if cleared and folder.exists():
            shutil.rmtree(folder)
        print(f"  {kind:<10} {size / 1e6:10,.1f} MB{'  cleared' * cleared}")
