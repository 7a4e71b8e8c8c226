"""NCC2's sets of undominated classes, its posterior bounds, and the robustness of its answers.

Without non-MAR gaps in the row, ln h(x) = L_c1(s - x) - U_c2(x) (see ``nbc_and_ncc2.py``), and so

    L_c1(s) - U_c2(s)  <=  inf ln h  <=  L_c1(0) - U_c2(s)

These sums of look-ups settle most pairs of classes, and the exact search takes the rest.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Protocol, Self

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks, set_sizes
from pyncc2._learning.batched.counts import SlotRows
from pyncc2._learning.batched.credal_tables import (
    CredalModel,
    GammaAdjustment,
    Pairs,
    dominates,
    log_infimum,
    over_values,
)
from pyncc2._learning.batched.gap_factors import GapFactors
from pyncc2._learning.maths import nbc_and_ncc2
from pyncc2._learning.maths.decision import TIE
from pyncc2._learning.maths.nbc_and_ncc2 import class_pairs, lower_term, upper_term

# Robustness is sought between these two numbers of imaginary rows.
_FEWEST_FREE_ROWS, ROBUSTNESS_CAP = 1e-9, 1e6
_HALVINGS = 28  # of the range of ln s, which leaves a relative error near 1e-7


class Summable(Protocol):
    """Rows over whose slots a table can be summed, as ``SlotRows`` does it."""

    @property
    def experiment(self) -> Ints:
        """Each row's experiment."""

    def take(self, index: Ints) -> Self:
        """Return some of the rows."""

    def total(self, table: Floats) -> Floats:
        """Return the sums, rows by columns."""

    def total_of(self, table: Floats, column: Ints) -> Floats:
        """Return one column of the sums for each row."""


def credal_sets(model: CredalModel, rows: SlotRows) -> Bools:
    """Return the sets, rows by classes. They are exact, and a tie is no dominance."""
    if model.adjustment is not None:
        return _sets_under_gamma(model._replace(adjustment=None), model.adjustment, rows)
    bounds = QuickBounds(model)
    sets = np.empty((len(rows.experiment), model.n.shape[1]), bool)
    for part in blocks(*sets.shape):
        block = rows.take(part)
        sets[part] = bounds.narrow(block).settled(partial(dominates, model, block))
    return sets


def posterior_bounds(model: CredalModel, rows: SlotRows) -> tuple[Floats, Floats]:
    """Return the lower and the upper posterior, each rows by classes."""
    takes_part = model.takes_part[rows.experiment]
    lower, upper = np.zeros(takes_part.shape), np.zeros(takes_part.shape)
    for part, log_h in _log_infima(model, rows):
        lower[part], upper[part] = nbc_and_ncc2.posterior_bounds(log_h, takes_part[part])
    return lower, upper


def robustness(model: CredalModel, rows: SlotRows) -> Floats:
    """Return the most free imaginary rows for which each answer is one class.

    The prior's fixed part is held still. The result is 0 if no number will do, and at most
    ``ROBUSTNESS_CAP``. Sets only grow with the free rows, so bisection finds it.
    """
    boldest = credal_sets(model._replace(free=np.full_like(model.free, _FEWEST_FREE_ROWS)), rows)
    single = np.flatnonzero(boldest.sum(axis=1) == 1)
    rivals = model.takes_part[rows.experiment[single]] & ~boldest[single]
    place, second = np.nonzero(rivals)
    pairs = Pairs(single[place], boldest[single].argmax(axis=1)[place], second)

    low = np.zeros(len(boldest))
    low[single] = _FEWEST_FREE_ROWS
    high = np.full(len(low), ROBUSTNESS_CAP)
    trial = high
    for _ in range(_HALVINGS + 1):
        holds = dominates(model, rows, pairs, free=trial[pairs.row])
        fails = np.bincount(pairs.row[~holds], minlength=len(low)) > 0
        low, high = np.where(fails | (low == 0), low, trial), np.where(fails, trial, high)
        # A rival that is still dominated where another is not can't be the first to get in.
        binding = ~holds | ~fails[pairs.row]
        pairs = pairs.take(binding & (low < high)[pairs.row])
        trial = np.sqrt(low * high)
    return low


class BoundedSets(NamedTuple):
    """What the quick bounds tell of some rows' sets. L and U are for the ``vague`` rows alone."""

    possible: Bools
    """The classes that are not yet ruled out. The exact sets lie within these."""
    vague: Ints
    """The rows that have several classes left."""
    hopeful: Floats
    """L(0)."""
    high: Floats
    """U(s), or less. No class can dominate one whose ``high`` its ``hopeful`` does not exceed."""

    def certain(self) -> Bools:
        """Return the classes that the bounds already show to be in the exact sets."""
        sets = self.possible.copy()
        kept = sets[self.vague]
        rivals = np.where(kept, self.hopeful, -np.inf)
        rows, top = np.arange(len(kept)), rivals.argmax(axis=1)
        safe = self.high >= rivals[rows, top, None] - TIE
        rivals[rows, top] = -np.inf
        safe[rows, top] = self.high[rows, top] >= rivals.max(axis=1) - TIE
        sets[self.vague] = kept & safe
        return sets

    def settled(self, dominate: Callable[[Pairs], Bools], among: Bools | None = None) -> Bools:
        """Return the exact sets, of all rows or of those marked, by testing the pairs in doubt.

        Dominance is transitive, so a class that is already out need not be tried as the dominating
        one. The likeliest rival goes first, and usually leaves few pairs for the other rounds.
        """
        sets = self.possible.copy()
        kept = sets[self.vague]
        untried = np.where(kept, self.hopeful, -np.inf)
        active = np.arange(len(kept)) if among is None else np.flatnonzero(among[self.vague])
        while len(active):
            rival = untried[active].argmax(axis=1)
            in_doubt = kept[active] & (self.high[active] < untried[active, rival, None] - TIE)
            untried[active, rival] = -np.inf
            has_doubt = in_doubt.any(axis=1)
            in_doubt[np.arange(len(active)), rival] = False
            place, second = np.nonzero(in_doubt)
            beaten = dominate(Pairs(self.vague[active[place]], rival[place], second))
            out = active[place[beaten]], second[beaten]
            kept[out], untried[out] = False, -np.inf
            active = active[has_doubt]
        sets[self.vague] = kept
        return sets


class QuickBounds:
    """Quick bounds on dominance, from a model's L and U as tables over the slots."""

    def __init__(self, model: CredalModel) -> None:
        self._takes_part = model.takes_part
        s, p, q, d = model.free[:, None, None], model.p, model.q, model.d
        self._lower = _Bound.of(model, lower_term(p, d, s), s)
        self._hopeful = _Bound.of(model, lower_term(p, d, 0 * s), 0 * s)
        self._upper = self._high = _Bound.of(model, upper_term(q, d, s), s)
        if model.open_gap.any():
            # From above, an open gap may take c1's rarest value, whose q is at least the least.
            least_q = over_values(model.counts, model.open_gap, q, np.fmin)
            self._high = _Bound.of(model, upper_term(least_q, d, s), s)

    def narrow(self, rows: Summable) -> BoundedSets:
        """Rule out the classes whose U(s) is below another's least L.

        That is L(s), or L(0) in a row with no feature in the product. Most rows are settled by
        the class of highest U alone, which spares summing L for the others.
        """
        upper, _, best = self._top_class(rows)
        possible = self._takes_part.take(rows.experiment, axis=0)
        possible &= upper >= best[:, None] - TIE

        vague = np.flatnonzero(set_sizes(possible) > 1)
        rows, upper = rows.take(vague), upper[vague]
        hopeful = self._hopeful.total(rows)
        best = np.minimum(self._lower.total(rows), hopeful).max(axis=1)
        possible[vague] &= upper >= best[:, None] - TIE
        high = upper if self._high is self._upper else self._high.total(rows)
        return BoundedSets(possible, vague, hopeful, high)

    def spared_by_the_top(self, rows: SlotRows, factors: GapFactors) -> Bools:
        """Mark the classes that the class of highest U doesn't plainly rule out, despite F."""
        upper, top, best = self._top_class(rows)
        spared: Bools = upper >= best[:, None] + factors.against(rows, top) - TIE
        return spared & self._takes_part.take(rows.experiment, axis=0)

    def _top_class(self, rows: Summable) -> tuple[Floats, Ints, Floats]:
        """Return every class's U(s), and each row's class of highest U with its L(s)."""
        upper = self._upper.total(rows)
        top = upper.argmax(axis=1)
        lower = self._lower.total_of(rows, top)
        # L(s) reaches U(s) in a row with no feature in the product. It is no lower bound there.
        lower[lower > upper[np.arange(len(top)), top] - TIE] = -np.inf
        return upper, top, lower

    def limits_of_pairs(self, rows: SlotRows, log_factors: Floats) -> tuple[Floats, Floats]:
        """Bound inf ln h + ln F from below and from above, by row and two classes, under MAR."""
        hopeful = self._hopeful.total(rows)
        lower = np.minimum(self._lower.total(rows), hopeful)
        with np.errstate(invalid="ignore"):  # for classes that take no part
            rest = log_factors - self._upper.total(rows)[:, None, :]
            return lower[:, :, None] + rest, hopeful[:, :, None] + rest


def _sets_under_gamma(mar: CredalModel, adjustment: GammaAdjustment, rows: SlotRows) -> Bools:
    """Return the sets under a gamma.

    A class is out if another dominates it even after the gaps' factors are applied. It is also out
    if it is in neither the MAR set nor the set that an unlimited doubt of the same gaps gives.
    """
    bounds, n_classes = QuickBounds(mar), mar.n.shape[1]
    sets = np.empty((len(rows.experiment), n_classes), bool)
    for part in blocks(*sets.shape):
        sets[part] = bounds.spared_by_the_top(rows.take(part), adjustment.factors)
    vague = np.flatnonzero(set_sizes(sets) > 1)
    for part in blocks(len(vague), n_classes**2):
        block, kept = rows.take(vague[part]), sets[vague[part]]
        log_factors = adjustment.factors.pairwise(block)
        least, most = bounds.limits_of_pairs(block, log_factors)
        kept &= ~(kept[:, :, None] & (least > TIE)).any(axis=1)
        in_doubt = class_pairs(kept) & (most > TIE)
        pairs = Pairs(*np.nonzero(in_doubt))
        beaten = pairs.take(dominates(mar, block, pairs, log_factors=log_factors[in_doubt]))
        kept[beaten.row, beaten.second] = False
        sets[vague[part]] = kept

    vague = np.flatnonzero(set_sizes(sets) > 1)
    out = sets[vague] & ~credal_sets(adjustment.limit._replace(free=mar.free), rows.take(vague))
    vague, out = vague[out.any(axis=1)], out[out.any(axis=1)]
    if len(vague):
        sets[vague] &= ~out | credal_sets(mar, rows.take(vague))
    return sets


class _Bound(NamedTuple):
    """L or U: the class's own term by experiment, and the features' terms by slot."""

    of_class: Floats
    terms: Floats

    @classmethod
    def of(cls, model: CredalModel, terms: Floats, y: Floats) -> "_Bound":
        terms[~model.enters] = 0
        with np.errstate(divide="ignore"):
            of_class = (
                np.log(model.n + y[:, 0]) if model.log_prevalence is None else model.log_prevalence
            )
        return cls(of_class + model.log_cost, terms)

    def total(self, rows: Summable) -> Floats:
        sums = rows.total(self.terms)
        sums += self.of_class.take(rows.experiment, axis=0)
        return sums

    def total_of(self, rows: Summable, label: Ints) -> Floats:
        return rows.total_of(self.terms, label) + self.of_class[rows.experiment, label]


def _log_infima(model: CredalModel, rows: SlotRows) -> Iterator[tuple[slice, Floats]]:
    """Yield blocks of rows, each with inf ln h by row and two classes."""
    if model.adjustment is not None:
        limits = _log_infima(model.adjustment.limit, rows)
        for part, log_h in _log_infima(model._replace(adjustment=None), rows):
            log_factors = model.adjustment.factors.pairwise(rows.take(part))
            yield part, np.fmax(log_h + log_factors, next(limits)[1])
        return
    hopeful, high, rise, fall = _at_the_far_end(model, rows)
    has_open_gap = np.asarray(model.open_gap.take(rows.slots).any(axis=0))
    for part in blocks(len(high), high.shape[1] ** 2):
        with np.errstate(invalid="ignore"):
            log_h = hopeful[part, :, None] - high[part, None, :]
        is_falling = rise[part, :, None] <= fall[part, None, :]
        is_falling &= ~has_open_gap[part, None, None]
        asked = class_pairs(model.takes_part[rows.experiment[part]]) & ~is_falling
        log_h[asked] = log_infimum(model, rows.take(part), Pairs(*np.nonzero(asked)))
        yield part, log_h


def _at_the_far_end(model: CredalModel, rows: SlotRows) -> list[Floats]:
    """Return L(0), U(s) and the two parts of the slope of ln h at x = s, each rows by classes.

    ln h is convex, so where c1's part is at most c2's, its infimum is L_c1(0) - U_c2(s).
    """
    s, (n, p, q, d) = model.free[:, None, None], (model.n, model.p, model.q, model.d)
    with np.errstate(all="ignore"):
        of_classes = [np.log(n), np.log(n + s[:, 0]), -1 / n, 1 / (n + s[:, 0])]
        if model.log_prevalence is not None:
            of_classes = [model.log_prevalence, model.log_prevalence, 0 * n, 0 * n]
        of_slots = [lower_term(p, d, 0 * s), upper_term(q, d, s)]
        of_slots += [1 / d, 1 / (q + s) - 1 / (d + s)]
        return [
            rows.total(np.where(model.enters[..., None], terms, 0)) + first[rows.experiment]
            for first, terms in zip(of_classes, of_slots, strict=True)
        ]
