"""The evidence classifier. See docs/evidence.md."""

from typing import NotRequired, TypedDict

from pyncc2._arrays import Floats, Ints
from pyncc2._data.table.table import Attribute, Schema
from pyncc2._learning.batched.evidence import learning
from pyncc2._learning.classifiers.additive import AdditiveModel, Term, TermAxis
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query, shared_out
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.training import TrainingSet
from pyncc2._learning.maths.evidence.model import EvidenceModel, EvidenceTerm, FeatureCells
from pyncc2._words import show

_LARGEST = 1e15
"""Far above any log score, and low enough that no sum of them overflows."""
_STEP_LIMIT = 100
_LEAST_GRAIN = 1e-9
"""With ``_STEP_LIMIT``, a limit that no learnt model comes near. A file beyond it is damaged."""


class StoredCells(TypedDict):
    edges: Floats | None
    gap_cell: bool
    rows: Ints
    grain: float | None


class StoredTerm(TypedDict):
    features: tuple[int, ...]
    step: int
    importance: float
    table: Floats
    tempering: NotRequired[float]


class StoredEvidence(TypedDict):
    class_rows: Ints
    bias: Floats
    features: list[StoredCells]
    terms: list[StoredTerm]


class EvidenceLearner(Learner[EvidenceModel]):
    """Gives one class, posteriors, and the set of highest expected u65."""

    title = "Evidence classifier"
    how_it_learns = (
        "Each feature gets smoothed tables of log likelihood ratios, and numbers are first turned "
        "into normal scores, so that an effect need not be linear. The tables and a linear "
        "discriminant get weights of at least 0, which maximize a penalized likelihood of rows "
        "that were left out of the tables. Pairs and triples of features are added only if they "
        "improve that likelihood. The weakest terms are then dropped, and the others are rounded "
        "to points. No value is imputed."
    )
    set_title = "Its set of highest expected u65"
    gives = frozenset({"label", "scores", "posteriors", "sets"})
    can_be_saved = True
    follows = frozenset({"gap_as_value"})

    @property
    def method(self) -> str:
        return (
            "the evidence classifier of pyncc2, an additive model of single features and their "
            "interactions, in which a term with a missing value is left out"
        )

    def fit(self, training: TrainingSet) -> EvidenceModel:
        gap_valued = training.task.assumptions.gap_valued
        return learning.fit(training.sample, gap_valued=gap_valued, groups=training.groups)

    def answer(self, model: EvidenceModel, query: Query) -> Answer:
        assumptions = query.assumptions
        located = model.locate(query.columns, query.n_rows, query.unknown)
        scores = model.log_scores(located) + assumptions.shift(model.class_rows, model.log_prior)
        return Answer.of_posteriors(scores, assumptions)

    def additive_model(self, model: EvidenceModel, assumptions: Assumptions) -> AdditiveModel:
        terms = [
            Term(
                axes=tuple(_axis(model, feature, term.step) for feature in term.features),
                table=term.table,
                importance=term.importance,
                tempering=term.tempering,
            )
            for term in model.terms
            if term.table.any()
        ]
        base = model.base + assumptions.shift(model.class_rows, model.log_prior)
        return AdditiveModel(base, terms)

    def reliance(self, model: EvidenceModel, assumptions: Assumptions) -> Floats:
        moves = ((term.features, term.importance) for term in model.terms if term.table.any())
        return shared_out(moves, len(model.cells))

    def to_json(self, model: EvidenceModel) -> StoredEvidence:
        features = [
            StoredCells(edges=cells.edges, gap_cell=cells.gap_cell, rows=rows, grain=cells.grain)
            for cells, rows in zip(model.cells, model.cell_rows, strict=True)
        ]
        terms = [
            StoredTerm(
                features=term.features,
                step=term.step,
                importance=term.importance,
                table=term.table,
                tempering=term.tempering,
            )
            for term in model.terms
        ]
        return StoredEvidence(
            class_rows=model.class_rows, bias=model.bias, features=features, terms=terms
        )

    def from_json(self, stored: StoredEvidence, schema: Schema) -> EvidenceModel:
        n_classes = len(schema.classes)
        if len(stored["features"]) != len(schema.features):
            raise ValueError("'features' needs an entry for each feature")
        if not stored["class_rows"].shape == stored["bias"].shape == (n_classes,):
            raise ValueError("'class_rows' and 'bias' need an entry for each class")
        model = EvidenceModel(
            cells=tuple(map(_cells, stored["features"], schema.features)),
            cell_rows=tuple(feature["rows"] for feature in stored["features"]),
            class_rows=stored["class_rows"],
            bias=stored["bias"],
            terms=tuple(EvidenceTerm(**term) for term in stored["terms"]),
        )
        for term in model.terms:
            known = sorted({j for j in term.features if 0 <= j < len(model.cells)})
            if not known or tuple(known) != term.features or not 1 <= term.step < _STEP_LIMIT:
                raise ValueError("a term's 'features' or 'step' is impossible")
            shape = (*(cells.size for cells in model.axes(term)), n_classes)
            if term.table.shape != shape or abs(term.table + model.bias).max() > _LARGEST:
                raise ValueError("a term's 'table' doesn't fit its features")
            if not 0 <= term.tempering < _LARGEST:
                raise ValueError("a term's 'tempering' is impossible")
        return model


def _cells(stored: StoredCells, feature: Attribute) -> FeatureCells:
    edges, grain = stored["edges"], stored["grain"]
    if edges is None:
        fits, size = feature.size is not None, max(feature.size or 0, 1)
    else:
        rises = edges.ndim == 1 and bool((edges[:-1] <= edges[1:]).all())
        fits, size = feature.size is None and rises, edges.size + 1
    size += stored["gap_cell"]
    if not fits or stored["rows"].shape != (size,) or (grain is not None and grain < _LEAST_GRAIN):
        raise ValueError(f"the cells of {show(feature.name)} are impossible")
    return FeatureCells(size, edges, stored["gap_cell"], grain)


def _axis(model: EvidenceModel, feature: int, step: int) -> TermAxis:
    fine = model.cells[feature]
    cells = fine.merged(step)
    return TermAxis(
        feature,
        cells.edges,
        cut_falls_below=False,
        gap_is_value=cells.gap_cell,
        rows=fine.merge_rows(model.cell_rows[feature], step),
        grain=cells.grain,
    )
