"""The rule that widens the intervals of a cross-validation, and the limits that it starts from."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint
from studies import patients

import pyncc2
from pyncc2._validation.statistics.intervals import Sampling


def weak(rows, seed, signal=0.5):
    """Classes so close that a feature's cut comes and goes with a few rows."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < 0.3
    level = signal * ill + rng.normal(size=rows)
    frame = pd.DataFrame({f"x{j}": level + rng.normal(0, 0.5 + j / 3, rows) for j in range(3)})
    for j in range(3):
        frame[f"s{j}"] = np.where(j * level / 2 + rng.logistic(size=rows) > 0.5, "p", "q")
    return pyncc2.read_table(frame.assign(y=np.where(ill, "yes", "no")), as_is=True)


WEAK = {"threshold": 0.3, "classifiers": ["nbc"], "jobs": 1}


@pytest.mark.parametrize("runs", [1, 4, 5, 10])
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("is_weak", [False, True])
def test_the_limits_follow_the_stated_rule(runs, seed, is_weak):
    table = weak(200, seed, signal=0.2 if is_weak else 2)
    factor = 1.5 if is_weak or runs < 5 else 1.23
    result = pyncc2.cross_validate(table, runs=runs, predictions=True, **WEAK)
    row, run, _ = np.array(result.held_out).T
    is_well = (table.to_frame().y == "no").to_numpy()[row - 1]
    cleared = np.array(result.predictions["nbc"].labels) == "no"
    by_run = [cleared[is_well & (run == k + 1)] for k in range(runs)]
    shares = [each.mean() for each in by_run]
    limits = [proportion_confint(each.sum(), len(each), method="wilson") for each in by_run]
    mean, (low, high) = np.mean(shares), np.mean(limits, axis=0)
    least = 4 * np.std(shares, ddof=1) if runs > 1 else 0
    found = result.indicators["nbc"]["specificity"]
    assert found.low == pytest.approx(max(0, mean - max(factor * (mean - low), least)))
    assert found.high == pytest.approx(min(1, mean + max(factor * (high - mean), least)))


def test_intervals_cover_the_final_models_figures_with_weak_signal():
    population, hits = weak(5000, 0), []
    figures = [("nbc", "specificity"), ("nbc", "sensitivity"), ("ncc2", "determinacy")]
    for seed in range(1, 121):
        table = weak(200, seed)
        truth = pyncc2.test(table, population, **WEAK).indicators
        found = pyncc2.cross_validate(table, **WEAK).indicators
        hits.append([found[c][k].low <= truth[c][k].mean <= found[c][k].high for c, k in figures])
    assert np.mean(hits, axis=0).min() >= 0.88  # 90%, less the noise of so few tables


def test_what_was_not_learnt_is_not_widened():
    frame = patients().assign(risk=lambda rows: 1 / (1 + np.exp(1 - rows.marker)))
    options = {"score": "risk", "classifiers": ["nbc"]}
    validated = pyncc2.cross_validate(frame, runs=5, **options)
    tested = pyncc2.test(frame, frame, **options)
    for name, key in [("score:risk", "sensitivity"), ("nbc", "net_benefit_treat_all")]:
        ours, plain = validated.indicators[name][key], tested.indicators[name][key]
        assert (ours.low, ours.high) == pytest.approx((plain.low, plain.high))


def test_a_subgroup_of_all_the_rows_has_the_whole_tables_interval():
    frame = patients()
    frame.insert(0, "ward", "A")
    result = pyncc2.cross_validate(frame, by="ward", runs=5)
    part = result.subgroups["ward"]["A"].indicators["nbc"]["sensitivity"]
    assert part.low == pytest.approx(result.indicators["nbc"]["sensitivity"].low)


@pytest.mark.parametrize(
    ("design", "has_one"), [({"runs": 4}, False), ({"runs": 5}, True), ({"folds": 40}, False)]
)
def test_determinacy_has_an_interval_only_from_enough_distinct_runs(design, has_one):
    found = pyncc2.cross_validate(patients(40), **design).indicators["ncc2"]
    assert (found["determinacy"].low is not None) == has_one
    assert found["u65"].low is not None


def test_the_slope_of_a_model_without_signal_has_no_interval():
    noise = patients(120).assign(outcome=patients(120, seed=5).outcome)
    for frame, has_one in ((noise, False), (patients(120), True)):
        result = pyncc2.cross_validate(frame, runs=5, folds=5, classifiers=["evidence"])
        slope = result.indicators["evidence"]["calibration_slope"]
        assert slope.mean is not None
        assert (slope.low is not None, slope.high is not None) == (has_one, has_one)


@pytest.mark.parametrize("events", [5, 20, 200])
def test_skewed_limits_approximate_those_of_fay_and_feuer(events):
    weights = np.random.default_rng(events).uniform(0.5, 2, events)
    total, variance, step = weights.sum(), weights @ weights, weights.max()
    exact = [
        stats.gamma.ppf(level, mean**2 / spread, scale=spread / mean)
        for level, mean, spread in (
            (0.025, total, variance),
            (0.975, total + step, variance + step**2),
        )
    ]
    assert Sampling(events, None).skewed(total, variance, step) == pytest.approx(exact, rel=0.02)


def test_a_weighted_slope_has_the_sandwich_variance_with_leverage():
    frame = patients(150, shares=(0.5, 0.5)).assign(risk=lambda rows: expit(rows.marker - 3))
    found = pyncc2.test(frame, frame, score="risk", prevalence={"yes": 0.1}, classifiers=["nbc"])
    slope, ill = found.indicators["score:risk"]["calibration_slope"], frame.outcome == "yes"
    weights = np.where(ill, 0.1 / ill.mean(), 0.9 / (1 - ill.mean()))
    design = sm.add_constant(frame.marker - 3)
    fit = sm.GLM(ill, design, sm.families.Binomial(), var_weights=weights).fit()
    leverage = fit.get_influence().hat_matrix_diag
    scores = fit.model.score_obs(fit.params) @ fit.cov_params().to_numpy()[:, 1]
    influence = pd.Series(scores / np.sqrt(1 - leverage))
    influence -= influence.groupby(ill).transform("mean")  # the classes' sizes are fixed
    assert slope.mean == pytest.approx(fit.params.iloc[1])
    half = 1.959964 * influence.std() * np.sqrt(150)
    assert slope.high - slope.mean == pytest.approx(half, rel=1e-3)
