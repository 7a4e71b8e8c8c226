"""The figures of a validation as blocks: the leader's first, and then its rivals'."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import NBC
from pyncc2._reports import headline, run_facts
from pyncc2._reports.blocks import (
    CONSOLE,
    EVERYWHERE,
    FILES,
    PAGE,
    TEXT,
    Block,
    Cell,
    Collapsible,
    Findings,
    Grid,
    Heading,
    Limited,
    Notes,
    Only,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import interval_cell, number_cell, share_cell
from pyncc2._validation.result import GroupFigures, Indicators, RunResult
from pyncc2._validation.statistics.estimates import NO_ESTIMATE, Estimate
from pyncc2._validation.statistics.intervals import FEWEST_RUNS
from pyncc2._validation.statistics.metrics import AUCS, METRICS
from pyncc2._words import joined, plural

# The most rows that a table by class or by subgroup has. The text file has them all.
_CLASSES_ON_CONSOLE, CLASSES_ON_A_PAGE = 6, 60
_SUBGROUPS_ON_CONSOLE, SUBGROUPS_ON_A_PAGE = 10, 40
WORST_NOTE = "These classes fare worst. The result file has all."
_BENEFIT = ("net_benefit", "net_benefit_treat_all")
_OF_A_RISK = ("calibration_slope", "observed_expected", *_BENEFIT)
_OF_SETS = ("determinacy", "single_accuracy", "u65", "coverage")
_NCC2 = " NCC2 gives a set of classes where the data can't justify one."


def with_own_label(result: RunResult) -> list[Learner[Any]]:
    """Return the classifiers that have a label of their own."""
    return [learner for learner in result.learners if learner.has_own_label]


def with_sets(result: RunResult) -> list[Learner[Any]]:
    """Return the classifiers that gave sets."""
    return [c for c in result.learners if result.figures[c.name].triage is not None]


def rows_without_a_class(result: RunResult) -> tuple[int, int]:
    """Count them in the training file and in the testing file."""
    scored = result.unlabelled.rows if result.unlabelled else 0
    return (scored, 0) if result.run.is_cross_validation else (result.unlabelled_training, scored)


def classes(result: RunResult) -> Iterator[Block]:
    """Yield how each class fares, or the worst: the leader's hits, and NCC2's triage."""
    yield Only(PAGE, Heading("Class by class", "" if result.is_risk_model else _method(result)))
    yield Limited(partial(_by_class, result), _CLASSES_ON_CONSOLE, CLASSES_ON_A_PAGE)
    notes = [
        "Found: the share of a class's rows that get it as their answer. NCC2 gives the true class "
        "alone, or in a larger set, or it is wrong."
    ]
    if len(result.classes) == 2 and result.run.positive is not None:
        notes.append(
            f"As triage: {headline.positive(result)} alone rules it in, the other class alone "
            "rules it out, and a set of both refers the row for a closer look."
        )
    yield Only(PAGE, Notes(notes))


def leader(result: RunResult) -> Iterator[Block]:
    """Yield the figures of the leader's single answers and probabilities."""
    keys, has_label = _of_answers(result), "label" in result.leader.gives
    title = "" if result.run.positive is None else f"positive class: {headline.positive(result)}"
    main = _in_the_summary(keys) - {"accuracy"}  # the opening sentence has that
    if result.is_risk_model:
        later = sorted(keys, key=lambda key: key == "accuracy")
        keys = list(dict.fromkeys([*AUCS, *_OF_A_RISK, *later]))
        title = f"{headline.positive(result)}, threshold {headline.threshold(result)}"
        main = (main | set(_OF_A_RISK)) - set(AUCS)
        yield Only(PAGE, Heading("Discrimination, calibration and net benefit", _method(result)))
    elif has_label:
        if result.run.settings.has_costs:
            main |= {*_BENEFIT, "cost"}
        yield Only(PAGE, Heading("Single answers and probabilities"))
    if has_label:
        yield _in_columns(result, title, _by_short_name(result, [result.leader]), keys, main)
    yield Only(PAGE, Notes(list(_assumptions(result))))


def rivals(result: RunResult) -> Iterator[Block]:
    """Yield one table of the other classifiers and the scores, and how far the leader is ahead."""
    first, found = result.leader, _judged(result)
    others = {name: pair for name, pair in found.items() if name != first.name}
    if not others:
        return
    keys = ["accuracy", result.auc, "brier", "net_benefit", "log_loss", "u65"]
    keys = [key for key in keys if any(key in known for _, known in others.values())]
    if result.is_risk_model:
        is_risk = all("auc" in indicators for _, indicators in others.values())
        keys = [] if is_risk else ["accuracy"]
        keys += [result.auc, "brier", "net_benefit", "calibration_slope"]
    of_leader = _cells(result.figures[first.name].indicators, keys)
    rows: list[list[Cell]] = [[first.short, *of_leader]] if any(of_leader) else []
    for name, (short, indicators) in others.items():
        rows.append([short, *_cells(indicators, keys)])
        if differences := result.differences.get(name):
            labels = Only(CONSOLE, "  difference"), Only(FILES, f"{first.short} less {short}")
            rows.append([*labels, *_cells(differences, keys)])
    notes = []
    if result.differences:
        lower = " A lower Brier score is better." if "brier" in keys else ""
        notes.append(f"A difference is {first.short} less the rival, paired by row.{lower}")
    on_fewer_rows = [
        f"{score.name} and its differences rest on the {plural(score.rows, 'row')} that have it."
        for score in result.scores
        if score.rows < result.figures[NBC].indicators["accuracy"].rows // result.run.repeats
    ]
    yield Only(PAGE, Heading("Rivals", "" if on_fewer_rows else "All are judged on the same rows."))
    yield Grid(["rivals", *(METRICS[key].label for key in keys)], rows, may_lose_columns=True)
    yield Notes([*notes, *on_fewer_rows])
    yield Only(FILES, Notes(result.rivals_findings))
    if not result.stands_alone:
        yield Collapsible("Every figure, side by side", _side_by_side(result))


def sets(result: RunResult) -> Iterator[Block]:
    """Yield the figures of the sets, if the report has them."""
    if not result.run.shows_jncc2:
        return
    learners = with_sets(result)
    note = "NCC2 gives a set where the data can't justify one class."
    yield Only(PAGE, Heading("Sets of classes", note))
    yield Only(FILES, _set_figures(result, learners))
    yield Only(TEXT, (_triage(result, learner) for learner in learners))
    yield Only(CONSOLE, _sets_asked_for(result))


def coverage(result: RunResult, learners: Sequence[Learner[Any]], most: int) -> Grid:
    """Return how often the sets hold the true class, in each class or in the worst."""
    found = [result.figures[learner.name].class_coverage or () for learner in learners]
    classes = Display(result.run.schema).classes
    rows: list[list[Cell]] = [
        [classes[c], *(interval_cell("", by_class[c]) for by_class in found)]
        for c in worst_classes(found[0], most)
    ]
    return Grid(["coverage by class", *(c.short for c in learners)], rows, may_lose_columns=True)


def defined_in(result: RunResult, name: str, groups: Sequence[GroupFigures]) -> list[str]:
    """Return a classifier's figures that any of the subgroups has, the most telling first."""
    keys = ["accuracy", "auc", "sensitivity", "specificity", "observed_expected", "u65"]
    if result.is_risk_model:
        keys = ["auc", "observed_expected", "sensitivity", "specificity", "net_benefit"]
    found = [group.indicators.get(name, {}) for group in groups]
    return [key for key in keys if any(f.get(key, NO_ESTIMATE).mean is not None for f in found)]


def largest_subgroups(result: RunResult, column: str, most: int | None) -> list[GroupFigures]:
    """Return a column's ``most`` largest subgroups, in their own order and by their meanings."""
    groups = result.subgroups[column]
    names = Display(result.run.schema).labels(column, [group.name for group in groups])
    by_size = sorted(range(len(groups)), key=lambda place: -groups[place].rows)
    return [groups[place]._replace(name=names[place]) for place in sorted(by_size[:most])]


def subgroups(result: RunResult, column: str) -> Iterator[Block]:
    """Yield the leader's figures for each value of a column, and then the rivals'."""
    note = "A figure with too few rows behind it is n.a. Where intervals overlap, chance may be "
    note += "all that parts two subgroups."
    if result.groups and column == result.run.schema.origin.options.group:
        note += " Each group was classified by a model that had not seen it."
    yield Only(PAGE, Heading(f"Subgroups by {Display(result.run.schema).heading(column)}", note))
    tables = partial(_subgroup_tables, result, column)
    yield Limited(tables, _SUBGROUPS_ON_CONSOLE, SUBGROUPS_ON_A_PAGE)


def footnotes(result: RunResult) -> Iterator[Block]:
    """Yield what the tables of plain text end with. A page has it beside its first tables."""
    names = "NBC is naive Bayes." + (_NCC2 if result.run.shows_jncc2 else "")
    yield Findings([Only(CONSOLE, names), _interval_note(result), *_assumptions(result)])


def worst_classes(estimates: Sequence[Estimate], most: int | None = None) -> list[int]:
    """Return the classes that have rows: all in order, or the lowest if they are too many."""
    places = [c for c, estimate in enumerate(estimates) if estimate.rows]
    if most is None or len(places) <= most:
        return places
    return sorted(places, key=lambda c: estimates[c].mean or 0)[:most]


def _by_class(result: RunResult, most: int | None) -> Iterator[Block]:
    first = with_own_label(result)[0]
    credal = next(learner for learner in result.learners if "label" not in learner.gives)
    recall, triage = result.figures[first.name].class_recall, result.figures[credal.name].triage
    assert recall is not None
    assert triage is not None
    classes = Display(result.run.schema).classes
    rows: list[list[Cell]] = [
        [
            classes[c],
            number_cell(recall[c].rows // result.run.repeats),
            interval_cell("", recall[c]),
            *map(share_cell, triage[c].tolist()),
        ]
        for c in worst_classes(recall, most)
    ]
    of_sets = f"{credal.short}: alone", "in a set", "wrong"
    yield Grid(["class", "rows", f"found by {first.short}", *of_sets], rows)
    if len(rows) < len(worst_classes(recall)):
        yield Notes([WORST_NOTE])


def _side_by_side(result: RunResult) -> Iterator[Grid]:
    yield _in_columns(result, "figure", dict(_judged(result).values()), _of_answers(result))


def _set_figures(result: RunResult, learners: Iterable[Learner[Any]]) -> Iterator[Grid]:
    keys = [key for key, metric in METRICS.items() if "sets" in metric.needs]
    columns = _by_short_name(result, learners)
    yield _in_columns(result, "sets of classes", columns, keys, _in_the_summary(keys))


def _sets_asked_for(result: RunResult) -> Iterator[Block]:
    """Sum up the sets, without those that come unasked beside a rival's single answers."""
    subject = None if result.is_risk_model else result.leader
    learners = [c for c in with_sets(result) if not c.has_own_label or c is subject]
    if len(learners) == 1 and len(with_own_label(result)) == 1:
        yield from _set_figures(result, learners)
        return
    rows = [[c.short, *_cells(result.figures[c.name].indicators, _OF_SETS)] for c in learners]
    header = ["sets", "one class (determinacy)", "right when one", "u65", "coverage"]
    yield Grid(header, rows, range(5), may_lose_columns=True)
    if covering := [learner for learner in learners if learner.repeats_a_label]:
        yield coverage(result, covering, _CLASSES_ON_CONSOLE)


def _subgroup_tables(result: RunResult, column: str, most: int | None) -> Iterator[Block]:
    groups, shown = result.subgroups[column], largest_subgroups(result, column, most)
    by = f"by {Display(result.run.schema).heading(column)}"
    grids = (
        _by_subgroup(result, f"{short} {by}", name, shown)
        for name, (short, _) in _judged(result).items()
        if name in groups[0].indicators
    )
    if not (first := next(grids)).rows:
        yield Findings([f"No subgroup {by} has enough rows for a figure."])
        return
    yield first
    if len(shown) < len(groups):
        yield Notes([f"The {len(shown)} largest of {len(groups):,}. The result file has all."])
    if not result.stands_alone:
        yield Collapsible(f"The rivals {by}", (grid for grid in grids if grid.rows))


def _method(result: RunResult) -> str:
    return f"Validation: {run_facts.validation_method(result.run)}. {_interval_note(result)}"


def _interval_note(result: RunResult) -> str:
    """Say what the intervals rest on."""
    run = result.run
    unit = "rows"
    if run.groups is not None:
        unit = "groups" if run.schema.origin.options.group else "distinct rows"
    note = f"In brackets: 95% intervals, from the number of {unit}"
    if not run.is_cross_validation:
        return f"{note}."
    note += ", and widened for cross-validation."
    if result.auc == "pooled_auc":
        pooled = sum(group.indicators[NBC]["auc"].mean is not None for group in result.groups)
        note += (
            f" The model's pooled AUC is a mean over {pooled:,} of the {len(result.groups):,} "
            "groups, by random effects, with Hartung and Knapp's interval, which is not widened."
        )
    if run.distinct_runs < FEWEST_RUNS and result.run.shows_jncc2:
        note += f" Determinacy has none, since that takes {FEWEST_RUNS} runs with different folds."
    slope = result.figures[result.leader.name].indicators.get("calibration_slope")
    if slope and slope.mean is not None and slope.low is None:
        note += " The calibration slope has none, since the AUC is not clearly above 0.5."
    return note


def _assumptions(result: RunResult) -> Iterator[str]:
    """Say which figures follow the doubts on gaps, the costs and the prevalences."""
    run, indicators = result.run, result.figures[with_own_label(result)[0].name].indicators
    if run.settings.doubts_gaps:
        gaps = "the gaps in doubt" if run.gap_valued else "all gaps"
        ignoring = result.ignoring_doubts
        but = f", but for those of {joined(ignoring)}" if ignoring else ""
        of_sets = f" Sets allow for the doubt{but}." if result.run.shows_jncc2 else ""
        yield f"Single answers and probabilities take {gaps} as MAR.{of_sets}"
    if run.positive is not None and len(result.classes) > 2 and "auc" in indicators:
        yield (
            f"For sensitivity, specificity, PPV, NPV and net benefit, a row counts as "
            f"{headline.positive(result)} if its probability is above {headline.threshold(result)}."
        )
    elif run.settings.has_costs and result.threshold is not None and not result.is_risk_model:
        yield f"Net benefit is taken at a threshold of {headline.threshold(result)}."
    if run.settings.prevalence:
        weighted = [METRICS[key].label for key in indicators if METRICS[key].is_weighted]
        yield (
            f"Weighted to the prevalence given: {', '.join(weighted) or 'no figure'}. The others "
            "count the rows as they are."
        )


def _of_answers(result: RunResult) -> list[str]:
    """Return the keys of the figures that need no sets."""
    return [
        key for key, metric in METRICS.items() if "sets" not in metric.needs and result.shows(key)
    ]


def _in_the_summary(keys: Iterable[str]) -> set[str]:
    return {key for key in keys if METRICS[key].shown in ("everywhere", "summary")}


def _judged(result: RunResult) -> dict[str, tuple[str, Indicators]]:
    """Return the short name and the figures of the leader, its rivals and the scores."""
    learners = [result.leader, *with_own_label(result)]
    found = {c.name: (c.short, result.figures[c.name].indicators) for c in learners}
    return found | {score.name: (score.name, score.indicators) for score in result.scores}


def _cells(indicators: Indicators, keys: Iterable[str]) -> list[Cell]:
    return [interval_cell(key, indicators[key]) if key in indicators else "" for key in keys]


def _by_short_name(result: RunResult, learners: Iterable[Learner[Any]]) -> dict[str, Indicators]:
    return {learner.short: result.figures[learner.name].indicators for learner in learners}


def _in_columns(
    result: RunResult,
    title: str,
    columns: Mapping[str, Indicators],
    keys: Iterable[str],
    main: Container[str] = (),
) -> Grid:
    """Return a line for each figure, with a column for each classifier and one that explains it.

    The console shows only the ``main`` figures.
    """
    rows: list[list[Cell]] = []
    for key in keys:
        cells: list[Cell] = [
            headline.with_rows(result, key, c[key]) if key in c else "" for c in columns.values()
        ]
        if any(cells) and len(result.classes) >= METRICS[key].fewest_classes:
            gloss = METRICS[key].gloss.replace("{positive}", headline.positive(result))
            media = EVERYWHERE if key in main else FILES
            rows.append([Only(media, METRICS[key].label, *cells, gloss)])
    return Grid([title, *columns, ""], rows, range(len(columns) + 2))


def _triage(result: RunResult, learner: Learner[Any]) -> Grid:
    """Return, for each true class, what one classifier's sets say of it."""
    figures = result.figures[learner.name]
    assert figures.triage is not None
    classes = Display(result.run.schema).classes
    rows: list[list[Cell]] = [
        [label, *map(share_cell, shares), interval_cell("", held)]
        for label, shares, held in zip(
            classes, figures.triage.tolist(), figures.class_coverage or (), strict=True
        )
    ]
    header = [f"sets of {learner.short}, by true class", "alone", "in a set", "wrong", "coverage"]
    return Grid(header, rows)


def _by_subgroup(result: RunResult, title: str, name: str, groups: Sequence[GroupFigures]) -> Grid:
    """Return one classifier's figures by subgroup. It has no rows if none is defined."""
    keys = defined_in(result, name, groups)
    positive = result.run.positive
    counted = [] if positive is None else [result.classes.index(positive)]
    rows: list[list[Cell]] = [
        [
            group.name,
            *map(number_cell, (group.rows, *(group.class_sizes[c] for c in counted))),
            *_cells(group.indicators[name], keys),
        ]
        for group in (groups if keys else ())
    ]
    sizes = ["rows", *(Display(result.run.schema).classes[c] for c in counted)]
    return Grid([title, *sizes, *(METRICS[key].label for key in keys)], rows, may_lose_columns=True)
