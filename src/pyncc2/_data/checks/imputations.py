"""The check for copies of a table in one stack, as multiple imputation saves them."""

import math
import re
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING, Ints, distinct_values
from pyncc2._data.checks.copies import OFTEN_EQUAL, equal_pairs
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.spelling import label_key
from pyncc2._data.table.table import Column, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import show

# SPSS, SAS, R's mice and Stata number the copies under these names.
_NAME = re.compile(r"(?i)x?(_?imputation_|\.imp|_mi_m|_mj)|imputation.number")
# These may mean something else, and count only if the last two copies have the same classes.
_LOOSER_NAME = re.compile(
    r"(?i)[\W_]*(imp|imputation|imputed|mi)[\W_]*(m|no|nr|num|number|id|index|set|dataset)?[\W_]*"
)

_FEWEST_ROWS = 20  # in a copy; fewer share values by chance
_UNEVEN = 1.05  # the largest copy has at most so many times the rows of the smallest
_COMPARED = 20  # features, of which those with the most values are taken
_SHARED = 0.5  # two copies have this share of a measurement's cells in common, beyond chance
_FEWEST_SHARED = 2  # measurements; the arms of a study may have been matched on one


def stacked_imputations(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """Ask about a column that numbers copies of the table, even if it is no feature."""
    for name, j in sorted(() if log.declared else _stacking_columns(table, builder)):
        copies = builder.names_in(j).attribute.labels or ()
        first = "the original rows" if label_key(copies[0]) == "0" else "the first copy"
        log.ask(
            name,
            f"{log.path}: {show(name)} seems to number {len(copies):,} copies of the table, as "
            "multiple imputation stacks them. A model would be tested on rows that it has learnt.",
            (Flag("--where", f"{name}={copies[0]}"), f"to use only {first}"),
            (Flag("--keep", name), "if the rows are no copies"),
        )


def _stacking_columns(table: TypedTable, builder: TableBuilder) -> Iterator[tuple[str, int]]:
    """Yield the names and places of the columns whose name or blocks of rows show a stack.

    Grouped rows are judged by the name alone, since a patient's visits share values too.
    """
    features = {column.attribute.name: column for column in table.features}
    compared: list[Column] = []
    for j, name in enumerate(builder.names):
        if name in features:
            column = features[name]
        elif name in table.spare:
            column = builder.names_in(j)
        else:
            continue
        values, sizes = np.unique(column.values[~column.missing], return_counts=True)
        if len(sizes) < 2:
            continue
        if _NAME.fullmatch(name):
            yield name, j
        elif sizes[-1] >= _FEWEST_ROWS and sizes.max() <= _UNEVEN * sizes.min():
            blocks = column.codes_in(values)
            if _LOOSER_NAME.fullmatch(name) and _end_with_equal_classes(blocks, table.labels):
                yield name, j
            elif table.groups is None:
                compared = compared or _with_most_values(table)
                if _share_measurements(blocks, compared):
                    yield name, j


def _end_with_equal_classes(blocks: Ints, labels: Ints) -> bool:
    last, before = (np.sort(labels[blocks == blocks.max() - back]) for back in (0, 1))
    return np.array_equal(last, before)


def _with_most_values(table: TypedTable) -> list[Column]:
    return sorted(table.features, key=lambda c: (-len(c.distinct()), c.attribute.name))[:_COMPARED]


def _share_measurements(blocks: Ints, columns: list[Column]) -> bool:
    """Tell whether most measurements take much the same values in each block of rows."""
    shares = [share for column in columns if (share := shared_cells(blocks, column)) is not None]
    n_shared = sum(share >= _SHARED for share in shares)
    return n_shared >= _FEWEST_SHARED and 2 * n_shared > len(shares)


def shared_cells(blocks: Ints, column: Column) -> float | None:
    """Estimate the share of a block's cells that another block repeats, if it is a measurement.

    Two cells of one block are equal by chance. Two cells of different blocks are so as often, and
    besides if one is a copy of the other.
    """
    is_seen = ~column.missing & (blocks != MISSING)
    blocks, values = blocks[is_seen], np.unique(column.values[is_seen], return_inverse=True)[1]
    within, equal_within = equal_pairs(blocks), equal_pairs(blocks * len(values) + values)
    across, equal_across = math.comb(len(blocks), 2) - within, equal_pairs(values) - equal_within
    if not across or equal_within >= OFTEN_EQUAL * within:
        return None
    size = len(blocks) / len(distinct_values(blocks))
    return size * (equal_across / across - equal_within / within)
