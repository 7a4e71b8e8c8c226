"""Naive Bayes's answer as a product: the base rates' odds, times a factor for each feature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Values
from pyncc2._induction import naive_bayes
from pyncc2._jobs.describe.findings import GAP
from pyncc2._jobs.explain.case import Case
from pyncc2._jobs.explain.findings import Evidence, Odds
from pyncc2._models.decision import best_class


class Seen(NamedTuple):
    """A class's training rows with some value, and those with any value of that feature."""

    rows: int
    out_of: int


def rival_of(label: int, weighed: Floats, *preferred: Bools) -> int | None:
    """Return the best other class that can occur, among the ``preferred`` if there are such."""
    others = np.isfinite(weighed) & (np.arange(len(weighed)) != label)
    for marked in preferred:
        if (others & marked).any():
            others &= marked
    return int(best_class(weighed, others)) if others.any() else None


class Factors:
    """NBC's terms for the rows of a case, whose ``columns`` hold the values as they were given."""

    def __init__(self, case: Case, columns: Sequence[Values]) -> None:
        self._case, self._columns = case, [column.tolist() for column in columns]
        self._codes, self._observed = case.codes(), case.observed()
        self._terms = naive_bayes.log_likelihoods(case.counts)[0]
        self._place = {name: j for j, name in enumerate(case.names.features)}
        self.log_priors = naive_bayes.log_priors(case.counts, case.stakes)[0]
        self.log_scores = naive_bayes.log_scores(case.counts, case.rows, case.stakes)

    def odds(self, row: int, label: int, rival: int) -> Odds:
        """Return the odds of one class to another, before and after the row's features."""
        classes, priors, scores = self._case.names.classes, self.log_priors, self.log_scores[row]
        base, final = (float(own[label] - own[rival]) for own in (priors, scores))
        return Odds(classes[label], classes[rival], base, final)

    def evidence(self, row: int, label: int, rival: int) -> tuple[Evidence, ...]:
        """Return the observed features in use, from the strongest for to the strongest against."""
        names, features = self._case.names, np.flatnonzero(self._observed[:, row])
        terms = self._terms[self._case.rows.slots[features, row]]
        ratios = np.exp(terms[:, label] - terms[:, rival])
        order = np.argsort(-ratios, kind="stable")
        evidence = []
        for j, ratio in zip(features[order].tolist(), ratios[order].tolist(), strict=True):
            value, interval = names.values(j)[self._codes[j, row]], None
            if names.is_numeric(j) and value != GAP:
                value, interval = names.cell(j, self._columns[j][row]), value
            evidence.append(
                Evidence(names.features[j], value, interval, names.classes[rival], ratio)
            )
        return tuple(evidence)

    def seen(self, row: int, feature: str, label: str) -> Seen:
        """Return the counts behind the factor of a row's value."""
        counts, j = self._case.counts, self._place[feature]
        c = self._case.names.classes.index(label)
        cells = counts.cells[0, :, c]
        observed = counts.classes[0, c] - cells[counts.gap_slot[j]]
        return Seen(int(cells[self._case.rows.slots[j, row]]), int(observed))
