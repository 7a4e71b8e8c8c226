"""Whether answers survive what the gaps may hide at a gamma, and the gamma at which they tip."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks
from pyncc2._induction.counts import Rows
from pyncc2._induction.gap_factors import GapShares
from pyncc2._models import gamma as formulas
from pyncc2._models.decision import TIE, best_class


class Margins(NamedTuple):
    """By how much each row's answer leads under MAR, and what gaps could take from that lead.

    A gamma may be infinite in every method.
    """

    shares: GapShares
    rows: Rows
    top: Ints
    """Each row's class of least expected cost."""
    lead: Floats
    """ln(w(top) P(top) / (w(d) P(d))) under MAR, by row and class d. It is infinite for the top."""

    @classmethod
    def of(cls, shares: GapShares, rows: Rows, weighed: Floats) -> "Margins":
        """Find the margins, from the rows' ``weighed`` log scores, ln(w(c) P(c))."""
        top, places = best_class(weighed), np.arange(len(weighed))
        lead = weighed[places, top, None] - weighed
        lead[places, top] = np.inf
        return cls(shares, rows, top, lead)

    def take(self, rows: Ints | slice) -> "Margins":
        """Return some of the rows."""
        return Margins(self.shares, self.rows.take(rows), self.top[rows], self.lead[rows])

    def log_factors(self, gamma: Floats | float) -> Floats:
        """Return ln F_j(top, d) by feature, row and class d, at one gamma or one for each row."""
        if np.ndim(gamma) == 0:
            return self.shares.at(gamma).by_feature(self.rows, self.top)
        shares, rows = self._apart()
        return shares.at(np.tile(gamma, len(rows.slots))).by_feature(rows, self.top)

    def holds(self, gamma: float) -> Bools:
        """Mark the rows whose top class rules out all others."""
        return self._holds(self.shares.at(gamma).against(self.rows, self.top))

    def holds_by_feature(self, gamma: float) -> Bools:
        """Return ``holds`` with each feature alone in doubt, by feature and row."""
        factors, held = self.shares.at(gamma), np.empty(self.rows.slots.shape, bool)
        for part in blocks(len(self.top), len(held) * self.lead.shape[1]):
            some = self.take(part)
            held[:, part] = some._holds(factors.by_feature(some.rows, some.top))
        return held

    def tipping_points(self) -> Floats:
        """Return the gamma up to which each row's answer holds: 1 for a tie, infinity if always."""
        points, tipping = np.full(len(self.top), np.inf), np.flatnonzero(~self.holds(np.inf))
        for part in blocks(len(tipping), len(self.rows.slots) * self.lead.shape[1]):
            points[tipping[part]] = self.take(tipping[part])._tipping_points()
        return points

    def _tipping_points(self) -> Floats:
        shares, rows = self._apart()

        def holds(gamma: Floats) -> Bools:
            return self._holds(shares.at(np.tile(gamma, len(rows.slots))).against(rows, self.top))

        return formulas.tipping_points(holds, len(self.top))

    def _holds(self, log_factors: Floats) -> Bools:
        held: Bools = (self.lead + log_factors).min(axis=-1) > TIE
        return held

    def _apart(self) -> tuple[GapShares, Rows]:
        """Give each row slots of its own, so that it can have its own gamma."""
        slots = self.rows.slots
        rows = self.rows._replace(slots=np.arange(slots.size).reshape(slots.shape))
        return self.shares.take(slots.ravel()), rows
