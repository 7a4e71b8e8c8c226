"""A regression's intercept and coefficients, in the data's own units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._describe.points import PER_NAT, Scorecard


class Coefficient(NamedTuple):
    """What a value adds to the log odds of each class against the reference class."""

    value: str
    """A label, the name of a gap that is a value, or a number's unit, such as ``"per 1"``."""
    against: str | None
    log_odds: Floats

    @property
    def odds_ratio(self) -> Floats:
        """By class. It is infinite if the unit is far too large for the feature."""
        with np.errstate(over="ignore"):
            return np.exp(self.log_odds)


class Predictor(NamedTuple):
    """One feature of a regression."""

    name: str
    coefficients: Sequence[Coefficient]
    gap: Floats
    """What a row that lacks the feature gets in their place, by class."""
    per_deviation: Floats | None
    """For a number, the log odds for one standard deviation."""


class Regression(NamedTuple):
    """A penalised regression, as papers give one."""

    reference: int
    """The class that the others' odds are against."""
    intercept: Floats
    """By class, the log odds where each number is 0 and each label is its feature's reference."""
    predictors: Sequence[Predictor]


def regression_of(card: Scorecard, positive: int | None) -> Regression:
    """Move each number's origin to 0, and set each label against the first that has rows."""
    start = card.scale.start
    reference = next(c for c in np.flatnonzero(np.isfinite(start)).tolist() if c != positive)

    def log_odds(points: Floats) -> Floats:
        return (points - points[..., [reference]]) / PER_NAT

    intercept, predictors = log_odds(start), []
    for term in card.curves:
        (axis,), table, per_deviation = term.axes, log_odds(term.points), None
        first = int((axis.rows > 0).argmax())
        against = axis.values[first] if term.slope is None else "its mean"
        coefficients = [
            Coefficient(value, against, table[band] - table[first])
            for band, value in enumerate(axis.values)
            if band != first
        ]
        origin = table[first]
        if term.slope is not None:
            slope = log_odds(term.slope)
            origin, per_deviation = origin - slope * term.centre, slope * term.unit
            unit, step = ("per 1%", 0.01) if axis.in_percent else ("per 1", 1)
            coefficients.insert(0, Coefficient(unit, None, slope * step))
        gap = (table[-1] if axis.bands.gap_is_value else 0) - origin
        intercept = intercept + origin
        predictors.append(Predictor(axis.name, coefficients, gap, per_deviation))
    return Regression(reference, intercept, predictors)
