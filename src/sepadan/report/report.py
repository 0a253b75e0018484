"""The report: one HTML page, and beside it the tables and figures for a thesis."""

import base64
import html
import json
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sepadan.analysis.comparison import compare
from sepadan.analysis.findings import Findings, scatter
from sepadan.cache import locked
from sepadan.errors import SepadanError
from sepadan.report import formats, prose, tables
from sepadan.report.language import Language
from sepadan.report.table import Table
from sepadan.result import Result

_WRITTEN = ".sepadan-files.json"


class Section:
    """The part of the report about one data set."""

    def __init__(self, findings: Findings, slug: str, say: Language) -> None:
        self.findings, self.comparison, self.slug, self.say = findings, findings.comparison, slug, say
        self.heading = prose.heading(self.comparison, say)
        self.verdict = prose.verdict(findings, say)
        self.leaderboard = tables.leaderboard(findings, say)
        self.published = tables.published(findings, say)
        self.methods = prose.methods(self.comparison, say)
        self.commands = prose.commands(self.comparison)

    @cached_property
    def tables(self) -> dict[str, Table]:
        comparison, say = self.comparison, self.say
        found = [
            self.leaderboard,
            self.published,
            tables.paired_tests(comparison, say),
            tables.marking(comparison, say),
        ]
        found += [tables.slices(self.findings, say), tables.cost(comparison, say)]
        return {table.kind: table for table in found if table.rows}

    @cached_property
    def matrix(self) -> Table:
        return tables.matrix(self.comparison, self.say)

    @cached_property
    def errors(self) -> list[list[Table]]:
        """The tables of each entry, then of each disagreement."""
        of_entries = [tables.errors(entry, self.say) for entry in self.comparison.entries]
        return [group for group in (*of_entries, tables.disagreements(self.findings, self.say)) if group]

    @cached_property
    def figures(self) -> dict[str, dict[str, bytes]]:
        from sepadan.report import figures

        findings, say = self.findings, self.say
        heat = tables.slices(findings, say, findings.featured)
        with figures.style():
            drawn = {
                "leaderboard": figures.leaderboard(findings, say),
                "scatter": figures.scatters(findings, say),
                "bands": figures.bands(findings, say),
                "categories": figures.heat_map(heat) if heat.rows else None,
                "cost": figures.cost(findings, say),
            }
            return {name: {kind: figures.render(f, kind) for kind in ("png", "pdf")} for name, f in drawn.items() if f}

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


class Report:
    """Prints as the leaderboard and verdict, and shows in a notebook as the whole page."""

    def __init__(self, results: Iterable[Result], language: str = "en", user_folder: Path | None = None) -> None:
        self.say = Language(language)
        self.comparisons = compare(results)
        if not self.comparisons:
            raise SepadanError("There are no results to compare. Evaluate an encoder first.")
        self.sections: list[Section] = []
        for number, comparison in enumerate(self.comparisons, 1):
            slug = re.sub(r"[^a-z0-9]+", "-", comparison.name.lower())[:60].strip("-") or "data"
            slug += f"-{number}" * any(section.slug == slug for section in self.sections)
            self.sections.append(Section(Findings(comparison, user_folder), slug, self.say))

    @property
    def verdict(self) -> str:
        return "\n".join(" ".join(section.verdict) for section in self.sections)

    @property
    def leaderboard(self) -> pd.DataFrame:
        return pd.concat({c.name: c.leaderboard for c in self.comparisons}, names=["data", "encoder"])

    @property
    def pairs(self) -> pd.DataFrame:
        return pd.concat({c.name: c.pairs for c in self.comparisons}, names=["data"])

    @property
    def slices(self) -> pd.DataFrame:
        return pd.concat({s.comparison.name: s.findings.slices for s in self.sections}, names=["data"]).droplevel(1)

    @cached_property
    def html(self) -> str:
        return self._render("report.html")

    def save(self, folder: str | Path = "report") -> Path:
        """Replaces the files of the report that was there, and touches no others. Returns the page's path."""
        folder = Path(folder).expanduser().absolute()
        files = self._files()
        folder.mkdir(parents=True, exist_ok=True)
        with locked(str(folder)):
            record = folder / _WRITTEN
            ours = set(json.loads(record.read_text())) if record.exists() else set()
            if foreign := [name for name in files.keys() - ours if (folder / name).exists()]:
                raise SepadanError(
                    f"{folder / min(foreign)} was not written by Sepadan, so it is not replaced. "
                    "Move it, or write the report elsewhere with `sepadan report out=FOLDER`."
                )
            _replace(record, json.dumps(sorted(ours | files.keys())).encode())
            for name, content in files.items():
                _replace(folder / name, content)
            for name in ours - files.keys():
                if re.fullmatch(r"(tables|figures)/[\w-]+\.\w+", name):
                    (folder / name).unlink(missing_ok=True)
            _replace(record, json.dumps(sorted(files)).encode())
        return folder / "report.html"

    @cached_property
    def _overview(self) -> Table | None:
        return tables.overview(self.comparisons, self.say) if len(self.comparisons) > 1 else None

    @cached_property
    def _templates(self) -> Any:
        return formats.environment()

    def _render(self, template: str, **fields: Any) -> str:
        shared = {"say": self.say, "sections": self.sections, "overview": self._overview}
        return str(self._templates.get_template(template).render(shared, bibtex=self._bibtex, **fields))

    @cached_property
    def _bibtex(self) -> str:
        return prose.bibtex(self.comparisons)

    def _files(self) -> dict[str, bytes]:
        named = {"overview": ("", [self._overview])} if self._overview else {}
        for section in self.sections:
            named |= {f"{section.slug}-{kind}": (section.heading, [table]) for kind, table in section.tables.items()}
            named[f"{section.slug}-errors"] = (
                section.heading,
                [table for group in section.errors for table in group],
            )
        texts = {f"tables/{name}.tex": self._render("table.tex", heading=h, tables=t) for name, (h, t) in named.items()}
        texts |= {name: self._render(name) for name in ("report.tex", "report.md")}
        texts |= {"report.html": self.html, "references.bib": self._bibtex}
        files = {name: text.encode() for name, text in texts.items()}
        files["tables.xlsx"] = formats.workbook([(h, table) for h, group in named.values() for table in group])
        for section in self.sections:
            for name, kinds in section.figures.items():
                files |= {f"figures/{section.slug}-{name}.{kind}": content for kind, content in kinds.items()}
        return files

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.sections))

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:720px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
