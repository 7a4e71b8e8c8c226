"""Scoring answers by every metric that they allow, and summarising the scores."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.tally import Estimate, Tally

CURVE_POINTS = np.linspace(0.02, 1, 50)
"""The shares of rows kept, at which accuracy-rejection curves are given."""


class Figures(NamedTuple):
    """How one classifier did. What it can't be scored on is None."""

    indicators: dict[str, Estimate]
    class_accuracy: tuple[Estimate, ...] | None
    class_coverage: tuple[Estimate, ...] | None
    confusion: Floats
    """The mean over the runs. For sets without a label, it counts the sets of one class."""
    rejection_curve: Floats | None


def score(tally: Tally, name: str, rows: Scored, has: Set[str]) -> None:
    """Tally all that ``has`` allows: what the learner gives, and what the run adds."""
    for metric in METRICS.values():
        if metric.needs <= has:
            tally.append((name, metric.key), metric.function(rows))

    n, (label, _, sets, _) = rows.n_classes, rows.answer
    if "label" in has:
        assert label is not None
        tally.append((name, "class_accuracy"), rows.class_mean(rows.correct))
        cells = rows.truth * n + label
    else:
        assert sets is not None
        cells = (rows.truth * n + sets.argmax(axis=1))[rows.single]
    tally.add((name, "confusion"), np.bincount(cells, minlength=n * n).reshape(n, n))
    if "sets" in has:
        tally.append((name, "class_coverage"), rows.class_mean(rows.holds))
    if (name, "accuracy_rejection_area") in tally:
        for curve in rows.rejection_curves:
            kept = np.ceil(CURVE_POINTS * len(curve) - 1e-9).astype(np.intp)
            tally.add((name, "curve"), curve[kept - 1])


def figures_of(tally: Tally, name: str, runs: int, experiments: int) -> Figures:
    """Summarise one classifier's scores."""

    def by_class(key: str) -> tuple[Estimate, ...] | None:
        return tally.by_class(name, key) if (name, key) in tally else None

    curve = tally.sums.get((name, "curve"))
    return Figures(
        {key: tally.moments(name, key).estimate() for key in METRICS if (name, key) in tally},
        by_class("class_accuracy"),
        by_class("class_coverage"),
        tally.sums[name, "confusion"] / runs,
        None if curve is None else curve / experiments,
    )
