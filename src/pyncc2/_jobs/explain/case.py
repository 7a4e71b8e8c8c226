"""Rows under a model, in a form that can be asked "what if?"."""

import itertools
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import CredalModel, NonMar, credal_model
from pyncc2._induction.sets import credal_sets
from pyncc2._jobs.model import Fitted


class Case(NamedTuple):
    """A model, its declarations and some rows. Change a field to change an assumption."""

    fitted: Fitted
    counts: Counts
    non_mar: NonMar
    codes: Ints
    """Features by rows."""
    skipped: Bools
    """Features by rows: the cells that are left out of the product, as a MAR gap is."""

    def take(self, rows: Ints) -> "Case":
        """Return some of the rows."""
        return self._replace(codes=self.codes[:, rows], skipped=self.skipped[:, rows])

    def ask(self) -> tuple[CredalModel, Rows]:
        """Return NCC2's tables, and the rows to look up in them."""
        counts = self.counts
        rows = counts.rows(np.zeros(self.codes.shape[1], np.intp), list(self.codes))
        if self.skipped.any():
            # One more slot, which holds no value of its feature and so enters no product.
            rows.slots[self.skipped] = counts.cells.shape[1]
            counts = counts._replace(
                cells=np.pad(counts.cells, [(0, 0), (0, 1), (0, 0)]),
                feature=np.append(counts.feature, counts.feature[-1]),
            )
        return credal_model(counts, self.fitted.counted.caution, self.non_mar), rows

    def sets(self) -> Bools:
        """Return NCC2's answers."""
        return credal_sets(*self.ask())

    def gaps(self) -> Bools:
        """Mark, features by rows, the gaps of the features in use."""
        gaps: Bools = (self.codes == MISSING) & self.counts.used.T
        return gaps

    def labels(self, members: Bools) -> tuple[str, ...]:
        """Return the classes of one set."""
        return tuple(itertools.compress(self.fitted.schema.classes, members.tolist()))

    def value(self, feature: int, code: int) -> str:
        """Return a nominal value, or a bin in the data's own units."""
        labels = self.fitted.schema.features[feature].labels
        if labels is not None:
            return labels[code]
        cuts = self.fitted.counted.cuts[feature]
        assert cuts is not None
        above = [f"above {cuts[code - 1]:.12g}"] if code else []
        up_to = [f"up to {cuts[code]:.12g}"] if code < len(cuts) else []
        return " and ".join(above + up_to)
