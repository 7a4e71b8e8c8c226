"""The yardstick for gamma: how strongly observed features predict a feature's gaps."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import binom

from pyncc2._arrays import Sample
from pyncc2._commands.mar_sensitivity.predictors import _lower_limit, best_predictors


def noise(rng, n_rows):
    """Numbers, a yes/no, a rare yes/no and a label with many rare values."""
    columns = [*rng.normal(size=(3, n_rows)), rng.integers(0, 2, n_rows)]
    columns += [(rng.random(n_rows) < 0.05).astype(int), rng.geometric(0.3, n_rows) % 12]
    return Sample(tuple(columns), (None, None, None, 2, 2, 12), np.zeros(n_rows, int), 2)


@pytest.mark.parametrize(("n_rows", "repeats"), [(30, 1), (400, 1), (60, 8)])
def test_gaps_at_random_seldom_get_a_predictor(n_rows, repeats):
    rng, alarms = np.random.default_rng(0), 0
    groups = np.arange(n_rows).repeat(repeats)
    for _ in range(200):
        gaps = rng.random((n_rows, 5)) < [0.01, 0.05, 0.2, 0.5, 0.9]
        sample = noise(rng, n_rows).take(groups)
        alarms += any(
            best_predictors(gaps[groups], sample, "abcdef", groups if repeats > 1 else None)
        )
    assert alarms <= 10


@pytest.mark.parametrize("feature", [0, 3])
def test_a_known_odds_ratio_is_found_on_gammas_scale(feature):
    rng, found = np.random.default_rng(1), []
    for _ in range(60):
        sample = noise(rng, 900)
        values = sample.columns[feature]
        odds = 0.15 * np.where(values > np.quantile(values, 0.45), 6, 1)
        found += best_predictors(
            (rng.random(900) < odds / (1 + odds))[:, None], sample, "abcdef", None
        )
    assert {predictor.feature for predictor in found} == {"abcdef"[feature]}
    assert np.median([predictor.odds_ratio for predictor in found]) == pytest.approx(6, rel=0.1)
    assert all(1.5 < predictor.at_least < 6 for predictor in found)


@pytest.mark.parametrize("cells", [(30, 10, 5, 40), (12, 3, 0, 40)])
def test_the_lower_limit_is_that_of_a_logistic_regressions_profile_likelihood(cells):
    table = np.reshape(cells, (2, 2, 1)).astype(float)
    log_ratio = np.log(_lower_limit(table, z=3)[0])

    def deviance(intercept):
        chances = expit([intercept + log_ratio, intercept])
        gaps, rows = table[:, 0, 0], table.sum(axis=(1, 2))
        return 2 * (binom.logpmf(gaps, rows, gaps / rows) - binom.logpmf(gaps, rows, chances)).sum()

    assert minimize_scalar(deviance, bounds=(-9, 9)).fun == pytest.approx(9, abs=1e-4)
