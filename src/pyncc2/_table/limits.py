"""The largest inputs that are accepted. docs/data.md lists them."""

from pyncc2._errors import DataError

FILE_BYTES = 2_000_000_000
LINE_LENGTH = 10_000_000
COLUMNS = 100_000
CELLS = 200_000_000
CLASSES = 2_000
VALUES = 200_000
COUNTS = 20_000_000


def check(place: str, what: str, count: int, limit: int, remedy: str) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise DataError(f"{place}: {count:,} {what}, and the limit is {limit:,}. {remedy}")


def check_shape(place: str, rows: int, columns: int) -> None:
    """Refuse a table with too many columns or cells."""
    check(place, "columns", columns, COLUMNS, "Keep the columns that matter.")
    check(place, "cells", rows * columns, CELLS, "Use a sample of the rows, or fewer columns.")
