"""Putting together the ``Outcome`` of cv, test or predict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyncc2._evaluation.scoring import baseline_of
from pyncc2._evaluation.truth import DecisionProblem
from pyncc2._jobs.answer_log import AnswerLog
from pyncc2._jobs.answer_table import AnswerTable
from pyncc2._jobs.findings import with_findings
from pyncc2._jobs.outcome import FeatureUse, Outcome, Unlabelled
from pyncc2._jobs.run import Run
from pyncc2._jobs.scorer import Scorer, leader_of
from pyncc2._learners.protocol import Learner
from pyncc2._learners.reliance import Reliance
from pyncc2._table.table import Schema, TypedTable

_FEATURES_NAMED = 3


def outcome_of(
    run: Run,
    log: AnswerLog,
    problem: DecisionProblem,
    notices: Sequence[str],
    training: TypedTable | None,
) -> Outcome:
    """Sum up what needs no true class, as if the classifiers that failed had not been named."""
    named = tuple(name for name in run.settings.classifiers if name not in log.failures)
    run = run._replace(settings=run.settings._replace(classifiers=named))
    leader = leader_of(log.survivors, run.settings)
    learners = sorted(log.survivors, key=lambda learner: learner is not leader)
    notices = [*notices, *log.warnings]
    for learner in log.survivors:
        notices += learner.notices(log.remarks[learner.name], run.schema, run.settings, training)
    is_apart = training is not None and not run.is_cross_validation
    return Outcome(
        run=run,
        learners=learners,
        notices=tuple(dict.fromkeys(notices)),
        set_sizes={c.name: log.set_sizes[c.name] for c in learners if c.name in log.set_sizes},
        threshold=None if problem.positive is None else problem.odds / (1 + problem.odds),
        failures=log.failures,
        reliance=_feature_use(leader, log, run.schema),
        unlabelled_training=len(training.lines) - run.rows if training and is_apart else 0,
    )


def with_figures(outcome: Outcome, scorer: Scorer, unlabelled: AnswerTable | None) -> Outcome:
    """Add the figures and the findings. ``unlabelled`` has the answers for rows without a class."""
    run, names = outcome.run, [learner.name for learner in outcome.learners]
    figures = {name: scorer.figures(name, pool=run.groups is not None) for name in names}
    truth = scorer.first_runs[0][outcome.leader.name].truth
    remarks = [text for score in scorer.scores for text in score.remarks(run.positive or "")]
    differences = scorer.differences(outcome.leader).items()
    outcome = outcome._replace(
        notices=(*outcome.notices, *remarks),
        figures=figures,
        baseline=baseline_of(truth, np.array(run.class_sizes)),
        scores=tuple(map(scorer.score_figures, scorer.scores)),
        differences={name: found for name, found in differences if name not in outcome.failures},
        subgroups=scorer.subgroup_figures(names),
    )
    if unlabelled is not None:
        with_label = (c.name for c in scorer.learners if "label" in c.gives and c.name in figures)
        accuracy = {name: figures[name].indicators["accuracy"].pooled or 0.0 for name in with_label}
        ranges = Unlabelled.of(unlabelled.n_rows, truth.class_sizes.tolist(), accuracy)
        outcome = outcome._replace(unlabelled=ranges)
    return with_findings(outcome, scorer.first_runs[0], unlabelled.answers if unlabelled else {})


def _feature_use(learner: Learner[Any], log: AnswerLog, schema: Schema) -> FeatureUse | None:
    if (reliance := Reliance.of(log.remarks[learner.leans_on or learner.name])) is None:
        return None
    ranked = reliance.ranked()[:_FEATURES_NAMED]
    most = tuple((schema.features[j].name, float(reliance.shares[j])) for j in ranked)
    return FeatureUse(reliance.features_used, len(schema.features), most)
