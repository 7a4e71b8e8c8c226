"""What the MAR assumption buys: the same folds, with each incomplete feature non-MAR in turn."""

from typing import NamedTuple

import numpy as np

from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import figures_of, score
from pyncc2._evaluation.tally import Estimate, Tally
from pyncc2._induction.credal import NonMar, credal_model
from pyncc2._induction.sets import credal_sets
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._jobs.study import assumptions_of
from pyncc2._learners.counting import cautions, induced
from pyncc2._learners.protocol import Answer
from pyncc2._learners.training import Stack
from pyncc2._options.settings import Declarations, Settings
from pyncc2._table.table import Table


class Scenario(NamedTuple):
    """NCC2 under one set of declarations."""

    name: str
    gaps: int
    """The missing values that it takes as non-MAR."""
    indicators: dict[str, Estimate]
    lost: float
    """The rows, in a mean run, that have one class under MAR and several here."""


class Sensitivity(NamedTuple):
    """The scenarios. ``features`` is ranked by the conclusions lost."""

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
    all that differs.
    """
    experiments = Experiments(table, settings._replace(declarations=None))
    names, gaps = table.schema.names, np.array(experiments.gaps, np.intp)
    incomplete = np.flatnonzero(gaps).tolist()
    masks = [gaps < 0, gaps > 0, *(np.arange(len(gaps)) == j for j in incomplete)]
    scenarios = [NonMar(mask, mask) for mask in masks]
    titles = ["everything MAR", "all non-MAR", *(names[j] for j in incomplete)]
    declarations = settings.declarations or Declarations()
    if is_declared := bool(declarations.training or declarations.testing):
        scenarios.append(assumptions_of(settings, table.schema).non_mar)
        titles.append("as declared")

    def work(stack: Stack) -> Tally:
        (_, counts, rows), caution = stack.shared(induced), stack.shared(cautions)
        tally, singles = Tally(), []
        for place, non_mar in enumerate(scenarios):
            answer = Answer(sets=credal_sets(credal_model(counts, caution, non_mar), rows))
            n_classes = len(table.schema.classes)
            scored = Scored(answer, stack.truth, n_classes, experiment=rows.experiment)
            score(tally, str(place), scored, {"sets"})
            singles.append(scored.single)
        tally.add(("scenarios", "lost"), (singles[0] & ~np.array(singles)).sum(axis=1))
        return tally

    tally = Tally()
    for batch in experiments.over_folds(work, progress):
        tally.merge(batch)
    run = experiments.run("mar-sensitivity")._replace(settings=settings)
    estimates = [
        figures_of(tally, str(place), run.repeats, run.experiments).indicators
        for place in range(len(scenarios))
    ]
    lost = tally.sums["scenarios", "lost"] / run.repeats
    all_mar, all_non_mar, *others = (
        Scenario(title, int(gaps[training | testing].sum()), estimates[i], float(lost[i]))
        for i, (title, (training, testing)) in enumerate(zip(titles, scenarios, strict=True))
    )
    declared = others.pop() if is_declared else None
    others.sort(key=lambda scenario: -scenario.lost)
    notices = (*experiments.notices, *declarations.notices)
    return Sensitivity(run, all_mar, others, all_non_mar, declared, notices)
