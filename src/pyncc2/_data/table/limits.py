"""The largest inputs that are accepted. docs/data.md lists them."""

from pyncc2._data.table.table import Schema
from pyncc2._errors import DataError, Flag
from pyncc2._words import plural, show

FILE_BYTES = 2_000_000_000  # once unpacked
LINE_LENGTH = 10_000_000  # characters
COLUMNS = 100_000
CELLS = 200_000_000  # rows times columns: 1.6 GB as numbers
SHEET_CELLS = 50_000_000  # fewer, because a sheet is loaded as Python objects
CLASSES = 2_000
VALUES = 200_000  # of one nominal feature
COUNTS = 20_000_000  # all the features' values, times the classes

BLOCK_ROWS = 20_000
BLOCK_CELLS = 4_000_000
"""The most that is held at a time of a file that is read in blocks."""


def check(place: str, what: str, count: int, limit: int, *remedy: str | Flag) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise DataError(f"{place}: {count:,} {what}, and the limit is {limit:,}. ", *remedy)


def check_bytes(path: str, count: int, what: str = "bytes") -> None:
    """Refuse a file that is too large to hold."""
    check(path, what, count, FILE_BYTES, "Use a sample of the rows.")


def check_shape(place: str, rows: int, columns: int) -> None:
    """Refuse a table with too many columns or cells."""
    check(place, "columns", columns, COLUMNS, "Keep the columns that matter.")
    check(place, "cells", rows * columns, CELLS, "Use a sample of the rows, or fewer columns.")


def check_size(schema: Schema, path: str) -> None:
    """Refuse a schema whose counts would not fit in memory."""
    classes = len(schema.classes)
    what = f"classes in {show(schema.target.name)}"
    check(path, what, classes, CLASSES, "Name the class column with ", Flag("--class"), ".")
    if schema.features:
        values = sum(feature.size or 0 for feature in schema.features)
        widest = max(schema.features, key=lambda feature: feature.size or 0)
        what = f"counts ({plural(values, 'value')} by {plural(classes, 'class')})"
        remedy = "Leave out a column, as with ", Flag("--ignore", widest.name), "."
        check(path, what, values * classes, COUNTS, *remedy)
