"""Scoring answers by every metric that they allow, and averaging over the folds and runs."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, Values
from pyncc2._validation.statistics import intervals
from pyncc2._validation.statistics.curves import Curves
from pyncc2._validation.statistics.intervals import Interval
from pyncc2._validation.statistics.metrics import METRICS, Metric, auc_key
from pyncc2._validation.statistics.scored import Ratio, ScoredAnswers, Truth

Intervals = Mapping[str, Interval]
"""The figures of one run, by the keys of their metrics."""

CURVE_POINTS = np.linspace(0.02, 1, 50)
"""The shares of rows kept, at which accuracy-rejection curves are given."""


@dataclass(frozen=True)
class Estimate:
    """An indicator, over the experiments in which it is defined.

    ``mean`` is None if it is never defined. ``sd`` is the sample standard deviation over those
    experiments, and None if there are fewer than two. ``rows`` counts the rows behind it, summed
    over the experiments. ``low`` and ``high`` are the limits of a 95% interval, where it has one.
    A figure that is taken from whole runs has no ``sd``. ``pooled`` is the figure over all those
    rows together. It differs from ``mean`` where that is a mean of the folds' ratios.
    """

    mean: float | None
    sd: float | None
    rows: int
    low: float | None = None
    high: float | None = None
    pooled: float | None = None


NO_ESTIMATE = Estimate(None, None, 0)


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


class BaselineFigures(NamedTuple):
    """What always giving the same answer achieves. Classes are given by their places."""

    label: int
    """The commonest class of the training rows."""
    accuracy: float
    cheapest: int
    """The answer of least cost on the rows scored."""
    cost: float


class ScoreHistory:
    """One classifier's scores in every fold and run, which ``figures`` summarises at the end.

    ``has`` is what the classifier gives and what the run adds, as ``Metric.needs`` names them.
    """

    def __init__(self, has: Set[str]) -> None:
        self.has = has
        self._by_fold: dict[str, list[Ratio]] = defaultdict(list)
        self._by_run: list[Intervals] = []
        self._by_class: dict[str, list[list[Interval]]] = defaultdict(list)
        self._sums: dict[str, Values] = {}

    def add_run(self, rows: ScoredAnswers) -> None:
        """Score one more run."""
        ratios, n = ratios_of(rows, self.has), rows.n_classes
        self._by_run.append(intervals_of(rows, metrics_of_a_run(self.has)))
        if "label" in self.has:
            assert rows.answer.label is not None
            ratios["class_accuracy"] = rows.class_mean(rows.correct)
            self._by_class["recall"].append(rows.truth.class_shares(rows.correct))
            cells = rows.labels * n + rows.answer.label
        else:
            assert rows.answer.sets is not None
            cells = (rows.labels * n + rows.answer.sets.argmax(axis=1))[rows.single]
        self._add("confusion", np.bincount(cells, minlength=n * n).reshape(n, n))
        if "sets" in self.has:
            self._by_class["coverage"].append(rows.truth.class_shares(rows.holds))
            kinds = rows.holds & rows.single, rows.holds & ~rows.single, ~rows.holds
            counts = [np.bincount(rows.labels[kind], minlength=n) for kind in kinds]
            self._add("triage", np.column_stack(counts))
        if "accuracy_rejection_area" in ratios:
            for curve in rows.rejection_curves:
                points = curve[np.ceil(CURVE_POINTS * len(curve) - 1e-9).astype(np.intp) - 1]
                self._add("curve of folds", points)
                self._add("curve of rows", len(curve) * points)
        for key, ratio in ratios.items():
            self._by_fold[key].append(ratio)

    def figures(self, distinct_runs: int, *, pool: bool) -> Figures:
        """Summarise the runs. With ``pool`` each row counts the same, and not each fold."""
        by_fold = {key: Ratio.joined(runs) for key, runs in self._by_fold.items()}
        by_run, indicators = run_means(self._by_run, distinct_runs), {}
        for key in METRICS:
            if key in by_fold:
                mean, limits = fold_mean(by_fold[key], pool=pool), by_run.get(key, NO_ESTIMATE)
                indicators[key] = dataclasses.replace(mean, low=limits.low, high=limits.high)
            elif key in by_run:
                indicators[key] = by_run[key]
        class_accuracy = triage = curve = None
        if "class_accuracy" in by_fold:
            classes = by_fold["class_accuracy"].columns()
            class_accuracy = tuple(fold_mean(ratio, pool=pool) for ratio in classes)
        if "triage" in self._sums:
            with np.errstate(invalid="ignore"):
                triage = self._sums["triage"] / self._sums["triage"].sum(axis=1, keepdims=True)
        if "accuracy_rejection_area" in by_fold:
            sizes = by_fold["accuracy"].rows
            curve = self._sums["curve of folds"] / len(sizes)
            if pool:
                curve = self._sums["curve of rows"] / sizes.sum()
        return Figures(
            indicators=indicators,
            class_accuracy=class_accuracy,
            class_recall=self._class_means("recall", distinct_runs),
            class_coverage=self._class_means("coverage", distinct_runs),
            triage=triage,
            confusion=self._sums["confusion"] / len(self._by_run),
            rejection_curve=curve,
        )

    def _add(self, key: str, amount: Values) -> None:
        self._sums[key] = self._sums.get(key, 0) + amount

    def _class_means(self, key: str, distinct_runs: int) -> tuple[Estimate, ...] | None:
        """A class's figure is a share of rows, so its interval is widened as accuracy's is."""
        if key not in self._by_class:
            return None
        classes, is_weak = zip(*self._by_class[key], strict=True), _has_weak_signal(self._by_run)
        return tuple(
            _run_mean(METRICS["accuracy"], runs, distinct_runs, is_weak) for runs in classes
        )


def fold_mean(ratio: Ratio, *, pool: bool = False) -> Estimate:
    """Average a figure over the folds that define it. With ``pool`` every row counts the same.

    >>> fold_mean(Ratio(total=np.array([1, 0, 3]), rows=np.array([2, 0, 3]))).mean
    0.75
    """
    is_defined = ratio.rows > 0
    if not is_defined.any():
        return NO_ESTIMATE
    values = ratio.total[is_defined] / ratio.rows[is_defined]
    sd = float(values.std(ddof=1)) if len(values) > 1 else None
    rows = int(ratio.rows.sum())
    pooled = float(ratio.total.sum()) / rows
    return Estimate(pooled if pool else float(values.mean()), sd, rows, pooled=pooled)


def run_means(
    runs: Sequence[Intervals], distinct_runs: int, *, of_differences: bool = False
) -> dict[str, Estimate]:
    """Average each figure over the runs, and widen its interval for cross-validation.

    ``distinct_runs`` counts the runs that differ. It is 0 if the rows that are scored had no part
    in learning, and nothing is then widened.
    """
    is_weak = not of_differences and _has_weak_signal(runs)
    estimates = {}
    for key in runs[0]:
        metric = METRICS[key]
        if of_differences:
            span = metric.bounds[1] - metric.bounds[0]
            metric = metric._replace(bounds=(-span, span))
        estimates[key] = _run_mean(metric, [run[key] for run in runs], distinct_runs, is_weak)
    return estimates


def baseline_of(truth: Truth, training_sizes: Ints) -> BaselineFigures:
    """Score the constant answers. As for the classifiers, only the cost follows the prevalences."""
    label, costs = int(training_sizes.argmax()), truth.problem.cost
    weights = truth.weights if truth.weights.any() else None
    shares = np.bincount(truth.labels, weights, len(costs))
    if_missed = costs * (shares / shares.sum())
    return BaselineFigures(
        label=label,
        accuracy=float(truth.class_sizes[label] / len(truth.labels)),
        cheapest=int(if_missed.argmax()),
        cost=float(np.delete(if_missed, if_missed.argmax()).sum()),
    )


def metrics_of_a_run(has: Set[str]) -> list[Metric]:
    """Return the metrics that go by run, of those that ``has`` allows."""
    return [metric for metric in METRICS.values() if metric.by_run and metric.needs <= has]


def intervals_of(rows: ScoredAnswers, metrics: Iterable[Metric], fewest: int = 0) -> Intervals:
    """Score one run. A figure with under ``fewest`` rows behind it is left undefined."""
    positives = int(rows.truth.is_positive.sum()) if fewest else 0
    rarer_side = min(positives, len(rows.labels) - positives)
    intervals = {}
    for metric in metrics:
        assert metric.by_run is not None
        found = metric.by_run(rows)
        behind = min(found.rows, rarer_side) if metric.needs_both_sides else found.rows
        intervals[metric.key] = found if behind >= fewest else Interval(rows=found.rows)
    return intervals


def ratios_of(rows: ScoredAnswers, has: Set[str]) -> dict[str, Ratio]:
    """Score each fold of one run, by the metrics that ``has`` allows."""
    return {key: m.by_fold(rows) for key, m in METRICS.items() if m.by_fold and m.needs <= has}


def _run_mean(
    metric: Metric, runs: Sequence[Interval], distinct_runs: int, is_weak: bool
) -> Estimate:
    """Average one figure over the runs. A weak signal widens its interval more."""
    found = _mean(runs)
    if distinct_runs and metric.depends_on != "rows":
        lacks_runs = metric.depends_on == "model" and distinct_runs < intervals.FEWEST_RUNS
        if lacks_runs or (metric.needs_signal and is_weak):
            found = Interval(found.value, rows=found.rows)
        values = [run.value for run in runs if math.isfinite(run.value)]
        sd = float(np.std(values, ddof=1)) if len(values) > 1 else 0
        found = intervals.widened(
            found, distinct_runs, sd=sd, is_weak=is_weak, bounds=metric.bounds
        )
    mean, low, high = (float(number) if math.isfinite(number) else None for number in found[:3])
    if low is None or high is None:
        low = high = None
    return Estimate(mean, None, found.rows, low, high, pooled=mean)


def _has_weak_signal(runs: Sequence[Intervals]) -> bool:
    """Tell whether a classifier has an AUC, which the rows don't show to be above chance."""
    key = auc_key(runs[0])
    return key in runs[0] and not _mean([run[key] for run in runs]).low > 0.5


def _mean(runs: Sequence[Interval]) -> Interval:
    """Average the figure and each limit over the runs that define it, and add up the rows."""
    fields = np.array(runs, float)
    is_defined = np.isfinite(fields)
    totals, counts = np.where(is_defined, fields, 0).sum(axis=0), is_defined.sum(axis=0)
    value, low, high, _ = (totals / np.where(counts, counts, np.nan)).tolist()
    return Interval(value, low, high, int(totals[3]))
