"""`--help` and `sepadan list`. They read only YAML, and so answer at once."""

from sepadan.cli.main import VERBS, Arguments
from sepadan.errors import require_choice
from sepadan.registry import CONF, GROUPS, Registry, public

_USAGE = """\
Sepadan: choose a sentence encoder for Indonesian.

  sepadan -m encoder=fasttext,xlmr                   a sweep on the built-in data
  sepadan -m encoder=fasttext,xlmr data=stsb_id      the paper's data and Facebook's vectors
  sepadan encoder=xlmr data=file data.path=pairs.csv your own pairs
  sepadan VERB key=value ...

  --config-dir FOLDER  also read choices from FOLDER/encoder/*.yaml and so on
  --cfg job            print each job's settings, and run nothing
"""


def usage(arguments: Arguments) -> None:
    print(_USAGE)
    _show("verbs", {verb: meaning for verb, (_, meaning) in VERBS.items()})
    choices(arguments)


def version(arguments: Arguments) -> None:
    from importlib import metadata

    print("sepadan", metadata.version("sepadan"))


def choices(arguments: Arguments) -> None:
    registry = arguments.registry
    for setting in arguments.settings:
        group, _, name = setting.partition("=")
        require_choice("group", group, GROUPS)
        _show(setting, _settings(registry, group, name))
    if arguments.settings:
        return
    for group in GROUPS:
        _show(f"{group}=", {name: registry.meaning(group, name) for name in registry.choices(group)})
    _show("encoder.* of transformers", _settings(registry, "encoder", "model"))
    _show("encoder.* of word vectors", _settings(registry, "encoder", "fasttext"))
    _show("data.*", _settings(registry, "data", "file"))
    lines = (CONF / "config.yaml").read_text(encoding="utf-8").splitlines()
    _show("other settings", dict(_commented(line) for line in lines if line[:1].isalpha() and "#" in line))


def _settings(registry: Registry, group: str, name: str) -> dict[str, str]:
    """Each setting with its default, and the comment that any file of the group has for it."""
    defaults = public(registry.defaults(group, name))
    lines = [line for file in registry.choices(group).values() for line in file.read_text("utf-8-sig").splitlines()]
    comments = {
        line.partition(":")[0]: _commented(line)[1] for line in lines if "  # " in line and not line.startswith("path")
    }
    words = {None: "null", True: "true", False: "false"}
    return {
        f"{key}={words[value] if value is None or isinstance(value, bool) else value}": comments.get(key, "")
        for key, value in defaults.items()
    }


def _commented(line: str) -> tuple[str, str]:
    setting, _, comment = line.partition("#")
    return setting.strip().replace(": ", "="), comment.strip()


def _show(title: str, lines: dict[str, str]) -> None:
    width = min(max(map(len, lines), default=0), 26)
    print(title, *(f"  {name:{width}}  {meaning}".rstrip() for name, meaning in lines.items()), "", sep="\n")
