"""Cross-validation of all a run's classifiers, on the same folds."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import MISSING, blocks
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.truth import Truth
from pyncc2._induction.splits import Splits
from pyncc2._jobs.answer_log import AnswerLog
from pyncc2._jobs.answer_table import AnswerTable, Store, rows_at_once
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.gap_tests import gaps_in_rows
from pyncc2._jobs.outcome import Outcome
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.scorer import Scorer, problem_of
from pyncc2._jobs.subgroups import Subgroups
from pyncc2._jobs.summing_up import outcome_of, with_figures
from pyncc2._learners.answer import Answer
from pyncc2._learners.protocol import Learner
from pyncc2._learners.query import Query
from pyncc2._learners.registry import learners_of
from pyncc2._learners.stack import Stack
from pyncc2._learners.training import Training
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable


class CrossValidation:
    """The one loop behind ``cv`` and ``compare``: answer every fold, and score each run.

    The last two arguments are the ``Scorer``'s.
    """

    def __init__(
        self, experiments: Experiments, distinct_runs: int, *, to_rank: bool = False
    ) -> None:
        self._experiments, settings, table = experiments, experiments.settings, experiments.table
        self.learners = learners_of(settings)
        problem = problem_of(settings, table.schema, experiments.class_sizes)
        self.scorer = Scorer(self.learners, settings, problem, distinct_runs, to_rank=to_rank)
        self.log = AnswerLog(self.learners)
        self.seconds: dict[str, float] = defaultdict(float)
        """By classifier, processor time. Work that classifiers share counts for each of them."""
        self.labelled = np.flatnonzero(table.labels != MISSING)

    def runs(
        self, progress: Progress | None, stack_of: Callable[[Splits, int], Stack] | None = None
    ) -> Iterator[tuple[AnswerTable, dict[str, Scored]]]:
        """Yield each run's answers, sorted by fold, and the same beside the true classes.

        ``stack_of`` is as for ``Experiments.over_folds``.
        """
        study, table = self._experiments.study, self._experiments.table
        labelled_so_far = np.cumsum(table.labels != MISSING)
        for _, parts in itertools.groupby(self._parts(progress, stack_of), _run_number):
            run = AnswerTable.joined(list(parts))
            rows, fold = labelled_so_far[run.places[:, 0] - 1] - 1, run.places[:, 2] - 1
            groups = None if study.dealer.groups is None else study.dealer.groups[rows]
            truth = Truth(study.sample.labels[rows], self.scorer.problem, fold, groups, rows)
            yield run, self.scorer.add_run(run.answers, truth)

    def _parts(
        self, progress: Progress | None, stack_of: Callable[[Splits, int], Stack] | None
    ) -> Iterator[AnswerTable]:
        """Yield the batches' answers, cut where one run ends and the next begins."""
        settings = self._experiments.settings
        needs_scores = self.scorer.needs_scores or settings.predictions
        batches = self._experiments.over_folds(self._answered, progress, stack_of)
        for (experiment, rows), (answers, seconds) in batches:
            self.log.add(answers)
            for name in answers:
                self.seconds[name] += seconds[name]
            run, fold = np.divmod(experiment, settings.folds)
            if run[0] and not needs_scores:  # joining them would take time
                answers = {name: a._replace(log_scores=None) for name, a in answers.items()}
            batch = AnswerTable(np.column_stack([self.labelled[rows], run, fold]) + 1, answers)
            ends = np.searchsorted(run, np.arange(run[0], run[-1] + 2))
            for start, stop in itertools.pairwise(ends):
                yield batch.take(slice(start, stop))

    def _answered(self, stack: Stack) -> tuple[dict[str, Answer], dict[str, float]]:
        """Return each classifier's answers for a batch, and its time. Threads call this."""
        answers, seconds = {}, {}
        for learner in self.learners:
            start = stack.seconds()
            answers[learner.name] = stack.shared(learner.held_out)
            seconds[learner.name] = stack.seconds() - start
        return answers, seconds


def cross_validate(
    table: TypedTable,
    settings: Settings,
    progress: Progress | None = None,
    store: Store | None = None,
) -> Outcome:
    """Run seeded, stratified cross-validation. Predictions go to ``store``, or else to memory."""
    experiments = Experiments(table, settings)
    validation = CrossValidation(experiments, experiments.run("cv").distinct_runs)
    study, scorer, labelled = experiments.study, validation.scorer, validation.labelled
    truth = Truth(study.sample.labels, scorer.problem, groups=study.dealer.groups)
    scorer.add_columns(table, labelled, truth)
    left_out = None  # the column whose groups are left out one at a time
    if table.groups and table.origin.options.group and study.dealer.units == settings.folds:
        left_out = table.groups.attribute.name
        scorer.subgroups.setdefault(left_out, Subgroups(table.groups, labelled))

    store = [] if store is None else store
    learners, n_classes = scorer.learners, study.sample.n_classes
    size = rows_at_once(table, n_classes * len(learners))
    for answered, _ in validation.runs(progress):
        if settings.predictions:
            in_file_order = np.argsort(answered.places[:, 0])
            for span in blocks(answered.n_rows, 1, size):
                part = answered.take(in_file_order[span])
                rows = part.places[:, 0] - 1
                store.append(part.for_reports(learners, n_classes, study.assumptions, table, rows))

    run = experiments.run("cv")
    outcome = outcome_of(run, validation.log, scorer.problem, experiments.notices, table)
    outcome = with_figures(outcome, scorer, _without_a_class(experiments, learners))
    tests = gaps_in_rows(outcome.run, study.sample, study.dealer.groups)
    return outcome._replace(
        telling_gaps=tuple(
            test.name for test in tests if test.predicts and test.treated != "value"
        ),
        groups=() if left_out is None else outcome.subgroups[left_out],
        tables=store if settings.predictions else (),
    )


def _run_number(part: AnswerTable) -> int:
    return int(part.places[0, 1])


def _without_a_class(
    experiments: Experiments, learners: Sequence[Learner[Any]]
) -> AnswerTable | None:
    """Classify the rows that have no class, by the models of all the other rows."""
    table, study = experiments.table, experiments.study
    if not len(rows := np.flatnonzero(table.labels == MISSING)):
        return None
    training = Training.whole(study)
    columns = [column.values[rows] for column in table.features]
    query = Query(columns, len(rows), study.assumptions.under_mar())
    for learner in learners:
        query.answers[learner.name] = learner.classify(training.shared(learner.fit), query)
    return AnswerTable(rows[:, None] + 1, query.answers)
