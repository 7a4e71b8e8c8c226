"""Dealing whole groups to folds, with the classes as even as the groups allow."""

from collections.abc import Callable

import numpy as np

from pyncc2._arrays import Floats, Ints

_PLACED_WITH_CARE = 10
"""Among many groups, only the largest and the smallest are placed one by one: this many of each
kind for each fold. The rest are dealt in turn, which is much faster."""
_MANY_GROUPS = 4 * _PLACED_WITH_CARE
"""For each fold. With more than this, over half of the groups can be dealt in turn."""


def deal_groups(groups: Ints, labels: Ints, rooms: Floats, shuffle: Callable[[int], Ints]) -> Ints:
    """Return each row's fold. ``rooms`` has the folds' relative sizes.

    Each group, roughly from the largest, goes where it adds least to the sum of squares of the
    folds' shares of each class. No fold stays empty if there are enough groups and equal rooms.
    """
    group, label = (np.unique(codes, return_inverse=True)[1] for codes in (groups, labels))
    n_groups, n_classes = int(group.max()) + 1, int(label.max()) + 1
    counts = np.bincount(group * n_classes + label, minlength=n_groups * n_classes)
    counts = counts.reshape(n_groups, n_classes)
    shares = counts / counts.sum(axis=0)
    # Sizes are blurred by up to a factor of 2, so that each run gets other folds.
    order = np.argsort(-shares.sum(axis=1) * (1 + shuffle(n_groups) / n_groups), kind="stable")

    fold, held = np.empty(n_groups, np.intp), np.zeros((len(rooms), n_classes))
    careful = _PLACED_WITH_CARE * len(rooms)
    if n_groups > _MANY_GROUPS * len(rooms) and np.ptp(rooms) == 0:
        # Among many groups, those of middling size even out when like ones are dealt in turn.
        bulk = order[careful:-careful]
        bulk = bulk[np.lexsort([*counts[bulk].T, counts[bulk].argmax(axis=1)])]
        fold[bulk] = np.arange(len(bulk)) % len(rooms)
        np.add.at(held, fold[bulk], shares[bulk])
        order = np.concatenate([order[:careful], order[-careful:]])
    for g in order.tolist():
        added = ((held + shares[g] / 2) * shares[g]).sum(axis=1) / rooms
        fold[g] = np.lexsort([held.sum(axis=1) / rooms, added.round(14)])[0]
        held[fold[g]] += shares[g]
    return fold[group]
