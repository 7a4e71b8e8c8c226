"""Reading a model out."""

import numpy as np

from pyncc2._errors import DataError, OptionError
from pyncc2._induction.naive_bayes import log_priors
from pyncc2._jobs.describe.features import unused_features, used_features
from pyncc2._jobs.describe.findings import Description
from pyncc2._jobs.describe.gaps import gaps_by_class
from pyncc2._jobs.describe.grouping import grouping_of
from pyncc2._jobs.describe.scale import scale_of
from pyncc2._jobs.model import Fitted, model_from
from pyncc2._jobs.study import assumptions_of
from pyncc2._learners.registry import EVIDENCE, JNCC2, spelled
from pyncc2._options.settings import Settings
from pyncc2._table.table import Table
from pyncc2._words import show, typed


def describe(training: Table | Fitted, settings: Settings) -> Description:
    """Describe the model that a table gives, or a stored one with the options given."""
    for name in map(spelled, settings.classifiers):
        if name not in (*JNCC2, EVIDENCE):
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

    grouping = None
    if isinstance(training, Table) and training.groups is not None:
        grouping = grouping_of(training, fitted, scale.base)
        run = run._replace(groups=grouping.n_groups)
    features = used_features(fitted, scale.base, positive, grouping)
    groups_are_lost = run.stored and bool(schema.origin.options.group)
    if groups_are_lost:
        notices.append(
            "The model was learnt from grouped rows and doesn't hold the groups, so it gives no "
            "intervals and no tests of the gaps, and its importance flatters a feature that tells "
            "the groups apart. Give the training file and --group instead."
        )
        undefined = [np.full_like(own.low, np.nan) for own in features]
        features = [
            own._replace(low=ends, high=ends) for own, ends in zip(features, undefined, strict=True)
        ]

    evidence = None
    if EVIDENCE in fitted.others:
        from pyncc2._jobs.describe.curves import evidence_of

        evidence = evidence_of(fitted, assumptions, positive)
    return Description(
        run=run,
        notices=tuple(notices),
        positive=positive,
        scale=scale,
        features=features,
        unused=unused_features(fitted),
        gaps=gaps_by_class(
            fitted, grouping.of_gaps if grouping else {}, tested=not groups_are_lost
        ),
        evidence=evidence,
        cut_by_group=grouping.cut_by_group if grouping else (),
    )
