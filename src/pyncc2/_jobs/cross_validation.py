"""Cross-validation of all a run's classifiers, on the same folds."""

import itertools
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING, blocks
from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.pooled import Pooled, Truth
from pyncc2._evaluation.scoring import estimates_of, score_run
from pyncc2._evaluation.tally import Tally
from pyncc2._induction.splits import Splits
from pyncc2._jobs.answers import Answers, Panel
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.classified import Block, Classified, Store, given, rows_at_once
from pyncc2._jobs.out_of_fold import OutOfFold, Runs
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.results import GroupFigures, Outcome, predictions_of
from pyncc2._learners.registry import learners_of
from pyncc2._learners.training import Stack
from pyncc2._options.settings import Settings
from pyncc2._table.table import Table


def cross_validate(
    table: Table, settings: Settings, progress: Progress | None = None, store: Store | None = None
) -> Outcome:
    """Run seeded, stratified cross-validation. Predictions go to ``store``, or else to memory."""
    learners, experiments = learners_of(settings), Experiments(table, settings)
    study = experiments.study
    panel = Panel(learners, study.settings, table.schema, experiments.class_sizes)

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

    outcome = panel.outcome(experiments.run("cv"), experiments.notices, table)
    if outcome.run.groups == settings.folds:  # every run has the same folds
        outcome = outcome._replace(groups=tuple(_by_group(run, experiments, panel)))
    if settings.predictions:
        classified = Classified(store, settings.runs * outcome.run.rows, table.origin.options.id)
        outcome = outcome._replace(classified=classified)
    return outcome


def _by_group(run: OutOfFold, experiments: Experiments, panel: Panel) -> Iterator[GroupFigures]:
    """Score each group alone. Its intervals are those of its own rows."""
    study, column = experiments.study, experiments.table.groups
    assert column is not None
    assert study.dealer.groups is not None
    groups = study.dealer.groups[run.rows]
    order = np.argsort(groups, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        own, indicators = run.take(places), {}
        truth = Truth(study.sample.labels[own.rows], panel.aim)
        for learner in panel.learners:
            if learner.has_own_label:
                tally, rows = Tally(), Pooled(own.answers[learner.name], truth)
                score_run(tally, learner.name, rows, panel.has(learner))
                found = estimates_of(tally, learner.name).items()
                indicators[learner.name] = {key: e[0] for key, e in found if key in METRICS}
        name = (column.attribute.labels or ())[groups[places[0]]]
        yield GroupFigures(name, tuple(truth.class_sizes.tolist()), indicators)


def _blocks(run: OutOfFold, number: int, experiments: Experiments, panel: Panel) -> Iterator[Block]:
    """Yield a run's predictions, in the order of the file."""
    table, assumptions = experiments.table, experiments.study.assumptions
    classes, order = table.schema.classes, np.argsort(run.rows)
    in_file = np.flatnonzero(table.labels != MISSING)
    size = rows_at_once(table, len(classes) * len(panel.learners))
    for part in blocks(len(order), 1, size):
        rows, fold, answers = run.take(order[part])
        places = np.column_stack([in_file[rows] + 1, np.full(len(rows), number), fold + 1])
        predictions = {
            own.name: predictions_of(own, answers[own.name], classes, assumptions)
            for own in panel.learners
        }
        yield Block(places, predictions, *given(table, in_file[rows]))
