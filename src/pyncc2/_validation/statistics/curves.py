"""The curves of a validation. Few reports need them, so each is found when first asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Values, distinct_values
from pyncc2._learning.maths.decision import TIE
from pyncc2._validation.statistics.calibration_curve import CalibrationCurve, Stretch
from pyncc2._validation.statistics.diagnostic import chance
from pyncc2._validation.statistics.intervals import Interval, widened, wilson
from pyncc2._validation.statistics.scored import ScoredAnswers

THRESHOLDS = np.concatenate([[0.001, 0.002, 0.005], np.arange(1, 100) / 100])
_ROC_POINTS = 300  # evenly spaced along the curve, which is thinned to them
_MOST_BINS = 10  # of the calibration curve
_ROWS_IN_A_BIN = 15  # with too few rows for that, there are fewer bins


class ByThreshold(NamedTuple):
    """What calling a row positive above each of ``THRESHOLDS`` gives."""

    sensitivity: Floats
    specificity: Floats
    net_benefit: Floats
    net_benefit_of_all: Floats


class Calibration(NamedTuple):
    """For rows of like risk: the mean probability, the share of positives, and its limits."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


class Curves:
    """The out-of-fold log-odds of some runs, pooled. Both sides of the outcome must occur.

    ``distinct_runs`` is as for ``run_means``.
    """

    def __init__(self, runs: Sequence[ScoredAnswers], distinct_runs: int = 0) -> None:
        self._runs, self._distinct_runs = runs, distinct_runs

    @cached_property
    def roc(self) -> tuple[Floats, Floats]:
        """1 - specificity and sensitivity, from (0, 0) to (1, 1)."""
        odds, positive, _ = self._sorted
        cuts = np.append(np.flatnonzero(np.append(True, odds[1:] != odds[:-1])), len(odds))[::-1]
        x, y = (_from(side)[cuts] / side.sum() for side in (~positive, positive))
        kept = distinct_values(
            np.searchsorted(x + y, np.linspace(0, 2, _ROC_POINTS)).clip(max=len(x) - 1)
        )
        # Both ends of a long straight step are kept.
        kept = distinct_values(np.append(kept, (kept - 1).clip(min=0)))
        return x[kept], y[kept]

    @cached_property
    def by_threshold(self) -> ByThreshold:
        """Net benefit is weighted by the prevalences, if any are given."""
        odds, positive, weights = self._sorted
        price = THRESHOLDS / (1 - THRESHOLDS)
        cuts = np.searchsorted(odds, np.log(price) + TIE, side="right")
        true, false = (_from(weights * side) / weights.sum() for side in (positive, ~positive))
        return ByThreshold(
            sensitivity=_from(positive)[cuts] / positive.sum(),
            specificity=1 - _from(~positive)[cuts] / (~positive).sum(),
            net_benefit=true[cuts] - false[cuts] * price,
            net_benefit_of_all=true[0] - false[0] * price,
        )

    @cached_property
    def calibration(self) -> Calibration:
        """Bins of about equal size, with Wilson's limits. A group counts as one row."""
        odds, positive, weights = self._sorted
        sampling, n_rows = self._runs[0].truth.sampling, len(odds) // len(self._runs)
        n_bins = int(np.clip(n_rows // _ROWS_IN_A_BIN, 2, _MOST_BINS))
        edges = odds[np.arange(1, n_bins) * len(odds) // n_bins]
        place = np.searchsorted(edges, odds, side="right")  # equal log-odds share a bin
        total, predicted, observed, squares = (
            np.bincount(place, weights * term) for term in (1, chance(odds), positive, weights)
        )
        filled = total > 0
        shares = observed[filled] / total[filled]
        rows = total[filled] ** 2 / squares[filled] * sampling.units / len(odds)
        bins = (Interval(share, *wilson(share, n)) for share, n in zip(shares, rows, strict=True))
        _, low, high, _ = np.array([widened(b, self._distinct_runs, bounds=(0, 1)) for b in bins]).T
        return Calibration(predicted[filled] / total[filled], shares, low, high)

    @cached_property
    def smooth_calibration(self) -> Calibration:
        """The same as a smooth curve, with its band."""
        return Calibration(*CalibrationCurve(self._runs).smooth(self._distinct_runs))

    @cached_property
    def straying(self) -> Stretch | None:
        """Where the risks are clearly wrong, if they are anywhere."""
        return CalibrationCurve(self._runs).straying()

    @cached_property
    def _sorted(self) -> tuple[Floats, Bools, Floats]:
        odds = np.concatenate([run.log_odds for run in self._runs])
        order = np.argsort(odds)
        positive = np.concatenate([run.truth.is_positive for run in self._runs])
        weights = np.concatenate([run.truth.weights for run in self._runs])
        return odds[order], positive[order], weights[order]


def _from(values: Values) -> Floats:
    """Return the sum from each place to the end, and a last 0."""
    return np.append(values[::-1].cumsum()[::-1], 0)
