"""The check for rows that are copies of others, and not merely equal by chance.

Two rows are neighbours if they differ in just one feature. Where chance makes equal rows, it makes
still more neighbours. So a repeated row counts as a copy only if it has no neighbour.

Rows are compared by a 64-bit fingerprint, which is the sum of one hash for each cell. Subtracting
a column's hashes gives the fingerprints without that column.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values, distinct_values
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.table import Attribute, Column, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import plural, show

_Fingerprints = NDArray[np.uint64]

# A class has copies worth acting on if they are so many, and this share of its rows.
_FEWEST_COPIES = 3
_COPIED_SHARE = 0.02
_COPIED_SHARE_IN_ARFF = 0.2  # higher, because the result is then a note or a stop
# They must also be so many times the number of equal rows that chance would give.
_TIMES_CHANCE = 5
# A run on ARFF stops only if the repeats are one of these shares.
_STOPS_ARFF_OF_ALL = 0.05
_STOPS_ARFF_OF_A_CLASS = 0.5

_FEWEST_DISTINCT_ROWS = 16  # fewer are too few to tell copies from chance
_COMBINATIONS_PER_ROW = 10  # with fewer possible rows for each actual one, equal rows are natural

OFTEN_EQUAL = 0.04  # a column is a measurement if two of its cells are equal with a lower chance
_FEWEST_MEASUREMENTS = 4  # one that copies may differ in, and three that they still agree in


def copies(
    log: CheckLog, table: TypedTable, builder: TableBuilder | None = None
) -> TypedTable | None:
    """Group the copies of a row, so that they share a fold and count once in intervals.

    In ARFF, ask about them instead, if there are enough to flatter the figures.
    """
    rows = np.flatnonzero(table.labels != MISSING)
    if log.is_kept(None) or not table.features or not len(rows):
        return None
    is_whole = len(rows) == len(table.lines)
    columns = [
        c.values if is_whole else c.values[rows] for c in (*table.features, table.target) if c
    ]
    least = _COPIED_SHARE_IN_ARFF if log.declared else _COPIED_SHARE
    for spared, kept, prints in _views(columns, table.schema.names):
        if _has_copies(kept, prints, least):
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
    if log.declared and not are_enough_to_stop(table.labels[later], table.labels[rows]):
        log.note(f"{seen} They are taken as separate cases.")
        return None
    is_testing = builder is not None and builder.request.like is not None
    if log.declared and is_testing:
        log.tell(f"{seen} The intervals count each, and so are too narrow.")
        return None
    if log.declared:
        log.ask(
            None,
            f"{seen} Copies in different folds flatter every figure. Remove them, or save the "
            "table as CSV, whose copies are kept together.",
            (Flag("--as-is", True), "if they are separate cases"),
            flatters=True,
        )
        return None
    folds = "" if is_testing else "share a fold, and "
    log.tell(f"{seen} Copies {folds}count once in intervals.")
    origin = table.origin._replace(copies=count)
    return table._replace(origin=origin, groups=_joined(groups, original), unmerged_groups=groups)


def fingerprints(columns: Sequence[Values]) -> _Fingerprints:
    """Return a number for each row, which is the same for equal rows."""
    prints = np.zeros(len(columns[0]), np.uint64)
    for j, values in enumerate(columns):
        prints += _hashes(values, j)
    return prints


def lack_neighbours(columns: Sequence[Values], prints: _Fingerprints, asked: Ints) -> Bools:
    """Tell which of the rows ``asked`` have no neighbour.

    The rows of ``columns`` are distinct, ``prints`` has their fingerprints, and the last column is
    the class. Rows that differ only in a measurement don't count as neighbours.
    """
    alone = np.ones(len(asked), bool)
    for j, values in enumerate(columns[:-1]):
        if _is_measured(values):
            continue
        rest = prints - _hashes(values, j)
        ordered = np.sort(rest)
        if len(shared := ordered[1:][ordered[1:] == ordered[:-1]]):
            alone &= shared.take(shared.searchsorted(rest[asked]), mode="clip") != rest[asked]
    return alone


def expected_duplicates(columns: Sequence[Values]) -> Floats:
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


def allow_many_combinations(columns: Sequence[Values], n_rows: int) -> bool:
    """Tell whether the features' values allow far more combinations than there are rows.

    If not, equal rows are natural, as in a contingency table that is written out row by row.
    """
    log_combinations = sum(math.log(len(distinct_values(values))) for values in columns[:-1])
    is_enough = len(columns[-1]) >= _FEWEST_DISTINCT_ROWS
    return is_enough and log_combinations > math.log(_COMBINATIONS_PER_ROW * n_rows)


def are_enough_to_stop(repeated: Ints, labels: Ints) -> bool:
    """Tell whether enough rows are repeats to stop a run on ARFF.

    ``repeated`` has the classes of the repeats, and ``labels`` those of all the rows.
    """
    sizes = np.bincount(labels)
    shares = np.bincount(repeated, minlength=len(sizes)) / np.maximum(sizes, 1)
    is_much_of_all = len(repeated) / len(labels) >= _STOPS_ARFF_OF_ALL
    return is_much_of_all or bool(shares.max() >= _STOPS_ARFF_OF_A_CLASS)


def equal_pairs(values: Values) -> int:
    """Count the pairs of equal values."""
    counts = np.unique(values, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def _hashes(values: Values, j: int) -> _Fingerprints:
    """Return a hash of each cell of column j. The constants are those of SplitMix64."""
    # One pattern of bits for all gaps, and one for both zeros.
    bits: _Fingerprints = np.fmin(values + 0.0, np.inf).astype(float, copy=False).view(np.uint64)
    bits += np.uint64(0x9E3779B97F4A7C15 * (j + 1) % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def _is_measured(values: Values) -> bool:
    """Tell whether two of a column's values are hardly ever equal by chance."""
    return 2 * equal_pairs(values) < OFTEN_EQUAL * len(values) ** 2


def _has_copies(columns: Sequence[Values], prints: _Fingerprints, least: float) -> bool:
    """Tell whether, in some class, at least the share ``least`` of the rows are copies."""
    distinct, first, counts = np.unique(prints, return_index=True, return_counts=True)
    labels = columns[-1][first].astype(np.intp)
    sizes = np.maximum(np.bincount(labels, counts), 1)

    def by_class(rows: Ints, amounts: Values) -> Floats:
        return np.bincount(labels[rows], amounts, len(sizes)).astype(float)

    repeated = np.flatnonzero(counts > 1)
    extra = by_class(repeated, counts[repeated] - 1)
    if not (is_much := (extra >= _FEWEST_COPIES) & (extra >= least * sizes)).any():
        return False
    for label in np.flatnonzero(is_much):
        times = counts[labels == label]
        if len(times) >= _FEWEST_DISTINCT_ROWS and np.gcd.reduce(times) > 1:
            return True  # every row occurs twice, say, as when a table is pasted below itself

    once = [values[first] for values in columns]
    alone = repeated[lack_neighbours(once, distinct, repeated)]
    copied = by_class(alone, counts[alone] - 1)
    is_much &= (copied >= _FEWEST_COPIES) & (copied >= np.maximum(least * sizes, extra / 2))
    if not is_much.any() or not allow_many_combinations(once, len(prints)):
        return False
    luck = by_class(np.arange(len(first)), np.minimum(expected_duplicates(once), 1))
    margin = 1 + math.log2(len(sizes))  # with more classes, luck has more chances
    return bool((is_much & (copied > _TIMES_CHANCE * luck + margin)).any())


def _views(
    columns: Sequence[Values], names: Sequence[str]
) -> Iterator[tuple[int | None, Sequence[Values], _Fingerprints]]:
    """Yield the sets of columns to search for copies: the one omitted, the rest, and fingerprints.

    All the columns come first. Then the measurement that hides most repeats is omitted, because
    copies may differ in a number that was added later, such as a random one to shuffle by.
    """
    whole = fingerprints(columns)
    yield None, columns, whole
    measured = [j for j, values in enumerate(columns[:-1]) if _is_measured(values)]
    if len(measured) < _FEWEST_MEASUREMENTS:
        return
    n_repeats, _, j = max((_repeats(whole - _hashes(columns[j], j)), names[j], j) for j in measured)
    if n_repeats >= _repeats(whole) + _FEWEST_COPIES:
        rest = [*columns[:j], *columns[j + 1 :]]
        yield j, rest, fingerprints(rest)


def _repeats(prints: _Fingerprints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(prints)) == 0))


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
