"""The reports of ``compare``."""

from collections.abc import Sequence

from pyncc2._evaluation.metrics import METRICS
from pyncc2._io.csv.output import report_csv
from pyncc2._jobs.comparison import Comparison, Contest, Standing
from pyncc2._options.settings import Settings
from pyncc2._reports import json_output, preamble
from pyncc2._reports.layout import Grid, figure, page, wrapped
from pyncc2._version import __version__
from pyncc2._words import plural, show

TITLE = "comparison of classifiers"
_FIRST = ("accuracy", "u65", "determinacy", "accuracy_rejection_area")


def legend(contest: Contest) -> list[str]:
    """Say how to read the tables."""
    run = contest.comparisons[0].run
    metric = METRICS[run.settings.rank_by]
    label, rope = metric.label, f"{contest.rope:g}"
    if metric.decimals is None:
        rope = f"{100 * contest.rope:g} point{'' if contest.rope == 0.01 else 's'}"
    return [
        f"Ranked by {label}. worse, equal, better: the probability that its {label} is so against "
        f"NBC's, where equal is within {rope}.",
        *_blind_to_stakes(run.settings),
        "u65 and determinacy are those of its sets. NCC2's accuracy is that of the member of its "
        "set that NBC ranks highest.",
        "rej. area: the area under the accuracy-rejection curve. seconds: processor time.",
        *dict.fromkeys(own.note for own in contest.comparisons[0].learners if own.note),
    ]


def _blind_to_stakes(settings: Settings) -> list[str]:
    if not settings.has_stakes or settings.rank_by not in _FIRST:
        return []
    return [
        "The answers follow the costs and prevalences given, but accuracy and u65 count all "
        "mistakes alike, so they may rank a worse decision higher. Try --rank-by log_loss, or see "
        "each classifier's cost in pyncc2 cv."
    ]


def baseline(comparison: Comparison) -> str:
    """Give the accuracy that needs no feature."""
    run = comparison.run
    most = max(run.class_sizes)
    label = show(run.schema.classes[list(run.class_sizes).index(most)])
    return f"Baseline, always answering {label}: {most / sum(run.class_sizes):.2%} of all rows."


def grid(comparison: Comparison) -> Grid:
    """Return one data set's ranked table."""
    shown = _shown([comparison])
    rows = [
        [
            f"{standing.rank:g}",
            standing.name,
            *(figure(name, _mean(standing, name)) for name in shown),
            f"{standing.seconds:.2f}",
            *([f"{p:.2f}" for p in standing.versus_nbc] if standing.versus_nbc else ["-"] * 3),
        ]
        for standing in comparison.standings
    ]
    header = ["rank", "classifier", *shown.values(), "seconds", "worse", "equal", "better"]
    return Grid(header, rows, (1,))


def overall_grid(contest: Contest) -> Grid:
    """Return the means over the data sets."""
    shown = _shown(contest.comparisons)
    rows = [
        [
            f"{own.rank:.2f}",
            own.name,
            *(figure(name, own.means.get(name)) for name in shown),
            f"{own.seconds:.2f}",
        ]
        for own in contest.overall
    ]
    return Grid(["mean rank", "classifier", *shown.values(), "seconds"], rows, (1,))


def console(contest: Contest) -> list[str]:
    """Return every table."""
    lines = []
    for comparison in contest.comparisons:
        lines += [*preamble.facts(comparison.run, brief=True).lines(), ""]
        lines += [*grid(comparison).lines(), baseline(comparison), ""]
    return lines + _closing(contest)


def report(contest: Contest) -> str:
    """Return the text of the Results file."""
    lines = []
    for comparison in contest.comparisons:
        lines += preamble.opening(comparison.run, TITLE, comparison.notices)
        lines += ["", *grid(comparison).lines(), baseline(comparison), ""]
    lines += [f"Not compared: {failure}" for failure in contest.failures]
    return page(lines + _closing(contest))


def as_csv(contest: Contest) -> str:
    """Return one line for each data set and classifier. Shares are from 0 to 1."""
    shown = _shown(contest.comparisons)
    first, later = list(_FIRST), [key for key in shown if key not in _FIRST]
    verdicts = ["p_worse", "p_equal", "p_better"]
    rows = [["data", "classifier", "rank", *first, "seconds", *verdicts, *later]]
    for comparison in contest.comparisons:
        for standing in comparison.standings:
            figures = (
                standing.rank,
                *(_mean(standing, key) for key in first),
                standing.seconds,
                *(standing.versus_nbc or [None] * 3),
                *(_mean(standing, key) for key in later),
            )
            cells = ["" if value is None else f"{value:.6g}" for value in figures]
            rows.append([comparison.run.schema.origin.path, standing.name, *cells])
    return report_csv(rows)


def as_json(contest: Contest) -> json_output.Json:
    """Return the JSON object."""

    def entry(standing: Standing) -> json_output.Json:
        return {
            "name": standing.name,
            "rank": standing.rank,
            "indicators": json_output.of_estimates(standing.figures.indicators),
            "seconds": standing.seconds,
            "versus_nbc": standing.versus_nbc and standing.versus_nbc._asdict(),
        }

    return {
        "version": __version__,
        "command": "compare",
        "rope": contest.rope,
        "rank_by": contest.comparisons[0].run.settings.rank_by,
        "data_sets": [
            json_output.of_run(own.run, own.notices) | {"classifiers": [*map(entry, own.standings)]}
            for own in contest.comparisons
        ],
        "overall": [
            {"name": own.name, "mean_rank": own.rank, **own.means, "seconds": own.seconds}
            for own in contest.overall
        ],
        "failures": contest.failures,
    }


def _shown(comparisons: Sequence[Comparison]) -> dict[str, str]:
    """Return the main metrics that some classifier has, with their headings."""
    found = {key for own in comparisons for s in own.standings for key in s.figures.indicators}
    metrics = (METRICS[key] for key in dict.fromkeys([*_FIRST, *METRICS]) if key in found)
    return {metric.key: metric.column or metric.label for metric in metrics if metric.is_compared}


def _mean(standing: Standing, name: str) -> float | None:
    estimate = standing.figures.indicators.get(name)
    return estimate.mean if estimate else None


def _closing(contest: Contest) -> list[str]:
    run, lines = contest.comparisons[0].run, []
    if len(contest.comparisons) > 1:
        lines += [f"Means over {plural(len(contest.comparisons), 'data set')}", ""]
        lines += [*overall_grid(contest).lines(), ""]
    method = f"Validation Method: {preamble.method(run)}. All classifiers share the folds."
    notes = (method, *legend(contest), *preamble.caveats(run))
    return lines + [line for note in notes for line in wrapped(note, indent="  ")]
