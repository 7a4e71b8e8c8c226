"""What goes beside an answer: how far it rests on the gaps, and what is unusual in its row."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._explain.explanation import Range
from pyncc2._explain.wording import MOST_FEATURES, Names, bound, few, times
from pyncc2._jobs.model import Fitted
from pyncc2._learners.margins import Margins
from pyncc2._learners.query import Query
from pyncc2._models.decision import TIE
from pyncc2._words import plural


class Tipping(NamedTuple):
    """The gamma up to which a row's top class rules out all others."""

    label: str
    point: float | None
    """None if it does so at every gamma."""
    features: tuple[int, ...]
    """Those whose gaps count against it. First is the one that counts most at that gamma."""


def tippings(margins: Margins, names: Names) -> Iterator[Tipping]:
    """Find each row's tipping point, and the features behind it."""
    points = margins.tipping_points()
    factors = margins.log_factors(points)
    rivals = (margins.lead + factors.sum(axis=0)).argmin(axis=1)
    for row, point in enumerate(points.tolist()):
        features = np.flatnonzero(factors[:, row].min(axis=1) < 0)
        features = features[np.argsort(factors[features, row, rivals[row]], kind="stable")]
        label = names.classes[margins.top[row]]
        yield Tipping(label, point if point < math.inf else None, tuple(features.tolist()))


def gap_sentences(tipping: Tipping, span: Range | None, names: Names) -> Iterator[str]:
    """Say when an answer would tip, and its range if gaps are in doubt. It may rest on no gap."""
    label, point, features = tipping
    if point is not None and point < 1 + TIE:
        yield "This is a tie with another class."
    elif features:
        name = names.features[features[0]]
        values = f"{name} values"
        if features[1:]:
            values += f" (or those of {plural(len(features) - 1, 'other feature')} with gaps)"
        if point is None:
            has_numbers = any(map(names.is_numeric, features))
            held = ", taking numbers in a few broad bands" if has_numbers else ""
            yield f"This holds however much likelier some {values} are to go unrecorded{held}."
        else:
            most = f"; {name} matters most" if features[1:] else ""
            yield (
                f"This holds unless some {values} are over {times(point)} times as likely to go "
                f"unrecorded as others{most}."
            )
    if span and span.upper[label] - span.lower[label] > TIE:
        yield (
            f"Allowing for what the gaps may hide, the probability of {label} is from "
            f"{bound(span.lower[label])} to {bound(span.upper[label])}."
        )


def values_beyond(fitted: Fitted, query: Query, names: Names) -> list[list[str]]:
    """Say, for each row, which of its numbers lie beyond all those of the training rows."""
    unused = set(fitted.unused())
    beyond: list[list[int]] = [[] for _ in range(query.n_rows)]
    ends = {}
    for j, profile in fitted.profiles.items():
        counts = names.features[j] not in unused or fitted.counted.tables[j][0].any()
        if counts and profile.least is not None and profile.most is not None:
            ends[j] = f"{names.cell(j, profile.least)} to {names.cell(j, profile.most)}"
            column = query.columns[j]
            for row in np.flatnonzero((column < profile.least) | (column > profile.most)):
                beyond[row].append(j)

    def sentences(row: int, features: list[int]) -> Iterator[str]:
        for j in features[:MOST_FEATURES]:
            value = f"{names.features[j]} = {names.cell(j, query.columns[j][row].item())}"
            yield f"{value} lies beyond all the values observed in training ({ends[j]})."
        if more := [names.features[j] for j in features[MOST_FEATURES:]]:
            yield f"{few(more)} also {'lie' if more[1:] else 'lies'} beyond those observed."

    return [list(sentences(row, features)) for row, features in enumerate(beyond)]
