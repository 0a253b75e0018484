"""The entry point: picks the verb, and turns errors into messages."""

import gc
import importlib
import io
import os
import re
import signal
import sys
from dataclasses import dataclass, field
from typing import NoReturn

from sepadan.errors import SepadanError, existing_path, explain, unknown
from sepadan.progress import say
from sepadan.registry import Registry

# Each verb's function, and its line in the help.
VERBS = {
    "report": (
        "verbs.report",
        "rebuild the report from the store: runs=ID,NAME data=NAME language=en|id out=report",
    ),
    "score": (
        "score.score",
        'score "SENTENCE" "SENTENCE" or data.path=FILE out=FILE, with encoder=... or run=ID; explain=true',
    ),
    "train": ("train.train", "train a model: recipe=distil|tune|adapt encoder=... data=... corpus=FILE out=FOLDER"),
    "dataset": ("dataset.dataset", "audit a data set, or build one: audit | mine | sheet | merge"),
    "ui": ("verbs.ui", "open the leaderboard in MLflow: port=5000 open=true"),
    "list": ("listing.choices", "show every choice, or the settings of one: encoder=xlmr"),
    "texts": ("verbs.texts", "write the texts that encoder=precomputed needs: data=... out=texts.jsonl"),
    "cache": ("verbs.cache", "show the cache, or empty it: clear=all|embeddings|vectors|models|data"),
}
_OTHERS = {None: "sweep.sweep", "usage": "listing.usage", "version": "listing.version"}
_TAKE_WORDS = ("score", "dataset")
_FLAGS = ("--multirun", "--config-dir", "--cfg", "--help", "--version")


@dataclass
class Arguments:
    verb: str | None = None
    settings: list[str] = field(default_factory=list)
    registry: Registry = field(default_factory=Registry)
    words: list[str] = field(default_factory=list)  # after the verb: sentences to score, or what to do
    show_config: bool = False
    typed: list[str] = field(default_factory=list)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows code page lacks some of the users' characters
    # The libraries create a million long-lived objects on import, which the collector would scan again and again.
    gc.set_threshold(200_000, 50, 100)
    signal.signal(signal.SIGTERM, _interrupt)
    status = run(sys.argv[1:])
    gc.freeze()  # nor need it scan them on exit
    sys.exit(status)


def run(words: list[str]) -> int:
    """Gives the exit status."""
    try:
        arguments = parse(words)
        target = VERBS[arguments.verb][0] if arguments.verb in VERBS else _OTHERS[arguments.verb]
        module, function = target.split(".")
        status = getattr(importlib.import_module(f"sepadan.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("Stopped. Finished runs are kept.")
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        say(f"Error: {explain(error)}")
        status = 1
    return status or 0


def parse(words: list[str]) -> Arguments:
    arguments, rest = Arguments(typed=words), iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        if word in ("-h", "--help", "help"):
            return Arguments("usage", registry=arguments.registry)
        if word == "--version":
            return Arguments("version")
        if flag in ("--config-dir", "-cd"):
            arguments.registry = Registry(existing_path(flag, value if has_value else next(rest, ".")))
        elif flag in ("--cfg", "-c"):
            arguments.show_config = bool(value or next(rest, "job"))
        elif word in ("-m", "--multirun", "--resolve"):
            continue  # every command is a sweep, if only of one job
        elif arguments.verb in _TAKE_WORDS and not re.match(r"[+~]?[\w./]+=|--\w", word):
            arguments.words.append(word)
        elif word.startswith("-"):
            raise unknown("flag", flag, _FLAGS)
        elif has_value or word.startswith("~"):
            arguments.settings.append(word)
        elif word in VERBS and arguments.verb is None:
            arguments.verb = word
        elif arguments.settings or arguments.verb:
            raise SepadanError(
                f"'{word}' is not a setting. Write KEY=VALUE with no spaces around = or after commas, "
                'and quote a value that has spaces: data.path="my pairs.csv".'
            )
        else:
            raise unknown("verb", word, VERBS)
    return arguments


def unquoted(value: str) -> str:
    return value[1:-1] if value[:1] in "'\"" and value[:1] == value[-1:] else value


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt
