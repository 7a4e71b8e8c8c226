"""The report of a risk model is about that model, and fits a phone."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
import studies
from test_calculator import browser  # noqa: F401
from test_html import saved

import pyncc2
from pyncc2._reports import methods

QUICK = "--runs 2 --folds 3"
OF_SETS = r"NCC2|u65|[Cc]overage|ejection|eterminacy|[Ss]ets of|likelihood ratio\b"


@pytest.fixture
def table(here):
    frame = studies.patients()
    frame.insert(0, "ward", np.array(["east", "north", "west"])[np.arange(len(frame)) % 3])
    studies.saved(frame, "t.csv")
    studies.saved(studies.patients(seed=1).assign(ward="east"), "new.csv")
    return frame


def words_of_the_page(path):
    return unescape(
        re.sub(r'"data:[^"]*"|<style>.*</style>', "", path.read_text("utf-8"), flags=re.S)
    )


@pytest.mark.parametrize(
    ("line", "stem"),
    [
        (f"cv t.csv {QUICK} --by ward --gamma 2", "CV_t"),
        ("test t.csv new.csv", "new"),
        ("predict t.csv new.csv --gamma 2", "new"),
        ("describe t.csv", "DESCRIBE_t"),
    ],
)
def test_sets_and_nbcs_details_appear_only_if_asked_for(line, stem, table, cli, here):
    def shown(options):
        printed = cli(f"{line} --html --classifier evidence {options}").out
        return printed + words_of_the_page(here / f"Results_{stem}.html")

    assert not re.findall(OF_SETS, shown(""))
    for options in "--classifier nbc", "--s 2":
        assert re.findall(OF_SETS, shown(options))


def test_the_text_file_has_the_leader_first_and_jncc2s_sections_last(table, cli, here):
    cli(f"cv t.csv {QUICK} --threshold 0.2 --classifier evidence --classifier logistic --by ward")
    text = (here / "Results_CV_t.txt").read_text()
    ours, _, of_jncc2 = text.partition("Validation Method:")
    assert (
        ours.index("Evidence classifier, AUC") < ours.index("\nrivals") < ours.index("evidence by")
    )
    assert not re.findall(OF_SETS, ours)
    assert len(re.findall(r"^\S*logistic  ", ours, re.M)) == 1
    assert "logistic by ward" not in ours
    assert "Naive Bayesian Classifier\nACCURACY" in of_jncc2
    assert text.splitlines()[-1].startswith("NBC accuracy when NCC2 is imprecise")


def test_the_json_keeps_what_the_report_leaves_out(table, cli):
    line = f"cv t.csv {QUICK} --by ward --classifier evidence"
    assert cli.json(line) == cli.json(f"{line} --classifier nbc")


def test_a_plain_run_on_arff_keeps_its_layout_even_if_evidence_leads(cli, write, here):
    rng = np.random.default_rng(0)
    rows = "".join(f"{rng.normal():.3f},{rng.normal():.3f},{'ab'[k % 2]}\n" for k in range(40))
    header = "@relation r\n@attribute x real\n@attribute z real\n@attribute c {a,b}\n@data\n"
    printed = cli(f"cv {write('t.arff', header + rows)} {QUICK}").out
    text = (here / "Results_CV_t.txt").read_text()
    assert "Evidence classifier, AUC" in printed
    assert "u65" in printed
    assert text.index("Naive Bayesian Classifier") < text.index("Validation figures")
    assert "Every figure, side by side" in text


def test_a_table_with_no_figure_is_left_out(here, cli):
    studies.saved(studies.visits(12), "t.csv")
    printed = cli("cv t.csv --group patient --folds 12 --classifier evidence --html").out
    page = words_of_the_page(here / "Results_CV_t.html")
    for text in printed, page:
        assert "AUC by patient" not in text  # all of a patient's rows have one class
    frame = studies.patients(40).assign(bed=lambda rows: [f"b{k // 2}" for k in rows.index])
    studies.saved(frame, "t.csv")
    line = f"cv t.csv {QUICK} --class outcome --by bed --keep bed --classifier evidence --html"
    for text in cli(line).out, words_of_the_page(here / "Results_CV_t.html"):
        assert "No subgroup by bed has enough rows for a figure." in text
        assert not re.search("b19|Forest", text.partition("Methods")[0])


def test_the_methods_name_every_predictor_and_exclusion_and_put_the_leader_first(table):
    extra = {f"test_{k}": np.random.default_rng(k).normal(size=240).round(2) for k in range(30)}
    frame = table.assign(**extra, who=[f"P{k}" for k in range(240)], spare=np.nan)
    frame.loc[:4, "outcome"] = None
    ignored = list(extra)[:15]
    rows = pyncc2.read_table(frame, class_name="outcome", ignore=ignored, where=["ward!=west"])
    result = pyncc2.cross_validate(rows, runs=1, folds=3, classifiers=["evidence", "logistic"])
    text = methods.paragraph(result._result)

    def named(start):
        return set(re.findall("'(.*?)'", text.partition(start)[2].partition(". ")[0]))

    assert named("The candidate predictors were") == set(rows.features)
    assert named("We chose not to use") == set(ignored)
    assert named("We left out") == {"who", "spare"}
    assert "which excluded 80" in text
    assert "We excluded 4 rows with no known class" in text
    (rivals,) = [sentence for sentence in text.split(". ") if "ridge" in sentence]
    assert "; naive Bayes (NBC)" in text.partition("For comparison")[2].partition("Differences")[0]
    assert text.count("NBC") == 1
    assert text.index("The model was the evidence") < text.index("Performance") < text.index(rivals)


@pytest.mark.parametrize(("unknown", "could_change"), [(1, False), (150, True)])
def test_the_range_over_rows_without_a_class_is_on_the_console_only_if_it_matters(
    unknown, could_change, cli, here
):
    frame = studies.patients(400)
    frame.loc[: unknown - 1, "outcome"] = None
    outcome = cli(f"cv {studies.saved(frame, 't.csv')} {QUICK} --classifier evidence")
    assert ("No class in" in outcome.out) == could_change
    assert "without a class out" in outcome.err
    assert "No class in" in (here / "Results_CV_t.txt").read_text()


def test_saved_charts_and_tables_carry_their_features_name(table):
    names = {"marker": "Größe", "echo": "血圧", "sign": "cough"}
    page = pyncc2.describe(table.rename(columns=names), classifiers="evidence").to_html()
    charts, sheets = saved(page, "svg"), saved(page, "csv")
    for name in names.values():
        assert name in sheets[f"pyncc2-points-of-{name.lower()}.csv"].splitlines()[0]
        (image,) = [image for file, image in charts.items() if name.lower() in file]
        assert name in image


CUT_NUMBERS = r"""() => {
    for (const details of document.querySelectorAll("details")) details.open = true;
    const cut = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        for (const number of walker.currentNode.data.matchAll(/\d+([.,]\d+)*%?/g)) {
            const range = document.createRange();
            range.setStart(walker.currentNode, number.index);
            range.setEnd(walker.currentNode, number.index + number[0].length);
            const boxes = [...range.getClientRects()];
            if (boxes.length > 1 || boxes[0]?.right > innerWidth) cut.push(number[0]);
        }
    }
    for (const box of document.querySelectorAll("html, .scroll")) {
        if (box.scrollWidth > box.clientWidth) cut.push(box.innerText);
    }
    return cut;
}"""


@pytest.mark.parametrize(
    "line",
    [
        f"cv t.csv {QUICK} --threshold 0.2 --by ward --gamma 2",
        f"cv t.csv {QUICK} --classifier evidence --classifier nbc --coverage 0.9",
        "test t.csv new.csv --classifier logistic --gamma 2",
        "describe t.csv --classifier evidence --classifier logistic --classifier nbc",
        "describe train.arff",
        "describe clinic.xlsx --sheet Visits --codebook clinic-codebook.csv --classifier evidence",
        "predict t.csv new.csv --threshold 0.2 --gamma 2",
        "explain t.csv new.csv --threshold 0.2 --gamma 2 --row 3",
        f"mar-sensitivity t.csv {QUICK} --threshold 0.2",
        "test train.arff test.arff",
        f"compare t.csv new.csv {QUICK} --class outcome --train-size 30 --train-size all",
    ],
)
def test_no_number_is_cut_on_a_phone(line, table, browser, cli, here):  # noqa: F811
    cli(f"{line} --html")
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(next(here.glob("Results*.html")).as_uri())
    cut = page.evaluate(CUT_NUMBERS)
    page.close()
    assert not cut


def test_a_grid_takes_one_screen_and_its_page_opens_with_the_ranking_and_the_curves(
    table, cli, here
):
    sizes = "--train-size 4 --train-size 8 --train-size all"
    gaps = "--blank-training random=0 --blank-training low=0.4 --blank-testing high=0.4"
    line = f"compare t.csv train.arff test.arff --runs 1 --folds 2 {gaps} --classifier evidence"
    line += f" {sizes}"
    printed = cli(f"{line} --html").out.splitlines()
    assert len(printed) <= 30
    assert max(map(len, printed)) <= 100
    page = words_of_the_page(here / "Results_COMPARE_t.html")
    unfolded = re.sub(r"<details.*</details>", "", page, flags=re.S)
    assert re.findall("<h2>(\\w+)", unfolded) == ["Ranking", "Learning", "Learning", "How"]
    assert unfolded.count("<table") == 1
    assert len(pd.read_csv("Results_COMPARE_t.csv")) == 3 * 6 * 3
    best = cli.json(line)["overall"][0]
    assert f"{best['u65']:.1%} ({best['mean_rank']:.1f})" in "\n".join(printed)
