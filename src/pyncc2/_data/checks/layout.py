"""Checks on a source's headings, its class, and what it declares of its rows."""

from collections import Counter

import numpy as np

from pyncc2._data.checks.cell_formats import holds_dates
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.missing import USUAL
from pyncc2._data.table.roles import refuse_class
from pyncc2._data.table.spelling import is_number
from pyncc2._errors import DataError, Flag
from pyncc2._words import listing, plural, show

_FEW_CLASSES = 5  # so many are accepted even in a table of few rows
_MOST_FRACTIONAL_CLASSES = 10  # more classes such as 1.5 and 2.25 are measurements
_MOST_SINGLE_ROW_CLASSES = 3  # a tiny table may have so many rows, each of its own class
_ROWS_TO_JUDGE_BY = 6  # a table of so few rows shows no pattern that one row could break
_CELLS_PER_RARE_WORD = 10  # a word is odd only where fewer than one of so many cells is unique
_REMEDIES = {
    "weight": "Each row counts once here, so if the weights are counts, repeat the rows first.",
    "filter": "Every row is used here, so to apply it, save only the selected rows first.",
}


def shared_names(_: CheckLog, builder: TableBuilder) -> None:
    """Refuse two columns of one name, unless neither is used."""
    raw, roles, counts = builder.raw, builder.roles, Counter(builder.names)
    for j in (*roles.in_use, roles.id, roles.group):
        if j is not None and counts[name := builder.names[j]] > 1:
            also = (
                () if roles.expected else (", or leave them all out with ", Flag("--ignore", name))
            )
            raise DataError(
                f"{raw.heading_place(raw.columns[j])}: two columns are named {show(name)}. Give "
                "each column its own name, in one row of headings",
                *also,
                ".",
            )


def no_headings(log: CheckLog, builder: TableBuilder) -> None:
    """Refuse a table whose first row looks like data, and not like headings."""
    if not _may_lack_headings(log, builder):
        return
    raw, names, target = builder.raw, builder.names, builder.roles.target
    headings = raw.headings
    assert headings is not None and target is not None

    def is_data(j: int) -> bool:
        cells, heading = builder.cells(j), headings[j].strip()
        return (
            heading in cells.counts or heading in USUAL or (is_number(heading) and not cells.words)
        )

    numbered = names == [str(j) for j in range(len(names))]  # as pandas names them
    if not numbered and is_data(target) and 2 * sum(map(is_data, range(len(names)))) > len(names):
        raise DataError(
            f"{raw.heading_place(raw.columns[0])}: the first row looks like data "
            f"({listing(names, 3)}). Add a line with the column names above it."
        )


def second_headings(log: CheckLog, builder: TableBuilder) -> None:
    """Refuse a second row of headings, such as units: words that no other row has."""
    if not _may_lack_headings(log, builder) or len(builder.raw.lines) <= _ROWS_TO_JUDGE_BY:
        return
    odd = []
    for cells in map(builder.cells, builder.roles.in_use):
        text, numbers = cells.texts[0], cells.raw.numbers
        has_number = is_number(text) or not (numbers is None or np.isnan(numbers[0]))
        if has_number or cells.counts[text] > 1:
            return
        lone = sum(cells.counts[word] == 1 for word in cells.words)
        if text in cells.counts and lone - 1 <= cells.filled / _CELLS_PER_RARE_WORD:
            odd.append(text)
    if len(odd) > 1:
        raise DataError(
            f"{builder.raw.place(0)}: this looks like a second row of headings "
            f"({listing(odd, 3)}): no other row is like it. Keep one row of headings, with a name "
            "for each column, or pass ",
            Flag("--as-is", True),
            " if it is data.",
        )


def merged_class(log: CheckLog, builder: TableBuilder) -> None:
    """Ask about a class that is given only at the top of each block of rows, as if merged."""
    target, n_rows = builder.roles.target, len(builder.raw.lines)
    if not _may_lack_headings(log, builder) or target is None or n_rows <= _ROWS_TO_JUDGE_BY:
        return
    cells = builder.cells(target).spelled
    if log.is_kept(cells.name) or 2 * cells.filled > n_rows or cells.gaps.keys() - {""}:
        return
    gaps = cells.nominal().missing
    if gaps[0] or any(map(is_repeat_marker, builder.names)):
        return
    filled = np.flatnonzero(~gaps)
    followed = np.append(gaps, True)[filled + 1]
    each_once = len(cells.spellings) == len(filled)
    if followed.all() or (each_once and followed.mean() > 0.5):
        log.ask(
            # A question about a column can wait until a copy is read, but a copy loses the blocks.
            None if builder.request.to_copy else cells.name,
            f"{cells.place(gaps)}: the class {show(cells.name)} is empty in {gaps.sum():,} of "
            f"{len(gaps):,} rows, and given only at the top of each block, as merged cells are "
            "saved. If it was merged, fill it down.",
            (Flag("--keep", cells.name), "if it is really unknown there"),
        )


def is_repeat_marker(name: str) -> bool:
    """Tell whether a column is one by which REDCap numbers the repeats of a form."""
    words = name.lower().replace(" ", "_").removeprefix("redcap_")
    return words in ("repeat_instrument", "repeat_instance")


def unfit_class(log: CheckLog, builder: TableBuilder) -> None:
    """Refuse a class of dates, of measurements, or of mostly different values."""
    target = builder.roles.target
    if log.declared or builder.roles.expected or target is None or target in builder.forced:
        return
    if log.questions:  # a merged class has few rows for each value, until it is filled down
        return
    cells = builder.cells(target).spelled
    distinct, rows = len(cells.spellings), cells.filled
    has_fractions = any("." in label or "," in label for label in cells.spellings)
    if rows and holds_dates(cells):
        reason = "it holds dates"
    elif distinct > max(_FEW_CLASSES, rows / 2) or distinct == rows > _MOST_SINGLE_ROW_CLASSES:
        reason = f"it has {distinct:,} different values in {plural(rows, 'row')}"
    elif distinct > _MOST_FRACTIONAL_CLASSES and not cells.words and has_fractions:
        reason = "it holds measurements"
    else:
        return
    place, insist = builder.raw.heading_place(cells.raw), Flag("--nominal", cells.name)
    raise refuse_class(place, cells.name, reason, ", or insist with ", insist)


def weights_and_filters(log: CheckLog, builder: TableBuilder) -> None:
    """Ask about a weight or a filter that the file declares, since we count every row once."""
    roles = builder.roles
    for j, column in enumerate(builder.raw.columns):
        is_new = roles.target is not None and column.name in roles.extra
        if column.role and (is_new or (j in roles.features and not roles.expected)):
            answers = [(Flag("--ignore", column.name), f"to do without the {column.role}")]
            if not is_new:
                answers.append((Flag("--keep", column.name), "to make it a feature"))
            seen = f"{log.path}: the file declares {show(column.name)} as its {column.role}."
            log.ask(column.name, f"{seen} {_REMEDIES[column.role]}", *answers)


def _may_lack_headings(log: CheckLog, builder: TableBuilder) -> bool:
    is_training = builder.request.like is None
    return builder.raw.headings is not None and is_training and log.may_change(None)
