"""Putting new rows in a model's terms, and checking them against its training rows."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, is_missing
from pyncc2._doubts.drift import Drift
from pyncc2._doubts.new_rows import Arrivals
from pyncc2._doubts.rules import check_new_rows
from pyncc2._errors import DataError, Flag
from pyncc2._jobs.digest import digest_of
from pyncc2._jobs.model import Fitted, fit, model_from
from pyncc2._jobs.preparation import assumptions_of, study_of, training_sample
from pyncc2._jobs.run import NewRows, Run
from pyncc2._models.sample import Sample
from pyncc2._options.settings import Settings
from pyncc2._table.align import Aligned, align
from pyncc2._table.table import TypedTable

_LEANT_ON = 3  # at most so many features, each with a third of the first one's weight


class Learnt(NamedTuple):
    """A model that is ready for new rows, and where it came from."""

    training: TypedTable | Fitted
    fitted: Fitted
    notices: list[str]

    def ready_for(self, new: TypedTable) -> "Learnt":
        """Learn again if one of the user's estimators refuses the new rows' gaps in a frame."""
        training, fitted, _ = self
        if not fitted.settings.estimator_uses or not isinstance(training, TypedTable):
            return self
        aligned = align(new, fitted.schema, with_class=False, optional=frozenset(fitted.unused()))
        gaps = np.array([is_missing(column).any() for column in aligned.columns], bool)
        tried_with = np.array([table[0].any() for table in fitted.counted.tables], bool)
        if not (gaps & ~tried_with).any():
            return self
        study, _ = study_of(training, fitted.settings, gaps)
        if study.settings.estimator_uses == fitted.settings.estimator_uses:
            return self
        return Learnt(training, *fit(training, fitted.settings, new_gaps=gaps))


def learn(training: TypedTable | Fitted, settings: Settings) -> Learnt:
    """Learn from a table, or take a stored model."""
    return Learnt(training, *model_from(training, settings))


def arrivals_for(fitted: Fitted, training: TypedTable | None = None) -> Arrivals:
    """Return what the rules on new rows need of a model."""
    drift = Drift(fitted.schema, fitted.counted.cuts, fitted.counted.tables, fitted.profiles)
    return Arrivals(fitted.schema, drift, frozenset(fitted.unused()), training)


class Intake:
    """Takes new rows, table after table, and keeps what is to be said of all."""

    def __init__(self, command: str, learnt: Learnt) -> None:
        self._command, self._learnt = command, learnt
        training = learnt.training if isinstance(learnt.training, TypedTable) else None
        self.arrivals = arrivals_for(learnt.fitted, training)
        self.arrivals.is_scored = command == "test"
        self._leant_on = _leant_on(learnt.fitted)
        self._found: list[str] | None = None
        self.n_rows = 0

    def add(self, table: TypedTable) -> Aligned:
        """Take the next rows. Those of ``test`` are all there are, so they are checked at once."""
        arrivals = self.arrivals
        aligned = align(
            table,
            arrivals.schema,
            with_class=arrivals.is_scored,
            optional=arrivals.unused,
            earlier=arrivals.aligned if self.n_rows else None,
        )
        arrivals.add(table, aligned)
        self.n_rows += len(table.lines)
        if arrivals.is_scored:
            arrivals.is_training = self._are_the_training_rows(aligned)
            self._found = check_new_rows(arrivals)
            if (overlap := table.origin.options.overlap) and not len(arrivals.seen):
                cause = "the rules found no testing row that training has had"
                if arrivals.training is None or arrivals.is_training:
                    cause = "it needs the training file, and another file to test on"
                raise DataError(
                    f"{table.origin.path}: ",
                    Flag("--overlap", overlap),
                    f" has no effect: {cause}.",
                )
        return aligned._replace(marks=arrivals.marks(self._leant_on))

    @property
    def dropped(self) -> Ints:
        """The rows that are not scored, because training has had them."""
        seen = self.arrivals.seen
        return seen if self.arrivals.table.origin.options.overlap == "drop" else seen[:0]

    def summary(self) -> tuple[Run, list[str]]:
        """Say what was run, and what the user should know of the rows, or ask about them."""
        (training, fitted, notices), arrivals = self._learnt, self.arrivals
        found = check_new_rows(arrivals) if self._found is None else self._found
        origin = arrivals.table.origin
        testing = NewRows(
            origin.path,
            self.n_rows,
            skipped=origin.skipped,
            seen=len(arrivals.seen),
            seen_dropped=len(self.dropped) > 0,
            is_training=arrivals.is_training,
        )
        run = fitted.run(self._command, stored=isinstance(training, Fitted))
        notices = [*notices, *arrivals.table.notices, *arrivals.aligned.notices, *found]
        return run._replace(testing=testing), notices

    def _are_the_training_rows(self, aligned: Aligned) -> bool:
        """Tell whether the rows that have a class are one whole batch of the model's."""
        assert aligned.labels is not None
        training, fitted, _ = self._learnt
        rows, batches = np.flatnonzero(aligned.labels != MISSING), fitted.batches
        if isinstance(training, TypedTable) and len(rows) == fitted.counted.classes.sum():
            batches = (digest_of(training_sample(training)[0], fitted.schema),)
        if not batches or not 0 < len(rows) <= fitted.counted.classes.sum():
            return False
        sizes = tuple(feature.size for feature in fitted.schema.features)
        sample = Sample(aligned.columns, sizes, aligned.labels, len(fitted.schema.classes))
        return digest_of(sample.take(rows), fitted.schema) in batches


def _leant_on(fitted: Fitted) -> set[int]:
    """Return the features that the leader leans on most, or NBC if the leader can't tell."""
    assumptions = assumptions_of(fitted.settings, fitted.schema)
    for learner in sorted(fitted.learners(), key=lambda each: each.name != fitted.settings.leader):
        weights = learner.reliance(fitted.others.get(learner.name, fitted.counted), assumptions)
        if weights is not None and weights.any():
            first = np.argsort(-weights, kind="stable")[:_LEANT_ON]
            is_heavy = 3 * weights[first] >= weights.max()
            return set(first[is_heavy & ~assumptions.gap_valued[first]].tolist())
    return set()


def align_whole_table(
    command: str, learnt: Learnt, new: TypedTable
) -> tuple[Fitted, Run, Aligned, list[str]]:
    """Put one whole table in a model's terms."""
    learnt = learnt.ready_for(new)
    intake = Intake(command, learnt)
    aligned = intake.add(new)
    run, notices = intake.summary()
    return learnt.fitted, run, aligned, notices
