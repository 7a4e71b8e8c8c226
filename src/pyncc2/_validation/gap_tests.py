"""Gaps by class, and whether they predict it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, distinct_values, is_missing
from pyncc2._learning.maths.sample import Sample
from pyncc2._learning.run_info import RunInfo
from pyncc2._validation.statistics.proportions import (
    design_effects,
    few_groups_effect,
    fisher_tests,
    log_factorials,
)

LEVEL = 0.05
"""The most that the chance of any false flag in a table can be."""


class GapTest(NamedTuple):
    """A feature's missing values."""

    name: str
    counts: Ints
    """By class."""
    p: float | None
    """For equal shares in all classes, corrected for the number of tests. None if not tested."""
    predicts: bool
    of_class: int
    """The class that differs most clearly from the rest."""
    share: float
    """Of that class's rows."""
    share_of_rest: float
    treated: str
    """``"MAR"``, ``"value"``, ``"non-MAR"``, or non-MAR in one stage only."""


def gaps_in_rows(run: RunInfo, sample: Sample, groups: Ints | None) -> list[GapTest]:
    """Test the gaps of the training rows, allowing for their groups."""
    gaps, effects, n_classes = {}, {}, sample.n_classes
    for j in np.flatnonzero(run.gaps).tolist():
        is_gap = is_missing(sample.columns[j])
        gaps[j] = np.bincount(sample.labels[is_gap], minlength=n_classes)
        if groups is not None:
            effects[j] = design_effects(
                is_gap.astype(np.intp), 2, sample.labels, n_classes, groups
            )[1]
    widening = 1 if groups is None else few_groups_effect(len(distinct_values(groups)))
    return gaps_by_class(run, gaps, {j: widening * effect for j, effect in effects.items()})


def gaps_by_class(
    run: RunInfo, gaps: Mapping[int, Ints], effects: Mapping[int, Floats], *, tested: bool = True
) -> list[GapTest]:
    """Test each class's share of gaps against the rest's, with Bonferroni's correction.

    ``gaps`` has each incomplete feature's gaps by class, and ``effects`` their design effects if
    the rows come in groups. The clearest cases come first.
    """
    if not gaps:
        return []
    sizes = np.array(run.class_sizes)
    present = int(np.count_nonzero(sizes))
    n_tests = len(gaps) * (present if present > 2 else 1)
    log_factorial = log_factorials(int(sizes.sum()))
    found = []
    for j, counts in gaps.items():
        worth = np.rint(np.array([counts, sizes]) / effects.get(j, 1.0)).astype(np.intp)
        chances = fisher_tests(worth[0], worth[1], log_factorial)
        shares = counts / sizes.clip(1)
        c = int(np.lexsort([-shares, sizes == 0, np.log(chances.clip(1e-300)).round(6)])[0])
        p = min(1.0, float(chances[c]) * n_tests) if tested else None
        found.append(
            GapTest(
                name=run.schema.features[j].name,
                counts=counts,
                p=p,
                predicts=p is not None and p < LEVEL,
                of_class=c,
                share=float(shares[c]),
                share_of_rest=float((counts.sum() - counts[c]) / max(sizes.sum() - sizes[c], 1)),
                treated=_treated(run, run.schema.features[j].name),
            )
        )
    return sorted(found, key=lambda test: (1.0 if test.p is None else test.p, -test.counts.sum()))


def _treated(run: RunInfo, name: str) -> str:
    if name in run.settings.gap_as_value:
        return "value"
    declared = run.settings.declared
    if run.settings.gamma is not None and not (declared.training or declared.testing):
        return "non-MAR"
    if name in declared.training:
        return "non-MAR" if name in declared.testing else "non-MAR in training"
    return "non-MAR in testing" if name in declared.testing else "MAR"
