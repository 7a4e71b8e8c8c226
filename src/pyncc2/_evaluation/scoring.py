"""Scoring answers by every metric that they allow, and summarising the scores."""

import dataclasses
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._evaluation.curves import Curves
from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.pooled import Pooled
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.tally import Estimate, Tally

CURVE_POINTS = np.linspace(0.02, 1, 50)
"""The shares of rows kept, at which accuracy-rejection curves are given."""


class Figures(NamedTuple):
    """How one classifier did. What it can't be scored on is None."""

    indicators: dict[str, Estimate]
    class_accuracy: tuple[Estimate, ...] | None
    """As in JNCC2, the mean over the folds."""
    class_recall: tuple[Estimate, ...] | None
    """The same over whole runs, with intervals."""
    class_coverage: tuple[Estimate, ...] | None
    triage: Floats | None
    """By true class, the shares of answers that are it alone, a larger set with it, and wrong.
    They are NaN for a class without rows."""
    confusion: Floats
    """The mean over the runs. For sets without a label, it counts the sets of one class."""
    rejection_curve: Floats | None
    curves: Curves | None = None

    @property
    def accuracy_over_rows(self) -> float:
        """It parts from the mean over the folds only where these differ in size."""
        return float(np.trace(self.confusion) / self.confusion.sum())


def score(tally: Tally, name: str, rows: Scored, has: Set[str]) -> None:
    """Tally, fold by fold, all that ``has`` allows: what the learner gives and the run adds."""
    for metric in METRICS.values():
        if metric.by_fold and metric.needs <= has:
            tally.append((name, metric.key), metric.by_fold(rows))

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
        kinds = rows.holds & rows.single, rows.holds & ~rows.single, ~rows.holds
        counts = [np.bincount(rows.truth[kind], minlength=n) for kind in kinds]
        tally.add((name, "triage"), np.column_stack(counts))
    if (name, "accuracy_rejection_area") in tally:
        for curve in rows.rejection_curves:
            kept = np.ceil(CURVE_POINTS * len(curve) - 1e-9).astype(np.intp)
            tally.add((name, "curve"), curve[kept - 1])


def score_run(tally: Tally, name: str, rows: Pooled, has: Set[str]) -> None:
    """Tally the figures of one whole run, with their intervals."""
    found = {
        metric.key: [metric.by_run(rows)]
        for metric in METRICS.values()
        if metric.by_run and metric.needs <= has
    }
    if "label" in has:
        found["class_recall"] = rows.truth.class_shares(rows.correct)
    if "sets" in has:
        found["class_coverage"] = rows.truth.class_shares(rows.holds)
    for key, intervals in found.items():
        values = np.array(intervals, float)
        defined = np.isfinite(values)
        tally.add((f"runs of {name}", key), np.array([np.where(defined, values, 0), defined]))


def estimates_of(tally: Tally, name: str) -> dict[str, tuple[Estimate, ...]]:
    """Average each figure of ``score_run``, and its limits, over the runs that define it."""
    return {
        key: tuple(map(_estimate, totals.tolist(), counts.tolist()))
        for key, (totals, counts) in tally.summed(f"runs of {name}").items()
    }


def figures_of(tally: Tally, name: str, runs: int, experiments: int) -> Figures:
    """Summarise one classifier's scores."""
    by_run, indicators = estimates_of(tally, name), {}
    for key in METRICS:
        if key in by_run:
            (indicators[key],) = by_run[key]
        if (name, key) in tally:
            pooled = indicators.get(key, Estimate(None, None, 0))
            by_fold = tally.moments(name, key).estimate()
            indicators[key] = dataclasses.replace(by_fold, low=pooled.low, high=pooled.high)
    curve, triage = tally.sums.get((name, "curve")), tally.sums.get((name, "triage"))
    with np.errstate(invalid="ignore"):
        triage = None if triage is None else triage / triage.sum(axis=1, keepdims=True)
    has_label = (name, "class_accuracy") in tally
    return Figures(
        indicators=indicators,
        class_accuracy=tally.by_class(name, "class_accuracy") if has_label else None,
        class_recall=by_run.get("class_recall"),
        class_coverage=by_run.get("class_coverage"),
        triage=triage,
        confusion=tally.sums[name, "confusion"] / runs,
        rejection_curve=None if curve is None else curve / experiments,
    )


def _estimate(totals: Sequence[float], counts: Sequence[float]) -> Estimate:
    mean, low, high, _ = (t / n if n else None for t, n in zip(totals, counts, strict=True))
    return Estimate(mean, None, int(totals[-1]), low, high)
