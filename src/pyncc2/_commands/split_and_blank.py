"""Choosing the rows for ``split``, and the cells for ``blank``."""

import zlib
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import Bools, Ints
from pyncc2._data.checks.chosen_rows import classes_among
from pyncc2._data.checks.conditions import Condition, Verdict
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.roles import find_columns
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learning.batched.folds import FoldSplitter, Shuffler
from pyncc2._words import listing, plural, show


def rows_meeting(builder: TableBuilder, option: str, texts: Sequence[str]) -> Verdict:
    """Mark the rows that meet every condition of an option. There must be some."""
    raw = builder.raw
    log = CheckLog(raw.path, builder.request.options, declared=raw.declared, is_training=True)
    meets, may_meet = np.ones((2, len(raw.lines)), bool)
    for text in texts:
        verdict = Condition.parsed(option, text, builder.names).judge(log, builder)
        meets &= verdict.meets
        may_meet &= verdict.meets | verdict.undecided
    log.close()
    if not meets.any():
        flag = Flag(option, [*texts])
        raise DataError(f"{raw.path}: no row meets ", flag, ". Loosen the conditions.")
    return Verdict(meets, may_meet & ~meets)


def split_by_conditions(
    table: TypedTable, builder: TableBuilder, conditions: Sequence[str]
) -> tuple[Ints, Ints, list[str]]:
    """Return the rows that fail a condition, those that meet them all, and any notices."""
    path, (meets, undecided, _) = (
        table.origin.path,
        rows_meeting(builder, "--test-where", conditions),
    )
    for part, rows in (("training", ~meets), ("testing", meets)):
        if len(classes := classes_among(table, rows)) < 2:
            left = f"only the class {listing(classes)}" if classes else "no row with a class"
            raise DataError(
                f"{path}: ",
                Flag("--test-where", [*conditions]),
                f" leaves {left} for {part}. Choose other conditions.",
            )
    notices = []
    if count := int(undecided.sum()):
        notices.append(
            f"{path}: the training file gets {plural(count, 'row')} with a gap where --test-where "
            'needs a value. To leave such rows out, pass --where "NAME!=?".'
        )
    if table.groups is not None:
        codes, name = table.groups.values, table.origin.options.group
        if count := int(np.isin(codes[meets], codes[~meets]).sum()):
            what = f"share their {show(name)} with" if name else "are copies of"
            notices.append(
                f"{path}: {count:,} of the testing rows {what} training rows, which flatters the "
                "figures. With --overlap drop, test scores only the others."
            )
    return np.flatnonzero(~meets), np.flatnonzero(meets), notices


def split_rows(table: TypedTable, test_share: float, seed: int) -> tuple[Ints, Ints]:
    """Return the training and the testing rows. Every class keeps a training row."""
    if not 0 < test_share < 1:
        raise OptionError(
            Flag("--test-share"), f" must be above 0 and below 1, not {test_share:g}."
        )
    groups = None if table.groups is None else table.groups.values
    testing = FoldSplitter(table.labels, seed, groups).share(test_share)
    if not len(testing):
        raise DataError(
            f"{table.origin.path}: {plural(len(table.lines), 'row')} leave none for testing. "
            "Raise --test-share, or add rows."
        )
    return np.setdiff1d(np.arange(len(table.lines)), testing), testing


def cells_to_blank(
    table: TypedTable, features: Sequence[str], matching: Bools, share: float, seed: int
) -> dict[str, Bools]:
    """Mark, for each feature, ``share`` of its values in the rows that are ``matching``."""
    if not 0 < share <= 1:
        raise OptionError(Flag("--share"), f" must be above 0 and at most 1, not {share:g}.")
    assert table.target is not None
    columns = [*table.features, table.target]
    names = [column.attribute.name for column in columns]
    places = find_columns(table.origin.path, names, features, "--feature")
    blanks = {}
    for j in sorted(set(places)) or range(len(table.features)):
        rows = np.flatnonzero(matching & ~columns[j].missing)
        # An order for each column and state of its gaps, so that chained calls are independent.
        state = f"{seed} {names[j]} ".encode(errors="replace") + columns[j].missing.tobytes()
        shuffler = Shuffler(zlib.crc32(state))
        blanks[names[j]] = np.zeros_like(matching)
        blanks[names[j]][rows[shuffler.order(len(rows))[: int(share * len(rows) + 0.5)]]] = True
    return blanks
