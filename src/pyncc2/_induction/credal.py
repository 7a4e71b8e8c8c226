"""NCC2's set of priors and its treatment of gaps, as tables over the slots.

The prior is Walley's imprecise Dirichlet model: s imaginary rows of any class and values. With
epsilon above 0 a share epsilon of them is fixed and uniform, and is added to the counts here.
"""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._induction.counts import Counts


class Caution(NamedTuple):
    """The prior's settings, one for each experiment."""

    s: Floats
    epsilon: Floats

    @classmethod
    def fixed(cls, s: float, epsilon: float, n_experiments: int = 1) -> "Caution":
        """Return the same settings for every experiment."""
        return cls(np.full(n_experiments, float(s)), np.full(n_experiments, float(epsilon)))


class NonMar(NamedTuple):
    """For each feature, whether its gaps may be missing not at random."""

    training: Bools
    testing: Bools


class Stakes(NamedTuple):
    """What a miss of each class costs, and how common the classes are where the model is used."""

    log_cost: Floats
    """ln w(c), by class."""
    prevalence: Floats | None
    """p(c), by experiment and class. A class with p(c) = 0 is in no set."""

    def row_weights(self, experiment: Ints, truth: Ints) -> Floats:
        """Weigh scored rows by w(c), and by p(c) over their class's share of the experiment's.

        Each experiment's weights have a mean of 1, unless they are all 0.

        >>> stakes = Stakes(np.log([1, 2]), np.array([[0.5, 0.5]]))
        >>> stakes.row_weights(np.zeros(3, int), np.array([0, 0, 1])).round(9).tolist()
        [0.5, 0.5, 2.0]
        """
        weights: Floats = np.exp(self.log_cost - self.log_cost.max())[truth]
        if self.prevalence is not None:
            cell = experiment * len(self.log_cost) + truth
            weights *= self.prevalence[experiment, truth] / np.bincount(cell)[cell]
        mean = np.bincount(experiment, weights)[experiment] / np.bincount(experiment)[experiment]
        return weights / np.where(mean > 0, mean, 1)


class CredalModel(NamedTuple):
    """The terms of h(x). All are indexed by experiment first, and by class last."""

    counts: Counts
    free: Floats
    """The imaginary rows that may be anything: (1 - epsilon) s."""
    takes_part: Bools
    """The classes that can be in a set."""
    n: Floats
    """n(c)."""
    d: Floats
    """D_j(c), by feature: n(c) if it is non-MAR in training, else o_j(c)."""
    p: Floats
    """n_j(v, c), by slot: the least count of the value."""
    q: Floats
    """n_j(v, c) + e_j(c), by slot: its greatest count, with the non-MAR training gaps."""
    enters: Bools
    """By slot: whether the feature is in the product for a row that has this slot."""
    open_gap: Bools
    """By slot: a non-MAR gap, which may hide any value. Its p and q are over all the values."""
    log_cost: Floats
    """ln w(c), by class alone."""
    log_prevalence: Floats | None
    """ln p(c), which takes the place of n(c) and its imaginary rows if it is given."""


def credal_model(
    counts: Counts, caution: Caution, non_mar: NonMar, stakes: Stakes | None = None
) -> CredalModel:
    """Build the tables. An open gap's slot holds the least p and the greatest q of its values."""
    feature, gap_slot = counts.feature, counts.gap_slot
    restricted = (caution.epsilon > 0)[:, None]
    takes_part = (counts.classes > 0) | ~restricted
    fixed = takes_part * (caution.epsilon * caution.s / takes_part.sum(axis=1))[:, None]
    log_prevalence = None
    if stakes is not None and stakes.prevalence is not None:
        occurs = stakes.prevalence > 0
        takes_part &= occurs
        # The answer is never empty, even if no class that occurs has a training row.
        takes_part |= occurs & ~takes_part.any(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            log_prevalence = np.log(stakes.prevalence * takes_part)

    hidden = counts.cells[:, gap_slot] * non_mar.training[:, None]  # e_j(c)
    d = counts.observed() + hidden + fixed[:, None]
    p = counts.cells + (fixed[:, None] / np.maximum(counts.sizes, 1)[:, :, None])[:, feature]
    q = p + hidden[:, feature]

    values = counts.value_slots()
    enters = values.copy()
    if restricted.any():
        enters &= ~restricted | counts.cells.any(axis=2) | hidden[:, feature].any(axis=2)
    open_gap = np.zeros_like(enters)
    open_gap[:, gap_slot] = counts.used & non_mar.testing
    model = CredalModel(
        counts,
        (1 - caution.epsilon) * caution.s,
        takes_part,
        counts.classes + fixed,
        d,
        p,
        q,
        enters | open_gap,
        open_gap,
        np.zeros(takes_part.shape[1]) if stakes is None else stakes.log_cost,
        log_prevalence,
    )
    return model._replace(p=over_values(model, p, np.fmin), q=over_values(model, q, np.fmax))


def over_values(model: CredalModel, table: Floats, extreme: np.ufunc) -> Floats:
    """Return a table whose open gaps hold ``np.fmin`` or ``np.fmax`` of their feature's values."""
    if not model.open_gap.any():
        return table
    counts = model.counts
    only_values = np.where(counts.value_slots()[:, :, None], table, np.nan)
    extremes = extreme.reduceat(only_values, counts.gap_slot, axis=1)
    return np.where(model.open_gap[:, :, None], extremes[:, counts.feature], table)
