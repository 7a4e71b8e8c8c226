"""The evidence classifier. See docs/evidence.md."""

from typing import Any

import numpy as np

from pyncc2._learners.answer import Answer, Remarks
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.protocol import Learner
from pyncc2._learners.query import Query
from pyncc2._learners.training import Training
from pyncc2._learners.workings import Bands, Term, Workings
from pyncc2._models import evidence
from pyncc2._models.decision import best_class
from pyncc2._options.settings import Settings
from pyncc2._table.table import Schema, Table
from pyncc2._words import listing


class Evidence(Learner[evidence.EvidenceModel]):
    """One class, posteriors, and the set of highest expected u65."""

    title = "Evidence classifier"
    set_title = "Its set of highest expected u65"
    gives = frozenset({"label", "scores", "posteriors", "sets"})
    note = (
        "The evidence classifier takes all gaps of the training rows as MAR, and ignores NCC2's "
        "prior and feature selection."
    )
    can_be_saved = True
    follows = frozenset({"gap_as_value", "non_mar_testing"})

    @property
    def method(self) -> str:
        return (
            "the evidence classifier of pyncc2, an additive model of single features and their "
            "interactions, in which a term with a missing value is left out"
        )

    def fit(self, training: Training) -> evidence.EvidenceModel:
        groups = training.study.dealer.groups
        return evidence.fit(
            training.sample,
            gap_valued=training.study.assumptions.gap_valued,
            groups=None if groups is None else groups[training.rows],
        )

    def answer(self, model: evidence.EvidenceModel, query: Query) -> Answer:
        assumptions = query.assumptions
        located = model.locate(query.columns, query.n_rows, query.unknown)
        scores = model.log_scores(located) + assumptions.shift(model.class_rows, model.log_prior)
        weighed = assumptions.weighed(scores)
        sets = evidence.non_mar_sets(model, located, weighed, assumptions.non_mar.testing)
        return Answer(best_class(weighed), scores, sets)

    def workings(self, model: evidence.EvidenceModel, assumptions: Assumptions) -> Workings:
        terms = [
            Term(
                axes=tuple(_bands(model, feature, term.step) for feature in term.features),
                table=term.table,
                importance=term.importance,
            )
            for term in model.terms
            if term.table.any()
        ]
        return Workings(model.base + assumptions.shift(model.class_rows, model.log_prior), terms)

    def notices(
        self, remarks: Remarks, schema: Schema, settings: Settings, training: Table | None
    ) -> list[str]:
        """Say that it can't follow a declaration about the training rows."""
        if settings.declarations is None or not settings.declarations.training:
            return []
        return [
            "The evidence classifier takes the gaps of the training rows as MAR, even those "
            f"declared non-MAR (in {listing(settings.declarations.training, 3)}). Only NCC2 "
            "follows that declaration."
        ]

    def to_json(self, model: evidence.EvidenceModel) -> Any:
        return evidence.to_plain(model)

    def from_json(self, stored: Any, schema: Schema) -> evidence.EvidenceModel:
        sizes = [feature.size for feature in schema.features]
        return evidence.from_plain(stored, sizes, len(schema.classes))


def _bands(model: evidence.EvidenceModel, feature: int, step: int) -> Bands:
    fine = model.cells[feature]
    cells = fine.merged(step)
    rows = np.bincount(fine.merge(np.arange(fine.size), step), model.cell_rows[feature], cells.size)
    return Bands(
        feature,
        cells.edges,
        cut_falls_below=False,
        gap_is_value=cells.gap_cell,
        rows=rows.astype(np.intp),
    )
