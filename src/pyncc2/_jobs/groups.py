"""The groups of a testing file, and whether training has seen them."""

import numpy as np

from pyncc2._arrays import MISSING, Ints
from pyncc2._errors import DataError
from pyncc2._jobs.model import Fitted
from pyncc2._table.labels import Matcher
from pyncc2._table.table import Table
from pyncc2._words import listing, plural, show


def testing_groups(
    training: Table | Fitted, testing: Table, rows: Ints
) -> tuple[Ints | None, list[str]]:
    """Return the groups of the rows that are scored, and what may flatter their figures."""
    path, column = testing.origin.path, testing.groups
    if column is None:
        if (name := training.schema.origin.options.group) is None:
            return None, []
        return None, [
            f"{path}: there is no column {show(name)}, so the intervals take the rows as "
            "independent, and groups shared with training go unnoticed."
        ]
    groups, name = column.values[rows], column.attribute.name
    if (lacking := groups == MISSING).any():
        raise DataError(
            f"{testing.place(rows[lacking.argmax()], name)}: this row has no group in "
            f"{show(name)}. Fill it in, or remove the row."
        )
    if isinstance(training, Fitted) or training.groups is None:
        return groups, [
            f"{training.schema.origin.path} holds no groups, so make sure yourself that no "
            f"{show(name)} of {path} was in the training rows."
        ]
    learnt = np.unique(training.groups.values[training.labels != MISSING])
    seen = Matcher([(training.groups.attribute.labels or ())[code] for code in learnt])
    labels = [(column.attribute.labels or ())[code] for code in np.unique(groups)]
    if not (shared := [label for label in labels if seen.find(label) is not None]):
        return groups, []
    return groups, [
        f"{path}: {len(shared):,} of its {plural(len(labels), 'group')} of {show(name)} also occur "
        f"in {training.origin.path} ({listing(shared, 3)}), which flatters the figures. "
        "pyncc2 split with --group keeps each group in one file."
    ]
