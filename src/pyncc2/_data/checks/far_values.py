"""The check for values that lie far from the rest of their column: codes, slips and other units."""

import itertools
import math
import re
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, distinct_values
from pyncc2._data.checks.columns import ROWS_TO_JUDGE_BY, is_code
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.spelling import NameMatcher, number_label, parse_number, sort_labels
from pyncc2._data.table.table import Column, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import joined, listing, plural, show

_LIMIT = re.compile(r"[<>≤≥⩽⩾＜＞]|\d ?\+")  # a cell such as >500 or 80+ is neither slip nor code
_FEW_VALUES = 3  # so many far values may be codes or slips; more are taken for another unit
_FEW_COLUMNS = 3  # a code in more columns is suggested once for the whole table
_LEAST_STEPS = 3  # a gap is at least so many median steps between values; for a code, steps of 1

# A cluster is judged by the "reach" of the other values: from their middle one to the nearest.
_FEWEST_VALUES = 8  # fewer distinct values are grades or counts, and show no reach
_LEAST_FACTOR = 2  # the values on the two sides of a gap differ by more than this factor
_LEAST_REACHES = 0.5  # the gap is at least so many reaches
_LUCK = 0.01  # a long tail would give so wide a gap in at most this share of tables
_MANY_ROWS = 1000  # among more, a single slip hardly changes a result
_PER_CENTS = 25  # if the others go above this, a few values up to 100 may be high per cents
_NEAR_ZERO = 0.25  # of the lower quartile; beside a smaller value, 0 may be real
_MOST_ZEROS = 1 / 3  # of the rows; more zeros mean "none", as with a dose

# A code needs only a gap of so many times the range of the other values.
_RANGES_ABOVE = 0.5  # for a recurring code such as 99
_RANGES_ABOVE_ONCE = 2.5  # for one that occurs once, and so may be an outlier
_RANGES_IF_PLAUSIBLE = 1  # for a recurring 9, and for a negative code among negative values
_ONE_DIGIT = 9  # a code up to this size is often a real count or grade
_SURE_CODE = 99  # a lower one, such as 97, may be a per cent
_SHORT_SCALE = 10  # unless no other value is above this


class _Tally(NamedTuple):
    """A column's distinct values in order, and the rows with each."""

    values: Floats
    rows: Ints

    def part(self, start: int, stop: int | None = None) -> "_Tally":
        return _Tally(self.values[start:stop], self.rows[start:stop])

    def mirrored(self) -> "_Tally":
        return _Tally(-self.values[::-1], self.rows[::-1])

    def logarithms(self) -> "_Tally":
        return _Tally(np.log(self.values), self.rows)

    def gaps(self) -> list[int]:
        """Return the places of the positive values that are well above the one before them."""
        lower, upper = self.values[:-1], self.values[1:]
        if not (jumps := (upper > 0) & (upper / _LEAST_FACTOR > lower)).any():
            return []
        steps = upper / 2 - lower / 2  # halved, so that they can't overflow
        usual = np.sort(steps)[len(steps) // 2]
        places: list[int] = (np.flatnonzero(jumps & (steps / _LEAST_STEPS >= usual)) + 1).tolist()
        return places


def far_values(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """Ask about values far from the others: -99, a pressure of 0, an age of 300 or a second unit.

    In ARFF only codes are looked for. Columns with the same few far values share a question.
    """
    real = set(map(parse_number, log.options.not_missing))
    numeric = [column for column in table.features if column.attribute.labels is None]
    places = {name: j for j, name in enumerate(builder.names)}
    shared: dict[tuple[tuple[str, ...], bool, bool], list[tuple[Column, Ints]]] = {}
    for column in numeric:
        name = column.attribute.name
        ends = _far_ends(column.values, len(numeric), only_codes=log.declared)
        far = [value for value in ends if value not in real]
        # How far a value lies can't be told while the column's unit is in question.
        if not far or (table.origin.unit_of(name) and log.has_asked(name)):
            continue
        rows = np.flatnonzero(np.isin(column.values, far))
        given = builder.given(places[name])
        rows = rows[[not _LIMIT.search(cell) for cell in given[rows]]]
        if not (far := distinct_values(column.values[rows]).tolist()):
            continue
        if len(far) > _FEW_VALUES and not all(map(is_code, far)):
            _ask_about_units(log, table, column, rows, places[name] in builder.roles.features)
            continue
        # A cell such as 999% is named as it is written, so that --missing finds it.
        tokens = tuple(sort_labels(set(map(_token, given[rows]))))
        if not NameMatcher(log.options.not_missing).places(tokens):
            key = tokens, log.is_kept(name), log.is_answered(name)
            shared.setdefault(key, []).append((column, rows))
    for (tokens, *_), found in shared.items():
        _ask_about_codes(log, table, tokens, found)


def _token(cell: str) -> str:
    number = parse_number(cell)
    return cell.strip() if number is None else number_label(number)


def _ask_about_codes(
    log: CheckLog, table: TypedTable, tokens: tuple[str, ...], found: list[tuple[Column, Ints]]
) -> None:
    names = [column.attribute.name for column, _ in found]
    codes = [parse_number(token) or 0.0 for token in tokens]
    # A token without a name would also reach the columns in which it is a real value.
    is_everywhere = (
        len(names) > _FEW_COLUMNS
        and all(abs(code) > _ONE_DIGIT for code in codes)
        and len(names) == sum(bool(np.isin(c.values, codes).any()) for c in table.features)
    )
    missing = [*tokens] if is_everywhere else [f"{n}={t}" for n in names for t in tokens]
    # To keep a column would also undo what other checks did to it.
    by_value = is_everywhere or any(map(log.has_changed, names))
    n_rows = len(distinct_values(np.concatenate([rows for _, rows in found])))
    log.ask(
        names,
        f"{table.place(found[0][1][0], names[0])}: {listing(names)} "
        f"{'have' if names[1:] else 'has'} {joined(tokens, 'or')} in {plural(n_rows, 'row')}, far "
        "from the other values.",
        (Flag("--missing", missing), "if that is a slip or a code for no value"),
        (Flag("--not-missing", [*tokens]) if by_value else Flag("--keep", names), "if it is real"),
    )


def _ask_about_units(
    log: CheckLog, table: TypedTable, column: Column, rows: Ints, is_feature: bool
) -> None:
    name, others = column.attribute.name, np.delete(column.values, rows)
    scale = 100 if name in table.origin.percent else 1
    low, high = scale * np.nanmin(others), scale * np.nanmax(others)
    ignore = [(Flag("--ignore", name), "to do without the column")] if is_feature else []
    log.ask(
        name,
        f"{table.place(rows[0], name)}: {show(name)} has {len(rows):,} values, such as "
        f"{scale * column.values[rows[0]]:.6g}, that are far from the others, which run from "
        f"{low:.6g} to {high:.6g}. If they are in another unit, convert them in the file.",
        *ignore,
        (Flag("--keep", name), "if they are real"),
    )


def _far_ends(values: Floats, n_columns: int, *, only_codes: bool) -> list[float]:
    """Return the distinct values at either end of a column that stand apart from the rest.

    Each search counts the values at the top or the bottom, and the next goes on without them.
    """
    whole = _Tally(*np.unique(values[~np.isnan(values)], return_counts=True))
    if len(whole.values) == 2 and {0, 1} & {*whole.values}:  # a tick, and a code for none
        return [code for code in whole.values.tolist() if abs(code) > _ONE_DIGIT and is_code(code)]
    stop = len(whole.values) - _high_codes(whole.part(_codes_at_top(whole.mirrored(), sign=-1)))
    start = _low_codes(whole.part(0, stop))
    if not only_codes:
        stop -= _high_cluster(whole.part(start, stop), n_columns)
        start += _high_cluster(whole.part(start, stop).mirrored(), n_columns)
        start += _low_cluster(whole.part(start, stop), n_columns)
    return [*whole.values[:start].tolist(), *whole.values[stop:].tolist()]


def _high_cluster(tally: _Tally, n_columns: int) -> int:
    """Count the far values above zero. Their logarithms are judged, which skew doesn't stretch."""
    positive = tally.part(int(np.searchsorted(tally.values, 0, "right")))
    for below in positive.gaps():
        count, most = len(positive.values) - below, positive.values[below - 1]
        may_be_per_cent = count <= _FEW_VALUES and most > _PER_CENTS and tally.values[-1] <= 100
        if not may_be_per_cent and _stands_apart(positive.logarithms(), count, n_columns):
            return count
    return 0


def _low_cluster(tally: _Tally, n_columns: int) -> int:
    """Count the values far below a positive measurement.

    Logarithms would make any value near zero far, so they judge only what may be another unit.
    """
    values, rows = tally
    for count in reversed(tally.gaps()):
        if values[count - 1] <= 0 and rows[:count].sum() > _MOST_ZEROS * rows.sum():
            break
        if values[0] < 0 and count > _FEW_VALUES:
            continue  # the measurement has both signs
        scale = tally.logarithms() if values[0] > 0 and count > _FEW_VALUES else tally
        if _stands_apart(scale.mirrored(), count, n_columns):
            return count
        if values[count - 1] == 0 and _is_far_from_zero(tally.part(count)):
            return count
    return 0


def _stands_apart(tally: _Tally, count: int, n_columns: int) -> bool:
    """Tell whether the gap before the last so many values is too wide for the others' tail.

    In an exponential tail, the gap before the last k rows has a mean of about
    reach / (k log(1 + m / k)), where the reach spans m rows. It is x times as wide with a chance
    of about (1 + x / m) ** -m.
    """
    values, rows = tally
    last = len(values) - count - 1
    k, m = int(rows[-count:].sum()), int(rows[last // 2 : -count].sum())
    if last + 1 < _FEWEST_VALUES or 2 * k > rows.sum() or (k == 1 and rows.sum() > _MANY_ROWS):
        return False
    gap, reach = values[last + 1] - values[last], values[last] - values[last // 2]
    times_needed = m * ((n_columns / _LUCK) ** (1 / m) - 1)
    return bool(gap > reach * max(_LEAST_REACHES, times_needed / (k * math.log1p(m / k))))


def _is_far_from_zero(positive: _Tally) -> bool:
    """Tell whether the least value is above the interquartile range, and no tail leads to 0."""
    ranks = positive.rows.cumsum()
    lower, upper = positive.values[ranks.searchsorted([ranks[-1] / 4, 3 * ranks[-1] / 4])]
    is_far = positive.values[0] > max(upper - lower, _NEAR_ZERO * lower)
    return len(ranks) >= _FEWEST_VALUES and bool(is_far)


def _codes_at_top(tally: _Tally, sign: int = 1) -> int:
    """Count the codes with which a tally ends. With the sign -1, it is a mirrored one."""
    codes = itertools.takewhile(lambda top: top > 0 and is_code(sign * top), tally.values[::-1])
    return len(list(codes))


def _high_codes(tally: _Tally) -> int:
    """Count the far codes at the top. They come in families, such as 97 to 99, or 888 and 999."""
    values, rows = tally
    for count in range(1, _codes_at_top(tally) + 1):
        if not _are_enough(tally.part(0, -count)):
            break
        code, most = values[-count], values[-count - 1]
        if values[-1] < _SURE_CODE and most > _SHORT_SCALE:
            break
        if rows[-count:].sum() == 1:
            ranges = _RANGES_ABOVE_ONCE
        else:
            ranges = _RANGES_ABOVE if code > _ONE_DIGIT else _RANGES_IF_PLAUSIBLE
        if code - most >= max(_LEAST_STEPS, ranges * (most - values[0])):
            return count
    return 0


def _low_codes(tally: _Tally) -> int:
    """Count the far codes at the bottom, such as -99, or -9 to -7.

    Below a positive measurement, a code needs no gap.
    """
    values = tally.values
    for count in range(_codes_at_top(tally.mirrored(), sign=-1), 0, -1):
        if not _are_enough(tally.part(count)):
            continue
        code, least = values[count - 1], values[count]
        is_measurement = least > 0 and len(values) - count >= _FEWEST_VALUES
        ranges = _RANGES_IF_PLAUSIBLE if least < 0 else 0
        is_far = least - code >= max(_LEAST_STEPS, ranges * (values[-1] - least))
        if is_far or is_measurement:
            return count
    return 0


def _are_enough(others: _Tally) -> bool:
    return len(others.values) > 1 and others.rows.sum() >= ROWS_TO_JUDGE_BY
