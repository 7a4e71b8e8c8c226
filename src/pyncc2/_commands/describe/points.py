"""An additive model as points, or as a regression's coefficients, in the data's own units.

A row's total for a class is the start plus the points of its terms. The class's posterior is
proportional to 2 ** (total / DOUBLING).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._learning.classifiers.additive import AdditiveModel, Slope, Term, TermAxis
from pyncc2._learning.classifiers.answer import by_weight
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.maths.evidence.model import DOUBLING, POINT
from pyncc2._learning.model import FittedModel
from pyncc2._learning.range_names import band_names

_PER_NAT = 1 / POINT
"""The points for 1 of natural log odds."""


class PointScale(NamedTuple):
    """What turns the sum of a row's points into its posteriors and its answer."""

    start: Floats
    """By class."""
    base: Floats
    """The posteriors of a row that has only the start."""
    cost: Floats
    """By class: the points that its cost adds for the answer, and not for the posterior."""
    positive: int | None
    """Of two classes, the one that has all the points. None if there are more."""

    @classmethod
    def of(cls, log_base: Floats, log_cost: Floats | None, positive: int | None) -> "PointScale":
        """Return the scale of a model whose log scores start from ``log_base``."""
        cost = np.zeros(len(log_base)) if log_cost is None else in_points(log_cost, positive)
        pointed = positive if len(log_base) == 2 else None
        return cls(in_points(log_base, positive), posteriors(log_base), cost, pointed)

    @property
    def threshold(self) -> float:
        """Of two classes, the posterior above which the positive one is the answer."""
        return float(1 / (1 + 2 ** (self.cost.sum() / DOUBLING)))

    @property
    def turn(self) -> float:
        """The sum of a row's points at the threshold."""
        return float(-self.cost.sum() - self.start.sum())

    def totals(self, chances: Floats) -> Floats:
        """Return the sums of a row's points at which the positive class has these posteriors."""
        totals: Floats = DOUBLING * np.log2(chances / (1 - chances)) - self.start.sum()
        return totals


class NamedAxis(NamedTuple):
    """One feature's bands in a term."""

    name: str
    heading: str
    """What stands over its bare values. In a report that includes a codebook's unit."""
    values: Sequence[str]
    bands: TermAxis
    unit: str
    in_percent: bool
    """Whether its numbers were written with % signs, and are held as fractions."""

    @property
    def rows(self) -> Ints:
        """The training rows in each band, or zeros if the model doesn't know them."""
        return np.zeros(len(self.values), np.intp) if self.bands.rows is None else self.bands.rows


class PointsTerm(NamedTuple):
    """The points of one feature, or of a few together."""

    axes: tuple[NamedAxis, ...]
    importance: float
    """The points by which it moves a training row, on average."""
    points: Floats
    """An axis for each feature, and then the classes."""
    line: Slope | None
    """The further points of a number that acts as a straight line."""
    tempering: float
    """A row's points are divided by sqrt(1 + the total tempering of the terms that it lacks)."""

    @property
    def slope(self) -> Floats | None:
        """By class, the points for a rise of 1 in the value. Tiny values can make it infinite."""
        with np.errstate(over="ignore"):
            return None if self.line is None else self.line.per_unit / self.line.unit

    @property
    def name(self) -> str:
        """Its features' names."""
        return " with ".join(axis.name for axis in self.axes)


class Scorecard(NamedTuple):
    """One classifier in points."""

    title: str
    scale: PointScale
    features: Mapping[str, float]
    """Those in use, each with its importance, in the order in which the model leans on them."""
    curves: Sequence[PointsTerm]
    """The terms of one feature each, in the same order."""
    joint: Sequence[PointsTerm]
    """The terms of several features, with the most important first."""

    @property
    def terms(self) -> list[PointsTerm]:
        """All its terms."""
        return [*self.curves, *self.joint]


def in_points(log_scores: Floats, positive: int | None) -> Floats:
    """Turn log scores, with the classes last, into points.

    Of two classes the one that is not positive has 0. With more, the mean over the classes is 0.
    """
    if positive is not None and log_scores.shape[-1] == 2:
        zero = log_scores[..., [1 - positive]]
    else:
        zero = log_scores.mean(axis=-1, keepdims=True, where=np.isfinite(log_scores))
    points: Floats = (log_scores - zero) * _PER_NAT
    return points


def scorecard_of(
    title: str, additive_model: AdditiveModel, fitted: FittedModel, positive: int | None
) -> Scorecard:
    """Put a model in points, with only the bands that values can fall in and that differ."""
    names = fitted.schema.names
    weights = additive_model.reliance(len(names))
    ranked = by_weight(weights)
    terms = {term.features: _in_points(term, fitted, positive) for term in additive_model.terms}
    joint = [term for features, term in terms.items() if len(features) > 1]
    return Scorecard(
        title=title,
        scale=PointScale.of(additive_model.base, fitted.assumptions.log_cost, positive),
        features={names[j]: float(weights[j]) * _PER_NAT for j in ranked},
        curves=[terms[j,] for j in ranked if (j,) in terms],
        joint=sorted(joint, key=lambda term: -term.importance),
    )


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
        return (points - points[..., [reference]]) / _PER_NAT

    intercept, coefficients, gaps = log_odds(start), [], {}
    for term in card.curves:
        (axis,), table = term.axes, log_odds(term.points)
        first = int((axis.rows > 0).argmax())
        origin, against = table[first], axis.values[first]
        if line := term.line:
            per_deviation = log_odds(line.per_unit)
            origin, against = origin - per_deviation * (line.centre / line.unit), "its mean"
            unit, step = ("per 1%", 0.01) if axis.in_percent else (f"per 1 {axis.unit}".strip(), 1)
            with np.errstate(over="ignore"):
                per_step = per_deviation / line.unit * step
            coefficients.append(Coefficient(axis.name, unit, None, per_step, per_deviation))
        coefficients += [
            Coefficient(axis.name, value, against, table[band] - table[first])
            for band, value in enumerate(axis.values)
            if band != first or axis.values == [against]  # a lone label keeps a line, for its gap
        ]
        gaps[axis.name] = (table[-1] if axis.bands.gap_is_value else 0) - origin
        intercept = intercept + origin
    return Regression(reference, intercept, coefficients, gaps)


def _in_points(term: Term, fitted: FittedModel, positive: int | None) -> PointsTerm:
    shown = term.reachable().merged()
    axes = tuple(_named(bands, fitted) for bands in shown.axes)
    line = term.slope and term.slope._replace(per_unit=in_points(term.slope.per_unit, positive))
    points = in_points(shown.table, positive)
    return PointsTerm(axes, term.reach * _PER_NAT, points, line, term.tempering)


def _named(bands: TermAxis, fitted: FittedModel) -> NamedAxis:
    name, rows = fitted.schema.features[bands.feature].name, bands.rows
    if rows is None and (bands.cuts is None or not len(bands.cuts)):
        gaps, *counts = fitted.counted.tables[bands.feature].sum(axis=1).tolist()
        counts = counts if bands.cuts is None else [sum(counts)]
        rows = np.array([*counts, gaps] if bands.gap_is_value else counts)
    unit = fitted.schema.origin.unit_of(name)
    return NamedAxis(
        name=name,
        heading=name,
        values=band_names(bands, fitted.schema),
        bands=bands._replace(rows=rows),
        unit=unit,
        in_percent=unit == "%",
    )
