"""Calibration, by a logistic regression of the outcome on the log-odds (Cox 1958)."""

import math

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._evaluation.diagnostic import chance
from pyncc2._evaluation.intervals import Interval
from pyncc2._evaluation.pooled import Pooled, Truth

_SUREST = 1e6  # log-odds stand in for infinity from here
_MOST_STEPS = 200
_PRECISION = 1e-9


def slope(rows: Pooled) -> Interval:
    """Return the slope: 1 if calibrated, and less if the probabilities are too extreme.

    It is undefined if the log-odds part the classes perfectly, or are all equal.
    """
    truth, odds = rows.truth, rows.log_odds.clip(-_SUREST, _SUREST)
    positives, others = (
        odds[side & (truth.weights > 0)] for side in (truth.is_positive, ~truth.is_positive)
    )
    if not (len(positives) and len(others)):
        return Interval()
    if positives.min() >= others.max() or others.min() >= positives.max():
        return Interval()

    spread = float(odds.std())
    design = np.array([np.ones(len(odds)), (odds - odds.mean()) / spread])
    signs, weights = np.where(truth.is_positive, -1.0, 1.0), truth.weights
    line, loss = np.zeros(2), math.inf
    step = np.zeros(2)
    for _ in range(_MOST_STEPS):  # Newton's method, halving a step that overshoots
        losses = np.logaddexp(0, signs * ((line + step) @ design))
        if (trial := float(weights @ losses)) > loss * (1 + 1e-12):
            step /= 2
            continue
        line, loss, right = line + step, trial, np.exp(-losses)
        residuals, curvature = -signs * (1 - right) * weights, right * (1 - right) * weights
        inverse = _inverse((design * curvature) @ design.T)
        step = inverse @ (design @ residuals)
        if np.abs(step).max() <= _PRECISION * (1 + np.abs(line).max()):
            influence = inverse[1] @ design * residuals
            found = _interval(truth, float(line[1] + step[1]), influence, float(inverse[1, 1]))
            return found.scaled(1 / spread)
    return Interval()


def intercept(rows: Pooled) -> Interval:
    """Return what must be added to the log-odds so that they expect the positives observed."""
    truth, odds = rows.truth, rows.log_odds.clip(-_SUREST, _SUREST)
    weights = truth.weights
    if not (weights[truth.is_positive].any() and weights[~truth.is_positive].any()):
        return Interval()

    signs = np.where(truth.is_positive, 1.0, -1.0)
    low, high = -float(odds.max()) - 40, -float(odds.min()) + 40
    shift = min(max(0.0, low), high)
    for _ in range(_MOST_STEPS):  # Newton's method, kept inside a shrinking bracket
        wrong = chance(-signs * (odds + shift))
        residuals = signs * wrong * weights
        excess, curvature = float(residuals.sum()), float(weights @ (wrong * (1 - wrong)))
        step = excess / max(curvature, 1e-300)
        if min(abs(step), high - low) <= _PRECISION:
            break
        low, high = (shift, high) if excess > 0 else (low, shift)
        shift = shift + step if low < shift + step < high else (low + high) / 2
    if curvature < 1e-12:  # every row is certain, so a wide range of shifts fits as well
        return Interval()
    return _interval(truth, shift, residuals / curvature, 1 / curvature)


def _inverse(matrix: Floats) -> Floats:
    (a, b), (_, d) = matrix.tolist()
    inverse: Floats = np.array([[d, -b], [-b, a]]) / max(a * d - b * b, 1e-200)
    return inverse


def _interval(truth: Truth, value: float, influence: Floats, by_the_model: float) -> Interval:
    """Take the greater of the regression's own variance and the one that doesn't trust it."""
    variance = truth.variance(influence, weighted=True)
    if truth.aim.prevalence is None:  # weights void the regression's own
        variance = max(variance, by_the_model)
    half = truth.sampling.z * math.sqrt(variance)
    return Interval(value, value - half, value + half, len(influence))
