"""A table's labelled rows, ready for training sets to be drawn from them."""

import copy
from functools import cached_property

import numpy as np

from pyncc2._arrays import Bools, Ints, is_missing
from pyncc2._induction.folds import Dealer
from pyncc2._induction.inducer import Inducer, Induction
from pyncc2._induction.splits import Splits
from pyncc2._learners.assumptions import Assumptions
from pyncc2._models.sample import Sample
from pyncc2._options.settings import Settings
from pyncc2._table.table import Schema


class Study:
    """All the labelled rows and the options, from which every training set of a run is drawn."""

    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        assumptions: Assumptions,
        groups: Ints | None = None,
        schema: Schema | None = None,
    ) -> None:
        self.sample, self.settings, self.schema = sample, settings, schema
        # A gap that no training row has can't be a value, just as an unknown label can't.
        gap_valued = assumptions.gap_valued.copy()
        for j in np.flatnonzero(gap_valued):
            gap_valued[j] = is_missing(sample.columns[j]).any()
        self.assumptions = assumptions._replace(gap_valued=gap_valued)
        self.dealer = Dealer(sample.labels, settings.seed, groups)
        self.inducer = Inducer(sample, gap_valued)

    @cached_property
    def whole(self) -> Induction:
        """The cuts and counts of all the rows."""
        return self.inducer.induce(Splits.whole())

    @cached_property
    def incomplete(self) -> Bools:
        """The features that have a gap in any row."""
        return np.array([is_missing(column).any() for column in self.sample.columns], bool)

    def with_rows(self, sample: Sample, groups: Ints | None) -> "Study":
        """Return a copy that has other rows and the same options."""
        assumptions = self.assumptions
        if self.schema is not None:  # the new rows may have gaps where these have none
            named = np.isin(self.schema.names, self.settings.gap_as_value)
            assumptions = assumptions._replace(gap_valued=named)
        return Study(sample, self.settings, assumptions, groups, self.schema)

    def under_mar(self) -> "Study":
        """Return a copy in which no gap is in doubt."""
        study = copy.copy(self)
        study.assumptions = self.assumptions.under_mar()
        return study
