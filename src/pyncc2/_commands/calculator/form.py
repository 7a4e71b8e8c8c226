"""A model's fields for the calculator, and all that the page's script needs to know.

Where gaps are in doubt, the factors that are the same for every row are worked out here, by the
code that ``predict`` uses. The script works out only the factors of a row's own gaps that depend on
the row's other values.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Values
from pyncc2._commands.describe.description import require_classes
from pyncc2._data.checks.drift import TrainingProfile
from pyncc2._data.table.spelling import parse_number
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learning.classifiers.additive import AdditiveModel, Term, TermAxis
from pyncc2._learning.classifiers.answer import Assumptions
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import EVIDENCE, NBC
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.maths.discretize import upper_edges
from pyncc2._learning.maths.gamma import class_gap_factor, gap_rates
from pyncc2._learning.model import FittedModel, model_from
from pyncc2._learning.range_names import values_to_try
from pyncc2._learning.run_info import RunInfo
from pyncc2._options.settings import Settings
from pyncc2._parallel import Progress
from pyncc2._reports.display import Display
from pyncc2._validation.own_validation import with_validation
from pyncc2._words import visible

_LEAST_SCORE = -1e300
"""Stands for the log of 0, which JSON can't hold."""

_TRIALS_OF_A_SLOPE = 5  # evenly spaced values, which the page tries in an empty field with a slope
_SPAN_DIGITS = 3  # a training range is shown to so many significant digits of its width
_SPAN_MARGIN = 1e4  # its ends can be rounded inwards by up to its width over this


class Field(NamedTuple):
    """A feature that the model uses, or whose gaps bear on the range."""

    name: str
    heading: str
    """What stands over it: its label or its name, and its unit."""
    unit: str
    hints: Sequence[str]
    """What the source calls it in full, and what a number's codes stand for."""
    labels: Sequence[str] | None
    """As they are shown."""
    in_percent: bool
    """Whether what is typed is divided by 100."""
    span: tuple[float, float] | None
    """Of a number, the training range. It is rounded outwards, to give no row's value away."""
    gap_is_value: bool
    is_used: bool


class Form(NamedTuple):
    """One classifier, ready to be put on a page."""

    run: RunInfo
    notices: tuple[str, ...]
    learner: Learner[Any]
    fields: Sequence[Field]
    threshold: float | None
    """Of two classes, the probability above which the positive one is the answer."""
    script_data: dict[str, Any]


def form_of(
    training: TypedTable | FittedModel, settings: Settings, progress: Progress | None = None
) -> Form:
    """Make the form of the classifier named, or else of a model's leader, or of evidence."""
    if len(settings.classifiers) > 1:
        raise OptionError(
            "A calculator holds one classifier. Give ", Flag("--classifier"), " once."
        )
    if isinstance(training, TypedTable):
        settings = settings._replace(classifiers=settings.classifiers or (EVIDENCE,))
    fitted, notices = model_from(training, settings)
    require_classes(fitted)
    learner = fitted.learner(fitted.settings.leader)
    additive_model = _additive_model(fitted, learner, settings)
    if isinstance(training, TypedTable):
        fitted, notices = with_validation(fitted, notices, training, settings, progress)

    run = fitted.run("calculator", stored=isinstance(training, FittedModel))
    classes = fitted.schema.classes
    assumptions = fitted.assumptions
    log_cost = np.zeros(len(classes)) if assumptions.log_cost is None else assumptions.log_cost
    positive = None if run.positive is None else classes.index(run.positive)
    threshold, rule = None, " at the model's costs" if fitted.settings.has_costs else ""
    if positive is not None and len(classes) == 2:
        threshold = float(posteriors(-log_cost)[positive])
        rule = f" at a threshold of {100 * threshold:.3g}%"

    in_use = additive_model.terms_by_feature()
    asked = sorted({*in_use, *_weighed_though_unused(fitted, assumptions)})
    terms_of = {j: in_use.get(j, []) for j in asked}
    display = Display(fitted.schema)
    fields = [_field(fitted, j, terms, display) for j, terms in terms_of.items()]
    places = {j: place for place, j in enumerate(terms_of)}
    script_data = {
        "target": display.target,
        "classes": display.classes,
        "positive": positive,
        "rule": rule,
        "isEstimate": not learner.ranges_are_bounds,
        "base": additive_model.base.clip(_LEAST_SCORE).tolist(),
        "logCost": log_cost.tolist(),
        "fields": [_field_data(fitted, j, terms_of[j], fields[places[j]], display) for j in places],
        "terms": [_term_data(term, places) for term in additive_model.terms],
        "doubt": _doubt_data(fitted, learner, terms_of) if assumptions.doubts_gaps else None,
    }
    return Form(run, (*notices, *_what_it_lacks(run)), learner, fields, threshold, script_data)


def _what_it_lacks(run: RunInfo) -> Iterator[str]:
    """Say how to give the page the words that a stranger needs to use it."""
    if not run.settings.title:
        yield (
            'The page has no title. Give it one with --title "TEXT", and say whom it is for with '
            '--about "TEXT".'
        )
    entries = map(run.schema.origin.entry, run.schema.names)
    if not any(entry.label or entry.unit for entry in entries):
        then = "fit the model again with" if run.stored else "pass"
        yield (
            "The fields have only what the table calls them, so a value in another unit can go "
            'unnoticed. Write a codebook with "pyncc2 codebook DATA", fill in its labels and '
            f"units, and {then} --codebook FILE."
        )


def _additive_model(fitted: FittedModel, learner: Learner[Any], given: Settings) -> AdditiveModel:
    """Return a classifier's terms, or say why it can't be put in a calculator."""
    if (additive_model := fitted.additive_model(learner)) is None:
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
    if not additive_model.terms:
        raise DataError(
            f"{fitted.schema.origin.path}: {learner.short} uses no feature, so every row would get "
            'the same answer. See what the features tell with "pyncc2 describe".'
        )
    return additive_model


def _field(fitted: FittedModel, j: int, terms: Sequence[Term], display: Display) -> Field:
    (name, labels, *_), origin = fitted.schema.features[j], fitted.schema.origin
    span, profile = None, fitted.profiles.get(j)
    if profile is not None and profile.has_range:
        span = _rounded_outwards((profile.least, profile.most), profile)
    title = "" if origin.entry(name).label else origin.titles.get(name, "")
    key = display.key(name) if labels is None else ""
    return Field(
        name=name,
        heading=display.heading(name, with_unit_of_cells=True),
        unit=display.unit(name),
        hints=[text.rstrip(".") + "." for text in (title, key) if text not in ("", name)],
        labels=None if labels is None else display.labels(name),
        in_percent=name in origin.percent,
        span=span,
        gap_is_value=j in fitted.counted.gap_valued,
        is_used=bool(terms),
    )


def _rounded_outwards(ends: tuple[float, float], profile: TrainingProfile) -> tuple[float, float]:
    step = 10.0 ** (math.floor(math.log10(profile.most - profile.least)) + 1 - _SPAN_DIGITS)
    # A limit such as <5 was read as a number just past it, and is shown as 5.
    low, high = math.floor(round(ends[0] / step, 2)), math.ceil(round(ends[1] / step, 2))
    return float(f"{low * step:.15g}"), float(f"{high * step:.15g}")


def _limits(schema: Schema, j: int, unit: str) -> dict[str, Any] | None:
    """Return the codebook's limits of a feature, as they are typed, and what to say beyond them.

    A label counts if it is a number, as in a table.
    """
    name, labels, _ = schema.features[j]
    entry = schema.origin.entry(name)
    if entry.low is None and entry.high is None:
        return None
    if entry.high is None:
        limits = f"at least {entry.low:.15g}"
    elif entry.low is None:
        limits = f"at most {entry.high:.15g}"
    else:
        limits = f"from {entry.low:.15g} to {entry.high:.15g}"
    numbers = (parse_number(label) for label in labels or ())
    return {
        "low": entry.low,
        "high": entry.high,
        "numbers": [x if x is not None and math.isfinite(x) else None for x in numbers],
        "remark": visible(f"Not possible: it must be {limits} {unit}".rstrip() + "."),
    }


def _field_data(
    fitted: FittedModel, j: int, terms: list[Term], field: Field, display: Display
) -> dict[str, Any]:
    trials, axis = values_to_try(fitted, j, terms) if terms else (np.empty(0), TermAxis(j))
    if field.labels is None and axis.cuts is None and len(trials):
        # Deciles and extremes are values of training rows, which the page must not give away.
        low, high = field.span or (trials[0], trials[-1])
        trials = np.linspace(low, high, _TRIALS_OF_A_SLOPE)
    profile, rows = fitted.profiles.get(j), fitted.counted.tables[j][1:].sum(axis=1)
    seen, usual = None, profile.usual_range() if profile else None
    if profile and usual and field.span:
        margin = (field.span[1] - field.span[0]) / _SPAN_MARGIN
        spans = field.span, _rounded_outwards(usual, profile)
        seen, usual = ((low - margin, high + margin) for low, high in spans)
    landmarks = profile.landmarks() if profile and profile.least >= 0 else None
    return {
        "name": display.name(field.name),
        "unit": field.unit,
        "inPercent": field.in_percent,
        "gapIsValue": field.gap_is_value,
        "limits": _limits(fitted.schema, j, field.unit),
        "range": seen,
        "usual": usual,
        "typical": landmarks and float(f"{landmarks[1]:.2g}"),
        "isWhole": bool(profile and profile.is_whole),
        "unseen": None if field.labels is None else np.flatnonzero(rows == 0).tolist(),
        "trials": np.nan_to_num(trials).tolist(),
    }


def _term_data(term: Term, places: dict[int, int]) -> dict[str, Any]:
    axes = [
        {
            "field": places[axis.feature],
            "gapIsValue": axis.gap_is_value,
            "cuts": None if axis.cuts is None else np.nan_to_num(axis.cuts).tolist(),
            "cutFallsBelow": axis.cut_falls_below,
        }
        for axis in term.axes
    ]
    slope = None
    if term.slope is not None:
        centre, unit, per_unit = term.slope
        slope = {"centre": centre, "unit": unit, "perUnit": per_unit.tolist()}
    return {"axes": axes, "table": term.table.tolist(), "slope": slope, "tempering": term.tempering}


def _weighed_though_unused(fitted: FittedModel, assumptions: Assumptions) -> list[int]:
    """Return the features that bear on the range even if the model doesn't use them."""
    if not assumptions.doubts_gaps:
        return []
    is_doubted = assumptions.doubted.training | assumptions.doubted.testing
    band_counts = fitted.counted.band_counts(fitted.band_counts).items()
    return [
        j
        for j, bands in band_counts
        if is_doubted[j] and bands.counts[0].any() and bands.has_a_choice
    ]


def _doubt_data(
    fitted: FittedModel, learner: Learner[Any], terms_of: Mapping[int, Sequence[Term]]
) -> dict[str, Any]:
    """Return the factors of the form's features. One that the model doesn't use has no terms."""
    band_counts = fitted.counted.band_counts(fitted.band_counts)
    if learner.ranges_are_bounds:  # it uses its own bins, so only uncut numbers need bands
        band_counts = {j: band_counts[j] for j in fitted.counted.uncut}
    cuts = {j: _band_cuts(fitted, j, band_counts.get(j)) for j in terms_of}
    probes = {j: _probes(fitted, j, cuts[j]) for j in cuts}
    # Row 0 is all gaps, and row k + 1 has a value from band k of each feature.
    n_rows = 1 + max(map(len, probes.values()))
    columns = [
        np.full(n_rows, np.nan if feature.labels is None else MISSING)
        for feature in fitted.schema.features
    ]
    for j, values in probes.items():
        columns[j][1 : len(values) + 1] = values
    query, model = fitted.query(columns, n_rows), fitted.model_of(learner)
    assumptions, doubted = query.assumptions, query.assumptions.doubted
    plain = learner.additive_model(model, assumptions._replace(prevalence=None))
    assert plain is not None
    shares, rows = learner.gap_shares(model, query, doubted, plain.log_scores(query))
    factors = shares.at(assumptions.gamma)

    fields = []
    for j, terms in terms_of.items():
        gap, slots = rows.slots[j, 0], rows.slots[j, 1 : len(probes[j]) + 1]
        training = testing = None
        if factors.log_low[slots].any() or factors.log_high[slots].any():
            edges = cuts[j]
            training = {
                "cuts": None if edges is None else edges.tolist(),
                "cutFallsBelow": True,
                "logLow": factors.log_low[slots].tolist(),
                "logHigh": factors.log_high[slots].tolist(),
            }
        if factors.own_gap[gap]:
            if not learner.ranges_are_bounds and len(band_counts[j].values):
                testing = _trials(band_counts[j], j, terms, assumptions)
            else:
                testing = {"fixed": factors.of_own_gaps[factors.own_gap[gap]].tolist()}
        fields.append({"training": training, "testing": testing})
    return {
        "inverseGamma": 0 if assumptions.gamma is None else 1 / assumptions.gamma,
        "plainBase": plain.base.clip(_LEAST_SCORE).tolist(),
        "fields": fields,
    }


def _band_cuts(fitted: FittedModel, j: int, bands: BandCounts | None) -> Floats | None:
    """Return the cuts of a number's bands. A value that equals one falls below it."""
    if bands is None:
        cuts = fitted.counted.cuts[j]
        return None if cuts is None else upper_edges(cuts)
    if bands.edges is None or not len(bands.values):
        return bands.edges
    return np.array([np.nextafter(bands.low, -np.inf), *upper_edges(bands.edges), bands.high])


def _probes(fitted: FittedModel, j: int, cuts: Floats | None) -> Values:
    if cuts is None:
        return np.arange(fitted.schema.features[j].size or 0)
    return np.append(cuts, np.nextafter(cuts[-1], np.inf) if len(cuts) else 0)


def _trials(
    bands: BandCounts, j: int, terms: Sequence[Term], assumptions: Assumptions
) -> dict[str, Any]:
    """Return the values that the script fills in for a gap, whose factor depends on the row."""
    values, gamma = bands.values.tolist(), assumptions.gamma
    if gamma is None and bands.edges is not None:
        cuts = [bands.low, bands.high]
        for term in terms:
            cuts += np.asarray(term.axes[term.features.index(j)].cuts).tolist()
        values += sorted(set(cuts))
    gaps, by_class = bands.counts[0], bands.counts.sum(axis=0)
    rows = bands.counts[1:].sum(axis=1)
    return {
        "values": values,
        "shares": (rows / rows.sum()).tolist(),
        "gapShares": (gaps * assumptions.doubted.training[j] / by_class.clip(1)).tolist(),
        "byClass": class_gap_factor(gap_rates(gaps, by_class), gamma or np.inf).tolist(),
    }
