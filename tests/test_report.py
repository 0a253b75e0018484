import contextlib
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import psutil
import pytest
from conftest import RUN, cli, stored_runs
from PIL import Image
from standins import builtin

from sepadan import SepadanError, compare, evaluate, load_data

AWKWARD = [
    "</script>",
    "=1+1",
    "50%_a&b",
    "$x$",
    "tanya (formal)",
    "<img src=x onerror=alert(1)>",
    "\\input{x} é😀 [a]|b",
]


@pytest.fixture
def awkward_report():
    pairs = builtin(rows=280)[["text_1", "text_2", "gold"]]
    pairs["=jenis $y$"] = AWKWARD * 40
    pairs["text_1"] = pairs["=jenis $y$"] + " " + pairs["text_1"]
    data = load_data(pairs, name="=50%_a&b </script>")
    results = [evaluate("tfidf", data, name=name, max_n=n) for n, name in enumerate(AWKWARD[:4], 2)]
    return compare([*results, evaluate("tfidf")]).save()


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        tab = browser.new_page(viewport={"width": 1366, "height": 800})
        tab.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        yield tab
        browser.close()


def test_the_page_is_self_contained_and_text_stays_text(awkward_report, page):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(awkward_report.as_uri())
    assert set(AWKWARD) <= set(page.locator("table.slices td").all_inner_texts())
    assert page.locator("canvas").count() == 7 and page.locator("table.overview").count() == 1
    page.locator("canvas").first.hover(position={"x": 165, "y": 50})
    assert any(page.locator("#tip").inner_text().startswith(text) for text in AWKWARD)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366
    assert [url for url in requests if not url.startswith("data:")] == [awkward_report.as_uri()] and not errors


def test_the_latex_compiles_and_text_stays_text(awkward_report):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    done = subprocess.run(command, cwd="report", capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    slices = next(Path("report/tables").glob("50*-slices.tex")).read_text()
    assert all(text in slices for text in (r"50\%\_a\&b", r"\$x\$", r"\textless{}/script\textgreater{}", r"\toprule"))


def test_spreadsheet_markdown_and_figures(awkward_report):
    cells = [cell for sheet in openpyxl.load_workbook("report/tables.xlsx") for row in sheet for cell in row]
    assert set(AWKWARD) <= {cell.value for cell in cells} and not any(cell.data_type == "f" for cell in cells)
    assert any(
        cell.value == pytest.approx(evaluate("tfidf").metrics["spearman"]) for cell in cells if cell.data_type == "n"
    )
    markdown = Path("report/report.md").read_text()
    assert "<" not in markdown and r"\$x\$" in markdown and r"\[a\]\|b" in markdown
    for name in ("leaderboard", "scatter", "bands", "categories", "cost"):
        assert Image.open(f"report/figures/builtin-{name}.png").info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert Path(f"report/figures/builtin-{name}.pdf").read_bytes().startswith(b"%PDF")


def test_the_report_is_rebuilt_from_the_store_for_chosen_runs_in_indonesian(models):
    shutil.copytree(models.xlmr, "model")
    cli("-m", "encoder=model,tfidf", "encoder.path=model")
    shutil.rmtree("model")
    run = stored_runs()[0]
    output = cli("report", f"runs={run.info.run_id}", "language=id", "out=laporan")
    page = Path("laporan/report.html").read_text()
    assert f"{run.data.metrics['spearman']:.4f}".replace(".", ",") in page and "Peringkat" in page
    assert "tfidf" not in output and len(stored_runs()) == 2
    assert "sepadan -m encoder=model,tfidf" in page and "holm1979" in Path("laporan/references.bib").read_text()


def test_both_languages_have_every_text():
    from sepadan.report.language import Language

    english, indonesian = Language("en").texts, Language("id").texts
    assert english.keys() == indonesian.keys() and english["labelled"].keys() <= indonesian["labelled"].keys()
    for key in english.keys() - {"derived", "labelled", "phrases"}:
        assert set(re.findall(r"{\w+}", english[key])) == set(re.findall(r"{\w+}", indonesian[key])), key


def test_a_users_own_files_are_never_replaced():
    Path("report").mkdir()
    Path("report/report.tex").write_text("my thesis")
    with pytest.raises(SepadanError, match="not written by Sepadan"):
        compare([evaluate("overlap")]).save()
    assert Path("report/report.tex").read_text() == "my thesis"


def test_a_notebook_shows_the_result_and_the_report_inline(page):
    result = evaluate("tfidf", name="<b>x</b>")
    page.set_content(result._repr_html_() + compare([result])._repr_html_())
    assert "<b>x</b>" in page.locator("table").inner_text()
    assert "Spearman" in page.frame_locator("iframe").locator(".lead").inner_text()


@contextlib.contextmanager
def serving(command):
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        yield process
    finally:
        children = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        process.wait(30)
        assert not psutil.wait_procs(children, timeout=20)[1]


def test_the_ui_opens_a_sorted_leaderboard_with_the_report_one_click_away(page):
    cli("-m", "encoder=tfidf", "encoder.max_n=3,2,6")
    ranked = sorted(stored_runs(), key=lambda run: -run.data.metrics["spearman"])
    with serving([*RUN, "ui", "open=false"]) as process:
        address = process.stdout.readline().split()[1]
        assert address.startswith("http://127.0.0.1:")
        page.goto(address)
        cells = page.locator("[role=gridcell][col-id*='spearman']:not([col-id*='_low']):not([col-id*='_high'])")
        cells.nth(2).wait_for()
        shown = sorted((cell.bounding_box()["y"], cell.bounding_box()["x"], cell.inner_text()) for cell in cells.all())
        assert [float(text[:6]) for *_, text in shown] == pytest.approx(
            [r.data.metrics["spearman"] for r in ranked], abs=1e-4
        )
        assert shown[0][1] < 900
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Report").click()
        report = opened.value.frame_locator("iframe")
        assert "Spearman" in report.locator(".lead").inner_text()
        report.locator("canvas").nth(3).wait_for()


def test_a_bare_mlflow_ui_shows_the_runs(page, monkeypatch):
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")  # its job workers only slow the start
    cli("encoder=tfidf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    run = stored_runs()[0]
    with serving([sys.executable, "-m", "mlflow", "ui", "--port", str(port), "--workers", "1"]):
        for _ in range(300):
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        page.goto(f"http://127.0.0.1:{port}/#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}")
        page.get_by_text("spearman_low").wait_for()
        picture = page.request.get(f"http://127.0.0.1:{port}/get-artifact?path=scatter.png&run_uuid={run.info.run_id}")
        assert picture.body().startswith(b"\x89PNG")
