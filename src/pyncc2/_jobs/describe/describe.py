"""Reading a model out."""

import numpy as np

from pyncc2._arrays import MISSING, Floats
from pyncc2._errors import DataError, OptionError
from pyncc2._evaluation.proportions import design_effects, few_groups_effect
from pyncc2._induction.naive_bayes import log_priors
from pyncc2._jobs.describe.features import unused_features, used_features
from pyncc2._jobs.describe.findings import Description
from pyncc2._jobs.describe.gaps import gaps_by_class
from pyncc2._jobs.describe.scale import scale_of
from pyncc2._jobs.model import Fitted, model_from
from pyncc2._jobs.study import assumptions_of, training_sample
from pyncc2._learners.registry import JNCC2, spelled
from pyncc2._options.settings import Settings
from pyncc2._table.table import Table
from pyncc2._words import show, typed

_EVIDENCE = "evidence"
_Effects = dict[int, Floats]


def describe(training: Table | Fitted, settings: Settings) -> Description:
    """Describe the model that a table gives, or a stored one with the options given."""
    for name in map(spelled, settings.classifiers):
        if name not in (*JNCC2, _EVIDENCE):
            raise OptionError(
                f"--classifier {typed(name)} has no tables to describe. Only naive Bayes and the "
                "evidence classifier have."
            )
    fitted, notices = model_from(training, settings)
    schema, sizes = fitted.schema, fitted.counted.classes
    if np.count_nonzero(sizes) < 2:
        raise DataError(
            f"{schema.origin.path}: every row has the same {show(schema.target.name)}, so no "
            "feature can tell classes apart. Check the class column, or name another with --class."
        )
    run = fitted.run("describe", stored=isinstance(training, Fitted))
    positive = None if run.positive is None else schema.classes.index(run.positive)
    assumptions = assumptions_of(fitted.settings, schema)
    log_prior = log_priors(fitted.counted.counts(), assumptions.stakes(sizes[None]))[0]
    scale = scale_of(log_prior, assumptions.log_cost, positive)

    of_values: _Effects = {}
    of_gaps: _Effects = {}
    if isinstance(training, Table) and training.groups is not None:
        n_groups, of_values, of_gaps = _design_effects(training, fitted)
        run = run._replace(groups=n_groups)
    features = used_features(fitted, scale.base, positive, of_values)
    groups_are_lost = run.stored and bool(schema.origin.options.group)
    if groups_are_lost:
        notices.append(
            "The model was learnt from grouped rows and doesn't hold the groups, so it gives no "
            "intervals and no tests of the gaps. For those, give the training file and --group."
        )
        features = [own._replace(low=own.low * np.nan, high=own.low * np.nan) for own in features]

    evidence = None
    if _EVIDENCE in fitted.others:
        from pyncc2._jobs.describe.curves import evidence_of

        evidence = evidence_of(fitted, assumptions, positive)
    return Description(
        run=run,
        notices=tuple(notices),
        positive=positive,
        scale=scale,
        features=features,
        unused=unused_features(fitted),
        gaps=gaps_by_class(fitted, of_gaps, tested=not groups_are_lost),
        evidence=evidence,
    )


def _design_effects(table: Table, fitted: Fitted) -> tuple[int, _Effects, _Effects]:
    """Return the number of groups, and what grouping does to the shares of values and of gaps."""
    assert table.groups is not None
    sample, _ = training_sample(table)
    groups = table.groups.values[table.labels != MISSING]
    labels, n_classes, n_groups = sample.labels, sample.n_classes, len(np.unique(groups))
    counted, widening = fitted.counted, few_groups_effect(n_groups)
    counts, of_values, of_gaps = counted.counts(), {}, {}
    for j, codes in enumerate(counted.codes(sample.columns)):
        if counts.used[0, j]:
            seen, size = codes != MISSING, int(counts.sizes[0, j])
            effects = design_effects(codes[seen], size, labels[seen], n_classes, groups[seen])
            of_values[j] = widening * effects
    for j, codes in enumerate(counted.bins(sample.columns)):
        if (is_gap := codes == MISSING).any():
            effects = design_effects(is_gap.astype(np.intp), 2, labels, n_classes, groups)
            of_gaps[j] = widening * effects[1]
    return n_groups, of_values, of_gaps
