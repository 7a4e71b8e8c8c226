"""The indicators of docs/method.md, experiment by experiment."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._models.decision import utility

CURVE_POINTS = np.linspace(0.02, 1, 50)
"""The shares of rows kept, at which accuracy-rejection curves are given."""


@dataclass(frozen=True)
class Estimate:
    """An indicator, over the experiments in which it is defined.

    ``mean`` is None if it is never defined. ``sd`` is the sample standard deviation over those
    experiments, and None if there are fewer than two. ``rows`` counts the rows behind it, summed
    over the experiments.
    """

    mean: float | None
    sd: float | None
    rows: int


class Ratio(NamedTuple):
    """An indicator's total and its number of rows, by experiment (and by class, if per class)."""

    total: Values
    rows: Values

    def values(self) -> Floats:
        """Return the indicator in each experiment in which it is defined."""
        values: Floats = self.total[self.rows > 0] / self.rows[self.rows > 0]
        return values

    def estimate(self) -> Estimate:
        """Summarise the experiments."""
        values = self.values()
        mean = float(values.mean()) if len(values) else None
        sd = float(values.std(ddof=1)) if len(values) > 1 else None
        return Estimate(mean, sd, int(self.rows.sum()))

    def by_class(self) -> tuple[Estimate, ...]:
        """Summarise each class."""
        return tuple(Ratio(*own).estimate() for own in zip(self.total.T, self.rows.T, strict=True))


class Tally:
    """What a batch of experiments found. Keys are (classifier or topic, quantity)."""

    def __init__(self) -> None:
        self._ratios: dict[tuple[str, str], list[Ratio]] = {}
        self.sums: dict[tuple[str, str], Values] = {}

    def append(self, key: tuple[str, str], ratio: Ratio) -> None:
        """Record an indicator for the next experiments."""
        self._ratios.setdefault(key, []).append(ratio)

    def add(self, key: tuple[str, str], amount: Values | float) -> None:
        """Add to a quantity that is summed over the experiments."""
        self.sums[key] = self.sums.get(key, 0) + np.asarray(amount)

    def merge(self, later: "Tally") -> None:
        """Take in the tally of the next batch."""
        for key, ratios in later._ratios.items():
            self._ratios.setdefault(key, []).extend(ratios)
        for key, amount in later.sums.items():
            self.add(key, amount)

    def ratio(self, classifier: str, name: str) -> Ratio:
        """Return an indicator in all the experiments."""
        return Ratio(*map(np.concatenate, zip(*self._ratios[classifier, name], strict=True)))

    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """Summarise every indicator that is not per class."""
        found: dict[str, dict[str, Estimate]] = {}
        for (classifier, name), ratios in self._ratios.items():
            if ratios[0].rows.ndim == 1:
                found.setdefault(classifier, {})[name] = self.ratio(classifier, name).estimate()
        return found


def rejection_curve(log_ambiguity: Floats, correct: Bools) -> Floats:
    """Return the accuracy of the k least ambiguous rows, for each k. Tied rows share their mean.

    >>> curve = rejection_curve(np.log([0.1, 0.5, 0.5, 0.9]), np.array([1, 1, 0, 0]))
    >>> round(float(curve.mean()), 6)
    0.729167
    """
    _, group, sizes = np.unique(log_ambiguity, return_inverse=True, return_counts=True)
    outcomes = np.repeat(np.bincount(group, correct) / sizes, sizes)
    curve: Floats = outcomes.cumsum() / np.arange(1, len(outcomes) + 1)
    return curve


class Scorer:
    """Scores answers for the rows of a batch, which are sorted by experiment."""

    def __init__(self, experiment: Ints, truth: Ints, n_classes: int) -> None:
        self.tally = Tally()
        self._experiment, self.truth, self._n_classes = experiment, truth, n_classes
        self._rows = np.bincount(experiment)

    def mean(self, values: Values, where: Bools | None = None) -> Ratio:
        """Return the mean of the values in each experiment, over all its rows or those marked."""
        if where is None:
            return Ratio(np.bincount(self._experiment, values), self._rows)
        return Ratio(*(np.bincount(self._experiment, w) for w in (values * where, where)))

    def labels(self, classifier: str, label: Ints) -> None:
        """Record the indicators of single-class answers."""
        correct = label == self.truth
        self.tally.append((classifier, "accuracy"), self.mean(correct))
        self.tally.append((classifier, "class_accuracy"), self._class_mean(correct))
        self.confusion(classifier, label)

    def confusion(self, classifier: str, label: Ints, where: Bools | slice = slice(None)) -> None:
        """Record a confusion matrix, with the true classes in its rows."""
        n = self._n_classes
        cells = np.bincount((self.truth * n + label)[where], minlength=n * n)
        self.tally.add((classifier, "confusion"), cells.reshape(n, n))

    def sets(self, classifier: str, sets: Bools) -> Bools:
        """Record the indicators of set-valued answers, and return the rows with one class."""
        size, holds = np.count_nonzero(sets, axis=1), sets[np.arange(len(sets)), self.truth]
        single: Bools = size == 1
        for name, ratio in {
            "determinacy": self.mean(single),
            "single_accuracy": self.mean(holds, single),
            "set_accuracy": self.mean(holds, ~single),
            "set_size": self.mean(size, ~single),
            "u65": self.mean(utility(holds / size, 0.65)),
            "u80": self.mean(utility(holds / size, 0.80)),
            "coverage": self.mean(holds),
            "class_coverage": self._class_mean(holds),
        }.items():
            self.tally.append((classifier, name), ratio)
        return single

    def rejection(self, classifier: str, label: Ints, log_ambiguity: Floats) -> None:
        """Record the accuracy-rejection curves, and their areas."""
        ends = self._rows.cumsum()[:-1]
        parts = np.split(log_ambiguity, ends), np.split(label == self.truth, ends)
        curves = list(map(rejection_curve, *parts))
        totals = np.array([curve.sum() for curve in curves])
        self.tally.append((classifier, "accuracy_rejection_area"), Ratio(totals, self._rows))
        for curve in curves:
            kept = np.ceil(CURVE_POINTS * len(curve) - 1e-9).astype(np.intp)
            self.tally.add((classifier, "curve"), curve[kept - 1])

    def _class_mean(self, values: Bools) -> Ratio:
        shape = len(self._rows), self._n_classes
        key = self._experiment * self._n_classes + self.truth
        sums = (np.bincount(key, w, shape[0] * shape[1]).reshape(shape) for w in (values, None))
        return Ratio(*sums)
