"""The table of metrics. Every report reads it, so a new metric is one more row."""

from collections.abc import Callable, Set
from typing import NamedTuple

import numpy as np

from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.tally import Ratio
from pyncc2._models.decision import utility


class Metric(NamedTuple):
    """One figure. It is computed in each fold, and averaged over those in which it is defined."""

    key: str
    label: str
    needs: Set[str]
    """What the learner must give. Besides, ``"reference"`` is the label of a classifier that it
    leans on, and ``"rivals"`` a run with more classifiers than JNCC2's."""
    function: Callable[[Scored], Ratio]
    heading: str = ""
    """Its label in the text report, if that is not ``label`` in capitals."""
    column: str = ""
    """Its label above a column, if that is shorter."""
    is_share: bool = True
    decimals: int = 2
    of_a_subset: bool = False
    """Whether it rests on some of the rows only."""
    is_main: bool = True
    """Whether it is shown wherever classifiers stand side by side."""


def _rejection_area(rows: Scored) -> Ratio:
    return Ratio(np.array([curve.sum() for curve in rows.rejection_curves]), rows.rows)


# fmt: off
_ROWS = [
    Metric("accuracy", "accuracy", {"label"}, lambda rows: rows.mean(rows.correct)),
    Metric("accuracy_rejection_area", "accuracy-rejection area", {"label", "scores", "rivals"},
           _rejection_area, column="rej. area"),
    Metric("determinacy", "determinacy (one class)", {"sets"}, lambda rows: rows.mean(rows.single),
           "PRECISE CLASSIFICATIONS", "determinacy"),
    Metric("single_accuracy", "single accuracy", {"sets"},
           lambda rows: rows.mean(rows.holds, rows.single), of_a_subset=True, is_main=False),
    Metric("set_accuracy", "set accuracy", {"sets"},
           lambda rows: rows.mean(rows.holds, ~rows.single), of_a_subset=True, is_main=False),
    Metric("set_size", "set size", {"sets"}, lambda rows: rows.mean(rows.size, ~rows.single),
           "AVERAGE SIZE OF IMPRECISE OUTPUT", is_share=False, of_a_subset=True, is_main=False),
    Metric("u65", "u65", {"sets"}, lambda rows: rows.mean(utility(rows.holds / rows.size, 0.65)),
           "UTILITY u65"),
    Metric("u80", "u80", {"sets"}, lambda rows: rows.mean(utility(rows.holds / rows.size, 0.80)),
           "UTILITY u80", is_main=False),
    Metric("coverage", "holds the true class", {"sets"}, lambda rows: rows.mean(rows.holds),
           "ANSWER HOLDS THE TRUE CLASS", is_main=False),
    Metric("nbc_when_precise", "NBC when NCC2 is precise", {"sets", "reference"},
           lambda rows: rows.mean(rows.reference_correct, rows.single),
           "NBC accuracy when NCC2 is precise", of_a_subset=True, is_main=False),
    Metric("nbc_when_imprecise", "NBC when NCC2 is imprecise", {"sets", "reference"},
           lambda rows: rows.mean(rows.reference_correct, ~rows.single),
           "NBC accuracy when NCC2 is imprecise", of_a_subset=True, is_main=False),
]
# fmt: on
METRICS = {metric.key: metric for metric in _ROWS}
