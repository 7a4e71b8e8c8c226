"""Seeded, stratified folds. Every split of rows, outer or inner, is made by a ``Dealer``."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._induction.splits import Members, Splits


class Shuffler:
    """Random orders from a seed. Published figures rest on them, so a test pins the stream."""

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


class Dealer(NamedTuple):
    """Deals rows to folds. The folds depend on these fields alone."""

    labels: Ints
    seed: int

    def take(self, rows: Ints) -> "Dealer":
        """Return the dealer of some of the rows."""
        return Dealer(self.labels[rows], self.seed)

    def folds(self, runs: int, folds: int) -> Iterator[Ints]:
        """Yield each experiment's testing rows: in every run, deal the shuffled rows in turn."""
        shuffler = Shuffler(self.seed)
        for _ in range(runs):
            order = shuffler.by_class(self.labels)
            yield from (np.sort(order[k::folds]) for k in range(folds))

    def inner(self, outer: Splits, folds: int, most_scored: int | None = None) -> list[Splits]:
        """Split each outer training set again. Nothing here sees a row that it leaves out.

        All the training rows are learnt from, but about ``most_scored`` at most are scored.
        """
        left_out: list[list[Ints]] = [[] for _ in range(folds)]
        scored: list[list[Ints]] = [[] for _ in range(folds)]
        for experiment in range(outer.n_experiments):
            training = outer.training_rows(experiment, len(self.labels))
            # A lone row is scored by a model of itself, as it can't be left out.
            for k, fold in enumerate(self.take(training).folds(1, folds)):
                rows = training[fold] if len(training) > 1 else training[:0]
                left_out[k].append(np.concatenate([outer.left_out.rows_of(experiment), rows]))
                if most_scored is not None and len(rows) * folds > most_scored:
                    rows = rows[Shuffler(self.seed).order(len(rows))[: most_scored // folds]]
                scored[k].append(rows if len(training) > 1 else training)
        pairs = zip(left_out, scored, strict=True)
        return [Splits(outer.n_experiments, Members.of(a), Members.of(b)) for a, b in pairs]

    def share(self, share: float) -> Ints:
        """Return about ``share`` of each class's rows, but never a whole class."""
        labels = self.labels
        order = Shuffler(self.seed).by_class(labels)
        chosen = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
        for label in np.setdiff1d(labels, labels[order[~chosen]]):
            chosen[np.argmax(labels[order] == label)] = False
        return np.sort(order[chosen])
