"""What the baselines from scikit-learn share: numbers in place of labels and gaps."""

import contextlib
import importlib.util
from collections.abc import Iterator, Sequence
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
_MOST_DENSE_CELLS = 20_000_000
ENCODING = (
    "on standardized numbers with the mean for a missing one, and an indicator for each label"
)
"""What ``Encoder`` does, for a methods paragraph."""
IN_SCIKIT_LEARN = f"in scikit-learn ({works.SCIKIT_LEARN.cited}), {ENCODING}"


class Encoder(NamedTuple):
    """Learnt from training rows alone.

    A nominal feature gets a column for each label, and its gap is 0 in all of them. A numeric one
    is standardized, and its gap is the mean. A gap that is a value gets one more column.
    """

    sizes: Sequence[int | None]
    means: Floats
    spreads: Floats
    gap_valued: Sequence[int]

    @classmethod
    def of(cls, training: Training) -> "Encoder":
        """Learn the means and the spreads."""
        sample = training.sample
        means, spreads = np.zeros(len(sample.sizes)), np.ones(len(sample.sizes))
        for j, column in enumerate(sample.columns):
            if sample.sizes[j] is None and len(seen := column[~np.isnan(column)]):
                unit = np.abs(seen).max() or 1  # so that squares don't overflow
                means[j] = (seen / unit).mean() * unit
                spreads[j] = (seen / unit).std() * unit or 1
        gap_valued = np.flatnonzero(training.study.assumptions.gap_valued).tolist()
        return cls(sample.sizes, means, spreads, gap_valued)

    @property
    def width(self) -> int:
        """The number of columns. The last is 0, so that there is always one."""
        return sum(1 if size is None else size for size in self.sizes) + len(self.gap_valued) + 1

    def matrix(self, query: Query) -> Any:
        """Return rows by columns, as a sparse array if a dense one would be large."""
        from scipy.sparse import csr_array

        places: list[Values] = []
        values: list[Values] = []
        start = 0
        for j, (size, column) in enumerate(zip(self.sizes, query.columns, strict=True)):
            if size is None:
                places.append(np.full(query.n_rows, start))
                values.append(standardized(column, self.means[j], self.spreads[j]))
            else:
                places.append(start + np.maximum(column, 0))
                values.append(column != MISSING)
            start += 1 if size is None else size
        for place, j in enumerate(self.gap_valued, start):
            places.append(np.full(query.n_rows, place))
            values.append(is_missing(query.columns[j]))
            values[-1][query.unknown.get(j, [])] = False
        rows = np.tile(np.arange(query.n_rows, dtype=np.int32), len(places))
        cells = np.ravel(values).astype(float), (rows, np.ravel(places).astype(np.int32))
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
    """Spare scikit-learn its checks of what we made, and hide advice meant for its own callers."""
    from sklearn import config_context

    with hushed(UserWarning), config_context(assume_finite=True, skip_parameter_validation=True):
        yield
