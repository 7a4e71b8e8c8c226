"""Typing the columns that ``--by`` and ``--score`` name."""

from collections.abc import Mapping

import numpy as np

from pyncc2._data.table.builder import as_labels, as_numbers
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.decimal_marks import DecimalMarks
from pyncc2._data.table.missing import MissingOption
from pyncc2._data.table.raw import RawColumn, RawTable
from pyncc2._data.table.roles import ReadRequest, find_columns
from pyncc2._data.table.spelling import NameMatcher, is_number, label_key, parse_number, truth_of
from pyncc2._data.table.table import Attribute, Column, TypedTable
from pyncc2._errors import DataError, Flag
from pyncc2._words import listing

_MOST_CODES = 12  # more distinct numbers in a column of --by are taken as measurements


def with_all_codes(table: TypedTable, raw: RawTable) -> TypedTable:
    """Add the value labels of the columns that were left out, which ``score`` may yet name."""
    spare = {
        c.name: c.value_labels for c in raw.columns if c.value_labels and c.name in table.spare
    }
    return table._replace(origin=table.origin._replace(codes={**spare, **table.origin.codes}))


def without_scores(table: TypedTable, names: tuple[str, ...]) -> TypedTable:
    """Set aside, in a table that was already read, the features that are scores."""
    scores = NameMatcher(names)
    return table.without([name for name in table.schema.names if name in scores])


def with_subgroups_and_scores(
    table: TypedTable, by: tuple[str, ...], score: tuple[str, ...]
) -> TypedTable:
    """Give a table the subgroups and the scores that are named, besides those that it has."""
    subgroups = {
        c.attribute.name: c for c in (*table.subgroups, *(_subgroups(table, n) for n in by))
    }
    scores = {c.attribute.name: c for c in (*table.scores, *(_score(table, n) for n in score))}
    table = without_scores(table, score).with_options(by=(*subgroups,), score=(*scores,))
    return table._replace(subgroups=(*subgroups.values(),), scores=(*scores.values(),))


def _column(table: TypedTable, name: str, flag: str) -> Column:
    """Return a feature, or type a column that was left out."""
    path, options, target = table.origin.path, table.origin.options, table.schema.target.name
    typed = {column.attribute.name: column for column in (*table.scores, *table.features)}
    names = [*typed, *table.spare, target]
    name = names[find_columns(path, names, [name], flag)[0]]
    if name == target:
        raise DataError(f"{path}: ", Flag(flag, name), " names the class. Name another column.")
    if name in typed:
        return typed[name]
    missing, codes = MissingOption(options.missing, [name]), table.origin.codes.get(name)
    is_group = name in NameMatcher([options.group] if options.group else [])
    cells = ColumnCells(
        RawColumn.of_spare(name, table.spare[name])._replace(value_labels=codes),
        table.place,
        declared=False,
        options=options._replace(exact_labels=options.exact_labels or is_group),
        tokens=missing.of_names(0) if is_group else missing.of(0),
    )
    is_nominal = is_group or name in NameMatcher(options.nominal)
    if cells.words or (is_nominal and flag == "--by"):
        return cells.nominal()
    marks = DecimalMarks(ReadRequest(options, table.schema))
    return cells.numeric(marks.of_column(cells) or table.origin.decimal or ".")


def _subgroups(table: TypedTable, name: str) -> Column:
    column = _column(table, name, "--by")
    name, is_numeric = column.attribute.name, column.attribute.labels is None
    column = as_labels(column) if is_numeric else column
    count = np.count_nonzero(np.bincount(column.values[~column.missing]))
    if count > _MOST_CODES and (is_numeric or 2 * count > len(column.values)):
        held = "holds measurements" if is_numeric else "names single rows"
        codes = (", or pass ", Flag("--nominal", name), " if they are codes") if is_numeric else ()
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--by", name),
            f" needs subgroups, and this column {held} ({count:,} different values). Add a column "
            "of bands and name that",
            *codes,
            ".",
        )
    return column


def _score(table: TypedTable, name: str) -> Column:
    """Return a score as numbers. Yes and no score 1 and 0, and other value labels their codes."""
    column = _column(table, name, "--score")
    name, labels, _ = column.attribute
    if column.missing.all():
        raise DataError(f"{table.origin.path}: ", Flag("--score", name), " has no values.")
    if labels is None:
        return column
    if numbers := as_numbers(column):
        return numbers
    levels: list[float | None] = list(map(truth_of, labels))
    if None in levels:
        levels = [_code_of(label, table.origin.codes.get(name, {})) for label in labels]
    if None in levels:
        words = [label for label in labels if not is_number(label)] or labels
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--score", name),
            f" needs numbers, and this column holds {listing(words, 3)}. Write each level as a "
            "number, higher for the positive class, and leave gaps empty.",
        )
    return Column(Attribute(name), np.array([*levels, np.nan], float)[column.values])


def _code_of(label: str, codes: Mapping[str, str]) -> float | None:
    """Return the number that has a value label, unless several share it."""
    found = [code for code, text in codes.items() if label_key(text) == label_key(label)]
    return parse_number(found[0]) if len(found) == 1 else None
