"""Checks on the columns by which a program marks its rows: imputations, and REDCap's forms."""

import re

import numpy as np

from pyncc2._arrays import MISSING
from pyncc2._data.checks.layout import is_repeat_marker
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.spelling import NameMatcher, label_key, truth_of
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import Flag
from pyncc2._words import listing, plural, show

# SPSS, SAS, R's mice and Stata number the copies under these names. The looser names may mean
# something else, and count only if the last two copies have the same number of rows.
_IMPUTATION = re.compile(r"(?i)x?(_?imputation_|\.imp|_mi_m|_mj)|imputation.number")
_LOOSER_IMPUTATION = re.compile(
    r"(?i)[\W_]*(imp|imputation|imputed|mi)[\W_]*(m|no|nr|num|number|id|index|set|dataset)?[\W_]*"
)

_FORM_STATUS = re.compile(r"(?i).+_complete|complete\?.*")
_STATUS_CODES = {"incomplete": "0", "unverified": "1", "complete": "2"}
_FEWEST_UNFILLED = 5  # fewer rows hardly change a result
# If the incomplete forms tick the outcome over half as often as the others, they were filled in.
_MOST_TICKED = 0.5


def repeating_forms(log: CheckLog, table: TypedTable, builder: TableBuilder) -> TypedTable | None:
    """Ask about REDCap's repeating forms, whose rows lack the class and the other features."""
    markers = [n for n in table.schema.names if is_repeat_marker(n) and log.may_leave_out(n)]
    if not markers:
        return None
    log.ask(
        markers,
        f"{log.path}: {listing(markers)} {'show' if markers[1:] else 'shows'} that each repeat of "
        "a form has a row of its own, apart from the rest of its record. To learn from those "
        "forms, first merge each record into one row.",
        (Flag("--ignore", markers), "to use only the rows that have a class"),
        (Flag("--keep", markers), "to make features of them too"),
    )
    return builder.without(table, markers)


def stacked_imputations(log: CheckLog, _: TypedTable, builder: TableBuilder) -> None:
    """Ask about imputed copies of a table in one stack, even if their numbers are no feature."""
    for j, name in enumerate(() if log.declared else builder.names):
        is_sure = _IMPUTATION.fullmatch(name)
        if not (is_sure or _LOOSER_IMPUTATION.fullmatch(name)):
            continue
        cells = builder.cells(j, holds="numbers")
        if cells.words:
            continue
        column = cells.nominal()
        numbers, sizes = column.attribute.labels or (), np.bincount(column.values[~column.missing])
        if len(numbers) < 2 or not (is_sure or sizes[-1] == sizes[-2] > len(numbers)):
            continue
        first = "the original rows" if label_key(numbers[0]) == "0" else "the first copy"
        log.ask(
            name,
            f"{log.path}: {show(name)} seems to number {len(numbers):,} copies of the table, as "
            "multiple imputation stacks them. A model would be tested on rows that it has learnt.",
            (Flag("--where", f"{name}={numbers[0]}"), f"to use only {first}"),
            (Flag("--keep", name), "if the rows are no copies"),
        )


def unfilled_form(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """Ask about a class that says no where its REDCap form was never filled in.

    REDCap exports a box that nobody has seen as 0. A form's status follows its last field.
    """
    names, target, classes = builder.names, builder.roles.target, table.schema.classes
    assert target is not None
    j = next((j for j in range(target + 1, len(names)) if _FORM_STATUS.fullmatch(names[j])), None)
    noes = [c for c in classes if truth_of(c) is False or label_key(c) == "unchecked"]
    if log.declared or j is None or not noes:
        return
    status = builder.cells(j).nominal()
    labels = status.attribute.labels or ()
    codes = [_STATUS_CODES.get(key, key) for key in map(label_key, labels)]
    if "2" not in codes or not set(codes) <= {*_STATUS_CODES.values()}:
        return
    is_no, has_class = table.labels == classes.index(noes[0]), table.labels != MISSING
    is_open = np.array([*(code == "0" for code in codes), True])[status.values]
    unfilled, filled = is_no[is_open & has_class], is_no[~is_open & has_class]
    if unfilled.sum() < _FEWEST_UNFILLED or not len(filled):
        return
    if (~unfilled).mean() > _MOST_TICKED * (~filled).mean():
        return
    name, class_name = names[j], table.schema.target.name
    condition = f"{name}={labels[codes.index('2')]}"
    where = Flag("--where", condition), "to use only the complete forms"
    can_be_named = NameMatcher(names).find(name) == j  # labelled exports repeat "Complete?"
    log.ask(
        class_name,
        f"{table.place(int((is_open & is_no).argmax()), name)}: the class {show(class_name)} is "
        f"{show(noes[0])} in {plural(int(unfilled.sum()), 'row')} where {show(name)} says that its "
        "form is incomplete. If the form was never filled in, their outcome is unknown, and they "
        "must be left out.",
        *([where] if can_be_named else []),
        (Flag("--keep", class_name), "if it is known"),
    )
