"""Cross-validation of all a run's classifiers, on the same folds."""

import itertools
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING, blocks
from pyncc2._evaluation.tally import Tally
from pyncc2._induction.splits import Splits
from pyncc2._jobs.answers import Answers, Panel
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.classified import AnsweredRows, Classified, Store, given, rows_at_once
from pyncc2._jobs.gap_tests import gaps_in_rows
from pyncc2._jobs.out_of_fold import OutOfFold, Runs
from pyncc2._jobs.outcome import Outcome, predictions_of
from pyncc2._jobs.parallel import Progress
from pyncc2._learners.query import Query
from pyncc2._learners.registry import learners_of
from pyncc2._learners.stack import Stack
from pyncc2._learners.study import Study
from pyncc2._learners.training import Training
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable


def cross_validate(
    table: TypedTable,
    settings: Settings,
    progress: Progress | None = None,
    store: Store | None = None,
) -> Outcome:
    """Run seeded, stratified cross-validation. Predictions go to ``store``, or else to memory."""
    experiments = Experiments(table, settings)
    study, labelled = experiments.study, np.flatnonzero(table.labels != MISSING)
    learners = learners_of(study.settings)
    sizes, n_runs = experiments.class_sizes, experiments.run("cv").distinct_runs
    panel = Panel(learners, study.settings, table.schema, sizes, runs=n_runs)
    panel.add_columns(table, labelled, study.sample.labels, study.dealer.groups)
    left_out = None  # the column whose groups are left out one at a time
    if table.groups and table.origin.options.group and study.dealer.units == settings.folds:
        left_out = table.groups.attribute.name
        panel.add_subgroups(table.groups, labelled)

    def work(stack: Stack) -> tuple[Tally, Splits, Answers]:
        answers = {learner.name: stack.shared(learner.held_out) for learner in learners}
        tally = panel.scored(answers, stack.truth, stack.splits.scored.experiment)
        tally.merge(panel.observed(answers))
        return tally, stack.splits, answers

    runs, numbers = Runs(settings.folds), itertools.count(1)
    store = [] if store is None else store
    for tally, splits, answers in experiments.over_folds(work, progress):
        panel.tally.merge(tally)
        for run in runs.add(splits, answers, scores=panel.needs_scores or settings.predictions):
            panel.add_run(run.answers, run.truth(study, panel.aim))
            if settings.predictions:
                for block in _blocks(run, next(numbers), experiments, panel):
                    store.append(block)

    panel.unlabelled = _without_a_class(table, study, panel)
    outcome = panel.outcome(experiments.run("cv"), experiments.notices, table)
    tests = gaps_in_rows(outcome.run, study.sample, study.dealer.groups)
    telling = (test.name for test in tests if test.predicts and test.treated != "value")
    outcome = outcome._replace(telling_gaps=tuple(telling))
    if left_out is not None:
        outcome = outcome._replace(groups=outcome.subgroups[left_out])
    if settings.predictions:
        classified = Classified(store, settings.runs * outcome.run.rows, table.origin.options.id)
        outcome = outcome._replace(classified=classified)
    return outcome


def _without_a_class(table: TypedTable, study: Study, panel: Panel) -> Answers:
    """Classify the rows that have no class, by the models of all the other rows."""
    if not len(rows := np.flatnonzero(table.labels == MISSING)):
        return {}
    training = Training.whole(study)
    columns = [column.values[rows] for column in table.features]
    query = Query(columns, len(rows), study.assumptions.under_mar())
    for learner in panel.learners:
        query.answers[learner.name] = learner.classify(training.shared(learner.fit), query)
    return query.answers


def _blocks(
    run: OutOfFold, number: int, experiments: Experiments, panel: Panel
) -> Iterator[AnsweredRows]:
    """Yield a run's predictions, in the order of the file."""
    table, assumptions = experiments.table, experiments.study.assumptions
    classes, order = table.schema.classes, np.argsort(run.rows)
    in_file = np.flatnonzero(table.labels != MISSING)
    size = rows_at_once(table, len(classes) * len(panel.learners))
    for part in blocks(len(order), 1, size):
        rows, fold, answers = run.take(order[part])
        places = np.column_stack([in_file[rows] + 1, np.full(len(rows), number), fold + 1])
        predictions = {
            learner.name: predictions_of(learner, answers[learner.name], classes, assumptions)
            for learner in panel.learners
        }
        yield AnsweredRows(places, predictions, *given(table, in_file[rows]))
