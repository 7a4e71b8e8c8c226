"""Putting new rows in a model's terms, and checking them against its training rows."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, is_missing
from pyncc2._data.checks.checker import check_new_rows
from pyncc2._data.checks.drift import Drift
from pyncc2._data.checks.new_rows import NewRowsComparison
from pyncc2._data.table.align import AlignedRows, align
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError, Flag
from pyncc2._learning.model import FittedModel, digest_of, fit, model_from
from pyncc2._learning.preparation import sample_of, task_of, training_sample
from pyncc2._learning.run_info import NewRows, RunInfo
from pyncc2._options.settings import Settings

# A model leans on at most so many features, none over so many times lighter than the first.
_MOST_LEANT_ON, _TIMES_LIGHTER = 3, 3


class ModelWithSource(NamedTuple):
    """A model that is ready for new rows, and where it came from."""

    training: TypedTable | FittedModel
    fitted: FittedModel
    notices: list[str]

    def ready_for(self, new: TypedTable) -> "ModelWithSource":
        """Learn again if one of the user's estimators refuses the new rows' gaps in a frame."""
        training, fitted, _ = self
        if not fitted.settings.estimator_uses or not isinstance(training, TypedTable):
            return self
        aligned = align(new, fitted.schema, with_class=False, optional=frozenset(fitted.unused()))
        gaps = np.array([is_missing(column).any() for column in aligned.columns], bool)
        tried_with = np.array([table[0].any() for table in fitted.counted.tables], bool)
        if not (gaps & ~tried_with).any():
            return self
        task, _ = task_of(training, fitted.settings, gaps)
        if task.settings.estimator_uses == fitted.settings.estimator_uses:
            return self
        return ModelWithSource(training, *fit(training, fitted.settings, new_gaps=gaps))


def learn(training: TypedTable | FittedModel, settings: Settings) -> ModelWithSource:
    """Learn from a table, or take a stored model."""
    return ModelWithSource(training, *model_from(training, settings))


def comparison_for(fitted: FittedModel, training: TypedTable | None = None) -> NewRowsComparison:
    """Return what the rules on new rows need of a model."""
    drift = Drift(fitted.schema, fitted.counted.cuts, fitted.counted.tables, fitted.profiles)
    return NewRowsComparison(fitted.schema, drift, frozenset(fitted.unused()), training)


class NewRowsAligner:
    """Takes new rows, table after table, and keeps what is to be said of all."""

    def __init__(self, command: str, source: ModelWithSource) -> None:
        self._command, self._source = command, source
        training = source.training if isinstance(source.training, TypedTable) else None
        self.comparison = comparison_for(source.fitted, training)
        self.comparison.is_scored = command == "test"
        self._leant_on = _leant_on(source.fitted)
        self._found: list[str] | None = None
        self.n_rows = 0

    def add(self, table: TypedTable) -> AlignedRows:
        """Take the next rows. Those of ``test`` are all there are, so they are checked at once."""
        comparison = self.comparison
        aligned = align(
            table,
            comparison.schema,
            with_class=comparison.is_scored,
            optional=comparison.unused,
            earlier=comparison.aligned if self.n_rows else None,
        )
        comparison.add(table, aligned)
        self.n_rows += len(table.lines)
        if comparison.is_scored:
            comparison.is_training = self._are_the_training_rows(aligned)
            self._found = check_new_rows(comparison)
            if (overlap := table.origin.options.overlap) and not len(comparison.seen):
                cause = "the rules found no testing row that training has had"
                if comparison.training is None or comparison.is_training:
                    cause = "it needs the training file, and another file to test on"
                raise DataError(
                    f"{table.origin.path}: ",
                    Flag("--overlap", overlap),
                    f" has no effect: {cause}.",
                )
        return aligned._replace(marks=comparison.marks(self._leant_on))

    @property
    def dropped(self) -> Ints:
        """The rows that are not scored, because training has had them."""
        seen = self.comparison.seen
        return seen if self.comparison.table.origin.options.overlap == "drop" else seen[:0]

    def summary(self) -> tuple[RunInfo, list[str]]:
        """Say what was run, and what the user should know of the rows, or ask about them."""
        (training, fitted, notices), comparison = self._source, self.comparison
        found = check_new_rows(comparison) if self._found is None else self._found
        origin = comparison.table.origin
        testing = NewRows(
            origin.path,
            self.n_rows,
            skipped=origin.skipped,
            excluded=origin.excluded,
            seen=len(comparison.seen),
            seen_dropped=len(self.dropped) > 0,
            is_training=comparison.is_training,
        )
        run = fitted.run(self._command, stored=isinstance(training, FittedModel))
        notices = [*notices, *comparison.table.notices, *comparison.aligned.notices, *found]
        return run._replace(testing=testing), notices

    def _are_the_training_rows(self, aligned: AlignedRows) -> bool:
        """Tell whether the rows that have a class are one whole batch of the model's."""
        assert aligned.labels is not None
        training, fitted, _ = self._source
        rows, batches = np.flatnonzero(aligned.labels != MISSING), fitted.batches
        if isinstance(training, TypedTable) and len(rows) == fitted.counted.classes.sum():
            batches = (digest_of(training_sample(training)[0], fitted.schema),)
        if not batches or not 0 < len(rows) <= fitted.counted.classes.sum():
            return False
        sample = sample_of(fitted.schema, aligned.columns, aligned.labels)
        return digest_of(sample.take(rows), fitted.schema) in batches


def _leant_on(fitted: FittedModel) -> set[int]:
    """Return the features that the leader leans on most, or NBC if the leader can't tell."""
    assumptions = fitted.assumptions
    for learner in sorted(fitted.learners(), key=lambda each: each.name != fitted.settings.leader):
        weights = learner.reliance(fitted.model_of(learner), assumptions)
        if weights is not None and weights.any():
            first = np.argsort(-weights, kind="stable")[:_MOST_LEANT_ON]
            is_heavy = _TIMES_LIGHTER * weights[first] >= weights.max()
            return set(first[is_heavy & ~assumptions.gap_valued[first]].tolist())
    return set()
