"""The naive credal classifier, and a line on why its answers are vague where they are."""

from collections.abc import Iterable

import numpy as np

from pyncc2._arrays import set_sizes
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal import CredalModel, credal_model, zero_counts
from pyncc2._induction.sets import credal_sets
from pyncc2._learners import nbc
from pyncc2._learners.answer import Answer, Remarks
from pyncc2._learners.counting import Counted, cautions, counted, induced
from pyncc2._learners.protocol import Learner
from pyncc2._learners.query import Query
from pyncc2._learners.training import Stack, Training
from pyncc2._options.settings import Settings
from pyncc2._table.identifiers import identifiers
from pyncc2._table.table import Schema, Table
from pyncc2._words import listing, show, typed

_VAGUE_FROM = 0.05  # of all rows
_CAUSE_FROM = 0.25  # of the rows with several classes


class NaiveCredal(Learner[Counted]):
    """Every class that no other dominates. NBC's scores rank the members of a set."""

    title = "Naive credal classifier"
    short = "NCC2"
    gives = frozenset({"sets"})
    leans_on = "nbc"
    can_be_saved = True
    follows = frozenset({"gap_as_value", "non_mar_testing"})

    def fit(self, training: Training) -> Counted:
        return training.shared(counted)

    def answer(self, model: Counted, query: Query) -> Answer:
        credal, rows = model.ask(query)
        return _answer(credal, rows, nbc.answer_of(credal.counts, rows, model.stakes(query)))

    def held_out(self, stack: Stack) -> Answer:
        _, counts, rows = stack.shared(induced)
        non_mar = stack.study.assumptions.non_mar
        credal = credal_model(counts, stack.shared(cautions), non_mar, stack.stakes())
        return _answer(credal, rows, stack.shared(nbc.held_out_answer))

    def notices(
        self, remarks: Remarks, schema: Schema, settings: Settings, training: Table | None
    ) -> list[str]:
        """Say why many answers are sets, where an option would help."""
        vague, n_rows = remarks["vague"].tolist()
        if settings.caution or settings.epsilon or vague <= _VAGUE_FROM * n_rows:
            return []

        found = []
        remedy = "--epsilon 0.05" if training is None else "--caution auto or --epsilon 0.05"
        *by_class, rows = remarks["empty_class"].tolist()
        if rows >= _CAUSE_FROM * vague:
            classes = listing(_culprits(schema.classes, by_class), 3)
            found.append(
                f"{rows / vague:.0%} of the imprecise answers hold a class with no training row "
                f"({classes}). {remedy} leaves such classes out."
            )
        *by_feature, rows = remarks["zero_count"].tolist()
        if rows >= _CAUSE_FROM * vague:
            features = _culprits(schema.names, by_feature)
            share = f"In {rows / vague:.0%} of the imprecise answers"
            if training is not None and features[0] in identifiers(training):
                found.append(
                    f"{share}, the identifier {show(features[0])} rules no class out. Pass "
                    f"--ignore {typed(features[0])}."
                )
            else:
                found.append(
                    f"{share}, the likeliest class has a zero count (in {listing(features, 3)}), "
                    f"so it rules no class out. {remedy} softens that."
                )
        return found


def _answer(model: CredalModel, rows: Rows, bayes: Answer) -> Answer:
    """Return the sets, and count the signs of needless vagueness in them."""
    assert bayes.label is not None
    sets = credal_sets(model, rows)
    vague = np.flatnonzero(set_sizes(sets) > 1)
    rows = rows.take(vague)
    empty = sets[vague] & (model.counts.classes == 0)[rows.experiment]
    zero = zero_counts(model, rows, bayes.label[vague])
    remarks = {
        "vague": np.array([len(vague), len(sets)]),
        "empty_class": np.append(empty.sum(axis=0), empty.any(axis=1).sum()),
        "zero_count": np.append(zero.sum(axis=1), zero.any(axis=0).sum()),
    }
    return Answer(None, bayes.log_scores, sets, remarks)


def _culprits(names: Iterable[str], counts: list[int]) -> list[str]:
    ranked = sorted(zip(names, counts, strict=True), key=lambda item: -item[1])
    return [name for name, count in ranked if count >= _CAUSE_FROM * ranked[0][1]]
