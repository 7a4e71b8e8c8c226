"""Parsing a whole column of plain decimals at once, each to the very number that ``float`` gives.

``float`` and ``numpy.loadtxt`` take several times as long, most of all on 17 digits.
"""

import contextlib

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values

WIDEST_NUMBER = 32
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])
_EXACT_WHOLE = 2**53


def parse_decimals(words: Values, length: Ints, mark: str) -> Floats:
    """Return the cells' numbers, with NaN for those that stay text.

    ``words`` holds their bytes, eight to a word, words by cells. A cell stays text if it is no
    plain number, if it has leading zeros, or if it is the first to use the mark in its way: as
    nothing but a decimal mark can be used, or as 1.234 does, which might group thousands.
    """
    n_cells = words.shape[1]
    by_cell = words.view(np.uint8).reshape(-1, n_cells, 8)
    text = by_cell.transpose(0, 2, 1).reshape(-1, n_cells).copy()  # bytes by cells
    digit = text - np.uint8(ord("0"))
    is_digit, is_mark = digit < 10, text == ord(mark)
    digits, marks = _count(is_digit), _count(is_mark)
    place = (is_mark * np.arange(len(text), dtype=np.uint8)[:, None]).sum(axis=0, dtype=np.uint8)
    decimals = (length - 1 - place) * (marks == 1)
    negative = text[0] == ord("-")
    zero_led = (text[0] == ord("0")) & is_digit[1]

    whole, fits = _whole_numbers(digit * is_digit, is_digit)
    plain = (digits + marks + negative == length) & (marks < 2) & (digits > 0) & ~zero_led
    numbers, exact = _quotients(whole * fits, _EXACT_POWERS.take(decimals, mode="clip"))
    numbers *= 1 - 2 * negative.view(np.int8)
    done = plain & fits & exact & (decimals < len(_EXACT_POWERS))
    numbers[~done] = np.nan
    if len(rest := np.flatnonzero(~done & (digits > 0) & ~zero_led)):
        numbers[rest] = _slowly(text[:, rest], mark)

    leading = np.where(negative, text[1], text[0])
    may_group = (decimals == 3) & (digits > 3) & (digits < 7) & (leading != ord("0"))
    has_mark = (marks == 1) & ~np.isnan(numbers)
    for way in (has_mark & plain & may_group, has_mark & plain & ~may_group, has_mark & ~plain):
        if way.any():
            numbers[way.argmax()] = np.nan
    return numbers


def _count(marked: Bools) -> Values:
    counts: Values = marked.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts


def _whole_numbers(digit: Values, is_digit: Bools) -> tuple[Ints, Bools]:
    """Return each cell's digits as one number, and whether that fits in 63 bits.

    Neighbouring runs of digits are joined in pairs, in the narrowest type that holds them.
    """
    value, scale = digit, is_digit * np.uint8(9) + np.uint8(1)
    for kind in (np.uint8, np.uint16, np.uint32):
        value = np.multiply(value[::2], scale[1::2], dtype=kind) + value[1::2]
        scale = np.multiply(scale[::2], scale[1::2], dtype=kind)
    whole, rough = value[0].astype(np.int64), value[0].astype(float)
    for more, factor in zip(value[1:], scale[1:], strict=True):
        whole, rough = whole * factor + more, rough * factor + more
    return whole, rough < 9e18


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


def _slowly(text: Values, mark: str) -> Floats:
    """Hand ``float`` the cells with an exponent or very many digits."""
    numbers = np.full(text.shape[1], np.nan)
    allowed = np.zeros(256, bool)
    allowed[list(b"0123456789+-eE\0" + mark.encode())] = True
    fit = allowed.take(text).all(axis=0)
    cells = np.where(text == ord(mark), np.uint8(ord(".")), text).T[fit].copy()
    with contextlib.suppress(ValueError):  # such as dates, which stay text
        numbers[fit] = list(map(float, cells.view(f"S{len(text)}").ravel().tolist()))
    return np.where(np.isinf(numbers), np.nan, numbers)
