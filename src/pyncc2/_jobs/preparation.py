"""From a table and settings, which speak in names, to the arrays that learners take."""

import itertools
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints
from pyncc2._induction.credal_tables import NonMar
from pyncc2._jobs.naming import with_names_resolved
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.registry import EVIDENCE, own_estimator, own_estimators
from pyncc2._learners.study import Study
from pyncc2._models.sample import Sample
from pyncc2._options.settings import EstimatorUse, Settings
from pyncc2._table.table import Aside, Schema, TypedTable
from pyncc2._words import listing, plural

_MOST_DROPPED = 0.75
_MOST_WARNINGS = 4


def labelled_rows(labels: Ints, table: TypedTable, left_out_of: str = "") -> tuple[Ints, list[str]]:
    """Return the rows that have a class, and a notice if some don't."""
    missing = labels == MISSING
    if not missing.any():
        return np.arange(len(missing)), []
    unit = "on line" if table.places.has_lines else "in row"
    notice = (
        f"{table.origin.path}: left {plural(int(missing.sum()), 'row')} without a class out"
        f"{left_out_of}, the first {unit} {table.lines[missing.argmax()]}."
    )
    return np.flatnonzero(~missing), [notice]


def training_sample(table: TypedTable) -> tuple[Sample, list[str]]:
    """Return a table's labelled rows as arrays, and all that the user should know of them."""
    rows, notices = labelled_rows(table.labels, table)
    columns = tuple(column.values for column in table.features)
    sizes = tuple(column.attribute.size for column in table.features)
    sample = Sample(columns, sizes, table.labels, len(table.schema.classes))
    return sample.take(rows) if notices else sample, [*table.notices, *notices]


def training_groups(table: TypedTable) -> Ints | None:
    """Return the groups of a table's labelled rows, if it has groups."""
    return None if table.groups is None else table.groups.values[table.labels != MISSING]


def study_of(
    table: TypedTable, settings: Settings, new_gaps: Bools | None = None
) -> tuple[Study, list[str]]:
    """Make a table ready to be learnt from. Take a run's classifiers from the study's settings.

    If none is named, the evidence classifier joins and leads where NBC would mislead: NBC's
    probabilities are too extreme to weigh against costs, and without cuts it learns nothing.
    ``new_gaps`` marks the features that have gaps in rows yet to be classified.
    """
    sample, notices = training_sample(table)
    if settings.declarations:
        notices += settings.declarations.notices
    schema, sizes = table.schema, np.bincount(sample.labels, minlength=sample.n_classes)
    settings = with_names_resolved(settings, schema, sizes)
    assumptions = assumptions_of(settings, schema)
    study = Study(sample, settings, assumptions, training_groups(table), schema)
    if not settings.classifiers and (settings.has_stakes or _drops_most_features(study)):
        study.settings = settings._replace(classifiers=(EVIDENCE,))
    if own_estimators(settings):
        uses = _estimator_uses(study, new_gaps)
        study.settings = settings._replace(estimator_uses=uses)
        for use in uses:
            notices += [_input_notice(use, schema.origin.path), *warned(use.name, use.warnings)]
    idle = _marked(settings.gap_as_value, schema) & ~study.assumptions.gap_valued
    if idle.any():
        notices.append(
            f"--gap-as-value has no effect on {listing(itertools.compress(schema.names, idle))}: "
            "no training row has a gap there."
        )
    return study, notices


def _estimator_uses(study: Study, new_gaps: Bools | None) -> tuple[EstimatorUse, ...]:
    """Try the user's estimators, with a gap in each feature that will have one in this run."""
    settings = study.settings
    gaps = study.incomplete if new_gaps is None else study.incomplete | new_gaps
    if any(share for _, share in (*settings.blank_training, *settings.blank_testing)):
        gaps = np.ones_like(gaps)
    learners = (own_estimator(name, settings) for name in own_estimators(settings))
    return tuple(learner.tried(study, gaps) for learner in learners)


def warned(name: str, warnings: Sequence[str]) -> list[str]:
    """Return a notice for each of an estimator's first few warnings."""
    notices = [f"{name} warned: {text}." for text in warnings[:_MOST_WARNINGS]]
    return [*notices, f"{name} gave other warnings too."] if warnings[_MOST_WARNINGS:] else notices


def _input_notice(use: EstimatorUse, path: str) -> str:
    if use.refusal_of_frame is None:
        return Aside(f"{path}: {use.name} gets a pandas frame, with NaN for each gap.")
    return (
        f"{path}: {use.name} refused a frame ({use.refusal_of_frame}), so it gets the baselines' "
        "encoding: standardized numbers with the mean for a gap, and a column for each label."
    )


def _drops_most_features(study: Study) -> bool:
    """Tell whether the discretizer, given all the rows, drops three quarters of the features."""
    is_numeric = np.array([size is None for size in study.sample.sizes], bool)
    if not is_numeric.any() or is_numeric.mean() < _MOST_DROPPED:
        return False
    one_bin = study.whole.counts.sizes[0] < 2
    return bool((is_numeric & one_bin).mean() >= _MOST_DROPPED)


def assumptions_of(settings: Settings, schema: Schema) -> Assumptions:
    """Put ``with_names_resolved`` settings in terms of places."""
    declarations = settings.declared
    cost, prevalence = dict(settings.cost), dict(settings.prevalence)
    if settings.threshold:
        assert settings.positive is not None
        cost = {settings.positive: (1 - settings.threshold) / settings.threshold}
    log_cost = np.log([cost.get(label, 1.0) for label in schema.classes])
    shares = np.array([prevalence.get(label, np.nan) for label in schema.classes])
    return Assumptions(
        non_mar=NonMar(
            _marked(declarations.training, schema), _marked(declarations.testing, schema)
        ),
        gap_valued=_marked(settings.gap_as_value, schema),
        log_cost=log_cost if cost else None,
        prevalence=shares if prevalence else None,
        gamma=settings.gamma,
    )


def _marked(names: tuple[str, ...], schema: Schema) -> Bools:
    named = set(names)
    return np.array([name in named for name in schema.names], bool)
