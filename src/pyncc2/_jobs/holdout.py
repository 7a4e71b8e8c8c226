"""Classifying the rows of another table, and scoring the answers where the classes are known."""

import dataclasses

import numpy as np

from pyncc2._errors import DataError
from pyncc2._evaluation.pooled import Truth
from pyncc2._jobs.answers import Panel
from pyncc2._jobs.bounds import Bounds
from pyncc2._jobs.drift import Drift
from pyncc2._jobs.groups import testing_groups
from pyncc2._jobs.model import Fitted, model_from
from pyncc2._jobs.results import Outcome, predictions_of
from pyncc2._jobs.run import NewRows, Run
from pyncc2._jobs.study import labelled_rows
from pyncc2._learners.registry import NCC2
from pyncc2._options.settings import Settings
from pyncc2._table.align import Aligned, align
from pyncc2._table.table import Table


def begin(
    command: str, training: Table | Fitted, testing: Table, settings: Settings
) -> tuple[Fitted, Run, Aligned, list[str]]:
    """Learn from a table or take a stored model, and put the testing rows in its terms."""
    aligned = align(testing, training.schema, with_class=command == "test")
    fitted, notices = model_from(training, settings)
    run = fitted.run(command, stored=isinstance(training, Fitted))
    run = run._replace(testing=NewRows(testing.origin.path, len(testing.lines)))
    drift = Drift(fitted.schema, fitted.counted, fitted.profiles)
    drift.add(aligned.columns, aligned.unknown)
    notices += [*testing.notices, *aligned.notices]
    return fitted, run, aligned, notices + drift.notices(testing.origin.path, fitted.unused())


def classify(command: str, training: Table | Fitted, testing: Table, settings: Settings) -> Outcome:
    """Run ``test``, which needs the testing rows' classes, or ``predict``, which ignores them."""
    fitted, run, aligned, notices = begin(command, training, testing, settings)
    classes = run.schema.classes
    panel = Panel(fitted.learners(), fitted.settings, run.schema, fitted.counted.classes)
    query = fitted.query(aligned.columns, len(testing.lines), aligned.unknown)
    answers = {own.name: fitted.answer(own, query) for own in panel.learners}
    panel.tally.merge(panel.observed(answers))

    if aligned.labels is not None:
        known, unlabelled = labelled_rows(aligned.labels, testing, " of the indicators")
        if not len(known):
            raise DataError(
                f"{testing.origin.path}: no row has a class, so there is nothing to test. Use "
                "'pyncc2 predict' for rows of unknown class."
            )
        notices += unlabelled
        of_known = {name: answer.take(known) for name, answer in answers.items()}
        panel.tally.merge(panel.scored(of_known, aligned.labels[known]))
        groups, cautions = testing_groups(training, testing, known)
        panel.add_run(of_known, Truth(aligned.labels[known], panel.aim, groups=groups))
        run = run._replace(groups=None if groups is None else len(np.unique(groups)))
        notices += cautions

    predicted = {
        own.name: predictions_of(own, answers[own.name], classes, query.assumptions)
        for own in panel.learners
    }
    return dataclasses.replace(
        panel.outcome(run, notices, training if isinstance(training, Table) else None),
        predictions=predicted,
        classified=testing,
        bounds=Bounds(fitted.counted, query, predicted[NCC2].sets),
    )
