"""The job of ``describe``, and its result."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._describe.importance import grouping_of
from pyncc2._describe.points import Scale, Scorecard, scorecard_of
from pyncc2._describe.ratios import Ratios, unused_features, used_features
from pyncc2._describe.regression import Regression, regression_of
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._induction.bayes_tables import log_priors
from pyncc2._jobs.cohorts import Cohort, by_class
from pyncc2._jobs.gap_tests import GapTest, gaps_by_class, gaps_in_rows
from pyncc2._jobs.model import Fitted, model_from
from pyncc2._jobs.preparation import training_groups, training_sample
from pyncc2._jobs.run import Run
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable
from pyncc2._words import show


class Readout(NamedTuple):
    """All that ``describe`` reports about a model."""

    run: Run
    notices: tuple[str, ...]
    positive: int | None
    scale: Scale
    """NBC's scale of points."""
    features: Sequence[Ratios]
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
    def classes(self) -> tuple[str, ...]:
        """The class labels, in order."""
        return self.run.schema.classes

    @property
    def leader(self) -> str | None:
        """The name of the card that is the report's subject. None if NBC is."""
        leader = self.run.settings.leader
        return leader if leader in self.cards else None


def read_out(training: TypedTable | Fitted, settings: Settings) -> Readout:
    """Describe the model that a table gives, or a stored one with the options given."""
    fitted, notices = model_from(training, settings)
    schema, sizes = fitted.schema, fitted.counted.classes
    require_classes(fitted)
    run = fitted.run("describe", stored=isinstance(training, Fitted))
    positive = None if run.positive is None else schema.classes.index(run.positive)
    assumptions = fitted.assumptions
    log_prior = log_priors(fitted.counted.counts(), assumptions.stakes(sizes[None]))[0]
    scale = Scale.of(log_prior, assumptions.log_cost, positive)

    cards, regressions = {}, {}
    for learner in fitted.with_own_scores():
        if (workings := fitted.workings(learner)) is None:
            raise OptionError(
                Flag("--classifier", learner.name),
                " has no tables to describe. Naive Bayes, evidence and logistic have.",
            )
        card = scorecard_of(learner.title, workings, fitted, assumptions.log_cost, positive)
        cards[learner.name] = card
        if workings.is_regression:
            regressions[learner.name] = regression_of(card, positive)

    grouping = None
    if isinstance(training, TypedTable) and training.groups is not None:
        grouping = grouping_of(training, fitted, scale.base)
        run = run._replace(groups=grouping.n_groups)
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
    return Readout(
        run=run,
        notices=tuple(notices),
        positive=positive,
        scale=scale,
        features=used_features(fitted, scale.base, positive, grouping, has_intervals=has_intervals),
        unused=unused_features(fitted),
        gaps=gaps,
        cards=cards,
        regressions=regressions,
        cohorts=by_class(training),
        unlabelled=len(training.lines) - run.rows if isinstance(training, TypedTable) else 0,
        cut_by_group=[schema.names[j] for j in grouping.cut_by_group] if grouping else [],
        has_intervals=has_intervals,
    )


def require_classes(fitted: Fitted) -> None:
    """Refuse a model whose rows all have one class."""
    if np.count_nonzero(fitted.counted.classes) < 2:
        schema = fitted.schema
        raise DataError(
            f"{schema.origin.path}: every row has the same {show(schema.target.name)}, so no "
            "feature can tell classes apart. Check the class column, or name another with ",
            Flag("--class"),
            ".",
        )
