"""Looking up the terms of NCC2's h(x) for pairs of classes, and searching it in blocks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Bools, Floats, Ints, blocks, runs
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal_tables import CredalModel, zero_counts
from pyncc2._models import dominance
from pyncc2._models.decision import TIE
from pyncc2._models.dominance import Gaps, PairOdds


class Pairs(NamedTuple):
    """Questions of the form: in this row, does ``first`` dominate ``second``?"""

    row: Ints
    first: Ints
    second: Ints

    def take(self, index: Ints | Bools | slice) -> "Pairs":
        """Return some of the pairs."""
        return Pairs(self.row[index], self.first[index], self.second[index])


def log_infimum(model: CredalModel, rows: Rows, pairs: Pairs) -> Floats:
    """Return the infimum of ln h over 0 < x < s, for each pair. Costs play no part."""
    return _search(model._replace(log_cost=0 * model.log_cost), rows, pairs, None, None)


def dominates(model: CredalModel, rows: Rows, pairs: Pairs, free: Floats | None = None) -> Bools:
    """Tell whether inf ln h exceeds ln w(second) - ln w(first). ``free`` replaces each pair's s."""
    return _search(model, rows, pairs, free, TIE) > TIE


def dominates_despite(model: CredalModel, rows: Rows, pairs: Pairs, log_factors: Floats) -> Bools:
    """Tell whether ``first`` dominates ``second`` even with the gaps' factor ln F added to ln h."""
    return _search(model, rows, pairs, None, TIE, log_factors) > TIE


def _search(
    model: CredalModel,
    rows: Rows,
    pairs: Pairs,
    free: Floats | None,
    threshold: float | None,
    added: Floats | None = None,
) -> Floats:
    if model.dial is not None:
        mar = model._replace(dial=None)
        limit = model.dial.limit._replace(free=model.free, log_cost=model.log_cost)
        added = model.dial.factors.of_pairs(rows, *pairs)
        dialled = _search(mar, rows, pairs, free, threshold, added)
        return np.maximum(dialled, _search(limit, rows, pairs, free, threshold))
    result = np.full(len(pairs.row), -np.inf)
    for live, odds, gaps in live_odds(model, rows, pairs):
        s = odds.s if free is None else free[live]
        odds = odds._replace(s=s, constant=odds.constant + (0 if added is None else added[live]))
        result[live] = dominance.log_infimum(odds, gaps, 0 * s, s, threshold)
    return result


def live_odds(
    model: CredalModel, rows: Rows, pairs: Pairs
) -> Iterator[tuple[Ints, PairOdds, Gaps]]:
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


def odds_of(model: CredalModel, rows: Rows, first: Ints, second: Ints) -> tuple[PairOdds, Gaps]:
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
    return odds, Gaps(feature, pair, n_values, p, q)
