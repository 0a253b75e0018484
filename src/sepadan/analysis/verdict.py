"""What a comparison allows one to say."""

import math
from dataclasses import dataclass

from scipy import special

from sepadan.analysis.comparison import ALPHA, Comparison, Entry

MARGIN = 0.01  # "no worse" means that the difference's lower bound is above minus this
POWER = 0.8
_MOST_PAIRS = 1_000_000


@dataclass
class Verdict:
    best: Entry
    chosen_on_dev: bool
    optimistic: bool  # the best of several, picked on the evaluated pairs themselves
    tied: list[Entry]  # cannot be told from the best
    ahead: list[Entry]  # beat the dev winner on the evaluated pairs
    rival: Entry | None  # the nearest tied entry whose figure differs from the best's
    pairs_needed: int | None  # to settle it against the rival; None if out of reach
    cheapest: Entry | None  # of those that are no worse; None if no cost is known
    at_floor: list[Entry]  # do not beat the floor
    demonstrations: list[Entry]  # on word vectors from a small corpus


def judge(comparison: Comparison) -> Verdict:
    entries, on_dev = comparison.entries, f"dev_{comparison.metric}"
    chosen_on_dev = on_dev in comparison.newest.metrics
    best = entries[0]
    if chosen_on_dev:
        # In order of their labels, so that the evaluated pairs do not break a tie.
        scored = sorted((e for e in entries if not math.isnan(e.metric(on_dev))), key=lambda e: e.label)
        # Entries trained on other languages have other dev splits, whose figures cannot be compared.
        chosen_on_dev = len({entry.facts.get("dev_fingerprint") for entry in scored}) == 1
        best = max(scored, key=lambda entry: entry.metric(on_dev)) if chosen_on_dev else best
    others = [entry for entry in entries if entry is not best]
    tied = [entry for entry in others if not comparison.test(best, entry)["significant"]]
    gaps = {entry: abs(comparison.test(best, entry)["difference"]) for entry in tied}
    rival = min((entry for entry in tied if gaps[entry] > 1e-9), key=gaps.__getitem__, default=None)
    no_worse = [best, *(entry for entry in others if comparison.test(entry, best)["low"] > -MARGIN)]
    speeds = {entry: math.inf if entry.is_floor else entry.facts.get("sentences_per_second") for entry in no_worse}
    known = {entry: speed for entry, speed in speeds.items() if speed}
    floor = comparison.floor
    return Verdict(
        best=best,
        chosen_on_dev=chosen_on_dev,
        optimistic=not chosen_on_dev and len(entries) > 2 and not best.is_floor,
        tied=tied,
        ahead=[entry for entry in others if comparison.beats(entry, best)],
        rival=rival,
        pairs_needed=_pairs_needed(comparison, best, rival) if rival else None,
        cheapest=max(known, key=known.__getitem__, default=None) if others else None,
        at_floor=[entry for entry in entries if entry is not floor and not comparison.beats(entry, floor)],
        demonstrations=[entry for entry in entries if entry.facts.get("demonstration")],
    )


def _pairs_needed(comparison: Comparison, best: Entry, rival: Entry) -> int | None:
    """The size at which the observed gap, if it is the true one, would pass the corrected test 4 times in 5."""
    test = comparison.test(best, rival)
    unsettled = int((~comparison.pairs["significant"]).sum()) // 2
    z = special.ndtri(1 - ALPHA / (2 * unsettled)) + special.ndtri(POWER)
    needed = comparison.n * max((z * test["standard_error"] / test["difference"]) ** 2, 1.1)
    return int(float(f"{needed:.2g}")) if needed <= max(_MOST_PAIRS, 10 * comparison.n) else None
