"""The report: one HTML page, and beside it the tables and figures for a thesis."""

import html
import json
import re
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from sepadan.analysis.comparison import compare
from sepadan.analysis.findings import Findings
from sepadan.analysis.steps import language_maps
from sepadan.cache import locked
from sepadan.data.writing import replacing
from sepadan.errors import SepadanError
from sepadan.report import figures, formats, label_tables, prose, tables
from sepadan.report.language import Language
from sepadan.report.section import Section
from sepadan.report.table import Table
from sepadan.result import Result

_WRITTEN = ".sepadan-files.json"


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
            self.sections.append(Section(Findings(comparison, user_folder), slug, language))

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
    def _maps(self) -> list[Table]:
        return [
            label_tables.languages(label, cells, self.say) for label, cells in language_maps(self.comparisons).items()
        ]

    @cached_property
    def _templates(self) -> Any:
        return formats.environment()

    def _render(self, template: str, **fields: Any) -> str:
        shared = {"say": self.say, "sections": self.sections, "overview": self._overview, "maps": self._maps}
        return str(self._templates.get_template(template).render(shared, bibtex=self._bibtex, **fields))

    @cached_property
    def _bibtex(self) -> str:
        return prose.bibtex(self.comparisons)

    def _files(self) -> dict[str, bytes]:
        named = {"overview": ("", [self._overview])} if self._overview else {}
        named |= {"languages": ("", self._maps)} if self._maps else {}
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
        drawn = figures.rendered(
            {f"languages-{n}": partial(figures.heat_map, t, t.title) for n, t in enumerate(self._maps, 1)}
        )
        drawn |= {
            f"{section.slug}-{name}": kinds for section in self.sections for name, kinds in section.figures.items()
        }
        files |= {f"figures/{name}.{kind}": content for name, kinds in drawn.items() for kind, content in kinds.items()}
        return files

    def __repr__(self) -> str:
        return "\n\n".join([*map(str, self.sections), *(f"{table.title}\n{table}" for table in self._maps)])

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:720px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def _replace(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
