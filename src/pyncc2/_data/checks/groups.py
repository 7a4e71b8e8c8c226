"""Checks for rows that belong together, such as the visits of one patient."""

import math
import re

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Values, distinct_values, is_missing
from pyncc2._data.checks.cell_formats import DATES
from pyncc2._data.checks.copies import fingerprints
from pyncc2._data.checks.identifiers import (
    IDENTIFIER,
    names_a_classification,
    names_individuals,
    names_people,
    names_units,
)
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.spelling import parse_number
from pyncc2._data.table.table import Attribute, Column, TypedTable, has_fraction
from pyncc2._errors import Flag
from pyncc2._words import joined, plural, show

# A column can name groups if it has so many values, and its largest group has at most one of so
# many rows. Less is asked of a column whose name says that it holds people.
_FEWEST_GROUPS = 10
_ROWS_PER_LARGEST = 3
_FEWEST_PEOPLE = 3
_ROWS_PER_LARGEST_PERSON = 1.5
# A column repeats too little to matter if this share of its values are distinct.
_HARDLY_REPEATS = 0.95
_HARDLY_REPEATS_IN_ARFF = 0.9
# Labels such as P01 name groups if there are so many, with at most so many rows each on average.
_FEWEST_SERIALS = 20
_SMALL_GROUP = 12
_MOST_RIVALS = 5  # identifiers that one question offers

# A column is fixed within groups if it changes in at most this share of the steps from row to row,
# and chance would give such agreement less often than _LUCK.
_MOST_CHANGES = 0.03
_LUCK = 1e-8
_ROWS_PER_LARGEST_FIXED = 8  # a group with more than one of so many rows is a mere category

# The rest only save time. Without a telling name, only so many rows, and only the first and the
# last columns, are examined.
_MOST_ROWS = 20_000
_FIRST_COLUMNS = 30
_LAST_COLUMNS = 5
# Such a column of numbers is passed over if its first so many rows repeat each value so often.
_HEAD_ROWS = 2000
_HEAD_REPEATS = 40
_HEAD_LABELS = 50  # labels that are searched for a fraction, which no identifier has
# A column is not fixed if, of so many pairs of rows from one group, more than so many differ.
_GLANCE_PAIRS = 100
_MOST_DIFFERING = 20

_MOST_ENDINGS = 12  # visits have few names, such as V1 to V12; more endings are serial numbers
_NEARLY_ALL = 0.95  # the names must be distinct in this share of the rows, and their stems not
_LEAST_GAP_SHARE = 0.2  # with fewer empty cells, they are taken as plain gaps and not filled down
_VISIT = r"[^\W\d_]+[0-9]{1,2}|[^\W\d_]+"


def repeated_identifiers(
    log: CheckLog, table: TypedTable, builder: TableBuilder
) -> TypedTable | None:
    """Use a repeated identifier as --group, even if it is ignored. Ask if there are two.

    It is recognized by its name, by serial labels such as P01, or by other columns that are the
    same in all its rows. In ARFF, ask if its name leaves no doubt, and otherwise only point it out.
    """
    found, given = _candidates(log, table, builder), table.origin.options.group
    if not found or found.keys() == set(table.schema.names):
        return None
    first, rivals = next(iter(found)), _different(found)
    is_sure = table.origin.options.id in found or any(
        names_individuals(column.name, column.labels or ())
        for column in builder.raw.columns
        if column.name in found
    )
    if given is None and log.declared and not is_sure:
        log.tell(
            f"{log.path}: {show(first)} repeats ({_count(found[first])}). If its rows belong "
            f"together, as one patient's visits do, pass {Flag('--group', first).as_typed()}."
        )
    elif given is None and (log.declared or len(rivals) > 1):
        counts = joined([f"{show(name)} ({_count(found[name])})" for name in rivals])
        what = (
            "look like repeated identifiers" if rivals[1:] else "looks like a repeated identifier"
        )
        log.ask(
            None,
            f"{log.path}: {counts} {what}. Rows that belong together flatter every figure if "
            "they are spread over folds.",
            *((Flag("--group", n), f"to keep the rows of one {show(n)} together") for n in rivals),
            (Flag("--keep", [*found]), "if the rows are independent"),
            flatters=True,
        )
    if log.declared:
        return None
    for name in found.keys() & table.schema.names:
        log.leave_out(name, IDENTIFIER)
    table = builder.without(table, found)
    if given is not None:
        return table
    log.reasons.pop(first, None)
    log.tell(
        f"{log.path}: {show(first)} repeats ({_count(found[first])}), so the rows of each "
        f"share a fold, as with {Flag('--group', first).as_typed()}."
    )
    return _grouped(table, builder.names_in(builder.names.index(first)))


def repeats_in_testing(
    log: CheckLog, table: TypedTable, builder: TableBuilder
) -> TypedTable | None:
    """Group the testing rows by their --id if it repeats, so that each counts once in intervals."""
    j = builder.roles.id
    if table.groups is not None or j is None:
        return None
    name, column = builder.names[j], builder.names_in(j)
    if not log.may_change(name) or (codes := _repeating(column, is_named=True)) is None:
        return None
    log.tell(
        f"{log.path}: {show(name)} repeats ({_count(codes)}), so the rows of each count once "
        "in intervals."
    )
    return _grouped(table, column)


def groups_within_names(
    log: CheckLog, table: TypedTable, builder: TableBuilder
) -> TypedTable | None:
    """Group rows with names such as P01_V1 and P01_V2, or below a patient who is named once."""
    group = table.origin.options.group
    for j, name in enumerate(builder.names):
        is_id = j == builder.roles.id or name == group or log.reasons.get(name) == IDENTIFIER
        is_open = group in (None, name) and name in table.spare and log.may_change(name)
        if not is_open or not (is_id or names_people(name)):
            continue
        column = builder.names_in(j)
        if found := _by_stem(column, table):
            how = f"has {plural(found.attribute.size or 0, 'stem')}, such as"
            how += f" {show((found.attribute.labels or ('',))[0])}, so the rows of each"
        elif found := _filled_down(column):
            how = "is given once and then left empty, so the rows under each value"
        else:
            continue
        log.tell(f"{log.path}: {show(name)} {how} are kept together.")
        return _grouped(table, found)
    return None


def stem(name: str) -> str:
    """Return an identifier without its last part.

    >>> stem("S2-P01_V1"), stem("P01")
    ('S2-P01', 'P01')
    """
    return re.sub(r"(?<=.)[-_./][^-_./]+\Z", "", name)


def _grouped(table: TypedTable, column: Column) -> TypedTable:
    """Group the rows by a column. A row with a gap there is a group of its own."""
    name, labels = column.attribute.name, column.attribute.labels or ()
    codes, gaps = column.values.copy(), np.flatnonzero(column.missing)
    codes[gaps] = len(labels) + np.arange(len(gaps))
    labels += tuple(map(table.place, gaps.tolist()))
    return table.with_options(group=name)._replace(groups=Column(Attribute(name, labels), codes))


def _count(codes: Ints) -> str:
    seen = codes[codes != MISSING]
    return f"{len(distinct_values(seen)):,} values in {plural(len(seen), 'row')}"


def _candidates(log: CheckLog, table: TypedTable, builder: TableBuilder) -> dict[str, Ints]:
    """Return the codes of each column that may name groups, in the order of the file."""
    features, roles = {c.attribute.name: c for c in table.features}, builder.roles
    named: dict[str, Ints] = {}
    unnamed: dict[str, Ints] = {}
    for j, name in enumerate(builder.names):
        is_date = log.reasons.get(name) == DATES  # a date of birth can name a patient
        is_named = j == roles.id or (names_units(name) and not is_date)
        is_near_an_end = j < _FIRST_COLUMNS or j >= len(builder.names) - _LAST_COLUMNS
        is_left_out = name in table.spare and log.reasons.get(name) in (None, IDENTIFIER, DATES)
        has_a_role = (
            j == roles.group
            or j in roles.scores
            or (j in builder.forced and not names_people(name))
        )
        if has_a_role or log.is_kept(name) or not (is_named or is_near_an_end):
            continue
        numbers = builder.raw.columns[j].numbers
        if name in features and not log.has_changed(name):
            column = features[name]
        elif name in features or (is_left_out and (numbers is None or not has_fraction(numbers))):
            column = builder.names_in(j)
        else:
            continue
        if (codes := _repeating(column, is_named=is_named)) is None:
            continue
        if log.declared and len(distinct_values(codes)) >= _HARDLY_REPEATS_IN_ARFF * len(codes):
            continue
        if is_named:
            named[name] = codes
        elif (not is_date and _are_serials(column, codes)) or _determines_other_columns(
            name, codes, table
        ):
            unnamed[name] = codes
    # A patient's height repeats with the patient too, so a named column or the finest one wins.
    return named or _finest(unnamed)


def _repeating(column: Column, *, is_named: bool) -> Ints | None:
    """Return a column's codes if it has many values, of which some repeat."""
    name, labels, _ = column.attribute
    are_people = names_people(name) and all(re.search("[0-9]", label) for label in labels or ())
    fewest, codes = _FEWEST_PEOPLE if are_people else _FEWEST_GROUPS, column.values
    if labels is None:
        head = column.values[:_HEAD_ROWS]
        if has_fraction(column.values):
            return None
        if not is_named and _HEAD_REPEATS * len(distinct_values(head)) < len(head):
            return None
        codes = np.where(column.missing, MISSING, np.unique(codes, return_inverse=True)[1])
    elif len(labels) < fewest or any("." in t and parse_number(t) for t in labels[:_HEAD_LABELS]):
        return None
    sizes = np.bincount(codes[codes != MISSING])
    distinct, n_rows = np.count_nonzero(sizes), int(sizes.sum())
    largest = n_rows / (_ROWS_PER_LARGEST_PERSON if are_people else _ROWS_PER_LARGEST)
    if distinct < fewest or 2 * n_rows <= len(codes) or sizes.max() > largest:
        return None
    return codes if distinct < (1 if is_named else _HARDLY_REPEATS) * n_rows else None


def _are_serials(column: Column, codes: Ints) -> bool:
    """Tell whether there are many small groups, labelled like P01 or numbered in order from 1."""
    n_groups, labels = int(codes.max()) + 1, column.attribute.labels
    if n_groups < _FEWEST_SERIALS or len(codes) > _SMALL_GROUP * n_groups:
        return False
    if names_a_classification(column.attribute.name):
        return False
    if labels is None:
        before, after = column.values[:-1], column.values[1:]
        return bool(before[0] == 1 and ((after == before) | (after == before + 1)).all())
    prefixes = {label.rstrip("0123456789") if label[-1:].isdigit() else "" for label in labels}
    return len(prefixes) == 1 and "" not in prefixes


def _determines_other_columns(name: str, codes: Ints, table: TypedTable) -> bool:
    """Tell whether rows with one value agree in the class, or in features, far beyond luck."""
    others = [c.values for c in table.features[:_FIRST_COLUMNS] if c.attribute.name != name]
    rows = np.flatnonzero(codes != MISSING)[:_MOST_ROWS]
    if not others or np.bincount(codes[rows]).max() > len(rows) / _ROWS_PER_LARGEST_FIXED:
        return False
    rows = rows[np.argsort(codes[rows], kind="stable")]
    is_same = np.diff(codes[rows]) == 0
    pairs = np.flatnonzero(is_same)[:_GLANCE_PAIRS]
    if all(_often_differ(v[rows[pairs]], v[rows[pairs + 1]]) for v in (table.labels, *others)):
        return False  # as is usual, and quickly seen
    # Whether the rows of each value follow one another in the file.
    in_runs = np.count_nonzero(np.diff(codes)) + 1 == len(distinct_values(codes))
    # Rows that are copies agree in everything, so they count for nothing.
    is_twin = is_same & (np.diff(fingerprints([values[rows] for values in others])) != 0)
    if _is_fixed(table.labels[rows], is_twin, ~is_same, may_be_sorted=in_runs):
        return True
    n_fixed = sum(_is_fixed(values[rows], is_twin, ~is_same) for values in others)
    return n_fixed >= (1 if in_runs else 2)


def _often_differ(firsts: Values, seconds: Values) -> bool:
    differ = (firsts != seconds) & ~is_missing(firsts) & ~is_missing(seconds)
    return bool(np.count_nonzero(differ) > _MOST_DIFFERING)


def _is_fixed(
    values: Values, within: Bools, between: Bools, *, may_be_sorted: bool = False
) -> bool:
    """Tell whether values stay the same from row to row ``within`` groups, and not ``between``.

    A measurement also fixes whatever is computed from it, but that only rises or only falls from
    group to group. So the values must go both ways, each at least half as often as chance would
    have it, unless the rows ``may_be_sorted`` by them.
    """
    is_seen = ~is_missing(values)
    steps = (values[1:] > values[:-1]).astype(int) - (values[1:] < values[:-1])
    is_known = is_seen[1:] & is_seen[:-1]
    inner, outer = steps[within & is_known], steps[between & is_known]
    if not len(inner) or not len(outer) or np.count_nonzero(inner) > _MOST_CHANGES * len(inner):
        return False
    shares = np.unique(values[is_seen], return_counts=True)[1] / np.count_nonzero(is_seen)
    agreeing = float(shares @ shares)
    is_beyond_luck = len(inner) * math.log(agreeing) < math.log(_LUCK)
    is_arbitrary = (
        may_be_sorted or min(np.mean(outer > 0), np.mean(outer < 0)) >= (1 - agreeing) / 4
    )
    is_steady = np.mean(inner != 0) <= _MOST_CHANGES * (1 - agreeing)
    return bool(is_beyond_luck and is_arbitrary and is_steady)


def _finest(found: dict[str, Ints]) -> dict[str, Ints]:
    """Drop each candidate whose groups are unions of another candidate's smaller groups."""
    sizes = {name: len(distinct_values(codes)) for name, codes in found.items()}
    return {
        name: codes
        for name, codes in found.items()
        if not any(sizes[other] > sizes[name] and _fixes(found[other], codes) for other in found)
    }


def _different(found: dict[str, Ints]) -> list[str]:
    """Return the first of each set of candidates that group the rows in the same way."""
    names: list[str] = []
    for name, codes in found.items():
        is_new = not any(_fixes(codes, found[old]) and _fixes(found[old], codes) for old in names)
        if is_new and len(names) < _MOST_RIVALS:
            names.append(name)
    return names


def _fixes(codes: Ints, others: Ints) -> bool:
    """Tell whether rows with the same code always have the same value in ``others``."""
    seen = (codes != MISSING) & (others != MISSING)
    value_of = np.zeros(codes.max() + 1, others.dtype)
    value_of[codes[seen]] = others[seen]
    return bool((value_of[codes[seen]] == others[seen]).all())


def _by_stem(column: Column, table: TypedTable) -> Column | None:
    """Return each row's stem, if the stems name groups.

    They do if the endings read as visits, or if the rows of one stem agree in other columns.
    """
    name, labels = column.attribute.name, column.attribute.labels or ()
    if len(labels) < _NEARLY_ALL * np.count_nonzero(~column.missing):
        return None
    of_labels = list(map(stem, labels))
    endings = {label[len(start) + 1 :] for label, start in zip(labels, of_labels, strict=True)}
    if len(endings) > _MOST_ENDINGS:
        return None
    stems, places = np.unique(of_labels, return_inverse=True)
    if not _FEWEST_GROUPS <= len(stems) < _NEARLY_ALL * len(labels):
        return None
    codes = np.append(places, MISSING)[column.values]
    are_visits = all(re.fullmatch(_VISIT, ending) for ending in endings - {""})
    if are_visits or _determines_other_columns(name, codes, table):
        return Column(Attribute(name, tuple(stems.tolist())), codes)
    return None


def _filled_down(column: Column) -> Column | None:
    """Return a column of people with each gap filled from above, if many cells are gaps."""
    gaps, n_labels = column.missing, column.attribute.size or 0
    is_once = n_labels == np.count_nonzero(~gaps) >= _FEWEST_GROUPS
    has_many_gaps = gaps.mean() >= _LEAST_GAP_SHARE
    if not (names_people(column.attribute.name) and is_once and has_many_gaps) or gaps[0]:
        return None
    above = np.maximum.accumulate(np.where(gaps, 0, np.arange(len(gaps))))
    return column._replace(values=column.values[above])
