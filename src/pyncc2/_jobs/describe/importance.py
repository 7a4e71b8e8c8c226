"""A feature's importance: the mean of ln(P(class | value) / P(class)), over the class's entropy.

A row, or its whole group, is taken out of the counts first, so that a feature gains nothing by
having a value for each. The prior and the cuts stay. Classes weigh as they do in the prior.
"""

import numpy as np

from pyncc2._arrays import Floats, Ints


def leaving_rows_out(cells: Ints, chance: Floats, class_sizes: Ints, prior: Floats) -> Floats:
    """Return each value's part in it, from its rows and NBC's factors, both by value and class."""
    value, label = np.nonzero(cells)
    n, whole = cells[value, label], chance[value, label]
    without = n / ((n + 1) / whole - 1)
    overall = (chance @ prior)[value] + prior[label] * (without - whole)
    gain = n * _row_weights(class_sizes, prior)[label] * np.log(without / overall)
    return np.bincount(value, gain, len(cells)).astype(float)


def leaving_groups_out(
    codes: Ints, size: int, labels: Ints, groups: Ints, *, class_sizes: Ints, prior: Floats
) -> float:
    """Return it for one feature, from the rows that have a value."""

    def by_class(keys: Ints, n_keys: int) -> Ints:
        cells = keys.astype(np.intp) * len(prior) + labels
        return np.bincount(cells, minlength=n_keys * len(prior)).reshape(n_keys, len(prior))

    distinct, group = np.unique(groups, return_inverse=True)
    parts, part = np.unique(group * size + codes, return_inverse=True)
    own, cells = by_class(part, len(parts)), by_class(codes, size)
    others = cells.sum(axis=0) - by_class(group, len(distinct))[parts // size]
    chance = (cells[parts % size] - own + 1) / (others + size)
    gain = own * np.log(chance / (chance @ prior)[:, None])
    return float(gain.sum(axis=0) @ _row_weights(class_sizes, prior))


def _row_weights(class_sizes: Ints, prior: Floats) -> Floats:
    present = prior[(class_sizes > 0) & (prior > 0)]
    weights: Floats = prior / class_sizes.clip(1) / -(present @ np.log(present))
    return weights
