"""What the MAR assumption buys: the same folds, with each incomplete feature non-MAR in turn."""

from typing import NamedTuple

import numpy as np

from pyncc2._evaluation.indicators import Estimate, Tally
from pyncc2._induction.credal import NonMar, credal_model
from pyncc2._induction.sets import credal_sets
from pyncc2._induction.splits import Splits
from pyncc2._io.nonmar import Declarations
from pyncc2._jobs.answers import observe_models
from pyncc2._jobs.cross_validation import Experiments
from pyncc2._jobs.results import Run
from pyncc2._jobs.settings import Progress, Settings, non_mar_masks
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
        scenarios.append(non_mar_masks(declarations, table.schema))
        titles.append("as declared")

    def work(splits: Splits) -> Tally:
        _, counts, caution, rows = experiments.learn(splits)
        scorer = experiments.scorer(splits)
        observe_models(scorer.tally, counts, caution)
        singles = [
            scorer.sets(str(place), credal_sets(credal_model(counts, caution, non_mar), rows))
            for place, non_mar in enumerate(scenarios)
        ]
        scorer.tally.add(("scenarios", "lost"), (singles[0] & ~np.array(singles)).sum(axis=1))
        return scorer.tally

    run = experiments.run("mar-sensitivity", work, progress)._replace(settings=settings)
    estimates, lost = run.tally.estimates(), run.tally.sums["scenarios", "lost"] / run.repeats
    all_mar, all_non_mar, *others = (
        Scenario(title, int(gaps[training | testing].sum()), estimates[str(i)], float(lost[i]))
        for i, (title, (training, testing)) in enumerate(zip(titles, scenarios, strict=True))
    )
    declared = others.pop() if is_declared else None
    others.sort(key=lambda scenario: -scenario.lost)
    notices = (*experiments.notices, *declarations.notices)
    return Sensitivity(run, all_mar, others, all_non_mar, declared, notices)
