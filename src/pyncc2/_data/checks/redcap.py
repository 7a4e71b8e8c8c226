"""Checks on the columns by which REDCap marks its forms."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools
from pyncc2._data.checks.layout import is_repeat_marker
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.spelling import NameMatcher, label_key, truth_of
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import Flag
from pyncc2._words import listing, plural, show

_FORM_STATUS = re.compile(r"(?i).+_complete|complete\?.*")
_STATUS_CODES = {"incomplete": "0", "unverified": "1", "complete": "2"}
_FEWEST_UNFILLED = 5  # fewer rows hardly change a result
# If the incomplete forms tick the outcome over half as often as the others, they were filled in.
_MOST_TICKED = 0.5
_LUCK = 0.05  # of taking one of the other forms for that of the class


class _Form(NamedTuple):
    """A form's status, and the rows in which it is incomplete."""

    name: str
    place: int
    is_open: Bools
    open_label: str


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


def unfilled_form(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """Ask about a class that says no where its REDCap form was never filled in.

    REDCap exports a box that nobody has seen as 0. Users move columns, so the form of the class is
    told by how seldom the class says yes where that form is incomplete.
    """
    classes, has_class = table.schema.classes, table.labels != MISSING
    noes = [c for c in classes if truth_of(c) is False or label_key(c) == "unchecked"]
    if log.declared or not noes:
        return
    is_no = table.labels == classes.index(noes[0])
    forms = [f for f in _forms(builder) if (f.is_open & is_no).sum() >= _FEWEST_UNFILLED]
    if not forms:
        return
    lucks = [_luck(form.is_open[has_class], ~is_no[has_class]) for form in forms]
    luck, (name, j, is_open, open_label) = min(zip(lucks, forms, strict=True))
    if luck == 1 or luck * (len(forms) - 1) > _LUCK:
        return
    class_name, unfilled = table.schema.target.name, is_open & is_no
    where = Flag("--where", f"{name}!={open_label}"), "to leave out the incomplete forms"
    can_be_named = NameMatcher(builder.names).find(name) == j  # labelled exports repeat "Complete?"
    log.ask(
        class_name,
        f"{table.place(int(unfilled.argmax()), name)}: the class {show(class_name)} is "
        f"{show(noes[0])} in {plural(int(unfilled.sum()), 'row')} where {show(name)} says that its "
        "form is incomplete. If the class is on that form, and the form was never filled in, their "
        "outcome is unknown.",
        *([where] if can_be_named else []),
        (Flag("--keep", class_name), "if it is known"),
    )


def _forms(builder: TableBuilder) -> Iterator[_Form]:
    """Yield the forms that are complete in some row. A status that is empty says incomplete."""
    for j, name in enumerate(builder.names):
        if j == builder.roles.target or not _FORM_STATUS.fullmatch(name):
            continue
        status = builder.cells(j).nominal()
        labels = status.attribute.labels or ()
        codes = [_STATUS_CODES.get(key, key) for key in map(label_key, labels)]
        if "2" in codes and set(codes) <= {*_STATUS_CODES.values()}:
            is_open = np.array([*(code == "0" for code in codes), True])[status.values]
            yield _Form(name, j, is_open, labels[codes.index("0")] if "0" in codes else "?")


def _luck(is_open: Bools, is_ticked: Bools) -> float:
    """Return the chance of so few ticks on the incomplete forms, or 1 if they have too many."""
    from scipy.special import bdtr

    unfilled, filled = is_ticked[is_open], is_ticked[~is_open]
    if not filled.any() or unfilled.mean() > _MOST_TICKED * filled.mean():
        return 1
    return float(bdtr(unfilled.sum(), len(unfilled), filled.mean()))
