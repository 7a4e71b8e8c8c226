"""The figures that are computed from whole runs, with their intervals."""

import math
from collections.abc import Iterable, Set

from pyncc2._evaluation import widening
from pyncc2._evaluation.intervals import Interval
from pyncc2._evaluation.metrics import METRICS, Metric
from pyncc2._evaluation.pooled import Pooled
from pyncc2._evaluation.tally import NO_ESTIMATE, Estimate


class _Sums:
    """One figure over the runs. Each field is averaged over the runs that define it."""

    def __init__(self) -> None:
        self.totals, self.counts, self.squares = [0.0] * 4, [0] * 4, 0.0

    def add(self, interval: Interval) -> None:
        if math.isfinite(interval.value) and (n := self.counts[0]):  # Welford's update
            step = interval.value - self.totals[0] / n
            self.squares += step * step * n / (n + 1)
        for field, value in enumerate(interval):
            if math.isfinite(value):
                self.totals[field] += value
                self.counts[field] += 1

    @property
    def mean(self) -> Interval:
        pairs = zip(self.totals[:3], self.counts[:3], strict=True)
        value, low, high = (total / n if n else math.nan for total, n in pairs)
        return Interval(value, low, high, int(self.totals[3]))

    @property
    def sd(self) -> float:
        return math.sqrt(self.squares / max(1, self.counts[0] - 1))


class RunMeans:
    """Figures of whole runs, averaged.

    ``runs`` counts the distinct runs of the cross-validation that learnt the classifier, for which
    the intervals are widened. It is 0 if the rows that are scored had no part in learning.
    """

    def __init__(self, runs: int = 0, *, of_differences: bool = False) -> None:
        self._runs, self._of_differences = runs, of_differences
        self._sums: dict[str, list[_Sums]] = {}

    def add(self, key: str, *intervals: Interval) -> None:
        """Take in one run's figure: one interval, or one for each class."""
        if key not in self._sums:
            self._sums[key] = [_Sums() for _ in intervals]
        for sums, interval in zip(self._sums[key], intervals, strict=True):
            sums.add(interval)

    def score(self, rows: Pooled, metrics: Iterable[Metric], fewest: int = 0) -> None:
        """Score one run. A figure with under ``fewest`` rows behind it is left undefined."""
        positives = int(rows.truth.is_positive.sum()) if fewest else 0
        rarer_side = min(positives, len(rows.labels) - positives)
        for metric in metrics:
            assert metric.by_run is not None
            found = metric.by_run(rows)
            behind = min(found.rows, rarer_side) if metric.needs_both_sides else found.rows
            self.add(metric.key, found if behind >= fewest else Interval(rows=found.rows))

    def score_classes(self, rows: Pooled, has: Set[str]) -> None:
        """Score each class of one run."""
        if "label" in has:
            self.add("class_recall", *rows.truth.class_shares(rows.correct))
        if "sets" in has:
            self.add("class_coverage", *rows.truth.class_shares(rows.holds))

    def by_class(self, key: str) -> tuple[Estimate, ...] | None:
        """Return a figure for each class, if it was scored."""
        if key not in self._sums:
            return None
        metric = METRICS.get(key, METRICS["accuracy"])  # a class's figures are shares like it
        return tuple(_estimate(self._interval(metric, sums)) for sums in self._sums[key])

    def indicators(self, keys: Iterable[str] | None = None) -> dict[str, Estimate]:
        """Return some metrics, or else all that were scored, in the order of their table."""
        keys = [key for key in METRICS if key in self._sums] if keys is None else keys
        return {key: (self.by_class(key) or [NO_ESTIMATE])[0] for key in keys}

    def _interval(self, metric: Metric, sums: _Sums) -> Interval:
        if not self._runs or metric.depends_on == "rows":
            return sums.mean
        found, is_weak = sums.mean, self._is_weak()
        lacks_runs = metric.depends_on == "model" and self._runs < widening.FEWEST_RUNS
        if lacks_runs or (metric.needs_signal and is_weak):
            return Interval(found.value, rows=found.rows)
        least, most = metric.bounds
        bounds = (least - most, most - least) if self._of_differences else (least, most)
        return widening.widened(found, self._runs, sd=sums.sd, is_weak=is_weak, bounds=bounds)

    def _is_weak(self) -> bool:
        """Tell whether the classifier has an AUC, which the rows don't show to be above chance."""
        has_auc = "auc" in self._sums and not self._of_differences
        return has_auc and not self._sums["auc"][0].mean.low > 0.5


def _estimate(found: Interval) -> Estimate:
    mean, low, high = (float(number) if math.isfinite(number) else None for number in found[:3])
    if low is None or high is None:
        low = high = None
    return Estimate(mean, None, found.rows, low, high, pooled=mean)
