"""The demo's reports in a real browser."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

BROWSER = shutil.which("chromium")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("démo with spaces")
    done = subprocess.run(
        [sys.executable, "-m", "wholeads", "demo"], cwd=folder, capture_output=True, check=True
    )
    assert not done.stderr
    return folder / "wholeads-demo"


@pytest.mark.parametrize(
    ("half", "tables"),
    [("tracks", ["leaders", "delays", "maps", "tests"]), ("detections", ["pairs", "traits"])],
)
def test_the_demo_writes_its_tables(demo, half, tables):
    for table in ["animals", *tables]:
        assert len((demo / half / f"{table}.csv").read_bytes().splitlines()) > 1
    assert (demo / half / "report.html").stat().st_size < 10e6


@pytest.mark.skipif(not BROWSER, reason="chromium is not installed")
@pytest.mark.parametrize("half", ["tracks", "detections"])
def test_the_report_works_offline_and_sorts(demo, half):
    report, requests, errors = demo / half / "report.html", [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(report.as_uri())
        assert page.locator("#findings li").count() >= 3
        shown = page.evaluate("[...document.images].filter(image => image.naturalWidth).length")
        assert shown == len(list(report.parent.glob("figures/*.png"))) >= 7
        links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
        assert all(link.startswith("#") or (report.parent / link).exists() for link in links)
        heading = page.get_by_role("columnheader", name="p", exact=True).first.element_handle()
        column = (
            "h => [...h.closest('table').rows].slice(1).map(r => r.cells[h.cellIndex].innerText)"
        )
        for descending in (False, True):
            heading.click()
            values = [float(text) for text in heading.evaluate(column) if text]
            assert values == sorted(values, reverse=descending)
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert not errors
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
