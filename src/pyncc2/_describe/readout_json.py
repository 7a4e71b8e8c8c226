"""The object that ``describe --json`` prints."""

from pyncc2._describe.points import NamedAxis, PointsTerm, Scale
from pyncc2._describe.ratios import Ratios
from pyncc2._describe.readout import Readout
from pyncc2._describe.regression import Regression
from pyncc2._learners.registry import NBC
from pyncc2._models.evidence.additive import DOUBLING
from pyncc2._reports import json_output, table_one
from pyncc2._reports.json_output import Json, of_numbers


def as_json(found: Readout) -> Json:
    """Return the JSON object."""
    document: Json = json_output.of_run(found.run, found.notices) | {
        "leader": found.leader or NBC,
        "class_rows": found.run.class_sizes,
        "table_one": table_one.as_json(found.run.schema, found.cohorts),
        "scale": _scale(found.scale),
        "features": [_feature(found, item, rank) for rank, item in enumerate(found.features, 1)],
        "cut_by_group": found.cut_by_group,
        "unused": dict(found.unused),
        "gaps": [
            {
                "name": test.name,
                "counts": test.counts.tolist(),
                "p": test.p,
                "predicts_class": None if test.p is None else test.predicts,
                "taken_as": test.treated,
            }
            for test in found.gaps
        ],
    }
    for name, card in found.cards.items():
        document[name] = {
            "scale": _scale(card.scale),
            "importance": dict(card.features),
            "curves": list(map(_term, card.curves)),
            "joint": list(map(_term, card.joint)),
            **(_regression(found, found.regressions[name]) if name in found.regressions else {}),
        }
    return document


def _scale(scale: Scale) -> Json:
    return {"doubling": DOUBLING, "start": of_numbers(scale.start), "cost": scale.cost.tolist()}


def _feature(found: Readout, feature: Ratios, rank: int) -> Json:
    columns = {
        "value": feature.values,
        "counts": feature.counts.tolist(),
        "class": [found.classes[c] for c in feature.of_class],
        "likelihood_ratio": feature.ratio.tolist(),
        "low": of_numbers(feature.low),
        "high": of_numbers(feature.high),
        "points": feature.points.tolist(),
    }
    rows = zip(*columns.values(), strict=True)
    return {
        "name": feature.name,
        "rank": rank,
        "importance": feature.importance,
        "cuts": of_numbers(feature.cuts),
        "gap_is_value": feature.gap_is_value,
        "values": [dict(zip(columns, row, strict=True)) for row in rows],
    }


def _term(term: PointsTerm) -> Json:
    line = {} if term.slope is None else {"slope": of_numbers(term.slope), "centre": term.centre}
    axes = list(map(_axis, term.axes))
    return {
        "axes": axes,
        "importance": term.importance,
        "points": term.points.tolist(),
        "tempering": term.tempering,
        **line,
    }


def _axis(axis: NamedAxis) -> Json:
    return {
        "name": axis.name,
        "values": axis.values,
        "edges": of_numbers(axis.bands.cuts),
        "gap_is_value": axis.bands.gap_is_value,
        "rows": None if axis.bands.rows is None else axis.rows.tolist(),
    }


def _regression(found: Readout, regression: Regression) -> Json:
    return {
        "penalised": True,
        "reference_class": found.classes[regression.reference],
        "intercept": of_numbers(regression.intercept),
        "odds_ratios": [
            {
                "feature": line.feature,
                "value": line.value,
                "against": line.against,
                "coefficient": of_numbers(line.log_odds),
                "odds_ratio": of_numbers(line.odds_ratio),
            }
            for line in regression.coefficients
        ],
        "gap_adds": {name: of_numbers(gap) for name, gap in regression.gaps.items()},
    }
