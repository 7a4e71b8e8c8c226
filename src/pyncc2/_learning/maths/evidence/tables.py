"""The evidence classifier's tables, and the figures by which they are judged.

A table says by how much a cell multiplies the share that class c was expected to have.
Counts are weighted by the kernel between cells. The class is the first axis of every array here,
and the rows, if any, are the last.
"""

import statistics
from math import log

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints

WIDTH = 5 / 24
"""24 cells divide the normal scores from -2.5 to 2.5. The outer two take what lies beyond."""
TIE_DECIMALS = 7
"""Tables are ranked by figures rounded to this, so that rounding error can't change their order."""
_SMOOTHING = 8
"""The imaginary rows in each cell, which have the classes in the shares of the prior."""
_TREND_SMOOTHING = 2.5
"""The imaginary rows of each class, which lie at the mean."""
_JOINT_SMOOTHING = 0.5
"""Added to both the observed and the expected rows in a cell of a pair or a triple."""
_AGREEMENT_SMOOTHING = 0.1
"""Added to a cell's sum of squared errors, so that a cell with almost no error counts little."""
_MOST_RESCALINGS, _ROWS_ASTRAY = 30, 0.05
"""Rescaling ends after so many rounds, or once each class's sum is within so many rows."""
_RESCALING_SMOOTHING = 1e-3
"""Added to a class's rows in rescaling, so that a class without rows gives no 0 / 0."""
_LEAST_SPREAD = 0.5
"""In normal scores. It keeps the rare value of a nearly constant feature within reach."""
_CHANCE_GAIN = 0.4
"""What a feature of pure noise gains at most on average, counting a loss as 0."""
_LEAST_TRUST = 0.1
"""The trust divides the weights' penalties, so this keeps them within ten times their usual."""
_LEAST_RIDGE, _RIDGE_PER_ROW = 3, 0.04
"""They give the ridge of the ``Discriminant``."""


def class_shares(counts: Floats | Ints) -> Floats:
    """Return shares in proportion to n(c) + 1/2: the prior, or that of a feature's own rows."""
    shares: Floats = np.add(counts, 0.5, dtype=float)
    shares /= shares.sum(axis=0)
    return shares


def evidence(counts: Floats, recorded: Floats, prior: Floats) -> Floats:
    """Return ln((N(c) + 8 prior(c)) / (E(c) + 8 prior(c))), the table of a feature.

    E(c) shares a cell's rows out as all the ``recorded`` rows of the feature are shared among the
    classes. So a class in which it is seldom or never recorded gets entries near 0.

    >>> np.exp(evidence(np.array([8.0, 0]), np.array([9.0, 9]), np.array(0.5))).round(9).tolist()
    [1.5, 0.5]
    """
    imaginary = _SMOOTHING * prior
    expected = recorded * (counts.sum(axis=0) / recorded.sum(axis=0).clip(1)) + imaginary
    ratio: Floats = (counts + imaginary) / expected
    return np.log(ratio, out=ratio)


def standard_scores(rows_in_range: Ints) -> Floats:
    """Return z, the normal scores of a number's ranges, centred and divided by their spread."""
    shares, places = rows_in_range / max(rows_in_range.sum(), 1), np.arange(len(rows_in_range))
    scores: Floats = places - shares @ places
    return scores / max(float(shares @ scores**2) ** 0.5, _LEAST_SPREAD / WIDTH)


def trend(z: Floats, counts: Floats, sums: Floats) -> Floats:
    """Return the table of a number if each class only shifted the mean of its normal score z.

    With m(c) = (the class's sum of z) / (n(c) + 2.5), it is m(c) (z - m(c) / 2), less the
    constant under which the shares q(c) still add up to 1.
    """
    means = sums / (counts + _TREND_SMOOTHING)
    line: Floats = means * (z - means / 2)
    line -= np.log((np.exp(line) * class_shares(counts)).sum(axis=0))
    return line


def rescaled(chances: Floats, outcomes: Floats, seen: Bools) -> Floats:
    """Return the chances against which each term is judged: classes by terms by rows.

    Each class's chances are multiplied by one number, and each row's normalised, until their sums
    over the rows that have the term (``seen``) are those rows' class counts. So a table can't
    gain by knowing who was measured. If no row lacks a term, the chances stay as they are.

    >>> outcomes, seen = np.eye(2)[:, [0, 0, 1, 1]], np.array([[True, True, True, False]])
    >>> rescaled(np.full((2, 4), 0.5), outcomes, seen)[:, 0, 0].round(2).tolist()
    [0.67, 0.33]
    """
    is_lacked = ~seen.all(axis=1)
    if not is_lacked.any():
        return chances[:, None]
    chances, has_term = chances.clip(1e-12), 1.0 * seen[is_lacked]
    counts = has_term @ outcomes.T
    found = np.ones_like(counts)
    for _ in range(_MOST_RESCALINGS):
        sums = found * (has_term / (found @ chances) @ chances.T)
        found *= (counts + _RESCALING_SMOOTHING) / (sums + _RESCALING_SMOOTHING)
        if abs(sums - counts).max() < _ROWS_ASTRAY:
            break
    scales = np.ones((len(seen), len(chances)))
    scales[is_lacked] = found
    scaled: Floats = chances[:, None] * scales.T[:, :, None] / (scales @ chances)
    return scaled


def residual(observed: Floats, expected: Floats) -> Floats:
    """Return ln((O + 0.5) / (E + 0.5)), the table of a pair or a triple.

    O counts a class in a cell, and E sums the chances that the model so far gave to those rows.
    """
    ratio: Floats = observed + _JOINT_SMOOTHING
    ratio /= expected + _JOINT_SMOOTHING
    return np.log(ratio, out=ratio)


def gains(entries: Floats, outcomes: Floats, shares: Floats) -> Floats:
    """Return what each table adds to the log likelihood of the class shares of its own rows.

    ``entries`` are classes by tables by rows, ``shares`` classes by tables, and ``outcomes`` is 1
    at each row's class. Against the shares of all rows, a table could gain from who was measured.
    """
    norms = np.log(np.einsum("ct,ctr->tr", shares, np.exp(entries))).sum(axis=1)
    gained: Floats = (entries @ outcomes[:, :, None]).sum(axis=(0, 2)) - norms
    return gained


def design_effect(cells: Floats, outcome: Bools, groups: Ints) -> float:
    """Return how many rows tell as much as one independent row, and 1 at least.

    A feature's association with the class is a sum of the products u of their centred values. Its
    variance is the sum of u^2 over independent rows, and else that of the groups' summed u (Kish
    1965). This is the features' median ratio of the two. ``cells`` is features by rows,
    centred, with 0 in a gap.

    >>> x, y = np.array([[-1.0, 1, -1, 1]]), np.array([False, False, True, True])
    >>> design_effect(x.repeat(3, axis=1), y.repeat(3), np.arange(4).repeat(3))
    3.0
    """
    u = cells * (outcome - outcome.mean())
    u -= u.mean(axis=1, keepdims=True)
    ratios = [float((np.bincount(groups, row) ** 2).sum() / (row @ row)) for row in u if row.any()]
    return max(statistics.median(ratios or [1]), 1.0)


def clear_gain(n_features: int) -> float:
    """Return the gain that chance would seldom give to any of so many features."""
    return log(n_features) + 1


def trust(feature_gains: Floats) -> float:
    """Return the share of the features' gains that chance doesn't explain, and 0.1 at least.

    >>> trust(np.array([8.0, -1.0]))
    0.9
    """
    gained = float(feature_gains.clip(0).sum())
    return max(1 - _CHANCE_GAIN * len(feature_gains) / gained, _LEAST_TRUST) if gained else 1.0


def agreement(sums: Floats, squares: Floats) -> Floats:
    """Return how far the errors in each cell agree in sign, and the variance of that by chance.

    ``sums`` and ``squares`` are of the errors. The square of a sum, less the sum of the squares,
    is the sum of the products of different rows' errors, whose mean by chance is 0.
    """
    scale = squares + _AGREEMENT_SMOOTHING
    return np.array([(sums**2 - squares) / scale, 2 * (squares / scale) ** 2])


def promises(entries: Floats, outcomes: Floats, chances: Floats) -> Floats:
    """Return the score statistic, in standard errors, for giving each table some weight.

    The arrays are classes by tables by rows, and ``outcomes`` is 1 at each row's class.
    """
    score = np.einsum("ctr,ctr->t", entries, outcomes - chances)
    information = np.einsum("ctr,ctr->t", entries**2, chances * (1 - chances))
    found: Floats = score / np.sqrt(information + 1)
    return found


class Discriminant:
    """Fisher's linear discriminant with a ridge.

    A feature's own table can't tell that it mainly corrects another. This term can, and it is still
    a sum of one table for each feature. With x a row's centred scores and indicators, m(c) a
    class's mean (with one imaginary row at 0) and S the scatter about those means,

        beta(c) = (n + ridge) (S + ridge I)^-1 m(c)

    and each column k without a gap adds beta_k(c) (x_k - m_k(c) / 2). The ridge is 3 + 0.04 n. It
    grows with the rows so that large slopes never cancel each other, which a gap would undo.

    It is learnt from each class's count and sum of x, and the sum of x x' over all rows. Its
    methods take ``x`` as columns by rows, with 0 in a gap, and ``seen``, which is 1 elsewhere.
    """

    def __init__(self, counts: Floats, sums: Floats, products: Floats, *, n_rows: int) -> None:
        ridge = _LEAST_RIDGE + _RIDGE_PER_ROW * n_rows
        self.counts, self.scale = counts + 1, n_rows + ridge
        self.means = sums / self.counts[:, None]
        scatter = products - sums.T @ self.means
        self.inverse = np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
        self.slopes = self.scale * self.means @ self.inverse
        self.offsets = self.slopes * self.means / 2

    def scores(self, x: Floats, seen: Floats) -> Floats:
        """Return classes by rows."""
        return self.slopes @ x - self.offsets @ seen

    def without_each(self, x: Floats, seen: Floats, labels: Ints) -> Floats:
        """Return the scores of training rows, each as if it were absent.

        Take a row of class y, at r from m(y), with k other rows in that class. Without it m(y)
        moves by -r / k, and the inverse gains lift u u', where u = inverse r (Sherman and
        Morrison 1950). So beta(c) gains a multiple of u.
        """
        at_class, k = (labels, np.arange(len(labels))), self.counts[labels] - 1
        r = x - self.means.T.take(labels, axis=1)
        u = self.inverse @ r
        u_r, u_means, seen_u = _dots(u, r), self.means @ u, u * seen
        lift = self.scale / (k / (k + 1) - u_r)
        multiple = lift * u_means
        along = _dots(u, x) - self.means @ seen_u / 2
        scores = self.scores(x, seen)
        multiple[at_class] -= (lift * u_r + self.scale) / k
        along[at_class] += _dots(seen_u, r) / (2 * k)
        scores[at_class] += (self.slopes @ (seen * r))[at_class] / (2 * k)
        scores += multiple * along
        return scores


def _dots(first: Floats, second: Floats) -> Floats:
    dots: Floats = np.einsum("kr,kr->r", first, second)
    return dots
