"""Cross-validation of NBC, NCC2 and any numerical classifiers, on the same folds."""

import time
from collections.abc import Callable

import numpy as np

from pyncc2._arrays import is_missing
from pyncc2._evaluation.indicators import Scorer, Tally
from pyncc2._induction.credal import credal_model
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Splits
from pyncc2._jobs import answers
from pyncc2._jobs.batches import over_folds
from pyncc2._jobs.hints import hints
from pyncc2._jobs.learning import Learnt, learn, training_sample
from pyncc2._jobs.results import Result, Run, result_of
from pyncc2._jobs.settings import Progress, Settings, non_mar_masks
from pyncc2._models.sample import Sample
from pyncc2._table.table import Table


class Experiments:
    """A table, ready to be cross-validated."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings = table, settings.checked()
        self.sample, self.notices = training_sample(table)
        self.notices += settings.declarations.notices if settings.declarations else ()
        self.non_mar = non_mar_masks(settings.declarations, table.schema)
        self.gaps = tuple(int(is_missing(column).sum()) for column in self.sample.columns)
        self._inducer = Inducer(self.sample)

    def learn(self, splits: Splits) -> Learnt:
        """Learn NBC and NCC2 for a batch."""
        return learn(self._inducer, splits, self.settings, self.non_mar)

    def scorer(self, splits: Splits) -> Scorer:
        """Return a scorer for a batch's testing rows."""
        experiment, row = splits.scored
        return Scorer(experiment, self.sample.labels[row], self.sample.n_classes)

    def score_numerical(self, scorer: Scorer, splits: Splits) -> None:
        """Tally the numerical classifiers' indicators, and the processor time of each."""
        if self.settings.classifiers:
            _score_numerical(self.sample, self.settings, scorer, splits)

    def run(self, command: str, work: Callable[[Splits], Tally], progress: Progress | None) -> Run:
        """Do ``work`` on every batch of folds."""
        tally = over_folds(self.sample, self.table.origin.path, self.settings, work, progress)
        rows = len(self.sample.labels)
        return Run(command, self.table.schema, self.settings, rows, self.gaps, tally)


def cross_validate(table: Table, settings: Settings, progress: Progress | None = None) -> Result:
    """Run seeded, stratified cross-validation."""
    experiments = Experiments(table, settings)

    def work(splits: Splits) -> Tally:
        _, counts, caution, rows = experiments.learn(splits)
        model = credal_model(counts, caution, experiments.non_mar)
        found = answers.answer(model, rows)
        scorer = experiments.scorer(splits)
        answers.score(scorer, found, ranked=bool(settings.classifiers))
        answers.observe_models(scorer.tally, counts, caution)
        answers.observe_answers(scorer.tally, model, rows, found)
        experiments.score_numerical(scorer, splits)
        return scorer.tally

    run = experiments.run("cv", work, progress)
    return result_of(run, {}, experiments.notices + hints(run.tally, run.schema, table))


def _score_numerical(sample: Sample, settings: Settings, scorer: Scorer, splits: Splits) -> None:
    from pyncc2._models.numerical.classifier import Decision, Prepared

    decisions: dict[str, list[Decision]] = {choice.name: [] for choice in settings.classifiers}
    for experiment in range(splits.n_experiments):
        start = time.thread_time()
        prepared = Prepared(sample.take(splits.training_rows(experiment, len(sample.labels))))
        testing = sample.take(splits.scored.rows_of(experiment))
        preparing = time.thread_time() - start
        for choice in settings.classifiers:
            start = time.thread_time()
            decision = prepared.decide(choice, testing.columns, len(testing.labels))
            scorer.tally.add((choice.name, "seconds"), preparing + time.thread_time() - start)
            decisions[choice.name].append(decision)
    for name, parts in decisions.items():
        answers.score_decision(
            scorer, name, Decision(*map(np.concatenate, zip(*parts, strict=True)))
        )
