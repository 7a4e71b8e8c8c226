"""Rows under a model, in a form that can be asked "what if?"."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import Caution, CredalModel, NonMar, Stakes, credal_model
from pyncc2._induction.sets import credal_sets
from pyncc2._jobs.explain.names import Names
from pyncc2._learners.counting import Counted
from pyncc2._learners.query import Query


class Case(NamedTuple):
    """A model, its assumptions and some rows. Change a field to change an assumption."""

    names: Names
    counts: Counts
    """Their last slot is a spare one, which leaves its feature out of the product."""
    caution: Caution
    non_mar: NonMar
    stakes: Stakes | None
    gap_valued: Bools
    rows: Rows
    allowed: Bools
    """The classes that may be answered."""

    @classmethod
    def of(cls, counted: Counted, query: Query, names: Names) -> "Case":
        """Look a query's rows up in a model."""
        counts, rows = counted.look_up(query)
        return cls(
            names=names,
            counts=counts.with_spare_slot(),
            caution=counted.caution,
            non_mar=query.assumptions.non_mar,
            stakes=counted.stakes(query),
            gap_valued=np.isin(np.arange(len(names.features)), list(counted.gap_valued)),
            rows=rows,
            allowed=np.ones(len(names.classes), bool),
        )

    @property
    def spare_slot(self) -> int:
        """The slot that enters no product."""
        return len(self.counts.feature) - 1

    @property
    def has_rows(self) -> Bools:
        """The classes that have training rows."""
        marks: Bools = self.counts.classes[0] > 0
        return marks

    def take(self, rows: Ints) -> "Case":
        """Return some of the rows."""
        return self._replace(rows=self.rows.take(rows))

    def leaving_out(self, cells: Bools) -> "Case":
        """Leave the cells marked, features by rows, out of the product."""
        slots = np.where(cells, self.spare_slot, self.rows.slots)
        return self._replace(rows=self.rows._replace(slots=slots))

    def with_more_rows(self, factor: int) -> "Case":
        """Count every training row several times."""
        counts = self.counts
        more = counts._replace(classes=counts.classes * factor, cells=counts.cells * factor)
        return self._replace(counts=more)

    def model(self) -> CredalModel:
        """Return NCC2's tables."""
        model = credal_model(self.counts, self.caution, self.non_mar, self.stakes)
        if model.log_prevalence is not None:
            model.log_prevalence[:, ~self.allowed] = -np.inf
        return model._replace(takes_part=model.takes_part & self.allowed)

    def sets(self) -> Bools:
        """Return NCC2's answers."""
        return credal_sets(self.model(), self.rows)

    def codes(self) -> Ints:
        """Return the rows' values, features by rows."""
        return self.rows.slots - self.counts.gap_slot[:, None] + MISSING

    def gaps(self) -> Bools:
        """Mark, features by rows, the gaps of the features in use that are no values."""
        gaps: Bools = (self.codes() == MISSING) & self.counts.used.T
        return gaps

    def observed(self) -> Bools:
        """Mark, features by rows, the values of the features in use."""
        return self.counts.used.T & ~self.gaps()

    def measurable(self) -> Bools:
        """Mark, features by rows, all gaps of the features in use."""
        is_gap = (self.codes() == MISSING) | (self.gap_valued[:, None] & (self.codes() == 0))
        gaps: Bools = is_gap & self.counts.used.T
        return gaps
