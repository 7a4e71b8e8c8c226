"""Finding the columns whose repeated values may name patients, or other groups of rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, distinct_values
from pyncc2._data.checks.cell_formats import DATES, holds_dates
from pyncc2._data.checks.identifiers import (
    IDENTIFIER,
    count_up,
    hold_several_values,
    names_a_classification,
    names_individuals,
    names_people,
    names_units,
)
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.checks.resemblance import Resemblance
from pyncc2._data.table.builder import TableBuilder, as_numbers
from pyncc2._data.table.table import Column, TypedTable, has_fraction

# A column can name groups if it has so many values, and its largest group has at most one of so
# many rows. Less is asked of a column whose name says that it holds people.
FEWEST_GROUPS = 10
_ROWS_PER_LARGEST = 3
_FEWEST_PEOPLE = 3
_ROWS_PER_LARGEST_PERSON = 1.5
# A column repeats too little to matter if this share of its values are distinct.
_HARDLY_REPEATS = 0.95
_HARDLY_REPEATS_IN_ARFF = 0.9
# Without a telling name, fewer than so many numbers are grades if each has over so many rows.
_MOST_GRADES = 50
_ROWS_PER_GRADE = 40

# Values that look like identifiers name groups only if there are so many. Labels such as P01 then
# need no other sign, if each has at most so many rows on average.
_FEWEST_SERIALS = 20
_SMALL_GROUP = 12
_FIRST_NUMBER = "[01]|10+[01]"  # from which patients are numbered, such as 1 or 1001
# Numbers may have been dealt out class by class if the variance of their groups' sizes is at most
# this share of the mean. For a measurement, it is at least about equal to the mean.
_EVEN_SIZES = 0.5
_RARE_LABEL = 5  # a label is rare if it has at most so many rows

_MOST_RIVALS = 5  # identifiers that one question offers


class Candidate(NamedTuple):
    """A column that may name groups."""

    name: str
    codes: Ints
    is_named: bool
    """Whether its name, or --id, says that it is an identifier."""
    is_identifier: bool
    """Whether its name or its values say so. An income that repeats by district is none."""
    is_of_individuals: bool
    """Whether it surely says whom a row is about, and not the site or the like."""

    @property
    def n_groups(self) -> int:
        """The number of its distinct values."""
        return int(self.codes.max()) + 1

    def covers(self, other: "Candidate") -> bool:
        """Tell whether another candidate adds nothing to this one.

        It adds nothing if its groups are the same. Nor does it if they are unions of these groups
        and its name says nothing, because a patient's height repeats with the patient too.
        """
        return self.fixes(other) and (not other.is_named or other.fixes(self))

    def fixes(self, other: "Candidate") -> bool:
        """Tell whether the rows of one group always have the same value in another candidate."""
        seen = (self.codes != MISSING) & (other.codes != MISSING)
        codes, others = self.codes[seen], other.codes[seen]
        value_of = np.zeros(self.codes.max() + 1, others.dtype)
        value_of[codes] = others
        return bool((value_of[codes] == others).all())


def candidates(log: CheckLog, table: TypedTable, builder: TableBuilder) -> list[Candidate]:
    """Return the columns that may name groups, the finest first. Those with a telling name win."""
    named, unnamed = [], []
    for j, column in _open_columns(log, table, builder):
        name = column.attribute.name
        is_id = j == builder.roles.id
        is_named = is_id or (names_units(name) and not _is_date(table, builder, j))
        if (codes := repeating(column, is_named=is_named)) is None:
            continue
        if log.declared and len(distinct_values(codes)) >= _HARDLY_REPEATS_IN_ARFF * len(codes):
            continue
        if is_named:
            is_sure = is_id or names_individuals(name, builder.raw.columns[j].labels or ())
            named.append(Candidate(name, codes, True, True, is_sure))
        else:
            is_measured = bool(table.origin.unit_of(name)) or _is_date(table, builder, j)
            unnamed.append((column, codes, is_measured))
    is_needed = unnamed and not named and table.origin.options.group is None
    resemblance = Resemblance(table) if is_needed else None
    found = named or filter(None, (_by_its_values(*each, resemblance) for each in unnamed))
    return sorted(
        found, key=lambda c: (-c.n_groups, not c.is_of_individuals, not c.is_identifier, c.name)
    )


def rivals_among(found: list[Candidate]) -> list[Candidate]:
    """Return the candidates that no earlier one covers."""
    rivals: list[Candidate] = []
    for candidate in found:
        if len(rivals) < _MOST_RIVALS and not any(rival.covers(candidate) for rival in rivals):
            rivals.append(candidate)
    return rivals


def repeating(column: Column, *, is_named: bool) -> Ints | None:
    """Return a column's codes if it has many values, none with a fraction, of which some repeat."""
    name, labels, _ = column.attribute
    are_people = is_named and names_people(name) and all(re.search(r"\d", t) for t in labels or ())
    fewest = _FEWEST_PEOPLE if are_people else FEWEST_GROUPS
    numbers = as_numbers(column) if labels else column
    if numbers and has_fraction(numbers.values):
        return None
    distinct, sizes = np.unique(column.values[~column.missing], return_counts=True)
    n_groups, n_rows = len(sizes), int(sizes.sum())
    largest = n_rows / (_ROWS_PER_LARGEST_PERSON if are_people else _ROWS_PER_LARGEST)
    if n_groups < fewest or 2 * n_rows <= len(column.values) or sizes.max() > largest:
        return None
    if numbers and not is_named and n_groups < min(_MOST_GRADES, n_rows / _ROWS_PER_GRADE):
        return None
    if n_groups >= (1 if is_named else _HARDLY_REPEATS) * n_rows:
        return None
    return column.codes_in(distinct)


def _open_columns(
    log: CheckLog, table: TypedTable, builder: TableBuilder
) -> Iterator[tuple[int, Column]]:
    """Yield the features and the spare columns that the user has not said to be something else."""
    features, roles = {c.attribute.name: c for c in table.features}, builder.roles
    # A codebook gives every column a type, so that says nothing against a group.
    codebook = table.origin.options.codebook
    typed = set(codebook.with_type("label") if codebook else ())
    for j, name in enumerate(builder.names):
        is_nominal = j in builder.forced and name not in typed and not names_people(name)
        if j == roles.group or j in roles.scores or is_nominal or log.is_kept(name):
            continue
        numbers = builder.raw.columns[j].numbers
        is_spare = name in table.spare and log.reasons.get(name) in (None, IDENTIFIER, DATES)
        is_amount = name in features and features[name].attribute.labels is None
        if is_amount or (name in features and not log.has_changed(name)):
            yield j, features[name]
        elif name in features or (is_spare and (numbers is None or not has_fraction(numbers))):
            yield j, builder.names_in(j)


def _is_date(table: TypedTable, builder: TableBuilder, j: int) -> bool:
    """Tell whether a column that is no feature holds dates. A date of birth can name a patient."""
    return builder.names[j] in table.spare and holds_dates(builder.cells(j))


def _by_its_values(
    column: Column, codes: Ints, is_measured: bool, resemblance: Resemblance | None
) -> Candidate | None:
    """Judge a column whose name says nothing. Without ``resemblance``, only its labels count.

    Dates, and numbers with a unit, are measured. They may group rows, but are no identifiers.
    """
    name, labels, _ = column.attribute
    sizes, numbers = np.bincount(codes[codes != MISSING]), as_numbers(column) if labels else column
    is_serial = False
    if is_measured or names_a_classification(name):
        looks_like_one = False
    elif numbers:
        distinct = numbers.distinct()
        starts = re.fullmatch(_FIRST_NUMBER, f"{distinct[0]:.0f}") is not None
        looks_like_one = starts and len(sizes) >= _FEWEST_SERIALS and count_up(distinct)
    else:
        assert labels is not None
        prefixes = {label.rstrip("0123456789") if label[-1:].isdigit() else "" for label in labels}
        is_serial = len(prefixes) == 1 and "" not in prefixes
        are_rare = 2 * int((sizes <= _RARE_LABEL).sum()) > len(sizes)
        looks_like_one = is_serial or (are_rare and not hold_several_values(labels))

    are_many = looks_like_one and len(sizes) >= _FEWEST_SERIALS
    is_found = are_many and is_serial and sizes.mean() <= _SMALL_GROUP
    if resemblance and not is_found:
        is_planned = sizes.var() < _EVEN_SIZES * sizes.mean()
        may_be_sorted = looks_like_one and (not numbers or bool(is_planned))
        steps = resemblance.steps(name, codes)
        is_found = steps.are_fixed(may_be_sorted=may_be_sorted) or (
            are_many and not is_serial and steps.are_alike()
        )
    return Candidate(name, codes, False, looks_like_one, False) if is_found else None
