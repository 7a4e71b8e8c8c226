"""A study's figures for other programs: the tidy CSV, and the JSON."""

from typing import Any

from pyncc2._commands.compare.conditions import Condition
from pyncc2._commands.compare.ranking import AcrossDataSets, ComparisonResult
from pyncc2._commands.compare.trials import Standing, Trial
from pyncc2._data.formats.csv_writer import report_csv
from pyncc2._reports import json_output
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._version import __version__

_FIRST = ("accuracy", "u65", "determinacy", "accuracy_rejection_area")
_VERDICTS = ("p_worse", "p_equal", "p_better")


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


def _line(trial: Trial, standing: Standing, later: list[str]) -> dict[str, Any]:
    def parts(keys: list[str] | tuple[str, ...], **endings: str) -> dict[str, float | None]:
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
