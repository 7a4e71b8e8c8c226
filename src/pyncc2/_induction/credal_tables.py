"""NCC2's settings, and its counts as tables over the slots. See ``credal.py``."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.gap_factors import GapFactors
from pyncc2._models.credal import fixed_rows, value_counts


class Caution(NamedTuple):
    """The prior's settings, one for each experiment."""

    s: Floats
    epsilon: Floats

    @classmethod
    def fixed(cls, s: float, epsilon: float, n_experiments: int = 1) -> "Caution":
        """Return the same settings for every experiment."""
        return cls(np.full(n_experiments, float(s)), np.full(n_experiments, float(epsilon)))


class NonMar(NamedTuple):
    """Whether gaps may be missing not at random, by feature, or by experiment and feature."""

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
    p: Floats
    """By slot, as are q and d: see ``ValueCounts``. An open gap has its values' least."""
    q: Floats
    """An open gap has its values' greatest."""
    d: Floats
    enters: Bools
    """By slot: whether the feature is in the product for a row that has this slot."""
    open_gap: Bools
    """By slot: a non-MAR gap, which may hide any value."""
    hidden_values: Ints
    """By slot: the number of values that an open gap may hide, or else 0."""
    log_cost: Floats
    """ln w(c), by class alone."""
    log_prevalence: Floats | None
    """ln p(c), which takes the place of n(c) and its imaginary rows if it is given."""
    dial: "Dial | None" = None
    """With a gamma, all the other fields are those of MAR."""


class Dial(NamedTuple):
    """What a gamma changes in NCC2's test of dominance.

    The gaps' factor ln F is added to the infimum of ln h under MAR. The result is never taken to be
    lower than the infimum in the ``limit`` model, which lets the same gaps hide anything.
    """

    factors: GapFactors
    limit: CredalModel
    """The model with the same features in doubt, and no gamma."""


def credal_model(
    counts: Counts, caution: Caution, non_mar: NonMar, stakes: Stakes | None = None
) -> CredalModel:
    """Build NCC2's tables from the counts, the prior and the declarations."""
    takes_part, fixed = fixed_rows(counts.classes, caution.s[:, None], caution.epsilon[:, None])
    log_prevalence = None
    if stakes is not None and stakes.prevalence is not None:
        occurs = stakes.prevalence > 0
        takes_part &= occurs
        # The answer is never empty, even if no class that occurs has a training row.
        takes_part |= occurs & ~takes_part.any(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            log_prevalence = np.log(stakes.prevalence * takes_part)

    hidden = counts.by_slot(counts.cells[:, counts.gap_slot] * non_mar.training[..., None])
    n_values = counts.by_slot(np.maximum(counts.sizes, 1))
    p, q, d = value_counts(
        count=counts.cells,
        observed=counts.by_slot(counts.observed()),
        hidden=hidden,
        n_values=n_values,
        fixed=fixed[:, None],
    )

    enters = counts.value_slots()
    if caution.epsilon.any():
        # The restricted prior leaves out a value that no training row has, or could have.
        enters &= (caution.epsilon == 0)[:, None] | (counts.cells + hidden).any(axis=2)
    open_gap = np.zeros_like(enters)
    open_gap[:, counts.gap_slot] = counts.used & non_mar.testing
    return CredalModel(
        counts=counts,
        free=(1 - caution.epsilon) * caution.s,
        takes_part=takes_part,
        n=counts.classes + fixed,
        p=over_values(counts, open_gap, p, np.fmin),
        q=over_values(counts, open_gap, q, np.fmax),
        d=d,
        enters=enters | open_gap,
        open_gap=open_gap,
        hidden_values=np.where(open_gap, n_values[:, :, 0], 0),
        log_cost=np.zeros(takes_part.shape[1]) if stakes is None else stakes.log_cost,
        log_prevalence=log_prevalence,
    )


def over_values(counts: Counts, gaps: Bools, table: Floats, extreme: np.ufunc) -> Floats:
    """Return a table whose marked gaps hold ``np.fmin`` or ``np.fmax`` of the feature's values."""
    if not gaps.any():
        return table
    only_values = np.where(counts.value_slots()[:, :, None], table, np.nan)
    extremes = extreme.reduceat(only_values, counts.gap_slot, axis=1)
    return np.where(gaps[:, :, None], counts.by_slot(extremes), table)


def zero_counts(model: CredalModel, rows: Rows, label: Ints) -> Bools:
    """Mark, features by rows, the counts of 0 that keep each row's ``label`` from dominating."""
    zero: Bools = model.p.take(rows.slots * model.n.shape[1] + label) == 0
    return zero & model.enters.take(rows.slots)
