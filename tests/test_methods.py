"""The methods paragraph says what a run did, and nothing that it didn't."""

import re

import pytest
import studies
from sklearn.tree import DecisionTreeClassifier
from test_describe import csv, patients

import pyncc2
from pyncc2 import _citations
from pyncc2._reports import methods

QUICK = {"runs": 2, "folds": 3}
SAID = [
    ({"s": 2, "epsilon": 0.5}, "s = 2 imaginary rows, of which a share of 0.5"),
    ({"caution": "auto"}, "chosen by the utility u65"),
    ({"select_features": True}, "forward search"),
    ({"gap_as_value": ["swab", "a"]}, "For 'swab', being missing"),
    ({"non_mar_training": ["swab"]}, "may depend on the value, for 'swab' in the training rows"),
    ({"non_mar_training": True, "non_mar_testing": True}, "every feature in all rows"),
    (
        {"threshold": 0.125, "positive": "ill"},
        "classified as 'ill' when its probability exceeded 12.5%",
    ),
    ({"cost": {"ill": 4}}, "4 for 'ill' and 1 otherwise"),
    ({"cost": {"ill": 4}}, "at a threshold of 20%"),
    ({"positive": "well"}, "With 'well' as the positive class,"),
    ({"prevalence": {"ill": 0.02}}, "prevalence of 2% for 'ill'."),
    ({"coverage": 0.9}, "90% of the rows of each class"),
    ({"coverage": 0.8, "pooled": True}, "80% of all rows"),
    ({"classifiers": ["evidence"], "non_mar_testing": ["swab"]}, "Each probability has a range"),
    ({"classifiers": ["evidence"]}, "The model was the evidence classifier"),
    ({"classifiers": ["npc"], "non_mar_testing": ["swab"]}, "As npc could not allow"),
    ({"gamma": 2.5}, "For every feature in all rows, we allowed one value to be up to 2.5 times"),
    ({"gamma": 2, "non_mar_testing": ["swab"]}, "For 'swab' in the rows to classify, we allowed"),
    ({"by": ["site"]}, "for each value of 'site'"),
    ({"classifiers": ["logistic"]}, "ridge logistic regression"),
    ({"classifiers": ["npc+nn"], "gap_as_value": ["swab"]}, "not taken as a value by npc+nn"),
]


@pytest.fixture
def table(write):
    return write("t.csv", csv(**patients(n=90), site=[f"s{k % 6}" for k in range(90)]))


def read(path, **options):
    return pyncc2.read_table(path, class_name="y", **options)


def paragraph(result):
    """Return it, having checked that what it cites and what it lists are the same."""
    text = methods.paragraph(result._result)
    cited = set(re.findall(r"([A-Z]\w+)(?:, \w+)?(?: and \w+| et al\.)? (\d{4})\b", text))
    listed = {(work.split()[0], re.search(r"\d{4}", work)[0]) for work in _citations.cited_in(text)}
    assert cited == listed
    assert "None" not in text
    return text


@pytest.mark.parametrize(("options", "words"), SAID)
def test_an_option_is_named_only_where_it_was_given(options, words, table):
    rows = read(table)
    assert words not in paragraph(pyncc2.cross_validate(rows, **QUICK))
    assert words in paragraph(pyncc2.cross_validate(rows, **QUICK, **options))
    assert words in paragraph(pyncc2.test(rows, rows, **options))


def test_the_folds_and_the_groups(table):
    plain = paragraph(pyncc2.cross_validate(read(table), **QUICK, seed=7))
    assert "2 runs of stratified 3-fold cross-validation (seed 7)" in plain
    assert f"pyncc2 {pyncc2.__version__}" in plain
    assert "group" not in plain
    assert "leave-one-out" in paragraph(pyncc2.cross_validate(read(table), runs=1, folds=90))
    grouped = paragraph(pyncc2.cross_validate(read(table, group="site"), **QUICK))
    assert "each of the 6 groups of 'site' stayed within one fold" in grouped
    assert "groups' totals" in grouped
    assert "stratified" not in grouped
    by_site = paragraph(pyncc2.cross_validate(read(table, group="site"), runs=1, folds=6))
    assert "leaving out each of the 6 groups" in by_site
    assert "averaged over the runs" not in by_site


def test_a_testing_file_and_a_saved_model(table, write):
    new = patients(seed=1, n=40)
    write("new.csv", csv(**new | {"y": [None] * 3 + new["y"][3:]}, site=["s0"] * 40))
    text = paragraph(pyncc2.test(pyncc2.fit(read(table), threshold=0.3, positive="ill"), "new.csv"))
    assert "The training data had 90 rows" in text
    assert "a testing set of 37 rows" in text
    assert "exceeded 30%" in text
    assert not re.search("cross-validation|seed|fold", text)
    assert "training data itself" in paragraph(pyncc2.test(read(table), table))


def test_figures_that_a_run_lacks_are_not_claimed(write):
    columns = patients(n=90, classes=("a", "b", "c"))
    write("t.csv", csv(colour=columns["colour"], y=columns["y"]))
    text = paragraph(pyncc2.cross_validate("t.csv", **QUICK))
    assert not re.search("AUC|calibration|log loss|discretized|missing at random", text)
    assert "'b' as the positive class against all others" in paragraph(
        pyncc2.cross_validate("t.csv", **QUICK, positive="b")
    )


def test_a_score_that_was_turned_round_is_owned_up_to():
    frame = studies.patients()
    for sign in (1, -1):
        result = pyncc2.cross_validate(frame.assign(z=sign * frame.marker), score="z", **QUICK)
        assert ("'z' was turned round" in paragraph(result)) == (sign < 0)


def test_the_forests_floor_is_stated():
    result = pyncc2.test(studies.patients(), studies.patients(seed=1), classifiers=["forest"])
    assert "probabilities under 0.0001 raised to that" in paragraph(result)
    assert result.predictions["forest"].scores.min() >= 0.0001 / 1.0001


@pytest.mark.parametrize("doubt", [{}, {"gamma": 2}, {"non_mar_testing": ["sign"]}])
def test_a_gap_that_is_a_value_is_never_called_random(doubt):
    result = pyncc2.cross_validate(studies.patients(), gap_as_value=["echo"], **QUICK, **doubt)
    assert "other missing values" in paragraph(result)
    assert not re.search("(all|Any) (missing values|gaps)|every feature ", result.to_html())


def test_an_undefined_figure_is_neither_promised_nor_cited():
    text = paragraph(pyncc2.cross_validate(studies.patients(40), runs=1, folds=40))
    assert not re.search("AUC|DeLong", text)
    assert "DeLong" in paragraph(pyncc2.cross_validate(studies.patients(40), **QUICK))
    assert "approximations to the gamma limits of Fay and Feuer" in text


@pytest.mark.parametrize("leader", ["nbc", "evidence"])
def test_the_baseline_is_promised_only_where_the_page_has_it(leader):
    result = pyncc2.cross_validate(studies.patients(), classifiers=[leader], **QUICK)
    has_it = "Baseline, always answering" in result.to_html()
    assert ("commonest training class" in paragraph(result)) == has_it == (leader == "nbc")


@pytest.mark.parametrize("leader", ["nbc", "evidence"])
def test_mar_sensitivity_describes_the_classifiers_that_its_page_shows(leader):
    options = {"classifiers": [leader], "threshold": 0.3, **QUICK}
    page = pyncc2.mar_sensitivity(studies.patients(), **options).to_html()
    (text,) = re.findall("<p>The data had .*?</p>", page, re.DOTALL)
    assert ("NCC2" in text, "NBC" in text) == (leader == "nbc",) * 2
    assert ("evidence classifier" in text) == (leader == "evidence")


def test_gaps_that_an_estimator_handles_itself_are_not_called_random():
    mine = {"mine": DecisionTreeClassifier()}
    frame = studies.patients().drop(columns="sign")
    text = paragraph(pyncc2.cross_validate(frame, classifiers=mine, **QUICK))
    assert "missing values in mine was left to that estimator. Any other missing values" in text
