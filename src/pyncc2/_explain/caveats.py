"""What goes beside an answer: how far it rests on the gaps, and what is unusual in its row."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import is_missing
from pyncc2._explain.explanation import Range
from pyncc2._explain.wording import MOST_FEATURES, NEAR_TIE, Names, bound, few, times
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.run import Run
from pyncc2._learners.answer import Answer
from pyncc2._learners.margins import Margins
from pyncc2._learners.query import Query
from pyncc2._models.decision import TIE
from pyncc2._words import plural


class Tipping(NamedTuple):
    """How far one row's answer rests on the gaps."""

    point: float | None
    """The gamma up to which its top class rules out all others; None if it always does."""
    feature: str | None
    """The one whose gaps count most against it at that gamma, if any do."""
    span: Range | None
    sentences: list[str]


class Scope(NamedTuple):
    """Which gaps the tipping points of some rows allow for, whatever the classifier."""

    numbers: Sequence[str]
    """The numbers whose training gaps are weighed, and may have moved their cuts."""
    unweighed: list[list[str]]
    """By row, the features whose gaps, there or in training, are passed over."""

    @classmethod
    def of(cls, run: Run, query: Query) -> "Scope":
        """Find the scope for a query's rows."""
        names, assumptions = run.schema.names, query.assumptions
        in_training = dict.fromkeys([*run.without_a_choice, *run.undoubted])
        unweighed = [dict(in_training) for _ in range(query.n_rows)]
        for j in np.flatnonzero(~assumptions.doubted.testing & ~assumptions.gap_valued).tolist():
            for row in np.flatnonzero(is_missing(query.columns[j])):
                unweighed[row][names[j]] = None
        return cls(run.doubted_numbers, list(map(list, unweighed)))


def tippings(
    margins: Margins, answer: Answer, names: Names, scope: Scope, *, is_bound: bool
) -> Iterator[Tipping]:
    """Find each row's tipping point, and its range if the ``answer`` has one.

    ``is_bound`` says whether the classifier's ranges are bounds, and not estimates.
    """
    points = margins.tipping_points()
    factors = margins.log_factors(points)
    rivals = (margins.lead + factors.sum(axis=0)).argmin(axis=1)
    for row, point in enumerate(points.tolist()):
        features = np.flatnonzero(factors[:, row].min(axis=1) < 0)
        features = features[np.argsort(factors[features, row, rivals[row]], kind="stable")].tolist()
        said = list(_said(point, features, names, scope, row, is_bound=is_bound))
        span, top = None, margins.top[row]
        if answer.lower is not None and answer.upper is not None:
            lower, upper = answer.lower[row], answer.upper[row]
            span = Range(names.by_class(lower), names.by_class(upper))
            if upper[top] - lower[top] > TIE:
                said.append(
                    f"Allowing for what the gaps may hide, the probability of {names.classes[top]} "
                    f"is {'' if is_bound else 'estimated to be '}from {bound(lower[top])} to "
                    f"{bound(upper[top])}."
                )
        feature = names.features[features[0]] if features else None
        yield Tipping(point if point < math.inf else None, feature, span, said)


def _said(
    point: float, features: list[int], names: Names, scope: Scope, row: int, *, is_bound: bool
) -> Iterator[str]:
    """Put a tipping point in words. We say "holds" only for a bound that weighs every gap."""
    unweighed = scope.unweighed[row]
    if point < 1 + TIE:
        yield "This is a tie with another class."
        return
    if not features:
        if unweighed:
            yield f"The gaps of {few(unweighed)} are not weighed, so this may rest on them."
        return
    name = names.features[features[0]]
    values, most = f"{name} values", ""
    if others := len(features) - 1:
        values += f" (or those of {plural(others, 'other feature')} with gaps)"
        most = f"; {name} matters most"
    claim = "This holds" if not unweighed else "This stays the answer"
    if not is_bound:
        claim = "By an estimate that keeps the rest of the model still, this stays the answer"
    if point < NEAR_TIE:
        yield (
            f"This is so near a tie that almost any bias in which {values} go unrecorded could "
            "change it."
        )
    elif point < math.inf:
        yield (
            f"{claim} unless some {values} are over {times(point)} times as likely to go "
            f"unrecorded as others{most}."
        )
    else:
        has_numbers = any(map(names.is_numeric, features))
        bands = ", taking numbers in a few broad bands" if has_numbers else ""
        yield f"{claim} however much likelier some {values} are to go unrecorded{bands}."
    if is_bound and scope.numbers and point >= NEAR_TIE:
        yield f"That is given the cuts of {few(scope.numbers)}, which the gaps may have moved."
    if unweighed:
        yield f"It doesn't weigh the gaps of {few(unweighed)}."


def warnings_by_row(
    fitted: Fitted, query: Query, marks: Sequence[tuple[str, ...]], names: Names
) -> list[list[str]]:
    """Give each row's marks, and name its numbers that lie beyond all those of training."""
    said = [[f"Caution for this row: {'; '.join(causes)}."] if causes else [] for causes in marks]
    unused = set(fitted.unused())
    beyond: list[list[str]] = [[] for _ in marks]
    for j, profile in fitted.profiles.items():
        name, column, least, most = names.features[j], query.columns[j], profile.least, profile.most
        if name in unused and not fitted.counted.tables[j][0].any():
            continue
        for row in np.flatnonzero((column < least) | (column > most)):
            beyond[row].append(
                f"{name} = {names.cell(j, column[row].item())} lies beyond all the values observed "
                f"in training ({names.cell(j, least)} to {names.cell(j, most)})."
            )
    for sentences, found in zip(said, beyond, strict=True):
        sentences += found[:MOST_FEATURES]
        if more := found[MOST_FEATURES:]:
            sentences.append(f"The same is true of {plural(len(more), 'more feature')}.")
    return said
