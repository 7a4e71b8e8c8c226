"""The rows of each value of a --by column, or of each group that was left out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints
from pyncc2._evaluation.pooled import Truth
from pyncc2._table.table import Column

FEWEST_ROWS = 5
"""Behind a subgroup's figure. With fewer, the figure is undefined."""


class Partition(NamedTuple):
    """One column's subgroups."""

    column: str
    names: tuple[str, ...]
    codes: Ints
    """For each row that is scored, the place of its subgroup's name."""

    @classmethod
    def of(cls, column: Column, rows: Ints) -> "Partition":
        """Part some rows of a column of labels. Those with a gap are a subgroup too."""
        labels, codes = column.attribute.labels or (), column.values[rows]
        gap = "(missing)"
        while gap in labels:
            gap = f"({gap})"
        codes = np.where(codes == MISSING, len(labels), codes)
        return cls(column.attribute.name, (*labels, gap), codes)

    def parts(self, truth: Truth) -> Iterator[tuple[str, Ints, Truth]]:
        """Yield each subgroup's name, its places among a run's rows, and their classes.

        Where each subgroup is a single group, as a hospital is, its intervals come from its rows.
        """
        codes = self.codes[truth.rows]
        order = np.argsort(codes, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        ungrouped = all(truth.sampling.units_of(places) == 1 for places in parts)
        for places in parts:
            yield self.names[codes[places[0]]], places, truth.take(places, ungrouped=ungrouped)
