"""The conditions of a comparison: fewer training rows, and gaps made inside each fold."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values, is_missing
from pyncc2._data.table.table import Schema
from pyncc2._errors import DataError, Flag
from pyncc2._learning.batched.folds import Splits
from pyncc2._learning.classifiers.training import FoldStack, LearningTask
from pyncc2._options.option import Blanking
from pyncc2._options.settings import Settings
from pyncc2._words import listing

_THINNING, _TRAINING, _TESTING = range(3)  # each has its own random numbers
_HALVINGS = 100  # in the search for a chance


class Condition(NamedTuple):
    """One cell of the grid. None leaves the rows as they are."""

    train_size: int | None = None
    blank_training: Blanking | None = None
    blank_testing: Blanking | None = None
    blank_gamma: float | None = None
    """How many times lower the odds of a gap are for the other values. None gives them no gaps."""

    @property
    def gaps(self) -> "Condition":
        """The same gaps, at the full size."""
        return self._replace(train_size=None)


def conditions_of(settings: Settings) -> list[Condition]:
    """Return every combination of the options. Those with the same gaps follow each other."""
    sizes = sorted(set(settings.train_size), key=lambda size: size or np.inf)
    return [
        Condition(size, training, testing, settings.blank_gamma)
        for training in dict.fromkeys(settings.blank_training) or [None]
        for testing in dict.fromkeys(settings.blank_testing) or [None]
        for size in sizes or [None]
    ]


class Alteration:
    """Applies a condition to the folds of one table.

    The random numbers depend on the seed and the fold alone. So a larger size adds rows to a
    smaller one's, a larger share adds gaps, and a row's gaps are the same at every size.
    """

    def __init__(self, task: LearningTask, schema: Schema, condition: Condition) -> None:
        self._task, self._size = task, condition.train_size
        _check_size(task, schema, self._size)
        self._chances = {
            stage: _chances(task, schema, blanking, condition.blank_gamma, flag)
            for stage, blanking, flag in (
                (_TRAINING, condition.blank_training, "--blank-training"),
                (_TESTING, condition.blank_testing, "--blank-testing"),
            )
            if blanking
        }

    def stack(self, splits: Splits, first: int) -> FoldStack:
        """Put the altered rows of experiments end to end. ``first`` is the first one's number."""
        sample, groups = self._task.sample, self._task.splitter.groups
        parts, blanks = [], []
        for experiment in range(splits.n_experiments):
            number = first + experiment
            training = self._thinned(splits.training_rows(experiment, len(sample.labels)), number)
            testing = splits.scored.rows_of(experiment)
            for stage, rows in ((_TRAINING, training), (_TESTING, testing)):
                parts.append(rows)
                chances = self._chances.get(stage)
                if chances is None:
                    blanks.append(np.zeros((len(rows), len(sample.columns)), bool))
                else:
                    draws = self._uniform(stage, number, chances.size).reshape(chances.shape)
                    blanks.append(draws[rows] < chances[rows])
        rows = np.concatenate(parts)
        altered = sample.take(rows)
        for column, blank in zip(altered.columns, np.concatenate(blanks).T, strict=True):
            column[blank] = np.nan if column.dtype.kind == "f" else MISSING
        places = np.split(np.arange(len(rows)), np.cumsum([len(part) for part in parts[:-1]]))
        task = self._task.with_rows(altered, None if groups is None else groups[rows])
        return FoldStack(task, Splits.learning_from(places[::2], places[1::2]))

    def _thinned(self, rows: Ints, number: int) -> Ints:
        """Return a stratified sample of the training rows.

        Each class's rows are shuffled and spaced evenly from 0 to 1, and the lowest are taken.
        """
        if self._size is None:
            return rows
        labels = self._task.sample.labels[rows]
        order = np.lexsort([self._uniform(_THINNING, number, len(rows)), labels])
        sizes = np.bincount(labels)
        place_in_class = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
        along = (place_in_class + 0.5) / np.repeat(sizes, sizes)
        ties = self._uniform(_THINNING, number, 2 * len(rows))[len(rows) :]
        return np.sort(rows[order[np.lexsort([ties, along])[: self._size]]])

    def _uniform(self, stream: int, number: int, count: int) -> Floats:
        """Use the generator's raw output, which NumPy keeps the same from release to release."""
        raw = np.random.PCG64([self._task.settings.seed, stream, number]).random_raw(count)
        return (raw >> np.uint64(11)) / 2.0**53


def chances_at_odds(is_hit: Bools, share: float, gamma: float) -> Floats:
    """Return chances whose mean is ``share``, with odds ``gamma`` times as high where marked.

    >>> chances_at_odds(np.array([True, False]), 0.5, 16).round(9).tolist()
    [0.8, 0.2]
    """

    def marked(other: float) -> float:
        return gamma * other / (gamma * other + 1 - other)

    hit = float(is_hit.sum()) / max(len(is_hit), 1)
    least, most = 0.0, 1.0  # of the unmarked chance, with which the mean rises
    for _ in range(_HALVINGS):
        other = (least + most) / 2
        if hit * marked(other) + (1 - hit) * other < share:
            least = other
        else:
            most = other
    return np.where(is_hit, marked(least), least)


def are_low(values: Values) -> Bools:
    """Mark each value that is the least, or whose middle row lies before the middle of all."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    is_low: Bools = (2 * counts.cumsum() - counts < len(values)) | (np.arange(len(counts)) == 0)
    return is_low[place]


def _check_size(task: LearningTask, schema: Schema, size: int | None) -> None:
    if size is None:
        return
    runs = 1 if task.splitter.groups is None else task.settings.runs
    largest_fold = max(map(len, task.splitter.folds(runs, task.settings.folds)))
    if size > (most := len(task.sample.labels) - largest_fold):
        raise DataError(
            f"{schema.origin.path}: ",
            Flag("--train-size", size),
            f" is more than the {most:,} rows of its smallest training set. Give {most} or fewer.",
        )


def _chances(
    task: LearningTask, schema: Schema, blanking: Blanking, gamma: float | None, flag: str
) -> Floats:
    """Return each cell's chance of being blanked, by row and feature.

    Gaps by class fall on --positive, or else on the commonest classes that hold half the rows.
    """
    sample, (kind, share) = task.sample, blanking
    chances = np.full((len(sample.labels), len(sample.columns)), share)
    if kind == "class":
        sizes = np.bincount(sample.labels)
        commonest = np.argsort(-sizes, kind="stable")
        enough = np.searchsorted(sizes[commonest].cumsum(), len(sample.labels) / 2) + 1
        is_hit = np.isin(sample.labels, commonest[:enough])
        if task.settings.positive is not None:
            is_hit = sample.labels == schema.classes.index(task.settings.positive)
        if gamma:
            return np.ones_like(chances) * chances_at_odds(is_hit, share, gamma)[:, None]
        if share > is_hit.mean():
            hit = listing(schema.classes[c] for c in np.unique(sample.labels[is_hit]))
            raise DataError(
                f"{schema.origin.path}: ",
                Flag(flag, str(blanking)),
                f" can't be reached: the rows of {hit} are {is_hit.mean():.1%} of all. Give a "
                "smaller share, or name another class with ",
                Flag("--positive"),
                ".",
            )
        chances *= is_hit[:, None] / max(is_hit.mean(), share, 1e-300)
    elif kind != "random":
        for column, of_feature in zip(sample.columns, chances.T, strict=True):
            seen = ~is_missing(column)
            values = column[seen] * (1 if kind == "low" else -1)
            if gamma:
                of_feature[seen] = chances_at_odds(are_low(values), share, gamma)
            else:
                of_feature[seen] = _low_chances(values, share)
    return chances


def _low_chances(values: Values, share: float) -> Floats:
    """Spread ``share`` evenly over the low values. If they are too few, the next give the rest.

    >>> _low_chances(np.array([1, 2, 3, 4]), 0.25).tolist()
    [0.5, 0.5, 0.0, 0.0]
    >>> _low_chances(np.array([0, 1, 1, 1, 1]), 0.4).tolist()
    [1.0, 0.25, 0.25, 0.25, 0.25]
    """
    tiers = np.where(are_low(values), -np.inf, values)
    _, place, counts = np.unique(tiers, return_inverse=True, return_counts=True)
    chances: Floats = ((share * len(values) - counts.cumsum() + counts) / counts).clip(0, 1)[place]
    return chances
