"""The job of ``calculator``: a model's fields, and all that the page's script needs to know."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._calculator.doubt import LEAST_SCORE, doubt_data, weighed_though_unused
from pyncc2._describe.readout import require_classes
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._jobs.bands import values_to_try
from pyncc2._jobs.model import Fitted, model_from
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import NBC
from pyncc2._learners.workings import Bands, Term, Workings
from pyncc2._models.decision import posteriors
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable

_TRIALS_OF_A_SLOPE = 5  # evenly spaced values, which the page tries in an empty field with a slope
_SPAN_DIGITS = 3  # a training range is shown to so many significant digits of its width
_SPAN_MARGIN = 1e4  # its ends can be rounded inwards by up to its width over this


class Field(NamedTuple):
    """A feature that the model uses, or whose gaps bear on the range."""

    name: str
    title: str
    """What the source calls it in full, or ""."""
    labels: Sequence[str] | None
    unit: str
    """``"%"`` says that what is typed is divided by 100."""
    span: tuple[float, float] | None
    """Of a number, the training range. It is rounded outwards, to give no row's value away."""
    gap_is_value: bool
    is_used: bool


class Form(NamedTuple):
    """One classifier, ready to be put on a page."""

    run: Run
    notices: tuple[str, ...]
    learner: Learner[Any]
    fields: Sequence[Field]
    threshold: float | None
    """Of two classes, the probability above which the positive one is the answer."""
    script_data: dict[str, Any]


def form_of(training: TypedTable | Fitted, settings: Settings) -> Form:
    """Make the form of the leading classifier of a table, or of a stored model."""
    if len(settings.classifiers) > 1:
        raise OptionError(
            "A calculator holds one classifier. Give ", Flag("--classifier"), " once."
        )
    fitted, notices = model_from(training, settings)
    require_classes(fitted)
    learner = {learner.name: learner for learner in fitted.learners()}[fitted.settings.leader]
    workings = _checked(fitted.workings(learner), learner, fitted, settings)

    run = fitted.run("calculator", stored=isinstance(training, Fitted))
    classes = fitted.schema.classes
    assumptions = fitted.assumptions
    log_cost = np.zeros(len(classes)) if assumptions.log_cost is None else assumptions.log_cost
    positive = None if run.positive is None else classes.index(run.positive)
    threshold, rule = None, " at the model's costs" if fitted.settings.has_costs else ""
    if positive is not None and len(classes) == 2:
        threshold = float(posteriors(-log_cost)[positive])
        rule = f" at a threshold of {100 * threshold:.3g}%"

    in_use = workings.terms_by_feature()
    asked = sorted({*in_use, *weighed_though_unused(fitted, assumptions)})
    terms_of = {j: in_use.get(j, []) for j in asked}
    fields = [_field(fitted, j, terms) for j, terms in terms_of.items()]
    places = {j: place for place, j in enumerate(terms_of)}
    script_data = {
        "target": fitted.schema.target.name,
        "classes": classes,
        "positive": positive,
        "rule": rule,
        "isEstimate": not learner.ranges_are_bounds,
        "base": workings.base.clip(LEAST_SCORE).tolist(),
        "logCost": log_cost.tolist(),
        "fields": [_field_data(fitted, j, terms_of[j], fields[places[j]]) for j in places],
        "terms": [_term_data(term, places) for term in workings.terms],
        "doubt": doubt_data(fitted, learner, terms_of) if assumptions.doubts_gaps else None,
    }
    return Form(run, tuple(notices), learner, fields, threshold, script_data)


def _checked(
    workings: Workings | None, learner: Learner[Any], fitted: Fitted, given: Settings
) -> Workings:
    if workings is None:
        raise OptionError(
            Flag("--classifier", learner.name),
            " can't be put in a calculator. Choose nbc, evidence or logistic.",
        )
    if given.select_features and "selection" not in learner.follows:
        raise OptionError(
            Flag("--select-features", True),
            f" has no effect on {learner.name}. Drop it, or pass ",
            Flag("--classifier", NBC),
            ".",
        )
    if not workings.terms:
        raise DataError(
            f"{fitted.schema.origin.path}: {learner.short} uses no feature, so every row would get "
            'the same answer. See what the features tell with "pyncc2 describe".'
        )
    return workings


def _field(fitted: Fitted, j: int, terms: Sequence[Term]) -> Field:
    (name, labels, *_), origin = fitted.schema.features[j], fitted.schema.origin
    span, profile = None, fitted.profiles.get(j)
    if profile is not None and profile.has_range:
        step = 10.0 ** (math.floor(math.log10(profile.most - profile.least)) + 1 - _SPAN_DIGITS)
        # A limit such as <5 was read as a number just past it, and is shown as 5.
        ends = math.floor(round(profile.least / step, 2)), math.ceil(round(profile.most / step, 2))
        low, high = (float(f"{end * step:.15g}") for end in ends)
        span = low, high
    title, unit = origin.titles.get(name, ""), origin.unit_of(name)
    return Field(name, title, labels, unit, span, j in fitted.counted.gap_valued, bool(terms))


def _field_data(fitted: Fitted, j: int, terms: list[Term], field: Field) -> dict[str, Any]:
    trials, bands = values_to_try(fitted, j, terms) if terms else (np.empty(0), Bands(j))
    if field.labels is None and bands.cuts is None and len(trials):
        # Deciles and extremes are values of training rows, which the page must not give away.
        low, high = field.span or (trials[0], trials[-1])
        trials = np.linspace(low, high, _TRIALS_OF_A_SLOPE)
    profile, rows = fitted.profiles.get(j), fitted.counted.tables[j][1:].sum(axis=1)
    usual = profile and (profile.low, profile.high)
    if field.span:
        margin = (field.span[1] - field.span[0]) / _SPAN_MARGIN
        usual = field.span[0] - margin, field.span[1] + margin
    return {
        "name": field.name,
        "inPercent": field.unit == "%",
        "range": usual,
        "unseen": None if field.labels is None else np.flatnonzero(rows == 0).tolist(),
        "trials": np.nan_to_num(trials).tolist(),
    }


def _cuts(bands: Bands) -> dict[str, Any]:
    cuts = None if bands.cuts is None else np.nan_to_num(bands.cuts).tolist()
    return {"cuts": cuts, "cutFallsBelow": bands.cut_falls_below}


def _term_data(term: Term, places: dict[int, int]) -> dict[str, Any]:
    axes = [
        {"field": places[bands.feature], "gapIsValue": bands.gap_is_value, **_cuts(bands)}
        for bands in term.axes
    ]
    slope = None
    if term.slope is not None:
        centre, unit, per_unit = term.slope
        slope = {"centre": centre, "unit": unit, "perUnit": per_unit.tolist()}
    return {"axes": axes, "table": term.table.tolist(), "slope": slope, "tempering": term.tempering}
