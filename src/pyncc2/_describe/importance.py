"""NBC's importance and design effects where rows come in groups.

A feature's importance is that of ``bayes_tables``. Where rows come in groups, a row's whole group
is taken out of the counts, and the intervals are widened by the groups' design effects.
"""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints
from pyncc2._evaluation.proportions import design_effects, few_groups_effect
from pyncc2._induction.bayes_tables import log_likelihoods, row_weights
from pyncc2._induction.folds import Dealer
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Splits
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.preparation import training_groups, training_sample
from pyncc2._models.sample import Sample
from pyncc2._table.table import TypedTable

_FOLDS = 10  # of the cross-validation in which a number that is constant in each group is cut anew


class Grouping(NamedTuple):
    """How the groups bear on NBC's features. The mappings are keyed by a feature's place."""

    n_groups: int
    of_values: dict[int, Floats]
    """The design effects, by value and class."""
    importance: dict[int, float]
    cut_by_group: list[int]
    """The numeric features in use of which no group has two values."""


def grouping_of(table: TypedTable, fitted: Fitted, prior: Floats) -> Grouping:
    """Find the design effects and importances, from the grouped rows that a model learnt from."""
    sample, _ = training_sample(table)
    labels, groups = sample.labels, training_groups(table)
    assert groups is not None
    counted, counts = fitted.counted, fitted.counted.counts()
    found = Grouping(n_groups=len(np.unique(groups)), of_values={}, importance={}, cut_by_group=[])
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
                alone = sample._replace(columns=(sample.columns[j],), sizes=(None,))
                dealer = Dealer(labels, fitted.settings.seed, groups)
                found.importance[j] = _cutting_anew(alone, j in counted.gap_valued, dealer, prior)
    return found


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
    return float(gain.sum(axis=0) @ row_weights(class_sizes, prior))


def _cutting_anew(sample: Sample, gap_is_value: bool, dealer: Dealer, prior: Floats) -> float:
    """Return the importance of a sample's one feature, with its cuts learnt anew in each fold."""
    inducer, gain = Inducer(sample, np.array([gap_is_value])), 0.0
    weights = row_weights(np.bincount(sample.labels, minlength=len(prior)), prior)
    for splits in dealer.inner(Splits.whole(), min(_FOLDS, dealer.units)):
        _, counts, rows = inducer.induce(splits)
        chance = np.exp(rows.total(log_likelihoods(counts)))
        truth = sample.labels[splits.scored.row]
        ratios = chance[np.arange(len(truth)), truth] / (chance @ prior)
        gain += float(weights[truth] @ np.log(ratios))
    return gain
