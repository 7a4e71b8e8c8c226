"""NBC's features: their values, likelihood ratios and importance.

A feature's importance is that of ``bayes_tables``. Where rows come in groups, a row's whole group
is taken out of the counts, and the intervals are widened by the groups' design effects.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Sample
from pyncc2._commands.describe.points import in_points
from pyncc2._data.table.table import TypedTable
from pyncc2._learning.batched import bayes_tables
from pyncc2._learning.batched.counts import Counts
from pyncc2._learning.batched.fold_counter import FoldCounter
from pyncc2._learning.batched.folds import FoldSplitter, Splits
from pyncc2._learning.model import FittedModel
from pyncc2._learning.preparation import training_groups, training_sample
from pyncc2._learning.range_names import value_names
from pyncc2._validation.statistics.proportions import (
    design_effects,
    few_groups_effect,
    ratio_interval,
)

_FOLDS = 10  # of the cross-validation in which a number that is constant in each group is cut anew


class LikelihoodRatios(NamedTuple):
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


class GroupEffects(NamedTuple):
    """How the groups bear on NBC's features. The mappings are keyed by a feature's place."""

    n_groups: int
    of_values: dict[int, Floats]
    """The design effects, by value and class."""
    importance: dict[int, float]
    cut_by_group: list[int]
    """The numeric features in use of which no group has two values."""


def group_effects(table: TypedTable, fitted: FittedModel, prior: Floats) -> GroupEffects:
    """Find the design effects and importances, from the grouped rows that a model learnt from."""
    sample, _ = training_sample(table)
    labels, groups = sample.labels, training_groups(table)
    assert groups is not None
    counted, counts = fitted.counted, fitted.counted.counts()
    found = GroupEffects(
        n_groups=len(np.unique(groups)), of_values={}, importance={}, cut_by_group=[]
    )
    widening = few_groups_effect(found.n_groups)
    for j, codes in enumerate(counted.codes(sample.columns)):
        if counts.used[0, j]:
            seen, size = codes != MISSING, int(counts.sizes[0, j])
            values, truth, group = codes[seen], labels[seen], groups[seen]
            found.of_values[j] = widening * design_effects(values, size, truth, len(prior), group)
            found.importance[j] = _leaving_groups_out(
                values, size, truth, group, class_sizes=counted.classes, prior=prior
            )
            if counted.cuts[j] is not None and _is_one_per_group(sample.columns[j], groups):
                found.cut_by_group.append(j)
                alone = sample.of_features([j])
                splitter = FoldSplitter(labels, fitted.settings.seed, groups)
                found.importance[j] = _cutting_anew(alone, j in counted.gap_valued, splitter, prior)
    return found


def used_features(
    fitted: FittedModel,
    prior: Floats,
    positive: int | None,
    effects: GroupEffects | None,
    *,
    has_intervals: bool,
) -> list[LikelihoodRatios]:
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
    if effects is None:
        worth = observed.astype(float)
        costs = fitted.assumptions.costs(counts.classes)
        importance = dict(enumerate(bayes_tables.importance(counts, costs)[0].tolist()))
    else:
        worth = observed / np.concatenate([effects.of_values[j] for j in used])
        importance = effects.importance
    low, high = _interval(cells / observed.clip(1), worth, chosen, rest)
    unsure = np.isin(owner, effects.cut_by_group if effects else []) | (not has_intervals)
    low[unsure] = high[unsure] = np.nan

    points = in_points(log_chance, positive)
    ends = np.cumsum(counts.sizes[0, used]).tolist()
    features = [
        LikelihoodRatios(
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


def unused_features(fitted: FittedModel) -> dict[str, str]:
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


def _counts(fitted: FittedModel) -> Counts:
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


def _is_one_per_group(values: Floats, groups: Ints) -> bool:
    """Tell whether groups repeat their values, and never change them."""
    seen = ~np.isnan(values)
    _, first, group = np.unique(groups[seen], return_index=True, return_inverse=True)
    return len(first) < len(group) and bool((values[seen] == values[seen][first][group]).all())


def _leaving_groups_out(
    codes: Ints, size: int, labels: Ints, groups: Ints, *, class_sizes: Ints, prior: Floats
) -> float:
    """Return one feature's importance, from the rows that have a value."""

    def by_class(keys: Ints, n_keys: int) -> Ints:
        cells = keys.astype(np.intp) * len(prior) + labels
        return np.bincount(cells, minlength=n_keys * len(prior)).reshape(n_keys, len(prior))

    distinct, group = np.unique(groups, return_inverse=True)
    parts, part = np.unique(group * size + codes, return_inverse=True)
    inside, cells = by_class(part, len(parts)), by_class(codes, size)
    others = cells.sum(axis=0) - by_class(group, len(distinct))[parts // size]
    chance = (cells[parts % size] - inside + 1) / (others + size)
    gain = inside * np.log(chance / (chance @ prior)[:, None])
    return float(gain.sum(axis=0) @ bayes_tables.row_weights(class_sizes, prior))


def _cutting_anew(
    sample: Sample, gap_is_value: bool, splitter: FoldSplitter, prior: Floats
) -> float:
    """Return the importance of a sample's one feature, with its cuts learnt anew in each fold."""
    counter, gain = FoldCounter(sample, np.array([gap_is_value])), 0.0
    weights = bayes_tables.row_weights(sample.class_sizes, prior)
    for splits in splitter.inner(Splits.whole(), min(_FOLDS, splitter.units)):
        _, counts, rows = counter.induce(splits)
        chance = np.exp(rows.total(bayes_tables.log_likelihoods(counts)))
        truth = sample.labels[splits.scored.row]
        ratios = chance[np.arange(len(truth)), truth] / (chance @ prior)
        gain += float(weights[truth] @ np.log(ratios))
    return gain
