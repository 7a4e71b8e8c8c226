"""Columns that name rows or groups of rows, and so can't be learnt from."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from pyncc2._arrays import MISSING, Ints, distinct_values
from pyncc2._table.gaps import USUAL
from pyncc2._table.raw import RawColumn
from pyncc2._table.table import Column, Table
from pyncc2._words import show, typed

_ROW_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|nr|no|index)\W*$)|[a-z]I[Dd]$")
_UNIT = "patient|pat|pt|subject|subj|participant|person|respondent|record|case|animal|household"
_GROUP_NAME = re.compile(
    rf"(?i:(?:^|[\W_])(?:id|pid|ptid|mrn|eid|u?subjid|identifier)\W*$|^id[\W_]"
    rf"|^(?:{_UNIT})[\W_]*(?:id|no|nr|num|number|code|name)?\W*$)|[a-z]I[Dd]$"
)
_SERIAL = re.compile(r"(\D*)\d{2,}")
_FEWEST = 8
_FIRST_ROWS = 1000


def identifiers(table: Table) -> list[str]:
    """Return the names of the features that seem to name or number the rows."""
    return [column.attribute.name for column in table.features if _is_identifier(column)]


def advice(table: Table, raw: Sequence[RawColumn]) -> Iterator[str]:
    """Suggest --ignore for a feature that names rows, and --group for one that names groups."""
    path, is_grouped = table.origin.path, table.groups is not None
    for column in table.features:
        name = column.attribute.name
        if column.has_fraction():
            continue
        if _is_identifier(column):
            yield (
                f"{path}: {show(name)} looks like an identifier, which says nothing about new "
                f"rows. Leave it out with --ignore {typed(name)}."
            )
        elif not is_grouped and (codes := _group_codes(column, table)) is not None:
            yield _suggest_group(path, name, codes)
    # To leave a patient's number out doesn't keep the patient's rows together.
    left_out = set() if is_grouped else set(table.origin.left_out)
    for own in raw:
        if own.name in left_out and _GROUP_NAME.search(own.name):
            codes = own.spelled().map(lambda text: None if text.strip() in USUAL else text).codes
            if _repeats(codes):
                yield _suggest_group(path, own.name, codes)


def _suggest_group(path: str, name: str, codes: Ints) -> str:
    seen = codes[codes != MISSING]
    return (
        f"{path}: {show(name)} looks like a repeated identifier ({len(np.unique(seen)):,} values "
        f"in {len(seen):,} rows). If such rows belong together, as one patient's do, pass "
        f"--group {typed(name)}: spread over folds, they flatter every figure."
    )


def _is_identifier(column: Column) -> bool:
    size = column.attribute.size
    if len(column.values) < _FEWEST or (size is not None and size < _FEWEST):
        return False
    if size is not None:
        seen = np.bincount(column.values[~column.missing])
        return bool(np.count_nonzero(seen) >= max(0.9 * seen.sum(), _FEWEST))
    values = column.values[:_FIRST_ROWS]
    if (values != np.rint(values)).any() or not (steps := np.diff(np.sort(values))).all():
        return False
    return bool((steps == 1).all() or _ROW_NAME.search(column.attribute.name))


def _group_codes(column: Column, table: Table) -> Ints | None:
    """Return a feature's codes, if its name, its labels or its tie to the class suggest groups."""
    name, labels, _ = column.attribute
    is_named = bool(_GROUP_NAME.search(name))
    if labels is None:
        # Unless it is named so, a number must come in runs, as in a table kept by patient.
        head = column.values[:_FIRST_ROWS]
        runs = np.count_nonzero(np.diff(head)) + 1
        if not is_named and not (runs >= _FEWEST and runs == len(distinct_values(head))):
            return None
        codes = np.where(column.missing, MISSING, np.unique(column.values, return_inverse=True)[1])
    elif len(labels) >= _FEWEST:
        codes = column.values
    else:
        return None
    if not _repeats(codes):
        return None
    return (
        codes
        if is_named or _are_serials(labels or (), codes) or _fixes_class(codes, table)
        else None
    )


def _repeats(codes: Ints) -> bool:
    """Tell whether there are many values, and a fair share of the rows repeats one."""
    sizes = np.bincount(codes[codes != MISSING])
    distinct = np.count_nonzero(sizes)
    return bool(distinct >= _FEWEST and distinct < 0.95 * sizes.sum())


def _are_serials(labels: Sequence[str], codes: Ints) -> bool:
    """Tell labels such as P01, P02 and P03, each with few of the rows."""
    matches = [_SERIAL.fullmatch(label) for label in labels]
    prefixes = {match[1] if match else "" for match in matches}
    is_few = np.bincount(codes[codes != MISSING]).max() <= len(codes) / _FEWEST
    return len(prefixes) == 1 and "" not in prefixes and bool(is_few)


def _fixes_class(codes: Ints, table: Table) -> bool:
    """Tell whether many small sets of rows each have one class, which chance wouldn't give."""
    seen = (codes != MISSING) & (table.labels != MISSING)
    codes, classes = codes[seen], table.labels[seen]
    if not len(codes):
        return False
    sizes, shares = np.bincount(codes), np.bincount(classes) / len(classes)
    class_of = np.zeros(len(sizes), classes.dtype)
    class_of[codes] = classes
    if (class_of[codes] != classes).any() or sizes.max() > len(codes) / _FEWEST:
        return False
    repeats = len(codes) - np.count_nonzero(sizes)
    return bool((shares @ shares) ** repeats < 1e-4)
