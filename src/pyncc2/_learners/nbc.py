"""Naive Bayes on discretized features, as JNCC2 has it."""

from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._induction import bayes_tables
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal_tables import NonMar, Stakes
from pyncc2._induction.gap_factors import GapShares
from pyncc2._learners.answer import Answer
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.counting import Counted, banded, counted, held_out_factors, induced
from pyncc2._learners.margins import Margins
from pyncc2._learners.protocol import Learner
from pyncc2._learners.query import Query
from pyncc2._learners.reliance import with_reliance
from pyncc2._learners.stack import Stack
from pyncc2._learners.training import Training
from pyncc2._learners.workings import Bands, Term, Workings
from pyncc2._models.decision import best_class
from pyncc2._models.discretize import upper_edges


class Nbc(Learner[Counted]):
    """Naive Bayes, which gives one class and posteriors."""

    title = "Naive Bayes"
    short = "NBC"
    gives = frozenset({"label", "scores", "posteriors"})
    can_be_saved = True
    ranges_are_bounds = True
    follows = frozenset({"gap_as_value", "selection"})

    def fit(self, training: Training) -> Counted:
        return training.shared(counted)

    def answer(self, model: Counted, query: Query) -> Answer:
        return answer_of(*model.look_up(query), model.stakes(query))

    def held_out(self, stack: Stack) -> Answer:
        _, counts, rows = stack.shared(induced)
        n_rows = np.bincount(rows.experiment, minlength=len(counts.classes))
        weights = bayes_tables.reliance(counts, stack.stakes())
        answer = with_reliance(stack.shared(held_out_answer), weights, n_rows)
        settings, assumptions = stack.study.settings, stack.study.assumptions
        are_shown = assumptions.doubts_gaps and (settings.predictions or settings.coverage)
        # Under a gamma the ranges are scored too, unless there is no gap and each is a point.
        if are_shown or (assumptions.gamma and not stack.shared(held_out_factors).are_neutral):
            _, rows = stack.shared(banded)
            return answer.ranged(stack.shared(held_out_factors), rows, assumptions.log_cost)
        return answer

    def held_out_margins(self, stack: Stack, doubted: NonMar) -> Iterator[Margins]:
        (counts, rows), scores = stack.shared(banded), stack.shared(held_out_answer).log_scores
        assert scores is not None
        shares = GapShares.of_counts(counts, rows, *doubted)
        yield Margins.of(shares, rows, stack.study.assumptions.weighed(scores))

    def gap_shares(
        self, model: Counted, query: Query, doubted: NonMar, log_scores: Floats
    ) -> tuple[GapShares, Rows]:
        counts, rows = model.look_up(query)
        return GapShares.of_counts(counts, rows, *doubted), rows

    def reliance(self, model: Counted, assumptions: Assumptions) -> Floats:
        stakes = assumptions.stakes(model.classes[None])
        weights: Floats = bayes_tables.reliance(model.counts(), stakes)[0]
        return weights

    def workings(self, model: Counted, assumptions: Assumptions) -> Workings:
        counts = model.counts()
        factors, terms = bayes_tables.log_likelihoods(counts)[0], []
        for j in np.flatnonzero(counts.used[0]).tolist():
            cuts, gap_is_value = model.cuts[j], j in model.gap_valued
            slots = counts.gap_slot[j] + 1 + np.arange(counts.sizes[0, j])
            if gap_is_value:  # it is counted first, and shown last
                slots = np.roll(slots, -1)
            edges = None if cuts is None else upper_edges(cuts)
            rows = counts.cells[0, slots].sum(axis=1)
            bands = Bands(j, edges, gap_is_value=gap_is_value, rows=rows)
            terms.append(Term((bands,), factors[slots]))
        return Workings(
            bayes_tables.log_priors(counts, assumptions.stakes(counts.classes))[0], terms
        )


def answer_of(counts: Counts, rows: Rows, stakes: Stakes | None) -> Answer:
    """Classify rows, each by the counts of its experiment."""
    scores = bayes_tables.log_scores(counts, rows, stakes)
    return Answer(best_class(scores if stakes is None else scores + stakes.log_cost), scores)


def held_out_answer(stack: Stack) -> Answer:
    """Classify a stack's held-out rows."""
    _, counts, rows = stack.shared(induced)
    return answer_of(counts, rows, stack.stakes())
