"""NCC2's posterior bounds for as many of the classified rows as a page can show."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._learners.counting import Counted
from pyncc2._learners.training import Query

_MOST_DRAWN = 400
_MOST_LISTED = 60
_MOST_PAIRS = 400_000


class Bounded(NamedTuple):
    """Some rows, and their bounds by class."""

    rows: Ints
    lower: Floats
    upper: Floats


class Bounds:
    """They are slow to find and only pages show them, so each is found when first asked for."""

    def __init__(self, model: Counted, query: Query, sets: Bools) -> None:
        self._model, self._query, self._sets = model, query, sets
        self._affordable = max(1, _MOST_PAIRS // sets.shape[1] ** 2)

    @cached_property
    def spread(self) -> Bounded:
        """Evenly spaced rows."""
        count = min(len(self._sets), _MOST_DRAWN, self._affordable)
        return self._of(np.linspace(0, len(self._sets) - 1, count).round().astype(np.intp))

    @cached_property
    def listed(self) -> Bounded:
        """All the rows if they are few, and otherwise some, the imprecise ones first."""
        most = min(_MOST_LISTED, self._affordable)
        if len(self._sets) <= most:
            return self._of(np.arange(len(self._sets)))
        return self._of(np.argsort(self._sets.sum(axis=1) == 1, kind="stable")[:most])

    def _of(self, rows: Ints) -> Bounded:
        from pyncc2._induction.bounds import posterior_bounds

        return Bounded(rows, *posterior_bounds(*self._model.ask(self._query.take(rows))))
