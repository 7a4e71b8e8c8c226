"""NBC's features: their values, likelihood ratios and importance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._describe.importance import Grouping
from pyncc2._describe.points import in_points
from pyncc2._evaluation.proportions import ratio_interval
from pyncc2._induction import bayes_tables
from pyncc2._induction.counts import Counts
from pyncc2._jobs.bands import value_names
from pyncc2._jobs.model import Fitted


class Ratios(NamedTuple):
    """A feature that NBC uses. Each array has a row for each value or bin."""

    name: str
    importance: float
    """The share of the class's entropy that it removes alone, with each row or group left out."""
    values: Sequence[str]
    cuts: Floats | None
    gap_is_value: bool
    """If so, the gap is the first value."""
    counts: Ints
    points: Floats
    of_class: Ints
    """The class whose odds against the rest each ratio multiplies."""
    ratio: Floats
    low: Floats
    high: Floats

    @property
    def strongest(self) -> int:
        """The value that does most for its class: its rows there, times its log ratio."""
        rows = self.counts[np.arange(len(self.counts)), self.of_class]
        return int(np.where(rows > 0, rows * np.log(self.ratio), -np.inf).argmax())


def used_features(
    fitted: Fitted,
    prior: Floats,
    positive: int | None,
    grouping: Grouping | None,
    *,
    has_intervals: bool,
) -> list[Ratios]:
    """Describe the features in use, the most important first.

    All features' values are worked on together, end to end.
    """
    counts = _counts(fitted)
    slots, used = counts.value_slots()[0], np.flatnonzero(counts.used[0]).tolist()
    if not used:
        return []
    cells, owner = counts.cells[0, slots], counts.feature[slots]
    observed = counts.observed()[0, owner]
    log_chance = bayes_tables.log_likelihoods(counts)[0, slots]
    chance = np.exp(log_chance)

    if positive is None:
        of_class = np.where(cells > 0, log_chance, -np.inf).argmax(axis=1)
    else:
        of_class = np.full(len(cells), positive)
    chosen = np.arange(len(cells)), of_class
    rest = np.tile(prior, (len(cells), 1))
    rest[chosen] = 0
    ratio = chance[chosen] * rest.sum(axis=1) / (chance * rest).sum(axis=1)
    if grouping is None:
        worth = observed.astype(float)
        stakes = fitted.assumptions.stakes(counts.classes)
        importance = dict(enumerate(bayes_tables.importance(counts, stakes)[0].tolist()))
    else:
        worth = observed / np.concatenate([grouping.of_values[j] for j in used])
        importance = grouping.importance
    low, high = _interval(cells / observed.clip(1), worth, chosen, rest)
    unsure = np.isin(owner, grouping.cut_by_group if grouping else []) | (not has_intervals)
    low[unsure] = high[unsure] = np.nan

    points = in_points(log_chance, positive)
    ends = np.cumsum(counts.sizes[0, used]).tolist()
    features = [
        Ratios(
            name=fitted.schema.features[j].name,
            importance=importance[j],
            values=value_names(fitted.counted, fitted.schema, j),
            cuts=fitted.counted.cuts[j],
            gap_is_value=j in fitted.counted.gap_valued,
            counts=cells[part],
            points=points[part],
            of_class=of_class[part],
            ratio=ratio[part],
            low=low[part],
            high=high[part],
        )
        for j, part in zip(used, map(slice, [0, *ends], ends), strict=True)
    ]
    return sorted(features, key=lambda feature: -round(feature.importance, 12))


def unused_features(fitted: Fitted) -> dict[str, str]:
    """Return the features that NBC doesn't use, each with the reason."""
    counts, reasons = _counts(fitted), {}
    for j in np.flatnonzero(~counts.used[0]).tolist():
        name, labels, *_ = fitted.schema.features[j]
        if not fitted.counted.tables[j][1:].any():
            reasons[name] = "no training row has a value"
        elif counts.sizes[0, j] > 1:
            reasons[name] = "feature selection left it out"
        elif labels is None:
            reasons[name] = "no cut separates the classes well enough"
        else:
            reasons[name] = "it has only one value"
    return reasons


def _counts(fitted: Fitted) -> Counts:
    """Return the counts. An empty column is not used, since all its ratios are 1."""
    counts = fitted.counted.counts()
    return counts._replace(used=counts.used & counts.observed().any(axis=2))


def _interval(
    shares: Floats, rows: Floats, chosen: tuple[Ints, Ints], rest: Floats
) -> tuple[Floats, Floats]:
    """Bound a class's share over the weighted mean of the others' shares.

    The others count as one sample, of (sum of w)^2 / (sum of w^2 / n) rows (Kish).
    """
    tiny = np.finfo(float).tiny
    rest = rest * (rows > 0)
    rest /= rest.sum(axis=1, keepdims=True).clip(tiny)
    rest_rows = rest.sum(axis=1) / (rest**2 / rows.clip(tiny)).sum(axis=1).clip(tiny)
    rest_share = (rest * shares).sum(axis=1).clip(max=1)
    return ratio_interval(
        shares[chosen] * rows[chosen], rows[chosen], rest_share * rest_rows, rest_rows
    )
