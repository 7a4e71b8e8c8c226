"""The rows of each value of a --by column, or of each group that was left out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints
from pyncc2._errors import DataError, Flag
from pyncc2._evaluation.pooled import Truth
from pyncc2._table.labels import Matcher
from pyncc2._table.table import Column, Table
from pyncc2._words import show

FEWEST_ROWS = 5
"""Behind a subgroup's figure. With fewer, the figure is undefined."""
_MOST_NUMBERS = 12  # distinct ones in a column that is not taken for a measurement
_MOST_SUBGROUPS = 200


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


def partition_by(column: Column, rows: Ints, table: Table) -> Partition:
    """Part the rows by a column that the user named, unless it holds measurements."""
    partition, options = Partition.of(column, rows), table.origin.options
    name, labels = partition.column, column.attribute.labels or ()
    used = [labels[code] for code in set(partition.codes.tolist()) if code < len(labels)]
    are_labels = Matcher([*options.nominal, options.group or ""]).find(name) is not None or any(
        feature.attribute.name == name and feature.attribute.labels for feature in table.features
    )
    if len(used) > _MOST_NUMBERS and not are_labels and all(map(_is_number, used)):
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--by", name),
            f" needs a column of labels, and {show(name)} holds measurements ({len(used):,} "
            "different numbers). Add a column that puts them in a few bands. If they are codes, "
            "pass ",
            Flag("--nominal", name),
            ".",
        )
    if len(used) > _MOST_SUBGROUPS:
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--by", name),
            f" would make {len(used):,} subgroups, and the limit is {_MOST_SUBGROUPS}. Name a "
            "column with fewer values.",
        )
    return partition


def _is_number(label: str) -> bool:
    return label.strip("+-<>%").replace(",", "").replace(".", "").isdigit()
