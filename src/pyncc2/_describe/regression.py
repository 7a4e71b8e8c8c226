"""A regression's intercept and coefficients, in the data's own units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._describe.points import PER_NAT, Scorecard


class Coefficient(NamedTuple):
    """What a value adds to the log odds of each class against the reference class."""

    feature: str
    value: str
    """A label, the name of a gap that is a value, or a number's unit, such as ``"per 1"``."""
    against: str | None
    log_odds: Floats
    per_deviation: Floats | None = None
    """For a number, the log odds for one standard deviation."""

    @property
    def odds_ratio(self) -> Floats:
        """By class. It is infinite if the unit is far too large for the feature."""
        with np.errstate(over="ignore"):
            return np.exp(self.log_odds)


class Regression(NamedTuple):
    """A penalised regression, as papers give one."""

    reference: int
    """The class that the others' odds are against."""
    intercept: Floats
    """By class, the log odds where each number is 0 and each label is its feature's reference."""
    coefficients: Sequence[Coefficient]
    gaps: dict[str, Floats]
    """By feature and class, what a row that lacks the feature gets in place of its coefficients."""


def regression_of(card: Scorecard, positive: int | None) -> Regression:
    """Move each number's origin to 0, and set each label against the first that has rows."""
    start = card.scale.start
    reference = next(c for c in np.flatnonzero(np.isfinite(start)).tolist() if c != positive)

    def log_odds(points: Floats) -> Floats:
        return (points - points[..., [reference]]) / PER_NAT

    intercept, coefficients, gaps = log_odds(start), [], {}
    for term in card.curves:
        (axis,), table = term.axes, log_odds(term.points)
        first = int((axis.rows > 0).argmax())
        origin, against = table[first], axis.values[first]
        if term.per_unit is not None:
            per_deviation = log_odds(term.per_unit)
            origin, against = origin - per_deviation * (term.centre / term.unit), "its mean"
            unit, step = ("per 1%", 0.01) if axis.in_percent else (f"per 1 {axis.unit}".strip(), 1)
            with np.errstate(over="ignore"):
                per_step = per_deviation / term.unit * step
            coefficients.append(Coefficient(axis.name, unit, None, per_step, per_deviation))
        coefficients += [
            Coefficient(axis.name, value, against, table[band] - table[first])
            for band, value in enumerate(axis.values)
            if band != first or axis.values == [against]  # a lone label keeps a line, for its gap
        ]
        gaps[axis.name] = (table[-1] if axis.bands.gap_is_value else 0) - origin
        intercept = intercept + origin
    return Regression(reference, intercept, coefficients, gaps)
