import base64
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import tables

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCRIPT = "<script>document.title='ran'</script>"
PAGES = {
    "cv t.csv --runs 1 --classifier npc": ("CV_t", "Indicators", "Confusion", "Coverage", "(npc)"),
    "test t.csv t.csv": ("t", "Indicators", "Set sizes", "Posterior bounds", "Missing values"),
    "predict t.csv t.csv --classifier npc": ("t", "Posterior bounds", "Row by row", "(npc)"),
    "explain t.csv t.csv": ("EXPLAIN_t", "Why answers are sets", "Row by row"),
    "mar-sensitivity t.csv --runs 1": ("MAR-SENSITIVITY_t", "Conclusions that rest"),
    "compare t.csv --runs 1 --classifier npc+nn": ("COMPARE_t", "How to read"),
}


@pytest.fixture
def page(cli, write, here):
    rows = f"1,{SCRIPT}\n" * 7 + "2,$\\x{$ 日本\x1b\n" * 7 + f"?,{SCRIPT}\n"
    write("t.csv", "<img src=x>,c\n" + rows)

    def page(line):
        cli(line + " --html")
        return here / f"Results_{PAGES[line][0]}.html"

    return page


@pytest.mark.parametrize("line", PAGES)
def test_pages_are_whole_escaped_and_self_contained(line, page):
    html = page(line).read_text(encoding="utf-8")
    headings = " ".join(re.findall("<h2>(.*?)</h2>", html))
    assert all(heading in headings for heading in PAGES[line][1:])
    assert "<script" not in html
    assert "\x1b" not in html
    assert "http" not in re.sub(r'src="data:[^"]*"', "", html).replace("http-equiv", "")
    images = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]*)"', html)
    assert len(images) == html.count("<img") > 0
    for image in images:
        tags = {element.tag for element in ElementTree.fromstring(base64.b64decode(image)).iter()}
        assert not any(tag.endswith("script") for tag in tags)


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_a_browser_shows_a_script_label_as_text(page, here):
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--dump-dom",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    address = page("test t.csv t.csv").as_uri()
    command = [CHROMIUM, *flags, f"--user-data-dir={here / 'profile'}", address]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert "<title>Validation on a testing file: t.csv</title>" in dom
    assert "<th scope=\"row\">&lt;script&gt;document.title='ran'&lt;/script&gt;</th>" in dom
    assert "<script" not in dom


def test_many_rows_and_classes_keep_the_page_small(cli, write, here):
    y = np.arange(3000) % 50
    write("t.csv", tables.numbers_csv(np.random.default_rng(0).normal(y[:, None], 2).round(), y))
    cli("test t.csv t.csv --html")
    html = (here / "Results_t.html").read_text(encoding="utf-8")
    assert "of 3,000 rows are listed" in html
    assert "commonest errors" in html
    assert len(html) < 500_000


def test_without_the_extra_nothing_is_done(cli, here, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert "pip install" in cli.refusal("cv train.arff --html")
    assert not list(here.glob("Results*"))
