"""Gaps by class, and whether they predict it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._evaluation.proportions import fisher_tests, log_factorials
from pyncc2._jobs.model import Fitted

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


def gaps_by_class(fitted: Fitted, effects: Mapping[int, Floats], *, tested: bool) -> list[GapTest]:
    """Test each class's share of gaps against the rest's, with Bonferroni's correction.

    ``effects`` has, for grouped rows, the design effect of each feature's gap by class.
    """
    sizes = fitted.counted.classes
    gaps = {j: table[0] for j, table in enumerate(fitted.counted.tables) if table[0].any()}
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
                name=fitted.schema.features[j].name,
                counts=counts,
                p=p,
                predicts=p is not None and p < LEVEL,
                of_class=c,
                share=float(shares[c]),
                share_of_rest=float((counts.sum() - counts[c]) / max(sizes.sum() - sizes[c], 1)),
                treated=_treated(fitted, j),
            )
        )
    return sorted(found, key=lambda test: (1.0 if test.p is None else test.p, -test.counts.sum()))


def _treated(fitted: Fitted, j: int) -> str:
    if j in fitted.counted.gap_valued:
        return "value"
    name, declared = fitted.schema.features[j].name, fitted.declarations
    if fitted.settings.gamma is not None and not (declared.training or declared.testing):
        return "non-MAR"
    if name in declared.training:
        return "non-MAR" if name in declared.testing else "non-MAR in training"
    return "non-MAR in testing" if name in declared.testing else "MAR"
