"""What single settings add, and how training in one language carries over to another."""

from collections.abc import Iterator, Sequence

import pandas as pd

from sepadan.analysis.comparison import Comparison, Entry
from sepadan.spec import TRAINING_DATA, shown_setting


def single_steps(comparison: Comparison) -> Iterator[tuple[Entry, str, Entry]]:
    """Each two entries of which the second has one more setting changed, and that setting.

    An encoder such as `fasttext_sif` counts as a setting of `fasttext`.
    """
    entries = {frozenset(entry.facts["changes"].items()): entry for entry in comparison.entries}
    for changes, entry in reversed(entries.items()):
        for key, value in sorted(changes):
            plainer = {("encoder", value.rpartition("_")[0])} if key == "encoder" and "fasttext" in value else set()
            if before := entries.get(changes - {(key, value)} | plainer):
                shown = next((word for word in entry.label.split() if word not in before.label.split()), value)
                yield before, shown if key.endswith(("path", "corpus", "slang")) else f"{key}={value}", entry


def language_maps(comparisons: Sequence[Comparison]) -> dict[str, pd.DataFrame]:
    """For each variant that met several languages, its main metric by training data (rows) and test language."""
    cells: dict[str, dict[tuple[str, str], float]] = {}
    languages = [(c.newest.facts.get("language"), c.newest.facts["split"]) for c in comparisons]
    for comparison, (language, split) in zip(comparisons, languages, strict=True):
        column = str(language) if languages.count((language, split)) == 1 else comparison.name
        for entry in comparison.entries:
            if language and "training_name" in entry.facts:
                label, params = entry.label + f" ({split})" * (split != "test"), entry.results[-1].params
                for key in params.keys() & TRAINING_DATA:
                    label = label.replace(f" {shown_setting(key, params[key])}", "")
                cells.setdefault(label, {})[entry.facts["training_name"], column] = entry.draws.value
    return {label: pd.Series(values).unstack() for label, values in cells.items() if len(values) > 1}
