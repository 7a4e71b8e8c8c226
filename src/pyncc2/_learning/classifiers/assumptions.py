"""What the user has said of the gaps, the costs and the prevalences."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._learning.batched.credal_tables import Costs, NonMar


class Assumptions(NamedTuple):
    """The options that bear on answers, as arrays by feature or by class."""

    non_mar: NonMar
    """The declarations."""
    gap_valued: Bools
    """The features whose gap counts as a value of its own."""
    log_cost: Floats | None = None
    """ln w(c), if costs are given."""
    prevalence: Floats | None = None
    """p(c), if any is given; NaN for a class that is not named."""
    gamma: float | None = None
    """None sets no limit to what a declared feature's gaps may hide."""

    @property
    def declares(self) -> bool:
        """Whether any feature is declared non-MAR."""
        return bool(self.non_mar.training.any() or self.non_mar.testing.any())

    @property
    def doubts_gaps(self) -> bool:
        """Whether answers must allow for what gaps may hide."""
        return self.gamma is not None or self.declares

    @property
    def doubted(self) -> NonMar:
        """The features that a gamma applies to: those declared, or else all but the gap-valued."""
        return self.non_mar if self.declares else NonMar(~self.gap_valued, ~self.gap_valued)

    def under_mar(self) -> "Assumptions":
        """Return the same with no gap in doubt."""
        none = np.zeros_like(self.gap_valued)
        return self._replace(non_mar=NonMar(none, none), gamma=None)

    def costs(self, class_sizes: Ints) -> Costs | None:
        """Return the costs and prevalences, given the training rows by experiment and class.

        Classes without a prevalence divide the rest in their training proportions.
        """
        if self.log_cost is None and self.prevalence is None:
            return None
        log_cost = np.zeros(class_sizes.shape[1]) if self.log_cost is None else self.log_cost
        if self.prevalence is None:
            return Costs(log_cost, None)
        unnamed = np.isnan(self.prevalence)
        sizes = class_sizes * unnamed
        sizes = np.where(sizes.any(axis=1, keepdims=True), sizes, unnamed)
        rest = max(0.0, round(1 - float(np.nansum(self.prevalence)), 9))
        shares = rest * sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
        return Costs(log_cost, np.where(unnamed, shares, self.prevalence))

    def shift(self, class_sizes: Ints, log_prior: Floats) -> Floats:
        """Return what to add to a model's log scores, to swap its prior for the prevalences."""
        costs = self.costs(class_sizes[None])
        if costs is None or costs.prevalence is None:
            return np.zeros(len(class_sizes))
        known = np.isfinite(log_prior)  # a class that the model rules out stays so
        with np.errstate(divide="ignore"):
            return np.where(known, np.log(costs.prevalence[0]) - np.where(known, log_prior, 0), 0)

    def shift_from_shares(self, class_sizes: Ints) -> Floats:
        """Return ``shift`` for a model whose prior is the classes' training shares."""
        with np.errstate(divide="ignore"):
            return self.shift(class_sizes, np.log(class_sizes / class_sizes.sum()))

    def weighed(self, log_scores: Floats) -> Floats:
        """Return ln(w(c) P(c | row)), whose greatest is the answer of least expected cost."""
        return log_scores if self.log_cost is None else log_scores + self.log_cost
