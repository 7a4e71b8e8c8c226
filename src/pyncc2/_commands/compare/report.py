"""The report of ``compare``."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from pyncc2._commands.compare import diagrams, ranking
from pyncc2._commands.compare.conditions import Condition
from pyncc2._commands.compare.ranking import AcrossDataSets, ComparisonResult
from pyncc2._commands.compare.trials import Trial
from pyncc2._learning.classifiers.registry import NBC, learners_of
from pyncc2._reports import json_output, run_facts, sections
from pyncc2._reports.blocks import (
    CONSOLE,
    EVERYWHERE,
    FILES,
    PAGE,
    PLAIN,
    TEXT,
    Block,
    Cell,
    Chart,
    Collapsible,
    Findings,
    Grid,
    Heading,
    Limited,
    Medium,
    Notes,
    Only,
    Report,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import interval_cell, number_cell, with_interval
from pyncc2._reports.html import charts
from pyncc2._validation.statistics.estimates import CURVE_POINTS, NO_ESTIMATE, Estimate
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._words import joined, listing, plural, show

_LIKELY = 0.95  # from this probability a classifier is called better than NBC
_MOST_ON_CONSOLE = 3  # data sets with tables of their own
_CONDITIONS_ON_CONSOLE = 16
_MOST_PAIRS_ON_CONSOLE = 10  # with more, it shows only the pairs that NBC is in
_MOST_DIAGRAMS = 12  # of the critical difference, one for each condition
_FEW_DATA_SETS = 5  # with fewer, the tests across data sets get a warning
_BARE = 0.25  # NBC and NCC2 get a warning if they keep no more than this share of the features
_NOT_ON_CONSOLE = ("u65", "nbc_when_precise")
"""Columns of the sets' table. The ranking has u65, and single accuracy is close to the other."""
_VERDICTS = ("worse", "equal", "better")
_SINGLE = "single accuracy: single answers that are right"
_SHORT = {
    "single_accuracy": "single acc.",
    "set_accuracy": "set acc.",
    "nbc_when_precise": "NBC if one",
    "nbc_when_imprecise": "NBC if set",
}


class _TableRow(NamedTuple):
    """A classifier under a condition, on one data set or as a mean of several."""

    condition: Condition
    name: str
    rank: float
    indicators: Mapping[str, Estimate]
    seconds: float
    verdict: Sequence[float] | None = None


def report_of(comparison: ComparisonResult) -> Report:
    """Return the report."""
    first, *more = comparison.data_sets
    return Report(
        "comparison of classifiers",
        subject=plural(1 + len(more), "data set") if more else first[0].run.schema.origin.path,
        notices=_notices(comparison.trials),
        blocks=partial(_blocks, comparison),
        json=lambda: [json_output.text(ranking.as_json(comparison))],
    )


def _notices(trials: Iterable[Trial]) -> list[str]:
    return list(dict.fromkeys(notice for trial in trials for notice in trial.notices))


def _blocks(comparison: ComparisonResult) -> Iterator[Block]:
    """Yield the report. A page has the conclusions first, and plain text has them last."""
    findings, data_sets = Findings(list(_findings(comparison))), comparison.data_sets
    is_grid, is_one = len(comparison.across) > 1, len(data_sets) == 1
    yield Only(PAGE, findings)
    if is_grid:
        if is_one:
            yield Only(CONSOLE, run_facts.opening_facts(data_sets[0][0].run, ()))
        yield Only(CONSOLE | PAGE, Limited(partial(_overview, comparison), _CONDITIONS_ON_CONSOLE))
        yield Only(PAGE, _all_curves(comparison), Collapsible("The means", _means(comparison)))
    else:
        yield Only(PAGE, _means(comparison))
    with_details = PLAIN if not is_grid and len(data_sets) <= _MOST_ON_CONSOLE else TEXT
    for trials in data_sets:
        yield Only(with_details, _data_set(comparison, trials))
        details, title = _data_set(comparison, trials), trials[0].run.schema.origin.path
        is_folded = is_grid or not is_one
        yield Only(PAGE, Collapsible(f"Every figure of {title}", details) if is_folded else details)
    yield Only(TEXT if is_grid else PLAIN, _means(comparison))
    yield Only(PLAIN, findings)
    legend = Heading("How to read the tables"), Notes(list(_legend(comparison)))
    yield Only(FILES if is_grid else EVERYWHERE, *legend)
    yield Notes(list(_warnings(comparison)))


def _overview(comparison: ComparisonResult, most: int | None) -> Iterator[Block]:
    """Yield the ranking of a grid, with a line for each condition and the best classifier first."""
    key, count = comparison.settings.rank_by, len(comparison.data_sets)
    lines, conditions = _lines(comparison), [across.condition for across in comparison.across]
    names = list(dict.fromkeys(line.name for line in lines))
    names.sort(key=lambda name: fmean(line.rank for line in lines if line.name == name))
    cells: dict[tuple[str, Condition], Cell] = {}
    for line in lines:
        cell = interval_cell(key, line.indicators.get(key, NO_ESTIMATE), limits=False)
        rank = format(line.rank, ".1f" if count > 1 else "g")
        cells[line.name, line.condition] = cell._replace(text=f"{cell.text} ({rank})")
    margin = {
        title: texts
        for title, texts in (
            ("rows", list(map(_size, conditions))),
            ("gaps: training", [str(c.blank_training or "none") for c in conditions]),
            ("gaps: testing", [str(c.blank_testing or "none") for c in conditions]),
        )
        if set(texts) - {"all", "none"}
    }
    rows: list[list[Cell]] = [
        [*(texts[k] for texts in margin.values()), *(cells.get((n, c), "") for n in names)]
        for k, c in enumerate(conditions[:most])
    ]
    label, mean = METRICS[key].label, " mean" if count > 1 else ""
    over = f" over {count:,} data sets" if count > 1 else ""
    note = f"Each cell has the{mean} {label}{over} and, in brackets, the{mean} rank."
    if gamma := comparison.settings.blank_gamma:
        note += f" The gaps are within gamma {gamma:.15g}."
    yield Heading("Ranking", note)
    header = [*margin, *(_marked(comparison, name) for name in names)]
    yield Grid(header, rows, range(len(margin)), may_lose_columns=True)
    if more := len(conditions) - len(rows):
        yield Notes([f"... and {plural(more, 'more condition')}"])
    declared = [_declarations(comparison)] if count > 1 else []
    yield Notes([Only(CONSOLE, "The result files have every figure, and the tests."), *declared])


def _lines(comparison: ComparisonResult, trials: Sequence[Trial] = ()) -> list[_TableRow]:
    """Return the rows of one data set's ``trials``. By default they are those of all the data."""
    if len(comparison.data_sets) > 1 and not trials:
        return [_TableRow(a.condition, *s) for a in comparison.across for s in a.standings]
    return [
        _TableRow(trial.condition, s.name, s.rank, s.figures.indicators, s.seconds, s.versus_nbc)
        for trial in trials or comparison.trials
        for s in trial.standings
    ]


def _data_set(comparison: ComparisonResult, trials: Sequence[Trial]) -> Iterator[Block]:
    run, notices = trials[0].run, _notices(trials)
    yield Only(PAGE, Heading(run.schema.origin.path, f"{run_facts.validation_method(run)}."))
    if len(comparison.data_sets) > 1:
        yield Only(TEXT, Heading(run.schema.origin.path))
    yield from run_facts.opening_facts(run, notices)
    yield from _tables(comparison, _lines(comparison, trials), is_mean=False)
    most = max(run.class_sizes)
    label = show(Display(run.schema).classes[run.class_sizes.index(most)])
    used = sorted({f"{trial.features_used:.1f}" for trial in trials}, key=float)
    yield Notes(
        [
            f"Baseline, always answering {label}: {most / run.rows:.1%} of all rows.",
            f"NBC and NCC2 used {' to '.join(dict.fromkeys([used[0], used[-1]]))} of the "
            f"{plural(len(run.schema.features), 'feature')} in a mean training set.",
        ]
    )
    if len(comparison.trials) == 1:
        yield Only(PAGE, _curves_of_one(trials[0]))
    yield Only(PAGE, run_facts.facts(run), Notes(notices))


def _means(comparison: ComparisonResult) -> Iterator[Block]:
    if (count := len(comparison.data_sets)) == 1:
        return
    yield Heading(f"Means over {plural(count, 'data set')}", _declarations(comparison))
    yield from _tables(comparison, _lines(comparison), is_mean=True)
    if tested := [across for across in comparison.across if across.friedman]:
        yield from _friedman(comparison, tested)
        yield Limited(partial(_pairs, comparison, tested), console=_MOST_PAIRS_ON_CONSOLE)


def _declarations(comparison: ComparisonResult) -> str:
    declared = (trials[0].run.settings.declarations for trials in comparison.data_sets)
    sources = Counter(d.source or "the call" for d in declared if d and (d.training or d.testing))
    parts = [f"from {source} for {count}" for source, count in sources.items()]
    if rest := len(comparison.data_sets) - sources.total():
        gaps = "other missing values" if comparison.settings.gap_as_value else "missing values"
        fate = "in doubt" if comparison.settings.gamma else "taken as MAR (missing at random)"
        parts.append(f"none for {rest}, whose {gaps} are {fate}")
    return f"Declarations: {'; '.join(parts)}."


def _tables(
    comparison: ComparisonResult, lines: Sequence[_TableRow], *, is_mean: bool
) -> Iterator[Block]:
    """For each kind of gaps, give the ranking and the sets' figures."""
    for gaps, members in _by_gaps(lines):
        if gaps:
            yield Heading(f"Gaps made: {gaps}")
        yield _ranking(comparison, members, is_mean=is_mean)
        yield from _sets(comparison, members, is_mean=is_mean)


def _all_curves(comparison: ComparisonResult) -> Iterator[Block]:
    """Draw the figures against the training rows or, if those don't vary, the kinds of gaps."""
    lines = _lines(comparison)
    if len(set(comparison.settings.train_size)) <= 1:
        yield Heading("Across the kinds of gaps")
        yield from _curves(comparison, lines, by_size=False)
        return
    for gaps, members in _by_gaps(lines):
        yield Heading("Learning curves" + (f", with gaps made: {gaps}" if gaps else ""))
        yield from _curves(comparison, members, by_size=True)


def _by_gaps(lines: Sequence[_TableRow]) -> Iterator[tuple[str, list[_TableRow]]]:
    """Yield each kind of gaps in words, which are "" if none are made, and its lines."""
    for gaps, group in itertools.groupby(lines, lambda line: line.condition.gaps):
        limit = f", within gamma {gaps.blank_gamma:.15g}" if gaps.blank_gamma else ""
        yield _gaps(gaps) + limit, list(group)


def _ranking(comparison: ComparisonResult, lines: Sequence[_TableRow], *, is_mean: bool) -> Grid:
    first = comparison.settings.rank_by
    compared = (key for key, m in METRICS.items() if m.is_compared and key != "determinacy")
    keys = _found(lines, [first, *compared])
    columns = dict.fromkeys(keys, EVERYWHERE)
    if "auc" in keys and "accuracy_rejection_area" in keys:
        columns["accuracy_rejection_area"] = FILES  # the console has no room
    rank, verdicts = ("mean rank", ()) if is_mean else ("rank", _VERDICTS)
    header: list[Cell] = [rank, "classifier", *_headings(columns), "seconds", *verdicts]
    rows: list[list[Cell]] = [
        [
            number_cell(line.rank, ".2f" if is_mean else "g"),
            _marked(comparison, line.name),
            *_cells(line, columns, first, with_limits=PAGE),
            number_cell(line.seconds, ".2f"),
            *([] if is_mean else _verdict(line.verdict)),
        ]
        for line in lines
    ]
    return _sized(comparison, lines, Grid(header, rows, (1,)))


def _sets(
    comparison: ComparisonResult, lines: Sequence[_TableRow], *, is_mean: bool
) -> Iterator[Block]:
    gaps = lines[0].condition.gaps
    with_sets = {c.name for c in learners_of(comparison.settings) if "sets" in c.gives}
    lines = [line for line in lines if line.name in with_sets]
    keys = _found(lines, [key for key, metric in METRICS.items() if "sets" in metric.needs])
    main = [key for key in keys if key not in _NOT_ON_CONSOLE]
    columns = {key: EVERYWHERE if key in main else FILES for key in keys}
    rows: list[list[Cell]] = [
        [_marked(comparison, line.name), *_cells(line, columns, main[0], with_limits=FILES)]
        for line in lines
    ]
    yield _sized(comparison, lines, Grid(["sets of", *_headings(columns)], rows))
    if is_mean:
        counts = partial(_behind_the_means, comparison, gaps)
        yield Notes([Only(CONSOLE, counts(main)), Only(FILES, counts(keys))])


def _behind_the_means(
    comparison: ComparisonResult, gaps: Condition, keys: Sequence[str]
) -> Iterator[str]:
    """Say how many data sets are behind each mean that some data sets may lack."""
    for across in (across for across in comparison.across if across.condition.gaps == gaps):
        counts = across.data_sets
        parts = [f"{_column(key)} {counts[key]}" for key in keys if key in counts]
        size = f" with {_size(across.condition)} rows" if comparison.settings.train_size else ""
        if parts:
            yield f"Data sets behind these means{size}: {', '.join(parts)}."


def _sized(comparison: ComparisonResult, lines: Sequence[_TableRow], grid: Grid) -> Grid:
    """Add a first column with the number of training rows, if --train-size set it."""
    if not comparison.settings.train_size:
        return grid
    rows = [[_size(line.condition), *row] for line, row in zip(lines, grid.rows, strict=True)]
    return Grid(["rows", *grid.header], rows, [place + 1 for place in grid.left])


def _by_condition(
    comparison: ComparisonResult, header: Sequence[str], rows: Sequence[Sequence[Cell]], words: int
) -> Grid:
    """Return a table whose first ``words`` columns hold words.

    Each row starts with its condition, which is dropped if the comparison has only one.
    """
    start = 0 if len(comparison.across) > 1 else 1
    return Grid(["condition", *header][start:], [row[start:] for row in rows], range(words - start))


def _friedman(comparison: ComparisonResult, tested: Sequence[AcrossDataSets]) -> Iterator[Block]:
    label = METRICS[comparison.settings.rank_by].label
    note = f"A small p says that the classifiers don't all rank alike by {label}."
    if len(comparison.data_sets) < _FEW_DATA_SETS:
        note += " With so few data sets, p is rough and both tests say little."
    yield Heading("Friedman's test", note)
    rows: list[list[Cell]] = [
        [
            _named(comparison, across.condition),
            *map(number_cell, across.friedman, (".2f", ".2g", ".2f")),
        ]
        for across in tested
        if across.friedman
    ]
    yield _by_condition(comparison, ["chi-squared", "p", "critical difference"], rows, 1)
    for across in tested[:_MOST_DIAGRAMS]:
        assert across.friedman is not None
        draw = partial(diagrams.critical_difference, across.tested, across.friedman[-1])
        ranks = ", ".join(f"{name} {rank:.2f}" for name, rank in across.tested.items())
        caption = _named(comparison, across.condition) or "Critical-difference diagram"
        yield Chart(draw, f"Mean ranks: {ranks}", caption, is_wide=True)
    drawn = f" The first {_MOST_DIAGRAMS} conditions are drawn." if tested[_MOST_DIAGRAMS:] else ""
    note = f"A bar joins classifiers that Nemenyi's test can't part at 5%.{drawn}"
    yield Only(PAGE, Notes([note]))


def _pairs(
    comparison: ComparisonResult, tested: Sequence[AcrossDataSets], most: int | None
) -> Iterator[Block]:
    """Yield the test of each pair of classifiers. Of too many pairs, those with NBC are shown."""
    label = METRICS[comparison.settings.rank_by].label
    note = f"The probability that the first is so against the second in {label}, on such data sets."
    only_nbc = most is not None and sum(len(across.pairs) for across in tested) > most
    if only_nbc:
        note += " The result file has every pair."
    yield Heading("Bayesian signed-rank test", note)
    rows: list[list[Cell]] = [
        [_named(comparison, across.condition), *pair, *_verdict(verdict)]
        for across in tested
        for pair, verdict in across.pairs.items()
        if NBC in pair or not only_nbc
    ]
    yield _by_condition(comparison, ["first", "second", *_VERDICTS], rows, 3)


def _curves(
    comparison: ComparisonResult, lines: Sequence[_TableRow], *, by_size: bool
) -> Iterator[Block]:
    conditions = list(dict.fromkeys(line.condition for line in lines))
    kinds = (f"{c.blank_training or 'none'} / {c.blank_testing or 'none'}" for c in conditions)
    ticks = list(map(_size, conditions) if by_size else kinds)
    across = "training rows" if by_size else "gaps in training / in testing"
    found = {(line.name, line.condition): line.indicators for line in lines}
    names = [learner.name for learner in learners_of(comparison.settings)]
    for key in (comparison.settings.rank_by, "determinacy", "single_accuracy"):
        series = {
            name: estimates
            for name in names
            if any(estimates := [found.get((name, c), {}).get(key) for c in conditions])
        }
        label, is_share = METRICS[key].label, METRICS[key].decimals is None
        draw = partial(diagrams.across_conditions, ticks, series, names, (across, label), is_share)
        caption = f"{label}: {METRICS[key].gloss}" if key != "single_accuracy" else _SINGLE
        if METRICS[key].of_a_subset and len(comparison.data_sets) > 1:
            caption += ". Each mean is over the data sets counted under its table of means"
        yield Chart(draw, f"{label} against {across}", caption)


def _curves_of_one(trial: Trial) -> Iterator[Block]:
    learners = learners_of(trial.run.settings)
    by_name = {standing.name: standing.figures for standing in trial.standings}
    variants = sections.bases_of_variants(learners)
    figures = {c.name: by_name[c.name] for c in learners if c.name in by_name}
    if curves := {name: f.curves for name, f in figures.items() if f.curves is not None}:
        yield from sections.curve_blocks(trial.run, curves, variants)
    rejection = {n: f.rejection_curve for n, f in figures.items() if f.rejection_curve is not None}
    draw = partial(charts.curves, CURVE_POINTS, rejection, variants)
    yield Chart(draw, "Accuracy against the share rejected", "Accuracy-rejection curves")
    yield Notes([sections.CURVE_NOTE])


def _findings(comparison: ComparisonResult) -> Iterator[str]:
    key = comparison.settings.rank_by
    label, best = METRICS[key].label, comparison.across[0].standings[0]
    winners = [_winners(comparison, across) for across in comparison.across]
    if len(comparison.across) > 1:
        counts = (f"{name} in {winners.count(name)}" for name in dict.fromkeys(winners))
        yield f"Best by {label}, of {len(winners)} conditions: {'; '.join(counts)}."
    elif len(comparison.data_sets) > 1:
        yield f"Best mean rank by {label}: {winners[0]} ({best.rank:.2f})."
    else:
        value = with_interval(key, best.indicators.get(key, NO_ESTIMATE))
        verdicts = ((s.name, s.versus_nbc) for s in comparison.trials[0].standings)
        better = [name for name, verdict in verdicts if verdict and verdict.better >= _LIKELY]
        yield (
            f"Best {label}: {winners[0]}, with {value}. Better than NBC, with a probability "
            f"of {_LIKELY:.0%} or more: {', '.join(better) or 'none'}."
        )
    bare = [t for t in comparison.trials if t.features_used <= _BARE * len(t.run.schema.features)]
    if bare:
        where = listing(dict.fromkeys(trial.run.schema.origin.path for trial in bare), 3)
        sizes = joined(list(dict.fromkeys(_size(trial.condition) for trial in bare)), "or")
        yield (
            f"With {sizes} rows of {where}, NBC and NCC2 kept a quarter of the features or fewer. "
            "NCC2 does not allow for those dropped, so it can be determinate and wrong."
        )
    if ignoring := comparison.ignoring_doubts:
        yield (
            f"* The sets of {joined(ignoring)} ignore the declaration that gaps are in doubt, so "
            "their figures can't be set against those of sets that allow for it."
        )
    yield from (f"Not compared: {failure}" for failure in comparison.failures)
    yield from comparison.failed_classifiers


def _winners(comparison: ComparisonResult, across: AcrossDataSets) -> str:
    best = [s.name for s in across.standings if s.rank == across.standings[0].rank]
    return joined([_marked(comparison, name) for name in best])


def _legend(comparison: ComparisonResult) -> Iterator[str | Only]:
    run, settings = comparison.trials[0].run, comparison.settings
    metric, rope = METRICS[settings.rank_by], f"{settings.rope / 100:g}"
    if metric.decimals is None:
        rope = f"{settings.rope:g} point{'' if settings.rope == 1 else 's'}"
    method = run_facts.validation_method(
        run._replace(groups=None) if len(comparison.data_sets) > 1 else run
    )
    yield f"Validation Method: {method}. All classifiers get the same rows and gaps."
    yield (
        f"Ranked by {metric.label}; one without it comes last. worse, equal, better: on one data "
        f"set, the probability that it is so against NBC. Equal is within {rope}."
    )
    yield (
        "u65 is an accuracy in which a right pair scores 65%. Determinacy is the share of answers "
        "with one class, and single acc. how many of those are right. Set acc., set size and NBC "
        "if set are of the other rows. In brackets: 95% intervals."
    )
    if len(comparison.data_sets) > 1:
        yield (
            "A mean of those four is over the data sets on which every classifier has such rows, "
            "leaving aside those that never do."
        )
    pairs = (f"{name} as {first}" for a in comparison.across for name, first in a.repeats.items())
    if repeats := list(dict.fromkeys(pairs)):
        where = " in that condition" if len(comparison.across) > 1 else ""
        yield (
            f"A classifier with another's {metric.label} in every fold shares its rank{where}, and "
            f"the pair is ranked and tested once: {', '.join(repeats)}."
        )
    if metric.key != "accuracy" and any(learner.variant_of for learner in learners_of(settings)):
        yield "A hybrid (+nn) has its base's scores and sets. --rank-by accuracy parts them."
    yield Only(
        FILES, "rej. area: the area under the accuracy-rejection curve. seconds: processor time."
    )


def _warnings(comparison: ComparisonResult) -> Iterator[str | Only]:
    """Say what limits the meaning of the ranking."""
    run, settings = comparison.trials[0].run, comparison.settings
    if settings.has_costs_or_prevalences and settings.rank_by in ("u65", "accuracy"):
        yield (
            "The answers follow the costs and prevalences given, but accuracy and u65 count all "
            "mistakes alike, so they may rank a worse decision higher. Try --rank-by log_loss, or "
            "see each classifier's cost in pyncc2 cv."
        )
    notes = dict.fromkeys(learner.note for learner in learners_of(settings) if learner.note)
    yield Only(EVERYWHERE if settings.doubts_gaps else FILES, *notes)
    yield Only(CONSOLE | PAGE, *run_facts.caveats(run))  # the text file has them with each data set


def _marked(comparison: ComparisonResult, name: str) -> str:
    """Star a classifier whose sets ignore the gaps in doubt. The findings explain the star."""
    return f"{name}*" if name in comparison.ignoring_doubts else name


def _found(lines: Sequence[_TableRow], keys: Sequence[str]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if any(key in line.indicators for line in lines)]


def _column(key: str) -> str:
    return _SHORT.get(key) or METRICS[key].column or METRICS[key].label


def _headings(columns: Mapping[str, Medium]) -> list[Cell]:
    return [Only(media, _column(key)) for key, media in columns.items()]


def _cells(
    line: _TableRow, columns: Mapping[str, Medium], main: str, *, with_limits: Medium
) -> Iterator[Cell]:
    """Yield the figures. The ``main`` one always has its interval, and others in some media."""
    for key, media in columns.items():
        if key not in line.indicators:
            yield Only(media, "")
            continue
        in_full = EVERYWHERE if key == main else with_limits
        yield Only(media & in_full, interval_cell(key, line.indicators[key]))
        yield Only(media & ~in_full, interval_cell(key, line.indicators[key], limits=False))


def _verdict(chances: Sequence[float] | None) -> list[Cell]:
    return [number_cell(chance, ".2f") for chance in chances] if chances else [""] * 3


def _size(condition: Condition) -> str:
    return str(condition.train_size or "all")


def _gaps(condition: Condition) -> str:
    stages = (condition.blank_training, "training"), (condition.blank_testing, "testing")
    return ", ".join(f"{blanking} in {stage}" for blanking, stage in stages if blanking)


def _named(comparison: ComparisonResult, condition: Condition) -> str:
    """Name a condition by what varies in the grid."""
    size = f"{_size(condition)} rows" if len(set(comparison.settings.train_size)) > 1 else ""
    varies = any(across.condition.gaps != condition.gaps for across in comparison.across)
    return ", ".join(filter(None, [size, _gaps(condition) if varies else ""]))
