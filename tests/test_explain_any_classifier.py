"""explain shows any classifier, and puts the leader first."""

import re

import numpy as np
import pytest

import pyncc2
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import REGISTRY


class Undecided(Learner):
    title, gives = "Every class", frozenset({"sets"})

    def fit(self, training):
        return training.sample.n_classes

    def answer(self, model, query):
        return Answer(sets=np.ones((query.n_rows, model), bool))


def test_a_classifier_of_sets_gets_no_label_and_no_scores(cli, monkeypatch):
    monkeypatch.setitem(REGISTRY, "toy", Undecided)
    line = "explain train.arff noclass.arff --row 1 --classifier toy --html"
    assert "Row 1: {bad, good}\n  The toy classifier answers bad or good.\n" in cli(line).out
    (row,) = cli.json(line)["explanations"]
    account = row["accounts"]["toy"]
    assert (account["label"], account["posterior"], account["scores"]) == (None, [], [])
    assert "toy" not in row["tipping_point"]


@pytest.mark.parametrize("name", ["gaussian", "npc"])
def test_a_classifier_without_workings_gets_its_answer(name, here):
    predicted = pyncc2.predict("train.arff", "noclass.arff", classifiers=name).predictions[name]
    found = pyncc2.explain("train.arff", "noclass.arff", classifiers=name, resamples=0)
    assert tuple(row.accounts[name].label for row in found) == predicted.labels
    assert ("probability" in found[0].accounts[name].sentences[0]) == (name == "gaussian")


def test_a_saved_logistic_regression_is_explained(cli, here):
    cli("fit train.arff --classifier logistic -o m.json --no-validation")
    model = pyncc2.load_model("m.json")
    predicted = pyncc2.predict(model, "noclass.arff").predictions["logistic"]
    for row, chances in zip(pyncc2.explain(model, "noclass.arff"), predicted.scores, strict=True):
        account = row.accounts["logistic"]
        odds = np.exp(np.sum([account.base, *(term.scores for term in account.contributions)], 0))
        assert odds / odds.sum() == pytest.approx(chances)
    assert "The logistic classifier says" in cli("explain m.json noclass.arff").out


def test_the_leader_is_the_subject_and_jncc2_stays_in_the_file(cli, here):
    line = "explain train.arff noclass.arff --row 5 --threshold 0.2 --positive bad --html"
    assert "NCC2" not in cli(line).out + (here / "Results_EXPLAIN_noclass.txt").read_text()
    printed = cli(f"{line} --classifier evidence --classifier ncc2").out
    assert re.search(r"Row 5: \w+\n  The evidence classifier says", printed)
    assert re.findall(r"^(evidence|NBC|NCC2) ", printed, re.M) == ["evidence", "NBC", "NCC2"]
    for text in (printed, (here / "Results_EXPLAIN_noclass.html").read_text("utf-8")):
        assert not re.search("Naive Bayes says|Robustness|ootstrap|gamma|non-MAR", text)
    assert "Naive Bayes says" in (here / "Results_EXPLAIN_noclass.txt").read_text()
    assert "evidence" not in cli(f"{line} --classifier nbc").out


def test_only_values_that_a_count_can_have_are_offered(write):
    rng = np.random.default_rng(0)
    count = rng.poisson(1, 400)
    ill = np.where(count + rng.normal(0, 0.7, 400) > 1.2, "ill", "well")
    write("t.csv", "count,class\n" + "".join(map("{},{}\n".format, count, ill)))
    (found,) = pyncc2.explain("t.csv", write("n.csv", "count\n?\n"), classifiers="evidence")
    (prospect,) = found.account.prospects
    assert re.findall(r"[\d.]+", " ".join(prospect.answers)) == ["2"]


def test_coverage_sets_repeat_no_probability_and_no_tipping_point(cli):
    cli("fit train.arff --coverage 0.9 -o m.json")
    printed = cli("explain m.json noclass.arff --row 5").out
    assert re.search(r"^nbc\+coverage +\{[\w, ]+\}$", printed, re.M)


class Broken:
    def fit(self, X, y):
        return self

    def predict(self, X):
        raise RuntimeError("out of order")

    def get_params(self, deep=True):
        return {}


def test_a_classifier_that_fails_gets_no_made_up_answer(here):
    with pytest.raises(pyncc2.DataError, match="out of order"):
        pyncc2.explain("train.arff", "noclass.arff", classifiers={"mine": Broken()})
