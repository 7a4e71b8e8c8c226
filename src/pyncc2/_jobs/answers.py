"""Both classifiers' answers for a batch of rows, and what is tallied about them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._evaluation.indicators import Ratio, Scorer, Tally
from pyncc2._induction import naive_bayes
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import Caution, CredalModel
from pyncc2._induction.sets import credal_sets, zero_counts
from pyncc2._models import decision

if TYPE_CHECKING:
    from pyncc2._models.numerical.classifier import Decision


class Answers(NamedTuple):
    """NBC's log scores and class, and NCC2's set, for each row."""

    log_scores: Floats
    nbc: Ints
    sets: Bools

    def take(self, rows: Ints) -> "Answers":
        """Return some rows' answers."""
        return Answers(self.log_scores[rows], self.nbc[rows], self.sets[rows])

    def best_of_set(self) -> Ints:
        """Return the member of each set that NBC ranks highest."""
        return decision.best_class(self.log_scores, self.sets)


def answer(model: CredalModel, rows: Rows) -> Answers:
    """Classify the rows."""
    scores = naive_bayes.log_scores(model.counts, rows)
    return Answers(scores, decision.best_class(scores), credal_sets(model, rows))


def score(scorer: Scorer, answers: Answers, *, ranked: bool) -> None:
    """Tally the indicators. ``ranked`` adds NBC's accuracy-rejection curve."""
    scorer.labels("nbc", answers.nbc)
    if ranked:
        scorer.rejection("nbc", answers.nbc, decision.log_ambiguity(answers.log_scores))
    single = scorer.sets("ncc2", answers.sets)
    scorer.confusion("ncc2", answers.sets.argmax(axis=1), single)
    correct = answers.nbc == scorer.truth
    scorer.tally.append(("ncc2", "nbc_when_precise"), scorer.mean(correct, single))
    scorer.tally.append(("ncc2", "nbc_when_imprecise"), scorer.mean(correct, ~single))


def score_decision(scorer: Scorer, name: str, decision: "Decision") -> None:
    """Tally a numerical classifier's indicators."""
    scorer.labels(name, decision.label)
    scorer.sets(name, decision.plausible)
    scorer.rejection(name, decision.label, decision.log_ambiguity)


def observe_models(tally: Tally, counts: Counts, caution: Caution) -> None:
    """Tally the features that each experiment uses, and its caution."""
    tally.add(("features", "dropped"), (counts.sizes < 2).sum(axis=0))
    tally.add(("features", "used"), counts.used.sum(axis=0))
    chosen = np.column_stack(caution)
    tally.append(("caution", "chosen"), Ratio(chosen, np.ones_like(chosen)))


def observe_answers(tally: Tally, model: CredalModel, rows: Rows, answers: Answers) -> None:
    """Tally what needs no true class: the sets' sizes, and signs of needless vagueness."""
    size = np.count_nonzero(answers.sets, axis=1)
    tally.add(("ncc2", "sizes"), np.bincount(size, minlength=model.n.shape[1] + 1))
    vague = np.flatnonzero(size > 1)
    rows = rows.take(vague)
    empty = answers.sets[vague] & (model.counts.classes == 0)[rows.experiment]
    zero = zero_counts(model, rows, answers.nbc[vague])
    tally.add(("vague", "empty_class"), np.append(empty.sum(axis=0), empty.any(axis=1).sum()))
    tally.add(("vague", "zero_count"), np.append(zero.sum(axis=1), zero.any(axis=0).sum()))
