"""NCC2's counts as tables over the slots, and the exact test of dominance that looks them up."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Bools, Floats, Ints, blocks, runs
from pyncc2._learning.batched.counts import Counts, SlotRows
from pyncc2._learning.batched.gap_factors import GapFactors
from pyncc2._learning.maths import nbc_and_ncc2
from pyncc2._learning.maths.decision import TIE
from pyncc2._learning.maths.nbc_and_ncc2 import OpenGaps, PairOdds, fixed_rows, value_counts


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


class Costs(NamedTuple):
    """What a miss of each class costs, and how common the classes are where the model is used."""

    log_cost: Floats
    """ln w(c), by class."""
    prevalence: Floats | None
    """p(c), by experiment and class. A class with p(c) = 0 is in no set."""

    def row_weights(self, experiment: Ints, truth: Ints) -> Floats:
        """Weigh scored rows by w(c), and by p(c) over their class's share of the experiment's.

        Each experiment's weights have a mean of 1, unless they are all 0.

        >>> costs = Costs(np.log([1, 2]), np.array([[0.5, 0.5]]))
        >>> costs.row_weights(np.zeros(3, int), np.array([0, 0, 1])).round(9).tolist()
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
    adjustment: "GammaAdjustment | None" = None
    """With a gamma, all the other fields are those of MAR."""


class GammaAdjustment(NamedTuple):
    """What a gamma changes in NCC2's test of dominance.

    The gaps' factor ln F is added to the infimum of ln h under MAR. The result is never taken to be
    lower than the infimum in the ``limit`` model, which lets the same gaps hide anything.
    """

    factors: GapFactors
    limit: CredalModel
    """The model with the same features in doubt, and no gamma."""


def credal_model(
    counts: Counts, caution: Caution, non_mar: NonMar, costs: Costs | None = None
) -> CredalModel:
    """Build NCC2's tables from the counts, the prior and the declarations."""
    takes_part, fixed = fixed_rows(counts.classes, caution.s[:, None], caution.epsilon[:, None])
    log_prevalence = None
    if costs is not None and costs.prevalence is not None:
        occurs = costs.prevalence > 0
        takes_part &= occurs
        # The answer is never empty, even if no class that occurs has a training row.
        takes_part |= occurs & ~takes_part.any(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            log_prevalence = np.log(costs.prevalence * takes_part)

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
        log_cost=np.zeros(takes_part.shape[1]) if costs is None else costs.log_cost,
        log_prevalence=log_prevalence,
    )


def over_values(counts: Counts, gaps: Bools, table: Floats, extreme: np.ufunc) -> Floats:
    """Return a table whose marked gaps hold ``np.fmin`` or ``np.fmax`` of the feature's values."""
    if not gaps.any():
        return table
    only_values = np.where(counts.value_slots()[:, :, None], table, np.nan)
    extremes = extreme.reduceat(only_values, counts.gap_slot, axis=1)
    return np.where(gaps[:, :, None], counts.by_slot(extremes), table)


def zero_counts(model: CredalModel, rows: SlotRows, label: Ints) -> Bools:
    """Mark, features by rows, the counts of 0 that keep each row's ``label`` from dominating."""
    zero: Bools = model.p.take(rows.slots * model.n.shape[1] + label) == 0
    return zero & model.enters.take(rows.slots)


class Pairs(NamedTuple):
    """Questions of the form: in this row, does ``first`` dominate ``second``?"""

    row: Ints
    first: Ints
    second: Ints

    def take(self, index: Ints | Bools | slice) -> "Pairs":
        """Return some of the pairs."""
        return Pairs(self.row[index], self.first[index], self.second[index])


def log_infimum(model: CredalModel, rows: SlotRows, pairs: Pairs) -> Floats:
    """Return the infimum of ln h over 0 < x < s, for each pair. Costs play no part."""
    return _search(model._replace(log_cost=0 * model.log_cost), rows, pairs, None, None)


def dominates(
    model: CredalModel,
    rows: SlotRows,
    pairs: Pairs,
    free: Floats | None = None,
    log_factors: Floats | None = None,
) -> Bools:
    """Tell whether inf ln h exceeds ln w(second) - ln w(first), for each pair.

    ``free`` replaces each pair's s. ``log_factors`` are the gaps' ln F, which are added to ln h.
    """
    return _search(model, rows, pairs, free, TIE, log_factors) > TIE


def live_odds(
    model: CredalModel, rows: SlotRows, pairs: Pairs
) -> Iterator[tuple[Ints, PairOdds, OpenGaps]]:
    """Yield blocks of pairs, by their places, with their h. Those whose h is 0 are left out."""
    if not len(pairs.row):
        return
    cells_each = len(rows.slots)
    if model.open_gap.any():
        asked = rows.slots.take(np.flatnonzero(np.bincount(pairs.row)), axis=1)
        cells_each += int(model.hidden_values.take(asked).sum(axis=0).max()) // 2
    for part in blocks(len(pairs.row), cells_each, CACHE_CELLS // 4):
        block = pairs.take(part)
        its_rows = rows.take(block.row)
        alive = ~zero_counts(model, its_rows, block.first).any(axis=0)
        if model.log_prevalence is None:
            alive &= model.n[its_rows.experiment, block.first] > 0
        if len(live := np.flatnonzero(alive)):
            its_rows = its_rows if alive.all() else its_rows.take(live)
            yield (
                part.start + live,
                *odds_of(model, its_rows, block.first[live], block.second[live]),
            )


def odds_of(
    model: CredalModel, rows: SlotRows, first: Ints, second: Ints
) -> tuple[PairOdds, OpenGaps]:
    """Return h for one pair of classes in each row, and the gaps that may hide any value."""
    experiment, slots = rows
    n_classes = model.n.shape[1]
    n1, n2 = model.n[experiment, first], model.n[experiment, second]
    constant = model.log_cost[first] - model.log_cost[second]
    if model.log_prevalence is not None:
        n1 = n2 = np.ones(len(first))
        constant += model.log_prevalence[experiment, first]
        constant -= model.log_prevalence[experiment, second]
    of_first, of_second = slots * n_classes + first, slots * n_classes + second
    enters = model.enters.take(slots)
    odds = PairOdds(
        s=model.free[experiment],
        constant=constant,
        by_counts=np.full(len(first), float(model.log_prevalence is None)),
        n1=n1,
        n2=n2,
        p=np.where(enters, model.p.take(of_first), 1),
        q=np.where(enters, model.q.take(of_second), 1),
        d1=np.where(enters, model.d.take(of_first), 1),
        d2=np.where(enters, model.d.take(of_second), 1),
        enters=enters.astype(float),
    )
    feature, pair = np.nonzero(model.open_gap.take(slots))
    n_values = model.hidden_values.take(slots[feature, pair])
    gap, value = runs(n_values)
    offset = (value + 1) * n_classes
    p = model.p.take(of_first[feature, pair][gap] + offset)
    q = model.q.take(of_second[feature, pair][gap] + offset)
    return odds, OpenGaps(feature, pair, n_values, p, q)


def _search(
    model: CredalModel,
    rows: SlotRows,
    pairs: Pairs,
    free: Floats | None,
    threshold: float | None,
    added: Floats | None = None,
) -> Floats:
    if model.adjustment is not None:
        mar = model._replace(adjustment=None)
        limit = model.adjustment.limit._replace(free=model.free, log_cost=model.log_cost)
        added = model.adjustment.factors.of_pairs(rows, *pairs)
        adjusted = _search(mar, rows, pairs, free, threshold, added)
        return np.maximum(adjusted, _search(limit, rows, pairs, free, threshold))
    result = np.full(len(pairs.row), -np.inf)
    for live, odds, gaps in live_odds(model, rows, pairs):
        s = odds.s if free is None else free[live]
        odds = odds._replace(s=s, constant=odds.constant + (0 if added is None else added[live]))
        result[live] = nbc_and_ncc2.log_infimum(odds, gaps, 0 * s, s, threshold)
    return result
