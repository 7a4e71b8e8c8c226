"""Figures gathered over the experiments of a run, in memory that does not grow with them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Values

_CHUNK = 1000  # experiments that are summarised at once, whatever the batches were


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


class Ratio(NamedTuple):
    """An indicator's total and its number of rows, by experiment (and by class, if per class)."""

    total: Values
    rows: Values


class Moments(NamedTuple):
    """The number, mean and summed squared deviations of a ratio, and the sums of its two parts."""

    n: int = 0
    mean: float = 0.0
    squares: float = 0.0
    rows: int = 0
    total: float = 0.0

    def including(self, ratio: Ratio) -> "Moments":
        """Take in more experiments, by the update of Chan, Golub and LeVeque (1979)."""
        values = ratio.total[ratio.rows > 0] / ratio.rows[ratio.rows > 0]
        if not len(values):
            return self
        n, mean = self.n + len(values), float(values.mean())
        step, share = mean - self.mean, len(values) / n
        squares = self.squares + float(((values - mean) ** 2).sum()) + step**2 * self.n * share
        rows, total = self.rows + int(ratio.rows.sum()), self.total + float(ratio.total.sum())
        return Moments(n, self.mean + step * share, squares, rows, total)

    def estimate(self, *, pool: bool = False) -> Estimate:
        """Summarise the experiments. With ``pool`` every row counts the same, not every fold."""
        if not self.n:
            return NO_ESTIMATE
        sd = (self.squares / (self.n - 1)) ** 0.5 if self.n > 1 else None
        pooled = self.total / self.rows
        return Estimate(pooled if pool else self.mean, sd, self.rows, pooled=pooled)


class _Series:
    """One indicator's experiments: the latest in full, and the moments of the earlier ones."""

    def __init__(self, width: int) -> None:
        self.latest: list[Ratio] = []
        self._count = 0
        self._earlier = [Moments()] * width

    def append(self, ratio: Ratio) -> None:
        self.latest.append(ratio)
        self._count += len(ratio.rows)
        while self._count > _CHUNK:
            total, rows = self._joined()
            self._earlier = self._including(total[:_CHUNK], rows[:_CHUNK])
            self.latest, self._count = [Ratio(total[_CHUNK:], rows[_CHUNK:])], self._count - _CHUNK

    def moments(self) -> list[Moments]:
        return self._including(*self._joined())

    def _joined(self) -> Ratio:
        return Ratio(*map(np.concatenate, zip(*self.latest, strict=True)))

    def _including(self, total: Values, rows: Values) -> list[Moments]:
        columns = (part.reshape(len(part), -1).T for part in (total, rows))
        triples = zip(self._earlier, *columns, strict=True)
        return [earlier.including(Ratio(*parts)) for earlier, *parts in triples]


class Tally:
    """What some experiments found. Keys are (classifier or topic, quantity)."""

    def __init__(self) -> None:
        self._series: dict[tuple[str, str], _Series] = {}
        self.sums: dict[tuple[str, str], Values] = {}

    def __contains__(self, key: tuple[str, str]) -> bool:
        return key in self._series

    def append(self, key: tuple[str, str], ratio: Ratio) -> None:
        """Record an indicator for the next experiments."""
        if key not in self._series:
            self._series[key] = _Series(ratio.rows[0].size)
        self._series[key].append(ratio)

    def add(self, key: tuple[str, str], amount: Values | float) -> None:
        """Add to a quantity that is summed over the experiments."""
        self.sums[key] = self.sums.get(key, 0) + np.asarray(amount)

    def merge(self, batch: "Tally") -> None:
        """Take in the tally of the next batch, which has at most 1,000 experiments."""
        for key, series in batch._series.items():
            for ratio in series.latest:
                self.append(key, ratio)
        for key, amount in batch.sums.items():
            self.add(key, amount)

    def summed(self, topic: str) -> dict[str, Values]:
        """Return one topic's sums, by quantity."""
        return {key: total for (about, key), total in self.sums.items() if about == topic}

    def moments(self, classifier: str, name: str) -> Moments:
        """Return an indicator over all the experiments."""
        return self._series[classifier, name].moments()[0]

    def by_class(self, classifier: str, name: str, *, pool: bool = False) -> tuple[Estimate, ...]:
        """Summarise an indicator for each class."""
        by_class = self._series[classifier, name].moments()
        return tuple(moments.estimate(pool=pool) for moments in by_class)
