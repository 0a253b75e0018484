"""Recognises which columns of a table hold the texts and the gold."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sepadan.data.header import (
    DERIVED,
    FIRST,
    GOLD,
    ID,
    KEY,
    LABEL,
    ONLY_TEXT,
    RATER,
    REVIEW,
    SECOND,
    SUBJECT,
    below_header,
    is_named,
)
from sepadan.data.table import Table
from sepadan.data.values import to_gold, to_numbers
from sepadan.errors import SepadanError, unknown

_SAMPLE = 2_000
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T][\d:.+Z-]+)?"
_TWO_LINES = r"\n|\\n|\t"


@dataclass(frozen=True)
class Wanted:
    """Columns that the user named, by header or by position from 1. `text_1` and `gold` may be lists."""

    text_1: Any = None
    text_2: Any = None
    text: Any = None
    gold: Any = None
    group: Any = None

    def carried(self, own: Table, other: Table) -> "Wanted":
        """For another file: all of it if the headers are the same, else the names that that file has too."""
        if self == Wanted() or list(below_header(own)) == (headers := list(below_header(other))):
            return self
        known = {header.casefold() for header in headers}
        lists = {key: v if isinstance(v, list | tuple) else [v] for key, v in vars(self).items()}
        return Wanted(**{k: vars(self)[k] for k, names in lists.items() if {str(n).casefold() for n in names} <= known})


@dataclass
class Columns:
    body: pd.DataFrame  # the rows below the header, under unique column names
    first: list[str]  # the first text, or several keys; for labelled texts, the only text
    second: str | None  # None for labelled texts; the same as the first where one cell holds both, a line each
    gold: list[str]  # several are annotators
    group: str | None
    id: str | None


def recognise(table: Table, wanted: Wanted, with_gold: bool = True) -> Columns:
    body = below_header(table, str(wanted.text))
    sample = body.iloc[:: max(1, len(body) // _SAMPLE)]
    first, second, text, gold, group = (
        _named(body, key, getattr(wanted, key)) for key in ("text_1", "text_2", "text", "gold", "group")
    )
    taken = [*first, *second, *text, *gold]
    ids = [name for name in body if is_named(ID, name) and name not in taken]
    free = [name for name in body if name not in (*ids, *taken, *group) and sample[name].ne("").any()]
    if not (first or second or text):
        text = _only_text(sample, free)
    first, second = (text, []) if text else _find_texts(table.source, sample, free, first, second)
    free = [name for name in free if name not in (*first, *second)]
    if with_gold and not gold:
        gold = (_find_label if text else _find_gold)(table.source, sample, free)
    if text and gold and not group:
        group = [name for name in ids if _has_versions(body[name], body[gold[0]])][:1]
    identifier = next((name for name in ids if body[name].is_unique and body[name].ne("").all()), None)
    return Columns(body, first, next(iter(second), None), gold, next(iter(group), None), identifier)


def _has_versions(ids: pd.Series, labels: pd.Series) -> bool:
    """Ids that come again with the same label are those of one text, in several languages or wordings."""
    again = ids.duplicated(keep=False)
    return bool(ids.ne("").all() and ids[again].nunique() >= 10 and labels[again].groupby(ids).nunique().mean() < 1.1)


def _named(body: pd.DataFrame, key: str, names: Any) -> list[str]:
    def find(name: object) -> str:
        for column in sorted(body.columns, key=lambda column: column != str(name)):
            if column.casefold() == str(name).strip().casefold():
                return str(column)
        if str(name).isdigit() and 1 <= int(str(name)) <= body.shape[1]:
            return str(body.columns[int(str(name)) - 1])
        raise unknown(f"column in data.{key}:", name, body.columns)

    if isinstance(names, list | tuple) and key not in ("text_1", "gold"):
        raise SepadanError(f"data.{key} names one column. Only data.text_1 and data.gold take a list.")
    return [] if names is None else list(map(find, names if isinstance(names, list | tuple) else [names]))


def _headed(pattern: re.Pattern[str], names: list[str]) -> list[str]:
    return [name for name in names if is_named(pattern, name)]


def _worded(sample: pd.DataFrame, names: list[str]) -> list[str]:
    filled = {name: sample[name][sample[name] != ""] for name in names}
    return [
        name for name, cells in filled.items() if (to_gold(cells).isna() & ~cells.str.fullmatch(_DATE)).mean() > 0.5
    ]


def _prose(sample: pd.DataFrame, names: list[str]) -> list[str]:
    return [name for name in names if sample[name][sample[name] != ""].str.contains(r"\S\s+\S").mean() > 0.5]


def _is_label_like(cells: pd.Series) -> bool:
    """A few short values, which recur."""
    values = cells[cells != ""]
    short = values.str.count(r"\s").mean() < 2.5 and not values.str.contains(r"\d[.,]\d*[1-9]").any()
    return bool(short and values.nunique() <= max(len(values) * 0.6, 3) and values.nunique() < len(cells))


def _only_text(sample: pd.DataFrame, free: list[str]) -> list[str]:
    """The text column, if the table holds single texts and not pairs."""
    if _headed(FIRST, free) or _headed(SECOND, free):
        return []
    worded = [name for name in _worded(sample, free) if not is_named(LABEL, name)]
    if len(reviews := _headed(REVIEW, worded)) == 1:
        return reviews
    texts = [name for name in worded if not _is_label_like(sample[name])]
    if len(headed := _headed(ONLY_TEXT, texts)) == 1 and _headed(LABEL, free):
        texts = [name for name in texts if not is_named(DERIVED, name)]
    if len(texts) > 1 and len(prose := _prose(sample, texts)) == 1:
        texts = _headed(ONLY_TEXT, prose)
    numbers = {name: to_numbers(sample[name]) for name in free}
    fractional = any(n.mod(1).gt(0).any() for n in numbers.values())
    scored = fractional or any(is_named(GOLD, name) and n.notna().any() for name, n in numbers.items())
    # Short keys that recur look like labels.
    if len(texts) != 1 or (scored and len(worded) > 1 and (fractional or texts != headed)):
        return []
    return [] if sample[texts[0]].str.contains(_TWO_LINES).mean() > (0.5 if scored else 0.99) else texts


def _find_texts(
    source: str, sample: pd.DataFrame, free: list[str], first: list[str], second: list[str]
) -> tuple[list[str], list[str]]:
    firsts, seconds = _headed(FIRST, free), _headed(SECOND, free)
    first = first or (firsts if len(firsts) == 1 or firsts == _headed(KEY, free) else [])
    second = second or (seconds if len(seconds) == 1 else [])
    if first and second:
        return first, second
    worded = _worded(sample, [name for name in free if name not in (*first, *second)])
    prose, missing = _prose(sample, worded), (not first) + (not second)
    if missing == 2 and len(prose) == 1 and sample[prose[0]].str.contains(_TWO_LINES).mean() > 0.5:
        return prose, prose
    # Of two unnamed columns, sentences beside single words are more likely texts beside their authors.
    for candidates in (prose, worded if missing == 1 or not prose or _are_alike(sample, worded) else []):
        if len(candidates) == missing:
            return first or candidates[:1], second or candidates[-1:]
    empty = "".join(f" '{name}' is empty." for name in sample.columns[:5] if sample[name].eq("").all())
    raise SepadanError(
        f"{source}: cannot tell which columns hold the texts.{empty} Name a pair with data.text_1=NAME "
        f"data.text_2=NAME, or a labelled text with data.text=NAME. Columns: {', '.join(sample.columns[:20])}."
    )


def _are_alike(sample: pd.DataFrame, names: list[str]) -> bool:
    """Their headers begin with the same word, or one holds a few keys that recur."""
    return len({name[:4].lower() for name in names}) == 1 or any(_is_label_like(sample[name]) for name in names)


def _find_gold(source: str, sample: pd.DataFrame, free: list[str]) -> list[str]:
    numbers = {name: to_gold(sample[name]) for name in free}
    named = [name for name in _headed(GOLD, free) if numbers[name].notna().any()]
    numeric = [name for name in free if numbers[name].notna().sum() > sample[name].ne("").sum() / 2]
    scores = [name for name in dict.fromkeys(named + numeric) if not _is_serial(sample[name], numbers[name])]
    if not named and (
        unusable := _headed(GOLD, [name for name in sample if name in free or sample[name].eq("").all()])
    ):
        raise SepadanError(
            f"{source}: '{unusable[0]}' holds no plain numbers, or yes and no. Fill it with those, "
            "or name another column with data.gold=NAME. For labelled texts, name the text with data.text=NAME."
        )
    candidates = [name for name in scores if name in named] or scores or named
    if len(candidates) == 1 and candidates[0].lower() != "gold":
        # Annotators beside it, or a header merged over two columns, unless it is their mean.
        beside = f"column {list(sample).index(candidates[0]) + 2}"
        rivals = [n for n in scores if n not in candidates and (is_named(RATER, n) or (named and n == beside))]
        mean = pd.DataFrame({name: numbers[name] for name in rivals}, index=sample.index).mean(axis=1)
        candidates += [] if (mean - numbers[candidates[0]]).abs().max() < 0.051 else rivals
    if len(candidates) > 1 and candidates == _headed(RATER, candidates):
        return candidates
    mean_of = ", or take the mean of annotators with 'data.gold=[NAME,NAME]'"
    return _the_one(source, sample, candidates, "numeric gold scores, or yes and no", mean_of)


def _find_label(source: str, sample: pd.DataFrame, free: list[str]) -> list[str]:
    varied = [name for name in free if sample[name].nunique() > 1 and not sample[name].str.fullmatch(_DATE).any()]
    alike = [name for name in varied if _is_label_like(sample[name])]
    named = [name for name in _headed(LABEL, free) if not to_numbers(sample[name]).mod(1).gt(0).any()]
    if named == _headed(SUBJECT, named):
        named += [name for name in alike if named and name not in named]
    return _the_one(source, sample, named or alike, "labels, or a second text (data.text_2=NAME)")


def _the_one(source: str, sample: pd.DataFrame, candidates: list[str], what: str, other_remedy: str = "") -> list[str]:
    if len(candidates) > 1:
        raise SepadanError(
            f"{source}: {' and '.join(map(repr, candidates))} could each be the gold. "
            f"Choose with data.gold=NAME{other_remedy}."
        )
    if not candidates:
        raise SepadanError(
            f"{source}: no column holds {what}. Add one, or name it with data.gold=NAME. "
            f"Columns: {', '.join(sample.columns[:20])}."
        )
    return candidates


def _is_serial(cells: pd.Series, numbers: pd.Series) -> bool:
    if not cells.str.fullmatch(r"\d*").all():
        return False
    numbers = numbers.dropna()
    return bool(cells.str.match(r"0\d\d").any() or (numbers.is_monotonic_increasing and numbers.is_unique))
