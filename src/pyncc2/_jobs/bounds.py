"""NCC2's posterior bounds for as many of the classified rows as a page can show."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._jobs.classified import Classified
from pyncc2._learners.counting import Counted
from pyncc2._learners.registry import NBC, NCC2

_MOST_DRAWN = 400
_MOST_LISTED = 60
_MOST_PAIRS = 400_000


class Bounded(NamedTuple):
    """Some rows, with their posteriors, sets and bounds by class."""

    rows: Ints
    posteriors: Floats
    sets: Bools
    lower: Floats
    upper: Floats


class Bounds:
    """They are slow to find and only pages show them, so each is found when first asked for."""

    def __init__(self, model: Counted, classified: Classified) -> None:
        self._model, self._classified, self.n_rows = model, classified, classified.n_rows
        self._affordable = max(1, _MOST_PAIRS // len(model.classes) ** 2)

    @cached_property
    def spread(self) -> Bounded:
        """Evenly spaced rows."""
        count = min(self.n_rows, _MOST_DRAWN, self._affordable)
        return self._of(np.linspace(0, self.n_rows - 1, count).round().astype(np.intp))

    @cached_property
    def listed(self) -> Bounded:
        """All the rows if they are few, and otherwise some, the imprecise ones first."""
        most = min(_MOST_LISTED, self._affordable)
        if self.n_rows <= most:
            return self._of(np.arange(self.n_rows))
        imprecise: list[int] = []
        precise: list[int] = []
        for block in self._classified.blocks:
            rows, is_precise = block.places[:, 0] - 1, block.predictions[NCC2].sets.sum(axis=1) == 1
            imprecise += rows[~is_precise][: most - len(imprecise)].tolist()
            precise += rows[is_precise][: most - len(precise)].tolist()
            if len(imprecise) == most:
                break
        return self._of(np.array([*imprecise, *precise][:most]))

    def _of(self, rows: Ints) -> Bounded:
        from pyncc2._induction.bounds import posterior_bounds

        block = self._classified.take(rows)
        assert block.query is not None
        lower, upper = posterior_bounds(*self._model.ask(block.query))
        nbc, ncc2 = block.predictions[NBC], block.predictions[NCC2]
        return Bounded(rows, nbc.scores, ncc2.sets, lower, upper)
