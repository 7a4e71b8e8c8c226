"""The calculator, used as a colleague would: by typing into its form in a browser."""

import itertools
import json
import re
import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import studies
from test_describe import csv, patients
from test_printed_model import Toy, interacting, rows_of, temper

import pyncc2
from pyncc2._learning.classifiers.registry import REGISTRY

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, cli, here):
    """Return a function that makes a calculator, and opens it on a phone that is offline."""
    context = browser.new_context(viewport={"width": 360, "height": 640}, offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)  # where a breach of the security policy is told
    page.on("request", lambda request: request.url.endswith("c.html") or faults.append(request))

    def open_calculator(line):
        cli(f"calculator {line} -o c.html --force")
        page.goto((here / "c.html").as_uri())
        return page

    yield open_calculator
    assert not faults
    assert context.storage_state() == {"cookies": [], "origins": []}
    context.close()


def type_in(page, row):
    """Go through the form with the keyboard alone, writing decimal commas."""
    names = page.locator("label").all_text_contents()
    page.focus("#field-0")
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Tab")
    for name in names:
        cell = row.get(name)
        if isinstance(cell, str):
            page.select_option(":focus", label=cell)
        elif page.evaluate("document.activeElement.tagName") == "SELECT":
            page.keyboard.press("Home")
        elif cell is None or cell != cell:
            page.keyboard.press("Delete")  # Tab has selected what the field held
        else:
            page.keyboard.insert_text(repr(cell).replace(".", ","))
        page.keyboard.press("Tab")
    while (far := page.get_by_role("button", name="It is right")).count():
        far.first.click()


def figures(page, where):
    return page.locator(f"{where} data").evaluate_all("all => all.map(data => +data.value)")


def awkward_rows(table, cuts, n_rows):
    """Return rows in which a third of the cells are gaps, and many numbers lie on a cut."""
    rng, rows = np.random.default_rng(0), rows_of(table)[:n_rows]
    for row in rows:
        for name in list(row)[1:-1]:
            if rng.random() < 0.3:
                row[name] = None
            elif cuts.get(name) and rng.random() < 0.5:
                row[name] = float(rng.choice(cuts[name]))
    rows[-1] = rows_of(table)[n_rows]
    rows[0] |= {next(iter(table)): 7.5}  # beyond the training values
    return [row for row in rows if any(v is not None and v == v for v in list(row.values())[:-1])]


def cuts_on(page):
    model = json.loads(page.text_content("#model"))
    axes = (axis for term in model["terms"] for axis in term["axes"])
    return {model["fields"][axis["field"]]["name"]: axis["cuts"] for axis in axes}


CASES = [
    ("nbc", "--threshold 0.3 --gap-as-value x0", 2),
    ("nbc", "--gamma 3 --prevalence ill=0.1", 3),
    ("nbc", "--nonmar all.txt", 2),
    ("evidence", "--gap-as-value x1 --cost ill=3", 3),
    ("evidence", "--gamma 2 --prevalence ill=0.1 --threshold 0.1", 2),
    ("evidence", "--nonmar all.txt", 2),
    ("logistic", "--gap-as-value x0 --gamma 4", 3),
    ("logistic", "--nonmar all.txt --threshold 0.4", 2),
]


@pytest.mark.parametrize(("name", "options", "n_classes"), CASES)
def test_the_page_gives_pythons_answers(name, options, n_classes, opened, cli, write, here):
    classes = ("ill", "well", "odd")[:n_classes]
    table = interacting(0, 2500 if (name, n_classes) == ("evidence", 2) else 300, classes)
    is_ill = np.array(table["y"]) == "ill"
    for feature in "x0", "x1":  # naive Bayes finds nothing in interactions
        table[feature] = (table[feature] + is_ill).round(2).tolist()
    table["x1"] = np.where(is_ill & (np.arange(len(is_ill)) % 2 == 0), np.nan, table["x1"]).tolist()
    idle = np.where(np.arange(len(is_ill)) % 3, np.arange(len(is_ill)) // 3 % 7 / 2, np.nan)
    table = {"x0": table.pop("x0"), "idle": idle.tolist(), **table}  # it has gaps and no cut
    write("t.csv", csv(**table))
    write("all.txt", "nonmar\n")
    cli(f"fit t.csv -o m.json --classifier {name} --positive ill --no-validation {options}")
    if name == "evidence":
        temper(here / "m.json")
    page = opened("m.json")
    rows = awkward_rows(table, cuts_on(page), 8)
    write("new.csv", csv(**{key: [row[key] for row in rows] for key in table}))
    found = cli.json("predict m.json new.csv")
    c, widths = found["classes"].index("ill"), []
    for row, answer in zip(rows, found["predictions"], strict=True):
        type_in(page, row)
        if page.text_content("#prompt").startswith("Fill in"):
            continue
        risks = answer["posterior"] if name == "nbc" else answer[name]["scores"]
        assert figures(page, "#risk") == pytest.approx([risks[c]], abs=1e-9)
        label = answer["nbc"] if name == "nbc" else answer[name]["class"]
        decision = page.text_content("#decision")
        assert re.search(rf": none yet$|(: {label}(, if .*)?|it is {label}\.)$", decision)
        if "ranges" in answer:
            ends = [answer["ranges"][name][end][c] for end in ("lower", "upper")]
            if shown := figures(page, "#range"):
                assert shown == pytest.approx(ends, abs=1e-9)
            else:  # its two ends would read the same
                assert ends[1] - ends[0] < 0.001
            widths.append(ends[1] - ends[0])
    assert (max(widths, default=0) > 0.01) == ("--gamma" in options or "--nonmar" in options)


def test_terms_and_measurements_are_those_of_explain(opened, cli, write):
    write("t.csv", csv(**patients()))
    write("new.csv", "level,colour,swab,a,b,noise\n,green,,a1,,0.5\n")
    page = opened("t.csv --classifier evidence")
    type_in(page, {"colour": "green", "a": "a1", "noise": 0.5})
    (row,) = pyncc2.explain("t.csv", "new.csv", classifiers=["evidence"])
    account = row.accounts["evidence"]
    sign = 1 if account.label == "ill" else -1
    points = [sign * term.log_odds * 10 / np.log(2) for term in account.contributions]
    assert figures(page, "#terms") == pytest.approx(points, abs=1e-9)
    named = page.locator("#measurements td:first-child").all_text_contents()
    assert named == [prospect.feature for prospect in account.prospects]
    ends = [
        sorted((1 - sign) / 2 + sign * end for end in (p.low, p.high)) for p in account.prospects
    ]
    assert figures(page, "#measurements") == pytest.approx(np.ravel(ends), abs=1e-9)


def test_tempered_terms_and_measurements_are_those_of_explain(opened, cli, write, here):
    write("t.csv", csv(**interacting(0, 1000)))
    cli("fit t.csv -o m.json --classifier evidence")
    temper(here / "m.json")
    row = {"x0": 1.5, "count": 3, "a": "a1", "b": "b0"}
    write("new.csv", "x0,x1,x2,count,a,b,c\n1.5,,,3,a1,b0,\n")
    page = opened("m.json")
    type_in(page, row)
    account = pyncc2.explain(pyncc2.load_model("m.json"), "new.csv")[0].accounts["evidence"]
    assert any("each term counts 0." in sentence for sentence in account.sentences)
    points = [abs(term.log_odds) * 10 / np.log(2) for term in account.contributions]
    assert np.abs(figures(page, "#terms")) == pytest.approx(points, abs=1e-9)
    widths = np.diff(np.reshape(figures(page, "#measurements"), (-1, 2))).ravel()
    assert widths == pytest.approx([p.high - p.low for p in account.prospects], abs=1e-9)


def test_a_weightless_feature_is_asked_for_only_if_its_gaps_are_in_doubt(opened, write):
    y = np.arange(600) % 2
    idle = np.array(["p", "q", None])[np.arange(600) // 2 % 3]
    level = np.random.default_rng(0).normal(y).round(2)
    write("t.csv", csv(level=level, idle=idle, y=np.where(y, "yes", "no")))
    assert opened("t.csv --classifier evidence").locator("label").all_text_contents() == ["level"]
    page = opened("t.csv --classifier evidence --gamma 2")
    assert page.text_content("#hint-1") == "It bears only on the range."


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_points_chart_of_15_features_prints_on_two_pages(n_classes, browser, cli, write, here):
    rng = np.random.default_rng(0)
    x = rng.normal(0, 100, (15, 3000)).round()
    pairs = (x[:3] * x[3:6]).sum(axis=0) / 1e4 if n_classes == 2 else 0
    score = x.sum(axis=0) / 250 + pairs + rng.logistic(size=3000)
    y = np.digitize(score, [-1, 1][: n_classes - 1])
    columns = {f"measurement_{j}": column.tolist() for j, column in enumerate(x)}
    write("t.csv", csv(**columns, y=np.array(["low", "mid", "high"])[y]))
    found = cli.json("describe t.csv --classifier evidence --html")["evidence"]
    assert (len(found["curves"]), len(found["joint"])) == (15, 3 if n_classes == 2 else 0)
    page = browser.new_page()
    page.goto((here / "Results_DESCRIBE_t.html").as_uri())
    page.evaluate(
        """() => {
            const first = document.querySelector("h2.new-page");
            const last = document.querySelector("details.dense");
            while (first.previousElementSibling) first.previousElementSibling.remove();
            while (last.nextElementSibling) last.nextElementSibling.remove();
        }"""
    )
    assert page.locator("details.dense table").count() > 15
    printed = page.pdf(format="A4", margin=dict.fromkeys(["top", "right", "bottom", "left"], "1cm"))
    page.close()
    assert len(re.findall(rb"/Type\s*/Page\b", printed)) == 2


def test_a_limit_is_shown_and_read_as_in_the_table(opened, write):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    crp = rng.lognormal(2 + y, 0.5).round(1)
    write("t.csv", csv(crp=np.where(crp < 5, "<5", crp.astype(str)), y=np.where(y, "yes", "no")))
    page = opened("t.csv --classifier logistic --no-validation")
    assert "Seen: 5 to" in page.text_content("#hint-0")
    page.get_by_label("crp").fill("<5")
    page.keyboard.press("Enter")
    write("new.csv", "crp\n<5\n")
    found = pyncc2.predict("t.csv", "new.csv", classifiers=["logistic"]).predictions["logistic"]
    assert figures(page, "#risk") == pytest.approx([found.scores[0, 1]], abs=1e-12)
    assert page.text_content("#caution") == ""


def test_a_field_has_its_variable_label_as_text(opened, cli):
    y = np.arange(60) % 2
    rows = pd.DataFrame({"crp": np.arange(60) % 7 + 5.5 * y, "y": y})
    pyreadstat.write_sav(rows, "t.sav", column_labels=["CRP <b>(mg/L)</b>", None])
    cli("fit t.sav -o m.json")
    assert opened("m.json").text_content("#hint-0").startswith("CRP <b>(mg/L)</b>. Seen")


def test_no_answer_without_a_value_or_with_one_that_cannot_be_read(opened, write):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    cells = (rng.normal(5000 + 2000 * y, 800).round(), rng.normal(20 + 10 * y, 4).round(1))
    write(
        "t.csv", csv(cells=cells[0], share=[f"{x}%" for x in cells[1]], y=np.where(y, "yes", "no"))
    )
    page = opened("t.csv --classifier logistic --no-validation")

    def shown(label, text):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")
        return figures(page, "#risk"), page.text_content("#caution") + page.text_content("#prompt")

    assert shown("cells", " ") == ([], "Fill in at least one field.")
    for text in "high", "1,2,3", "5 000", "1e999", "0x10", "5,000", "5.000", "18%", "50", "<":
        assert shown("cells", text) == ([], "No answer until you check cells.")
    assert shown("cells", "5000")[1] == ""
    write("new.csv", "cells,share\n5000,27.5%\n")
    risk = pyncc2.predict("t.csv", "new.csv", classifiers=["logistic"]).to_json()
    risk = json.loads(risk)["predictions"][0]["logistic"]["scores"][1]
    for text in "27,5", "27.5 %", "27,500":
        assert shown("share (%)", text) == (pytest.approx([risk], abs=1e-9), "")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("name", ["nbc", "evidence", "tempered", "logistic", "valued"])
def test_a_decision_is_given_only_if_no_filling_of_the_empty_fields_changes_it(
    name, opened, cli, write, here
):
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=(5, 1500))
    score = 1.1 * (x[0] - 1) + 0.5 * (x[1] + x[2] - 2) + 1.2 * (x[3] - 1) * (x[4] - 1) - 1
    y = np.where(score + rng.logistic(size=1500) > 0, "yes", "no")
    names, values = ["n", "a", "b", "c", "d"], [[0, 1, 2], *[["p", "q", "r"]] * 4]
    table = {key: np.array(of)[codes] for key, of, codes in zip(names, values, x, strict=True)}
    options = "--threshold 0.3 --as-is --no-validation"
    if name == "valued":
        options += " --gap-as-value a --gap-as-value b"
        table |= {key: np.where(rng.random(1500) < 0.2, None, table[key]) for key in "ab"}
    write("t.csv", csv(**table, y=y))
    classifier = "evidence" if name in ("tempered", "valued") else name
    cli(f"fit t.csv -o m.json --classifier {classifier} {options}")
    if name == "tempered":
        temper(here / "m.json")
    every = pd.DataFrame(itertools.product(*([None, *of] for of in values)), columns=names)
    found = pyncc2.predict(pyncc2.load_model("m.json"), every).predictions[classifier]
    every = every.assign(risk=found.scores[:, 1], label=found.labels)

    page, kinds = opened("m.json"), set()
    for _, row in every.sample(40, random_state=0).iterrows():
        filled, empty = row[names].dropna(), [key for key in names if pd.isna(row[key])]
        type_in(page, filled.to_dict())
        if page.text_content("#prompt"):
            continue
        fillings = every[(every[filled.index] == filled).all(axis=1)]
        decision, advice = page.text_content("#decision b"), page.text_content("#empty")
        if name == "valued" and not advice.startswith("Empty:"):
            if advice.startswith("Fill in"):
                low, high = figures(page, "#empty")
                assert low - 1e-9 <= fillings.risk.min() <= fillings.risk.max() <= high + 1e-9
                proviso = page.text_content("#decision").partition(", if ")[2]
                assert {*empty} & {"a", "b"} == {*re.findall(r"\b[ab]\b", proviso)} != set()
            fillings = fillings[fillings[[*{*empty} & {"a", "b"}]].isna().all(axis=1)]
        if first := re.match(r"Measure (\w) first: ", advice):
            alone = fillings[fillings[empty].notna().sum(axis=1).eq(1) & fillings[first[1]].notna()]
            assert figures(page, "#empty") == pytest.approx([alone.risk.min(), alone.risk.max()])
            assert set(alone.label) - {row.label}
        elif "Together" in advice:
            low, high = figures(page, "#empty")
            assert low - 1e-9 <= fillings.risk.min() <= fillings.risk.max() <= high + 1e-9
            assert low <= 0.3 <= high
        else:
            assert set(fillings.label) == {decision}
        assert (decision == "none yet") == advice.startswith("Measure")
        kinds.add("alone" if first else "together" if "Together" in advice else advice[:6])
    assert kinds >= ({"Fill i", "Empty:"} if name == "valued" else {"alone", "together", "Empty:"})


def test_nobody_is_told_to_measure_a_field_whose_gap_is_evidence(opened):
    options = "--codebook clinic-codebook.csv --positive admitted --threshold 0.1 --no-validation"
    page = opened(f"clinic.xlsx --sheet Visits {options} --gap-as-value lactate")
    row = {"Age (years)": 62, "Diabetes": "no", "Pulse (beats/min)": 101}
    type_in(page, row)  # N-3, as docs/clinic.md has it
    assert page.text_content("#risk b") == "6.6%"
    assert page.text_content("#empty").startswith("Measure CRP first")
    type_in(page, row | {"CRP (mg/L)": 20})
    assert page.text_content("#decision").endswith("sent home, if Lactate was not measured")
    assert figures(page, "#empty")[1] > 0.1


def test_a_range_names_the_gaps_that_it_comes_from(opened, write):
    frame = studies.patients(400).drop(columns="sign")
    studies.saved(frame, "t.csv")
    page = opened("t.csv --gamma 4 --threshold 0.3 --no-validation")
    training = "what gaps in the training data may hide"
    for marker in np.arange(-1, 2, 0.25):
        type_in(page, {"marker": float(marker), "echo": 0.5})
        assert page.text_content("#range").endswith(training)
        if " or " in page.text_content("#decision b"):
            break
    assert "left open by gaps in the training data;" in page.text_content("#decision")
    type_in(page, {"marker": 0.5})
    assert page.text_content("#range").endswith("what the empty fields may hide")


def test_users_text_stays_text(opened, cli, write):
    markup = "</script><img src=x onerror=document.title='ran'><!--$style"
    write("t.csv", csv(**{markup: [markup, "b"] * 9, f"y{markup}": [markup, "__proto__"] * 9}))
    cli("fit t.csv -o m.json --title", markup, "--about", markup)
    page = opened("m.json")
    type_in(page, {markup: markup})
    assert f"{markup}: {markup}" in page.text_content("#terms")
    assert page.text_content("#decision b") == markup
    assert (page.title(), page.locator("img").count()) == (markup, 0)
    assert page.text_content("h1 + p") == markup


def test_a_classifier_in_one_file_gets_a_calculator(opened, write, monkeypatch):
    monkeypatch.setitem(REGISTRY, "toy", Toy)
    write("t.csv", csv(**patients()))
    page = opened("t.csv --classifier toy --positive well")
    type_in(page, {"level": 2, "colour": "blue"})
    assert figures(page, "#risk") == pytest.approx([6 / 7])


@pytest.mark.parametrize("name", ["nbc", "evidence", "logistic"])
def test_the_page_holds_no_training_value_and_is_the_librarys(name, cli, write, here):
    rng, y = np.random.default_rng(0), np.arange(14) % 2
    values = rng.normal(100 + 50 * y, 9).round(6).tolist()
    write("t.csv", csv(who=[f"P{k}-secret" for k in range(14)], x=values, y=np.where(y, "a", "b")))
    printed = cli.json(f"calculator t.csv --id who --classifier {name} -o c.html")
    page = (here / "c.html").read_text("utf-8")
    assert not [text for text in ["secret", str(here), *map(str, values)] if text in page]
    found = pyncc2.calculator(pyncc2.read_table("t.csv", id="who"), classifiers=name)
    assert (found.to_html(), found.classifier, found.fields) == (page, name, ("x",))
    assert json.loads(found.to_json()) | {"files": ["c.html"]} == printed


def test_refusals(cli, write, here):
    for options, words in [
        ("", "-o PAGE"),
        ("-o c.html --classifier gaussian", "can't be put in a calculator"),
        ("-o c.html --classifier nbc --classifier evidence", "one classifier"),
        ("-o c.html --classifier evidence --select-features", "no effect"),
        ("-o c.html --s 2", "--s"),
    ]:
        assert words in cli.refusal(f"calculator train.arff {options}", status=2)
    write("t.csv", csv(x=[1, 2, 3] * 4, y=["a"] * 6 + ["b"] * 6))
    assert "uses no feature" in cli.refusal("calculator t.csv -o c.html --classifier nbc")
    assert not (here / "c.html").exists()
    assert "--force" in cli.refusal("calculator train.arff -o test.arff")
    assert "reads that file" in cli.refusal("calculator train.arff -o train.arff --force")
