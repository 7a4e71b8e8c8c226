"""The existing scores of --score, put in the form of a classifier's answers."""

import math
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._errors import DataError, Flag
from pyncc2._evaluation.diagnostic import auc
from pyncc2._evaluation.intervals import Interval
from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import intervals_of, metrics_of_a_run
from pyncc2._evaluation.tally import Intervals
from pyncc2._evaluation.truth import Truth
from pyncc2._learners.answer import Answer
from pyncc2._table.table import Aside, Column
from pyncc2._words import show

_IN_PER_CENT = re.compile(r"%|(?<![a-z])(pct|per.?cent(age)?)(?![a-z])", re.IGNORECASE)
_MOST_UNDERESTIMATE = 10
_FEWEST_GROUPS = 30  # with fewer no direction would ever be clear, and the rows settle it


class Score(NamedTuple):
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

    def intervals(self, truth: Truth, fewest: int = 0) -> Intervals:
        """Score it in one run. Of many classes, it only tells the positive one from the rest."""
        metrics = [METRICS["auc"]]
        if self.is_probability:
            of_two: Set[str] = (
                {"label", "detail", "costs"} if len(truth.class_sizes) == 2 else set()
            )
            metrics = metrics_of_a_run({"posteriors", "positive"} | of_two)
        if not len(self.places(truth)):
            return {metric.key: Interval() for metric in metrics}
        return intervals_of(self.scored(truth), metrics, fewest)

    def places(self, truth: Truth) -> Ints:
        """Return which of a run's rows have it."""
        return np.flatnonzero(~np.isnan(self.values[truth.rows]))

    def scored(self, truth: Truth) -> Scored:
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
        return Scored(Answer(np.where(calls, positive, int(positive == 0)), log_scores), truth)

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
            yield Aside(  # the table of differences says so
                f"{name} is given for {self.rows:,} of {len(self.values):,} rows. Its figures, and "
                "the differences from it, are for those rows alone."
            )


def score_of(column: Column, rows: Ints, truth: Truth, path: str) -> Score:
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
    score = Score(
        column=name,
        values=values / 100 if in_per_cent else values,
        is_probability=bool(low >= 0 and high <= 1 and not is_too_low) or in_per_cent,
        was_per_cent=in_per_cent,
        may_be_per_cent=could_be_per_cent and bool(observed / 3 < mean < 3 * observed),
    )
    if truth.sampling.units < _FEWEST_GROUPS:
        truth = Truth(truth.labels, truth.problem)
    return score._replace(is_reversed=auc(score.scored(truth)).high < 0.5)
