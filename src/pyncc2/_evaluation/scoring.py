"""Scoring answers by every metric that they allow, and summarising the scores."""

import dataclasses
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._evaluation.curves import Curves
from pyncc2._evaluation.metrics import METRICS, Metric
from pyncc2._evaluation.pooled import Truth
from pyncc2._evaluation.run_means import RunMeans
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.tally import NO_ESTIMATE, Estimate, Tally

CURVE_POINTS = np.linspace(0.02, 1, 50)
"""The shares of rows kept, at which accuracy-rejection curves are given."""


class Figures(NamedTuple):
    """How one classifier did. What it can't be scored on is None."""

    indicators: dict[str, Estimate]
    class_accuracy: tuple[Estimate, ...] | None
    """As in JNCC2, the mean over the folds. With groups the rows are pooled."""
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


class ConstantAnswers(NamedTuple):
    """What always giving the same answer achieves. Classes are given by their places."""

    label: int
    """The commonest class of the training rows."""
    accuracy: float
    cheapest: int
    """The answer of least cost on the rows scored."""
    cost: float


def baseline_of(truth: Truth, training_sizes: Ints) -> ConstantAnswers:
    """Score the constant answers. As for the classifiers, only the cost follows the prevalences."""
    label, costs = int(training_sizes.argmax()), truth.aim.cost
    weights = truth.weights if truth.weights.any() else None
    shares = np.bincount(truth.labels, weights, len(costs))
    at_stake = costs * (shares / shares.sum())
    return ConstantAnswers(
        label=label,
        accuracy=float(truth.class_sizes[label] / len(truth.labels)),
        cheapest=int(at_stake.argmax()),
        cost=float(np.delete(at_stake, at_stake.argmax()).sum()),
    )


def score(tally: Tally, name: str, rows: Scored, has: Set[str]) -> None:
    """Tally, fold by fold, all that ``has`` allows: what the learner gives and the run adds."""
    for metric in METRICS.values():
        if metric.by_fold and metric.needs <= has:
            tally.append((name, metric.key), metric.by_fold(rows))

    n, answer = rows.n_classes, rows.answer
    if "label" in has:
        assert answer.label is not None
        tally.append((name, "class_accuracy"), rows.class_mean(rows.correct))
        cells = rows.labels * n + answer.label
    else:
        assert answer.sets is not None
        cells = (rows.labels * n + answer.sets.argmax(axis=1))[rows.single]
    tally.add((name, "confusion"), np.bincount(cells, minlength=n * n).reshape(n, n))
    if "sets" in has:
        kinds = rows.holds & rows.single, rows.holds & ~rows.single, ~rows.holds
        counts = [np.bincount(rows.labels[kind], minlength=n) for kind in kinds]
        tally.add((name, "triage"), np.column_stack(counts))
    if (name, "accuracy_rejection_area") in tally:
        for curve in rows.rejection_curves:
            points = curve[np.ceil(CURVE_POINTS * len(curve) - 1e-9).astype(np.intp) - 1]
            tally.add((name, "curve"), np.outer([1, len(curve)], points))  # by fold, and by row


def metrics_of_a_run(has: Set[str]) -> list[Metric]:
    """Return the metrics that go by run, of those that ``has`` allows."""
    return [metric for metric in METRICS.values() if metric.by_run and metric.needs <= has]


def figures_of(
    tally: Tally, by_run: RunMeans, name: str, *, runs: int, experiments: int, pool: bool
) -> Figures:
    """Summarise one classifier's scores. With ``pool`` each row counts the same, not each fold."""
    of_runs, indicators = by_run.indicators(), {}
    for key in METRICS:
        if (name, key) in tally:
            limits = of_runs.get(key, NO_ESTIMATE)
            by_fold = tally.moments(name, key).estimate(pool=pool)
            indicators[key] = dataclasses.replace(by_fold, low=limits.low, high=limits.high)
        elif key in of_runs:
            indicators[key] = of_runs[key]
    curve, triage = tally.sums.get((name, "curve")), tally.sums.get((name, "triage"))
    if curve is not None:
        curve = curve[1] / indicators["accuracy"].rows if pool else curve[0] / experiments
    with np.errstate(invalid="ignore"):
        triage = None if triage is None else triage / triage.sum(axis=1, keepdims=True)
    has_label = (name, "class_accuracy") in tally
    return Figures(
        indicators=indicators,
        class_accuracy=tally.by_class(name, "class_accuracy", pool=pool) if has_label else None,
        class_recall=by_run.by_class("class_recall"),
        class_coverage=by_run.by_class("class_coverage"),
        triage=triage,
        confusion=tally.sums[name, "confusion"] / runs,
        rejection_curve=curve,
    )
