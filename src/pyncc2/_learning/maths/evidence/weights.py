"""The tables' weights: a penalised multinomial regression on what they give to left-out rows.

The weights w >= 0 and the biases b maximise

    the sum over rows of ln softmax(ln prior + b + the weighted entries) at the row's class,

less b' b / 2 and each weight's ``Penalty``. That is concave, and Newton's method solves it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Floats, Ints, blocks
from pyncc2._learning.maths.decision import posteriors


class Penalty(NamedTuple):
    """A ridge penalty that draws a weight w to a centre: ``strength`` (w - centre - shift)^2."""

    centre: float
    strength: float
    shifts: bool = False
    """Whether its centre moves by the shift s that all such weights share, which costs 4 s^2."""

    def doubted(self, trust: float) -> "Penalty":
        """Return a stronger penalty with a centre nearer to 0. A trust of 1 changes nothing."""
        return Penalty(self.centre * trust, self.strength / trust, self.shifts)


# The penalty for each kind of table. docs/evidence.md lists the kinds.
LABEL = Penalty(0.4, 4, shifts=True)
NUMBER, TREND = Penalty(0.2, 4, shifts=True), Penalty(0.2, 4)
POOLED = Penalty(0, 4)
"""For many features' tables under one weight, such as the discriminant's."""
NARROW = Penalty(0, 8)
JOINT = Penalty(0, 2)
WHOLE = Penalty(1, 1)
"""For what should keep about its full weight: the model so far, and what the gaps tell."""

_SHIFT_PENALTY = 4
"""The strength of the penalty on the shared shift s."""
_FIRST_TOTAL = 4
"""The search starts with the weights scaled to this sum at most, lest it be far too confident."""
_ROUNDS = 50
"""A safety limit on Newton's steps."""
_STEP_LENGTHS = 0.5 ** np.arange(30)
_SUFFICIENT_FALL = 1e-4
"""A step is halved until the loss falls by this share of what it promised (Armijo's rule)."""
_ROUNDING = 1e-9
"""A rise of the loss that is smaller than this is taken for rounding error."""
_TOLERANCE = 1e-2
"""Newton's method stops after a step that promised less log likelihood than this."""
_NEGLIGIBLE = 0.02
"""The Hessian ignores up to this much of a row's posterior. The optimum doesn't depend on it."""


def log_likelihood(scores: Floats, labels: Ints) -> float:
    """Return the sum of ln P(the row's class), from log scores, classes by rows."""
    scores = scores - scores.max(axis=0)
    at_class = scores[labels, np.arange(len(labels))]
    return float(at_class.sum() - np.log(np.exp(scores).sum(axis=0)).sum())


def fit_weights(
    terms: Floats, labels: Ints, offset: Floats, penalties: Sequence[Penalty]
) -> tuple[Floats, Floats]:
    """Return w and b, from the left-out entries: terms by classes by rows.

    The ``offset`` is ln prior, or any other fixed part of the scores, classes by rows (or by 1).
    """
    centres, strengths, shifts = np.array(penalties, float).reshape(-1, 3).T
    # At the best shift, the penalties cost (w - centres)' penalty (w - centres).
    moving = strengths * shifts
    penalty = np.diag(strengths) - np.outer(moving, moving) / (moving.sum() + _SHIFT_PENALTY)
    start = centres * _FIRST_TOTAL / max(centres.sum(), _FIRST_TOTAL)
    n_terms, n_classes, n_rows = terms.shape
    flat = terms.reshape(n_terms, n_classes * n_rows)
    centres = np.concatenate([centres, np.zeros(n_classes)])
    stiffness = np.eye(len(centres))
    stiffness[:n_terms, :n_terms] = 2 * penalty
    bounded = np.arange(len(centres)) < n_terms

    def evaluate(point: Floats) -> tuple[Floats, float]:
        scores = (point[:n_terms] @ flat).reshape(n_classes, n_rows)
        scores += offset + point[n_terms:, None]
        cost = float((point - centres) @ stiffness @ (point - centres)) / 2
        return scores, cost - log_likelihood(scores, labels)

    point = np.concatenate([start, np.zeros(n_classes)])
    scores, loss = evaluate(point)
    for _ in range(_ROUNDS):
        errors = posteriors(scores, axis=0)
        hessian = _hessian(terms, errors) + stiffness
        errors[labels, np.arange(n_rows)] -= 1
        gradient = np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)])
        gradient += stiffness @ (point - centres)
        step = _bounded_step(hessian, gradient, np.where(bounded, -point, -np.inf))
        promise = -gradient @ step
        for length in _STEP_LENGTHS:
            scores, trial = evaluate(point + length * step)
            if trial <= loss - _SUFFICIENT_FALL * length * promise + _ROUNDING:
                break
        point, loss = point + length * step, trial
        if promise < _TOLERANCE:
            break
    return point[:n_terms], point[n_terms:]


def _hessian(terms: Floats, chances: Floats) -> Floats:
    """Return the Hessian of minus the log likelihood, weights first."""
    n_terms, n_classes, n_rows = terms.shape
    chances = np.where(chances > _NEGLIGIBLE / n_classes, chances, 0)
    chances /= chances.sum(axis=0)
    if n_classes == 2:  # the same in half the steps, as only the two scores' difference counts
        slopes = np.empty((n_terms + 2, n_rows))
        np.subtract(terms[:, 0], terms[:, 1], out=slopes[:-2])
        slopes[-2:] = [[1], [-1]]
        slopes *= np.sqrt(chances[0] * chances[1])
        return slopes @ slopes.T
    chances[chances == 1] = 0  # a row that is certain adds nothing
    means = np.einsum("tcr,cr->tr", terms, chances)
    flat, entries = terms.reshape(n_terms, chances.size), np.flatnonzero(chances)
    within = -means @ means.T
    for part in blocks(len(entries), n_terms, 2 * CACHE_CELLS):
        some = flat.take(entries[part], axis=1) * np.sqrt(chances.take(entries[part]))
        within += some @ some.T
    across = np.einsum("tcr,cr->tc", terms, chances) - means @ chances.T
    biases = np.diag(chances.sum(axis=1)) - chances @ chances.T
    return np.block([[within, across], [across.T, biases]])


def _bounded_step(hessian: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """Return the step >= lowest that minimises the quadratic, by an active-set method."""
    held = (lowest == 0) & (gradient > 0)
    while True:
        free = np.flatnonzero(~held)
        step = np.where(held, lowest, 0)
        pull = gradient + hessian @ step
        step[free] = -np.linalg.solve(hessian.take(free, 0).take(free, 1), pull[free])
        if (step >= lowest).all():
            break
        held |= step < lowest
    if gradient @ step < 0:
        return step
    return np.maximum(-gradient / hessian.diagonal(), lowest)
