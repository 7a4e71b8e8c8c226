"""The object that ``describe --json`` prints."""

from typing import Any

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._jobs.describe.findings import DOUBLING, Axis, Description, Feature, Scale, Term
from pyncc2._reports import json_output
from pyncc2._reports.json_output import Json


def as_json(found: Description) -> Json:
    """Return the JSON object."""
    document = json_output.of_run(found.run, found.notices) | {
        "positive": found.run.positive,
        "class_rows": found.run.class_sizes,
        "scale": _scale(found.scale),
        "features": [_feature(found, own, rank) for rank, own in enumerate(found.features, 1)],
        "cut_by_group": found.cut_by_group,
        "unused": dict(found.unused),
        "gaps": [
            {
                "name": own.name,
                "counts": own.counts.tolist(),
                "p": own.p,
                "predicts_class": None if own.p is None else own.predicts,
                "taken_as": own.treated,
            }
            for own in found.gaps
        ],
    }
    if found.evidence:
        scale, curves, joint = found.evidence
        document["evidence"] = {
            "scale": _scale(scale),
            "curves": list(map(_term, curves)),
            "joint": list(map(_term, joint)),
        }
    return document


def _numbers(array: Floats) -> Any:
    """Return nested lists, with None for what is infinite or undefined."""
    return np.where(np.isfinite(array), array, np.array(None)).tolist()


def _scale(scale: Scale) -> Json:
    return {"doubling": DOUBLING, "start": _numbers(scale.start), "cost": scale.cost.tolist()}


def _feature(found: Description, feature: Feature, rank: int) -> Json:
    columns = {
        "value": feature.values,
        "counts": feature.counts.tolist(),
        "class": [found.classes[c] for c in feature.of_class],
        "likelihood_ratio": feature.ratio.tolist(),
        "low": _numbers(feature.low),
        "high": _numbers(feature.high),
        "points": feature.points.tolist(),
    }
    rows = zip(*columns.values(), strict=True)
    return {
        "name": feature.name,
        "rank": rank,
        "importance": feature.importance,
        "cuts": None if feature.cuts is None else feature.cuts.tolist(),
        "gap_is_value": feature.gap_is_value,
        "values": [dict(zip(columns, row, strict=True)) for row in rows],
    }


def _term(term: Term) -> Json:
    return {
        "axes": list(map(_axis, term.axes)),
        "importance": term.importance,
        "points": term.points.tolist(),
    }


def _axis(axis: Axis) -> Json:
    return {
        "name": axis.name,
        "values": axis.values,
        "edges": None if axis.edges is None else axis.edges.tolist(),
        "gap_is_value": axis.gap_is_value,
        "rows": axis.rows.tolist(),
    }
