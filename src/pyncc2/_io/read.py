"""Reading a table from a file of either format."""

import os
import re
from pathlib import Path

import numpy as np

from pyncc2._errors import DataError
from pyncc2._io.text import read_text
from pyncc2._table import limits
from pyncc2._table.roles import Request, refuse_class
from pyncc2._table.table import Column, Schema, Table
from pyncc2._words import plural, show

_ARFF_START = re.compile(r"(?:\s++|%.*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_IDENTIFIER_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|nr|no|index)\W*$)|[a-z]I[Dd]$")
_FEWEST_IDENTIFIERS = 8


def as_table(source: Table | str | os.PathLike[str], request: Request) -> Table:
    """Return a table as it is, or read one."""
    return source if isinstance(source, Table) else read_file(source, request)


def read_file(path: str | os.PathLike[str], request: Request) -> Table:
    """Read an ARFF, CSV or TSV file."""
    return parse_table(read_text(path, request.options.encoding), os.fspath(path), request)


def is_arff(text: str, path: str) -> bool:
    """Tell ARFF from CSV, by the content or else by the name."""
    return bool(_ARFF_START.match(text)) or Path(path).suffix.lower() == ".arff"


def parse_table(text: str, path: str, request: Request) -> Table:
    """Read a table from its file's text."""
    if not text or text.isspace():
        raise DataError(f"{path}:1: the file is empty. Save the table in it as ARFF or CSV.")
    if re.match(r'\s*\{\s*"', text):
        raise DataError(
            f"{path}:1: this is JSON, such as a saved model, and rows are needed here. Give an "
            "ARFF or CSV file."
        )
    if is_arff(text, path):
        from pyncc2._io.arff.reader import read_arff

        table = read_arff(text, path, request)
    else:
        from pyncc2._io.csv.reader import read_csv

        table = read_csv(text, path, request)
    if request.like is not None:
        return table

    assert table.target is not None
    if table.target.missing.all():
        raise refuse_class(path, table.target.attribute.name, "no row has a value in it")
    table = table.for_training()
    check_size(table.schema, path)
    warnings = [
        f"{path}: {show(name)} looks like an identifier, which says nothing about new rows. "
        f"Leave it out with --ignore {show(name)}."
        for name in identifiers(table)
    ]
    return table._replace(notices=(*table.notices, *warnings))


def check_size(schema: Schema, path: str) -> None:
    """Refuse a schema whose counts would not fit in memory."""
    classes = len(schema.classes)
    what = f"classes in {show(schema.target.name)}"
    limits.check(path, what, classes, limits.CLASSES, "Name the class column with --class.")
    if schema.features:
        values = sum(feature.size or 0 for feature in schema.features)
        widest = max(schema.features, key=lambda feature: feature.size or 0)
        what = f"counts ({plural(values, 'value')} by {plural(classes, 'class')})"
        remedy = f"Leave out a column such as {show(widest.name)} with --ignore."
        limits.check(path, what, values * classes, limits.COUNTS, remedy)


def identifiers(table: Table) -> list[str]:
    """Return the names of the features that seem to name or number the rows."""
    return [column.attribute.name for column in table.features if _is_identifier(column)]


def _is_identifier(column: Column) -> bool:
    size = column.attribute.size
    if len(column.values) < _FEWEST_IDENTIFIERS or (
        size is not None and size < _FEWEST_IDENTIFIERS
    ):
        return False
    if size is not None:
        seen = np.bincount(column.values[~column.missing])
        return bool(np.count_nonzero(seen) >= max(0.9 * seen.sum(), _FEWEST_IDENTIFIERS))
    values = column.values[:1000]
    steps = np.diff(np.sort(values))
    if (values % 1 != 0).any() or not steps.all():
        return False
    return bool((steps == 1).all() or _IDENTIFIER_NAME.search(column.attribute.name))
