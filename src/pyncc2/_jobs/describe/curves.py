"""The evidence classifier's curves and maps."""

import numpy as np

from pyncc2._jobs.describe.findings import (
    PER_NAT,
    Axis,
    Evidence,
    Term,
    gap_name,
    in_points,
)
from pyncc2._jobs.describe.ranges import cell_names
from pyncc2._jobs.describe.scale import scale_of
from pyncc2._jobs.model import Fitted
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.registry import EVIDENCE
from pyncc2._models.evidence.model import EvidenceModel


def evidence_of(fitted: Fitted, assumptions: Assumptions, positive: int | None) -> Evidence:
    """Put the model's terms in points, and its cells in the data's units."""
    model: EvidenceModel = fitted.others[EVIDENCE]
    terms = [
        Term(
            axes=tuple(_axis(fitted, model, j, term.step) for j in term.features),
            importance=term.importance * PER_NAT,
            points=in_points(term.table, positive),
        )
        for term in sorted(model.terms, key=lambda term: -term.importance)
        if term.table.any()
    ]
    start = model.base + assumptions.shift(model.class_rows, model.log_prior)
    return Evidence(
        scale=scale_of(start, assumptions.log_cost, positive),
        curves=[term for term in terms if len(term.axes) == 1],
        joint=[term for term in terms if len(term.axes) > 1],
    )


def _axis(fitted: Fitted, model: EvidenceModel, j: int, step: int) -> Axis:
    attribute, fine = fitted.schema.features[j], model.cells[j]
    cells, in_percent = fine.merged(step), attribute.name in fitted.schema.origin.percent
    if cells.edges is None:
        values = list(attribute.labels or ())
    else:
        values = cell_names(cells.edges, in_percent=in_percent)
    gap_is_value = cells.size > len(values)
    rows = np.bincount(fine.merge(np.arange(fine.size), step), model.cell_rows[j], cells.size)
    return Axis(
        name=attribute.name,
        values=[*values, gap_name(values)] if gap_is_value else values,
        edges=cells.edges,
        gap_is_value=gap_is_value,
        rows=rows.astype(np.intp),
        in_percent=in_percent,
    )
