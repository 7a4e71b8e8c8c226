"""What ``describe`` finds out about a model, and its JSON."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._commands.describe.points import (
    NamedAxis,
    PointScale,
    PointsTerm,
    Regression,
    Scorecard,
    regression_of,
    scorecard_of,
)
from pyncc2._commands.describe.ratios import (
    LikelihoodRatios,
    group_effects,
    unused_features,
    used_features,
)
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learning.batched.bayes_tables import log_priors
from pyncc2._learning.classifiers.registry import NBC
from pyncc2._learning.maths.evidence.model import DOUBLING
from pyncc2._learning.model import FittedModel, model_from
from pyncc2._learning.preparation import training_groups, training_sample
from pyncc2._learning.run_info import RunInfo
from pyncc2._options.settings import Settings
from pyncc2._reports import json_output, model_facts, table_one
from pyncc2._reports.json_output import Json, of_numbers
from pyncc2._validation.descriptive import Cohort, GapTest, by_class, gaps_by_class, gaps_in_rows
from pyncc2._words import show


class ModelDescription(NamedTuple):
    """All that ``describe`` reports about a model."""

    run: RunInfo
    notices: tuple[str, ...]
    classes: tuple[str, ...]
    positive: int | None
    scale: PointScale
    """NBC's scale of points."""
    features: Sequence[LikelihoodRatios]
    """The features that NBC uses, the most important first."""
    unused: Mapping[str, str]
    """Why NBC doesn't use each of the others."""
    gaps: Sequence[GapTest]
    """The features that have gaps, starting with those whose gaps predict the class."""
    cards: Mapping[str, Scorecard]
    """By name, each classifier but NBC and NCC2."""
    regressions: Mapping[str, Regression]
    """Those of them that are regressions."""
    cohorts: Sequence[Cohort]
    unlabelled: int
    """The training file's rows that have no class."""
    cut_by_group: Sequence[str]
    """The numeric features in use that never change within a group."""
    has_intervals: bool
    """False for a saved model of grouped rows, which doesn't hold the groups."""

    @property
    def leader(self) -> str | None:
        """The name of the card that is the report's subject. None if NBC is."""
        leader = self.run.settings.leader
        return leader if leader in self.cards else None


def describe_model(training: TypedTable | FittedModel, settings: Settings) -> ModelDescription:
    """Describe the model that a table gives, or a stored one with the options given."""
    fitted, notices = model_from(training, settings)
    schema, sizes = fitted.schema, fitted.counted.classes
    require_classes(fitted)
    run = fitted.run("describe", stored=isinstance(training, FittedModel))
    positive = None if run.positive is None else schema.classes.index(run.positive)
    assumptions = fitted.assumptions
    log_prior = log_priors(fitted.counted.counts(), assumptions.costs(sizes[None]))[0]
    scale = PointScale.of(log_prior, assumptions.log_cost, positive)

    cards, regressions = {}, {}
    for learner in fitted.with_own_scores():
        if (additive_model := fitted.additive_model(learner)) is None:
            raise OptionError(
                Flag("--classifier", learner.name),
                " has no tables to describe. Naive Bayes, evidence and logistic have.",
            )
        card = scorecard_of(learner.title, additive_model, fitted, positive)
        cards[learner.name] = card
        if additive_model.is_regression:
            regressions[learner.name] = regression_of(card, positive)

    effects = None
    if isinstance(training, TypedTable) and training.groups is not None:
        effects = group_effects(training, fitted, scale.base)
        run = run._replace(groups=effects.n_groups)
    has_intervals = not (run.stored and (schema.origin.options.group or schema.origin.copies))
    if not has_intervals:
        notices.append(
            "A saved model doesn't hold its rows' groups, so there are no intervals and no tests "
            "of the gaps, and importance leaves out rows. For those, describe the training file "
            "(with --group, if it needs that)."
        )
    if isinstance(training, TypedTable):
        gaps = gaps_in_rows(run, training_sample(training)[0], training_groups(training))
    else:
        counts = {j: table[0] for j, table in enumerate(fitted.counted.tables) if table[0].any()}
        gaps = gaps_by_class(run, counts, {}, tested=has_intervals)
    return ModelDescription(
        run=run,
        notices=tuple(notices),
        classes=schema.classes,
        positive=positive,
        scale=scale,
        features=used_features(fitted, scale.base, positive, effects, has_intervals=has_intervals),
        unused=unused_features(fitted),
        gaps=gaps,
        cards=cards,
        regressions=regressions,
        cohorts=by_class(training),
        unlabelled=len(training.lines) - run.rows if isinstance(training, TypedTable) else 0,
        cut_by_group=[schema.names[j] for j in effects.cut_by_group] if effects else [],
        has_intervals=has_intervals,
    )


def require_classes(fitted: FittedModel) -> None:
    """Refuse a model whose rows all have one class."""
    if np.count_nonzero(fitted.counted.classes) < 2:
        schema = fitted.schema
        raise DataError(
            f"{schema.origin.path}: every row has the same {show(schema.target.name)}, so no "
            "feature can tell classes apart. Check the class column, or name another with ",
            Flag("--class"),
            ".",
        )


def as_json(found: ModelDescription) -> Json:
    """Return the JSON object."""
    document: Json = json_output.of_run(found.run, found.notices) | {
        **model_facts.as_json(found.run),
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


def _scale(scale: PointScale) -> Json:
    return {"doubling": DOUBLING, "start": of_numbers(scale.start), "cost": scale.cost.tolist()}


def _feature(found: ModelDescription, feature: LikelihoodRatios, rank: int) -> Json:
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
    line = {"slope": of_numbers(term.slope), "centre": term.line.centre} if term.line else {}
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


def _regression(found: ModelDescription, regression: Regression) -> Json:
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
