"""A whole comparison: the classifiers ranked across data sets, and its CSV and JSON records."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._commands.compare.conditions import Condition
from pyncc2._commands.compare.trials import Standing, Trial, merit_of
from pyncc2._data.formats.csv_writer import report_csv
from pyncc2._options.settings import Settings
from pyncc2._reports import json_output
from pyncc2._validation.statistics.classifier_tests import (
    Friedman,
    Verdict,
    friedman,
    ranks_of,
    signed_rank_tests,
)
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._version import __version__

_FIRST = ("accuracy", "u65", "determinacy", "accuracy_rejection_area")  # in the CSV file
_VERDICTS = ("p_worse", "p_equal", "p_better")


class MeanStanding(NamedTuple):
    """One classifier's means over the data sets."""

    name: str
    rank: float
    indicators: dict[str, Estimate]
    seconds: float


class AcrossDataSets(NamedTuple):
    """One condition on all the data sets. The tests need two data sets and two classifiers."""

    condition: Condition
    standings: list[MeanStanding]
    """Best first."""
    repeats: Mapping[str, str]
    """For each classifier that is not ranked or tested by itself, the one that it repeats."""
    data_sets: Mapping[str, int]
    """For each figure that rests on some of the rows only, how many data sets its means are of."""
    tested: dict[str, float] = {}  # noqa: RUF012  Never changed.
    """The mean ranks among those classifiers that have the figure on every data set."""
    friedman: Friedman | None = None
    pairs: dict[tuple[str, str], Verdict] = {}  # noqa: RUF012
    """How the first of each pair fares against the second."""


class ComparisonResult(NamedTuple):
    """The finished data sets, each with a trial for each condition."""

    data_sets: Sequence[Sequence[Trial]]
    across: Sequence[AcrossDataSets]
    failures: Sequence[str]
    """Why data sets are absent."""
    ignoring_doubts: Sequence[str]
    """The user's classifiers whose sets ignore the gaps in doubt, on any data set."""

    @property
    def trials(self) -> list[Trial]:
        """All the trials, by data set and then by condition."""
        return [*itertools.chain.from_iterable(self.data_sets)]

    @property
    def failed_classifiers(self) -> list[str]:
        """What went wrong in the user's own classifiers, once for each data set."""
        found = {
            (t.run.schema.origin.path, name): message
            for t in self.trials
            for name, message in t.failures.items()
        }
        return [f"{path}: {message}" for (path, _), message in found.items()]

    @property
    def settings(self) -> Settings:
        """The options, which all the trials share but for their declarations."""
        return self.data_sets[0][0].run.settings


def comparison_of(
    by_place: Mapping[int, Sequence[Trial]], failures: Sequence[str] = (), *, tests: bool = True
) -> ComparisonResult:
    """Rank the classifiers, and sum up each condition over the data sets."""
    by_condition, across = [], []
    for trials in zip(*(by_place[place] for place in sorted(by_place)), strict=True):
        by_name = _by_name(trials)
        repeats = _repeats(by_name)
        by_condition.append([_ranked(trial, repeats) for trial in trials])
        across.append(_across(trials, by_name, repeats, tests))
    ignoring = (name for trials in by_condition for t in trials for name in t.ignoring_doubts)
    return ComparisonResult(
        [*zip(*by_condition, strict=True)], across, failures, [*dict.fromkeys(ignoring)]
    )


def as_csv(comparison: ComparisonResult) -> str:
    """Return one line for each data set, condition and classifier. Shares are from 0 to 1."""
    trials = comparison.trials
    found = {key for t in trials for standing in t.standings for key in standing.figures.indicators}
    later = [key for key in METRICS if key in found and key not in _FIRST]
    later.sort(key=lambda key: not METRICS[key].is_compared)
    lines = [_line(trial, standing, later) for trial in trials for standing in trial.standings]
    header = [
        name
        for name in lines[0]
        if any(line[name] is not None for line in lines) or not name.endswith(("_low", "_high"))
    ]
    return report_csv([header, *([_cell(line[name]) for name in header] for line in lines)])


def as_json(comparison: ComparisonResult) -> json_output.Json:
    """Return the JSON object."""
    return {
        "version": __version__,
        "command": "compare",
        "rope": comparison.settings.rope / 100,
        "rank_by": comparison.settings.rank_by,
        "data_sets": [
            _trial(trial, across)
            for trials in comparison.data_sets
            for trial, across in zip(trials, comparison.across, strict=True)
        ],
        "overall": [
            {
                "name": standing.name,
                "mean_rank": standing.rank,
                "repeats": across.repeats.get(standing.name),
                **{key: estimate.mean for key, estimate in standing.indicators.items()},
                "averaged_over": dict(across.data_sets),
                "seconds": standing.seconds,
                **_condition(across.condition),
            }
            for across in comparison.across
            for standing in across.standings
        ],
        "tests": [_tests(across) for across in comparison.across if across.friedman],
        "failures": comparison.failures,
    }


def _by_name(trials: Sequence[Trial]) -> dict[str, list[Standing]]:
    """Return each classifier's standings. One that failed on any data set is left out."""
    found = defaultdict(list)
    for standing in itertools.chain.from_iterable(trial.standings for trial in trials):
        found[standing.name].append(standing)
    return {name: standings for name, standings in found.items() if len(standings) == len(trials)}


def _repeats(by_name: Mapping[str, Sequence[Standing]]) -> dict[str, str]:
    """Map each classifier that repeats an earlier one's figure in every fold to that one.

    Ranks and tests take the classifiers to be distinct, so a copy would count one result
    twice. A hybrid repeats its base's u65 in this way.
    """
    first: dict[bytes, str] = {}
    repeats = {}
    for name, standings in by_name.items():
        folds = [standing.folds for standing in standings if standing.folds is not None]
        if len(folds) == len(standings) and np.isfinite(values := np.concatenate(folds)).any():
            key = np.nan_to_num(values.round(12), nan=-1).tobytes()
            if (original := first.setdefault(key, name)) != name:
                repeats[name] = original
    return repeats


def _ranked(trial: Trial, repeats: Mapping[str, str]) -> Trial:
    """Put the best first. Ties share their mean rank, and a repeat takes its original's."""
    distinct = [standing for standing in trial.standings if standing.name not in repeats]
    merits = np.array([merit_of(standing.figures, trial.run.settings) for standing in distinct])
    ranks = dict(zip((s.name for s in distinct), ranks_of(merits).tolist(), strict=True))
    standings = [s._replace(rank=ranks[repeats.get(s.name, s.name)]) for s in trial.standings]
    return trial._replace(standings=sorted(standings, key=lambda standing: standing.rank))


def _across(
    trials: Sequence[Trial],
    by_name: Mapping[str, Sequence[Standing]],
    repeats: Mapping[str, str],
    tests: bool,
) -> AcrossDataSets:
    settings = trials[0].run.settings
    names = [name for name in by_name if name not in repeats]
    merits = np.array([[merit_of(s.figures, settings) for s in by_name[name]] for name in names]).T
    mean_ranks = dict(zip(names, ranks_of(merits).mean(axis=0).tolist(), strict=True))
    shared = _shared_data_sets(by_name.values())
    overall = [
        MeanStanding(
            name,
            mean_ranks[repeats.get(name, name)],
            _means(standings, shared),
            float(np.mean([standing.seconds for standing in standings])),
        )
        for name, standings in by_name.items()
    ]
    across = AcrossDataSets(
        condition=trials[0].condition,
        standings=sorted(overall, key=lambda standing: standing.rank),
        repeats=repeats,
        data_sets={key: len(places) for key, places in shared.items()},
    )
    best_first = map(names.index, sorted(names, key=mean_ranks.__getitem__))
    complete = [place for place in best_first if np.isfinite(merits[:, place]).all()]
    if not tests or len(trials) < 2 or len(complete) < 2:
        return across
    ranks, pairs = ranks_of(merits[:, complete]), list(itertools.combinations(complete, 2))
    leads = np.array([merits[:, first] - merits[:, second] for first, second in pairs])
    verdicts = signed_rank_tests(leads, settings.rope / 100, settings.seed)
    return across._replace(
        tested={
            names[c]: rank for c, rank in zip(complete, ranks.mean(axis=0).tolist(), strict=True)
        },
        friedman=friedman(ranks),
        pairs={(names[a], names[b]): found for (a, b), found in zip(pairs, verdicts, strict=True)},
    )


def _defined(standings: Sequence[Standing], key: str) -> set[int]:
    """Return the data sets on which one classifier has a figure."""
    found = (standing.figures.indicators.get(key) for standing in standings)
    return {place for place, estimate in enumerate(found) if estimate and estimate.mean is not None}


def _shared_data_sets(classifiers: Collection[Sequence[Standing]]) -> dict[str, set[int]]:
    """Return, for each figure of some rows only, the data sets on which all classifiers have it.

    Means over different data sets can't be compared. A classifier that never has it plays no part.
    """
    shared = {}
    for key in (key for key, metric in METRICS.items() if metric.of_a_subset):
        if defined := [places for each in classifiers if (places := _defined(each, key))]:
            shared[key] = set.intersection(*defined)
    return shared


def _means(standings: Sequence[Standing], shared: Mapping[str, set[int]]) -> dict[str, Estimate]:
    """Average one classifier's figures over all the data sets, or over the ``shared`` ones."""
    means, every = {}, set(range(len(standings)))
    for key, metric in METRICS.items():
        defined = _defined(standings, key)
        if metric.of_a_subset and all(key in s.figures.indicators for s in standings):
            places = defined & shared.get(key, set())
        elif defined == every:
            places = every
        else:
            continue
        found = [standings[place].figures.indicators[key] for place in sorted(places)]
        mean = float(np.mean([estimate.mean or 0 for estimate in found])) if found else None
        means[key] = Estimate(mean, None, sum(estimate.rows for estimate in found))
    return means


def _line(trial: Trial, standing: Standing, later: list[str]) -> dict[str, Any]:
    def parts(keys: Sequence[str], **endings: str) -> dict[str, float | None]:
        return {
            key + ending: getattr(standing.figures.indicators.get(key), part, None)
            for key in keys
            for part, ending in endings.items()
        }

    folds = trial.run.settings.folds
    return {
        "data": trial.run.schema.origin.path,
        "classifier": standing.name,
        "rank": standing.rank,
        **parts(_FIRST, mean=""),
        "seconds": standing.seconds,
        **dict(zip(_VERDICTS, standing.versus_nbc or [None] * 3, strict=True)),
        **parts(later, mean=""),
        **_condition(trial.condition),
        "training_rows": trial.condition.train_size or trial.run.rows * (folds - 1) / folds,
        "nbc_features_used": trial.features_used,
        **parts([*_FIRST, *later], low="_low", high="_high"),
    }


def _cell(value: str | float | None) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _condition(condition: Condition) -> json_output.Json:
    size, training, testing, gamma = condition
    return {
        "train_size": size,
        "blank_training": training and str(training),
        "blank_testing": testing and str(testing),
        "blank_gamma": gamma,
    }


def _trial(trial: Trial, across: AcrossDataSets) -> json_output.Json:
    classifiers = [
        {
            "name": standing.name,
            "rank": standing.rank,
            "repeats": across.repeats.get(standing.name),
            "ignores_declarations": standing.name in trial.ignoring_doubts,
            "indicators": json_output.of_estimates(standing.figures.indicators),
            "folds": json_output.of_numbers(standing.folds),
            "seconds": standing.seconds,
            "versus_nbc": standing.versus_nbc and standing.versus_nbc._asdict(),
        }
        for standing in trial.standings
    ]
    return json_output.of_run(trial.run, trial.notices) | {
        **_condition(trial.condition),
        "classifiers": classifiers,
        "failures": trial.failures,
    }


def _tests(across: AcrossDataSets) -> json_output.Json:
    assert across.friedman is not None
    return _condition(across.condition) | {
        "mean_ranks": across.tested,
        "friedman": across.friedman._asdict(),
        "signed_rank": [
            {"first": first, "second": second, **verdict._asdict()}
            for (first, second), verdict in across.pairs.items()
        ],
    }
