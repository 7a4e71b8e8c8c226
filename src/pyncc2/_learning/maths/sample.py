"""Labelled rows as bare arrays."""

from typing import NamedTuple

from pyncc2._arrays import Ints, Values


class Sample(NamedTuple):
    """Rows that all have a class."""

    columns: tuple[Values, ...]
    sizes: tuple[int | None, ...]
    """Each nominal feature's number of declared values; None for a numeric feature."""
    labels: Ints
    n_classes: int

    def take(self, rows: Ints) -> "Sample":
        """Return some of the rows."""
        columns = tuple(column[rows] for column in self.columns)
        return self._replace(columns=columns, labels=self.labels[rows])
