"""Rules on columns that name or number the rows, and so can't be learnt from."""

import math

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, distinct_values
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._doubts.names import names_rows
from pyncc2._errors import Flag
from pyncc2._table.content import Content
from pyncc2._table.table import Column, Table
from pyncc2._table.typer import Draft
from pyncc2._words import show

_FEWEST = 8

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
            inquiry.leave_out(content.name, "free text" if is_remarks else IDENTIFIER)
            return None
    return content


def identifiers(table: Table) -> list[str]:
    """Return the names of the features that name or number the rows."""
    return [
        c.attribute.name
        for j, c in enumerate(table.features)
        if _is_identifier(c, j == 0, len(table.features))
    ]


def _is_identifier(column: Column, is_first: bool, n_columns: int) -> bool:
    name, size = column.attribute.name, column.attribute.size
    if (size is not None and size < _FEWEST) or column.has_fraction():
        return False
    if size is not None:
        seen = np.bincount(column.values[~column.missing])
        return bool(np.count_nonzero(seen) >= max(0.9 * seen.sum(), _FEWEST))
    head = column.values[:50]
    if len(distinct_values(head[~np.isnan(head)])) < 0.9 * np.count_nonzero(~np.isnan(head)):
        return False
    values = column.values[~column.missing]
    distinct = distinct_values(values)
    if len(distinct) < max(_FEWEST, 0.98 * len(values)) or (distinct % 1).any():
        return False
    if names_rows(name) or _are_too_dense(distinct, len(values) - len(distinct), n_columns):
        return True
    # Numbers with wide gaps, in the first column: rising, or all with the same many digits.
    is_rising = (np.diff(values) > 0).all() and values[0] >= 0
    is_long = distinct[0] >= 1e5 and len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
    return is_first and bool(is_rising or is_long) and _is_flat(distinct)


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


def record_numbers(inquiry: Inquiry, table: Table, draft: Draft) -> Table:
    """Row numbers and record ids are left out, and the first names the rows, as with --id.

    In ARFF they stay, and are a question if they tell the class.
    """
    found = identifiers(table) if len(table.features) > 1 else []
    forced, columns = (
        {draft.names[j] for j in draft.forced},
        dict(zip(table.schema.names, table.features, strict=True)),
    )
    for name in found:
        column = columns[name]
        if inquiry.may_change(name) and name not in forced:
            inquiry.leave_out(name, IDENTIFIER)
        elif column.attribute.labels is None and _tells_class(column.values, table.labels):
            inquiry.ask(
                name,
                f"{inquiry.path}: {show(name)} numbers the rows, and their order tells the class.",
                (Flag("--ignore", name), "if it is an identifier"),
                (Flag("--keep", name), "if it is a measurement"),
                flatters=True,
            )
        else:
            inquiry.note(f"{inquiry.path}: {show(name)} looks like an identifier.", name)
    table = table.without([name for name in found if name in inquiry.reasons], draft.cells_of)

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
    origin = table.origin._replace(options=options._replace(id=named[0]))
    return table._replace(origin=origin, ids=draft.given(draft.names.index(named[0])))


def _tells_class(numbers: Floats, labels: Ints) -> bool:
    """Tell whether rows that are neighbours by number share a class far more often than by luck."""
    labels = labels[np.argsort(numbers)]
    labels = labels[labels != MISSING]
    chance = float(np.sum((np.bincount(labels) / len(labels)) ** 2))
    excess = np.mean(labels[1:] == labels[:-1]) - chance
    return bool(
        excess > max(0.3 * (1 - chance), 4 * math.sqrt(chance * (1 - chance) / len(labels)))
    )
