"""The smooth calibration curve, its band, and the finding where it strays."""

import re

import numpy as np
import pandas as pd
import pytest
import studies
from scipy.special import expit
from scipy.stats import norm, rankdata
from statsmodels.stats.proportion import proportion_confint
from written import close_to, report_of

import pyncc2
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._validation.statistics.calibration_curve import CalibrationCurve
from pyncc2._validation.statistics.scored import DecisionProblem, ScoredAnswers, Truth


def scored(odds, y, groups=None, prevalence=None, rows=None):
    problem = DecisionProblem(np.ones(2), 1, prevalence)
    answer = Answer((odds > 0).astype(int), np.column_stack([0 * odds, odds]))
    return ScoredAnswers(answer, Truth(y.astype(int), problem, groups=groups, rows=rows))


def slow_curve(risks, y):
    places = 2 / np.pi * np.arcsin(np.sqrt((rankdata(risks) - 0.5) / len(y)))
    for centre in np.linspace(places.min(), places.max(), 41):
        weights = norm.pdf(places, centre, 0.25 * len(y) ** -0.2)
        observed, rows = np.average(y, weights=weights), weights.sum() ** 2 / (weights**2).sum()
        limits = proportion_confint(observed * rows, rows, method="wilson")
        yield np.average(risks, weights=weights), observed, *limits


def test_the_chart_has_the_curve_and_the_band_of_the_predictions(cli):
    report = report_of(cli, "test two.csv two-new.csv --classifier logistic")
    rows, chart = report.predictions, report.chart("Calibration")
    x, y, low, high = np.transpose([*slow_curve(rows["logistic P(yes)"], rows.outcome == "yes")])
    assert chart.curve("logistic") == close_to([x, y])
    (band,) = chart.axes.collections
    outline = band.get_paths()[0].vertices
    for edge in low, high:
        for point in np.column_stack([x, edge]):
            assert abs(outline - point).max(axis=1).min() < 1e-4


def test_runs_that_agree_count_each_row_once_in_any_order():
    rng = np.random.default_rng(0)
    odds, y = rng.normal(size=80), rng.random(80) < 0.4
    runs = [scored(odds[k], y[k], rows=k) for k in (rng.permutation(80) for _ in range(3))]
    expected = np.transpose([*slow_curve(expit(odds), y)])
    assert CalibrationCurve(runs).smooth(0) == pytest.approx(expected)


@pytest.mark.parametrize("design", ["plain", "rare", "repeated patients", "cases and controls"])
def test_true_risks_lie_in_the_band_and_seldom_get_a_finding(design):
    rng, held, strays = np.random.default_rng(0), [], []
    for _ in range(150):
        odds = rng.normal(-0.5 if design == "plain" else -2.5, 1.3, 400)
        y = rng.random(400) < expit(odds)
        rows = scored(odds, y)
        if design == "repeated patients":
            groups = np.repeat(np.arange(400), 3)
            rows = scored(odds[groups] + rng.normal(0, 0.05, 1200), y[groups], groups)
        elif design == "cases and controls":
            y = np.arange(400) < 200
            odds = 1.5 * rng.normal(1.5 * y) - 1.5**2 / 2 + np.log(1 / 9)
            rows = scored(odds, y, prevalence=np.array([0.9, 0.1]))
        curve = CalibrationCurve([rows])
        predicted, _, low, high = curve.smooth(0)
        held.append((low <= predicted) & (predicted <= high))
        strays.append(curve.straying() is not None)
    assert np.mean(held) > 0.93
    assert np.mean(held, axis=0).min() > 0.85  # at the ends, where less than one case is expected
    assert np.mean(strays) < 0.08


def bent(n_rows, seed):
    """The risk climbs with the marker, but a tenth of the rows, in the middle, are never ill."""
    rng = np.random.default_rng(seed)
    marker = rng.normal(size=n_rows)
    is_ill = (rng.random(n_rows) < expit(1.5 * marker - 0.7)) & (abs(marker + 0.13) > 0.13)
    return pd.DataFrame({"marker": marker.round(3), "outcome": np.where(is_ill, "yes", "no")})


def test_a_curve_that_strays_gets_a_finding_whatever_the_slope():
    testing = bent(900, 1)
    result = pyncc2.test(bent(900, 0), testing, classifiers=["logistic"])
    assert 0.8 < result.indicators["logistic"]["calibration_slope"].mean < 1.25
    (finding,) = [text for text in result.findings if text.startswith("logistic")]
    share, predicted, observed = (int(x) / 100 for x in re.findall(r"(\d+)%", finding))
    risks = result.predictions["logistic"].scores[:, 1]
    tenths = np.lib.stride_tricks.sliding_window_view(np.argsort(risks), 90)[::45]
    stretch = min(tenths, key=lambda rows: abs(risks[rows].mean() - predicted))
    assert "calibration curve strays" in finding
    assert share == 0.1
    assert predicted == pytest.approx(risks[stretch].mean(), abs=0.005)
    assert observed == pytest.approx((testing.outcome[stretch] == "yes").mean(), abs=0.005)
    assert predicted - observed > 0.15


def test_cross_validation_finds_it_too_and_not_in_tables_without_a_bend():
    def strays(frame):
        found = pyncc2.cross_validate(frame, runs=2, folds=5, classifiers=["evidence"]).findings
        return any("strays" in text for text in found)

    assert strays(bent(900, 0))
    assert sum(strays(studies.patients(seed=seed)) for seed in range(20)) <= 1


def test_sites_that_all_show_the_bend_do_not_hide_it():
    frame = bent(2000, 0).assign(site=np.arange(2000) % 4)
    table = pyncc2.read_table(frame, class_name="outcome", group="site")
    found = pyncc2.cross_validate(table, runs=1, folds=4, classifiers=["logistic"]).findings
    assert any("strays" in text for text in found)


def test_with_a_prevalence_the_finding_says_that_it_is_weighted():
    options = {"classifiers": ["logistic"], "prevalence": {"yes": 0.2}}
    found = pyncc2.test(bent(2000, 0), bent(2000, 1), **options).findings
    assert any("strays: weighted to the prevalence given, " in text for text in found)
