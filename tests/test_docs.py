"""Runs the manual's commands and code, with tiny models in place of the real ones."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from conftest import ROOT, cli, stored_runs
from standins import builtin, labelled, texts, write_splits
from test_building import fill

PAGES = [ROOT / "README.md", ROOT / "README.id.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_line(line):
    if line.startswith("# The annotators fill in"):
        for sheet in Path("sheets").iterdir():
            fill(sheet, lambda first, second: min(len(set(first.split()) & set(second.split())), 5))
    words = shlex.split(line.replace("python src/run.py", "sepadan"), comments=True)
    if words[:1] != ["sepadan"] or words[1] == "ui":  # the browser tests cover `ui`
        return
    if "encoder=precomputed" in words:
        lines = [json.loads(line) for line in Path("texts.jsonl").read_text().splitlines()]
        Path("texts.jsonl").write_text(
            "".join(json.dumps(row | {"vector": [1, len(row["text"])]}) + "\n" for row in lines)
        )
    if "report" in words and not Path("mlflow.db").exists():
        cli("encoder=xlmr,minilm")
    cli(*words[1:], *["recipe.words=500"] * ("recipe=distil" in words))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_run_and_its_links_lead_somewhere(page, stand_in_sources):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    builtin(rows=40).to_csv("pairs.csv", index=False)
    builtin(rows=40).to_excel("pairs.xlsx", index=False)
    labelled("test").to_csv("reviews.csv", index=False)
    Path("corpus.txt").write_text("\n".join(texts(rows=200)))
    write_splits("splits")
    for kind, code in re.findall(r"```(sh|python|yaml)\n(.*?)```", text, re.S):
        if name := re.match(r"# (mine/\S+)", code):
            Path(name[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(name[1]).write_text(code)
        elif kind == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                run_line(line)


def test_the_colab_notebook_keeps_results_and_vectors_in_one_folder(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbclient.NotebookClient(nbformat.read(ROOT / "docs" / "colab.ipynb", 4)).execute()
    assert "<iframe" in notebook.cells[-1].outputs[-1].data["text/html"]
    assert [run.info.status for run in stored_runs("sepadan-runs")] == ["FINISHED"] * 2
    assert any(Path("sepadan-runs/cache/vectors").iterdir())
