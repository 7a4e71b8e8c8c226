"""Tallying the answers of all a run's classifiers, whichever job asked for them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from pyncc2._arrays import MISSING, Ints, set_sizes
from pyncc2._evaluation.curves import Curves
from pyncc2._evaluation.differences import DIFFERENCES
from pyncc2._evaluation.pooled import Aim, Pooled, Truth
from pyncc2._evaluation.run_means import RunMeans
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import (
    Figures,
    baseline_of,
    figures_of,
    metrics_of_a_run,
    score,
)
from pyncc2._evaluation.tally import Tally
from pyncc2._jobs.findings import with_findings
from pyncc2._jobs.naming import positive_class
from pyncc2._jobs.outcome import FeatureUse, Outcome, ScoreFigures, Unlabelled
from pyncc2._jobs.preparation import assumptions_of, warned
from pyncc2._jobs.run import Run
from pyncc2._jobs.scores import Score, score_of
from pyncc2._jobs.subgroups import Contestant, Subgroups
from pyncc2._learners.answer import Answer
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import JNCC2, NBC
from pyncc2._learners.reliance import Reliance
from pyncc2._options.settings import Settings
from pyncc2._table.table import Column, Schema, TypedTable

Answers = Mapping[str, Answer]
_MOST_RUNS_DRAWN = 10
_MOST_ROWS_DRAWN = 200_000
_FEATURES_NAMED = 3


class Panel:
    """A run's classifiers, and the tally of their answers.

    ``completed`` says that every answer has been given a set, as ``compare`` does. ``runs``
    counts the distinct runs of a cross-validation.
    """

    def __init__(
        self,
        learners: Sequence[Learner[Any]],
        settings: Settings,
        schema: Schema,
        class_sizes: Ints,
        *,
        completed: bool = False,
        runs: int = 0,
    ) -> None:
        self.learners, self._class_sizes, self._completed = learners, class_sizes, completed
        assumptions = assumptions_of(settings, schema)
        self.aim = _aim(assumptions, settings, schema, class_sizes)
        self.tally = Tally()
        self.subgroups: dict[str, Subgroups] = {}
        """By column."""
        self.unlabelled: Answers = {}
        """The answers for the rows without a class, if there are any."""
        self._leader = _leader_of(learners, settings)
        self._ranged: set[str] = set()
        if assumptions.doubts_gaps:  # without --gamma, NCC2's sets speak for NBC, as in JNCC2
            self._ranged = {learner.name for learner in learners if learner.has_own_posteriors}
            self._ranged -= {NBC} if settings.gamma is None else set()
        self._scores: list[Score] = []
        self._runs = {learner.name: runs for learner in learners}  # an existing score has none
        self._by_run = defaultdict(RunMeans, {name: RunMeans(runs) for name in self._runs})
        self._differences: dict[str, RunMeans] = defaultdict(
            lambda: RunMeans(runs, of_differences=True)
        )
        self._kept: list[dict[str, Pooled]] = []  # the first runs, for the curves
        self._common = {"sets"} if completed else set()
        if completed or len(learners) > len(JNCC2):
            self._common |= {"rivals", "detail"}
        if self.aim.positive is not None:
            self._common |= {"positive", "detail", "costs"}
        if settings.has_costs:
            self._common.add("costs")

    @property
    def needs_scores(self) -> bool:
        """Whether ``add_run`` will look at the scores of the next run."""
        return "detail" in self._common or not self._kept

    @property
    def failures(self) -> dict[str, str]:
        """The first message of each classifier that failed."""
        originals = (learner.name for learner in self.learners if not learner.leans_on)
        found = ((name, self.tally.summed(f"failures of {name}")) for name in originals)
        return {name: next(iter(messages)) for name, messages in found if messages}

    @property
    def warnings(self) -> list[str]:
        """The notices of what the user's estimators warned of."""
        return [
            notice
            for learner in self.survivors()
            for notice in warned(learner.name, [*self.tally.summed(f"warnings of {learner.name}")])
        ]

    def survivors(self) -> list[Learner[Any]]:
        """Return the classifiers that never failed, and lean on none that did."""
        failed = self.failures.keys()
        return [c for c in self.learners if c.name not in failed and c.leans_on not in failed]

    def has(self, learner: Learner[Any]) -> Set[str]:
        """Return all that a metric can count on, for one classifier."""
        if learner.leans_on and "label" not in learner.gives:
            return self._common | learner.gives | {"reference"}
        if learner.leans_on and self._completed:  # its label is another's, which is ranked too
            return self._common
        if learner.name in self._ranged:
            return self._common | learner.gives | {"ranges"}
        return self._common | learner.gives

    def add_columns(self, table: TypedTable, rows: Ints, labels: Ints, groups: Ints | None) -> None:
        """Take a table's --score and --by columns, given the rows that are scored."""
        if table.scores:
            truth, path = Truth(labels, self.aim, groups=groups), table.origin.path
            self._scores = [score_of(column, rows, truth, path) for column in table.scores]
        for column in table.subgroups:
            self.add_subgroups(column, rows)

    def add_subgroups(self, column: Column, rows: Ints) -> None:
        """Also give the figures for each value of a column."""
        self.subgroups.setdefault(column.attribute.name, Subgroups(column, rows, self._runs))

    def observed(self, answers: Answers) -> Tally:
        """Return the tally of what needs no true class. Threads may call this together."""
        tally = _troubles_in(answers)
        for name, answer in answers.items():
            for key, counts in answer.remarks.items():
                tally.add((f"remarks of {name}", key), counts)
            if answer.sets is not None:
                size = set_sizes(answer.sets)
                tally.add(("set sizes", name), np.bincount(size, minlength=len(self.aim.cost) + 1))
        return tally

    def scored(self, answers: Answers, truth: Ints, experiment: Ints | None = None) -> Tally:
        """Return the tally of the metrics that go by fold. Threads may call this too."""
        tally = _troubles_in(answers)
        for learner in self.learners:
            reference = answers[learner.leans_on].label if learner.leans_on else None
            answer, n_classes = answers[learner.name], len(self.aim.cost)
            rows = Scored(answer, truth, n_classes, experiment=experiment, reference=reference)
            score(tally, learner.name, rows, self.has(learner))
        return tally

    def add_test(
        self, answers: Answers, table: TypedTable, labels: Ints, rows: Ints, groups: Ints | None
    ) -> None:
        """Score some ``rows`` of a testing table. Only ``groups`` is for those rows alone."""
        self.add_columns(table, rows, labels[rows], groups)
        self.tally.merge(self.scored(_taken(answers, rows), labels[rows]))
        self.add_run(_taken(answers, rows), Truth(labels[rows], self.aim, groups=groups))
        if len(lacking := np.flatnonzero(labels == MISSING)):
            self.unlabelled = _taken(answers, lacking)

    def add_run(self, answers: Answers, truth: Truth) -> None:
        """Tally the metrics that go by run."""
        pooled = {}
        for name, rows, metrics in self._contestants(answers, truth):
            self._by_run[name].score(rows, metrics)
            pooled[name] = rows
        for learner in self.learners:
            self._by_run[learner.name].score_classes(pooled[learner.name], self.has(learner))
        if not self._completed:
            self._add_differences(pooled)
        for subgroups in self.subgroups.values():
            subgroups.add_run(
                truth, lambda rows, part: self._contestants(_taken(answers, rows), part)
            )
        room = min(_MOST_RUNS_DRAWN, _MOST_ROWS_DRAWN // len(truth.labels))
        if not self._kept or (self.aim.positive is not None and len(self._kept) < room):
            self._kept.append(pooled)

    def figures(self, run: Run) -> dict[str, Figures]:
        """Summarise each classifier's scores, if there are any."""
        figures = {}
        for learner in self.survivors() if self._kept else ():
            name = learner.name
            figures[name] = figures_of(
                self.tally,
                self._by_run[name],
                name,
                runs=run.repeats,
                experiments=run.experiments,
                pool=run.groups is not None,
            )
            if {"posteriors", "positive"} <= self.has(learner):
                figures[name] = figures[name]._replace(curves=self._curves(name))
        return figures

    def outcome(self, run: Run, notices: Sequence[str], training: TypedTable | None) -> Outcome:
        """Summarise the tally."""
        notices, failures = [*notices, *self.warnings], self.failures
        if failures:
            run = run._replace(settings=self._drop_failures(run.settings))
        learners = sorted(self.learners, key=lambda learner: learner is not self._leader)
        for learner in self.learners:
            remarks = self.tally.summed(f"remarks of {learner.name}")
            notices += learner.notices(remarks, run.schema, run.settings, training)
        for existing in self._scores:
            notices += existing.remarks(run.positive or "")
        sizes = self.tally.summed("set sizes")
        is_apart = training is not None and not run.is_cross_validation
        outcome = Outcome(
            run=run,
            learners=learners,
            notices=tuple(dict.fromkeys(notices)),
            set_sizes={c.name: sizes[c.name] for c in learners if c.name in sizes},
            threshold=None if self.aim.positive is None else self.aim.odds / (1 + self.aim.odds),
            failures=failures,
            reliance=self._feature_use(learners[0], run.schema),
            unlabelled_training=len(training.lines) - run.rows if training and is_apart else 0,
        )
        if not self._kept:
            return outcome

        figures, truth = self.figures(run), self._kept[0][learners[0].name].truth
        names = [learner.name for learner in learners] + [s.name for s in self._scores]
        keys = {name: self._by_run[name].indicators() for name in names}
        outcome = outcome._replace(
            figures={learner.name: figures[learner.name] for learner in learners},
            baseline=baseline_of(truth, self._class_sizes),
            unlabelled=self._ranges(figures, truth),
            scores=tuple(map(self._score_figures, self._scores)),
            differences={name: means.indicators() for name, means in self._differences.items()},
            subgroups={name: tuple(by.figures(keys)) for name, by in self.subgroups.items()},
        )
        return with_findings(outcome, self._kept[0], self.unlabelled)

    def _drop_failures(self, settings: Settings) -> Settings:
        """Go on as if the classifiers that failed had not been named."""
        failed, self.learners = self.failures, self.survivors()
        settings = settings._replace(
            classifiers=tuple(c for c in settings.classifiers if c not in failed)
        )
        for name in failed:
            self._differences.pop(name, None)
        if self._leader.name in failed:  # the next one's differences come from the runs kept
            self._leader = _leader_of(self.learners, settings)
            self._differences.clear()
            for pooled in self._kept:
                self._add_differences(pooled)
        return settings

    def _contestants(self, answers: Answers, truth: Truth) -> Iterator[Contestant]:
        """Yield each classifier's and each score's answers, with the metrics that they allow."""
        for learner in self.learners:
            rows = Pooled(answers[learner.name], truth)
            yield learner.name, rows, metrics_of_a_run(self.has(learner))
        for existing in self._scores:
            if len(existing.places(truth)):
                yield existing.name, existing.pooled(truth), existing.metrics(len(self.aim.cost))

    def _add_differences(self, pooled: Mapping[str, Pooled]) -> None:
        if not {"posteriors", "positive"} <= self.has(self._leader):
            return
        leader = pooled[self._leader.name]
        for rival in self.learners:
            if rival.has_own_posteriors and rival is not self._leader:
                for key, difference in DIFFERENCES.items():
                    self._differences[rival.name].add(key, difference(leader, pooled[rival.name]))
        for existing in self._scores:
            theirs = pooled[existing.name]
            ours = Pooled(leader.answer.take(existing.places(leader.truth)), theirs.truth)
            for key in DIFFERENCES if existing.is_probability else ["auc"]:
                self._differences[existing.name].add(key, DIFFERENCES[key](ours, theirs))

    def _score_figures(self, existing: Score) -> ScoreFigures:
        return ScoreFigures(
            name=existing.name,
            column=existing.column,
            rows=existing.rows,
            is_probability=existing.is_probability,
            is_reversed=existing.is_reversed,
            indicators=self._by_run[existing.name].indicators(),
            curves=self._curves(existing.name),
        )

    def _curves(self, name: str) -> Curves | None:
        runs = [pooled[name] for pooled in self._kept]
        positive = runs[0].truth.is_positive
        has_both_sides = positive.any() and not positive.all()
        return Curves(runs, self._runs.get(name, 0)) if has_both_sides else None

    def _ranges(self, figures: Mapping[str, Figures], truth: Truth) -> Unlabelled | None:
        if not self.unlabelled:
            return None
        label = self.unlabelled[NBC].label
        assert label is not None
        found = ((name, of.indicators.get("accuracy")) for name, of in figures.items())
        accuracy = {name: estimate.pooled or 0.0 for name, estimate in found if estimate}
        return Unlabelled.of(len(label), truth.class_sizes.tolist(), accuracy)

    def _feature_use(self, learner: Learner[Any], schema: Schema) -> FeatureUse | None:
        remarks = self.tally.summed(f"remarks of {learner.leans_on or learner.name}")
        if (reliance := Reliance.of(remarks)) is None:
            return None
        ranked = reliance.ranked()[:_FEATURES_NAMED]
        most = tuple((schema.features[j].name, float(reliance.shares[j])) for j in ranked)
        return FeatureUse(reliance.features_used, len(schema.features), most)


def _leader_of(learners: Sequence[Learner[Any]], settings: Settings) -> Learner[Any]:
    return next((learner for learner in learners if learner.name == settings.leader), learners[0])


def _troubles_in(answers: Answers) -> Tally:
    tally = Tally()
    for name, answer in answers.items():
        if answer.failure:
            tally.add((f"failures of {name}", answer.failure), 1)
        for text in answer.warnings:
            tally.add((f"warnings of {name}", text), 1)
    return tally


def _taken(answers: Answers, rows: Ints) -> Answers:
    return {name: answer.take(rows) for name, answer in answers.items()}


def _aim(assumptions: Assumptions, settings: Settings, schema: Schema, class_sizes: Ints) -> Aim:
    stakes = assumptions.stakes(class_sizes[None])
    positive = positive_class(settings.positive, schema, class_sizes)
    place = None if positive is None or len(class_sizes) < 2 else schema.classes.index(positive)
    return Aim(
        cost=np.ones(len(class_sizes)) if stakes is None else np.exp(stakes.log_cost),
        positive=place,
        prevalence=None if stakes is None or stakes.prevalence is None else stakes.prevalence[0],
    )
