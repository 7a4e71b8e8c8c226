"""Cross-validation on the same folds, with the gaps put in doubt to a growing degree."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Sample, blocks, is_missing, set_sizes
from pyncc2._commands.mar_sensitivity.predictors import Predictor, best_predictors
from pyncc2._commands.mar_sensitivity.scenarios import (
    CredalSets,
    Scenarios,
    holding_labels,
    holding_sets,
)
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import Flag, OptionError
from pyncc2._learning.batched.credal_tables import NonMar
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import fold_counts
from pyncc2._learning.classifiers.registry import NBC, NCC2, learners_of
from pyncc2._learning.classifiers.training import FoldStack
from pyncc2._learning.preparation import assumptions_of, training_groups, with_names_resolved
from pyncc2._learning.run_info import RunInfo
from pyncc2._options.settings import Settings
from pyncc2._parallel import Progress
from pyncc2._validation.cross_validation import FoldRunner
from pyncc2._validation.result import Unlabelled
from pyncc2._validation.statistics.estimates import Estimate, fold_mean, ratios_of
from pyncc2._validation.statistics.scored import DecisionProblem, Ratio, ScoredAnswers, Truth

_GAMMAS = (1, 1.25, 1.5, 2, 3, 4, 6, 10, math.inf)
_USUAL_GAMMA = 2.0  # the findings speak of this one, if --gamma is not given


class Scenario(NamedTuple):
    """NCC2 with some gaps in doubt, at the run's gamma."""

    name: str
    gaps: int
    """The missing values that it takes as non-MAR."""
    indicators: dict[str, Estimate]
    lost: float | None
    """The rows, in a mean run, that have one class under MAR and several here. It is None if no
    feature with such gaps was ever used, since nothing was then put to the test."""
    used: int
    """The training sets in which a feature with such gaps was used."""


class Holding(NamedTuple):
    """At each gamma, the share of all answers that ``hold``, and the share of those ``right``.

    Both are None throughout if none of the gaps in doubt could be weighed.
    """

    hold: tuple[float | None, ...]
    right: tuple[float | None, ...]


class Holdings(NamedTuple):
    """One classifier's answers against gamma. The feature that matters most comes first."""

    features: Mapping[str, Holding]
    together: Holding
    declared: Holding | None


class SensitivityResult(NamedTuple):
    """The findings. ``features`` is ranked by NCC2's conclusions lost, with the unused last."""

    run: RunInfo
    gammas: tuple[float, ...]
    focus: int
    """The place of the gamma that the findings speak of: the run's, if it has one."""
    classifiers: Mapping[str, Holdings]
    """The leader comes first."""
    predictors: Mapping[str, Predictor | None]
    """For each incomplete feature, and for the class if some rows lack it."""
    unlabelled: Unlabelled | None
    all_mar: Scenario
    features: list[Scenario]
    all_non_mar: Scenario
    declared: Scenario | None
    notices: tuple[str, ...]

    @property
    def doubting_all(self) -> RunInfo:
        """The run without its declarations, since every feature's gaps are put in doubt."""
        return self.run._replace(settings=self.run.settings._replace(declarations=None))


class _Batch(NamedTuple):
    """What some folds found."""

    ratios: Mapping[str, Ratio]
    """NCC2's figures, by fold and scenario."""
    lost: Ints
    """By scenario, the rows that lose NCC2's single class."""
    used: Ints
    """By scenario, the training sets in which NCC2 used a feature that is in doubt."""
    holding: Mapping[str, tuple[Ints, Bools]]
    """By classifier, the answers that hold and are right, and the scenarios that bear on it."""


def mar_sensitivity(
    table: TypedTable, settings: Settings, progress: Progress | None = None
) -> SensitivityResult:
    """Cross-validate every scenario on the same folds.

    Automatic caution is chosen with everything MAR and then held, so that the doubts are all that
    differs. A gap that is taken as a value is no gap here.
    """
    runner = FoldRunner(table, settings._replace(declarations=None, gamma=None))
    settings = runner.settings._replace(declarations=settings.declarations, gamma=settings.gamma)
    settings = with_names_resolved(settings, table.schema, runner.class_sizes)
    learners = _subjects(settings)
    gaps = np.where(runner.task.assumptions.gap_valued, 0, runner.gaps)
    none, every = np.zeros(len(gaps), bool), gaps > 0
    joint = {"everything MAR": NonMar(none, none), "all non-MAR": NonMar(every, every)}
    if (declared := assumptions_of(settings, table.schema)).declares:
        joint["as declared"] = declared.non_mar
    scenarios = Scenarios(list(joint.values()), np.flatnonzero(gaps))
    focus = settings.gamma or _USUAL_GAMMA
    gammas = tuple(sorted({*map(float, _GAMMAS), focus}))

    def work(stack: FoldStack) -> _Batch:
        sets, (_, counts, rows) = CredalSets(stack, scenarios), stack.shared(fold_counts)
        ratios, lost = _scored(sets.at(settings.gamma), stack.truth, rows.experiment)
        holding = {}
        for learner in learners:
            if learner.name == NCC2:
                held, is_used = holding_sets(sets, stack, scenarios, gammas)
            else:
                held, is_used = holding_labels(learner, stack, scenarios, gammas)
            holding[learner.name] = held, scenarios.reach(is_used)
        return _Batch(ratios, lost, scenarios.reach(counts.used).sum(axis=0), holding)

    batches = [batch for _, batch in runner.over_folds(work, progress)]
    run = runner.run("mar-sensitivity")._replace(settings=settings)
    incomplete = list(itertools.compress(table.schema.names, gaps))
    n_gaps = [gaps[training | testing].sum() for training, testing in joint.values()]
    lines = _lines(batches, [*joint, *incomplete], [*n_gaps, *gaps[every]], run)
    all_mar, all_non_mar, *as_declared = lines[: len(joint)]
    holdings, accuracy = {}, {}
    for name in batches[0].holding:
        held = np.sum([batch.holding[name][0] for batch in batches], axis=0)
        is_used = np.any([batch.holding[name][1] for batch in batches], axis=0)
        holdings[name] = _holdings(held, is_used, incomplete, run, gammas.index(focus))
        if name != NCC2:
            accuracy[name] = int(held[1, 0, 0]) / run.rows / run.repeats
    unlabelled = len(table.labels) - run.rows
    return SensitivityResult(
        run=run,
        gammas=gammas,
        focus=gammas.index(focus),
        classifiers=holdings,
        predictors=_predictors(table, runner.task.sample, scenarios.incomplete),
        unlabelled=Unlabelled.of(unlabelled, run.class_sizes, accuracy) if unlabelled else None,
        all_mar=all_mar,
        features=sorted(lines[len(joint) :], key=lambda line: (not line.used, -(line.lost or 0))),
        all_non_mar=all_non_mar,
        declared=as_declared[0] if as_declared else None,
        notices=(*runner.notices, *settings.declared.notices),
    )


def _subjects(settings: Settings) -> list[Learner[Any]]:
    """Return the classifiers that are named, or else NBC."""
    by_name = {learner.name: learner for learner in learners_of(settings)}
    for name in settings.classifiers:
        if name != NCC2 and not by_name[name].has_own_posteriors:
            raise OptionError(
                Flag("--classifier", name),
                " gives no probabilities of its own, so gamma can't be varied for it. Choose "
                "nbc, ncc2, evidence or another classifier with probabilities.",
            )
        if settings.gap_as_value and "gap_as_value" not in by_name[name].follows:
            raise OptionError(
                Flag("--classifier", name),
                " ignores ",
                Flag("--gap-as-value"),
                ", so it would take those gaps as MAR without a test. Leave one of the two out.",
            )
    return [by_name[name] for name in settings.classifiers or (NBC,)]


def _scored(sets: Bools, truth: Ints, fold: Ints) -> tuple[dict[str, Ratio], Ints]:
    """Score sets, given by scenario, row and class. Return ``ratios`` and ``lost`` of a batch.

    Many scenarios are scored in one call, as if each had folds of its own.
    """
    n_folds, n_classes = int(fold[-1]) + 1, sets.shape[2]
    problem, was_single = DecisionProblem(cost=np.ones(n_classes)), set_sizes(sets[0]) == 1
    parts, lost = [], []
    for part in blocks(len(sets), len(truth)):
        n_scenarios = len(sets[part])
        folds = (np.arange(n_scenarios)[:, None] * n_folds + fold).ravel()
        answer = Answer(sets=sets[part].reshape(-1, n_classes))
        rows = ScoredAnswers(answer, Truth(np.tile(truth, n_scenarios), problem, folds))
        parts.append(ratios_of(rows, {"sets"}))
        lost.append((was_single & ~rows.single.reshape(n_scenarios, -1)).sum(axis=1))
    ratios = {}
    for key in parts[0]:
        fields = Ratio.joined(part[key] for part in parts)
        ratios[key] = Ratio(*(field.reshape(len(sets), n_folds).T for field in fields))
    return ratios, np.concatenate(lost)


def _lines(
    batches: Sequence[_Batch], names: list[str], gaps: Sequence[int], run: RunInfo
) -> list[Scenario]:
    estimates = {}
    for key in batches[0].ratios:
        scenarios = Ratio.joined(batch.ratios[key] for batch in batches).columns()
        estimates[key] = [fold_mean(ratio, pool=run.groups is not None) for ratio in scenarios]
    lost = np.sum([batch.lost for batch in batches], axis=0) / run.repeats
    used = np.sum([batch.used for batch in batches], axis=0)
    return [
        Scenario(
            name=name,
            gaps=int(gaps[i]),
            indicators={key: by_scenario[i] for key, by_scenario in estimates.items()},
            lost=None if gaps[i] and not used[i] else float(lost[i]),
            used=int(used[i]),
        )
        for i, name in enumerate(names)
    ]


def _holdings(counts: Ints, used: Bools, features: list[str], run: RunInfo, focus: int) -> Holdings:
    """Turn one classifier's counts, over all rows and runs, into shares."""
    held, right = counts.swapaxes(1, 2).tolist()
    answers, found = run.rows * run.repeats, []
    for is_used, holding, correct in zip(used.tolist(), held, right, strict=True):
        hold = tuple(count / answers if is_used or not features else None for count in holding)
        pairs = zip(hold, correct, holding, strict=True)
        found.append(Holding(hold, tuple(a / b if share else None for share, a, b in pairs)))
    first = len(found) - len(features)
    order = sorted(
        range(first, len(found)), key=lambda i: (not used[i], held[i][focus], held[i][-1])
    )
    return Holdings(
        features={features[i - first]: found[i] for i in order},
        together=found[1],
        declared=found[2] if first > 2 else None,
    )


def _predictors(table: TypedTable, sample: Sample, incomplete: Ints) -> dict[str, Predictor | None]:
    """Find what predicts each feature's gaps in the rows with a class, and the class's in all."""
    names, found = table.schema.names, {}
    if len(incomplete):
        gaps = np.column_stack([is_missing(sample.columns[j]) for j in incomplete])
        best = best_predictors(gaps, sample, names, training_groups(table))
        found = dict(zip((names[j] for j in incomplete), best, strict=True))
    if (unlabelled := table.labels == MISSING).any():
        every_row = sample._replace(columns=tuple(column.values for column in table.features))
        groups = None if table.groups is None else table.groups.values - MISSING
        (found[table.schema.target.name],) = best_predictors(
            unlabelled[:, None], every_row, names, groups
        )
    return found
