"""From a table and settings, which speak in names, to the arrays that classifiers take."""

import itertools
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Sample, Values
from pyncc2._data.checks.columns import ask_for_positive
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.spelling import NameMatcher, affirmative, places_among
from pyncc2._data.table.table import MinorNotice, Schema, TypedTable
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learning.batched.credal_tables import NonMar
from pyncc2._learning.classifiers.answer import Assumptions
from pyncc2._learning.classifiers.registry import EVIDENCE, own_estimator, own_estimators
from pyncc2._learning.classifiers.training import LearningTask
from pyncc2._options.settings import ByClass, EstimatorUse, Settings
from pyncc2._words import listing, plural, show, suggest

_MOST_DROPPED = 0.75  # if this share of the features gets no cut, the evidence classifier leads
_MOST_WARNINGS = 4  # of one estimator, that are passed on to the user


def with_names_resolved(settings: Settings, schema: Schema, class_sizes: Ints) -> Settings:
    """Return the settings with every name spelled as the schema has it.

    A threshold gets its positive class written in, so that more rows can't turn it round.
    """
    positive = settings.positive
    if positive is not None:
        positive = _class(positive, schema, "--positive")
    if settings.threshold:
        if len(schema.classes) != 2:
            raise DataError(
                f"{schema.origin.path}: ",
                Flag("--threshold"),
                f" needs two classes, and {show(schema.target.name)} has {len(schema.classes)}: "
                f"{listing(schema.classes)}. If they are all meant, use ",
                Flag("--cost"),
                " instead.",
            )
        if settings.has_bare_threshold:
            log = CheckLog(schema.origin.path, schema.origin.options, declared=False)
            ask_for_positive(log, schema)
            log.close()
        positive = positive_class(positive, schema, class_sizes)
    prevalence = _by_class(settings.prevalence, schema, "--prevalence")
    _check_shares(dict(prevalence), schema, class_sizes)
    return settings._replace(
        positive=positive,
        cost=_by_class(settings.cost, schema, "--cost"),
        prevalence=prevalence,
        gap_as_value=_gap_valued(settings, schema),
    )


def positive_class(given: str | None, schema: Schema, class_sizes: Ints) -> str | None:
    """Return the class that was given, or else the one of two that says yes, or else the rarer."""
    if given is None and len(schema.classes) == 2:
        return affirmative(schema.classes) or schema.classes[int(class_sizes[1] <= class_sizes[0])]
    return given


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


def sample_of(schema: Schema, columns: Sequence[Values], labels: Ints) -> Sample:
    """Return the arrays of some rows, which are in a schema's terms."""
    sizes = tuple(feature.size for feature in schema.features)
    return Sample(tuple(columns), sizes, labels, len(schema.classes))


def training_sample(table: TypedTable) -> tuple[Sample, list[str]]:
    """Return a table's labelled rows as arrays, and all that the user should know of them."""
    rows, notices = labelled_rows(table.labels, table)
    sample = sample_of(table.schema, [column.values for column in table.features], table.labels)
    return sample.take(rows) if notices else sample, [*table.notices, *notices]


def training_groups(table: TypedTable) -> Ints | None:
    """Return the groups of a table's labelled rows, if it has groups."""
    return None if table.groups is None else table.groups.values[table.labels != MISSING]


def task_of(
    table: TypedTable, settings: Settings, new_gaps: Bools | None = None
) -> tuple[LearningTask, list[str]]:
    """Make a table ready to be learnt from. Take a run's classifiers from the task's settings.

    If none is named, the evidence classifier joins and leads where NBC would mislead: NBC's
    probabilities are too extreme to weigh against costs, and without cuts it learns nothing.
    ``new_gaps`` marks the features that have gaps in rows yet to be classified.
    """
    sample, notices = training_sample(table)
    if settings.declarations:
        notices += settings.declarations.notices
    schema = table.schema
    settings = with_names_resolved(settings, schema, sample.class_sizes)
    assumptions = assumptions_of(settings, schema)
    task = LearningTask(sample, settings, assumptions, training_groups(table), schema)
    if not settings.classifiers and (
        settings.has_costs_or_prevalences or _drops_most_features(task)
    ):
        is_unasked = not settings.has_costs_or_prevalences
        task.settings = settings._replace(classifiers=(EVIDENCE,), leads_unasked=is_unasked)
    if own_estimators(settings):
        uses = _estimator_uses(task, new_gaps)
        task.settings = settings._replace(estimator_uses=uses)
        for use in uses:
            notices += [_input_notice(use, schema.origin.path), *warned(use.name, use.warnings)]
    idle = _marked(settings.gap_as_value, schema) & ~task.assumptions.gap_valued
    if idle.any():
        notices.append(
            f"--gap-as-value has no effect on {listing(itertools.compress(schema.names, idle))}: "
            "no training row has a gap there."
        )
    return task, notices


def warned(name: str, warnings: Sequence[str]) -> list[str]:
    """Return a notice for each of an estimator's first few warnings."""
    notices = [f"{name} warned: {text}." for text in warnings[:_MOST_WARNINGS]]
    return [*notices, f"{name} gave other warnings too."] if warnings[_MOST_WARNINGS:] else notices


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


def _class(text: str, schema: Schema, flag: str) -> str:
    codes = schema.origin.codes.get(schema.target.name)
    if (place := places_among(schema.classes, [text], codes)[0]) is None:
        raise DataError(
            f"{schema.origin.path}: ",
            Flag(flag),
            f" names {show(text)}, which is no class of "
            f"{show(schema.target.name)}. {suggest(text, schema.classes)}",
        )
    return schema.classes[place]


def _by_class(pairs: ByClass, schema: Schema, flag: str) -> ByClass:
    amounts: dict[str, float] = {}
    for text, amount in pairs:
        label = _class(text, schema, flag)
        if amounts.setdefault(label, amount) != amount:
            raise OptionError(Flag(flag), f" gives {show(label)} two values. Keep one.")
    return tuple((label, amounts[label]) for label in schema.classes if label in amounts)


def _check_shares(shares: dict[str, float], schema: Schema, class_sizes: Ints) -> None:
    unnamed = np.array([label not in shares for label in schema.classes])
    rest = round(1 - sum(shares.values()), 9)
    if rest > 0 and not unnamed.any():
        raise OptionError(
            Flag("--prevalence"),
            f" names every class, but the shares add up to {1 - rest:g}. Make them add "
            "up to 1, or leave one class to take the rest.",
        )
    if rest <= 0 and (starved := unnamed & (class_sizes > 0)).any():
        raise OptionError(
            "The shares of ",
            Flag("--prevalence"),
            " add up to 1, which leaves nothing for "
            f"{listing(itertools.compress(schema.classes, starved))}. Lower them.",
        )


def _gap_valued(settings: Settings, schema: Schema) -> tuple[str, ...]:
    matcher, places = NameMatcher(schema.names), set()
    declarations = settings.declared
    for text in settings.gap_as_value:
        if (place := matcher.find(text)) is None:
            raise DataError(
                f"{schema.origin.path}: ",
                Flag("--gap-as-value"),
                f" {show(text)} is no feature. {suggest(text, schema.names)}",
            )
        if schema.names[place] in (*declarations.training, *declarations.testing):
            raise DataError(
                f"{declarations.source or schema.origin.path}: {show(schema.names[place])} is "
                "declared non-MAR, so ",
                Flag("--gap-as-value"),
                " can't make its gap a value too. Choose one.",
            )
        places.add(place)
    return tuple(schema.names[place] for place in sorted(places))


def _estimator_uses(task: LearningTask, new_gaps: Bools | None) -> tuple[EstimatorUse, ...]:
    """Try the user's estimators, with a gap in each feature that will have one in this run."""
    settings = task.settings
    gaps = task.incomplete if new_gaps is None else task.incomplete | new_gaps
    if any(share for _, share in (*settings.blank_training, *settings.blank_testing)):
        gaps = np.ones_like(gaps)
    learners = (own_estimator(name, settings) for name in own_estimators(settings))
    return tuple(learner.tried(task, gaps) for learner in learners)


def _input_notice(use: EstimatorUse, path: str) -> str:
    if use.refusal_of_frame is None:
        return MinorNotice(f"{path}: {use.name} gets a pandas frame, with NaN for each gap.")
    return (
        f"{path}: {use.name} refused a frame ({use.refusal_of_frame}), so it gets the baselines' "
        "encoding: standardized numbers with the mean for a gap, and a column for each label."
    )


def _drops_most_features(task: LearningTask) -> bool:
    """Tell whether the discretizer, given all the rows, drops three quarters of the features."""
    is_numeric = np.array([size is None for size in task.sample.sizes], bool)
    if not is_numeric.any() or is_numeric.mean() < _MOST_DROPPED:
        return False
    one_bin = task.whole.counts.sizes[0] < 2
    return bool((is_numeric & one_bin).mean() >= _MOST_DROPPED)


def _marked(names: tuple[str, ...], schema: Schema) -> Bools:
    named = set(names)
    return np.array([name in named for name in schema.names], bool)
