"""The columns of --score and --by: existing scores as answers, and the figures of subgroups."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints
from pyncc2._data.table.table import Column, MinorNotice
from pyncc2._errors import DataError, Flag
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._validation.result import GroupFigures
from pyncc2._validation.statistics.diagnostic import auc
from pyncc2._validation.statistics.estimates import (
    Intervals,
    metrics_of_a_run,
    run_means,
)
from pyncc2._validation.statistics.metrics import AUCS, Metric
from pyncc2._validation.statistics.scored import ScoredAnswers, Truth
from pyncc2._words import gap_name, show

_IN_PER_CENT = re.compile(r"%|(?<![a-z])(pct|per.?cent(age)?)(?![a-z])", re.IGNORECASE)
_MOST_UNDERESTIMATE = 10  # a score that expects so many times too few cases is not read as a risk
_NEAR_FACTOR = 3  # one whose mean is within this factor of the cases' percentage may be in per cent
_FEWEST_GROUPS = 30  # too few groups never show a score's direction, so the rows then decide it


class ExistingScore(NamedTuple):
    """A column's values in the rows that are scored, with NaN for a gap."""

    column: str
    values: Floats
    is_probability: bool
    is_reversed: bool = False
    """Whether low values go with the positive class."""
    was_per_cent: bool = False
    may_be_per_cent: bool = False
    """Whether, as per cent, it would expect about as many positive rows as there are."""

    @property
    def name(self) -> str:
        """Its key among the classifiers."""
        return f"score:{self.column}"

    @property
    def rows(self) -> int:
        """How many rows have it."""
        return int(np.count_nonzero(~np.isnan(self.values)))

    def metrics(self, n_classes: int, *, by_site: bool = False) -> list[Metric]:
        """Return its metrics. Of many classes, it only tells the positive one from the rest."""
        has = {"posteriors", "positive", "sites"} if by_site else {"posteriors", "positive"}
        if not self.is_probability:
            return [metric for metric in metrics_of_a_run(has) if metric.key in AUCS]
        return metrics_of_a_run(has | {"label", "detail", "costs"} if n_classes == 2 else has)

    def places(self, truth: Truth) -> Ints:
        """Return which of a run's rows have it."""
        return np.flatnonzero(~np.isnan(self.values[truth.rows]))

    def scored(self, truth: Truth) -> ScoredAnswers:
        """Return its answers, for those of a run's rows that have it."""
        if len(places := self.places(truth)) < len(truth.labels):
            truth = truth.take(places)
        values, positive = self.values[truth.rows], truth.problem.positive
        assert positive is not None
        if self.is_probability:
            with np.errstate(divide="ignore"):
                logs = [np.log(values), np.log1p(-values)]
        else:  # only the order counts
            logs = [np.unique(values, return_inverse=True)[1], np.zeros(len(values))]
        of_positive, of_rest = logs[::-1] if self.is_reversed else logs
        n_classes = len(truth.class_sizes)
        log_scores = np.repeat(of_rest[:, None] - math.log(n_classes - 1), n_classes, axis=1)
        log_scores[:, positive] = of_positive
        calls = truth.problem.calls_positive(of_positive - of_rest)
        label = np.where(calls, positive, int(positive == 0))
        return ScoredAnswers(Answer(label, log_scores), truth)

    def remarks(self, positive: str) -> Iterator[str]:
        """Say how it was read, wherever that is not as a complete column of probabilities."""
        name = f"Score {show(self.column)}"
        if self.is_reversed:
            turned = "1 - score" if self.is_probability else "-score"
            yield f"{name} is lower in rows of {show(positive)}, so its figures are for {turned}."
        if self.was_per_cent:
            yield f"{name} is read as a risk in per cent, as its name says."
        elif not self.is_probability:
            low, high = np.nanmin(self.values), np.nanmax(self.values)
            advice = ""
            if self.may_be_per_cent and not self.is_reversed:
                advice = " If it is a risk in per cent, put % in its name."
            elif low >= 0 and high <= 1:
                advice = " As a risk, it would expect under a tenth of the cases."
            yield f"{name} is no probability ({low:g} to {high:g}), so it gets only an AUC.{advice}"
        if self.rows < len(self.values):
            yield MinorNotice(  # the table of differences says so
                f"{name} is given for {self.rows:,} of {len(self.values):,} rows. Its figures, and "
                "the differences from it, are for those rows alone."
            )


def score_of(column: Column, rows: Ints, truth: Truth, path: str) -> ExistingScore:
    """Read a score in the ``rows`` of its table, whose classes ``truth`` has.

    It is turned round only if its AUC is clearly under 0.5. Taking the better way of every score
    would flatter one that is noise.
    """
    name, values = column.attribute.name, column.values[rows]
    if truth.problem.positive is None:
        raise DataError(
            f"{path}: a score is for one class against the rest, and there are "
            f"{len(truth.class_sizes)} classes. Name the one that {show(name)} is for with ",
            Flag("--positive"),
            ".",
        )
    if not len(given := values[~np.isnan(values)]):
        raise DataError(f"{path}: no row that has a class has a value of the score {show(name)}.")
    low, high = given.min(), given.max()
    could_be_per_cent = bool(0 <= low < high and 1 < high <= 100)
    in_per_cent = could_be_per_cent and bool(_IN_PER_CENT.search(name))
    observed = 100 * truth.weights @ truth.is_positive / len(rows)
    # A measurement may lie under 1 too. A risk would not expect so few of the cases.
    mean = given.clip(0, 100).mean()  # it only matters for a score within those limits
    is_too_low = 100 * mean < observed / _MOST_UNDERESTIMATE and (given % 1).any()
    is_near = observed / _NEAR_FACTOR < mean < _NEAR_FACTOR * observed
    score = ExistingScore(
        column=name,
        values=values / 100 if in_per_cent else values,
        is_probability=bool(low >= 0 and high <= 1 and not is_too_low) or in_per_cent,
        was_per_cent=in_per_cent,
        may_be_per_cent=could_be_per_cent and bool(is_near),
    )
    if truth.sampling.units < _FEWEST_GROUPS:
        truth = Truth(truth.labels, truth.problem)
    return score._replace(is_reversed=auc(score.scored(truth)).high < 0.5)


class Subgroups:
    """The subgroups that a column of labels makes of the rows. Its gaps are one too."""

    def __init__(self, column: Column, rows: Ints) -> None:
        labels, codes = column.attribute.labels or (), column.values[rows]
        self._names = (*labels, gap_name(labels))
        self._codes = np.where(codes == MISSING, len(labels), codes)
        self._class_sizes: dict[str, Ints] = {}
        self._runs: dict[str, list[Mapping[str, Intervals]]] = defaultdict(list)

    def parts(self, whole: Truth) -> Iterator[tuple[str, Ints, Truth]]:
        """Yield each subgroup's name, its places among a run's rows, and its true classes.

        Where each subgroup is a single group, as a hospital is, its intervals come from its rows.
        """
        codes = self._codes[whole.rows]
        order = np.argsort(codes, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        ungrouped = all(whole.sampling.units_of(places) == 1 for places in parts)
        for places in parts:
            yield self._names[codes[places[0]]], places, whole.take(places, ungrouped=ungrouped)

    def add_run(self, subgroup: str, truth: Truth, intervals: Mapping[str, Intervals]) -> None:
        """Keep one subgroup's figures in one run, given by classifier or score."""
        self._class_sizes[subgroup] = truth.class_sizes
        self._runs[subgroup].append(intervals)

    def figures(self, distinct_runs: Mapping[str, int]) -> Iterator[GroupFigures]:
        """Yield each subgroup's figures for the classifiers and scores in ``distinct_runs``."""
        for subgroup, runs in self._runs.items():
            indicators = {
                name: run_means([run[name] for run in runs], distinct)
                for name, distinct in distinct_runs.items()
            }
            yield GroupFigures(subgroup, tuple(self._class_sizes[subgroup].tolist()), indicators)
