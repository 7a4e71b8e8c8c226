"""Seeded, stratified folds, and the rows that each experiment learns from and classifies."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, Values
from pyncc2._errors import DataError, Flag

_PLACED_WITH_CARE = 10
"""Among many groups, only the largest and the smallest are placed one by one: this many of each
kind for each fold. The rest are dealt in turn, which is much faster."""
_MANY_GROUPS = 4 * _PLACED_WITH_CARE
"""For each fold. With more than this, over half of the groups can be dealt in turn."""


class ExperimentRows(NamedTuple):
    """Rows, each paired with an experiment and sorted by it. A row can occur in several."""

    experiment: Ints
    row: Ints

    @classmethod
    def of(cls, groups: Sequence[Ints]) -> "ExperimentRows":
        """Pair the rows ``groups[e]`` with experiment ``e``."""
        lengths = [len(group) for group in groups]
        return cls(np.repeat(np.arange(len(groups)), lengths), np.concatenate(groups))

    def span(self, experiment: int) -> slice:
        """Return the places of one experiment's rows."""
        return slice(*np.searchsorted(self.experiment, [experiment, experiment + 1]))

    def rows_of(self, experiment: int) -> Ints:
        """Return one experiment's rows."""
        return self.row[self.span(experiment)]

    def only(self, experiment: int) -> "ExperimentRows":
        """Return one experiment's rows, as those of experiment 0."""
        return ExperimentRows.of([self.rows_of(experiment)])


class Splits(NamedTuple):
    """Experiments that are learnt together. Each trains on the rows that it doesn't leave out.

    Or else ``training`` lists the rows to train on, which may repeat, and ``left_out`` is empty.
    """

    n_experiments: int
    left_out: ExperimentRows
    scored: ExperimentRows
    """The rows to classify, none of which is learnt from."""
    training: ExperimentRows | None = None

    @classmethod
    def holding_out(cls, folds: Sequence[Ints]) -> "Splits":
        """Return one experiment for each fold, which classifies that fold."""
        held_out = ExperimentRows.of(folds)
        return cls(len(folds), held_out, held_out)

    @classmethod
    def learning_from(cls, training: Sequence[Ints], scored: Sequence[Ints]) -> "Splits":
        """Return one experiment for each set of training rows, which classifies those scored."""
        nobody = ExperimentRows.of([np.empty(0, np.intp)])
        return cls(len(training), nobody, ExperimentRows.of(scored), ExperimentRows.of(training))

    @classmethod
    def whole(cls) -> "Splits":
        """Return one experiment that trains on every row."""
        return cls.holding_out([np.empty(0, np.intp)])

    @property
    def is_whole(self) -> bool:
        """Whether it is one experiment that trains on every row."""
        n_set_apart = len(self.left_out.row) + len(self.scored.row)
        return self.n_experiments == 1 and self.training is None and not n_set_apart

    def class_sizes(self, labels: Ints, everyone: Ints) -> Ints:
        """Count the training rows by experiment and class. ``everyone`` counts all the labels."""
        experiment, row = self.left_out if self.training is None else self.training
        key = experiment * len(everyone) + labels[row]
        sizes = np.bincount(key, minlength=self.n_experiments * len(everyone))
        sizes = sizes.reshape(-1, len(everyone))
        return everyone - sizes if self.training is None else sizes

    def only(self, experiment: int) -> "Splits":
        """Return one of the experiments."""
        training = None if self.training is None else self.training.only(experiment)
        return Splits(1, self.left_out.only(experiment), self.scored.only(experiment), training)

    def training_rows(self, experiment: int, n_rows: int) -> Ints:
        """Return one experiment's training rows, in order."""
        if self.training is not None:
            return self.training.rows_of(experiment)
        keep = np.ones(n_rows, bool)
        keep[self.left_out.rows_of(experiment)] = False
        return np.flatnonzero(keep)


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


class FoldSplitter(NamedTuple):
    """Splits rows into stratified folds, which depend on nothing but these three fields."""

    labels: Ints
    seed: int
    groups: Ints | None = None
    """Each row's group. The rows of a group are never parted."""

    @property
    def units(self) -> int:
        """How many groups, or else rows, there are to split."""
        return len(self.labels if self.groups is None else np.unique(self.groups))

    def take(self, rows: Ints) -> "FoldSplitter":
        """Return the splitter for some of the rows."""
        return FoldSplitter(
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
                fold = _deal_groups(self.groups, self.labels, np.ones(folds), shuffler.order)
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
        # Like the outer splits, the inner ones list the rows left out, or else those trained on.
        listed: list[list[Ints]] = [[] for _ in range(folds)]
        scored: list[list[Ints]] = [[] for _ in range(folds)]
        for experiment in range(outer.n_experiments):
            training = outer.training_rows(experiment, len(self.labels))
            splitter = self.take(training)
            if self.groups is not None and splitter.units < 2:
                raise DataError(
                    "A training set has only one group, and tuning inside it must leave a group "
                    "out. Add groups, or drop the option that tunes: ",
                    *(Flag("--caution"), ", ", Flag("--select-features"), ", ", Flag("--coverage")),
                    *(" or ", Flag("--classifier", "logistic"), "."),
                )
            # A lone row is scored by a model of itself, as it can't be left out.
            for k, fold in enumerate(splitter.folds(1, folds)):
                rows = training[fold] if len(training) > 1 else training[:0]
                if outer.training is None:
                    listed[k].append(np.concatenate([outer.left_out.rows_of(experiment), rows]))
                else:
                    listed[k].append(np.delete(training, fold[: len(rows)]))
                if most_scored is not None and len(rows) * folds > most_scored:
                    rows = rows[Shuffler(self.seed).order(len(rows))[: most_scored // folds]]
                scored[k].append(rows if len(training) > 1 else training)
        pairs = zip(listed, scored, strict=True)
        if outer.training is not None:
            return [Splits.learning_from(*pair) for pair in pairs]
        return [
            Splits(outer.n_experiments, ExperimentRows.of(a), ExperimentRows.of(b))
            for a, b in pairs
        ]

    def share(self, share: float) -> Ints:
        """Return about ``share`` of each class's rows, but never a whole class."""
        labels = self.labels
        if self.groups is not None:
            rooms = np.array([1 - share, share])
            taken = _deal_groups(self.groups, labels, rooms, Shuffler(self.seed).order) == 1
            for label in np.setdiff1d(labels, labels[~taken]):
                if taken[labels == label].all():
                    taken[self.groups == self.groups[np.argmax(labels == label)]] = False
            return np.flatnonzero(taken)
        order = Shuffler(self.seed).by_class(labels)
        chosen = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
        for label in np.setdiff1d(labels, labels[order[~chosen]]):
            chosen[np.argmax(labels[order] == label)] = False
        return np.sort(order[chosen])


def _deal_groups(groups: Ints, labels: Ints, rooms: Floats, shuffle: Callable[[int], Ints]) -> Ints:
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
