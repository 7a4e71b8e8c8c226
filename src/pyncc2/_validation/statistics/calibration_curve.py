"""The share of positive rows against the predicted risk, as a smooth curve and by stretches.

Both weight the rows by the rank of their risk, and compare the weighted mean of the outcomes with
the weighted mean of the risks. If the risks are true these agree, however the weights are chosen,
so smoothing does not bend the curve of a calibrated model away from the diagonal.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._validation.statistics.diagnostic import chance
from pyncc2._validation.statistics.intervals import Interval, widened, wilson
from pyncc2._validation.statistics.scored import ScoredAnswers

_POINTS = 41  # along the curve
_BANDWIDTH = 0.25  # over the fifth root of the rows, on a scale of ranks from 0 to 1
_WIDTHS = (0.1, 0.2, 0.4)  # the shares of the rows in a stretch; each overlaps the next by half
_BEYOND_CHANCE = 5.0  # a log likelihood ratio that true risks pass in about 1 table of 30
_LEAST_ODDS_RATIO, _LEAST_DIFFERENCE = 1.5, 0.02  # from which a stretch is far enough off to matter


class Stretch(NamedTuple):
    """Some rows whose risks are neighbours. The figures follow any prevalences."""

    share: float
    """Of all the rows."""
    predicted: float
    observed: float


class CalibrationCurve:
    """The answers of some runs over the same rows, which have both of two classes."""

    def __init__(self, runs: Sequence[ScoredAnswers]) -> None:
        self._truth = truth = runs[0].truth
        # Each run has the rows in another order. We put them all in that of the first.
        order = np.argsort(np.argsort(truth.rows))
        odds = np.array([run.log_odds[np.argsort(run.truth.rows)[order]] for run in runs])
        _, place, counts = np.unique(odds.ravel(), return_inverse=True, return_counts=True)
        self._risks = chance(odds)
        sides = truth.is_positive, ~truth.is_positive
        self._of_positives, self._of_others = (float(truth.weights[side][0]) for side in sides)
        self._ranks = ((counts.cumsum() - counts / 2) / odds.size)[place].reshape(odds.shape)

    def smooth(self, distinct_runs: int) -> Floats:
        """Return the predicted risks, the observed shares and their two limits, as four rows.

        The weights are Gaussian in the arcsine of the ranks' square root. They therefore span fewer
        rows towards either end, where the risks lie further apart. The limits are Wilson's.
        """
        places = np.arcsin(np.sqrt(self._ranks)) / (math.pi / 2)
        bandwidth, points = _BANDWIDTH / places.shape[1] ** 0.2, []
        for centre in np.linspace(places.min(), places.max(), _POINTS):
            predicted, observed, rows = self._means(
                np.exp(-(((places - centre) / bandwidth) ** 2) / 2)
            )
            found = Interval(observed, *wilson(observed, rows))
            points.append([predicted, *widened(found, distinct_runs, bounds=(0, 1))[:3]])
        return np.array(points).T

    def straying(self) -> Stretch | None:
        """Return the stretch whose risks are most clearly wrong, if any is far and clearly off."""
        evidence, stretch = max(self._far_stretches(), default=(0, None))
        return stretch if evidence > _BEYOND_CHANCE else None

    def _far_stretches(self) -> Iterator[tuple[float, Stretch]]:
        """Yield each with the log likelihood ratio of its observed share to its predicted one."""
        weights = self._truth.weights
        for width in _WIDTHS:
            for start in np.linspace(0, 1 - width, round(2 / width) - 1):
                inside = (start <= self._ranks) & (self._ranks < start + width)
                if not (weights * inside).any():
                    continue
                predicted, observed, rows = self._means(inside.astype(float))
                lower, higher = sorted([predicted, observed])
                is_far = higher * (1 - lower) > _LEAST_ODDS_RATIO * lower * (1 - higher)
                if is_far and higher - lower > _LEAST_DIFFERENCE:
                    sides = (observed, predicted), (1 - observed, 1 - predicted)
                    divergence = sum(p * math.log(p / max(q, 1e-300)) for p, q in sides if p > 0)
                    share = float(inside.mean(axis=0) @ weights / weights.sum())
                    yield rows * divergence, Stretch(share, predicted, observed)

    def _means(self, kernel: Floats) -> tuple[float, float, float]:
        """Return the mean risk, the mean outcome, and as many independent rows as they are worth.

        ``kernel`` has a weight for each run and row. A row counts once, however many runs have it.
        """
        truth, nearness = self._truth, kernel.sum(axis=0)
        weights = nearness * truth.weights
        total = float(weights.sum())
        predicted = float((kernel * self._risks).sum(axis=0) @ truth.weights) / total
        observed = min(1.0, float(weights @ truth.is_positive) / total)
        # Under --prevalence, a few heavy rows of one class may be absent by luck. So we take the
        # variance that true risks would give, in which each class counts by the other's risk.
        heaviness = (1 - predicted) * self._of_positives + predicted * self._of_others
        rows = total**2 / (heaviness * float(weights @ nearness))
        if truth.sampling.groups is not None:
            by_group = np.bincount(truth.sampling.groups, nearness)
            size = float(by_group @ by_group / (nearness @ nearness))
            rows /= 1 + self._likeness * (size - 1)  # Kish's design effect
        return predicted, observed, rows

    @cached_property
    def _likeness(self) -> float:
        """The correlation of the errors of two rows of one group.

        It comes from all the rows. Within one stretch, wrong risks would pass for such likeness.
        """
        truth, groups = self._truth, self._truth.sampling.groups
        assert groups is not None
        errors = truth.weights * (truth.is_positive - self._risks.mean(axis=0))
        errors -= errors.mean()
        sums, squares = np.bincount(groups, errors), np.bincount(groups, errors**2)
        if_alike = float(squares @ (np.bincount(groups) - 1))
        return max(0.0, float(sums @ sums - squares.sum()) / if_alike) if if_alike else 0.0
