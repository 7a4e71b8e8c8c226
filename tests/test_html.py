import base64
import csv
import io
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tables
from studies import patients

import pyncc2

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCRIPT = "<script>document.title='ran'</script>"
FORMULA = "=1+cmd|' /C calc'!A0"
PAGES = {
    "cv t.csv --runs 1 --classifier npc": ("CV_t", "Class by class", "Confusion", "Methods"),
    "test t.csv t.csv --positive _b": ("t", "Curves", "Coverage", "Posterior bounds", "Missing"),
    "predict t.csv t.csv --classifier npc": ("t", "Row by row", "Missing"),
    "explain t.csv t.csv": ("EXPLAIN_t", "Why answers are sets", "Row by row"),
    "mar-sensitivity t.csv --runs 1": ("MAR-SENSITIVITY_t", "answers that hold", "Methods"),
    "compare t.csv --runs 1 --classifier npc+nn": ("COMPARE_t", "How to read"),
    "describe t.csv --classifier evidence": ("DESCRIBE_t", "Table 1", "Gaps"),
    "describe two.csv": ("DESCRIBE_two", "Nomogram"),
}


@pytest.fixture
def page(cli, write, here):
    rows = f"1,{FORMULA},{SCRIPT}\n" * 7 + f"2,{SCRIPT}\ufffe,$\\x{{$ 日本\x1b\n" * 7
    rows = "<img src=x>,@x,c\n" + rows + f"?,?,{SCRIPT}\n"
    write("two.csv", rows)
    write("t.csv", rows + "3,]]>,_b\n" * 5 + f"4,&amp;,{FORMULA}\n" * 5)

    def page(line):
        cli(line + " --html --as-is")
        return here / f"Results_{PAGES[line][0]}.html"

    return page


def saved(html, extension):
    """Return the files that a page's links save, by name."""
    links = re.findall(rf'download="([^"]*\.{extension})" href="data:[^,]*,([^"]*)"', html)
    return {name: base64.b64decode(data).decode("utf-8-sig") for name, data in links}


def table_of(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("line", PAGES)
def test_pages_are_whole_escaped_and_self_contained(line, page):
    html = page(line).read_text(encoding="utf-8")
    headings = " ".join(re.findall("<h2>(.*?)</h2>", html))
    assert all(heading in headings for heading in PAGES[line][1:])
    assert "<script" not in html
    assert "\x1b" not in html
    assert "http" not in re.sub(r'="data:[^"]*"', "", html).replace("http-equiv", "")
    if 'class="track"' in html:
        assert "no confidence interval" in html

    images, sheets = saved(html, "svg"), saved(html, "csv")
    assert len(images) == html.count("<img") > 0
    for image in images.values():
        tags = {element.tag for element in ElementTree.fromstring(image.encode()).iter()}
        assert not any(tag.endswith("script") for tag in tags)
    assert len(sheets) == html.count("<table class=") + ('class="track"' in html)
    cells = [cell for text in sheets.values() for row in table_of(text) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@")) or "\x1b" in cell]
    assert all(re.fullmatch(r"[-\w]+\.\w+", name, re.ASCII) for name in (*images, *sheets))


def test_the_page_has_the_summarys_findings_and_the_figures_of_the_json(cli, write, here):
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.1
    write("t.csv", tables.numbers_csv(np.tile(rng.normal(y)[:, None], 4), y.astype(int)))
    found = cli.json("cv t.csv --runs 2 --threshold 0.2 --positive c1 --classifier gaussian --html")
    html = (here / "Results_CV_t.html").read_text(encoding="utf-8")
    opening = unescape(html.partition('class="findings"')[2].partition("</div>")[0])
    assert opening.index("AUC") < opening.index("Calibration") < opening.index("Net benefit")
    assert {finding.partition(":")[0] for finding in found["findings"]} == {"gaussian", "NBC"}
    for finding in found["findings"]:
        assert finding in unescape(html)
        assert (finding in opening) == finding.startswith("gaussian")

    sheets, nbc = saved(html, "csv"), found["indicators"]["nbc"]
    rows = {row[0]: row for row in table_of(sheets["pyncc2-rivals.csv"])}
    auc = [nbc["auc"][key] for key in ("mean", "low", "high")]
    assert list(map(float, rows["NBC"][1:4])) == auc
    at = next(row for row in table_of(sheets["pyncc2-curves.csv"]) if row[:2] == ["NBC", "0.2"])
    expected = [nbc[key]["mean"] for key in ("sensitivity", "specificity", "net_benefit")]
    assert list(map(float, at[2:5])) == pytest.approx(expected)
    images = saved(html, "svg")
    for name in "roc-curve", "decision-curve":
        assert all(f"> {c}<" in images[f"pyncc2-{name}.svg"] for c in ("NBC", "gaussian"))
    assert "> NBC<" not in images["pyncc2-calibration.svg"]
    assert "treat none" in images["pyncc2-decision-curve.svg"]


def test_saved_ratios_are_those_of_the_json(cli, here):
    value = cli.json("describe train.arff --html")["features"][0]["values"][0]
    html = (here / "Results_DESCRIBE_train.html").read_text(encoding="utf-8")
    header, row, *_ = table_of(saved(html, "csv")["pyncc2-values-and-likelihood-ratios.csv"])
    cells = dict(zip(header, row, strict=True))
    assert cells["value"] == value["value"]
    assert float(cells["likelihood ratio"]) == value["likelihood_ratio"]
    assert float(cells["95% interval low"]) == value["low"]


def test_a_comparison_leads_with_the_figure_that_it_ranks_by(cli, here):
    found = cli.json("compare train.arff --runs 1 --classifier gaussian --rank-by auc --html")
    best = found["overall"][0]
    html = (here / "Results_COMPARE_train.html").read_text(encoding="utf-8")
    assert re.search(rf"Best AUC: {best['name']}.*, with {best['auc']:.3f}\.", html)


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
    address = page("test t.csv t.csv --positive _b").as_uri()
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


def test_no_setting_of_matplotlibs_reaches_a_page(cli, write, here):
    cli("cv train.arff --runs 1 --html")
    plain = (here / "Results_CV_train.html").read_bytes()
    write("matplotlibrc", "text.usetex: True\nfont.size: 40\nsvg.fonttype: path\n")
    command = [sys.executable, "-m", "pyncc2", "cv", "train.arff", "--runs", "1", "--html"]
    environment = os.environ | {"MPLBACKEND": "no-such-backend"}
    subprocess.run(command, env=environment, capture_output=True, check=True)
    assert (here / "Results_CV_train.html").read_bytes() == plain


def test_the_library_names_a_backend_that_matplotlib_refuses(here):
    code = (
        "import pyncc2\n"
        "try: pyncc2.describe('train.arff').to_html()\n"
        "except pyncc2.DataError as error: print(error)"
    )
    environment = os.environ | {"MPLBACKEND": "no-such-backend"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "MPLBACKEND" in printed


def test_without_a_page_no_section_of_one_is_loaded(here):
    code = "import sys; from pyncc2._cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "cv", "train.arff", "--runs", "1", "--by", "pension"]
    of_a_page = {"jinja2", "matplotlib", "charts", "methods"}
    for extra, expected in (([], set()), (["--html"], of_a_page)):
        modules = subprocess.check_output([*command, *extra], text=True).splitlines()[-1].split()
        assert of_a_page & {name.rpartition(".")[2] for name in modules} == expected


@pytest.mark.parametrize("command", ["describe t.csv", "test t.csv t.csv", "explain t.csv t.csv"])
def test_values_near_the_largest_float_are_drawn(command, cli, write, here):
    y = np.arange(40) % 2
    x = np.random.default_rng(0).uniform(0.5, 1.7, 40) * np.where(y, 1e308, -1e308)
    write("t.csv", tables.numbers_csv(x[:, None], y))
    cli(f"{command} --classifier evidence --html --as-is")
    (page,) = here.glob("*.html")
    assert not re.search(r"\b(nan|inf)\b", "".join(saved(page.read_text("utf-8"), "svg").values()))


def test_saved_tables_keep_every_share_that_is_shown():
    frame = patients()
    sheets = [table_of(text) for text in saved(pyncc2.describe(frame).to_html(), "csv").values()]
    one, gaps = (
        next(pd.DataFrame(rows[1:], columns=rows[0]) for rows in sheets if rows[0][:3] == start)
        for start in (["feature", "value", "all"], ["feature", "gaps", "in no"])
    )
    ill = frame[frame.outcome == "yes"]
    line = one.set_index(["feature", "value"]).loc["sign", "present"]
    assert int(line["yes"]) == (ill.sign == "present").sum()
    assert float(line["yes share"]) == pytest.approx((ill.sign.dropna() == "present").mean())
    share = gaps.set_index("feature").loc["echo", "in yes share"]
    assert float(share) == pytest.approx(ill.echo.isna().mean())
