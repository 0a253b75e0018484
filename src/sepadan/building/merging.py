"""From annotators' ratings to a data set: splits that share no sentence, and a data card."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from sepadan.building.agreement import against_the_rest, krippendorff_alpha
from sepadan.building.sheets import pair_ids, read_sheets
from sepadan.data.clusters import clusters
from sepadan.data.dataset import is_reserved, item_hashes
from sepadan.data.header import FIRST, GOLD, SECOND, is_named
from sepadan.data.items import is_category
from sepadan.data.writing import new_file, replacing, write_table
from sepadan.errors import SepadanError
from sepadan.report.formats import markdown_text

FORMAT = 1
SPLITS = ("train", "dev", "test")
_DISPUTED_FROM = 2  # marks between the highest rating and the lowest


def merge(
    sheets: Path, source: pd.DataFrame | None, out: Path, shares: list[float], rated_by: str, seed: int, overwrite: bool
) -> str:
    """`source` has the pairs from which the sheets were made, for their categories. Returns a summary."""
    names = [*(f"{split}.jsonl" for split in SPLITS), "ratings.xlsx", "discuss.xlsx", "README.md"]
    paths = {name: new_file(out / name, overwrite, (Path(name).suffix,)) for name in names}
    texts, ratings, notes = read_sheets(sheets)
    pairs = texts.assign(gold=ratings.mean(axis=1).round(4)).dropna()
    if len(pairs) < 3:
        raise SepadanError(f"The sheets in {sheets} rate {len(pairs)} pairs. Fill in the column 'nilai (0-5)' first.")
    if source is not None:
        kept = [name for name in source if _is_worth_keeping(name, source)]
        known = source[kept].set_axis(pair_ids(source))
        pairs = pairs.join(known[~known.index.duplicated()]).fillna("")
    split_of, gaps = _splits(pairs, shares, seed), ratings.max(axis=1) - ratings.min(axis=1)
    every = texts.join(ratings.add_prefix("nilai ")).assign(selisih=gaps, catatan=notes)
    disputed = every[(gaps >= _DISPUTED_FROM) | every["catatan"].notna()].sort_values("selisih", ascending=False)
    sizes = {split: int((split_of == split).sum()) for split in SPLITS if (split_of == split).any()}
    for split in SPLITS:
        if split in sizes:
            write_table(pairs[split_of == split].reset_index(), paths[f"{split}.jsonl"])
        else:
            paths[f"{split}.jsonl"].unlink(missing_ok=True)
    write_table(every.reset_index(), paths["ratings.xlsx"])
    write_table(disputed.reset_index(), paths["discuss.xlsx"])
    each = against_the_rest(ratings)
    by_split = ", ".join(f"{size:,} {split}" for split, size in sizes.items())
    facts = [
        f"{len(pairs):,} pairs: {by_split}. No sentence is in two splits.",
        f"Left out, as nobody rated them: {len(texts) - len(pairs):,}.",
        f"Rated only once: {(ratings.count(axis=1) == 1).sum():,}.",
        f"Krippendorff's alpha (interval): {_figure(krippendorff_alpha(ratings))}.",
        f"Ceiling, the mean Spearman of one annotator against the rest: {_figure(each['spearman'].mean())}.",
        f"In discuss.xlsx, with ratings {_DISPUTED_FROM} or more apart or with a note: {len(disputed):,}.",
    ]
    with replacing(paths["README.md"]) as draft:
        draft.write_text(_card(out.resolve().name, list(sizes), f"{ratings.shape[1]} {rated_by}", facts), "utf-8")
    return "\n".join([*facts, "", each.to_string(float_format="{:.3f}".format, na_rep="")])


def _is_worth_keeping(name: str, source: pd.DataFrame) -> bool:
    """A category, and nothing that a reader could take for a text or for the gold."""
    is_text = any(source[name].equals(source[side]) for side in ("text_1", "text_2"))
    confusing = is_reserved(name) or any(is_named(pattern, name) for pattern in (FIRST, SECOND, GOLD))
    return is_category(source[name]) and not is_text and not confusing


def _splits(pairs: pd.DataFrame, shares: list[float], seed: int) -> np.ndarray:
    """Pairs that are linked by a sentence go together, the largest such clusters first, to the emptiest split."""
    sentences = pd.DataFrame({"text": pd.concat([pairs["text_1"], pairs["text_2"]])})
    cluster = clusters(*pd.factorize(item_hashes(sentences))[0].reshape(2, -1))
    sizes, room = np.bincount(cluster), np.array(shares) / sum(shares) * len(pairs)
    order, split_of, filled = np.random.default_rng(seed).permutation(len(sizes)), np.zeros(len(sizes), int), room * 0
    for number in order[np.argsort(-sizes[order], kind="stable")]:
        split_of[number] = np.argmin((filled + sizes[number]) / room.clip(1e-9))
        filled[split_of[number]] += sizes[number]
    return np.array(SPLITS)[split_of[cluster]]


def _figure(value: float) -> str:
    return "undefined, as too few pairs have two differing ratings" if math.isnan(value) else f"{value:.3f}"


def _card(name: str, splits: list[str], annotators: str, facts: list[str]) -> str:
    files = [f"  - {{split: {split.replace('dev', 'validation')}, path: {split}.jsonl}}" for split in splits]
    header = [
        "---",
        "language: [id]",
        f"sepadan_format: {FORMAT}",
        "configs:",
        "- config_name: default",
        "  data_files:",
    ]
    about = (
        f"Sentence pairs rated from 0 (unrelated) to 5 (the same) by {markdown_text(annotators)}; `gold` is the mean."
    )
    ending = "The source of the sentences and the licence are for the set's authors to state here."
    body = [f"# {markdown_text(name)}", "", about, "", *(f"- {fact}" for fact in facts), "", ending, ""]
    return "\n".join([*header, *files, "---", "", *body])
