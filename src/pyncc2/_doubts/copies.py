"""Rows that are copies of others, told from rows that are alike by chance.

Rows are compared by a 64-bit fingerprint, which is the sum of one term for each cell. Where rows
are equal by chance, more of them differ in just one cell, so a copy is a repeated row without such
a neighbour.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values, distinct_values
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._errors import Flag
from pyncc2._table.table import Attribute, Column, TypedTable
from pyncc2._table.typer import Draft
from pyncc2._words import plural, show

Prints = NDArray[np.uint64]

_FEWEST_COPIES = 3
_WORTH_GROUPING = 0.02
_FLATTERING = 0.2
"""Shares of one class's rows."""
_STOPS_ARFF_OF_ALL, _STOPS_ARFF_OF_A_CLASS = 0.05, 0.5
_FEWEST_FORMS = 16
_OFTEN_EQUAL = 0.04
_AT_AN_END = 10  # features; a column that is added later goes first or last


def _term(values: Values, j: int) -> Prints:
    """Return the terms of the column at a place, mixed by the last steps of SplitMix64."""
    # One pattern of bits for all gaps, and one for both zeros.
    bits: Prints = np.fmin(values + 0.0, np.inf).astype(float, copy=False).view(np.uint64)
    bits += np.uint64(0x9E3779B97F4A7C15 * (j + 1) % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def fingerprints(columns: Sequence[Values]) -> Prints:
    """Return a number for each row, which is the same for equal rows."""
    prints = np.zeros(len(columns[0]), np.uint64)
    for j, values in enumerate(columns):
        prints += _term(values, j)
    return prints


def _is_measured(values: Values | Prints) -> bool:
    """Tell whether two of a column's values are hardly ever equal by chance."""
    counts = np.unique(values[:: 1 + len(values) // 300], return_counts=True)[1]
    return bool(counts @ (counts - 1) < _OFTEN_EQUAL * counts.sum() ** 2)


def stand_alone(columns: Sequence[Values], prints: Prints, asked: Ints) -> Bools:
    """Tell, of some among distinct rows, which differ from every other in two features or more.

    The last column is the class, and ``prints`` has the rows' fingerprints. To differ only in a
    measurement, which is hardly ever equal by chance, makes no neighbour.
    """
    alone = np.ones(len(asked), bool)
    for j, values in enumerate(columns[:-1]):
        if _is_measured(terms := _term(values, j)):
            continue
        rest = prints - terms
        ordered = np.sort(rest)
        if len(shared := ordered[1:][ordered[1:] == ordered[:-1]]):
            alone &= shared.take(shared.searchsorted(rest[asked]), mode="clip") != rest[asked]
    return alone


def twins_by_luck(columns: Sequence[Values]) -> Floats:
    """Return how many other rows would equal each, if features were independent in a class."""
    labels = columns[-1].astype(np.intp)
    sizes = np.bincount(labels)[labels]
    expected: Floats = sizes.astype(float) - 1
    for values in columns[:-1]:
        _, places, counts = np.unique(
            fingerprints([values, labels]), return_inverse=True, return_counts=True
        )
        expected *= (counts[places] - 1) / np.maximum(sizes - 1, 1)
    return expected


def have_room_to_differ(columns: Sequence[Values], n_rows: int) -> bool:
    """Tell whether distinct rows could take far more forms than there are rows.

    If not, the table is a list of counts typed out, in which every row has its equals.
    """
    forms = sum(math.log(len(distinct_values(values))) for values in columns[:-1])
    return len(columns[-1]) >= _FEWEST_FORMS and forms > math.log(10 * n_rows)


def _copied_share(columns: Sequence[Values], prints: Prints, least: float) -> float:
    """Return the greatest share of a class that is copies, far beyond chance, if it is so much."""
    distinct, first, counts = np.unique(prints, return_index=True, return_counts=True)
    labels = columns[-1][first].astype(np.intp)
    sizes = np.maximum(np.bincount(labels, counts), 1)

    def by_class(rows: Ints, amounts: Values) -> Floats:
        return np.bincount(labels[rows], amounts, len(sizes)).astype(float)

    repeated = np.flatnonzero(counts > 1)
    extra = by_class(repeated, counts[repeated] - 1)
    if not (is_much := (extra >= _FEWEST_COPIES) & (extra >= least * sizes)).any():
        return 0.0
    for label in np.flatnonzero(is_much):  # as when a table is pasted twice
        times = counts[labels == label]
        if len(times) >= _FEWEST_FORMS and np.gcd.reduce(times) > 1:
            return float(extra[label] / sizes[label])

    once = [values[first] for values in columns]
    alone = repeated[stand_alone(once, distinct, repeated)]
    copied = by_class(alone, counts[alone] - 1)
    is_much &= (copied >= _FEWEST_COPIES) & (copied >= np.maximum(least * sizes, extra / 2))
    if not is_much.any() or not have_room_to_differ(once, len(prints)):
        return 0.0
    luck = by_class(np.arange(len(first)), np.minimum(twins_by_luck(once), 1))
    is_much &= copied > 5 * luck + 1 + math.log2(len(sizes))  # more classes, more chances
    return float(np.max(copied / sizes * is_much))


def surely_flatter(repeated: Ints, labels: Ints) -> bool:
    """Tell whether enough rows are repeats to stop a run on ARFF, given their classes and all."""
    sizes = np.bincount(labels)
    shares = np.bincount(repeated, minlength=len(sizes)) / np.maximum(sizes, 1)
    is_much_of_all = len(repeated) / len(labels) >= _STOPS_ARFF_OF_ALL
    return is_much_of_all or bool(shares.max() >= _STOPS_ARFF_OF_A_CLASS)


def _views(columns: Sequence[Values]) -> Iterator[tuple[int | None, Sequence[Values], Prints]]:
    """Yield all the columns with their fingerprints, and then all but one, with its place.

    Copies may differ in a number that was drawn later, such as one to shuffle by. Rows that are
    still equal in three measurements are not so by chance.
    """
    whole = fingerprints(columns)
    yield None, columns, whole
    ends = sorted({*range(len(columns) - 1)[:_AT_AN_END], *range(len(columns) - 1)[-_AT_AN_END:]})
    measured = [j for j in ends if _is_measured(columns[j])]
    if len(measured) < 4:
        return
    n_repeats = _repeats(whole)
    for j in measured:
        if _repeats(whole - _term(columns[j], j)) >= n_repeats + _FEWEST_COPIES:
            rest = [*columns[:j], *columns[j + 1 :]]
            yield j, rest, fingerprints(rest)


def _repeats(prints: Prints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(prints)) == 0))


def copies(inquiry: Inquiry, table: TypedTable, draft: Draft | None = None) -> TypedTable | None:
    """Rows that are copies of others, far beyond chance, share a fold and count once in intervals.

    In ARFF they are a question, if there are enough of them to flatter the figures.
    """
    rows = np.flatnonzero(table.labels != MISSING)
    if inquiry.is_kept(None) or not table.features or not len(rows):
        return None
    is_whole = len(rows) == len(table.lines)
    columns = [
        c.values if is_whole else c.values[rows] for c in (*table.features, table.target) if c
    ]
    least = _FLATTERING if inquiry.declared else _WORTH_GROUPING
    for spared, kept, prints in _views(columns):
        if _copied_share(kept, prints, least):
            but = "" if spared is None else f" but for {show(table.schema.names[spared])}"
            break
    else:
        return None

    _, first, places = np.unique(prints, return_index=True, return_inverse=True)
    original = np.arange(len(table.lines))
    original[rows] = rows[first[places]]
    groups, count = table.groups, len(rows) - len(first)
    if groups is not None and (groups.values == groups.values[original]).all():
        return None
    later = np.flatnonzero(original != np.arange(len(original)))
    seen = (
        f"{table.place(later[0])}: this row is a copy of an earlier one{but}, and so are "
        f"{plural(count - 1, 'other')} of {len(rows):,}, far more than chance would give."
    )
    if inquiry.declared and not surely_flatter(table.labels[later], table.labels[rows]):
        inquiry.note(f"{seen} They are taken as separate cases.")
        return None
    if inquiry.declared and draft and draft.roles.expected:
        inquiry.tell(f"{seen} The intervals count each, and so are too narrow.")
        return None
    if inquiry.declared:
        inquiry.ask(
            None,
            f"{seen} Copies in different folds flatter every figure. Remove them, or save the "
            "table as CSV, whose copies are kept together.",
            (Flag("--as-is", True), "if they are separate cases"),
            flatters=True,
        )
        return None
    folds = "" if draft and draft.roles.expected else "share a fold, and "
    inquiry.tell(f"{seen} Copies {folds}count once in intervals.")
    origin = table.origin._replace(copies=count)
    return table._replace(origin=origin, groups=_joined(groups, original), unmerged_groups=groups)


def _joined(groups: Column | None, original: Ints) -> Column:
    """Return the groups, merged wherever one has a copy of another's row."""
    if groups is None:
        distinct, codes = np.unique(original, return_inverse=True)
        return Column(Attribute("copies", tuple(map(str, distinct + 1))), codes)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    labels = groups.attribute.labels
    size, linked = len(labels or ()), ~groups.missing & ~groups.missing[original]
    ends = groups.values[linked], groups.values[original][linked]
    links = coo_array((np.ones(len(ends[0]), bool), ends), shape=(size, size))
    part = connected_components(links, directed=False)[1]
    leader = np.unique(part, return_index=True)[1][part]
    return Column(groups.attribute, np.append(leader, MISSING)[groups.values])
