"""What classifiers from scikit-learn share: encoding rows as numbers, and collecting warnings."""

import contextlib
import importlib.util
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pyncc2 import _citations as citations
from pyncc2._arrays import MISSING, Floats, Ints, Values, is_missing
from pyncc2._errors import DataError, Flag
from pyncc2._learning.classifiers.additive import standardized
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.training import TrainingSet

_Model = TypeVar("_Model")
_MOST_DENSE_CELLS = 20_000_000  # that is 160 MB; a larger matrix stays sparse
IN_SCIKIT_LEARN = f"in scikit-learn ({citations.SCIKIT_LEARN.cited})"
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
    def of(cls, training: TrainingSet) -> "Encoder":
        """Learn the means, the spreads and the shares."""
        sample, shares = training.sample, {}
        gap_valued = np.flatnonzero(training.task.assumptions.gap_valued).tolist()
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

    with (
        collect_warnings(UserWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        yield


class _WarningCollector:
    """A context manager that collects warnings, and that several threads can be in at once.

    All threads share Python's warning filters. So the first thread to enter sets them, and the last
    to leave restores them. If each did both by itself, the last to leave could restore another
    thread's filters, and so hide the caller's warnings for good.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0
        self._undo = contextlib.ExitStack()
        self._thread = threading.local()

    @contextlib.contextmanager
    def __call__(self, kind: type[Warning]) -> Iterator[list[Warning]]:
        """Yield a list that takes this thread's warnings of a kind. Prints go to standard error."""
        with self._lock:
            if not self._inside:
                self._start()
            self._inside += 1
        outer = getattr(self._thread, "listener", None)
        heard: list[Warning] = []
        self._thread.listener = kind, heard
        try:
            yield heard
        finally:
            self._thread.listener = outer
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._undo.close()

    def _start(self) -> None:
        self._undo.enter_context(warnings.catch_warnings(action="always", category=UserWarning))
        warnings.simplefilter("always", RuntimeWarning)  # a failed fit gives this kind
        self._undo.enter_context(contextlib.redirect_stdout(sys.stderr))
        show = warnings.showwarning

        def take(message: Any, *details: Any, **more: Any) -> None:
            listener = getattr(self._thread, "listener", None)
            if listener and isinstance(message, listener[0]):
                listener[1].append(message)
            else:
                show(message, *details, **more)

        warnings.showwarning = take


collect_warnings = _WarningCollector()
