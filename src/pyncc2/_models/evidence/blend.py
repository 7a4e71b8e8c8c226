"""Estimates that are gathered, weighted, and summed into one table for each term."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._models.evidence.rows import Estimate, Rows
from pyncc2._models.evidence.weights import fit_weights, log_likelihood

_FIRST_TOTAL = 4
"""The search starts with the weights scaled to this sum at most, lest it be far too confident."""


PENALTY = 4
"""That of an ordinary weight, and of moving the centre that such weights share."""


class Pull(NamedTuple):
    """A weight w costs ``penalty`` (w - centre)^2."""

    centre: float
    penalty: float
    shared: bool = False
    """Whether the centre can move, for all such weights at once, at the cost of moving one."""


class Blended(NamedTuple):
    """The weighted sum of some estimates."""

    estimate: Estimate
    bias: Floats
    scores: Floats
    """The left-out log scores of the scored rows."""
    loss: float
    """Minus their log likelihood."""


class Blend:
    """Room for up to ``most`` estimates."""

    def __init__(self, rows: Rows, most: int) -> None:
        self._rows = rows.scored()
        self._left_out = np.empty((most, len(rows.log_prior), rows.n_scored))
        self._tables: list[dict[tuple[int, ...], Floats]] = []
        self._pulls: list[Pull] = []

    def add(self, estimate: Estimate, pull: Pull) -> Estimate:
        """Keep an estimate, and return it without a second copy of its left-out terms."""
        kept = self._left_out[len(self._pulls)]
        kept[:] = estimate.left_out
        self._tables.append(estimate.tables)
        self._pulls.append(pull)
        return Estimate(estimate.tables, kept)

    def doubt(self, trust: float) -> None:
        """Pull the weights so far harder, and nearer to 0. A trust of 1 changes nothing."""
        self._pulls = [Pull(c * trust, p / trust, shared) for c, p, shared in self._pulls]

    def solve(self) -> Blended:
        """Fit the weights. A table whose weights are all 0 is dropped."""
        rows, terms = self._rows, self._left_out[: len(self._pulls)]
        centres, penalties, shared = np.array(self._pulls, float).reshape(-1, 3).T
        # The least, over a shift d of the shared centres, of the penalties plus PENALTY d^2.
        moving = penalties * shared
        penalty = np.diag(penalties) - np.outer(moving, moving) / (moving.sum() + PENALTY)
        start = centres * _FIRST_TOTAL / max(centres.sum(), _FIRST_TOTAL)
        weights, bias = fit_weights(
            terms, rows.labels, rows.log_prior, centres=centres, penalty=penalty, start=start
        )
        summed: dict[tuple[int, ...], Floats] = {}
        for weight, tables in zip(weights, self._tables, strict=True):
            for term, table in tables.items() if weight > 1e-9 else ():
                summed[term] = summed.get(term, 0) + weight * table
        left_out = np.tensordot(weights, terms, 1)
        scores = left_out + (rows.log_prior + bias)[:, None]
        return Blended(
            Estimate(summed, left_out), bias, scores, -log_likelihood(scores, rows.labels)
        )
