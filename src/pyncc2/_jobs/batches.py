"""Running the experiments of a cross-validation in batches, on several threads where that pays."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from pyncc2._arrays import Ints, is_missing
from pyncc2._errors import DataError, Flag, Message
from pyncc2._induction.credal_tables import Caution
from pyncc2._induction.splits import Members, Splits
from pyncc2._jobs.parallel import Progress, in_order, thread_count
from pyncc2._jobs.preparation import study_of
from pyncc2._jobs.run import Run
from pyncc2._learners.counting import cautions, induced
from pyncc2._learners.registry import JNCC2
from pyncc2._learners.stack import Stack
from pyncc2._options.settings import Settings
from pyncc2._table.roles import require_two_classes
from pyncc2._table.table import TypedTable
from pyncc2._words import plural

_BATCH_CELLS = 9_000_000
_MOST_AT_ONCE = 1000
_FEW = 10  # experiments in a batch that is slow, so that threads and progress keep moving
_SHARED_CELLS = 4_400_000  # of data, in a plain batch that threads take
_TABLES = 20  # by value and class, that an experiment holds at once
_ONE_THREAD_FROM = 20_000_000  # cells in those tables
_BINS = 16  # a generous guess for a numeric feature, used only to size batches
_THREADS_FROM_CELLS = 35_000  # below this, threads only wait for each other
_ALL_THREADS_CELLS = 100_000_000
_Found = TypeVar("_Found")


class Experiments:
    """A table, ready to be cross-validated."""

    def __init__(self, table: TypedTable, settings: Settings) -> None:
        require_two_classes(table)
        self.study, self._notices = study_of(table, settings)
        self.table, self.settings = table, self.study.settings
        sample = self.study.sample
        self.gaps = tuple(int(is_missing(column).sum()) for column in sample.columns)
        self.class_sizes = np.bincount(sample.labels, minlength=sample.n_classes)
        self._fates = np.zeros((2, len(sample.columns)), np.intp)
        self._cautions: Counter[tuple[float, float]] = Counter()
        if (units := self.study.dealer.units) < settings.folds:
            unit = "row" if table.groups is None else "group"
            fewer: Message = "Pass ", Flag("--folds", units), " or fewer."
            raise DataError(
                f"{table.origin.path}: {plural(units, unit)} with a class can't fill "
                f"{settings.folds} folds. ",
                *(fewer if units > 1 else [f"Add more {unit}s."]),
            )

    def over_folds(
        self,
        work: Callable[[Stack], _Found],
        progress: Progress | None,
        stack_of: Callable[[Splits, int], Stack] | None = None,
    ) -> Iterator[tuple[Members, _Found]]:
        """Yield each batch's held-out rows, and what ``work`` finds in it.

        The experiments are numbered through all the runs. The batches don't depend on the threads.
        ``stack_of`` may change a batch's rows, given its splits and the experiments before it.
        """

        def in_a_thread(batch: tuple[Splits, int]) -> tuple[Members, _Found, Ints, Caution]:
            splits, before = batch
            stack = stack_of(splits, before) if stack_of else Stack(self.study, splits)
            found, counts = work(stack), stack.shared(induced).counts
            held_out = splits.scored._replace(experiment=before + splits.scored.experiment)
            fates = np.sum([counts.sizes < 2, counts.used], axis=1)
            return held_out, found, fates, stack.shared(cautions)

        size, threads = self._plan()
        folds = self.study.dealer.folds(self.settings.runs, self.settings.folds)
        batches = map(Splits.holding_out, iter(lambda: [*itertools.islice(folds, size)], []))
        numbered = zip(batches, itertools.count(0, size))
        for held_out, found, fates, caution in in_order(in_a_thread, numbered, threads):
            self._fates += fates
            self._cautions.update(zip(caution.s.tolist(), caution.epsilon.tolist(), strict=True))
            if progress:
                progress(self._cautions.total(), self.settings.runs * self.settings.folds)
            yield held_out, found

    @property
    def notices(self) -> list[str]:
        """What the user should know, once the folds are done."""
        return self._notices + self.run("cv").idle_declarations()

    def run(self, command: str) -> Run:
        """Say what is run. What became of the features is known once the folds are done."""
        schema = self.table.schema
        dropped, used = (dict(zip(schema.names, n, strict=True)) for n in self._fates.tolist())
        return Run(
            command=command,
            schema=schema,
            settings=self.settings,
            class_sizes=tuple(self.class_sizes.tolist()),
            gaps=self.gaps,
            dropped=dropped,
            used=used,
            cautions=[(*pair, count) for pair, count in self._cautions.most_common()],
            groups=None if self.table.groups is None else self.study.dealer.units,
            constant=self._constant,
        )

    @cached_property
    def _constant(self) -> tuple[str, ...]:
        """The numbers with gaps that have only one recorded value."""
        sample, names = self.study.sample, self.table.schema.names
        numbers = {
            j: sample.columns[j]
            for j in np.flatnonzero(self.gaps).tolist()
            if sample.sizes[j] is None
        }
        return tuple(names[j] for j, x in numbers.items() if np.fmin.reduce(x) == np.fmax.reduce(x))

    def _plan(self) -> tuple[int, int]:
        """Return the experiments in a batch, and the threads."""
        sample, settings = self.study.sample, self.settings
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
        slow = settings.caution or settings.select_features or others
        if slow or settings.coverage or data_cells >= _THREADS_FROM_CELLS:
            most = _FEW if slow or settings.coverage else max(_FEW, _SHARED_CELLS // data_cells)
            size = min(size, most, -(-settings.runs * settings.folds // 4))
        return max(1, size), threads
