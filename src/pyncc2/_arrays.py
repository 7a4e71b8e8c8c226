"""The conventions for arrays, and ``Sample``, which holds labelled rows as arrays."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Values = NDArray[Any]
"""One column: floats with NaN for a gap, or codes from 0 with ``MISSING`` for a gap."""

MISSING = -1
_FEW_COLUMNS = 16  # ``by_column`` leaves a wider table as it is

CACHE_CELLS = 1 << 17
"""Cells in one block of work. A few such arrays stay in the processor's cache."""


def is_missing(values: Values) -> Bools:
    """Return the mask of a column's gaps."""
    mask: Bools = np.isnan(values) if values.dtype.kind == "f" else values == MISSING
    return mask


def distinct_values(values: Values) -> Values:
    """Return the distinct values in order. A bare ``np.unique`` imports ``numpy.ma``, slowly."""
    return np.unique(values, return_counts=True)[0]


def by_column(table: Values) -> Values:
    """Lay a table of few columns out column by column, so that its rows reduce much faster."""
    return np.asfortranarray(table) if table.shape[-1] <= _FEW_COLUMNS else table


def set_sizes(sets: Bools) -> Ints:
    """Count the classes in each row's set."""
    sizes: Ints = by_column(sets).sum(axis=1)
    return sizes


def keep_freed_memory() -> None:
    """Stop the C library from handing each freed work array back to the system.

    glibc keeps freed memory up to twice the size of the largest block that it has freed. Without
    this, faulting the same pages in again takes a third of the discretizer's time.
    """
    np.empty(31 << 20, np.uint8)


def blocks(count: int, cells_each: int, cells: int = CACHE_CELLS) -> Iterator[slice]:
    """Split ``count`` items into slices of about ``cells`` cells, and of at least one item.

    >>> [(part.start, part.stop) for part in blocks(5, 10, cells=20)]
    [(0, 2), (2, 4), (4, 5)]
    """
    step = max(1, cells // max(1, cells_each))
    for start in range(0, count, step):
        yield slice(start, min(start + step, count))


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """Lay runs of the given lengths end to end. Return each item's run, and its place in it.

    >>> [array.tolist() for array in runs(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    run = np.arange(len(lengths)).repeat(lengths)
    return run, np.arange(len(run)) - (lengths.cumsum() - lengths)[run]


def sum_in_order(terms: Floats) -> Floats:
    """Sum over the first axis from start to end, as NumPy's sum does but for one column.

    So a row's figures don't depend, even in the last digit, on the rows that come with it.
    """
    sums: Floats = terms.cumsum(axis=0)[-1] if terms.size == len(terms) > 0 else terms.sum(axis=0)
    return sums


class Sample(NamedTuple):
    """Rows that all have a class."""

    columns: tuple[Values, ...]
    sizes: tuple[int | None, ...]
    """Each nominal feature's number of declared values; None for a numeric feature."""
    labels: Ints
    n_classes: int

    @property
    def class_sizes(self) -> Ints:
        """The number of rows of each class."""
        return np.bincount(self.labels, minlength=self.n_classes)

    def of_features(self, features: Sequence[int]) -> "Sample":
        """Return some of the columns."""
        columns = tuple(self.columns[j] for j in features)
        return self._replace(columns=columns, sizes=tuple(self.sizes[j] for j in features))

    def take(self, rows: Ints) -> "Sample":
        """Return some of the rows."""
        columns = tuple(column[rows] for column in self.columns)
        return self._replace(columns=columns, labels=self.labels[rows])
