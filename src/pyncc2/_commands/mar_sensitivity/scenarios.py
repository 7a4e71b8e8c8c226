"""The answers for held-out rows under many scenarios, each of which puts some gaps in doubt.

The joint scenarios come first. Each incomplete feature then has one of its own, in training and in
testing. That changes only its term, so the time grows in step with the features.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks
from pyncc2._learning.batched.credal_sets import credal_sets
from pyncc2._learning.batched.credal_tables import CredalModel, NonMar, Pairs, log_infimum
from pyncc2._learning.batched.gap_factors import GapShares
from pyncc2._learning.batched.variants import each_non_mar
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import banded_counts, cautions, credal_under
from pyncc2._learning.classifiers.gap_margins import Margins
from pyncc2._learning.classifiers.nbc import Nbc
from pyncc2._learning.classifiers.registry import NBC
from pyncc2._learning.classifiers.training import FoldStack
from pyncc2._learning.maths.decision import TIE
from pyncc2._learning.maths.nbc_and_ncc2 import class_pairs


class Scenarios(NamedTuple):
    """What is put in doubt."""

    joint: Sequence[NonMar]
    """The first has no feature, and the second every incomplete one."""
    incomplete: Ints

    def reach(self, is_used: Bools) -> Bools:
        """Mark the scenarios that doubt a feature in use. The last axis is of the features."""
        doubted = np.array([training | testing for training, testing in self.joint])
        used = is_used[..., self.incomplete]
        return np.concatenate([used @ doubted[:, self.incomplete].T, used], axis=-1)


class CredalSets:
    """NCC2's answers for a stack, from one set of cuts and counts for each fold."""

    def __init__(self, stack: FoldStack, scenarios: Scenarios) -> None:
        self._counts, self._rows = stack.shared(banded_counts)
        self._stack, self._scenarios = stack, scenarios
        self._mar = self._model(scenarios.joint[0], None)
        self._unlimited = each_non_mar(
            self._counts, stack.shared(cautions), stack.costs(), self._rows, scenarios.incomplete
        )

    def at(self, gamma: float | None) -> Bools:
        """Return the sets by scenario, row and class. None sets no limit."""
        models = (self._model(doubted, gamma) for doubted in self._scenarios.joint)
        joint = [credal_sets(model, self._rows) for model in models]
        if gamma is None:
            return np.concatenate([joint, self._unlimited])
        return np.concatenate([joint, joint[0] | (self._unlimited & ~self._ruled_out(gamma))])

    def _model(self, doubted: NonMar, gamma: float | None) -> CredalModel:
        assumptions = self._stack.task.assumptions._replace(non_mar=doubted, gamma=gamma)
        if not assumptions.declares:
            assumptions = assumptions.under_mar()
        return credal_under(assumptions, self._counts, self._stack.shared(cautions), self._rows)

    @cached_property
    def _leads(self) -> tuple[Pairs, Floats]:
        """The dominances under MAR that one feature could undo, and their margins in ln h."""
        mar, found = self._mar, []
        at_risk = self._unlimited.any(axis=0) & ~credal_sets(mar, self._rows)
        for part in blocks(len(at_risk), at_risk.shape[1] ** 2):
            asked = class_pairs(mar.takes_part[self._rows.experiment[part]]) & at_risk[part, None]
            row, c, d = np.nonzero(asked)
            pairs = Pairs(row + part.start, c, d)
            leads = log_infimum(mar, self._rows, pairs) + mar.log_cost[c] - mar.log_cost[d]
            found.append([field[leads > TIE] for field in (*pairs, leads)])
        row, c, d, leads = map(np.concatenate, zip(*found, strict=True))
        return Pairs(row, c, d), leads

    def _ruled_out(self, gamma: float) -> Bools:
        """Mark the classes that another dominates despite one feature's factor."""
        everything, ((row, c, d), leads) = self._scenarios.joint[1], self._leads
        factors = GapShares.of_counts(self._counts, self._rows, *everything).at(gamma)
        out = np.zeros_like(self._unlimited)
        for place, feature in enumerate(self._scenarios.incomplete):
            slots = self._rows.slots[feature, row]
            log_factors = factors.log_low[slots, c] - factors.log_high[slots, d]
            holds = leads + log_factors + factors.of_own_gaps[factors.own_gap[slots], c, d] > TIE
            out[place, row[holds], d[holds]] = True
        return out


def holding_sets(
    sets: CredalSets, stack: FoldStack, scenarios: Scenarios, gammas: Sequence[float]
) -> tuple[Ints, Bools]:
    """Count the single classes that hold, and the right ones among them, by gamma and scenario.

    NCC2's own test passes over the features that it doesn't use. Where a scenario doubts such a
    one, a single class holds only if NBC's range, which weighs them, rules out all others too.
    Also mark the features whose gaps bear on any of the answers.
    """
    counts, rows = stack.shared(banded_counts)
    passed_over, truth = counts.unused_with_gaps(), stack.truth
    needs_nbc = scenarios.reach(passed_over)[rows.experiment].T
    joint = [next(Nbc(NBC).held_out_margins(stack, doubted)) for doubted in scenarios.joint[1:]]
    places, found = np.arange(len(truth)), []
    for gamma, nbc_holds in zip(gammas, _held(joint, scenarios.incomplete, gammas), strict=True):
        answers = sets.at(None if gamma == np.inf else gamma)
        is_held = answers.sum(axis=2) == 1
        if gamma > 1:
            is_held &= ~needs_nbc | (nbc_holds & answers[:, places, joint[0].top])
        found.append(_counted(is_held, answers[:, places, truth]))
    return np.stack(found, axis=1), (counts.used | passed_over).sum(axis=0) > 0


def holding_labels(
    learner: Learner[Any], stack: FoldStack, scenarios: Scenarios, gammas: Sequence[float]
) -> tuple[Ints, Bools]:
    """Count as ``holding_sets`` does the top classes that rule out all others.

    Also mark the features whose gaps bear on any of the answers.
    """
    by_scenario = (learner.held_out_margins(stack, doubted) for doubted in scenarios.joint[1:])
    counts = np.zeros((2, len(gammas), len(scenarios.joint) + len(scenarios.incomplete)), np.intp)
    is_used, start = np.zeros(len(stack.task.sample.columns), bool), 0
    for joint in zip(*by_scenario, strict=True):
        every = joint[0]
        is_right = every.top == stack.truth[start : start + len(every.top)]
        for place, is_held in enumerate(_held(joint, scenarios.incomplete, gammas)):
            counts[:, place] += _counted(is_held, is_right)
        has_factor = every.shares.f.any(axis=1)
        for gaps in every.shares.own_gaps:
            has_factor[gaps.slots] = True
        is_used |= has_factor[every.rows.slots].any(axis=1)
        start += len(every.top)
    return counts, is_used


def _held(joint: Sequence[Margins], incomplete: Ints, gammas: Sequence[float]) -> Iterator[Bools]:
    under_mar = np.ones(len(joint[0].top), bool)
    for gamma in gammas:
        together = [margins.holds(gamma) for margins in joint]
        yield np.concatenate([[under_mar, *together], joint[0].holds_by_feature(gamma)[incomplete]])


def _counted(is_held: Bools, is_right: Bools) -> Ints:
    return np.array([is_held.sum(axis=1), (is_held & is_right).sum(axis=1)])
