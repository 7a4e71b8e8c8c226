"""What the baselines from scikit-learn share: numbers in place of labels and gaps."""

import contextlib
import importlib.util
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pyncc2 import _works as works
from pyncc2._arrays import MISSING, Floats, Ints, Values, is_missing
from pyncc2._errors import DataError, Flag
from pyncc2._learners.answer import Answer
from pyncc2._learners.hush import hushed
from pyncc2._learners.protocol import Learner
from pyncc2._learners.query import Query
from pyncc2._learners.training import Training
from pyncc2._learners.workings import standardized

_Model = TypeVar("_Model")
_MOST_DENSE_CELLS = 20_000_000  # that is 160 MB; a larger matrix stays sparse
IN_SCIKIT_LEARN = f"in scikit-learn ({works.SCIKIT_LEARN.cited})"
ENCODING = "on standardized numbers and an indicator for each label"
"""What ``Encoder`` does, for a methods paragraph."""
MEANS = "with the mean for a missing number, and the labels' training shares for a missing label"


class Encoder(NamedTuple):
    """Turns rows into a matrix of numbers. It is learnt from the training rows alone.

    A nominal feature gets a column for each label, and a numeric one is standardized. A gap gets
    each column's mean over the rows that have the feature, so that no straight line can tell it
    from the values. A gap that is a value gets a column of its own.
    """

    sizes: Sequence[int | None]
    means: Floats
    spreads: Floats
    gap_valued: Sequence[int]
    shares: Mapping[int, Floats]
    """By nominal feature, its labels' shares. The gap of one that isn't here is all 0."""

    @classmethod
    def of(cls, training: Training) -> "Encoder":
        """Learn the means, the spreads and the shares."""
        sample, shares = training.sample, {}
        gap_valued = np.flatnonzero(training.study.assumptions.gap_valued).tolist()
        means, spreads = np.zeros(len(sample.sizes)), np.ones(len(sample.sizes))
        for j, (size, column) in enumerate(zip(sample.sizes, sample.columns, strict=True)):
            if not len(seen := column[~is_missing(column)]):
                continue
            if size is None:
                unit = np.abs(seen).max() or 1  # so that squares don't overflow
                means[j] = (seen / unit).mean() * unit
                spreads[j] = (seen / unit).std() * unit or 1
            elif j not in gap_valued:
                shares[j] = np.bincount(seen, minlength=size) / len(seen)
        return cls(sample.sizes, means, spreads, gap_valued, shares)

    @property
    def spans(self) -> list[slice]:
        """Each feature's columns."""
        ends = np.cumsum([1 if size is None else size for size in self.sizes], dtype=int).tolist()
        return list(map(slice, [0, *ends], ends))

    @property
    def width(self) -> int:
        """The number of columns. The last is 0, so that there is always one."""
        return sum(1 if size is None else size for size in self.sizes) + len(self.gap_valued) + 1

    def matrix(self, query: Query) -> Any:
        """Return rows by columns, as a sparse array if a dense one would be large."""
        from scipy.sparse import csr_array

        every_row = np.arange(query.n_rows)
        parts: list[tuple[Values, Values, Values]] = [(every_row[:0],) * 3]  # rows, places, values
        for j, (span, column) in enumerate(zip(self.spans, query.columns, strict=True)):
            if self.sizes[j] is None:
                scores = standardized(column, self.means[j], self.spreads[j])
                parts.append((every_row, np.full(query.n_rows, span.start), scores))
                continue
            (seen,), (gaps,) = np.nonzero(column != MISSING), np.nonzero(column == MISSING)
            parts.append((seen, span.start + column[seen].astype(np.intp), np.ones(len(seen))))
            if (shares := self.shares.get(j)) is not None:
                (labels,) = shares.nonzero()
                places, values = (np.tile(a, len(gaps)) for a in (labels, shares[labels]))
                parts.append((gaps.repeat(len(labels)), span.start + places, values))
        for place, j in enumerate(self.gap_valued, self.width - 1 - len(self.gap_valued)):
            is_gap = is_missing(query.columns[j])
            is_gap[query.unknown.get(j, [])] = False
            parts.append((every_row, np.full(query.n_rows, place), is_gap))
        rows, places, values = map(np.concatenate, zip(*parts, strict=True))
        cells = values.astype(float), (rows.astype(np.int32), places.astype(np.int32))
        matrix = csr_array(cells, shape=(query.n_rows, self.width))
        return matrix.toarray() if query.n_rows * self.width <= _MOST_DENSE_CELLS else matrix

    def training_matrix(self, training: Training) -> Any:
        """Return a training set's own rows."""
        sample = training.sample
        return self.matrix(Query(sample.columns, len(sample.labels), training.study.assumptions))


class Baseline(Learner[_Model]):
    """A well-known classifier, to show when another kind of model does better."""

    gives = frozenset({"label", "scores", "posteriors", "sets"})
    follows = frozenset({"gap_as_value"})
    set_title = "Its set of highest expected u65"

    @staticmethod
    def decided(log_scores: Floats, class_sizes: Ints, query: Query) -> Answer:
        """Answer from scores whose prior is the classes' training shares."""
        shift = query.assumptions.shift_from_shares(class_sizes)
        return Answer.of_posteriors(log_scores + shift, query.assumptions)


def require_scikit_learn(classifier: str) -> None:
    """Say how to install scikit-learn, if it is missing."""
    if importlib.util.find_spec("sklearn") is None:
        raise DataError(
            Flag("--classifier", classifier),
            " needs scikit-learn. Install it with: pip install scikit-learn",
        )


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Call scikit-learn without its checks of our input, and without its warnings to the user."""
    from sklearn import config_context

    with hushed(UserWarning), config_context(assume_finite=True, skip_parameter_validation=True):
        yield
