"""Choosing the rows for ``split``, and the cells for ``blank``."""

import operator
import re
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Bools, Ints
from pyncc2._data.table.roles import find_columns
from pyncc2._data.table.spelling import NameMatcher, parse_number
from pyncc2._data.table.table import Column, TypedTable
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learning.batched.folds import FoldSplitter, Shuffler
from pyncc2._words import plural, show, suggest

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_OPERATOR = re.compile("|".join(_OPERATORS))


def split_rows(table: TypedTable, test_share: float, seed: int) -> tuple[Ints, Ints]:
    """Return the training and the testing rows. Every class keeps a training row."""
    if not 0 < test_share < 1:
        raise OptionError(
            Flag("--test-share"), f" must be above 0 and below 1, not {test_share:g}."
        )
    groups = None if table.groups is None else table.groups.values
    testing = FoldSplitter(table.labels, seed, groups).share(test_share)
    if not len(testing):
        raise DataError(
            f"{table.origin.path}: {plural(len(table.lines), 'row')} leave none for testing. "
            "Raise --test-share, or add rows."
        )
    return np.setdiff1d(np.arange(len(table.lines)), testing), testing


def cells_to_blank(
    table: TypedTable, features: Sequence[str], conditions: Sequence[str], share: float, seed: int
) -> dict[str, Bools]:
    """Mark, for each feature, ``share`` of its values in the rows that meet every condition."""
    if not 0 < share <= 1:
        raise OptionError(Flag("--share"), f" must be above 0 and at most 1, not {share:g}.")
    assert table.target is not None
    columns = [*table.features, table.target]
    matching = np.ones(len(table.lines), bool)
    for condition in conditions:
        matching &= _matches(condition, columns, table.origin.path)
    if not matching.any():
        raise DataError(f"{table.origin.path}: no row meets every --where. Loosen the conditions.")

    names = [column.attribute.name for column in columns]
    places = find_columns(table.origin.path, names, features, "--feature")
    blanks = {}
    for j in sorted(set(places)) or range(len(table.features)):
        rows = np.flatnonzero(matching & ~columns[j].missing)
        # An order for each column and state of its gaps, so that chained calls are independent.
        state = f"{seed} {names[j]} ".encode(errors="replace") + columns[j].missing.tobytes()
        shuffler = Shuffler(zlib.crc32(state))
        blanks[names[j]] = np.zeros_like(matching)
        blanks[names[j]][rows[shuffler.order(len(rows))[: int(share * len(rows) + 0.5)]]] = True
    return blanks


def _matches(condition: str, columns: Sequence[Column], path: str) -> Bools:
    """Mark the rows that meet ``NAME=VALUE``. A gap meets ``NAME=?`` and nothing else."""
    signs = list(_OPERATOR.finditer(condition))
    if not signs:
        raise OptionError(
            f"--where {show(condition)}: write NAME=VALUE, or use !=, <, <=, > or >=."
        )
    names = [column.attribute.name for column in columns]
    matcher = NameMatcher(names)
    # A name may hold a sign itself, so take the first sign that follows a whole name.
    named = (s for s in signs if matcher.find(condition[: s.start()].strip()) is not None)
    sign = next(named, signs[0])
    (place,) = find_columns(path, names, [condition[: sign.start()].strip()], "--where")
    column, text = columns[place], condition[sign.end() :].strip()
    labels, compare = column.attribute.labels, _OPERATORS[sign[0]]
    is_equality = compare in (operator.eq, operator.ne)
    fault = f"{path}: --where {show(condition)}:"

    if text == "?" and is_equality and "?" not in (labels or ()):
        return column.missing if compare is operator.eq else ~column.missing
    if labels is None:
        value = parse_number(text)
        if value is None:
            raise DataError(f"{fault} {show(text)} is not a number. Write it with a decimal point.")
    elif not is_equality:
        raise DataError(f"{fault} {show(names[place])} is nominal. Use = or !=.")
    elif (value := NameMatcher(labels).find(text)) is None:
        raise DataError(f"{fault} {show(text)} is no value of it. {suggest(text, labels)}")
    met: Bools = compare(column.values, value) & ~column.missing
    return met
