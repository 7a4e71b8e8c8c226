"""Leaving out rows: those that fail ``--where``, and those with a class and nothing else."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING, Bools
from pyncc2._data.checks.cell_formats import DATES
from pyncc2._data.checks.conditions import Condition
from pyncc2._data.checks.far_values import far_values
from pyncc2._data.checks.identifiers import IDENTIFIER
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import Attribute, Column, Exclusion, Origin, TypedTable
from pyncc2._errors import DataError, Flag, Message
from pyncc2._words import listing, plural, show

# Blank rows are no accident if they are so many times as many as chance gives on average, and if
# chance would give as many less often than _LUCK.
_TIMES_CHANCE = 2
_LUCK = 0.01


def meeting_conditions(log: CheckLog, builder: TableBuilder) -> TableBuilder:
    """Keep the rows that meet every condition of ``--where``, and count the others."""
    kept, exclusions, compared = np.ones(len(builder.raw.lines), bool), [], {}
    for condition in _conditions(builder):
        text, j = str(condition.flag.value), NameMatcher(builder.names).find(condition.name)
        if j is None and _is_from_training(text, builder):
            log.tell(
                f"{log.path}: there is no column {show(condition.name)}, so every row is taken to "
                f"meet {condition.flag.as_typed()}."
            )
            continue
        meets, undecided, numbers = condition.judge(log, builder)
        exclusion = Exclusion(text, int((kept & ~meets).sum()), int((kept & undecided).sum()))
        for_gaps = f", {exclusion.gaps:,} of them for a gap" if exclusion.gaps else ""
        log.tell(
            f"{log.path}: {condition.flag.as_typed()} leaves out {exclusion.rows:,} of "
            f"{plural(int(kept.sum()), 'row')}{for_gaps}."
        )
        exclusions.append(exclusion)
        kept &= meets
        if numbers is not None and j is not None and j not in builder.roles.features:
            compared[builder.names[j]] = numbers
    if not kept.any():
        raise DataError(f"{log.path}: no row meets ", *_conditions_and_remedy(builder))

    builder = builder.of_rows(kept, *exclusions)
    # A code such as 999 would meet age>=65. If the column is a feature, it is checked as one.
    columns = tuple(Column(Attribute(name), numbers[kept]) for name, numbers in compared.items())
    raw = builder.raw
    origin = Origin(raw.path, raw.relation, raw.declared)
    far_values(log, TypedTable(origin, columns, None, raw.lines, places=raw.places), builder)
    return builder


def require_two_classes_left(table: TypedTable, builder: TableBuilder) -> None:
    """Refuse conditions that leave one class. A batch that is added to a model may have one."""
    has_lost_rows = any(each.condition and each.rows for each in table.origin.excluded)
    left = classes_among(table, np.ones(len(table.lines), bool))
    if has_lost_rows and len(left) < 2 and not builder.request.revive:
        raise DataError(
            f"{table.origin.path}: {f'only the class {listing(left)}' if left else 'no class'} is "
            "left in the rows that meet ",
            *_conditions_and_remedy(builder),
        )


def classes_among(table: TypedTable, rows: Bools) -> list[str]:
    """Return the classes that the marked rows have."""
    sizes = np.bincount(table.labels[rows & (table.labels != MISSING)])
    return [table.schema.classes[label] for label in np.flatnonzero(sizes)]


def failing_conditions(builder: TableBuilder) -> dict[str, Bools]:
    """Mark, for each condition, the rows to classify that are known to fail it. All are kept."""
    unheard = CheckLog(builder.raw.path, builder.request.options, declared=builder.raw.declared)
    failing = {}
    for condition in _conditions(builder):
        with contextlib.suppress(DataError):  # new rows need not have the column at all
            meets, undecided, _ = condition.judge(unheard, builder)
            failing[str(condition.flag.value)] = ~meets & ~undecided
    return failing


def blank_rows(log: CheckLog, table: TypedTable, builder: TableBuilder) -> Bools | None:
    """Mark the rows that have a class, perhaps an identifier or a date, and no other value.

    Return None if the columns' gaps could give so many by chance, as they must if there is only one
    feature. Those are rows like any other, and leaving them out would hide gaps.
    """
    blank, shares = table.labels != MISSING, []
    for gaps in _gaps_by_column(log, table, builder):
        blank &= gaps
        if not blank.any():
            return None
        shares.append(gaps.mean())
    count, expected = int(blank.sum()), len(blank) * math.prod(shares)
    if count <= _TIMES_CHANCE * expected:
        return None
    # Chernoff's bound on the chance that a Poisson count is so high, as a logarithm.
    log_luck = count - expected + count * (sum(map(math.log, shares)) - math.log(blank.mean()))
    return blank if log_luck < math.log(_LUCK) else None


def without_blank_rows(log: CheckLog, builder: TableBuilder, blank: Bools) -> TableBuilder:
    """Leave out the rows that ``blank_rows`` marked, and count them."""
    count = int(blank.sum())
    log.tell(
        f"{builder.raw.place(int(blank.argmax()))}: left out {plural(count, 'row')} with a class "
        "and no other value."
    )
    return builder.of_rows(~blank, Exclusion("", count))


def _gaps_by_column(log: CheckLog, table: TypedTable, builder: TableBuilder) -> Iterator[Bools]:
    yield from (column.missing for column in table.features)
    keys = table.origin.options.id, table.origin.options.group
    naming = NameMatcher([name for name in keys if name])
    for j, name in enumerate(builder.names):
        if (
            name in table.spare
            and name not in naming
            and log.reasons.get(name) not in (IDENTIFIER, DATES)
        ):
            yield ~builder.cells(j).is_filled


def _conditions(builder: TableBuilder) -> list[Condition]:
    texts = dict.fromkeys(builder.request.options.where)
    return [Condition.parsed("--where", text, builder.names) for text in texts]


def _is_from_training(text: str, builder: TableBuilder) -> bool:
    like = builder.request.like
    return like is not None and text in like.origin.options.where


def _conditions_and_remedy(builder: TableBuilder) -> Message:
    texts = builder.request.options.where
    flag = Flag("--where", [*texts])
    if not all(_is_from_training(text, builder) for text in texts):
        return flag, ". Loosen the conditions."
    return (
        flag,
        ", which chose the training rows. To validate on other rows, fit a model, and test it with "
        "another ",
        Flag("--where"),
        ".",
    )
