"""Bins and cells in the data's own units."""

import decimal
import itertools

from pyncc2._arrays import Floats

_LEAST_DIGITS = 4
_MOST_DIGITS = 17


def bin_names(cuts: Floats, *, in_percent: bool) -> list[str]:
    """Name the discretizer's bins.

    >>> import numpy as np
    >>> bin_names(np.array([0.025, 0.4]), in_percent=True)
    ['up to 2.5%', 'above 2.5% and up to 40%', 'above 40%']
    """
    ends = _written(cuts, 12, decimal.ROUND_HALF_EVEN, in_percent)
    return _ranges(ends, "up to {}", "above {} and up to {}", "above {}")


def cell_names(edges: Floats, *, in_percent: bool) -> list[str]:
    """Name the evidence classifier's cells.

    Edges are rounded up, so a value with no more digits than they show is in the cell named.

    >>> import numpy as np
    >>> cell_names(np.array([1.99, 2.00001]), in_percent=False)
    ['below 1.99', 'from 1.99, below 2.001', 'from 2.001']
    """
    ends = _written(edges, _LEAST_DIGITS, decimal.ROUND_CEILING, in_percent)
    return _ranges(ends, "below {}", "from {}, below {}", "from {}")


def _ranges(ends: list[str], first: str, middle: str, last: str) -> list[str]:
    if not ends:
        return ["any number"]
    between = itertools.starmap(middle.format, itertools.pairwise(ends))
    return [first.format(ends[0]), *between, last.format(ends[-1])]


def _written(numbers: Floats, least_digits: int, rounding: str, in_percent: bool) -> list[str]:
    """Write numbers with as many digits as keep them apart."""
    exact = [decimal.Decimal(repr(number)) for number in numbers.tolist()]
    for digits in range(least_digits, _MOST_DIGITS + 1):
        rounded = list(map(decimal.Context(digits, rounding).normalize, exact))
        if len(set(rounded)) == len(set(exact)):
            break
    style = "%" if in_percent else "f"
    return [format(own, style if abs(own.adjusted()) < 15 else "e") for own in rounded]
