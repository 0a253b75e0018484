"""The verdict and the methods paragraph."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from sepadan.analysis.bootstrap import MOST_ROWS, RESAMPLES
from sepadan.analysis.comparison import Comparison, Entry
from sepadan.analysis.findings import Findings
from sepadan.report.language import TEXT, Language
from sepadan.result import Result

_MANY_COPIES = 0.05  # of the evaluated texts
# The works to cite for a setting.
_CITED = {
    ("encoder.weighting", "mean"): ["dewi2025", "bojanowski2017"],
    ("encoder.weighting", "tfidf"): ["bojanowski2017"],
    ("encoder.weighting", "sif"): ["arora2017", "bojanowski2017"],
    ("vectors", "cc_id"): ["grave2018"],
    ("vectors", "cc_id_subword"): ["grave2018"],
    ("encoder", "xlmr"): ["reimers2020", "conneau2020"],
    ("encoder", "minilm"): ["reimers2020"],
    ("encoder", "xlmr_base"): ["conneau2020"],
    ("encoder", "indobert"): ["wilie2020"],
    ("encoder", "indobert_base"): ["wilie2020"],
    ("data", "stsb_id"): ["cer2017"],
    ("data", "semrel_id"): ["ousidhoum2024"],
    ("data", "nusax"): ["winata2023"],
}


def heading(comparison: Comparison, say: Language) -> str:
    return say("heading", name=comparison.name, n=say.number(comparison.n, 0), split=comparison.newest.facts["split"])


def verdict(findings: Findings, say: Language) -> list[str]:
    comparison, found = findings.comparison, findings.verdict
    row, metric = comparison.leaderboard.loc[found.best.label], comparison.metric

    def names(entries: Sequence[Entry]) -> str:
        return say.listed([entry.label for entry in entries])

    fields = {
        "best": found.best.label,
        "metric": say(metric),
        "value": say.number(row[metric]),
        "low": say.number(row[f"{metric}_low"], 3),
        "high": say.number(row[f"{metric}_high"], 3),
        "split": comparison.newest.facts["split"],
        "tied": names(found.tied),
        "ahead": names(found.ahead),
    }
    if found.chosen_on_dev:
        keys = ["best_on_dev", *["tied"] * bool(found.tied), *["ahead"] * bool(found.ahead)]
    else:
        keys = ["best_tied" if found.tied else "best"]
    sentences = [say(key, **fields) for key in keys]
    if found.rival:
        pairs = say.number(found.pairs_needed, 0)
        sentences.append(say("needed" if found.pairs_needed else "never", pairs=pairs, rival=found.rival.label))
    if found.cheapest and found.cheapest is not found.best:
        sentences.append(say("cheapest", cheapest=found.cheapest.label))
    elif found.cheapest and not found.best.is_floor:
        sentences.append(say("cheapest_is_best"))
    if found.at_floor:
        key = "at_floor_many" if len(found.at_floor) > 1 else "at_floor_one"
        sentences.append(
            say(
                key,
                entries=names(found.at_floor),
                floor=say(f"floor_{comparison.floor.results[-1].params['encoder']}"),
            )
        )
    if found.optimistic:
        sentences.append(say("optimistic_other_devs" if "select" in comparison.newest.params else "optimistic"))
    if found.demonstrations:
        words = say.number(max(entry.facts["corpus_words"] for entry in found.demonstrations), 0)
        sentences.append(say("demonstration", entries=names(found.demonstrations), words=words))
    return sentences + _cautions(comparison, say)


def _cautions(comparison: Comparison, say: Language) -> list[str]:
    def named(test: Callable[[Result], object]) -> str:
        return say.listed([entry.label for entry in comparison.entries if any(map(test, entry.results))])

    counts, sentences = comparison.leaderboard.get("seen_in_training", pd.Series(dtype=float)).dropna(), []
    for count in counts.unique()[:3]:
        entries = say.listed(list(counts.index[counts == count]))
        sentences.append(say("seen", entries=entries, count=say.number(count, 0)))
    copied = {entry.label: entry.facts.get("near_copies", 0) for entry in comparison.entries}
    for count in sorted({count for count in copied.values() if count > _MANY_COPIES * comparison.n})[:3]:
        entries = say.listed([label for label, own in copied.items() if own == count])
        sentences.append(say("near_copies", entries=entries, count=say.number(count, 0)))
    tests: dict[str, Callable[[Result], object]] = {
        "collapsed": lambda result: result.facts.get("collapsed"),
        "ceiling": lambda result: result.facts.get("translator") == "human",
        "untranslated": lambda r: r.params.get("task.translate", "none") != "none" and "translator" not in r.facts,
        "cross_validated": lambda result: result.facts.get("cross_validated"),
    }
    sentences += [say(key, entries=entries) for key, test in tests.items() if (entries := named(test))]
    if new := sorted({label for entry in comparison.entries for label in entry.facts.get("labels_only_in_test", [])}):
        sentences.append(say("only_in_test", labels=say.listed(new)))
    if rare := comparison.newest.facts.get("rare_labels"):
        sentences.append(say("rare", labels=say.listed(rare)))
    return sentences


def methods(comparison: Comparison, say: Language) -> str:
    params, facts, metrics = comparison.newest.params, comparison.newest.facts, comparison.newest.metrics
    source = params.get("data.path") or "@".join(filter(None, map(params.get, ("data.repo", "data.revision"))))
    versions = dict.fromkeys(
        f"{name} {version}" for entry in comparison.entries for name, version in entry.facts.get("versions", {}).items()
    )
    sentences = [
        say(
            "methods_data",
            n=say.number(comparison.n, 0),
            split=facts["split"],
            name=facts["data_name"],
            source=_last_part(source) if "data.path" in params else source or "Sepadan",
            fingerprint=facts["data_fingerprint"],
            left_out=say.number(facts["left_out"], 0),
            duplicates=say.number(facts["duplicates"], 0),
            fate=say("dropped" if params["data.drop_duplicates"] == "true" else "kept"),
        ),
        say("methods_builtin") if params["data"] == "builtin" else "",
        say("methods_encoders", encoders="; ".join(_described(entry, say) for entry in comparison.entries)),
        say(
            "methods_statistics",
            resamples=say.number(RESAMPLES, 0),
            units=say("units_groups", groups=say.number(metrics["groups"], 0))
            if "groups" in metrics
            else say("units_rows"),
            dropped=say.number(comparison.leaderboard["resamples_dropped"].max(), 0),
        ),
        say("methods_subsampled", count=say.number(MOST_ROWS, 0)) if comparison.n > MOST_ROWS else "",
        say("methods_software", versions=", ".join(versions)),
    ]
    return " ".join(filter(None, sentences))


def commands(comparison: Comparison) -> list[str]:
    results = [result for entry in comparison.entries for result in entry.results]
    return list(dict.fromkeys(result.facts["command"] for result in results if "command" in result.facts))


def bibtex(comparisons: Sequence[Comparison]) -> str:
    used = {pair for c in comparisons for entry in c.entries for pair in entry.results[-1].params.items()}
    keys = {"efron1979", "holm1979", *(key for pair in used for key in _CITED.get(pair, []))}
    entries = (TEXT / "references.bib").read_text(encoding="utf-8").strip().split("\n\n")
    return "\n\n".join(entry for entry in entries if re.split("[{,]", entry)[1] in keys) + "\n"


def _described(entry: Entry, say: Language) -> str:
    facts, params = entry.facts, entry.results[-1].params
    details = []
    for role in ("", "partner_"):
        if model := facts.get(f"{role}model"):
            details.append(f"{model}@{revision}" if (revision := facts.get(f"{role}revision")) else _last_part(model))
    facts = facts | ({"epochs": params["task.epochs"]} if "task.epochs" in params else {})
    details += [f"{key}={facts[key]}" for key in ("pooling", "layer", "max_length", "epochs") if facts.get(key)]
    details += filter(None, [facts.get("vectors_source"), facts.get("translator") and _last_part(facts["translator"])])
    shown = (
        "encoder.tokenizer",
        "encoder.lowercase",
        "encoder.weighting",
        "encoder.precision",
        "vectors.dim",
        "vectors.epochs",
        "post",
        "score",
        "task",
        "task.rate",
        "task.batch_size",
    )
    details += [f"{key.rpartition('.')[2]}={params[key]}" for key in shown if key in params]
    if facts.get("fitted_on"):
        details.append(say("methods_fitted", source=say.phrase(facts["fitted_on"])))
    if "seed" in params:
        details.append("seed=" + ",".join(result.params["seed"] for result in entry.results))
    return entry.label + f" ({', '.join(details)})" * bool(details)


def _last_part(path: str) -> str:
    """A report is handed to others, who have no use for the folders on this machine."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]
