"""From tables to a data set: the evaluated split, and training data that holds none of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sepadan.data.columns import Wanted
from sepadan.data.dataset import Dataset, categories, text_columns
from sepadan.data.items import read_items
from sepadan.data.languages import CODES, language_code
from sepadan.data.parallel import translated_texts, translations_among
from sepadan.data.table import Table
from sepadan.errors import SepadanError, require_choice, require_flag, unknown

SPLIT_NAMES = (
    dict.fromkeys(("train", "training", "latih"), "train")
    | dict.fromkeys(("dev", "valid", "validation", "validasi", "val"), "dev")
    | dict.fromkeys(("test", "testing", "uji"), "test")
)
Tables = dict[str, Table]
Frames = dict[str, pd.DataFrame]


@dataclass
class Origin:
    read: Callable[[str | None], Tables]  # the splits in a language, or in its only one
    language: str | None = None
    beside: list[str] = field(default_factory=list)  # languages in which the same texts may stand
    is_file: bool = False
    has_languages: bool = False  # whether `read` heeds the language


def assemble(
    origin: Origin,
    training: Origin | None,
    *,
    name: str,
    split: str,
    drop_duplicates: bool,
    blank_answers: str = "skip",
    language: Any = None,
    train_language: Any = None,
    evaluated: bool = True,
    **columns: Any,
) -> Dataset:
    """Data that is not `evaluated`, but learnt from or audited, need have no test split."""
    require_flag("data.drop_duplicates", drop_duplicates)
    require_choice("data.blank_answers", blank_answers, ("skip", "zero"))
    language = language_code("data.language", language) if language else origin.language
    name += f" {language}" * bool(language and language != origin.language)
    tables, split, wanted = origin.read(language), SPLIT_NAMES.get(split, split), Wanted(**columns)
    if evaluated and split not in tables:
        raise unknown("data.split", split, tables)
    shown = split if split in tables else next(iter(tables))
    read = {}
    for key, table in tables.items():
        try:
            read[key] = read_items(table, wanted, drop_duplicates, blank_answers == "zero" and key == split)
        except SepadanError:
            # A contest's test file has no gold, and is not needed when dev is evaluated.
            if key != "test" or key == shown:
                raise
    frames = {key: items.frame for key, items in read.items() if len(items.frame) or key == shown}
    data = Dataset(
        name, frames, split, read[shown].counts, language=language, train_languages=[language] * bool(language)
    )
    data.notes = [f"{name}: {len(frames[shown]):,} {shown} rows; {read[shown].columns_taken}.", *read[shown].notes]
    data.notes += [
        f"{name}: left out {items.counts['left_out']:,} unusable rows of {key}."
        for key, items in read.items()
        if key != shown and items.counts["left_out"]
    ]

    data.is_one_file = origin.is_file

    def others(source: Origin, code: str | None, for_training: bool = False) -> Frames:
        frames = {}
        for key, table in source.read(code).items():
            if for_training and key == "test" and not source.is_file:
                continue
            items = read_items(table, wanted.carried(tables[shown], table), drop_duplicates)
            if for_training and training:
                data.notes += [f"For training, {table.source}: {items.columns_taken}.", *items.notes]
            frames[key] = items.frame
        return frames

    codes = train_language if isinstance(train_language, list | tuple) else [train_language] * bool(train_language)
    codes = list(dict.fromkeys(language_code("data.train_language", code) for code in codes))
    if evaluated:
        _check_scorable(tables[split].source, data)
    if language and not origin.has_languages:
        _check_one_language(tables[shown].source, frames[shown])
    if training or codes not in ([], [language]):
        source = training or origin
        _check_languages(source, codes, is_own=training is None)
        parts = [others(source, code, for_training=True) for code in codes or [None]]
        _replace_training(data, parts, is_single=source.is_file and training is not None)
        data.train_languages = codes or [source.language] * bool(source.language)
    if data.kind == "texts" and evaluated:
        for code in [c for c in dict.fromkeys([*origin.beside, *codes * (training is None)]) if c != language]:
            try:
                if texts := translated_texts(others(origin, code).values(), data.pairs):
                    data.translations[code] = texts
            except SepadanError as error:
                data.notes.append(f"Did not look for translations of the evaluated texts in {code}: {error}")
    if len({"text" in frame for frame in data.splits.values()}) > 1:
        raise SepadanError(f"{name} mixes pairs with labelled texts. Give every split the same columns.")
    return data


def _replace_training(data: Dataset, parts: list[Frames], is_single: bool) -> None:
    """Labelled texts take their dev split from there too, or labels in the test language would steer training."""
    if is_single:
        parts = [{"train": part["test"]} for part in parts]
    if any("train" not in part for part in parts):
        raise SepadanError("The training data has no train file. Add one, or give data.train_path one file.")
    evaluated = data.splits.get(data.split)
    for name in ("train", "dev") if data.kind == "texts" else ("train",):
        if name == data.split:
            continue
        data.splits.pop(name, None)
        found = [part[name] for part in parts if name in part]
        if evaluated is not None and data.kind == "texts":
            kept = [frame.drop(translations_among(frame, evaluated).index) for frame in found]
            if dropped := sum(map(len, found)) - sum(map(len, kept)):
                data.notes.append(f"Left {dropped:,} translations of evaluated texts out of {name}.")
            found = [frame for frame in kept if len(frame)]
        if found:
            data.splits[name] = pd.concat(found, ignore_index=True)
    train = data.splits.get("train")
    if train is None or (
        evaluated is not None and train.filter(text_columns(train)).equals(evaluated.filter(text_columns(evaluated)))
    ):
        raise SepadanError("The training data holds the evaluated items themselves. Point data.train_path at others.")


def _check_languages(source: Origin, codes: list[str], is_own: bool) -> None:
    """Data that is not laid out by language can be told its language, but has no other to offer."""
    if not source.has_languages and (len(codes) > 1 or is_own):
        raise SepadanError(
            f"data.train_language={','.join(codes)}, but the data has no folder for each language. "
            "Make such folders, or name the training data with data.train_path."
        )


def _check_one_language(source: str, items: pd.DataFrame) -> None:
    for name in categories(items):
        if len(found := set(items[name].str.lower().map(CODES))) > 1 and found <= set(CODES.values()):
            raise SepadanError(
                f"{source} has several languages under '{name}', and data.language chooses only among folders. "
                "Save each language in a folder of its name, or leave data.language out."
            )


def _check_scorable(source: str, data: Dataset) -> None:
    items = data.pairs
    if len(items) < 3:
        raise SepadanError(f"{source} has {len(items)} usable rows. It needs at least 3, each with its texts and gold.")
    if items["gold"].nunique() == 1:
        what = "label" if data.kind == "texts" else "gold score"
        raise SepadanError(
            f"{source}: every {what} is the same ({items['gold'].iloc[0]}), so nothing can be measured. "
            "Check that data.gold names the right column."
        )
    if "group" in items and items["group"].nunique() < 3:
        raise SepadanError(f"{source}: resampling by data.group needs at least 3 groups. Leave data.group out.")
