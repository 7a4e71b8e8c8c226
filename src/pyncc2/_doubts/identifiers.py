"""Rules on columns that name or number the rows, and so can't be learnt from."""

import math
import re
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, distinct_values
from pyncc2._doubts.copies import fingerprints
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._doubts.names import names_rows
from pyncc2._errors import Flag
from pyncc2._table.content import Content
from pyncc2._table.table import Column, TypedTable
from pyncc2._table.typer import Draft
from pyncc2._words import show

_FEWEST = 8
_GREATEST_SERIAL = 1e40  # above 128 bits; greater numbers are whole only because floats are
_PRESSURES = r"[1-9]\d\d? ?/ ?[1-9]\d\d?"

IDENTIFIER = "identifier"
ROW_NAMES = "row names"


def row_names(inquiry: Inquiry, content: Content) -> Content | None:
    """The row names that R and pandas write are left out."""
    if content.raw.kind == "index" and inquiry.may_change(content.name):
        inquiry.leave_out(content.name, ROW_NAMES)
        return None
    return content


def distinct_texts(inquiry: Inquiry, content: Content) -> Content | None:
    """Texts that hardly repeat, such as names and remarks, are left out."""
    if content.words and content.raw.kind != "nominal" and inquiry.may_change(content.name):
        distinct = len(content.spelled.counts)
        is_text = 2 * len(content.words) > distinct
        if is_text and distinct >= max(_FEWEST, 0.9 * content.filled):
            is_remarks = 2 * content.filled < len(content.texts) or (
                2 * sum(word.count(" ") > 2 for word in content.words) > distinct
            )
            reason = "free text" if is_remarks else IDENTIFIER
            if all(re.fullmatch(_PRESSURES, word) for word in content.words):
                reason = "pairs of numbers, which need a column each"
            inquiry.leave_out(content.name, reason)
            return None
    return content


def identifiers(table: TypedTable) -> list[str]:
    """Return the names of the features that name or number the rows."""
    return [
        column.attribute.name
        for column in _with_distinct_values(table)
        if column.attribute.labels or _are_serial_numbers(column, table)
    ]


def _with_distinct_values(table: TypedTable) -> Iterator[Column]:
    """Yield the labels and whole numbers that hardly repeat. A row's copies are passed over."""
    rows = None
    for column in table.features:
        head = column.values[:500]
        if column.has_fraction() or len(distinct_values(head)) < max(_FEWEST, len(head) / 8):
            continue
        if rows is None:
            prints = fingerprints([feature.values for feature in table.features])
            first = np.sort(np.unique(prints, return_index=True)[1])
            rows = first if len(table.features) > 2 else np.arange(len(prints))
        values = column.values[rows][~column.missing[rows]]
        share = 0.9 if column.attribute.labels else 0.98
        if (
            len(distinct_values(values)) >= max(_FEWEST, share * len(values))
            and not (values % 1).any()
        ):
            yield column._replace(values=values)


def _are_serial_numbers(column: Column, table: TypedTable) -> bool:
    name, values, distinct = column.attribute.name, column.values, distinct_values(column.values)
    if np.abs(distinct).max() > _GREATEST_SERIAL:
        return names_rows(name)
    if names_rows(name) or _are_too_dense(
        distinct, len(values) - len(distinct), len(table.features)
    ):
        return True
    # Numbers with wide gaps: rising, or in the first column and all with the same many digits.
    is_rising = (np.diff(values) > 0).all() and values[0] >= 0
    is_long = distinct[0] >= 1e5 and len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
    is_first = name == table.features[0].attribute.name
    return bool(is_rising or (is_long and is_first)) and _is_flat(distinct)


def _are_too_dense(distinct: Floats, repeats: int, n_columns: int) -> bool:
    """Tell whether measurements that lay so close together would have repeated far more often."""
    steps = np.diff(distinct)
    if not repeats and np.mean(steps == 1) >= (0.75 if len(steps) > 10 else 1):
        return True
    # A whole number with neighbours at distance d has a twin with a chance of about 1 / 2d.
    return bool(np.sum(1 / (steps[:-1] + steps[1:])) > 7 + math.log(n_columns) + 6 * repeats)


def _is_flat(distinct: Floats) -> bool:
    """Tell serial numbers, which fill their range evenly, from measurements, which have tails."""
    spread, noise = (distinct - distinct[0]) / np.ptp(distinct), 1 / math.sqrt(len(distinct))
    distance = np.abs(spread - np.linspace(0, 1, len(spread))).max()
    middle = spread[3 * len(spread) // 4] - spread[len(spread) // 4]
    return len(spread) >= 40 and bool(distance < 1.6 * noise and middle > 0.5 - 1.1 * noise)


def record_numbers(inquiry: Inquiry, table: TypedTable, draft: Draft) -> TypedTable:
    """Row numbers and record ids are left out, and the first names the rows, as with --id.

    In ARFF they stay, and are a question if they tell the class. So are, in any table, other whole
    numbers that never repeat and that sort the rows into their classes.
    """
    forced, columns = (
        {draft.names[j] for j in draft.forced},
        {c.attribute.name: c for c in table.features},
    )
    for column in _with_distinct_values(table) if len(columns) > 1 else ():
        name, labels, _ = column.attribute
        is_identifier = bool(labels) or _are_serial_numbers(column, table)
        if is_identifier and inquiry.may_change(name) and name not in forced:
            inquiry.leave_out(name, IDENTIFIER)
        elif not labels and _tell_class(
            columns[name].values, table.labels, 0.3 if is_identifier else 0.9
        ):
            inquiry.ask(
                name,
                f"{inquiry.path}: {show(name)} gives each row a number of its own, and their order "
                "tells the class.",
                (Flag("--ignore", name), "if it is an identifier"),
                (Flag("--keep", name), "if it is a measurement"),
                flatters=True,
            )
        elif is_identifier:
            inquiry.note(f"{inquiry.path}: {show(name)} looks like an identifier.", name)
    table = table.without(inquiry.reasons, draft.cells_of)

    options = table.origin.options
    named = [
        name
        for reason in (IDENTIFIER, ROW_NAMES)
        for name in draft.names
        if inquiry.reasons.get(name) == reason and name != options.group
    ]
    if options.id is not None or not named:
        return table
    inquiry.chosen_id = named[0]
    return table.with_options(id=named[0])._replace(ids=draft.given(draft.names.index(named[0])))


def _tell_class(numbers: Floats, labels: Ints, strength: float) -> bool:
    """Tell whether neighbours by number share a class. A strength of 0 is luck, and 1 always."""
    labels = labels[np.unique(numbers, return_index=True)[1]]
    labels = labels[labels != MISSING]
    if len(labels) < _FEWEST:
        return False
    chance = float(np.sum((np.bincount(labels) / len(labels)) ** 2))
    excess, noise = (
        np.mean(labels[1:] == labels[:-1]) - chance,
        math.sqrt(chance * (1 - chance) / len(labels)),
    )
    return bool(excess > max(strength * (1 - chance), 4 * noise))
