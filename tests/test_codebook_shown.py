"""What readers see of a codebook: its labels, units and meanings, and the calculator's limits."""

import base64
import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from matplotlib.figure import Figure
from test_calculator import browser, figures, opened  # noqa: F401
from test_printed_model import interacting
from written import Report

import pyncc2
from pyncc2._reports.html import charts

WORDS = {
    "bili_x": {"label": "Bilirubin", "unit": "mg/dL"},
    "share_x": {"label": "Saturation", "unit": "%"},
    "bare_x": {"label": "Ejection fraction", "unit": "%"},
    "grade_x": {"label": "Grade", "values": "1=low; 2=middling; 3=high; 9=lost", "missing": "9"},
    "sign_x": {"label": "Ascites", "values": "0=dry; 1=wet"},
    "site_x": {"label": "Hospital", "values": "e_x=Eastside; n_x=Northside; w_x=Westside"},
    "dead_x": {"label": "Death in five years", "values": "0=survived; 1=died"},
}
"""Every name, and every code that is no number, ends in _x, so that a test can look for them."""


def patients(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < 0.4).astype(int)
    frame = pd.DataFrame(
        {
            "bili_x": rng.normal(5 + 1.4 * y).round(2),
            "share_x": [f"{x:.1f}%" for x in rng.normal(40 - 6 * y, 5)],
            "bare_x": rng.normal(55 - 8 * y, 6).round(),
            "grade_x": 1 + rng.binomial(2, 0.25 + 0.4 * y),
            "sign_x": (rng.random(n_rows) < 0.2 + 0.45 * y).astype(float),
            "site_x": np.where(
                y & (rng.random(n_rows) < 0.1), "w_x", rng.choice(["e_x", "n_x"], n_rows)
            ),
            "dead_x": y,
        }
    )
    frame.loc[rng.random(n_rows) < 0.05 + 0.4 * y, "bili_x"] = np.nan
    frame.loc[rng.random(n_rows) < 0.2, "sign_x"] = np.nan
    return frame


def write_codebook(frame, words):
    *features, target = frame
    roles = dict.fromkeys(features, "feature") | {target: "class"}
    lines = [{"name": name, "role": role} | words.get(name, {}) for name, role in roles.items()]
    pd.DataFrame(lines).to_csv("cb.csv", index=False)


@pytest.fixture
def table(here):
    frame, new = patients(), patients(40, seed=1)
    new.loc[0, "bili_x"] = 11.5  # beyond the training values
    new.loc[1, ["bili_x", "share_x", "bare_x", "sign_x", "site_x"]] = 2.5, "48%", 66, 0, "w_x"
    frame.to_csv("t.csv", index=False)
    new.to_csv("new.csv", index=False)
    write_codebook(frame, WORDS)
    return frame


@pytest.fixture
def report(cli, monkeypatch):
    """Return a function that runs a command with the codebook, and reads what it wrote."""
    drawn, savefig = [], Figure.savefig

    def keep(figure, *arguments, **options):
        drawn.append(figure)
        return savefig(figure, *arguments, **options)

    def run(line):
        drawn.clear()
        codebook = "" if "m.json" in line else "--codebook cb.csv"
        return Report(cli(f"{line} {codebook} --html").out, drawn)

    monkeypatch.setattr(Figure, "savefig", keep)
    return run


def saved(found, ending):
    links = (a for a in found.page.iter("a") if a.get("download").endswith(ending))
    return [base64.b64decode(a.get("href").partition(",")[2]).decode("utf-8-sig") for a in links]


def drawn_texts(found):
    """Return every text of a page's charts, as the SVG files have it."""
    images = map(ElementTree.fromstring, saved(found, ".svg"))
    return [text.text.strip() for image in images for text in image.findall(".//{*}text")]


def section(found, title):
    """Return the words of the page's section whose heading starts so."""
    words, is_inside = [], False
    for element in found.page.find("body"):
        is_inside = element.text.startswith(title) if element.tag == "h2" else is_inside
        if is_inside:
            words += element.itertext()
    assert words
    return " ".join(" ".join(words).split())


def without_prose(document):
    if isinstance(document, dict):
        prose = ("sentences", "notices")
        return {k: len(v) if k in prose else without_prose(v) for k, v in document.items()}
    return list(map(without_prose, document)) if isinstance(document, list) else document


ALL = "--classifier evidence --classifier logistic"
COMMANDS = [
    "cv t.csv --runs 1 --folds 3 --by site_x --gamma 2",
    "test t.csv new.csv --threshold 0.3 --by grade_x --gap-as-value bili_x",
    "predict t.csv new.csv",
    "describe t.csv",
    f"describe t.csv {ALL} --cost 1=2",
    "explain t.csv new.csv --resamples 0 --gamma 3 --cost 1=2 --s 4",
    f"explain t.csv new.csv --resamples 0 {ALL} --gamma 2",
    "mar-sensitivity t.csv --runs 1 --folds 3",
]


@pytest.mark.parametrize("line", [*COMMANDS, "calculator t.csv -o c.html --force"])
def test_the_json_is_the_same_but_for_its_sentences(line, table, cli):
    labelled = cli.json(f"{line} --codebook cb.csv")
    write_codebook(table, {})
    bare = cli.json(f"{line} --codebook cb.csv")
    bare["notices"] = [text for text in bare["notices"] if "fill in its labels" not in text]
    assert without_prose(labelled) == without_prose(bare)


def test_the_predictions_file_keeps_the_tables_own_names(table, report):
    labelled = report("predict t.csv new.csv").file(r"Predictions_.*\.csv")
    write_codebook(table, {})
    assert labelled == report("predict t.csv new.csv").file(r"Predictions_.*\.csv")


@pytest.mark.parametrize("line", COMMANDS)
def test_charts_have_no_name_or_code_of_the_table_and_a_key_has_them_all(line, table, report):
    found = report(line)
    titles = [chart.title for chart in found.charts]
    assert not re.findall(
        r"\w+_x|(?:of|is) [01]\b|P\([01]\)", " ".join(drawn_texts(found) + titles)
    )
    for medium in "text", "page":
        key = found.table(medium, "shown as")
        assert dict(zip(key.column("column"), key.column("shown as"), strict=True)) == {
            name: words["label"] for name, words in WORDS.items()
        }
        assert key.row("Ascites")["codes"] == "0 = dry; 1 = wet"
    assert re.search("Predicted: +Death in five years\n +0 = survived, 1 = died\n", found.console)


@pytest.mark.parametrize("medium", ["text", "page", "saved"])
def test_table_one_has_each_figure_under_its_label_unit_and_meaning(medium, table, report):
    found = report("describe t.csv")
    for title, rows in {
        "survived": table[table.dead_x == 0],
        "died": table[table.dead_x == 1],
    }.items():
        expected = {
            ("Bilirubin", "median (quartiles), mg/dL"): rows.bili_x.median(),
            ("Saturation", "median (quartiles)"): rows.share_x.str[:-1].astype(float).median()
            / 100,
            ("Ejection fraction", "median (quartiles), %"): rows.bare_x.median(),
            ("Ascites", "wet"): (rows.sign_x == 1).sum(),
            ("Ascites", "dry"): (rows.sign_x == 0).sum(),
            ("Hospital", "Northside"): (rows.site_x == "n_x").sum(),
        }
        shown = found.table(medium, "feature", "all")
        shown.check({label: {title: figure} for label, figure in expected.items()})
    words = section(found, "Table 1: the features by Death in five years")
    assert words.endswith("Grade: 1 = low; 2 = middling; 3 = high.")


def test_a_validation_names_the_outcome_the_classes_and_the_subgroups(table, report):
    found = report(
        "test t.csv new.csv --threshold 0.3 --by grade_x --gap-as-value bili_x --gamma 2"
    )
    methods, new = section(found, "Methods"), pd.read_csv("new.csv")
    assert "The outcome to predict was 'Death in five years'." in methods
    assert f"{table.dead_x.sum()} 'died'" in methods
    assert "For 'Bilirubin', being missing" in methods
    assert "_x" not in methods
    cohorts = found.table("page", "feature", "testing")
    cohorts.check({("Death in five years", "died"): {"testing": new.dead_x.sum()}})
    high = new[new.grade_x == 3]
    by_grade = found.table("console", "evidence by Grade")
    by_grade.check({"high": {"rows": len(high), "died": high.dead_x.sum()}})
    assert found.chart("Calibration").labels[0] == "predicted probability of died"
    assert set(found.chart("Forest plot: AUC by Grade").rows()) >= {"middling", "all rows"}
    assert found.chart("Missing values").rows()["Ascites"][0] == [table.sign_x.isna().mean()]


def test_the_printed_model_has_the_same_figures_under_the_codebooks_words(table, report):
    found = report(f"describe t.csv {ALL}")
    write_codebook(table, {})
    plain = report(f"describe t.csv {ALL}")
    for own, shown in {"bili_x": "Bilirubin (mg/dL)", "bare_x": "Ejection fraction (%)"}.items():
        assert found.table("page", shown).rows == plain.table("page", own).rows
        assert found.chart(shown).labels[0] == shown
        assert found.chart(shown).axes.get_xlim() == plain.chart(own).axes.get_xlim()
    assert (
        found.table("page", "Ascites").row("wet")["points"]
        == plain.table("page", "sign_x").rows[1][2]
    )
    assert "Grade: 1 = low;" in section(found, "Points chart (evidence): Death in five years")
    ratios, own = (
        found.table("page", "odds of died to survived"),
        plain.table("page", "odds of 1 to 0"),
    )
    assert [row[2:] for row in ratios.rows] == [row[2:] for row in own.rows]
    assert {tuple(row[:2]) for row in ratios.rows} >= {
        ("Bilirubin", "per 1 mg/dL"),
        ("Saturation", "per 1%"),
        ("Ejection fraction", "per 1 %"),
        ("Ascites", "wet against dry"),
    }
    assert "--gap-as-value bili_x" in " ".join(found.console.split())


def test_the_nomogram_keeps_long_labels_and_their_units(table, report):
    start = "Concentration of bilirubin in the"
    words = {
        "bili_x": {"label": f"{start} serum (mg/dL)", "unit": "mg/dL"},
        "bare_x": {"label": f"{start} urine", "unit": "mg/L"},
    }
    write_codebook(table, WORDS | words)
    found = report("describe t.csv")
    drawn = " ".join(drawn_texts(found))
    for text in f"{start} serum (mg/dL) ", f"{start} urine (mg/L)", "wet", "P(died)":
        assert text in drawn
    assert "(mg/dL) (mg/dL)" not in drawn
    assert "Grade: 1 = low;" in section(found, "Nomogram")
    shortened = found.table("console", "rank").column("feature")
    assert {"Concentratio...rum (mg/dL)", "Concentratio...rine (mg/L)"} <= set(shortened)


def test_a_pairs_map_and_table_have_both_labels(here, report):
    frame = pd.DataFrame(interacting(0, 1000))
    frame.to_csv("t.csv", index=False)
    write_codebook(frame, {name: {"label": name.upper(), "unit": "u"} for name in list(frame)[:-1]})
    found = report("describe t.csv --classifier evidence")
    maps = [chart for chart in found.charts if " with " in chart.title]
    assert maps
    for chart in maps:
        assert all(re.fullmatch(r"[A-Z]+\d? \(u\)", label) for label in chart.labels)
    assert re.search(r"[A-Z]\d? \(u\) \(down\) by [A-Z]+\d? \(u\)", found.text)


@pytest.mark.parametrize("options", ["--gamma 3 --cost 1=2 --s 4", f"{ALL} --gamma 2"])
def test_a_saved_model_explains_in_the_codebooks_words(options, table, cli, report):
    cli(f"fit t.csv --codebook cb.csv -o m.json {options}")
    Path("cb.csv").unlink()
    found = report("explain m.json new.csv")
    said = [item.text for item in found.page.find("body").iterfind("section//li")]
    assert not [text for text in said if "_x" in text and not text.startswith("Caution")]
    for pattern in (
        r"Bilirubin = 11\.5 mg/dL lies beyond",
        r"Saturation = 48%",
        r"Ejection fraction = 66 %",
        r"Grade = 3 \[high\]",
        r"Ascites = wet",
        r"Measuring Bilirubin could.* mg/dL (gives|leaves) (died|survived)",
    ):
        assert re.search(pattern, "\n".join(said)), pattern
    assert all(re.search("died|survived", title.text) for title in found.page.iter("h3"))


def test_an_explanation_is_the_same_word_for_word_but_for_the_codebooks(table, cli):
    """With codes that no sentence has otherwise, putting the codes back gives the plain text."""
    words = {name: {"label": name.upper()} for name in table}
    words["site_x"]["values"] = "e_x=E_X; n_x=N_X; w_x=W_X"
    words["dead_x"]["values"] = "alive_x=ALIVE_X; gone_x=GONE_X"
    table.assign(dead_x=np.where(table.dead_x, "gone_x", "alive_x")).to_csv("t.csv", index=False)
    pd.read_csv("new.csv").iloc[:, :-1].to_csv("new.csv", index=False)
    line = f"explain t.csv new.csv --resamples 0 --codebook cb.csv {ALL} --s 4 --cost gone_x=2"

    def said(given):
        write_codebook(table, given)
        rows = [
            row for more in ("", "--gamma 3") for row in cli.json(f"{line} {more}")["explanations"]
        ]
        parts = [part for row in rows for part in (row, *row["accounts"].values())]
        return "\n".join(s for part in parts for s in part["sentences"] if "Caution" not in s)

    plain = said({})
    assert "no training row of alive_x has site_x = w_x" in plain
    assert said(words) == re.sub(r"\w+_x", lambda name: name[0].upper(), plain)


def test_the_library_gives_own_names_and_shows_labels(table):
    source = pyncc2.read_table("t.csv", codebook="cb.csv")
    description, rows = pyncc2.describe(source), pyncc2.explain(source, "new.csv", resamples=0)
    assert "bili_x" in description.importance
    assert "Bilirubin (mg/dL)" in description._repr_html_()
    assert (rows[0].nbc, rows[0].evidence[0].feature[-2:]) in [("0", "_x"), ("1", "_x")]
    assert re.search(r"\{(died|survived)", rows._repr_html_())


def meanings_in_table_one(report, source="t.csv"):
    rows = report(f"describe {source}").table("page", "feature", "all").rows[1:]
    return {value: int(count.split()[0]) for _, value, count, *_ in rows}


@pytest.mark.parametrize(
    ("cells", "values", "expected"),
    [
        (("0.0", "1.0"), "0=dry; 1=wet", ("dry", "wet")),
        (("0", "1"), "0.0=dry; 1.0=wet", ("dry", "wet")),
        (("no", "yes"), "0=dry; 1=wet", ("dry", "wet")),
        (("0", "1"), "No=dry; Yes=wet", ("dry", "wet")),
        (("0.5", "2"), "0.50=dry; 2=wet", ("dry", "wet")),
        (("1", "2"), "1=dry", ("dry", "2")),
        (("0", "1"), "yes=other; 1=wet", ("0", "wet")),
        (("no", "yes"), "0=yes; 1=no", ("no", "yes")),
        (("no", "yes"), "1=no; 2=yes", ("no", "yes")),
        (("0", "1"), "0=yes; 1=no", ("yes", "no")),
        (("a", "b"), "a=same; b=same", ("same [a]", "same [b]")),
        (("a", "b"), "a=b", ("b [a]", "b")),
        (("a", "b"), "a=b; b=a", ("b", "a")),
        (("a", "b"), "a=(missing)", ("(missing) [a]", "b")),
    ],
)
def test_each_code_finds_its_own_meaning(cells, values, expected, here, report):
    frame = pd.DataFrame({"x": np.repeat(cells, [25, 15]), "y": ["p", "q"] * 20})
    frame.to_csv("t.csv", index=False)
    write_codebook(frame, {"x": {"values": values}})
    assert meanings_in_table_one(report) == dict(zip(expected, [25, 15], strict=True))


def test_a_code_finds_the_label_that_a_statistics_file_gives_it(here, report):
    frame = pd.DataFrame({"x": np.repeat([1.0, 2.0], [25, 15]), "y": ["p", "q"] * 20})
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels={"x": {1: "sev", 2: "mld"}})
    write_codebook(frame, {"x": {"values": "1=severe; 2=mild"}})
    assert meanings_in_table_one(report, "t.sav") == {"severe": 25, "mild": 15}


@pytest.mark.parametrize("line", COMMANDS)
def test_equal_labels_and_meanings_merge_nothing(line, table, report):
    words = {name: {"label": "Same", "values": "0=same; 1=same"} for name in table}
    words["site_x"] = {"label": "Same [bili_x]", "values": "e_x=same; n_x=same"}
    write_codebook(table, words)
    found = report(line)
    names = found.table("page", "shown as").column("shown as")
    write_codebook(table, {})
    plain = report(line)

    def sizes(page):
        tables = [t for t in page.iter("table") if t.get("class") != "facts"]
        return [len(list(t.iter("tr"))) for t in tables if t.findtext(".//th") != "shown as"]

    assert len(set(names)) == len(table.columns)
    assert sizes(found.page) == sizes(plain.page)
    assert list(
        map(len, (c.axes.get_children() for c in found.charts if "Nomo" not in c.title))
    ) == list(map(len, (c.axes.get_children() for c in plain.charts if "Nomo" not in c.title)))


MARKUP = "</script><script>alert(1)</script>"
HOSTILE = {
    "bili_x": {"label": "=SUM(A1)", "unit": "$x$ \\b{0}"},
    "share_x": {"label": "very long " * 300, "unit": "% " + "u" * 500},
    "bare_x": {"label": "\x1b[31mred\x07\u202e", "unit": "\x1b[2J", "high": "200"},
    "grade_x": {"label": "{braces} {0} %s", "values": f"1=@cmd; 2={MARKUP}; 3=\x1b[1m"},
    "sign_x": {"label": MARKUP, "values": "0=$\\frac$; 1=+1+1"},
    "site_x": {"label": "_$\\alpha$", "values": "e_x={}; n_x=-2+3; w_x=" + "w" * 2000},
    "dead_x": {"label": f"{MARKUP}\x1b$title", "values": "0=$\\b$\x1b{positive}; 1==1+1<b>"},
}


@pytest.mark.parametrize("line", COMMANDS)
def test_a_codebooks_text_stays_text(line, table, report):
    write_codebook(table, HOSTILE)
    found = report(line)
    drawn, tables = drawn_texts(found), saved(found, ".csv")
    for text in found.console, found.text, found.file(r".*\.html"), *drawn, *tables:
        assert not re.search("[\x1b\x07\u202e]", text)
    assert found.page.find(".//script") is None
    key = found.table("page", "shown as")
    assert {MARKUP, "=SUM(A1)", "{braces} {0} %s"} <= set(key.column("shown as"))
    cells = [cell for text in tables for row in csv.reader(io.StringIO(text)) for cell in row]
    assert "'=SUM(A1)" in cells
    assert not [cell for cell in cells if re.match(r"[=@]|[-+]\d\+", cell)]
    assert max(map(len, drawn), default=0) < 100
    if line == "describe t.csv":
        assert {"=SUM(A1) ($x$ \\b{0})", "$\\frac$", "_$\\alpha$"} <= set(drawn)


def test_a_very_long_label_and_unit_leave_a_curve_its_room(table, report):
    write_codebook(table, HOSTILE)
    chart = report("describe t.csv --classifier evidence").chart("very long")
    assert chart.axes.get_position().width * charts.NARROW > 3


def test_the_calculator_speaks_the_codebooks_words_and_gives_the_same_risk(table, opened, cli):  # noqa: F811
    cli("fit t.csv --codebook cb.csv -o m.json --classifier logistic --cost 1=2")
    page = opened("m.json")
    assert page.title() == "Calculator: Death in five years"
    assert page.text_content("#hint-3").startswith("1 = low; 2 = middling; 3 = high. Seen")
    page.get_by_label("Bilirubin (mg/dL)").fill("7")
    page.get_by_label("Saturation (%)").fill("33")
    page.get_by_label("Ejection fraction (%)").fill("45")
    page.get_by_label("Ascites").select_option(label="wet")
    Path("new.csv").write_text("bili_x,share_x,bare_x,grade_x,sign_x,site_x\n7,33%,45,,1,\n")
    (row,) = cli.json("predict m.json new.csv")["predictions"]
    assert figures(page, "#risk") == pytest.approx([row["logistic"]["scores"][1]], abs=1e-9)
    assert page.text_content("#risk").startswith("Probability of Death in five years = died:")
    assert page.text_content("#decision b") == "died"
    assert "Ascites: wet" in page.text_content("#terms")
    assert "2 for died" in page.inner_text("main")
    assert "_x" not in page.inner_text("main")


def test_the_calculator_gives_no_answer_outside_the_limits(table, opened):  # noqa: F811
    limits = {
        "bili_x": {"low": "0.1", "high": "20"},
        "share_x": {"low": "7", "high": "57", "unit": "fraction"},
        "bare_x": {"high": "100"},
        "grade_x": {"low": "1"},
    }
    write_codebook(table, {name: WORDS[name] | limits.get(name, {}) for name in WORDS})
    page = opened("t.csv --codebook cb.csv --classifier logistic --no-validation")
    page.get_by_label("Ascites").select_option(label="wet")
    cases = {
        "Bilirubin (mg/dL)": (
            "from 0.1 to 20 mg/dL",
            "0.1 0,1 20 2e1 5 <5 >5 <20 >0.1 ≤0.1 <=0.1 >=20 ≥20 20+",
            "0 0.0999 -3 \u22123 20,01 20.0000001 1e2 <0.1 >20 <25 >0 21+",
        ),
        "Saturation (%)": ("from 7 to 57 %", "7 7% 57 57% 30", "0.3 6.99 57.01% >57% <7"),
        "Ejection fraction (%)": ("at most 100 %", "100 -5 0.5", "101 >100"),
        "Grade": ("at least 1", "1 3 99", "0 <1"),
    }
    for place, (label, (words, allowed, refused)) in enumerate(cases.items()):
        field = page.get_by_label(label, exact=True)
        for text in (*refused.split(), *allowed.split()):
            field.fill("")
            field.press_sequentially(text)
            field.press("Enter")
            if (far := page.get_by_role("button", name="It is right")).count():
                far.click()
            remark, is_refused = page.text_content(f"#remark-{place}"), text in refused.split()
            assert (remark == f"Not possible: it must be {words}.") == is_refused, text
            assert (figures(page, "main") == []) == is_refused, text
            assert field.get_attribute("aria-invalid") == json.dumps(is_refused)


def test_a_declared_label_outside_the_limits_gets_no_answer(opened, write):  # noqa: F811
    rows = "1,p\n2,q\n1,p\n2,p\n3,q\n" * 6
    write("t.arff", f"@relation t\n@attribute x {{1,2,3,9}}\n@attribute y {{p,q}}\n@data\n{rows}")
    write_codebook(["x", "y"], {"x": {"low": "1", "high": "3"}})
    page = opened("t.arff --codebook cb.csv")
    for label in "1", "3", "9":
        page.get_by_label("x", exact=True).select_option(label=label)
        assert len(figures(page, "#risk")) == (label != "9")
    assert page.text_content("#remark-0") == "Not possible: it must be from 1 to 3."


def test_the_calculator_keeps_a_codebooks_text_as_text(table, opened):  # noqa: F811
    write_codebook(table, HOSTILE)
    page = opened("t.csv --codebook cb.csv --classifier logistic --folds 2")
    page.get_by_label(MARKUP).select_option(label="$\\frac$")
    assert f"{MARKUP}: $\\frac$" in page.text_content("#terms")
    assert "= =1+1<b>:" in page.text_content("#risk")
    page.fill("#field-2", "201")
    page.keyboard.press("Enter")
    assert page.text_content("#remark-2") == "Not possible: it must be at most 200 \\x1b[2J."
    assert page.title() == f"Calculator: {MARKUP}\\x1b$title"
    assert page.locator("script").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
