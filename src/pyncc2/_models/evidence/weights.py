"""The terms' weights: a penalised multinomial regression on what they give to left-out rows."""

import numpy as np

from pyncc2._arrays import Floats, Ints, blocks

_ROUNDS = 50
_TOLERANCE = 1e-6
"""Newton's method stops when its next step promises less log likelihood than this."""


def softmax(scores: Floats) -> Floats:
    """Return the posteriors of log scores whose last two axes are classes and rows."""
    shares: Floats = np.exp(scores - scores.max(axis=-2, keepdims=True))
    shares /= shares.sum(axis=-2, keepdims=True)
    return shares


def log_likelihood(scores: Floats, labels: Ints) -> float:
    """Return the sum of ln P(the row's class), from log scores, classes by rows."""
    scores = scores - scores.max(axis=0)
    own = scores[labels, np.arange(len(labels))]
    return float(own.sum() - np.log(np.exp(scores).sum(axis=0)).sum())


def fit_weights(
    terms: Floats, labels: Ints, log_prior: Floats, *, centres: Floats, penalties: Floats
) -> tuple[Floats, Floats]:
    """Return the weights w >= 0 and the biases b, for terms by classes by rows.

    They maximise the log likelihood of ln prior + b + the weighted terms, less the sum of
    penalty * (w - centre)^2 and of b^2 / 2. That is concave, and Newton's method solves it.
    """
    n_terms, n_classes, _ = terms.shape
    centres = np.concatenate([centres, np.zeros(n_classes)])
    stiffness = np.concatenate([2 * penalties, np.ones(n_classes)])
    bounded = np.arange(len(centres)) < n_terms

    def evaluate(point: Floats) -> tuple[Floats, float]:
        scores = np.tensordot(point[:n_terms], terms, 1) + (log_prior + point[n_terms:])[:, None]
        penalty = float(stiffness @ (point - centres) ** 2) / 2
        return scores, penalty - log_likelihood(scores, labels)

    point = np.zeros(len(centres))
    scores, loss = evaluate(point)
    for _ in range(_ROUNDS):
        gradient, hessian = _derivatives(terms, labels, softmax(scores))
        gradient += stiffness * (point - centres)
        hessian += np.diag(stiffness)
        step = _bounded_step(hessian, gradient, np.where(bounded, -point, -np.inf))
        promise = -gradient @ step
        if promise < _TOLERANCE:
            break
        for length in 0.5 ** np.arange(30):
            scores, trial = evaluate(point + length * step)
            if trial <= loss - 1e-4 * length * promise:
                break
        point, loss = point + length * step, trial
    return point[:n_terms], point[n_terms:]


def _derivatives(terms: Floats, labels: Ints, chances: Floats) -> tuple[Floats, Floats]:
    """Return the gradient and Hessian of minus the log likelihood, weights first."""
    n_terms, n_classes, n_rows = terms.shape
    errors = chances.copy()
    errors[labels, np.arange(n_rows)] -= 1
    gradient = np.concatenate([np.tensordot(terms, errors, 2), errors.sum(axis=1)])
    within, across = np.zeros((n_terms, n_terms)), np.zeros((n_terms, n_classes))
    for part in blocks(n_rows, n_terms * n_classes, 1 << 20):
        some, roots = terms[:, :, part], np.sqrt(chances[:, part])
        spread = (some - np.einsum("tcr,cr->tr", some, chances[:, part])[:, None]) * roots
        across += np.einsum("tcr,cr->tc", spread, roots)
        flat = spread.reshape(n_terms, roots.size)
        within += flat @ flat.T
    biases = np.diag(chances.sum(axis=1)) - chances @ chances.T
    return gradient, np.block([[within, across], [across.T, biases]])


def _bounded_step(hessian: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """Return the step >= lowest that minimises the quadratic, by an active-set method."""
    step = np.zeros(len(gradient))
    held = (lowest == 0) & (gradient > 0)
    while True:
        free = ~held
        step[held] = lowest[held]
        pull = gradient[free] + hessian[free][:, held] @ step[held]
        step[free] = -np.linalg.solve(hessian[free][:, free], pull)
        if (step >= lowest).all():
            break
        held |= step < lowest
    if gradient @ step < 0:
        return step
    return np.maximum(-gradient / hessian.diagonal(), lowest)
