"""The data files of SPSS, Stata and SAS as raw columns, through pyreadstat."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pyncc2._errors import DataError
from pyncc2._io.extras import import_for
from pyncc2._table import limits
from pyncc2._table.labels import Matcher
from pyncc2._table.raw import RawColumn, RawTable, cell_text, widened
from pyncc2._table.roles import Request
from pyncc2._table.table import Attribute, Places
from pyncc2._table.texts import Texts
from pyncc2._words import listing, plural, show

_PROGRAMS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS transport"}


def read_statistics(kind: str, path: str, request: Request) -> RawTable:
    """Read a file with its value labels. The codes that it declares missing become gaps."""
    data, about, value_labels = _load(kind, path, request.options.encoding)
    like = request.like
    expected = [*like.features, like.target] if like else []
    matcher = Matcher([attribute.name for attribute in expected])
    columns, declared, partly = [], {}, []
    for name, cells in data.items():
        given = [cell if cell == cell else None for cell in cells]  # some releases give NaN
        values = _without_missing(given, about, name)
        if count := values.count(None) - given.count(None):
            declared[name] = count
        column = RawColumn.of_values(name, values)
        labels, place = value_labels.get(name, {}), matcher.find(name)
        if _shows_labels(values, labels, None if place is None else expected[place]):
            texts = [labels.get(value) or cell_text(value) for value in values]
            column = RawColumn(name, Texts.of(texts), kind="nominal")
        elif any(isinstance(value, datetime.date | datetime.time) for value in set(values)):
            column = column._replace(kind="date")
        elif column.numbers is not None:
            if not labels.keys().isdisjoint(values):
                partly.append(name)
            if about.readstat_variable_types.get(name) == "float":
                column = RawColumn.of_numbers(name, widened(column.numbers.astype(np.float32)))
        columns.append(column)
    if not columns or not len(columns[0].texts):
        raise DataError(f"{path}: there are no rows. Add some.")

    notices = []
    if declared:
        counts = ", ".join(f"{count:,} in {show(name)}" for name, count in [*declared.items()][:12])
        notices.append(
            f"{path}: {plural(sum(declared.values()), 'cell')} with a code that the file declares "
            f"missing, read as gaps: {counts}{' and more' if len(declared) > 12 else ''}."
        )
    if partly and like is None:
        notices.append(
            f"{path}: only some values of {listing(partly)} have a label; the numbers are used."
        )
    lines = np.arange(1, len(columns[0].texts) + 1)
    return RawTable(
        path,
        Path(path).stem,
        columns,
        lines,
        Places(has_lines=False),
        layout=f"{_PROGRAMS[kind]} file",
        notices=notices,
    )


def _load(
    kind: str, path: str, encoding: str | None
) -> tuple[Any, Any, Mapping[str, Mapping[Any, str]]]:
    """Return the columns by name, what the file says of them, and their value labels."""
    readstat = import_for(path, "pyreadstat")
    read = getattr(readstat, f"read_{kind}")
    try:
        _, about = read(path, metadataonly=True, encoding=encoding, output_format="dict")
    except (readstat.ReadstatError, readstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(kind, path, error) from None
    limits.check_shape(path, about.number_rows or 0, about.number_columns)
    options = {"encoding": encoding, "output_format": "dict"}
    try:
        data, about = read(path, **options, **({} if kind == "xport" else {"user_missing": True}))
        labels = about.variable_value_labels
        # SAS keeps value labels in a catalog beside the data.
        catalogs = Path(path).with_suffix(".sas7bcat"), Path(path).with_name("formats.sas7bcat")
        if kind == "sas7bdat" and (catalog := next(filter(Path.is_file, catalogs), None)):
            formats = readstat.read_sas7bcat(str(catalog), **options)[1].value_labels
            labels = {name: formats.get(own, {}) for name, own in about.variable_to_label.items()}
    except (readstat.ReadstatError, readstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise _unreadable(kind, path, error) from None
    return data, about, labels


def _unreadable(kind: str, path: str, error: Exception) -> DataError:
    return DataError(
        f"{path}: this can't be read as a file of {_PROGRAMS[kind]} ({error}). If its text is the "
        "cause, name its --encoding; if not, save it again, or as CSV."
    )


def _without_missing(values: list[Any], about: Any, name: str) -> list[Any]:
    """Blank SPSS's missing codes and ranges, and the lettered gaps of Stata and SAS."""
    ranges, codes = about.missing_ranges.get(name, ()), about.missing_user_values.get(name, ())
    if not ranges and not codes:
        return values

    def is_in_range(value: Any) -> bool:
        comparable = (own for own in ranges if type(own["lo"]) is type(value))
        return any(own["lo"] <= value <= own["hi"] for own in comparable)

    missing = {*codes, *filter(is_in_range, set(values))}
    return [None if value in missing else value for value in values]


def _shows_labels(values: list[Any], labels: Mapping[Any, str], expected: Attribute | None) -> bool:
    """Tell whether value labels stand for the codes. A partly labelled scale stays numeric."""
    if not labels:
        return False
    if expected is not None:
        known = Matcher(expected.labels or ())
        return any(known.find(label.strip()) is not None for label in labels.values())
    seen = set(values) - {None, ""}
    return bool(seen) and all(value in labels or isinstance(value, str) for value in seen)
