"""The figures for each value of a --by column, or for each group that was left out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from pyncc2._arrays import MISSING, Ints
from pyncc2._evaluation.tally import Intervals, run_means
from pyncc2._evaluation.truth import Truth
from pyncc2._jobs.outcome import GroupFigures
from pyncc2._table.table import Column
from pyncc2._words import gap_name

FEWEST_ROWS = 5
"""A subgroup's figure is left undefined if fewer rows stand behind it."""


class Subgroups:
    """Some rows, parted by a column of labels. Those with a gap are a subgroup too."""

    def __init__(self, column: Column, rows: Ints) -> None:
        labels, codes = column.attribute.labels or (), column.values[rows]
        self._names = (*labels, gap_name(labels))
        self._codes = np.where(codes == MISSING, len(labels), codes)
        self._class_sizes: dict[str, Ints] = {}
        self._runs: dict[str, list[Mapping[str, Intervals]]] = defaultdict(list)

    def parts(self, whole: Truth) -> Iterator[tuple[str, Ints, Truth]]:
        """Yield each subgroup's name, its places among a run's rows, and its true classes.

        Where each subgroup is a single group, as a hospital is, its intervals come from its rows.
        """
        codes = self._codes[whole.rows]
        order = np.argsort(codes, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        ungrouped = all(whole.sampling.units_of(places) == 1 for places in parts)
        for places in parts:
            yield self._names[codes[places[0]]], places, whole.take(places, ungrouped=ungrouped)

    def add_run(self, subgroup: str, truth: Truth, intervals: Mapping[str, Intervals]) -> None:
        """Keep one subgroup's figures in one run, given by classifier or score."""
        self._class_sizes[subgroup] = truth.class_sizes
        self._runs[subgroup].append(intervals)

    def figures(self, distinct_runs: Mapping[str, int]) -> Iterator[GroupFigures]:
        """Yield each subgroup's figures for the classifiers and scores in ``distinct_runs``."""
        for subgroup, runs in self._runs.items():
            indicators = {
                name: run_means([run[name] for run in runs], distinct)
                for name, distinct in distinct_runs.items()
            }
            yield GroupFigures(subgroup, tuple(self._class_sizes[subgroup].tolist()), indicators)
