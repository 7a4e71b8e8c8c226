"""A figure's estimate: its mean over the folds, or over the runs with its interval."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pyncc2._validation.statistics import intervals
from pyncc2._validation.statistics.intervals import Interval
from pyncc2._validation.statistics.metrics import METRICS, Metric
from pyncc2._validation.statistics.scored import Ratio

Intervals = Mapping[str, Interval]
"""The figures of one run, by the keys of their metrics."""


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
    is_weak = not of_differences and has_weak_signal(runs)
    estimates = {}
    for key in runs[0]:
        metric = METRICS[key]
        if of_differences:
            span = metric.bounds[1] - metric.bounds[0]
            metric = metric._replace(bounds=(-span, span))
        estimates[key] = run_mean(metric, [run[key] for run in runs], distinct_runs, is_weak)
    return estimates


def run_mean(
    metric: Metric, runs: Sequence[Interval], distinct_runs: int, is_weak: bool
) -> Estimate:
    """Do as ``run_means`` does, for one figure. ``is_weak`` is from ``has_weak_signal``."""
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


def has_weak_signal(runs: Sequence[Intervals]) -> bool:
    """Tell whether a classifier has an AUC, which the rows don't show to be above chance."""
    return "auc" in runs[0] and not _mean([run["auc"] for run in runs]).low > 0.5


def _mean(runs: Sequence[Interval]) -> Interval:
    """Average the figure and each limit over the runs that define it, and add up the rows."""
    fields = np.array(runs, float)
    is_defined = np.isfinite(fields)
    totals, counts = np.where(is_defined, fields, 0).sum(axis=0), is_defined.sum(axis=0)
    value, low, high, _ = (totals / np.where(counts, counts, np.nan)).tolist()
    return Interval(value, low, high, int(totals[3]))
