"""What the MAR assumption buys: the same folds, with each incomplete feature non-MAR in turn."""

import itertools
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Ints, blocks, set_sizes
from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.tally import Estimate, Ratio, Tally
from pyncc2._induction.credal import NonMar, credal_model
from pyncc2._induction.sets import credal_sets
from pyncc2._induction.variants import each_non_mar
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.naming import settled
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._jobs.study import assumptions_of
from pyncc2._learners.answer import Answer
from pyncc2._learners.counting import cautions, induced
from pyncc2._learners.training import Stack
from pyncc2._options.settings import Declarations, Settings
from pyncc2._table.table import Table

_TOPIC = "scenarios"


class Scenario(NamedTuple):
    """NCC2 under one set of declarations."""

    name: str
    gaps: int
    """The missing values that it takes as non-MAR."""
    indicators: dict[str, Estimate]
    lost: float | None
    """The rows, in a mean run, that have one class under MAR and several here. It is None if no
    feature with such gaps was ever used, since nothing was then put to the test."""
    used: int
    """The training sets in which a feature with such gaps was used."""


class Sensitivity(NamedTuple):
    """The scenarios. ``features`` is ranked by the conclusions lost, with the unused last."""

    run: Run
    all_mar: Scenario
    features: list[Scenario]
    all_non_mar: Scenario
    declared: Scenario | None
    notices: tuple[str, ...]


def mar_sensitivity(
    table: Table, settings: Settings, progress: Progress | None = None
) -> Sensitivity:
    """Cross-validate every scenario from one set of cuts and counts for each fold.

    Automatic caution is chosen with everything MAR and then held, so that the declarations are
    all that differs. A gap that is taken as a value is no gap here.
    """
    experiments = Experiments(table, settings._replace(declarations=None))
    settings = settled(settings, table.schema, experiments.class_sizes)
    gaps = np.where(experiments.study.assumptions.gap_valued, 0, experiments.gaps)
    incomplete = np.flatnonzero(gaps)
    none, every = np.zeros(len(gaps), bool), gaps > 0
    joint = {"everything MAR": NonMar(none, none), "all non-MAR": NonMar(every, every)}
    declarations = settings.declarations or Declarations()
    if declarations.training or declarations.testing:
        joint["as declared"] = assumptions_of(settings, table.schema).non_mar
    doubted = np.array([training | testing for training, testing in joint.values()]) & (gaps > 0)

    def work(stack: Stack) -> Tally:
        (_, counts, rows), caution = stack.shared(induced), stack.shared(cautions)
        stakes = stack.stakes()
        sets = [
            credal_sets(credal_model(counts, caution, own, stakes), rows) for own in joint.values()
        ]
        alone = each_non_mar(counts, caution, stakes, rows, incomplete)
        tally = _scored(np.concatenate([sets, alone]), stack.truth, rows.experiment)
        used = np.hstack([counts.used @ doubted.T, counts.used[:, incomplete]])
        tally.add((_TOPIC, "used"), used.sum(axis=0))
        return tally

    tally = Tally()
    for batch in experiments.over_folds(work, progress):
        tally.merge(batch)
    run = experiments.run("mar-sensitivity")._replace(settings=settings)
    names = [*joint, *itertools.compress(table.schema.names, gaps)]
    scenarios = _scenarios(tally, names, np.append(doubted @ gaps, gaps[incomplete]), run.repeats)
    all_mar, all_non_mar, *declared = scenarios[: len(joint)]
    return Sensitivity(
        run=run,
        all_mar=all_mar,
        features=sorted(scenarios[len(joint) :], key=lambda own: (not own.used, -(own.lost or 0))),
        all_non_mar=all_non_mar,
        declared=declared[0] if declared else None,
        notices=(*experiments.notices, *declarations.notices),
    )


def _scored(sets: Bools, truth: Ints, experiment: Ints) -> Tally:
    """Score sets by scenario, row and class. The tally has a column for each scenario."""
    n_experiments, n_classes = int(experiment[-1]) + 1, sets.shape[2]
    metrics = {key: m.by_fold for key, m in METRICS.items() if m.by_fold and m.needs <= {"sets"}}
    was_single = set_sizes(sets[0]) == 1
    ratios, lost = [], []
    for part in blocks(len(sets), len(truth)):
        n_scenarios = len(sets[part])
        rows = Scored(
            Answer(sets=sets[part].reshape(-1, n_classes)),
            np.tile(truth, n_scenarios),
            n_classes,
            experiment=(np.arange(n_scenarios)[:, None] * n_experiments + experiment).ravel(),
        )
        ratios.append([by_fold(rows) for by_fold in metrics.values()])
        lost.append((was_single & ~rows.single.reshape(n_scenarios, -1)).sum(axis=1))

    tally = Tally()
    tally.add((_TOPIC, "lost"), np.concatenate(lost))
    for key, parts in zip(metrics, zip(*ratios, strict=True), strict=True):
        columns = (np.concatenate(own).reshape(len(sets), -1).T for own in zip(*parts, strict=True))
        tally.append((_TOPIC, key), Ratio(*columns))
    return tally


def _scenarios(tally: Tally, names: list[str], gaps: Ints, runs: int) -> list[Scenario]:
    estimates = {key: tally.by_class(_TOPIC, key) for key in METRICS if (_TOPIC, key) in tally}
    lost, used = tally.sums[_TOPIC, "lost"] / runs, tally.sums[_TOPIC, "used"]
    return [
        Scenario(
            name=name,
            gaps=int(gaps[i]),
            indicators={key: own[i] for key, own in estimates.items()},
            lost=None if gaps[i] and not used[i] else float(lost[i]),
            used=int(used[i]),
        )
        for i, name in enumerate(names)
    ]
