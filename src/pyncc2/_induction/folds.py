"""Seeded, stratified folds."""

import random

import numpy as np

from pyncc2._arrays import Ints


class Shuffler:
    """Random orders from a seed. Python's generator is used, as NumPy may change its streams."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def order(self, count: int) -> Ints:
        """Return the next random order of ``count`` items."""
        keys = np.frombuffer(self._random.randbytes(8 * count), "<u8")
        # With its place in the low bits no key is tied, so any way of sorting gives one order.
        bits = np.uint64(count.bit_length())
        return np.argsort(keys >> bits << bits | np.arange(count, dtype=np.uint64))

    def by_class(self, labels: Ints) -> Ints:
        """Return the rows shuffled within each class, with the classes joined."""
        order = self.order(len(labels))
        return order[np.argsort(labels[order].astype(np.int16), kind="stable")]


def stratified_folds(labels: Ints, runs: int, folds: int, seed: int) -> list[Ints]:
    """Return each experiment's testing rows: in every run, deal the shuffled rows in turn."""
    shuffler = Shuffler(seed)
    orders = (shuffler.by_class(labels) for _ in range(runs))
    return [np.sort(order[k::folds]) for order in orders for k in range(folds)]


def stratified_share(labels: Ints, share: float, seed: int) -> Ints:
    """Return about ``share`` of each class's rows, but never a whole class."""
    order = Shuffler(seed).by_class(labels)
    chosen = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    for label in np.setdiff1d(labels, labels[order[~chosen]]):
        chosen[np.argmax(labels[order] == label)] = False
    return np.sort(order[chosen])
