"""The figures of a validation, against established libraries and plain counting."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint
from studies import patients, saved

import pyncc2
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._validation.statistics import calibration, diagnostic
from pyncc2._validation.statistics.curves import THRESHOLDS, Curves
from pyncc2._validation.statistics.scored import DecisionProblem, ScoredAnswers, Truth


def expected(is_positive, chance, called, threshold=0.5, weights=None):
    w = np.ones(len(chance)) if weights is None else weights
    odds, price = np.log(chance / (1 - chance)), threshold / (1 - threshold)
    y = is_positive.astype(int)
    logistic = {"family": sm.families.Binomial(), "var_weights": w}
    return {
        "sensitivity": metrics.recall_score(y, called),
        "specificity": metrics.recall_score(y, called, pos_label=0),
        "ppv": metrics.precision_score(y, called, sample_weight=w),
        "npv": metrics.precision_score(y, called, pos_label=0, sample_weight=w),
        "brier": metrics.brier_score_loss(y, chance, sample_weight=w),
        "calibration_slope": sm.GLM(y, sm.add_constant(odds), **logistic).fit().params[1],
        "calibration_intercept": sm.GLM(y, np.ones(len(y)), offset=odds, **logistic)
        .fit()
        .params[0],
        "observed_expected": w @ y / (w @ chance),
        "net_benefit": np.average(called * np.where(y, 1, -price), weights=w),
        "net_benefit_treat_all": np.average(np.where(y, 1, -price), weights=w),
    }


def means(indicators, keys):
    return {key: indicators[key].mean for key in keys}


@pytest.mark.parametrize("prevalence", [None, 0.05])
@pytest.mark.parametrize("name", ["nbc", "gaussian"])
def test_figures_equal_scikit_learns_and_statsmodels(name, prevalence):
    testing, threshold = patients(300, seed=1), 0.2 if prevalence is None else 0.04
    options = {"threshold": threshold, "prevalence": prevalence and {"yes": prevalence}}
    result = pyncc2.test(patients(), testing, classifiers="gaussian", **options)
    answers, y = result.predictions[name], (testing.outcome == "yes").to_numpy()
    chance, called = answers.scores[:, 1], np.array(answers.labels) == "yes"
    assert (called == (chance > threshold)).all()
    w = (
        np.where(y, prevalence / y.mean(), (1 - prevalence) / (1 - y.mean()))
        if prevalence
        else None
    )
    wanted = expected(y, chance, called, threshold, w) | {
        "auc": metrics.roc_auc_score(y, chance.round(12)),
        "log_loss": metrics.log_loss(y, chance, sample_weight=w),
        "cost": np.average((called != y) * np.where(y, 1 / threshold - 1, 1), weights=w),
        "accuracy": (called == y).mean(),
    }
    found = result.indicators[name]
    assert means(found, wanted) == pytest.approx(wanted, abs=1e-7)
    assert all(found[key].low <= found[key].mean <= found[key].high for key in wanted)
    limits = proportion_confint(called[y].sum(), y.sum(), method="wilson")
    assert (found["sensitivity"].low, found["sensitivity"].high) == pytest.approx(limits)


def test_one_class_stands_against_the_rest_only_if_named():
    three = {"classes": ("a", "b", "c"), "shares": (0.4, 0.3, 0.3)}
    training, testing = patients(**three), patients(seed=1, **three)
    assert list(pyncc2.test(training, testing).indicators["nbc"]) == ["accuracy"]
    result = pyncc2.test(training, testing, positive="c", classifiers="gaussian")
    answers, y = result.predictions["gaussian"], (testing.outcome == "c").to_numpy()
    wanted = expected(y, answers.scores[:, 2], answers.scores[:, 2] > 0.5)
    assert ((answers.scores[:, 2] > 0.5) != (np.array(answers.labels) == "c")).any()
    wanted["log_loss"] = metrics.log_loss(testing.outcome, answers.scores)
    assert means(result.indicators["gaussian"], wanted) == pytest.approx(wanted, abs=1e-7)


def test_cv_takes_each_figure_from_a_runs_out_of_fold_rows(cli):
    frame = patients(150)
    frame.loc[3, "outcome"] = None
    found = cli.json("cv --runs 3 --folds 4 --predictions", saved(frame, "p.csv"))
    rows = pd.read_csv("Predictions_CV_p.csv")
    assert list(rows.columns[:4]) == ["row", "run", "fold", "marker"]
    assert rows.marker.tolist() == frame.marker.drop(3).tolist() * 3
    assert set(rows.fold) == {1, 2, 3, 4}
    runs = []
    for _, run in rows.groupby("run"):
        y, chance = (run.outcome == "yes").to_numpy(), run["P(yes)"].to_numpy()
        pairs = [
            np.sign(a - b) / 2 + 0.5
            for _, fold in run.groupby("fold")
            for a, b in itertools.product(
                *(fold["P(yes)"][fold.outcome == c] for c in ("yes", "no"))
            )
        ]
        holds = run.NCC2[y].str.contains("yes").mean()
        runs.append(
            expected(y, chance, (run.NBC == "yes").to_numpy())
            | {"auc": np.mean(pairs), "holds": holds}
        )
    wanted = pd.DataFrame(runs).mean().to_dict()
    assert found["class_coverage"]["ncc2"][1]["mean"] == pytest.approx(wanted.pop("holds"))
    assert {key: found["indicators"]["nbc"][key]["mean"] for key in wanted} == pytest.approx(
        wanted, abs=1e-4
    )
    assert found["baseline"] == {"class": "no", "accuracy": (frame.outcome == "no").sum() / 149}
    assert found["positive"] == "yes"
    assert found["triage"]["ncc2"][1]["alone"] == pytest.approx(
        (rows.NCC2[rows.outcome == "yes"] == "{yes}").mean()
    )


def pooled(odds, y, groups=None):
    scores = np.column_stack([np.zeros(len(odds)), odds])
    truth = Truth(np.asarray(y, np.intp), DecisionProblem(np.ones(2), 1), groups=groups)
    return ScoredAnswers(Answer(scores.argmax(axis=1), scores), truth)


def drawn(n, seed):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-1, 1.5, n)
    return 2 * odds, rng.random(n) < diagnostic.chance(odds)


def test_decision_curves_equal_those_of_dcurves():
    dca = pytest.importorskip("dcurves").dca
    odds, y = drawn(200, 0)
    curves = Curves([pooled(odds, y)])
    table = pd.DataFrame({"y": y.astype(int), "p": diagnostic.chance(odds)})
    theirs = (
        dca(table, "y", ["p"], thresholds=THRESHOLDS[2::10].tolist()).groupby("model").net_benefit
    )
    assert curves.by_threshold.net_benefit[2::10] == pytest.approx(theirs.get_group("p").to_numpy())
    assert curves.by_threshold.net_benefit_of_all[2::10] == pytest.approx(
        theirs.get_group("all").to_numpy()
    )


def test_curves_agree_with_scikit_learn():
    odds, y = drawn(200, 0)
    curves = Curves([pooled(odds, y)])
    assert metrics.auc(*curves.roc) == pytest.approx(metrics.roc_auc_score(y, odds), abs=1e-3)
    bins = curves.calibration
    assert (bins.predicted.mean(), bins.observed.mean()) == pytest.approx(
        (diagnostic.chance(odds).mean(), y.mean())
    )


def test_auc_ranks_by_log_odds_where_posteriors_round_to_one():
    assert diagnostic.auc(pooled([800.0, 900, 1000, 1000], [0, 1, 0, 1])).value == 2.5 / 4


def test_what_is_undefined_is_left_so():
    assert math.isnan(calibration.slope(pooled([-2.0, -1, 1, 2], [0, 0, 1, 1])).value)
    assert math.isnan(calibration.slope(pooled([1.0, 1, 1, 1], [0, 0, 1, 1])).value)
    assert math.isnan(diagnostic.ppv(pooled([-1.0, -1], [0, 1])).value)
    assert math.isnan(diagnostic.log_loss(pooled([-np.inf, 1], [1, 0])).value)
    assert math.isnan(diagnostic.auc(pooled([1.0, 2], [1, 1])).value)


FIGURES = [
    diagnostic.sensitivity,
    diagnostic.ppv,
    diagnostic.auc,
    diagnostic.brier,
    diagnostic.log_loss,
    diagnostic.cost,
    diagnostic.net_benefit,
    calibration.slope,
    calibration.intercept,
    calibration.observed_over_expected,
]


@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure.__name__)
def test_intervals_cover_the_truth_and_are_not_padded(figure):
    truth = figure(pooled(*drawn(200_000, 999))).value
    found = np.array([figure(pooled(*drawn(200, seed))) for seed in range(300)])
    assert ((found[:, 1] <= truth) & (truth <= found[:, 2])).mean() >= 0.92
    assert (found[:, 2] - found[:, 1]).mean() < 1.25 * 3.92 * found[:, 0].std()


@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure.__name__)
def test_copies_of_a_row_in_one_group_add_no_certainty(figure):
    odds, y = drawn(200, 0)
    once = figure(pooled(odds, y))
    copied = figure(pooled(odds.repeat(8), y.repeat(8), np.arange(200).repeat(8)))
    assert copied.value == pytest.approx(once.value)
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.2)


def test_more_runs_do_not_narrow_an_interval():
    few, many = (
        pyncc2.cross_validate(patients(), runs=n).indicators["nbc"]["accuracy"] for n in (5, 40)
    )
    assert many.high - many.low == pytest.approx(few.high - few.low, rel=0.1)


def test_the_summary_warns_only_with_cause(cli):
    frame = patients(1500, shares=(0.95, 0.05))
    for copy in range(4):
        frame.insert(0, f"copy{copy}", frame.marker)
    printed = cli("cv --runs 5", saved(frame, "rare.csv")).out
    assert "does no better than the baseline of always answering 'no'" in printed
    assert "too extreme" in printed
    assert "--classifier evidence" in printed
    assert "set size" not in printed
    assert len(printed.splitlines()) <= 36
    assert max(map(len, printed.splitlines())) <= 100
    plain = pyncc2.cross_validate(patients(1500, shares=(0.95, 0.05)), runs=1)
    assert any("misses most rows of 'yes'" in finding for finding in plain.findings)
    assert pyncc2.cross_validate(patients(1500, shares=(0.5, 0.5)), runs=1).findings == ()


def test_leave_one_out_on_noise_is_explained():
    noise = pd.DataFrame({"x": np.random.default_rng(0).random(20), "y": ["a", "b"] * 10})
    result = pyncc2.cross_validate(noise, folds=20, runs=1)
    assert result.indicators["nbc"]["accuracy"].mean == 0
    assert result.indicators["nbc"]["auc"].mean is None
    assert any(finding.startswith("Leave-one-out") for finding in result.findings)


@pytest.mark.parametrize(("figure", "sign"), [("auc", -1), ("log_loss", 1), ("u65", -1)])
def test_compare_ranks_by_the_figure_asked_for(figure, sign):
    found = pyncc2.compare(patients(), runs=1, classifiers=["gaussian", "kernel"], rank_by=figure)
    means = {name: of[figure].mean for name, of in found.indicators[0].items() if figure in of}
    assert list(found.ranks)[: len(means)] == sorted(means, key=lambda name: sign * means[name])
    plain = pyncc2.cross_validate(patients(), runs=1, classifiers="gaussian")
    assert means["gaussian"] == pytest.approx(plain.indicators["gaussian"][figure].mean)
