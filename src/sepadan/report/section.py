"""The part of the report about one data set."""

import base64
from collections.abc import Callable
from functools import cached_property
from typing import Any

from sepadan.analysis.findings import Findings, scatter
from sepadan.report import figures, label_tables, prose, tables
from sepadan.report.language import Language
from sepadan.report.table import Table


class Section:
    def __init__(self, findings: Findings, slug: str, language: str) -> None:
        self.findings, self.comparison, self.slug = findings, findings.comparison, slug
        self.labelled = self.comparison.metric == "f1"
        self.say = say = Language(language, self.labelled)
        self.heading = prose.heading(self.comparison, say)
        self.verdict = prose.verdict(findings, say)
        self.leaderboard = tables.leaderboard(findings, say)
        self.published = tables.published(findings, say)
        self.methods = prose.methods(self.comparison, say)
        self.commands = prose.commands(self.comparison)

    @cached_property
    def tables(self) -> dict[str, Table]:
        findings, comparison, say = self.findings, self.comparison, self.say
        found = [self.leaderboard, self.published, tables.steps(comparison, say), tables.paired_tests(comparison, say)]
        found += [label_tables.four_metrics(comparison, say)]
        if self.labelled:
            found += [label_tables.classes(findings, say), label_tables.confusion(findings.verdict.best, say)]
        else:
            found += [tables.marking(comparison, say)]
        found += [tables.slices(findings, say), tables.cost(comparison, say)]
        return {table.kind: table for table in found if table.rows}

    @cached_property
    def matrix(self) -> Table:
        return tables.matrix(self.comparison, self.say)

    @cached_property
    def errors(self) -> list[list[Table]]:
        """The tables of each entry, then of each disagreement."""
        entries, say = self.comparison.entries, self.say
        if self.labelled:
            return [label_tables.errors(entry, say) for entry in entries if not entry.is_floor]
        groups = [*(tables.errors(entry, say) for entry in entries), tables.disagreements(self.findings, say)]
        return [group for group in groups if group]

    @cached_property
    def figures(self) -> dict[str, dict[str, bytes]]:
        findings, say = self.findings, self.say
        heat = tables.slices(findings, say, findings.featured)
        drawings: dict[str, Callable[[], Any]] = {
            "leaderboard": lambda: figures.leaderboard(findings, say),
            "categories": lambda: figures.heat_map(heat) if heat.rows else None,
            "cost": lambda: figures.cost(findings, say),
        }
        if self.labelled:
            drawings["confusion"] = lambda: figures.heat_map(self.tables["confusion"], say("confusion_note"))
        else:
            drawings |= {
                "scatter": lambda: figures.scatters(findings, say),
                "bands": lambda: figures.bands(findings, say),
            }
        return figures.rendered(drawings)

    def image(self, name: str) -> str:
        return "data:image/png;base64," + base64.b64encode(self.figures[name]["png"]).decode()

    def points(self) -> dict[str, Any]:
        plots = {entry.label: scatter(entry.predictions) for entry in self.comparison.entries}
        shared = next(iter(plots.values())).points
        return {
            "texts": [[tables.sentence(text).text for text in shared[side]] for side in ("text_1", "text_2")],
            "gold": shared["gold"].tolist(),
            "plots": [
                {
                    "label": label,
                    "scores": plot.points["predicted"].round(3).tolist(),
                    "line": plot.line.tolist(),
                }
                for label, plot in plots.items()
            ],
        }

    def __str__(self) -> str:
        parts = [f"{self.heading}\n\n{self.leaderboard}\n{self.leaderboard.note}"]
        if self.published.rows:
            parts.append(f"{self.published.note}\n{self.published}")
        return "\n\n".join([*parts, "\n".join(self.verdict)])
