"""What a learner answers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values, blocks, set_sizes
from pyncc2._learning.batched.counts import SlotRows
from pyncc2._learning.batched.gap_factors import GapFactors
from pyncc2._learning.classifiers.assumptions import Assumptions
from pyncc2._learning.maths import gamma
from pyncc2._learning.maths.decision import best_class, best_u65_sets, posteriors

Remarks = Mapping[str, Values]
"""Counts that a learner keeps about its answers. They add up over batches of rows."""

_NO_WIDTH = 1e-12
_BY_ROW = ("label", "log_scores", "sets", "lower", "upper", "possible")


class Answer(NamedTuple):
    """One classifier's answers for some rows. All arrays but the label are rows by classes."""

    label: Ints | None = None
    log_scores: Floats | None = None
    sets: Bools | None = None
    remarks: Remarks = {}  # noqa: RUF012  Never changed, and unlike a proxy it can be pickled.
    lower: Floats | None = None
    """With ``upper``, the range of each posterior where gaps are in doubt."""
    upper: Floats | None = None
    possible: Bools | None = None
    """With the range, the classes that no other rules out."""
    failure: str | None = None
    """Why the classifier could not answer. The arrays then only keep the rows' places."""
    warnings: tuple[str, ...] = ()
    """What the user's own estimator warned of, in learning or in answering."""

    @classmethod
    def joined(cls, parts: Sequence["Answer"]) -> "Answer":
        """Put answers end to end."""
        if len(parts) == 1:
            return parts[0]
        fields: dict[str, Any] = {}
        for name in _BY_ROW:
            arrays = [getattr(part, name) for part in parts]
            if all(array is not None for array in arrays):
                fields[name] = np.concatenate(arrays)
        remarks = {key: np.sum([p.remarks[key] for p in parts], axis=0) for key in parts[0].remarks}
        failure = next((part.failure for part in parts if part.failure), None)
        warnings = tuple(dict.fromkeys(text for part in parts for text in part.warnings))
        return cls(**fields, remarks=remarks, failure=failure, warnings=warnings)

    @classmethod
    def of_posteriors(cls, log_scores: Floats, assumptions: Assumptions) -> "Answer":
        """Answer with the class of least expected cost, and the set of highest expected u65."""
        weighed = assumptions.weighed(log_scores)
        return cls(best_class(weighed), log_scores, best_u65_sets(posteriors(weighed)))

    def take(self, rows: Ints | slice) -> "Answer":
        """Return some rows' answers, without the remarks."""
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        fields = {name: array[rows] for name, array in arrays.items() if array is not None}
        return Answer(**fields, failure=self.failure)

    def ranged(self, factors: GapFactors, rows: SlotRows, log_cost: Floats | None) -> "Answer":
        """Put ranges around a MAR answer's posteriors, and widen its sets."""
        assert self.log_scores is not None
        n_rows, n_classes = shape = self.log_scores.shape
        lower, upper, possible = np.empty(shape), np.empty(shape), np.empty(shape, bool)
        for part in blocks(n_rows, n_classes**2):
            odds = gamma.least_log_odds(self.log_scores[part], factors.pairwise(rows.take(part)))
            lower[part], upper[part] = gamma.posterior_range(odds)
            possible[part] = gamma.not_ruled_out(odds, log_cost)
        answer = self._replace(lower=lower, upper=upper, possible=possible)
        return answer if self.sets is None else answer.widened(self.sets)

    @property
    def is_open(self) -> Bools | None:
        """With ranges, whether gaps leave each row's choice open. A mere tie is no doubt."""
        if self.possible is None or self.lower is None or self.upper is None:
            return None
        has_range = (self.upper - self.lower > _NO_WIDTH).any(axis=1)
        is_open: Bools = (set_sizes(self.possible) > 1) & has_range
        return is_open

    def widened(self, sets: Bools) -> "Answer":
        """Answer with these sets, and the classes between which gaps leave the choice open."""
        if self.possible is not None and (is_open := self.is_open) is not None:
            sets = sets | self.possible & is_open[:, None]
        return self._replace(sets=sets)

    def completed(self, n_classes: int, assumptions: Assumptions) -> tuple[Ints, Floats, Bools]:
        """Return a label, log scores and a set, so that all classifiers can stand side by side.

        A set's label is its member of least expected cost, and a label's set is that label alone.
        """
        label, scores, sets = self.label, self.log_scores, self.sets
        if label is None:
            assert scores is not None or sets is not None
            ranking = assumptions.weighed(np.zeros(n_classes) if scores is None else scores)
            label = best_class(ranking, sets)
        if sets is None:
            sets = label[:, None] == np.arange(n_classes)
        return label, np.where(sets, 0, -np.inf) if scores is None else scores, sets
