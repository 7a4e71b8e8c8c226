"""Calibration, by a logistic regression of the outcome on the log-odds (Cox 1958)."""

import math

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._validation.statistics.diagnostic import chance
from pyncc2._validation.statistics.intervals import Interval
from pyncc2._validation.statistics.scored import ScoredAnswers, Truth

_SUREST = 1e6  # log-odds are cut off here, so that their squares stay in range
_MOST_STEPS = 200  # of Newton's method
_CERTAIN = 40  # log-odds at which a probability rounds to 1
_LEAST_FREEDOM = 0.01  # 1 less a row's leverage, which is 0 if that row alone fixes the line
_LAST_STEP = 1e-5  # Newton's method then errs by about its square


def slope(rows: ScoredAnswers) -> Interval:
    """Return the slope: 1 if calibrated, and less if the probabilities are too extreme.

    It is undefined if the log-odds part the classes perfectly, or are all equal.
    """
    truth, (odds, weights) = rows.truth, _uncertain(rows)
    positives, others = (
        odds[side & (weights > 0)] for side in (truth.is_positive, ~truth.is_positive)
    )
    if not (len(positives) and len(others)):
        return Interval()
    if positives.min() >= others.max() or others.min() >= positives.max():
        return Interval()

    spread, signs = float(odds.std()), np.where(truth.is_positive, -1.0, 1.0)
    design = np.array([np.ones(len(odds)), (odds - odds.mean()) / spread])
    share = float(weights @ truth.is_positive) / float(weights.sum())
    line = np.array([math.log(share) - math.log1p(-min(share, 1 - 1e-16)), 0])
    loss, step = math.inf, np.zeros(2)
    for _ in range(_MOST_STEPS):  # Newton's method, halving a step that overshoots
        against = signs * ((line + step) @ design)
        wrong = chance(against)
        losses = np.maximum(against, 0) - np.log(np.maximum(wrong, 1 - wrong))
        if (trial := float(weights @ losses)) > loss * (1 + 1e-12):
            step /= 2
            continue
        line, loss, missed = line + step, trial, wrong * weights
        inverse = _inverse((design * (missed * (1 - wrong))) @ design.T)
        residuals = -signs * missed
        step = inverse @ (design @ residuals)
        if max(map(abs, step.tolist())) <= _LAST_STEP:
            influence = inverse[1] @ design * residuals
            if truth.problem.prevalence is not None:
                # A heavy row pulls the line, and hides its error.
                leverage = (inverse @ design * design).sum(axis=0) * missed * (1 - wrong)
                influence /= np.sqrt(np.maximum(1 - leverage, _LEAST_FREEDOM))
            found = _interval(truth, float(line[1] + step[1]), influence, float(inverse[1, 1]))
            return found.scaled(1 / spread)
    return Interval()


def intercept(rows: ScoredAnswers) -> Interval:
    """Return what must be added to the log-odds so that they expect the positives observed."""
    truth, (odds, weights) = rows.truth, _uncertain(rows)
    if not (weights[truth.is_positive].any() and weights[~truth.is_positive].any()):
        return Interval()

    signs = np.where(truth.is_positive, 1.0, -1.0)
    low, high = -float(odds.max()) - _CERTAIN, -float(odds.min()) + _CERTAIN
    shift = min(max(0.0, low), high)
    for _ in range(_MOST_STEPS):  # Newton's method, kept inside a shrinking bracket
        wrong = chance(-signs * (odds + shift))
        residuals = signs * wrong * weights
        excess, curvature = float(residuals.sum()), float(weights @ (wrong * (1 - wrong)))
        step = excess / max(curvature, 1e-300)
        if abs(step) <= _LAST_STEP or high - low <= _LAST_STEP**2:
            shift += step if abs(step) <= _LAST_STEP else 0
            break
        low, high = (shift, high) if excess > 0 else (low, shift)
        shift = shift + step if low < shift + step < high else (low + high) / 2
    if curvature < 1e-12:  # every row is certain, so a wide range of shifts fits as well
        return Interval()
    return _interval(truth, shift, residuals / curvature, 1 / curvature)


def observed_over_expected(rows: ScoredAnswers) -> Interval:
    """Return the number of positive rows over the sum of the probabilities of being positive."""
    truth = rows.truth
    observed, expected = truth.weights * truth.is_positive, truth.weights * chance(rows.log_odds)
    if (total := float(expected.sum())) < 1e-9:
        return Interval()
    ratio = float(observed.sum()) / total
    variance = truth.variance((observed - ratio * expected) / total, weighted=True)
    step = float(observed.max() or truth.weights.max()) / total
    return Interval(ratio, *truth.sampling.skewed(ratio, variance, step), len(observed))


def _uncertain(rows: ScoredAnswers) -> tuple[Floats, Floats]:
    """Return the log-odds and the weights that the regressions use.

    A probability of exactly 0 or 1 fits every line if it is right, and none if it is wrong.
    """
    odds, weights = rows.log_odds, rows.truth.weights
    if (certain := np.isinf(odds)).any():
        are_right = ((odds > 0) == rows.truth.is_positive)[certain].all()
        odds, weights = np.where(certain, 0, odds), weights * ~certain * are_right
    return odds.clip(-_SUREST, _SUREST), weights


def _inverse(matrix: Floats) -> Floats:
    (a, b), (_, d) = matrix.tolist()
    inverse: Floats = np.array([[d, -b], [-b, a]]) / max(a * d - b * b, 1e-200)
    return inverse


def _interval(truth: Truth, value: float, influence: Floats, by_the_model: float) -> Interval:
    """Take the greater of the regression's model-based variance and the sandwich variance."""
    variance = truth.variance(influence, weighted=True)
    if truth.problem.prevalence is None:  # weights void the regression's own
        variance = max(variance, by_the_model)
    half = truth.sampling.z * math.sqrt(variance)
    return Interval(value, value - half, value + half, len(influence))
