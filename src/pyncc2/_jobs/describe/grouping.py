"""What a description must take from the rows themselves when they come in groups."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints
from pyncc2._evaluation.proportions import design_effects, few_groups_effect
from pyncc2._jobs.describe.importance import leaving_groups_out
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.study import training_groups, training_sample
from pyncc2._table.table import Table


class Grouping(NamedTuple):
    """The mappings are keyed by a feature's place."""

    n_groups: int
    of_values: dict[int, Floats]
    """The design effects, by value and class."""
    of_gaps: dict[int, Floats]
    """The same for being missing, by class."""
    importance: dict[int, float]
    cut_by_group: list[str]
    """The numeric features in use of which no group has two values."""


def grouping_of(table: Table, fitted: Fitted, prior: Floats) -> Grouping:
    """Go through the rows that a model was learnt from."""
    sample, _ = training_sample(table)
    labels, groups = sample.labels, training_groups(table)
    assert groups is not None
    counted, counts = fitted.counted, fitted.counted.counts()
    found = Grouping(
        n_groups=len(np.unique(groups)), of_values={}, of_gaps={}, importance={}, cut_by_group=[]
    )
    widening = few_groups_effect(found.n_groups)
    for j, codes in enumerate(counted.codes(sample.columns)):
        if counts.used[0, j]:
            seen, size = codes != MISSING, int(counts.sizes[0, j])
            own, truth, group = codes[seen], labels[seen], groups[seen]
            found.of_values[j] = widening * design_effects(own, size, truth, len(prior), group)
            found.importance[j] = leaving_groups_out(
                own, size, truth, group, class_sizes=counted.classes, prior=prior
            )
            if counted.cuts[j] is not None and _is_one_per_group(sample.columns[j], groups):
                found.cut_by_group.append(fitted.schema.features[j].name)
    for j, codes in enumerate(counted.bins(sample.columns)):
        if (is_gap := codes == MISSING).any():
            effects = design_effects(is_gap.astype(np.intp), 2, labels, len(prior), groups)
            found.of_gaps[j] = widening * effects[1]
    return found


def _is_one_per_group(values: Floats, groups: Ints) -> bool:
    """Tell whether groups repeat their values, and never change them."""
    seen = ~np.isnan(values)
    _, first, group = np.unique(groups[seen], return_index=True, return_inverse=True)
    return len(first) < len(group) and bool((values[seen] == values[seen][first][group]).all())
