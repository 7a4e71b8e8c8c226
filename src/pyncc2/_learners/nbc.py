"""Naive Bayes on discretized features, as JNCC2 has it."""

from pyncc2._induction import naive_bayes
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import Stakes
from pyncc2._learners.answer import Answer
from pyncc2._learners.counting import Counted, counted, induced
from pyncc2._learners.protocol import Learner
from pyncc2._learners.query import Query
from pyncc2._learners.training import Stack, Training
from pyncc2._models.decision import best_class


class NaiveBayes(Learner[Counted]):
    """One class, and posteriors."""

    title = "Naive Bayes"
    short = "NBC"
    gives = frozenset({"label", "scores", "posteriors"})
    can_be_saved = True
    follows = frozenset({"gap_as_value"})

    def fit(self, training: Training) -> Counted:
        return training.shared(counted)

    def answer(self, model: Counted, query: Query) -> Answer:
        return answer_of(*model.look_up(query), model.stakes(query))

    def held_out(self, stack: Stack) -> Answer:
        return stack.shared(held_out_answer)


def answer_of(counts: Counts, rows: Rows, stakes: Stakes | None) -> Answer:
    """Classify rows, each by the counts of its experiment."""
    scores = naive_bayes.log_scores(counts, rows, stakes)
    return Answer(best_class(scores if stakes is None else scores + stakes.log_cost), scores)


def held_out_answer(stack: Stack) -> Answer:
    """Classify a stack's held-out rows."""
    _, counts, rows = stack.shared(induced)
    return answer_of(counts, rows, stack.stakes())
