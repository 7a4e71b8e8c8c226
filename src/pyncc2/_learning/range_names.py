"""A model's bands in the data's own units, and a value to stand for each."""

import decimal
import itertools
import math
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import Floats, Values
from pyncc2._data.table.table import Schema
from pyncc2._learning.classifiers.additive import Term, TermAxis
from pyncc2._learning.classifiers.counting import CountModel
from pyncc2._learning.model import FittedModel
from pyncc2._words import gap_name

# The significant digits with which the ends of ranges are written. More are used if two ends would
# look the same.
_LEAST_DIGITS = 6  # for an edge that was interpolated between two training values
_EXACT_DIGITS = 12  # for a cut or a round value, which is then shown without its rounding error
_MOST_DIGITS = 17  # enough to tell any two floats apart
_EXPONENT_FROM = 15  # an end this many powers of ten from 1 is written with an exponent


def band_names(axis: TermAxis, schema: Schema) -> list[str]:
    """Name each band of a term's axis."""
    feature = schema.features[axis.feature]
    in_percent = feature.name in schema.origin.percent
    if axis.cuts is None:
        names = list(feature.labels or ())
    elif axis.cut_falls_below:
        names = _bin_names(axis.cuts, in_percent=in_percent)
    else:
        digits = _EXACT_DIGITS if axis.grain else _LEAST_DIGITS
        names = _cell_names(axis.cuts, in_percent=in_percent, digits=digits)
    return [*names, gap_name(names)] if axis.gap_is_value else names


def values_to_try(fitted: FittedModel, j: int, terms: Sequence[Term]) -> tuple[Values, TermAxis]:
    """Return values for a feature that a row lacks, given its terms, and the bands they stand for.

    They are its labels, a number from each band that values can fall in, or for a slope the
    deciles and the extremes of the training values.
    """
    if (size := fitted.schema.features[j].size) is not None:
        return np.arange(size), TermAxis(j)
    if any(term.slope for term in terms):
        profile = fitted.profiles.get(j)
        spread = [] if profile is None else [profile.least, *profile.edges.tolist(), profile.most]
        return np.array(sorted({value for value in spread if math.isfinite(value)})), TermAxis(j)
    axes = [term.reachable().merged().axes[term.features.index(j)] for term in terms]
    cuts = np.array(sorted({cut for a in axes if a.cuts is not None for cut in a.cuts.tolist()}))
    values = np.append(cuts, np.inf) if axes[0].cut_falls_below else np.append(-np.inf, cuts)
    return values, axes[0]._replace(cuts=cuts, gap_is_value=False)


def value_names(counted: CountModel, schema: Schema, j: int) -> list[str]:
    """Name a feature's labels or bins, by the codes that go with the model's counts."""
    names = band_names(TermAxis(j, counted.cuts[j]), schema)
    return [gap_name(names), *names] if j in counted.gap_valued else names


def _bin_names(cuts: Floats, *, in_percent: bool) -> list[str]:
    """Name ranges that hold their upper end.

    >>> _bin_names(np.array([0.025, 0.4]), in_percent=True)
    ['up to 2.5%', 'above 2.5% and up to 40%', 'above 40%']
    """
    ends = _to_digits(cuts, _EXACT_DIGITS, decimal.ROUND_HALF_EVEN)
    return _ranges(ends, in_percent, "up to {}", "above {} and up to {}", "above {}")


def _cell_names(edges: Floats, *, in_percent: bool, digits: int) -> list[str]:
    """Name ranges that hold their lower end.

    Edges are rounded up, so a value with no more digits than they show is in the range named.

    >>> _cell_names(np.array([1.99, 2.0000001]), in_percent=False, digits=6)
    ['below 1.99', 'from 1.99, below 2.00001', 'from 2.00001']
    """
    ends = _to_digits(edges, digits, decimal.ROUND_CEILING)
    return _ranges(ends, in_percent, "below {}", "from {}, below {}", "from {}")


def _to_digits(numbers: Floats, least_digits: int, rounding: str) -> list[decimal.Decimal]:
    """Round numbers to as many digits as keep them apart."""
    exact = [decimal.Decimal(repr(number)) for number in numbers.tolist()]
    for digits in range(least_digits, _MOST_DIGITS + 1):
        rounded = list(map(decimal.Context(digits, rounding).normalize, exact))
        if len(set(rounded)) == len(set(exact)):
            break
    return rounded


def _ranges(
    ends: list[decimal.Decimal], in_percent: bool, first: str, middle: str, last: str
) -> list[str]:
    if not ends:
        return ["any number"]
    style = "%" if in_percent else "f"
    written = [format(end, style if abs(end.adjusted()) < _EXPONENT_FROM else "e") for end in ends]
    between = itertools.starmap(middle.format, itertools.pairwise(written))
    return [first.format(written[0]), *between, last.format(written[-1])]
