"""One data set under one condition: classifiers on shared folds, each judged against NBC."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._compare.conditions import Alteration, Altered, Condition, conditions_of
from pyncc2._errors import DataError, Flag
from pyncc2._evaluation.bayesian_test import Verdict, correlated_t_test
from pyncc2._evaluation.metrics import METRICS, Metric
from pyncc2._evaluation.pooled import Aim, Pooled, Truth
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import Figures
from pyncc2._evaluation.tally import Ratio, Tally
from pyncc2._induction.splits import Splits
from pyncc2._jobs.answers import Answers, Panel
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.out_of_fold import Runs
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._learners.answer import Answer
from pyncc2._learners.registry import JNCC2, NBC, NUMERICAL, learners_of
from pyncc2._learners.stack import Stack
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable

_BY_DEFAULT = tuple(name + ending for name in NUMERICAL for ending in ("", "+nn"))


class Standing(NamedTuple):
    """One classifier in one trial."""

    name: str
    figures: Figures
    seconds: float
    folds: Floats | None
    """The figure of --rank-by in each fold of each run, or None for a classifier without it."""
    versus_nbc: Verdict | None
    """On that figure. None for NBC itself too."""
    rank: float = np.nan
    """By that figure, from 1. It is known once the data sets are put together in a contest."""


class Trial(NamedTuple):
    """The classifiers' standings. In a contest, the best is first."""

    run: Run
    condition: Condition
    standings: list[Standing]
    notices: tuple[str, ...]
    failures: Mapping[str, str]
    """The message of each classifier that failed."""
    ignoring_doubts: Sequence[str]
    """The user's classifiers whose sets take no account of the gaps in doubt."""

    @property
    def features_used(self) -> float:
        """How many features NBC and NCC2 used in a mean training set."""
        return sum(self.run.used.values()) / self.run.experiments


def with_rivals(settings: Settings) -> Settings:
    """Name the rivals, if the user named none: the numerical classifiers, but not in a grid."""
    if settings.classifiers:
        return settings
    if conditions_of(settings) != [Condition()]:
        return settings._replace(classifiers=JNCC2)
    rivals = learners_of(Settings(classifiers=_BY_DEFAULT))
    if settings.has_stakes or "posteriors" in METRICS[settings.rank_by].needs:
        rivals = [learner for learner in rivals if "posteriors" in learner.gives]
    return settings._replace(classifiers=tuple(r.name for r in rivals if r.name not in JNCC2))


def trial_of(
    table: TypedTable,
    settings: Settings,
    condition: Condition,
    *,
    curves: bool = False,
    progress: Progress | None = None,
) -> Trial:
    """Cross-validate. A classifier without sets is scored as if each label were one.

    Times are processor seconds, and work that classifiers share counts for each of them.
    """
    experiments = Experiments(table, settings)
    study, metric = experiments.study, METRICS[settings.rank_by]
    learners = learners_of(study.settings)
    is_altered = condition != Condition()  # each run then has its own rows and gaps
    n_runs = settings.runs if is_altered else experiments.run("compare").distinct_runs
    panel = Panel(
        learners, study.settings, table.schema, experiments.class_sizes, completed=True, runs=n_runs
    )
    judged = [learner.name for learner in learners if metric.needs <= panel.has(learner)]
    if not judged:
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--rank-by", metric.key),
            " needs two classes. Name one to stand against the rest with ",
            Flag("--positive"),
            ".",
        )
    alteration = Alteration(study, table.schema, condition) if is_altered else None

    def work(stack: Stack) -> tuple[Tally, Splits, Answers, dict[str, Floats]]:
        tally, answers = Tally(), {}
        for learner in learners:
            start = stack.seconds()
            answer = stack.shared(learner.held_out)
            tally.add((learner.name, "seconds"), stack.seconds() - start)
            if answer.sets is None:
                assert answer.label is not None
                answer = answer._replace(
                    sets=answer.label[:, None] == np.arange(len(panel.aim.cost))
                )
            answers[learner.name] = answer
        tally.merge(panel.scored(answers, stack.truth, stack.splits.scored.experiment))
        in_folds = {name: _in_folds(metric, answers[name], stack, panel.aim) for name in judged}
        weights = np.ones(1)
        if study.dealer.groups is not None:  # the figures pool the rows, so the leads must too
            rows = np.bincount(stack.splits.scored.experiment)
            weights = rows * settings.folds / len(study.sample.labels)
        for name, values in in_folds.items():
            lead = (values - in_folds[NBC]) * (-weights if metric.lower_is_better else weights)
            tally.append((name, "lead"), Ratio(np.nan_to_num(lead), np.isfinite(lead).astype(int)))
        splits = stack.dealt if isinstance(stack, Altered) else stack.splits
        return tally, splits, answers, in_folds

    runs, batches = Runs(settings.folds), defaultdict(list)
    stack_of = None if alteration is None else alteration.stack
    for tally, splits, answers, in_folds in experiments.over_folds(work, progress, stack_of):
        panel.tally.merge(tally)
        for name, values in in_folds.items():
            batches[name].append(values)
        for whole in runs.add(splits, answers, scores=True):
            panel.add_run(whole.answers, whole.truth(study, panel.aim))
    run = experiments.run("compare")
    figures = panel.figures(run)
    if not curves:  # they hold every row's answers
        figures = {name: found._replace(curves=None) for name, found in figures.items()}
    standings = [
        Standing(
            name=name,
            figures=found,
            seconds=float(panel.tally.sums[name, "seconds"]),
            folds=np.concatenate(batches[name]) if name in judged else None,
            versus_nbc=_versus_nbc(name, panel.tally, settings, n_runs),
        )
        for name, found in figures.items()
    ]
    return Trial(
        run=run,
        condition=condition,
        standings=standings,
        notices=tuple(dict.fromkeys([*experiments.notices, *panel.warnings])),
        failures=panel.failures,
        ignoring_doubts=[c.name for c in panel.survivors() if c.ignores_doubts(settings)],
    )


def merit_of(figures: Figures, settings: Settings) -> float:
    """Return the figure of --rank-by, with the sign by which more is better, or NaN."""
    metric = METRICS[settings.rank_by]
    estimate = figures.indicators.get(metric.key)
    if estimate is None or estimate.mean is None:
        return np.nan
    return -estimate.mean if metric.lower_is_better else estimate.mean


def _in_folds(metric: Metric, answer: Answer, stack: Stack, aim: Aim) -> Floats:
    """Return a metric in each fold."""
    truth, scored = stack.truth, stack.splits.scored
    if metric.by_fold:
        ratio = metric.by_fold(Scored(answer, truth, len(aim.cost), experiment=scored.experiment))
        values: Floats = ratio.total / ratio.rows
        return values
    assert metric.by_run is not None
    spans = map(scored.span, range(stack.splits.n_experiments))
    folds = (Pooled(answer.take(span), Truth(truth[span], aim)) for span in spans)
    return np.array([metric.by_run(fold).value for fold in folds])


def _versus_nbc(name: str, tally: Tally, settings: Settings, distinct_runs: int) -> Verdict | None:
    if name == NBC or (name, "lead") not in tally:
        return None
    lead, copies = tally.moments(name, "lead"), settings.runs // distinct_runs
    lead = lead._replace(n=lead.n // copies, squares=lead.squares / copies)
    return correlated_t_test(lead, settings.folds, settings.rope / 100) if lead.n > 1 else None
