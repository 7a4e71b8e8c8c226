"""A result's indicators and predictions as tables, for the console and the page."""

import itertools
from collections.abc import Iterable

from pyncc2._jobs.results import Predictions, Result
from pyncc2._reports import preamble
from pyncc2._reports.layout import Grid, amount, braces, figure, percent
from pyncc2._words import plural

NAMES = {
    "accuracy": "accuracy",
    "accuracy_rejection_area": "accuracy-rejection area",
    "determinacy": "determinacy (one class)",
    "single_accuracy": "single accuracy",
    "set_accuracy": "set accuracy",
    "set_size": "set size",
    "u65": "u65",
    "u80": "u80",
    "coverage": "holds the true class",
    "nbc_when_precise": "NBC when NCC2 is precise",
    "nbc_when_imprecise": "NBC when NCC2 is imprecise",
}
NUMERICAL_NOTE = "The numerical classifiers ignore NonMar.txt, the prior and feature selection."
_ON_CONSOLE = ("accuracy", "accuracy_rejection_area", "determinacy", "u65")
_ROWS_ON_CONSOLE = 10


def display_name(classifier: str) -> str:
    """Return a classifier's name in a table."""
    return classifier.upper() if classifier in ("nbc", "ncc2") else classifier


def indicator_grid(result: Result, classifiers: Iterable[str], *, brief: bool = False) -> Grid:
    """Return the indicators, with their spread and the rows behind them."""
    is_cv, rows = result._run.testing is None, []
    for classifier in classifiers:
        indicators = result.indicators[classifier]
        shown = _ON_CONSOLE if brief and classifier not in ("nbc", "ncc2") else NAMES
        for place, name in enumerate(name for name in shown if name in indicators):
            estimate = indicators[name]
            rows.append(
                [
                    display_name(classifier) * (place == 0),
                    NAMES[name],
                    figure(name, estimate.mean),
                    *[figure(name, estimate.sd)] * is_cv,
                    amount(estimate.rows / result._run.repeats),
                ]
            )
    header = ["mean", "+-", "rows a run"] if is_cv else ["value", "rows"]
    return Grid(["", "", *header], rows, (0, 1))


def sets_of(result: Result, predictions: Predictions) -> list[list[str]]:
    """Return each row's set, as labels."""
    return [list(itertools.compress(result.classes, row)) for row in predictions.sets.tolist()]


def console(result: Result) -> list[str]:
    """Return the short summary."""
    run = result._run
    facts = preamble.facts(run, brief=True)
    if result.indicators:
        facts = facts._replace(rows=[*facts.rows, ["Validation:", preamble.method(run)]])
    lines = [*facts.lines(), ""]
    if result.indicators:
        lines += indicator_grid(result, result.indicators, brief=True).lines()
        lines += ["", preamble.SPREAD_NOTE] * (run.testing is None)
    else:
        lines += _first_predictions(result)
    if run.settings.classifiers:
        lines.append(NUMERICAL_NOTE)
    return lines + preamble.caveats(run)


def _first_predictions(result: Result) -> list[str]:
    nbc, ncc2 = result.predictions["nbc"], result.predictions["ncc2"]
    others = list(result.predictions)[2:]
    sets = sets_of(result, ncc2)
    rows = [
        [
            str(i + 1),
            nbc.labels[i],
            percent(nbc.scores[i].max()),
            braces(members),
            *(result.predictions[name].labels[i] for name in others),
        ]
        for i, members in enumerate(sets[:_ROWS_ON_CONSOLE])
    ]
    grid = Grid(["row", "NBC", "posterior", "NCC2", *others], rows, (1, *range(3, 4 + len(others))))
    more = len(sets) - len(rows)
    single = sum(len(members) == 1 for members in sets)
    return [
        *grid.lines(),
        *[f"... and {plural(more, 'more row')}"] * bool(more),
        "",
        f"NCC2 gives one class for {single:,} of {plural(len(sets), 'row')}.",
    ]
