"""Parsing whole columns of plain decimals at once, each to the very number that ``float`` gives.

``float`` and ``numpy.loadtxt`` take several times as long, most of all on 17 digits.
"""

import contextlib

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._io.words import Words

_EXACT_POWERS = np.array([float(10**power) for power in range(23)])
_EXACT_WHOLE = 2**53
_U = np.uint64
_ZEROS = _U(int.from_bytes(b"0" * 8))


def parse_decimals(
    cells: Words, first: Values, second: Values, mark: str, *, n_rows: int, examples: bool
) -> Floats:
    """Return the numbers in some columns' cells, columns by rows, with NaN for those left as text.

    ``first`` and ``second`` are each cell's first two bytes. A cell stays text if it is no plain
    number or has leading zeros. With ``examples``, so do one or two that show how their column
    uses the mark.
    """
    negative = first == ord("-")
    length = cells.length - negative
    whole, decimals, has_mark, is_plain = _digits(cells, length, mark)
    numbers, is_exact = _quotients(whole, _EXACT_POWERS.take(decimals, mode="clip"))
    if negative.any():
        numbers *= 1 - 2 * negative.view(np.int8)

    zero_led = (first == ord("0")) & (second - np.uint8(ord("0")) < 10)
    done = is_plain & is_exact & (decimals < len(_EXACT_POWERS)) & ~zero_led
    if not done.all():
        rest = np.flatnonzero(~done)
        numbers[rest] = np.nan
        rest = rest[(cells.length[rest] > 2) & ~zero_led[rest] & (first[rest] <= ord("9"))]
        if len(rest):
            numbers[rest] = _slowly(cells.take(rest).cells(), mark.encode())

    columns = numbers.reshape(-1, n_rows)
    if examples and has_mark.any():
        # In 1.234 the mark might group thousands. In 1.5, 0.234 and 1234.567 it can't.
        proves = decimals != 3
        if not (proves & has_mark & done).reshape(columns.shape).any(axis=1).all():
            leading = np.where(negative, second, first)
            proves |= (leading == ord("0")) | (length < 5) | (length > 7)
        _leave_best(columns, (has_mark & done) * (proves.view(np.uint8) + np.uint8(1)))
        if (others := has_mark & ~done).any():
            _leave_best(columns, others & ~np.isnan(numbers))
    return columns


def _leave_best(columns: Floats, merit: Values) -> None:
    """Blank each column's first cell of the highest merit, if it has any."""
    merit = merit.reshape(columns.shape)
    best, every = merit.argmax(axis=1), np.arange(len(columns))
    found = merit[every, best] > 0
    columns[every[found], best[found]] = np.nan


def _digits(cells: Words, length: Ints, mark: str) -> tuple[Ints, Ints, Bools, Bools]:
    """Read the last ``length`` bytes of each cell, eight at a time.

    Return the digits as one number, how many follow the mark, whether there is a mark, and
    whether the cell is just digits and one mark at most, and fits in 63 bits.
    """
    digits = (cells.words ^ _ZEROS) & cells.last(length)  # each byte is its digit
    is_mark = (digits.view(np.uint8) == ord(mark) ^ ord("0")).view("<u8")
    is_other = (digits.view(np.uint8) > 9).view("<u8")
    marked = is_mark != 0
    before = is_mark - marked  # the bits of the bytes before the mark
    faults = (is_other ^ is_mark) | (is_mark & before)
    digits &= ~(is_other * _U(255))
    digits += (digits & before) * _U(255)  # which move up by one, into its place
    # Neighbouring digits are joined in twos, fours and eights, by one product each.
    digits = ((digits * _U(10 << 8 | 1)) >> _U(8)) & _U(0x00FF00FF00FF00FF)
    digits = ((digits * _U(100 << 16 | 1)) >> _U(16)) & _U(0x0000FFFF0000FFFF)
    values = ((digits * _U(10_000 << 32 | 1)) >> _U(32)).view(np.int64)
    after = ((is_mark * _U(0x0706050403020100)) >> _U(56)).view(np.int64)

    whole, decimals, has_mark, is_plain = values[0], after[0], marked[0], faults[0] == 0
    for word in range(1, len(values)):
        is_plain &= (faults[word] == 0) & ~(has_mark & marked[word]) & (whole < 9 * 10**10)
        whole = whole * np.where(marked[word], 10**7, 10**8) + values[word]
        decimals = decimals + after[word] + has_mark * np.uint8(8)
        has_mark = has_mark | marked[word]
    is_plain &= length > has_mark
    return whole * is_plain, decimals, has_mark, is_plain


def _quotients(whole: Ints, power: Floats) -> tuple[Floats, Bools]:
    """Divide by exact powers of ten, and mark the quotients that are surely rounded right.

    Up to 2**53 both sides are exact, so one division rounds right. Beyond, the quotient is
    corrected by its exact remainder (Dekker 1971), and is sure unless it is all but a tie.
    """
    high = whole.astype(float)
    quotient = high / power
    if whole.max() <= _EXACT_WHOLE:
        return quotient, np.ones(len(whole), bool)
    (a, a_low), (b, b_low) = _halves(quotient), _halves(power)
    product = quotient * power
    error = (a * b - product) + a * b_low + a_low * b + a_low * b_low
    correction = ((high - product) - error + (whole - high.astype(np.int64))) / power
    below, above = quotient + correction * (1 - 1e-9), quotient + correction * (1 + 1e-9)
    return below, below == above


def _halves(numbers: Floats) -> tuple[Floats, Floats]:
    """Split numbers into two parts of 26 bits, whose products are exact."""
    scaled = numbers * (2**27 + 1)
    high = scaled - (scaled - numbers)
    return high, numbers - high


def _slowly(cells: list[bytes], mark: bytes) -> Floats:
    """Hand ``float`` the cells with an exponent or very many digits."""
    numbers = np.full(len(cells), np.nan)
    fit = [i for i, cell in enumerate(cells) if not cell.translate(None, b"0123456789+-eE" + mark)]
    with contextlib.suppress(ValueError):  # such as dates, which stay text
        numbers[fit] = [float(cells[i].replace(mark, b".")) for i in fit]
    return np.where(np.isinf(numbers), np.nan, numbers)
