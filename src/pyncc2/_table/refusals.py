"""Training tables whose names, headings or class are surely not what they seem."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from pyncc2._errors import DataError
from pyncc2._table.content import Content
from pyncc2._table.gaps import USUAL
from pyncc2._table.numbers import is_number
from pyncc2._table.raw import RawTable
from pyncc2._table.roles import Roles, refuse_class
from pyncc2._words import listing, plural, show, typed

_FEW_CLASSES = 5
_ROWS_TO_JUDGE_BY = 6


def check_names(raw: RawTable, roles: Roles) -> None:
    """Refuse a name that two columns share, unless neither is used."""
    counts = Counter(column.name for column in raw.columns)
    for j in (*roles.in_use, roles.id, roles.group):
        if j is not None and counts[name := raw.columns[j].name] > 1:
            also = "" if roles.expected else f", or leave them all out with --ignore {typed(name)}"
            raise DataError(
                f"{raw.heading_place(raw.columns[j])}: two columns are named {show(name)}. Give "
                f"each column its own name, in one row of headings{also}."
            )


def check_headings(raw: RawTable, roles: Roles, content: Callable[[int], Content]) -> None:
    """Refuse a table with no row of headings, or with two."""
    assert raw.headings is not None and roles.target is not None
    names = [column.name for column in raw.columns]
    headings = raw.headings[len(raw.headings) - len(names) :]

    def is_data(j: int) -> bool:
        cells, heading = content(j), headings[j].strip()
        return (
            heading in cells.counts or heading in USUAL or (is_number(heading) and not cells.words)
        )

    numbered = names == [str(j) for j in range(len(names))]  # as pandas names them
    if (
        not numbered
        and is_data(roles.target)
        and 2 * sum(map(is_data, range(len(names)))) > len(names)
    ):
        raise DataError(
            f"{raw.heading_place(raw.columns[0])}: the first row looks like data "
            f"({listing(names, 3)}). Add a line with the column names above it."
        )
    if len(raw.lines) > _ROWS_TO_JUDGE_BY and len(odd := _odd_first_cells(roles, content)) > 1:
        raise DataError(
            f"{raw.place(0)}: this looks like a second row of headings ({listing(odd, 3)}): no "
            "other row is like it. Keep one row of headings, with a name for each column. If it is "
            "data, move it further down."
        )


def _odd_first_cells(roles: Roles, content: Callable[[int], Content]) -> list[str]:
    """Return the first row's words that stand alone among numbers or recurring labels.

    There are none if any of its cells is a number, or recurs.
    """
    odd = []
    for cells in map(content, roles.in_use):
        text, numbers = cells.texts[0], cells.raw.numbers
        if (
            cells.counts[text] > 1
            or is_number(text)
            or not (numbers is None or np.isnan(numbers[0]))
        ):
            return []
        lone = sum(cells.counts[word] == 1 for word in cells.words)
        if text in cells.counts and lone - 1 <= cells.filled / 10:
            odd.append(text)
    return odd


def check_class(raw: RawTable, content: Content) -> None:
    """Refuse a class column of dates, of measurements, or of mostly different values."""
    distinct, rows = len(content.spellings), content.filled
    has_fractions = any("." in label or "," in label for label in content.spellings)
    if rows and content.is_dates():
        reason = "it holds dates"
    elif distinct > max(_FEW_CLASSES, rows / 2) or distinct == rows > 3:
        reason = f"it has {distinct:,} different values in {plural(rows, 'row')}"
    elif distinct > 2 * _FEW_CLASSES and not content.words and has_fractions:
        reason = "it holds measurements"
    else:
        return
    also = f", or insist with --nominal {typed(content.name)}"
    raise refuse_class(raw.heading_place(content.raw), content.name, reason, also)


def check_merged_class(raw: RawTable, content: Content) -> None:
    """Refuse a class that is given only at the top of each block of rows."""
    n_rows = len(raw.lines)
    if n_rows <= _ROWS_TO_JUDGE_BY or 2 * content.filled > n_rows or content.gaps.keys() - {""}:
        return
    gaps = content.nominal().missing
    if gaps[0]:
        return
    filled = np.flatnonzero(~gaps)
    followed = np.append(gaps, True)[filled + 1]
    each_once = len(content.spellings) == len(filled)
    if followed.all() or (each_once and followed.mean() > 0.5):
        raise DataError(
            f"{raw.place(int(gaps.argmax()), content.name)}: the class {show(content.name)} is "
            f"empty in {gaps.sum():,} of {len(gaps):,} rows, and given only at the top of each "
            "block, as merged cells are saved. Fill it down, or write ? where it is really unknown."
        )
