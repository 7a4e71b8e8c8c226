"""NCC2's answer: every class that no other dominates.

Without non-MAR gaps in the row, ln h(x) = L_c1(s - x) - U_c2(x), where

    L_c(y) = ln(n(c) + y) + sum over j of ln(p_j / (d_j + y))
    U_c(x) = ln(n(c) + x) + sum over j of ln((q_j + x) / (d_j + x))

L never rises and U rises, so L_c1(s) - U_c2(s) <= inf ln h <= L_c1(0) - U_c2(s). These sums of
look-ups settle most pairs, and the exact search takes the rest. A prevalence makes the first term
ln p(c), and a cost adds ln w(c) to both.
"""

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal import CredalModel, over_values
from pyncc2._induction.infimum import Pairs, dominates
from pyncc2._models.decision import TIE


def credal_sets(model: CredalModel, rows: Rows) -> Bools:
    """Return the sets, rows by classes. They are exact, and a tie is no dominance."""
    s = model.free[:, None]
    lower = _Bound(model, model.p, s)
    upper = _Bound(model, model.q + s[:, None], s)
    # For the bound from above, an open gap takes c1's rarest value, whose q is at least the least.
    hopeful = _Bound(model, model.p, 0 * s)
    least_upper = upper
    if model.open_gap.any():
        least_upper = _Bound(model, over_values(model, model.q, np.fmin) + s[:, None], s)

    n_classes = model.n.shape[1]
    sets = model.takes_part.take(rows.experiment, axis=0)
    for part in blocks(len(sets), n_classes):
        block, kept = rows.take(part), sets[part]
        high = upper.of(block)
        # L rises with y if no feature is in the product, so such a row skips the first bound.
        has_feature = model.enters.take(block.slots).any(axis=0)
        best = np.where(has_feature, lower.of(block).max(axis=1), -np.inf)
        kept &= high >= best[:, None] - TIE

        vague = np.flatnonzero(np.count_nonzero(kept, axis=1) > 1)
        block = block.take(vague)
        high = high[vague] if least_upper is upper else least_upper.of(block)
        kept[vague] = _search(model, block, kept[vague], hopeful.of(block), high)
    return sets


def zero_counts(model: CredalModel, rows: Rows, label: Ints) -> Bools:
    """Mark, features by rows, the counts of 0 that keep each row's ``label`` from dominating."""
    zero: Bools = model.p.take(rows.slots * model.n.shape[1] + label) == 0
    return zero & model.enters.take(rows.slots)


class _Bound:
    """L or U: ln(n(c) + y) + sum over j of ln(numerator_j / (d_j + y)), with ln(0/0) = -inf."""

    def __init__(self, model: CredalModel, numerator: Floats, y: Floats) -> None:
        denominator = (model.d + y[:, None])[:, model.counts.feature]
        with np.errstate(divide="ignore"):
            share = np.log(model.n + y) if model.log_prevalence is None else model.log_prevalence
            self._prior = share + model.log_cost
            self._terms = np.log(numerator) - np.log(np.where(denominator > 0, denominator, 1))
        self._terms[~model.enters] = 0

    def of(self, rows: Rows) -> Floats:
        sums = rows.total(self._terms)
        sums += self._prior.take(rows.experiment, axis=0)
        return sums


def _search(model: CredalModel, rows: Rows, kept: Bools, hopeful: Floats, high: Floats) -> Bools:
    """Remove from ``kept`` the classes that another one kept dominates.

    Dominance is transitive, so a class that is already out need not be tried as the dominating
    one. The likeliest rival goes first, and usually leaves few pairs for the other rounds.
    """
    untried = np.where(kept, hopeful, -np.inf)
    active = np.arange(len(kept))
    while len(active):
        rival = untried[active].argmax(axis=1)
        in_doubt = kept[active] & (high[active] < untried[active, rival, None] - TIE)
        untried[active, rival] = -np.inf
        has_doubt = in_doubt.any(axis=1)
        in_doubt[np.arange(len(active)), rival] = False
        place, second = np.nonzero(in_doubt)
        pairs = Pairs(active[place], rival[place], second)
        beaten = dominates(model, rows, pairs)
        kept[pairs.row[beaten], second[beaten]] = False
        untried[pairs.row[beaten], second[beaten]] = -np.inf
        active = active[has_doubt]
    return kept
