"""Several classifiers on shared folds, each judged against NBC."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._evaluation.bayesian_test import Verdict, correlated_t_test
from pyncc2._evaluation.indicators import Estimate, Tally
from pyncc2._induction import naive_bayes
from pyncc2._induction.credal import credal_model
from pyncc2._induction.sets import credal_sets
from pyncc2._induction.splits import Splits
from pyncc2._jobs.answers import Answers, observe_models
from pyncc2._jobs.cross_validation import Experiments
from pyncc2._jobs.results import Run
from pyncc2._jobs.settings import Progress, Settings
from pyncc2._models import decision
from pyncc2._table.table import Table


class Standing(NamedTuple):
    """One classifier on one data set."""

    name: str
    rank: float
    """By accuracy, from 1. Tied classifiers share their mean rank."""
    indicators: dict[str, Estimate]
    seconds: float
    versus_nbc: Verdict | None
    """On accuracy. None for NBC itself."""
    curve: Floats | None


class Comparison(NamedTuple):
    """One data set's classifiers, best first."""

    run: Run
    standings: list[Standing]
    notices: tuple[str, ...]


class Overall(NamedTuple):
    """One classifier's means over several data sets."""

    name: str
    rank: float
    means: dict[str, float]
    seconds: float


class Contest(NamedTuple):
    """The comparisons of all the data sets, and the messages of those that failed."""

    comparisons: list[Comparison]
    failures: list[str]
    rope: float

    def overall(self) -> list[Overall]:
        """Return each classifier's means and mean rank, best first."""
        own: dict[str, list[Standing]] = {}
        for comparison in self.comparisons:
            for standing in comparison.standings:
                own.setdefault(standing.name, []).append(standing)
        return sorted((_means(standings) for standings in own.values()), key=lambda o: o.rank)


def compare(
    table: Table, settings: Settings, rope: float, progress: Progress | None = None
) -> Comparison:
    """Cross-validate NBC, NCC2 and the numerical classifiers of the settings.

    NCC2's accuracy is that of the member of its set that NBC ranks highest. Times are processor
    seconds, and both NBC's and NCC2's include learning the cuts and counts.
    """
    import scipy.special  # noqa: F401  Loaded now, so that no classifier is timed loading it.

    experiments = Experiments(table, settings)

    def work(splits: Splits) -> Tally:
        start = time.thread_time()
        _, counts, caution, rows = experiments.learn(splits)
        learnt = time.thread_time()
        scores = naive_bayes.log_scores(counts, rows)
        nbc = decision.best_class(scores)
        nbc_done = time.thread_time()
        sets = credal_sets(credal_model(counts, caution, experiments.non_mar), rows)
        scorer = experiments.scorer(splits)
        scorer.tally.add(("ncc2", "seconds"), learnt - start + time.thread_time() - nbc_done)
        scorer.tally.add(("nbc", "seconds"), nbc_done - start)

        observe_models(scorer.tally, counts, caution)
        scorer.labels("nbc", nbc)
        scorer.sets("nbc", nbc[:, None] == np.arange(scores.shape[1]))
        scorer.rejection("nbc", nbc, decision.log_ambiguity(scores))
        scorer.labels("ncc2", Answers(scores, nbc, sets).best_of_set())
        scorer.sets("ncc2", sets)
        experiments.score_numerical(scorer, splits)
        return scorer.tally

    run = experiments.run("compare", work, progress)
    tally, estimates = run.tally, run.tally.estimates()
    accuracy = {name: tally.ratio(name, "accuracy").values() for name in estimates}
    means = np.round([values.mean() for values in accuracy.values()], 12)
    standings = []
    for mean, name in zip(means, estimates, strict=True):
        verdict = correlated_t_test(accuracy[name] - accuracy["nbc"], settings.folds, rope)
        curve = tally.sums.get((name, "curve"))
        standings.append(
            Standing(
                name,
                float((means > mean).sum() + ((means == mean).sum() + 1) / 2),
                estimates[name],
                float(tally.sums[name, "seconds"]),
                None if name == "nbc" else verdict,
                None if curve is None else curve / run.experiments,
            )
        )
    standings.sort(key=lambda standing: standing.rank)
    return Comparison(run, standings, tuple(experiments.notices))


def _means(standings: Sequence[Standing]) -> Overall:
    names = ("accuracy", "u65", "determinacy", "accuracy_rejection_area")
    means = {
        name: float(np.mean([standing.indicators[name].mean or 0 for standing in standings]))
        for name in names
        if name in standings[0].indicators
    }
    rank = float(np.mean([standing.rank for standing in standings]))
    seconds = float(np.mean([standing.seconds for standing in standings]))
    return Overall(standings[0].name, rank, means, seconds)
