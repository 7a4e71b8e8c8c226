"""What ``describe`` finds.

Both models are given in *points*, by class. A row's total is the start plus the points of its
values, and a gap adds none. A class's posterior is proportional to 2 ** (total / DOUBLING).
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._jobs.run import Run

DOUBLING = 10
"""The points that double the odds."""
PER_NAT = DOUBLING / math.log(2)
"""The points for 1 of natural log odds."""
GAP = "(missing)"
"""The name of a gap that is a value of its own."""


class Feature(NamedTuple):
    """A feature that NBC uses. Each array has a row for each value or bin."""

    name: str
    importance: float
    """The share of the class's entropy that it removes alone, with each row or group left out."""
    values: Sequence[str]
    cuts: Floats | None
    gap_is_value: bool
    """If so, the gap is the first value."""
    counts: Ints
    points: Floats
    of_class: Ints
    """The class whose odds against the rest each ratio multiplies."""
    ratio: Floats
    low: Floats
    high: Floats

    @property
    def strongest(self) -> int:
        """The value that does most for its class: its rows there, times its log ratio."""
        rows = self.counts[np.arange(len(self.counts)), self.of_class]
        return int(np.where(rows > 0, rows * np.log(self.ratio), -np.inf).argmax())


class Gaps(NamedTuple):
    """A feature's missing values."""

    name: str
    counts: Ints
    """By class."""
    p: float | None
    """For equal shares in all classes, corrected for the number of tests. None if not tested."""
    predicts: bool
    of_class: int
    """The class that differs most clearly from the rest."""
    share: float
    """Of that class's rows."""
    share_of_rest: float
    treated: str
    """``"MAR"``, ``"value"``, ``"non-MAR"``, or non-MAR in one stage only."""


class Axis(NamedTuple):
    """One feature's cells in a term of the evidence classifier."""

    name: str
    values: Sequence[str]
    edges: Floats | None
    """Cell k holds edges[k - 1] <= value < edges[k]. None if the feature is nominal."""
    gap_is_value: bool
    """If so, the gap is the last cell."""
    rows: Ints
    in_percent: bool


class Term(NamedTuple):
    """A curve, a pair or a triple of the evidence classifier."""

    axes: tuple[Axis, ...]
    importance: float
    """The points by which it moves a mean training row."""
    points: Floats
    """An axis for each feature, and then the classes."""

    @property
    def name(self) -> str:
        """Its features' names."""
        return " with ".join(axis.name for axis in self.axes)


class Scale(NamedTuple):
    """From a row's points to its answer."""

    start: Floats
    """By class."""
    base: Floats
    """The posteriors of a row that has only the start."""
    cost: Floats
    """By class: the points that its cost adds for the answer, and not for the posterior."""
    totals: Floats
    """With two classes: sums of the positive class's points, less the start ..."""
    chances: Floats
    """... and the posterior of that class at each."""
    turn: tuple[float, float] | None
    """With two classes: the sum above which it is the answer, and the posterior there."""


class Evidence(NamedTuple):
    """The evidence classifier. Terms come by importance, and those that are all 0 are left out."""

    scale: Scale
    curves: Sequence[Term]
    joint: Sequence[Term]


class Description(NamedTuple):
    """A model, read out."""

    run: Run
    notices: tuple[str, ...]
    positive: int | None
    scale: Scale
    features: Sequence[Feature]
    """The most important first."""
    unused: Mapping[str, str]
    """Why NBC doesn't use each of the others."""
    gaps: Sequence[Gaps]
    """The features that have any, those that predict the class first."""
    evidence: Evidence | None
    cut_by_group: Sequence[str]
    """The numeric features in use that never change within a group."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels, in order."""
        return self.run.schema.classes

    @property
    def has_intervals(self) -> bool:
        """False for a model of grouped rows, which doesn't hold the groups."""
        return not (self.run.stored and self.run.schema.origin.options.group)


def gap_name(values: Sequence[str]) -> str:
    """Name a gap that is a value, apart from the feature's other values.

    >>> gap_name(["a"]), gap_name(["(missing)"])
    ('(missing)', '((missing))')
    """
    name = GAP
    while name in values:
        name = f"({name})"
    return name


def in_points(log_scores: Floats, positive: int | None) -> Floats:
    """Turn log scores, with the classes last, into points.

    Of two classes the one that is not positive has 0. With more, the mean over the classes is 0.
    """
    if positive is not None and log_scores.shape[-1] == 2:
        zero = log_scores[..., [1 - positive]]
    else:
        zero = log_scores.mean(axis=-1, keepdims=True, where=np.isfinite(log_scores))
    points: Floats = (log_scores - zero) * PER_NAT
    return points
