"""The figures for each value of a --by column, or for each group that was left out."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from pyncc2._arrays import MISSING, Ints
from pyncc2._evaluation.metrics import Metric
from pyncc2._evaluation.pooled import Pooled, Truth
from pyncc2._evaluation.run_means import RunMeans
from pyncc2._jobs.outcome import GroupFigures
from pyncc2._table.table import Column
from pyncc2._words import gap_name

Contestant = tuple[str, Pooled, list[Metric]]
"""A classifier's or a score's name, its answers, and the metrics that they allow."""
_FEWEST_ROWS = 5  # behind a subgroup's figure


class Subgroups:
    """Some rows, parted by a column of labels. Those with a gap are a subgroup too.

    ``runs`` has the distinct runs of the cross-validation, for each classifier that it learnt.
    """

    def __init__(self, column: Column, rows: Ints, runs: Mapping[str, int]) -> None:
        self._runs = runs
        labels, codes = column.attribute.labels or (), column.values[rows]
        self._names = (*labels, gap_name(labels))
        self._codes = np.where(codes == MISSING, len(labels), codes)
        self._class_sizes: dict[str, Ints] = {}
        self._means: dict[tuple[str, str], RunMeans] = {}

    def add_run(
        self, whole: Truth, contestants: Callable[[Ints, Truth], Iterable[Contestant]]
    ) -> None:
        """Score each subgroup. ``contestants`` takes its places in the run, and its classes.

        Where each subgroup is a single group, as a hospital is, its intervals come from its rows.
        """
        codes = self._codes[whole.rows]
        order = np.argsort(codes, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        ungrouped = all(whole.sampling.units_of(places) == 1 for places in parts)
        for places in parts:
            value, truth = self._names[codes[places[0]]], whole.take(places, ungrouped=ungrouped)
            self._class_sizes[value] = truth.class_sizes
            for name, rows, metrics in contestants(places, truth):
                self._of(value, name).score(rows, metrics, _FEWEST_ROWS)

    def figures(self, wanted: Mapping[str, Iterable[str]]) -> Iterator[GroupFigures]:
        """Yield each subgroup's figures, given their keys by classifier or score."""
        for value, class_sizes in self._class_sizes.items():
            found = {name: self._of(value, name).indicators(wanted[name]) for name in wanted}
            yield GroupFigures(value, tuple(class_sizes.tolist()), found)

    def _of(self, value: str, name: str) -> RunMeans:
        return self._means.setdefault((value, name), RunMeans(self._runs.get(name, 0)))
