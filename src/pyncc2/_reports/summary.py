"""A result's indicators and predictions as tables, for the console and the page."""

from collections.abc import Iterable
from typing import Any

from pyncc2._evaluation.metrics import METRICS
from pyncc2._jobs.results import Outcome
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import JNCC2, NBC, NCC2
from pyncc2._reports import preamble
from pyncc2._reports.layout import Grid, amount, braces, figure, percent
from pyncc2._words import plural

_ROWS_ON_CONSOLE = 10


def indicator_grid(
    result: Outcome, learners: Iterable[Learner[Any]], *, brief: bool = False
) -> Grid:
    """Return the indicators, with their spread and the rows behind them."""
    is_cv, rows = result.run.is_cross_validation, []
    for learner in learners:
        name = learner.short
        for key, estimate in result.figures[learner.name].indicators.items():
            if METRICS[key].is_main or learner.name in JNCC2 or not brief:
                values = [estimate.mean, estimate.sd] if is_cv else [estimate.mean]
                behind = amount(estimate.rows / result.run.repeats)
                rows.append([name, METRICS[key].label, *(figure(key, v) for v in values), behind])
                name = ""
    header = ["mean", "+-", "rows a run"] if is_cv else ["value", "rows"]
    return Grid(["", "", *header], rows, (0, 1))


def main_grid(result: Outcome) -> Grid:
    """Return the indicators, or else the first predictions."""
    if result.figures:
        return indicator_grid(result, result.learners, brief=True)
    return _first_predictions(result)


def console(result: Outcome) -> list[str]:
    """Return the short summary."""
    run = result.run
    facts = preamble.facts(run, brief=True)
    if result.figures:
        facts = facts._replace(rows=[*facts.rows, ["Validation:", preamble.method(run)]])
    lines = [*facts.lines(), "", *main_grid(result).lines()]
    if run.is_cross_validation:
        lines += ["", preamble.SPREAD_NOTE]
    elif not result.figures:
        sizes = result.set_sizes[NCC2]
        if (total := int(sizes.sum())) > _ROWS_ON_CONSOLE:
            lines.append(f"... and {plural(total - _ROWS_ON_CONSOLE, 'more row')}")
        lines += ["", f"NCC2 gives one class for {sizes[1]:,} of {plural(total, 'row')}."]
    return lines + result.learners_notes + preamble.caveats(run)


def _first_predictions(result: Outcome) -> Grid:
    nbc, others = result.predictions[NBC], [learner.name for learner in result.others]
    rows = [
        [
            str(i + 1),
            nbc.labels[i],
            percent(nbc.scores[i].max()),
            braces(members),
            *(result.predictions[name].labels[i] for name in others),
        ]
        for i, members in enumerate(result.sets_of(NCC2, slice(_ROWS_ON_CONSOLE)))
    ]
    return Grid(["row", "NBC", "posterior", "NCC2", *others], rows, (1, *range(3, 4 + len(others))))
