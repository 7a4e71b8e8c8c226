"""What a learner answers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._learners.assumptions import Assumptions
from pyncc2._models.decision import best_class, posteriors
from pyncc2._models.sets import best_u65_sets

Remarks = Mapping[str, Values]
"""Counts that a learner keeps about its answers. They add up over batches of rows."""


class Answer(NamedTuple):
    """One classifier's answers for some rows. Scores and sets are rows by classes."""

    label: Ints | None = None
    log_scores: Floats | None = None
    sets: Bools | None = None
    remarks: Remarks = {}  # noqa: RUF012  Never changed, and unlike a proxy it can be pickled.

    @classmethod
    def joined(cls, parts: Sequence["Answer"]) -> "Answer":
        """Put answers end to end."""
        if len(parts) == 1:
            return parts[0]
        fields: list[Any] = [
            None if any(field is None for field in own) else np.concatenate(own)
            for own in zip(*(part[:3] for part in parts), strict=True)
        ]
        remarks = {key: np.sum([p.remarks[key] for p in parts], axis=0) for key in parts[0].remarks}
        return cls._make([*fields, remarks])

    @classmethod
    def of_posteriors(cls, log_scores: Floats, assumptions: Assumptions) -> "Answer":
        """Answer with the class of least expected cost, and the set of highest expected u65."""
        weighed = assumptions.weighed(log_scores)
        return cls(best_class(weighed), log_scores, best_u65_sets(posteriors(weighed)))

    def take(self, rows: Ints | slice) -> "Answer":
        """Return some rows' answers, without the remarks."""
        fields: list[Any] = [None if field is None else field[rows] for field in self[:3]]
        return Answer(*fields)

    def completed(self, n_classes: int, assumptions: Assumptions) -> tuple[Ints, Floats, Bools]:
        """Return a label, log scores and a set, so that all classifiers can stand side by side.

        A set's label is its member of least expected cost, and a label's set is that label alone.
        """
        label, scores, sets, _ = self
        if label is None:
            assert scores is not None or sets is not None
            ranking = assumptions.weighed(np.zeros(n_classes) if scores is None else scores)
            label = best_class(ranking, sets)
        if sets is None:
            sets = label[:, None] == np.arange(n_classes)
        return label, np.where(sets, 0, -np.inf) if scores is None else scores, sets
