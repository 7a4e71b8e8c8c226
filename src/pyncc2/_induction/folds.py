"""Seeded, stratified folds. Every split of rows, outer or inner, is made by a ``Dealer``."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints, Values
from pyncc2._errors import DataError, Flag
from pyncc2._induction.groups import deal_groups
from pyncc2._induction.splits import Members, Splits


class Shuffler:
    """Random orders from a seed. Published figures rest on them, so a test pins the stream."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def order(self, count: int) -> Ints:
        """Return the next random order of ``count`` items."""
        keys = self._words(count)
        # With its place in the low bits no key is tied, so any way of sorting gives one order.
        low = np.uint64(count.bit_length())
        return np.argsort(keys >> low << low | np.arange(count, dtype=np.uint64))

    def draws(self, count: int) -> Ints:
        """Draw ``count`` of ``count`` items, with replacement."""
        return (self._words(count) % np.uint64(count)).astype(np.intp)

    def _words(self, count: int) -> Values:
        bits = self._random.getrandbits(64 * count)  # the generator's own output, word by word
        return np.frombuffer(bits.to_bytes(8 * count, "little"), "<u8")

    def by_class(self, labels: Ints) -> Ints:
        """Return the rows shuffled within each class, with the classes joined."""
        order = self.order(len(labels))
        return order[np.argsort(labels[order].astype(np.int16), kind="stable")]


class Dealer(NamedTuple):
    """Splits rows into stratified folds, which depend on nothing but these three fields."""

    labels: Ints
    seed: int
    groups: Ints | None = None
    """Each row's group. The rows of a group are never parted."""

    @property
    def units(self) -> int:
        """How many groups, or else rows, there are to split."""
        return len(self.labels if self.groups is None else np.unique(self.groups))

    def take(self, rows: Ints) -> "Dealer":
        """Return the splitter for some of the rows."""
        return Dealer(
            self.labels[rows], self.seed, None if self.groups is None else self.groups[rows]
        )

    def folds(self, runs: int, folds: int) -> Iterator[Ints]:
        """Yield each experiment's testing rows: in every run, deal the shuffled rows in turn."""
        shuffler = Shuffler(self.seed)
        for _ in range(runs):
            if self.groups is None:
                order = shuffler.by_class(self.labels)
                yield from (np.sort(order[k::folds]) for k in range(folds))
            else:
                fold = deal_groups(self.groups, self.labels, np.ones(folds), shuffler.order)
                order = np.argsort(fold, kind="stable")
                yield from np.split(order, np.searchsorted(fold[order], np.arange(1, folds)))

    def resamples(self, count: int) -> Iterator[Ints]:
        """Yield the rows of each bootstrap resample, for which whole groups are drawn."""
        rows, shuffler = np.arange(len(self.labels)), Shuffler(self.seed)
        unit = rows if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
        n_units = int(unit.max()) + 1
        for _ in range(count):
            yield rows.repeat(np.bincount(shuffler.draws(n_units), minlength=n_units)[unit])

    def inner(self, outer: Splits, folds: int, most_scored: int | None = None) -> list[Splits]:
        """Split each outer training set again. Nothing here sees a row that it leaves out.

        All the training rows are learnt from, but about ``most_scored`` at most are scored.
        """
        members: list[list[Ints]] = [[] for _ in range(folds)]  # left out or learnt, as in outer
        scored: list[list[Ints]] = [[] for _ in range(folds)]
        for experiment in range(outer.n_experiments):
            training = outer.training_rows(experiment, len(self.labels))
            dealer = self.take(training)
            if self.groups is not None and dealer.units < 2:
                raise DataError(
                    "A training set has only one group, and tuning inside it must leave a group "
                    "out. Add groups, or drop the option that tunes: ",
                    *(Flag("--caution"), ", ", Flag("--select-features"), ", ", Flag("--coverage")),
                    *(" or ", Flag("--classifier", "logistic"), "."),
                )
            # A lone row is scored by a model of itself, as it can't be left out.
            for k, fold in enumerate(dealer.folds(1, folds)):
                rows = training[fold] if len(training) > 1 else training[:0]
                if outer.learnt is None:
                    members[k].append(np.concatenate([outer.left_out.rows_of(experiment), rows]))
                else:
                    members[k].append(np.delete(training, fold[: len(rows)]))
                if most_scored is not None and len(rows) * folds > most_scored:
                    rows = rows[Shuffler(self.seed).order(len(rows))[: most_scored // folds]]
                scored[k].append(rows if len(training) > 1 else training)
        pairs = zip(members, scored, strict=True)
        if outer.learnt is not None:
            return [Splits.learning_from(*pair) for pair in pairs]
        return [Splits(outer.n_experiments, Members.of(a), Members.of(b)) for a, b in pairs]

    def share(self, share: float) -> Ints:
        """Return about ``share`` of each class's rows, but never a whole class."""
        labels = self.labels
        if self.groups is not None:
            rooms = np.array([1 - share, share])
            taken = deal_groups(self.groups, labels, rooms, Shuffler(self.seed).order) == 1
            for label in np.setdiff1d(labels, labels[~taken]):
                if taken[labels == label].all():
                    taken[self.groups == self.groups[np.argmax(labels == label)]] = False
            return np.flatnonzero(taken)
        order = Shuffler(self.seed).by_class(labels)
        chosen = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
        for label in np.setdiff1d(labels, labels[order[~chosen]]):
            chosen[np.argmax(labels[order] == label)] = False
        return np.sort(order[chosen])
