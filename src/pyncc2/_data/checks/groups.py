"""Checks for rows that belong together, such as the visits of one patient."""

import re

import numpy as np

from pyncc2._arrays import MISSING, Ints, distinct_values
from pyncc2._data.checks.cell_formats import holds_dates
from pyncc2._data.checks.group_candidates import (
    FEWEST_GROUPS,
    Candidate,
    candidates,
    repeating,
    rivals_among,
)
from pyncc2._data.checks.identifiers import IDENTIFIER, names_people
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.checks.resemblance import Resemblance
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.table import Attribute, Column, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import joined, plural, show

_MOST_ENDINGS = 12  # visits have few names, such as V1 to V12; more endings are serial numbers
_NEARLY_ALL = 0.95  # the names must be distinct in this share of the rows, and their stems not
_LEAST_GAP_SHARE = 0.2  # with fewer empty cells, they are taken as plain gaps and not filled down
_VISIT = r"[^\W\d_]+[0-9]{1,2}|[^\W\d_]+"


def repeated_identifiers(
    log: CheckLog, table: TypedTable, builder: TableBuilder
) -> TypedTable | None:
    """Use a repeated identifier as --group, even if it is ignored. Ask if there are two.

    A feature that only behaves like one, such as an income that repeats by district, groups the
    rows and stays a feature. In ARFF, ask if the name leaves no doubt, and otherwise point it out.
    """
    found, is_given = candidates(log, table, builder), table.origin.options.group is not None
    if not found or {each.name for each in found} == set(table.schema.names):
        return None
    rivals, features = rivals_among(found), set(table.schema.names)
    if not log.declared:
        for each in found if is_given else _same_as_any(rivals, found):
            if each.is_identifier and each.name in features and log.may_leave_out(each.name):
                log.leave_out(each.name, IDENTIFIER)
        table = builder.without(table, log.reasons)
    if is_given:
        return table

    rivals = _narrowed(log, rivals)
    name, repeats = rivals[0].name, f"{show(rivals[0].name)} repeats ({_count(rivals[0].codes)})"
    option = Flag("--group", name).as_typed()
    if log.declared and not any(each.is_of_individuals for each in found):
        log.tell(
            f"{log.path}: {repeats}. If its rows belong together, as one patient's visits do, "
            f"pass {option}."
        )
    elif log.declared or len(rivals) > 1:
        _ask_for_the_group(log, rivals, found)
    else:
        log.reasons.pop(name, None)
        more = ". It stays a feature" if name in table.schema.names else f", as with {option}"
        log.tell(f"{log.path}: {repeats}, so the rows of each share a fold{more}.")
        return _grouped(table, builder.names_in(builder.names.index(name)))
    return table


def repeats_in_testing(
    log: CheckLog, table: TypedTable, builder: TableBuilder
) -> TypedTable | None:
    """Group the testing rows by their --id if it repeats, so that each counts once in intervals."""
    j = builder.roles.id
    if table.groups is not None or j is None:
        return None
    name, column = builder.names[j], builder.names_in(j)
    if not log.may_change(name) or (codes := repeating(column, is_named=True)) is None:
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
    for name, j in sorted((name, j) for j, name in enumerate(builder.names) if name in table.spare):
        if group not in (None, name) or not log.may_change(name):
            continue
        cells = builder.cells(j)
        if not (names_people(name) or (cells.words and not holds_dates(cells))):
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


def _same_as_any(rivals: list[Candidate], found: list[Candidate]) -> list[Candidate]:
    """Return the candidates with a telling name, and those with the same groups as a rival."""
    return [
        each
        for each in found
        if each.is_named or any(each.fixes(rival) and rival.fixes(each) for rival in rivals)
    ]


def _narrowed(log: CheckLog, rivals: list[Candidate]) -> list[Candidate]:
    """Use what the codebook or --only says to choose among rivals, without asking.

    A feature gives way to a column that is none. Among those, a patient wins over a site.
    """
    if not (log.options.only or log.options.codebook):
        return rivals
    others = [each for each in rivals if not log.is_wanted(each.name)]
    return [each for each in others if each.is_of_individuals] or others or rivals


def _ask_for_the_group(log: CheckLog, rivals: list[Candidate], found: list[Candidate]) -> None:
    names = [each.name for each in rivals]
    counts = joined([f"{show(each.name)} ({_count(each.codes)})" for each in rivals])
    what = "look like repeated identifiers" if rivals[1:] else "looks like a repeated identifier"
    log.ask(
        names,
        f"{log.path}: {counts} {what}. Rows that belong together flatter every figure if they are "
        "spread over folds.",
        *((Flag("--group", n), f"to keep the rows of one {show(n)} together") for n in names),
        (Flag("--keep", [each.name for each in found]), "if the rows are independent"),
        flatters=True,
    )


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
    if not FEWEST_GROUPS <= len(stems) < _NEARLY_ALL * len(labels):
        return None
    codes = np.append(places, MISSING)[column.values]
    are_visits = all(re.fullmatch(_VISIT, ending) for ending in endings - {""})
    if are_visits or Resemblance(table).steps(name, codes).are_fixed(may_be_sorted=True):
        return Column(Attribute(name, tuple(stems.tolist())), codes)
    return None


def _filled_down(column: Column) -> Column | None:
    """Return a column of people with each gap filled from above, if many cells are gaps.

    This is the one check that reads the order of the rows, as merged cells leave nothing else.
    """
    gaps, n_labels = column.missing, column.attribute.size or 0
    is_once = n_labels == np.count_nonzero(~gaps) >= FEWEST_GROUPS
    has_many_gaps = gaps.mean() >= _LEAST_GAP_SHARE
    if not (names_people(column.attribute.name) and is_once and has_many_gaps) or gaps[0]:
        return None
    above = np.maximum.accumulate(np.where(gaps, 0, np.arange(len(gaps))))
    return column._replace(values=column.values[above])
