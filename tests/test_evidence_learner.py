"""The evidence classifier through the command line, the library and scikit-learn."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from pyncc2._learning.maths.decision import best_u65_sets
from pyncc2.sklearn import EvidenceClassifier


def test_the_estimator_keeps_scikit_learns_contract():
    assert sum(check["status"] == "passed" for check in check_estimator(EvidenceClassifier())) > 40


@pytest.fixture
def visits(write):
    """Three classes, gaps that tell of the class, and two visits by each patient."""
    random = np.random.default_rng(0)
    lines = ["patient,age,dose,ward,outcome"]
    for row in range(240):
        c = row // 2 % 3
        age, dose = random.normal([50 + 6 * c, c], [8, 1]).round(1)
        ward = "" if random.random() < 0.1 + 0.3 * c else random.choice(["east", "west"])
        lines.append(f"p{row // 2},{age},{'' if row % 7 == 0 else dose},{ward},{'abc'[c]}")
    write("new.csv", "\n".join(line.partition(",")[2] for line in lines[:61]))
    write("plain.csv", "\n".join(line.partition(",")[2] for line in lines))
    return write("visits.csv", "\n".join(lines))


def answers(cli, line):
    found = [row["evidence"] for row in cli.json(line)["predictions"]]
    scores = np.array([row["scores"] for row in found])
    return [row["class"] for row in found], scores, [set(row["plausible"]) for row in found]


def test_only_bands_that_values_can_fall_in_are_shown(cli, write):
    random = np.random.default_rng(0)
    smoker, count = random.integers(2, size=400), random.poisson(1, 400).clip(0, 3)
    ill = (smoker + count + random.normal(size=400) > 1.5) * 1
    head = "@relation t\n@attribute smoker real\n@attribute count real\n@attribute ill {0,1}\n@data"
    write("t.arff", "\n".join([head, *map("{},{},{}".format, smoker, count, ill)]))
    cli("fit t.arff --classifier evidence -o m.json")
    for source in ("t.arff --classifier evidence", "m.json"):
        curves = cli.json(f"describe {source}")["evidence"]["curves"]
        assert {c["axes"][0]["name"]: len(c["axes"][0]["values"]) for c in curves} == {
            "smoker": 2,
            "count": 4,
        }


def test_costs_change_answers_and_prevalences_change_posteriors(cli, visits):
    line = "predict plain.csv new.csv --classifier evidence"
    _, plain, _ = answers(cli, line)
    labels, scores, sets = answers(cli, f"{line} --cost c=4")
    weighed = plain * [1, 1, 4]
    assert scores == pytest.approx(plain)
    assert labels == ["abc"[c] for c in weighed.argmax(axis=1)]
    expected = best_u65_sets(weighed / weighed.sum(axis=1, keepdims=True))
    assert sets == [set(itertools.compress("abc", row)) for row in expected]
    shifted = plain * [0.8, 0.1, 0.1]
    scores = answers(cli, f"{line} --prevalence a=0.8")[1]
    assert scores == pytest.approx(shifted / shifted.sum(axis=1, keepdims=True))


def test_non_mar_gaps_only_widen_the_sets_of_their_rows(cli, visits, write):
    line = "predict plain.csv new.csv --classifier evidence"
    _, scores, sets = answers(cli, line)
    write("NonMar.txt", "testing dose")
    _, same_scores, wider = answers(cli, line)
    assert np.array_equal(scores, same_scores)
    assert all(before <= after for before, after in zip(sets, wider, strict=True))
    assert {row % 7 for row in range(60) if sets[row] != wider[row]} == {0}


def test_an_unknown_label_is_not_the_gap_that_is_a_value(cli, visits, write):
    write("two.csv", "age,dose,ward\n,,north\n50,1,east\n50,1,\n50,1,north")
    scores = answers(cli, "predict plain.csv two.csv --classifier evidence --gap-as-value ward")[1]
    assert scores[0] == pytest.approx(1 / 3, abs=0.03)
    assert scores[1, 2] < scores[3, 2] < scores[2, 2]


@pytest.mark.parametrize(
    "options",
    ["--ignore patient", "--group patient --gap-as-value ward --cost b=2 --prevalence a=0.6"],
)
def test_a_saved_model_answers_as_its_training_file_does(cli, visits, write, options):
    write("NonMar.txt", "testing dose")
    options += " --classifier evidence --coverage 0.8"
    cli(f"fit visits.csv -o model.json {options}")
    direct = cli.json(f"predict visits.csv new.csv {options}")["predictions"]
    assert cli.json("predict model.json new.csv")["predictions"] == direct
    assert "evidence+coverage" in direct[0]
    before = Path("model.json").read_bytes()
    assert "can't be updated" in cli.refusal("fit visits.csv --update model.json")
    assert Path("model.json").read_bytes() == before


def test_groups_reach_the_fit_and_cores_change_nothing(cli, visits):
    grouped, plain = (
        answers(cli, f"predict visits.csv new.csv --classifier evidence {option} patient")[1]
        for option in ("--group", "--as-is --ignore")
    )
    assert 0 < abs(grouped - plain).max() < 0.2
    line = "cv visits.csv --group patient --classifier evidence --runs 2 --folds 3 --jobs"
    serial, parallel = (cli.json(line, jobs)["indicators"]["evidence"] for jobs in (1, 2))
    assert serial == parallel
    assert serial["accuracy"]["mean"] > 0.5


def test_the_estimator_answers_as_the_command_line_does(cli, visits, write):
    write("NonMar.txt", "testing dose")
    options = "--classifier evidence --gap-as-value ward --cost b=2 --prevalence a=0.6"
    labels, scores, sets = answers(cli, f"predict plain.csv new.csv {options}")
    X = pd.read_csv("plain.csv")
    y = X.pop("outcome")
    estimator = EvidenceClassifier(
        non_mar_testing=["dose"], gap_as_value=["ward"], cost={"b": 2}, prevalence={"a": 0.6}
    ).fit(X, y)
    assert estimator.predict(X[:60]).tolist() == labels
    assert estimator.predict_proba(X[:60]) == pytest.approx(scores)
    assert [set(estimator.classes_[row]) for row in estimator.predict_set(X[:60])] == sets
