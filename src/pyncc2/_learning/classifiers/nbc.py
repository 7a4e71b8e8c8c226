"""Naive Bayes on discretized features, as JNCC2 has it."""

from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._learning.batched import bayes_tables
from pyncc2._learning.batched.counts import Counts, SlotRows
from pyncc2._learning.batched.credal_tables import NonMar
from pyncc2._learning.batched.gap_factors import GapShares
from pyncc2._learning.classifiers.additive import AdditiveModel, Term, TermAxis
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query, with_reliance
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import (
    CountModel,
    banded_counts,
    counted,
    fold_counts,
    held_out_factors,
)
from pyncc2._learning.classifiers.gap_margins import Margins
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet
from pyncc2._learning.maths.decision import best_class
from pyncc2._learning.maths.discretize import upper_edges


class Nbc(Learner[CountModel]):
    """Naive Bayes, which gives one class and posteriors."""

    title = "Naive Bayes"
    short = "NBC"
    gives = frozenset({"label", "scores", "posteriors"})
    can_be_saved = True
    ranges_are_bounds = True
    follows = frozenset({"gap_as_value", "selection"})

    def is_risk_model(self, n_classes: int) -> bool:
        """Its probabilities are too extreme for that."""
        return False

    def fit(self, training: TrainingSet) -> CountModel:
        return training.shared(counted)

    def answer(self, model: CountModel, query: Query) -> Answer:
        return answer_of(*model.look_up(query), query.assumptions)

    def held_out(self, stack: FoldStack) -> Answer:
        _, counts, rows = stack.shared(fold_counts)
        n_rows = np.bincount(rows.experiment, minlength=len(counts.classes))
        weights = bayes_tables.reliance(counts, stack.costs())
        answer = with_reliance(stack.shared(held_out_answer), weights, n_rows)
        settings, assumptions = stack.task.settings, stack.task.assumptions
        are_shown = assumptions.doubts_gaps and (settings.predictions or settings.coverage)
        # Under a gamma the ranges are scored too, unless there is no gap and each is a point.
        if are_shown or (assumptions.gamma and not stack.shared(held_out_factors).are_neutral):
            _, rows = stack.shared(banded_counts)
            return answer.ranged(stack.shared(held_out_factors), rows, assumptions.log_cost)
        return answer

    def held_out_margins(self, stack: FoldStack, doubted: NonMar) -> Iterator[Margins]:
        counts, rows = stack.shared(banded_counts)
        scores = stack.shared(held_out_answer).log_scores
        assert scores is not None
        shares = GapShares.of_counts(counts, rows, *doubted)
        yield Margins.of(shares, rows, stack.task.assumptions.weighed(scores))

    def gap_shares(
        self, model: CountModel, query: Query, doubted: NonMar, log_scores: Floats
    ) -> tuple[GapShares, SlotRows]:
        counts, rows = model.look_up(query)
        return GapShares.of_counts(counts, rows, *doubted), rows

    def reliance(self, model: CountModel, assumptions: Assumptions) -> Floats:
        costs = assumptions.costs(model.classes[None])
        weights: Floats = bayes_tables.reliance(model.counts(), costs)[0]
        return weights

    def additive_model(self, model: CountModel, assumptions: Assumptions) -> AdditiveModel:
        counts = model.counts()
        factors, terms = bayes_tables.log_likelihoods(counts)[0], []
        for j in np.flatnonzero(counts.used[0]).tolist():
            cuts, gap_is_value = model.cuts[j], j in model.gap_valued
            slots = counts.gap_slot[j] + 1 + np.arange(counts.sizes[0, j])
            if gap_is_value:  # it is counted first, and shown last
                slots = np.roll(slots, -1)
            edges = None if cuts is None else upper_edges(cuts)
            rows = counts.cells[0, slots].sum(axis=1)
            axis = TermAxis(j, edges, gap_is_value=gap_is_value, rows=rows)
            terms.append(Term((axis,), factors[slots]))
        base = bayes_tables.log_priors(counts, assumptions.costs(counts.classes))[0]
        return AdditiveModel(base, terms)


def answer_of(counts: Counts, rows: SlotRows, assumptions: Assumptions) -> Answer:
    """Classify rows, each by the counts of its experiment."""
    scores = bayes_tables.log_scores(counts, rows, assumptions.costs(counts.classes))
    return Answer(best_class(assumptions.weighed(scores)), scores)


def held_out_answer(stack: FoldStack) -> Answer:
    """Classify a stack's held-out rows."""
    _, counts, rows = stack.shared(fold_counts)
    return answer_of(counts, rows, stack.task.assumptions)
