"""Cross-validation of all a run's classifiers, on the same folds and in batches."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pyncc2._arrays import MISSING, Ints, blocks, is_missing
from pyncc2._data.table.roles import require_two_classes
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError, Flag, Message
from pyncc2._learning.batched.credal_tables import Caution
from pyncc2._learning.batched.folds import ExperimentRows, Splits
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import cautions, fold_counts
from pyncc2._learning.classifiers.registry import JNCC2, learners_of
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet
from pyncc2._learning.preparation import task_of
from pyncc2._learning.run_info import RunInfo
from pyncc2._options.settings import Settings
from pyncc2._parallel import Progress, in_order, thread_count
from pyncc2._validation.answer_table import AnswerTable, Store, rows_at_once
from pyncc2._validation.descriptive import gaps_in_rows
from pyncc2._validation.result import RunResult
from pyncc2._validation.scorer import Scorer, problem_of
from pyncc2._validation.scores_and_subgroups import Subgroups
from pyncc2._validation.statistics.scored import ScoredAnswers, Truth
from pyncc2._validation.statistics.sites import sites_of
from pyncc2._validation.summing_up import AnswerLog, result_of, with_figures
from pyncc2._words import plural

# These size the batches and choose the threads. They trade time against memory.
_BATCH_CELLS = 9_000_000  # of data and tables, in all the experiments of a batch
_MOST_AT_ONCE = 1000  # experiments in a batch
_FEW = 10  # experiments in a batch that is slow, so that threads and progress keep moving
_FEWEST_BATCHES = 4  # of slow or large work, for the same reason
_SHARED_CELLS = 4_400_000  # of data, in a plain batch that threads take
_TABLES = 20  # by value and class, that an experiment holds at once
_ONE_THREAD_FROM = 20_000_000  # cells in those tables
_BINS = 16  # a generous guess for a numeric feature
_THREADS_FROM_CELLS = 35_000  # of data; below this, threads only wait for each other
_ALL_THREADS_CELLS = 100_000_000  # of data and tables, in all the threads together

StackMaker = Callable[[Splits, int], FoldStack]
"""Makes a batch from altered rows, given its splits and the number of experiments before it."""
_Found = TypeVar("_Found")


def cross_validate(
    table: TypedTable,
    settings: Settings,
    progress: Progress | None = None,
    store: Store | None = None,
) -> RunResult:
    """Run seeded, stratified cross-validation. Predictions go to ``store``, or else to memory."""
    runner = FoldRunner(table, settings)
    validation = CrossValidation(runner, runner.run("cv").distinct_runs)
    task, scorer, labelled = runner.task, validation.scorer, validation.labelled
    truth = Truth(task.sample.labels, scorer.problem, groups=task.splitter.groups)
    scorer.add_columns(table, labelled, truth)
    left_out = None  # the column whose groups are left out one at a time
    if table.groups and runner.leaves_one_group_out:
        left_out = table.groups.attribute.name
        scorer.subgroups.setdefault(left_out, Subgroups(table.groups, labelled))

    store = [] if store is None else store
    learners, n_classes = scorer.learners, task.sample.n_classes
    size = rows_at_once(table, n_classes * len(learners))
    for answered, _ in validation.runs(progress):
        if settings.predictions:
            in_file_order = np.argsort(answered.places[:, 0])
            for span in blocks(answered.n_rows, 1, size):
                part = answered.take(in_file_order[span])
                rows = part.places[:, 0] - 1
                store.append(part.for_reports(learners, n_classes, task.assumptions, table, rows))

    result = result_of(runner.run("cv"), validation.log, scorer.problem, runner.notices, table)
    result = with_figures(result, scorer, _without_a_class(runner, learners))
    tests = gaps_in_rows(result.run, task.sample, task.splitter.groups)
    telling = (test.name for test in tests if test.predicts and test.treated != "value")
    return result._replace(
        telling_gaps=tuple(telling),
        groups=() if left_out is None else result.subgroups[left_out],
        tables=store if settings.predictions else (),
    )


class FoldRunner:
    """Splits a table into folds, and runs some work on them in batches."""

    def __init__(self, table: TypedTable, settings: Settings) -> None:
        require_two_classes(table)
        self.task, self._notices = task_of(table, settings)
        self.table, self.settings = table, self.task.settings
        sample = self.task.sample
        self.gaps = tuple(int(is_missing(column).sum()) for column in sample.columns)
        self.class_sizes = sample.class_sizes
        self._dropped_and_used = np.zeros((2, len(sample.columns)), np.intp)  # by feature
        self._cautions: Counter[tuple[float, float]] = Counter()
        if (units := self.task.splitter.units) < settings.folds:
            unit = "row" if table.groups is None else "group"
            fewer: Message = "Pass ", Flag("--folds", units), " or fewer."
            raise DataError(
                f"{table.origin.path}: {plural(units, unit)} with a class can't fill "
                f"{settings.folds} folds. ",
                *(fewer if units > 1 else [f"Add more {unit}s."]),
            )

    def over_folds(
        self,
        work: Callable[[FoldStack], _Found],
        progress: Progress | None,
        stack_of: StackMaker | None = None,
    ) -> Iterator[tuple[ExperimentRows, _Found]]:
        """Yield each batch's held-out rows, and what ``work`` finds in it.

        The experiments are numbered through all the runs. The batches don't depend on the threads.
        """

        def in_a_thread(batch: tuple[Splits, int]) -> tuple[ExperimentRows, _Found, Ints, Caution]:
            splits, before = batch
            stack = stack_of(splits, before) if stack_of else FoldStack(self.task, splits)
            found, counts = work(stack), stack.shared(fold_counts).counts
            held_out = splits.scored._replace(experiment=before + splits.scored.experiment)
            features = np.sum([counts.sizes < 2, counts.used], axis=1)
            return held_out, found, features, stack.shared(cautions)

        size, threads = self._plan()
        folds = self.task.splitter.folds(self.settings.runs, self.settings.folds)
        batches = map(Splits.holding_out, iter(lambda: [*itertools.islice(folds, size)], []))
        numbered = zip(batches, itertools.count(0, size))
        for held_out, found, features, caution in in_order(in_a_thread, numbered, threads):
            self._dropped_and_used += features
            self._cautions.update(zip(caution.s.tolist(), caution.epsilon.tolist(), strict=True))
            if progress:
                progress(self._cautions.total(), self.settings.runs * self.settings.folds)
            yield held_out, found

    @property
    def leaves_one_group_out(self) -> bool:
        """Whether each fold is one value of the group column."""
        has_groups = bool(self.table.groups and self.table.origin.options.group)
        return has_groups and self.task.splitter.units == self.settings.folds

    @property
    def notices(self) -> list[str]:
        """What the user should know, once the folds are done."""
        return self._notices + self.run("cv").idle_declarations()

    def run(self, command: str) -> RunInfo:
        """Say what is run. What became of the features is known once the folds are done."""
        schema = self.table.schema
        counts = self._dropped_and_used.tolist()
        dropped, used = (dict(zip(schema.names, n, strict=True)) for n in counts)
        return RunInfo(
            command=command,
            schema=schema,
            settings=self.settings,
            class_sizes=tuple(self.class_sizes.tolist()),
            gaps=self.gaps,
            dropped=dropped,
            used=used,
            cautions=[(*pair, count) for pair, count in self._cautions.most_common()],
            groups=None if self.table.groups is None else self.task.splitter.units,
            constant=self._constant,
        )

    @cached_property
    def _constant(self) -> tuple[str, ...]:
        """The numbers with gaps that have only one recorded value."""
        sample, names = self.task.sample, self.table.schema.names
        numbers = {
            j: sample.columns[j]
            for j in np.flatnonzero(self.gaps).tolist()
            if sample.sizes[j] is None
        }
        return tuple(names[j] for j, x in numbers.items() if np.fmin.reduce(x) == np.fmax.reduce(x))

    def _plan(self) -> tuple[int, int]:
        """Return the experiments in a batch, and the threads."""
        sample, settings = self.task.sample, self.settings
        data_cells = len(sample.labels) * (len(sample.columns) + sample.n_classes)
        values = sum(_BINS if size is None else size for size in sample.sizes)
        table_cells = max(1, _TABLES * sample.n_classes * values)
        cells = data_cells + table_cells
        size, threads = min(_BATCH_CELLS // cells, _MOST_AT_ONCE), 1
        if data_cells >= _THREADS_FROM_CELLS:
            affordable = max(2, _ALL_THREADS_CELLS // cells)
            threads = thread_count(
                settings.jobs, 1 if table_cells > _ONE_THREAD_FROM else affordable
            )
        others = {name.partition(":")[0] for name in settings.classifiers} - {*JNCC2}
        is_slow = settings.caution or settings.select_features or settings.coverage or others
        if is_slow or data_cells >= _THREADS_FROM_CELLS:
            most = _FEW if is_slow else max(_FEW, _SHARED_CELLS // data_cells)
            size = min(size, most, math.ceil(settings.runs * settings.folds / _FEWEST_BATCHES))
        return max(1, size), threads


class CrossValidation:
    """The one loop behind ``cv`` and ``compare``: answer every fold, and score each run.

    ``distinct_runs`` and ``to_rank`` are passed on to the ``Scorer``.
    """

    def __init__(self, runner: FoldRunner, distinct_runs: int, *, to_rank: bool = False) -> None:
        self._runner, settings, table = runner, runner.settings, runner.table
        learners = learners_of(settings)
        problem = problem_of(settings, table.schema, runner.class_sizes)
        by_site = not to_rank and runner.leaves_one_group_out
        if by_site:
            groups = runner.task.splitter.groups
            by_site = bool(sites_of(Truth(runner.task.sample.labels, problem, fold=groups)))
        self.scorer = Scorer(
            learners, settings, problem, distinct_runs, to_rank=to_rank, by_site=by_site
        )
        self.log = AnswerLog(learners)
        self.seconds: dict[str, float] = defaultdict(float)
        """By classifier, processor time. Work that classifiers share counts for each of them."""
        self.labelled = np.flatnonzero(table.labels != MISSING)

    def runs(
        self, progress: Progress | None, stack_of: StackMaker | None = None
    ) -> Iterator[tuple[AnswerTable, dict[str, ScoredAnswers]]]:
        """Yield each run's answers, sorted by fold, and the same beside the true classes."""
        task, table = self._runner.task, self._runner.table
        labelled_so_far = np.cumsum(table.labels != MISSING)
        parts = self._parts(progress, stack_of)
        for _, of_a_run in itertools.groupby(parts, key=lambda part: part.places[0, 1]):
            run = AnswerTable.joined(list(of_a_run))
            rows, fold = labelled_so_far[run.places[:, 0] - 1] - 1, run.places[:, 2] - 1
            groups = None if task.splitter.groups is None else task.splitter.groups[rows]
            truth = Truth(task.sample.labels[rows], self.scorer.problem, fold, groups, rows)
            yield run, self.scorer.add_run(run.answers, truth)

    def _parts(
        self, progress: Progress | None, stack_of: StackMaker | None
    ) -> Iterator[AnswerTable]:
        """Yield the batches' answers, cut where one run ends and the next begins."""
        settings = self._runner.settings
        needs_scores = self.scorer.needs_scores or settings.predictions
        batches = self._runner.over_folds(self._answered, progress, stack_of)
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

    def _answered(self, stack: FoldStack) -> tuple[dict[str, Answer], dict[str, float]]:
        """Return each classifier's answers for a batch, and its time. Threads call this."""
        answers, seconds = {}, {}
        for learner in self.scorer.learners:
            start = stack.seconds()
            answers[learner.name] = stack.shared(learner.held_out)
            seconds[learner.name] = stack.seconds() - start
        return answers, seconds


def _without_a_class(runner: FoldRunner, learners: Sequence[Learner[Any]]) -> AnswerTable | None:
    """Classify the rows that have no class, by the models of all the other rows."""
    table, task = runner.table, runner.task
    if not len(rows := np.flatnonzero(table.labels == MISSING)):
        return None
    training = TrainingSet.whole(task)
    columns = [column.values[rows] for column in table.features]
    query = Query(columns, len(rows), task.assumptions.under_mar())
    for learner in learners:
        query.answers[learner.name] = learner.classify(training.shared(learner.fit), query)
    return AnswerTable(rows[:, None] + 1, query.answers)
