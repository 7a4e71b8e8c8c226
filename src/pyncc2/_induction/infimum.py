"""The exact infimum behind NCC2's dominance test (Corani and Zaffalon, JMLR 9, 2008).

With x of the s free imaginary rows given to c2, and s - x to c1,

    h(x) = (n1 + s - x) / (n2 + x) * product over j of p_j / (q_j + x) * (d2_j + x) / (d1_j + s - x)

where n1, d1 and p belong to c1, and n2, d2 and q to c2 (see ``CredalModel``). For fixed values of
the features ln h is convex. A non-MAR gap takes the value that makes p / (q + x) least, and that
value can change with x.
"""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal import CredalModel
from pyncc2._models.decision import TIE

_PRECISION = 1e-13  # of ln h
_MOST_HALVINGS = 200


class Pairs(NamedTuple):
    """Questions of the form: in this row, does ``first`` dominate ``second``?"""

    row: Ints
    first: Ints
    second: Ints


class _Ratio(NamedTuple):
    """h for fixed values. ``s``, ``n1`` and ``n2`` are by pair; the rest by feature and pair."""

    s: Floats
    constant: Floats
    """The log of the factors that don't depend on x: the ratios of prevalences and of costs."""
    by_counts: Floats
    """1 if the classes' shares come from n1 and n2, 0 if prevalences stand in for them."""
    n1: Floats
    n2: Floats
    p: Floats
    q: Floats
    d1: Floats
    d2: Floats
    enters: Floats
    """1 for a feature in the product, 0 for one that is not."""

    def take(self, index: Ints) -> "_Ratio":
        return _Ratio(*(term.take(index, axis=-1) for term in self))

    def log_and_slope(self, x: Floats) -> tuple[Floats, Floats]:
        """Return ln h(x) and its derivative. At x = 0 they are the limits."""
        # Where q = d2 the two factors cancel, also in the limit 0/0.
        cancels = self.q == self.d2
        q, d2 = self.q + cancels + x, self.d2 + cancels + x
        d1 = self.d1 + (self.s - x)
        n1, n2 = self.n1 + (self.s - x), self.n2 + x
        with np.errstate(divide="ignore", over="ignore"):
            factors = np.log(self.p / d1 * (d2 / q))
            log = self.by_counts * (np.log(n1) - np.log(n2)) + (self.enters * factors).sum(axis=0)
            slope = (self.enters * (1 / d1 + (self.q - self.d2) / d2 / q)).sum(axis=0)
            return log + self.constant, slope - self.by_counts * (1 / n1 + 1 / n2)


def log_infimum(model: CredalModel, rows: Rows, pairs: Pairs) -> Floats:
    """Return the infimum of ln h over 0 < x < s, for each pair. Costs play no part."""
    return _search(model._replace(log_cost=0 * model.log_cost), rows, pairs, None, None)


def dominates(model: CredalModel, rows: Rows, pairs: Pairs, free: Floats | None = None) -> Bools:
    """Tell whether inf ln h exceeds ln w(second) - ln w(first). ``free`` replaces each pair's s."""
    return _search(model, rows, pairs, free, TIE) > TIE


def _search(
    model: CredalModel, rows: Rows, pairs: Pairs, free: Floats | None, threshold: float | None
) -> Floats:
    """With a ``threshold``, stop as soon as the infimum's side of it is certain."""
    experiment = rows.experiment[pairs.row]
    s = model.free[experiment] if free is None else free
    counts = model.counts
    has_gap = model.open_gap.take(rows.slots).any(axis=1)
    widest = int(counts.sizes[:, has_gap].max(initial=1))
    cells_each = len(rows.slots) + int(has_gap.sum()) * widest // 4
    result = np.full(len(s), -np.inf)
    for part in blocks(len(s), cells_each):
        block = Pairs(*(field[part] for field in pairs))
        result[part] = _block_infimum(model, rows, block, s[part], threshold)
    return result


def _block_infimum(
    model: CredalModel, rows: Rows, pairs: Pairs, s: Floats, threshold: float | None
) -> Floats:
    n_classes = model.n.shape[1]
    experiment, slots = rows.experiment[pairs.row], rows.slots.take(pairs.row, axis=1)
    feature = (experiment * len(slots) + np.arange(len(slots))[:, None]) * n_classes
    enters = model.enters.take(slots)
    p = np.where(enters, model.p.take(slots * n_classes + pairs.first), 1)
    n1, n2 = model.n[experiment, pairs.first], model.n[experiment, pairs.second]
    constant = model.log_cost[pairs.first] - model.log_cost[pairs.second]
    if model.log_prevalence is not None:
        n1 = n2 = np.ones(len(s))
        constant += model.log_prevalence[experiment, pairs.first]
        constant -= model.log_prevalence[experiment, pairs.second]
    ratio = _Ratio(
        s,
        constant,
        np.full(len(s), float(model.log_prevalence is None)),
        n1,
        n2,
        p,
        np.where(enters, model.q.take(slots * n_classes + pairs.second), 1),
        np.where(enters, model.d.take(feature + pairs.first), 1),
        np.where(enters, model.d.take(feature + pairs.second), 1),
        enters.astype(float),
    )
    # A zero count of c1 makes h zero, whatever the other factors.
    live = np.flatnonzero((n1 > 0) & p.all(axis=0))
    result = np.full(len(s), -np.inf)
    if len(live) == len(s):
        return _over_completions(model, slots, pairs, ratio, threshold)
    if len(live):
        pairs = Pairs(*(field[live] for field in pairs))
        result[live] = _over_completions(model, slots[:, live], pairs, ratio.take(live), threshold)
    return result


def _over_completions(
    model: CredalModel, slots: Ints, pairs: Pairs, ratio: _Ratio, threshold: float | None
) -> Floats:
    """Minimise over x and over the values of the open gaps.

    As x rises from 0, a gap's worst value gives way only to one of smaller p, where
    p_u (q_v + x) = p_v (q_u + x). Each swap starts a piece with fixed values, and the least of
    the pieces' minima is the infimum.
    """
    feature, pair = np.nonzero(model.open_gap.take(slots))
    if not len(pair):
        return _convex_minimum(ratio, threshold)

    # Gaps by values. A feature with fewer values than the widest repeats its last.
    gap_slot = slots[feature, pair]
    sizes = model.counts.sizes[gap_slot // model.p.shape[1], feature]
    value_slot = gap_slot[:, None] + np.minimum(np.arange(1, sizes.max() + 1), sizes[:, None])
    p = model.p.take(value_slot * model.n.shape[1] + pairs.first[pair, None])
    q = model.q.take(value_slot * model.n.shape[1] + pairs.second[pair, None])
    worst = (q / p).argmax(axis=1)

    result = np.full(len(ratio.s), np.inf)
    pending = np.ones(len(result), bool)
    while len(pair):
        gap = np.arange(len(pair))
        p_now, q_now = p[gap, worst, None], q[gap, worst, None]
        ratio.p[feature, pair], ratio.q[feature, pair] = p_now[:, 0], q_now[:, 0]
        index = np.flatnonzero(pending)
        result[index] = np.minimum(result[index], _convex_minimum(ratio.take(index), threshold))

        swaps = np.full(p.shape, np.inf)
        np.divide(p * q_now - p_now * q, p_now - p, out=swaps, where=p < p_now)
        successor, swap = swaps.argmin(axis=1), swaps.min(axis=1)
        soonest = np.full(len(result), np.inf)
        np.minimum.at(soonest, pair, swap)
        worst = np.where(swap == soonest[pair], successor, worst)
        pending = soonest < ratio.s
        if threshold is not None:
            pending &= result > threshold
        keep = pending[pair]
        feature, pair, p, q, worst = feature[keep], pair[keep], p[keep], q[keep], worst[keep]
    return result


def _convex_minimum(ratio: _Ratio, threshold: float | None) -> Floats:
    """Minimise ln h on [0, s]: try s, then 0, and then bisect on the sign of the slope.

    With no feature in the product ln h is not convex, but it falls, so the first test ends it.
    """
    result = np.full(len(ratio.s), np.inf)
    index, low, high = np.arange(len(result)), np.zeros(len(result)), ratio.s
    x = high
    for step in range(_MOST_HALVINGS):
        value, slope = ratio.log_and_slope(x)
        result[index] = np.minimum(result[index], value)
        low, high = np.where(slope < 0, x, low), np.where(slope < 0, high, x)
        # A convex function lies above its tangent, so it can't fall by more than this.
        fall = np.where(low < high, np.abs(slope), 0) * (high - low)
        x = low if step == 0 else low / 2 + high / 2
        undecided = (fall > _PRECISION) & (x < high) & ((low < x) | (step == 0))
        if threshold is not None:
            undecided &= (result[index] > threshold) & (value <= threshold + fall)
        keep = np.flatnonzero(undecided)
        if not len(keep):
            break
        index, low, high, x, ratio = index[keep], low[keep], high[keep], x[keep], ratio.take(keep)
    return result
