"""The check for identifiers that never repeat, but still show which rows belong together."""

import re

import numpy as np

from pyncc2._arrays import MISSING
from pyncc2._doubts.identifiers import IDENTIFIER
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._doubts.names import names_people
from pyncc2._doubts.repeats import FEWEST_GROUPS, fixes_others, grouped
from pyncc2._table.table import Attribute, Column, TypedTable
from pyncc2._table.typer import Draft
from pyncc2._words import plural, show

_MOST_ENDINGS = 12  # visits have few names, such as V1 to V12; more endings are serial numbers
_NEARLY_ALL = 0.95  # the names must be distinct in this share of the rows, and their stems not
_LEAST_GAP_SHARE = 0.2  # with fewer empty cells, they are taken as plain gaps and not filled down
_VISIT = r"[^\W\d_]+[0-9]{1,2}|[^\W\d_]+"


def groups_within_names(inquiry: Inquiry, table: TypedTable, draft: Draft) -> TypedTable | None:
    """Group rows with names such as P01_V1 and P01_V2, or below a patient who is named once."""
    group = table.origin.options.group
    for j, name in enumerate(draft.names):
        is_id = j == draft.roles.id or name == group or inquiry.reasons.get(name) == IDENTIFIER
        is_open = group in (None, name) and name in table.spare and inquiry.may_change(name)
        if not is_open or not (is_id or names_people(name)):
            continue
        column = draft.names_in(j)
        if found := _by_stem(column, table):
            how = f"has {plural(found.attribute.size or 0, 'stem')}, such as"
            how += f" {show((found.attribute.labels or ('',))[0])}, so the rows of each"
        elif found := _filled_down(column):
            how = "is given once and then left empty, so the rows under each value"
        else:
            continue
        inquiry.tell(f"{inquiry.path}: {show(name)} {how} are kept together.")
        return grouped(table, found)
    return None


def stem(name: str) -> str:
    """Return an identifier without its last part.

    >>> stem("S2-P01_V1"), stem("P01")
    ('S2-P01', 'P01')
    """
    return re.sub(r"(?<=.)[-_./][^-_./]+\Z", "", name)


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
    if are_visits or fixes_others(name, codes, table):
        return Column(Attribute(name, tuple(stems.tolist())), codes)
    return None


def _filled_down(column: Column) -> Column | None:
    """Return a column of people with each gap filled from above, if many cells are gaps."""
    gaps, n_labels = column.missing, column.attribute.size or 0
    is_once = n_labels == np.count_nonzero(~gaps) >= FEWEST_GROUPS
    has_many_gaps = gaps.mean() >= _LEAST_GAP_SHARE
    if not (names_people(column.attribute.name) and is_once and has_many_gaps) or gaps[0]:
        return None
    above = np.maximum.accumulate(np.where(gaps, 0, np.arange(len(gaps))))
    return column._replace(values=column.values[above])
