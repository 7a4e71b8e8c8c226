import csv
import math

import numpy as np
import pytest
import tables
from scipy.special import log_ndtr, logsumexp
from sklearn.naive_bayes import GaussianNB

from pyncc2._arrays import Sample
from pyncc2._learning.maths.decision import log_ambiguity
from pyncc2._learning.maths.numerical_model import KINDS, NumericalModel, nearest_row, parse_choice
from pyncc2._validation.statistics.classifier_tests import correlated_t_test
from pyncc2.sklearn import NumericalClassifier

X = np.array([(0, 10), (2, 30), (4, 20), (5, 40), (7, 60), (8, 30), (10, 50)], float)
Y = np.array([0, 0, 0, 1, 1, 1, 1])


def decide(name, queries, x=X, y=Y, sizes=None, n_classes=2):
    sample = Sample(tuple(x.T), sizes or (None,) * x.shape[1], y, n_classes)
    queries = np.array(queries, x.dtype)
    return NumericalModel(sample).decide(parse_choice(name), list(queries.T), len(queries))


@pytest.mark.parametrize(
    ("name", "scores", "label", "ambiguity"),
    [
        ("gaussian", (0.388175, 0.286358), 0, 0.737703),
        ("kernel", (0.160500, 0.231074), 1, 0.694582),
        ("npc", (0.051250, 0.036539), 0, 0.712960),
        ("fnpc", (0.313447, 0.217756), 0, 0.694715),
        ("fuhc", (0.022222, 5e-11), 0, 2.25e-9),
        ("fuhc:beta=1", (0.576, 0.481), 0, 0.835069),
        ("fuhc:alpha=0.1,beta=0.2", (0.183333, 0.11875), 0, 0.647727),
        ("nnpc", (0.92, 0.828), 0, 0.9),
    ],
)
def test_worked_example(name, scores, label, ambiguity):
    found = decide(name, [(4, 34)])
    assert np.exp(found.log_scores[0]) == pytest.approx(scores, abs=5e-7)
    assert found.label[0] == label
    assert np.exp(log_ambiguity(found.log_scores)[0]) == pytest.approx(ambiguity, abs=5e-7)
    model, colon, parameters = name.partition(":")
    assert decide(f"{model}+nn{colon}{parameters}", [(4, 34)]).label[0] == (name != "fuhc")


def test_worked_example_with_the_minimum_a_gap_and_an_outlier():
    def scores(name, query):
        return decide(name, [query]).log_scores[0]

    assert np.exp(scores("npc:combine=min", (4, 34))) == pytest.approx(
        [0.161513, 0.092696], abs=5e-7
    )
    assert np.exp(scores("npc", (np.nan, 34))) == pytest.approx([0.161513, 0.394183], abs=5e-7)
    assert decide("nnpc", [(np.nan, 34)]).label[0] == 1, "a tie goes to the larger class"
    assert scores("npc", (25, 34)) == pytest.approx([-70.6237, -38.6360], abs=5e-5)
    assert scores("fnpc", (25, 34)) == pytest.approx([-19.1581, -11.4262], abs=5e-5)
    assert np.exp(scores("fuhc", (4, 34))[1]) == pytest.approx(5e-11)
    assert np.exp(scores("nnpc:prior=frequency", (4, 34))) == pytest.approx([0.69, 0.828])
    assert decide("fnpc+nn:neighbour=nnpc", [(4, 34)]).label[0] == 0


def direct(model, values, x, n_observed, p):
    distance = np.abs(x[:, None] - values)
    if model in ("fuhc", "nnpc"):
        near = np.clip((p.alpha + p.beta - distance) / p.beta, 0, 1)
        return np.log(np.maximum(near.mean(axis=1) if model == "fuhc" else near.max(axis=1), 1e-9))
    h = 1 / math.sqrt(n_observed if p.width == "shared" else len(values))
    if model in ("gaussian", "npc"):
        h = max(np.std(values, ddof=1) if len(values) > 1 else 0, p.min_std)
        distance = np.abs(x - values.mean())[:, None]
    z = distance / h
    bayesian = -z * z / 2 - math.log(math.sqrt(2 * math.pi) * h)
    terms = bayesian if model in ("gaussian", "kernel") else math.log(2) + log_ndtr(-z)
    return logsumexp(terms, axis=1) - math.log(z.shape[1])


@pytest.mark.parametrize(
    "name", [*KINDS, "kernel:width=shared", "fuhc:alpha=0.1", "nnpc:alpha=0.05"]
)
@pytest.mark.parametrize("n", [1, 2, 30, 900])
def test_fast_degrees_equal_direct_evaluation(name, n):
    rng, choice = np.random.default_rng(n), parse_choice(name)
    values = np.sort(rng.beta(0.3, 0.5, n).round(3))
    x = np.unique([*rng.uniform(-0.3, 1.3, 300), *values[:20], *(values[:5] + 0.1), -50, 9])
    expected = direct(name.partition(":")[0], values, x, 5 * n, choice.parameters)
    found = choice.kind.numeric(values, x, 5 * n, choice.parameters)
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.5])
def test_nearest_rows_equal_direct_evaluation(gaps):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.random((46, 2)), rng.integers(0, 3, 46)])
    rows[rng.random(rows.shape) < gaps] = np.nan

    def distance(a, b):
        terms = [(a[0] - b[0]) ** 2, (a[1] - b[1]) ** 2, min(abs(a[2] - b[2]), 1)]
        shared = [term for term in terms if not math.isnan(term)]
        return np.mean(shared) if shared else math.inf

    expected = [min(distance(a, b) for b in rows[40:]) for a in rows[:40]]
    assert nearest_row(rows[:40], rows[40:], [2]) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    ("name", "degrees"),
    [("fuhc", (4 / 7, 2 / 7, 1 / 7)), ("npc", (1, 3 / 7, 1 / 7)), ("nnpc", (1, 1, 1e-9))],
)
def test_nominal_attributes_and_an_empty_class(name, degrees):
    x = np.array([[0], [0], [0], [1]])
    found = decide(name, [[0], [1], [2], [-1]], x, np.ones(4, int), (3,))
    assert np.exp(found.log_scores) == pytest.approx(np.column_stack([[0] * 4, [*degrees, 1]]))
    assert found.plausible.tolist() == [[False, True]] * 4


def test_a_class_without_values_borrows_everyones():
    x = np.array([[0], [1], [np.nan]])
    scores = decide("npc", [[0.3]], x, np.array([0, 0, 1])).log_scores[0]
    assert scores[0] == scores[1] < 0


def test_fnpc_needs_one_width_for_all_classes():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [150, 150, 2])
    x = rng.normal(np.array([0, 2, 1])[y, None], size=(302, 4))
    shared, by_class = (
        decide(name, x, x, y, n_classes=3).label for name in ("fnpc", "fnpc:width=class")
    )
    assert np.mean(shared == y) > 0.7
    assert np.mean(by_class == 2) > 0.95


def test_gaussian_equals_scikit_learns_given_the_divisor():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 60)
    x = rng.normal(y[:, None] * [1, 30, 0], [1, 50, 0.01])
    theirs = GaussianNB(var_smoothing=0).fit(x, y)
    theirs.var_ *= (theirs.class_count_ / (theirs.class_count_ - 1))[:, None]
    assert NumericalClassifier().fit(x, y).predict_proba(x) == pytest.approx(
        theirs.predict_proba(x)
    )


def test_the_t_test_equals_baycomps():
    from baycomp import two_on_single

    def judged(differences, folds):
        return correlated_t_test(differences, folds, 0.01)

    a, b = np.random.default_rng(0).normal([[0.80], [0.81]], 0.03, (2, 30))
    assert judged(b - a, 10) == pytest.approx(two_on_single(a, b, 0.01, runs=3))
    assert judged(np.zeros(5), 5) == (0, 1, 0)
    assert judged(np.full(5, 0.1), 5) == (0, 0, 1)


def test_classifiers_get_their_own_sections_and_change_nothing_else(cli, here):
    plain = cli.json("cv labor-nonmar labor.arff --runs 1")["indicators"]
    found = cli.json("cv labor-nonmar labor.arff --runs 1 --classifier npc")["indicators"]
    assert found["ncc2"] == plain["ncc2"]
    under_mar = cli.json("cv labor labor.arff --runs 1 --classifier npc")["indicators"]["npc"]
    assert found["npc"]["accuracy"] == under_mar["accuracy"]
    assert "determinacy" in under_mar.keys() - found["npc"].keys()
    report = (here / "labor-nonmar/Results_CV_labor.txt").read_text()
    assert "gives no sets here" in " ".join(report.split())
    assert "ACCURACY-REJECTION AREA" in report


def test_compare_ranks_on_the_folds_of_cv(cli):
    standings = cli.json("compare labor labor.arff --runs 1")["data_sets"][0]["classifiers"]
    assert len(standings) == 14
    assert sum(standing["rank"] for standing in standings if not standing["repeats"]) == 8 * 9 / 2
    utilities = [standing["indicators"]["u65"]["mean"] for standing in standings]
    assert np.all(np.diff(utilities) < 1e-12)
    expected = cli.json("cv labor labor.arff --runs 1 --classifier fuhc+nn")["indicators"]
    for standing in standings:
        if standing["name"] in ("nbc", "fuhc+nn"):
            assert standing["indicators"]["accuracy"] == expected[standing["name"]]["accuracy"]
    best = standings[0]["versus_nbc"]
    assert best["better"] > best["worse"]
    assert sum(best.values()) == pytest.approx(1)


def test_compare_keeps_the_other_files_results(cli, write, here):
    write("t.csv", tables.numbers_csv(X, Y))
    outcome = cli("compare train.arff none.csv t.csv --folds 3 --runs 1 --classifier npc", status=1)
    assert "none.csv: no such file" in outcome.err
    assert "Means over 2 data sets" in outcome.out
    rows = list(csv.DictReader((here / "Results_COMPARE_train.csv").read_text().splitlines()))
    assert [row["data"] for row in rows] == ["train.arff"] * 3 + ["t.csv"] * 3
