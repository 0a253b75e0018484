"""Faults that a data set's rows show by themselves. Every run logs these counts."""

import pandas as pd

from sepadan.data.dataset import Dataset, text_columns

_ENTITY = r"&(?:[a-zA-Z]{2,8}|#[0-9]{2,6}|#x[0-9a-fA-F]{2,5});"
# The replacement character, control characters, and UTF-8 that was read as Windows text.
_BROKEN = "[\ufffd\x01-\x08\x0e-\x1f]|[ÃÂ][\x80-\xbf]|â€|ðŸ"
_CONFLICT = 0.2  # of the gold's range


def faulty_rows(data: Dataset, split: str) -> dict[str, pd.Series]:
    """For each kind of fault, which rows of the split have it."""
    items = data.splits[split]
    texts = items[text_columns(items)[:2]]
    codes = pd.DataFrame(pd.factorize(pd.concat([texts[c] for c in texts]))[0].reshape(-1, len(items)).T)
    unordered = pd.DataFrame({"low": codes.min(axis=1), "high": codes.max(axis=1)})
    repeated = unordered.duplicated(keep=False)
    gold = items["gold"][repeated].groupby([unordered["low"], unordered["high"]])
    if data.kind == "texts":
        conflicting = gold.transform("nunique") > 1
    else:
        span = items["gold"].max() - items["gold"].min()
        conflicting = gold.transform("max") - gold.transform("min") > _CONFLICT * span

    def either(test: object) -> pd.Series:
        return texts.apply(test).any(axis=1).astype(bool)

    faults = {
        "duplicates": codes.duplicated(),
        "swapped_duplicates": unordered.duplicated() & ~codes.duplicated(),
        "conflicting_labels": conflicting.reindex(items.index, fill_value=False).astype(bool),
        "html_entities": either(lambda column: column.str.contains(_ENTITY)),
        "broken_characters": either(lambda column: column.str.contains(_BROKEN)),
    }
    for other, frame in data.splits.items():
        if other != split:
            theirs = pd.concat([frame[column] for column in text_columns(frame)]).unique()
            faults[f"sharing_a_text_with_{other}"] = either(lambda column, theirs=theirs: column.isin(theirs))
    return faults


def short_audit(data: Dataset) -> dict[str, int]:
    return {name: int(rows.sum()) for name, rows in faulty_rows(data, data.split).items() if name != "duplicates"}
