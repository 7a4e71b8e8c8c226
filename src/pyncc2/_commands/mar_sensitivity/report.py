"""The report of ``mar-sensitivity``: its conclusions in words, its tables and its JSON."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import partial

from pyncc2 import _citations as citations
from pyncc2._commands.mar_sensitivity.analysis import Holding, Scenario, SensitivityResult
from pyncc2._commands.mar_sensitivity.predictors import FALSE_ALARMS, MOST_CANDIDATES, Predictor
from pyncc2._learning.classifiers.registry import JNCC2, NBC, NCC2, learners_of
from pyncc2._reports import json_output, methods, run_facts, sections
from pyncc2._reports.blocks import (
    CONSOLE,
    FILES,
    PAGE,
    Block,
    Cell,
    Chart,
    Findings,
    Grid,
    Heading,
    Limited,
    Notes,
    Only,
    Paragraph,
    Report,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import number_cell, share_cell
from pyncc2._reports.html import charts
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._version import __version__
from pyncc2._words import joined, listing, plural, show

_MOST_NAMED = 5  # features in one sentence; the rest are counted
_HOLD, _STAY = "hold", "stay the same"
_SHOWN = ("determinacy", "single_accuracy", "u65")  # in NCC2's table
_GAMMAS_ON_CONSOLE = (1, 1.5, 2, 4, 10, math.inf)
_MOST_ON_CONSOLE = 8  # features in a table
_MOST_CURVES = 5  # features in a chart
_MOST_WITHOUT_A_PREDICTOR = 40  # features that one sentence names
_LARGEST_GAMMA_DRAWN = 1000
_TOGETHER = "(all together)"


def report_of(result: SensitivityResult) -> Report:
    """Return the report."""
    return Report(
        "what rests on missing at random",
        subject=result.run.schema.origin.path,
        notices=result.notices,
        blocks=partial(_blocks, result),
        json=lambda: [json_output.text(_as_json(result))],
    )


def gamma_grid(result: SensitivityResult, name: str, field: str, most: int | None = None) -> Grid:
    """Return a field of ``Holding`` by feature and gamma. With a limit, only the main gammas."""
    gammas = result.gammas
    places = [
        place
        for place, gamma in enumerate(gammas)
        if most is None or gamma in _GAMMAS_ON_CONSOLE or place == result.focus
    ]
    rows: list[list[Cell]] = [
        [label, *(share_cell(getattr(line, field)[place]) for place in places)]
        for label, line in _lines(result, name, most).items()
    ]
    first, *header = (f"{gammas[p]:g}" if gammas[p] < math.inf else "no limit" for p in places)
    return Grid(["gaps in doubt", f"gamma {first}", *header], rows)


def _blocks(result: SensitivityResult) -> Iterator[Block]:
    run, with_ncc2 = result.run, run_facts.media_for_jncc2(result.run)
    yield from run_facts.opening_facts(run, result.notices)
    yield Findings([*_findings(result), *run_facts.caveats(run)])
    for name in result.classifiers if result.features else ():
        yield from _against_gamma(result, name)
    if result.predictors:
        yield Only(FILES, _gap_predictors(result))
    yield Only(with_ncc2, Limited(partial(_ncc2, result), console=_MOST_ON_CONSOLE))
    if (more := len(result.features) - _MOST_ON_CONSOLE) > 0:
        yield Only(CONSOLE, Paragraph(f"The result file has {plural(more, 'more feature')}."))
    yield Only(FILES & with_ncc2, _methods(result, dict.fromkeys([*result.classifiers, NCC2])))
    yield Only(FILES & ~with_ncc2, _methods(result, result.classifiers))
    yield Only(PAGE, sections.missing_values(run), sections.about(run, result.notices))


def _whose(classifier: str) -> str:
    """Name a classifier as the owner of its answers."""
    return f"{classifier.upper()}'s" if classifier in JNCC2 else f"the {classifier} classifier's"


def _verb(result: SensitivityResult, classifier: str) -> str:
    """Say what its answers do. They "hold" only by a bound that weighs every feature with gaps."""
    if classifier not in JNCC2:
        return f"are estimated to {_STAY}"
    return _STAY if result.run.without_a_choice else _HOLD


def _findings(result: SensitivityResult) -> Iterator[str]:
    """Say what was found, of the leading classifier."""
    if result.features:
        yield from _holding(result)
        yield from _limits(result)
    elif not any(result.run.gaps):
        if result.unlabelled:
            yield "No feature has a missing value in a row with a class."
        else:
            yield "No feature has a missing value, so no conclusion rests on MAR."
    if names := result.run.settings.gap_as_value:
        listed = listing(map(Display(result.run.schema).name, names), _MOST_NAMED)
        yield f"Not tested, since a gap there is taken as a value: {listed}."
    if result.unlabelled:
        yield _unlabelled(result)
    if result.predictors:
        yield _yardstick(result)


def _holding(result: SensitivityResult) -> Iterator[str]:
    name, holdings = next(iter(result.classifiers.items()))
    gamma, (hold, right) = result.gammas[result.focus], holdings.together
    if (share := hold[result.focus]) is None:
        return
    hold_or_stay = _verb(result, name)
    stay = _STAY if hold_or_stay == _HOLD else hold_or_stay  # where only some gaps are in doubt
    if gamma == 1:
        sentence = f"At gamma 1, which is MAR, {share:.1%} of {_whose(name)} answers are one class."
    else:
        sentence = (
            f"If some values of every feature may be {gamma:.15g} times as likely to go unrecorded "
            f"as others (gamma {gamma:.15g}), {share:.1%} of {_whose(name)} answers {hold_or_stay}."
        )
        if share:
            sentence += (
                f" Of those {right[result.focus]:.1%} are right, against {right[0]:.1%} under MAR."
            )
    yield f"{sentence} With no limit, {hold[-1]:.1%} {hold_or_stay}."
    if holdings.declared and (share := holdings.declared.hold[result.focus]) is not None:
        yield f"With only the declared gaps in doubt, {share:.1%} {stay} at gamma {gamma:g}."
    feature, (alone, _) = next(iter(holdings.features.items()))
    if len(holdings.features) > 1 and alone[-1] != alone[0]:
        feature = Display(result.run.schema).name(feature)
        yield (
            f"The most rests on {feature}: with only its gaps in doubt, {alone[result.focus]:.1%} "
            f"{stay} at gamma {gamma:g}, and {alone[-1]:.1%} with no limit."
        )


def _limits(result: SensitivityResult) -> Iterator[str]:
    run = result.doubting_all
    yield from run_facts.gap_limits_of_ranges(run, list(result.classifiers))
    if run.without_a_choice:
        yield (
            "That does not show those gaps to be harmless. Where the gap itself may be telling, as "
            "if only 'yes' is noted, try --gap-as-value."
        )


def _unlabelled(result: SensitivityResult) -> str:
    run, found = result.run, result.unlabelled
    assert found is not None
    name = next(iter(result.classifiers))
    label = run.positive or run.schema.classes[0]
    ranges = {f"the share of {show(label)}": found.class_shares[run.schema.classes.index(label)]}
    if name in found.accuracy:
        ranges[f"{_whose(name)} accuracy"] = found.accuracy[name]
    spans = [
        f"{what} could be from {low:.1%} to {high:.1%}" for what, (low, high) in ranges.items()
    ]
    return (
        f"No class is known for {found.rows:,} of the {found.total:,} rows. Every figure here "
        "leaves them out as if at random, and gamma does not test that. Over all the rows, "
        f"{joined(spans)}."
    )


def _strongest_first(predictors: Mapping[str, Predictor | None]) -> list[tuple[str, Predictor]]:
    """Return the predictors that were found, ranked by their lower limits."""
    found = [(name, best) for name, best in predictors.items() if best]
    return sorted(found, key=lambda item: -item[1].at_least)


def _yardstick(result: SensitivityResult) -> str:
    if not (found := _strongest_first(result.predictors)):
        return (
            "No observed feature predicts any gaps beyond chance. That does not show them to be "
            "random: a modest link can be missed, and they may depend on the missing values."
        )
    rank = {name: i for i, name in enumerate(next(iter(result.classifiers.values())).features)}
    found.sort(key=lambda item: rank.get(item[0], -1))
    display = Display(result.run.schema)
    cases = [
        f"those of {display.name(name)} by {display.name(best.feature)}, at an odds ratio of "
        f"{best.odds_ratio:,.1f} (at least {best.at_least:,.1f})"
        for name, best in found[:2]
    ]
    more = (
        f" {plural(len(found) - 2, 'more feature')} with gaps had a predictor." if found[2:] else ""
    )
    return f"To compare gamma with, observed features predict gaps: {'; '.join(cases)}.{more}"


def _methods_paragraph(result: SensitivityResult, shown: Collection[str]) -> Iterator[str]:
    """Describe the analysis for a paper, given the classifiers that the report shows."""
    run = result.run
    data, *design = methods.cross_validation_design(run, shown)
    yield data
    if result.unlabelled:
        yield (
            f"We excluded {plural(result.unlabelled.rows, 'row')} with no known class, which "
            "assumes that being without one is unrelated to the class; that was not varied."
        )
    words = {learner.name: learner.method for learner in learners_of(run.settings)}
    words[NBC] = "naive Bayes (NBC)"
    words[NCC2] = f"the naive credal classifier 2 (NCC2; {citations.NCC2.cited})"
    yield f"With pyncc2 {__version__} we ran {'; '.join(words[name] for name in shown)}."
    yield from design
    if not result.features:
        return
    finite = [gamma for gamma in result.gammas if gamma < math.inf]
    yield (
        f"We assessed how far {joined(list(map(_whose, result.classifiers)))} answers rest on "
        f"the {plural(sum(line.gaps for line in result.features), 'missing value')}, in "
        f"{plural(len(result.features), 'feature')}, being missing at random. Within a class, the "
        "odds of going unrecorded were allowed to differ between a feature's values by a factor "
        f"of at most gamma, from 1 (missing at random) to {finite[-1]:g} and without limit, both "
        "in the training rows and in the rows to classify, where they could instead differ by "
        "class as far as the training rows suggested. We did this for each feature alone and "
        "for all together, with numbers in fixed bands, and with the gaps of different features "
        "taken as unrelated within a class. An answer stayed the same if no other class was as "
        "good anywhere in the resulting range of probabilities. We report the share of the "
        "held-out answers that stayed, and the share of those that were right, over all rows and "
        "runs; these leave out sampling error."
    )
    yield from run_facts.gap_limits_of_ranges(result.doubting_all, list(result.classifiers))
    yield (
        "As a benchmark for gamma, we sought for each feature the greatest odds ratio of being "
        "missing between two levels, or thirds, of another feature, and report it where a "
        f"likelihood-ratio test passed a Bonferroni level of {FALSE_ALARMS:g}."
    )


def _methods(result: SensitivityResult, shown: Collection[str]) -> Iterator[Block]:
    text = " ".join(_methods_paragraph(result, shown))
    yield from (Heading("Methods"), Paragraph(text), Notes(citations.cited_in(text)))


def _lines(result: SensitivityResult, classifier: str, most: int | None) -> dict[str, Holding]:
    holdings, display = result.classifiers[classifier], Display(result.run.schema)
    features = {display.name(name): line for name, line in [*holdings.features.items()][:most]}
    declared = {"(as declared)": holdings.declared} if holdings.declared else {}
    return {_TOGETHER: holdings.together, **declared, **features}


def _against_gamma(result: SensitivityResult, name: str) -> Iterator[Block]:
    holding = f"The share of {_whose(name)} answers that {_verb(result, name)}"
    for field, title, axis in (
        ("hold", holding, "answers that stay the same"),
        ("right", "The share of those that are right", "right, of those that stay"),
    ):
        yield Heading(title)
        draw = partial(_curves, result, name, field, axis)
        yield Chart(draw, f"{title}, against gamma. The table below has the figures.")
        yield Limited(partial(gamma_grid, result, name, field), console=_MOST_ON_CONSOLE)
    yield Notes(
        [
            "Gamma is how many times as likely, in odds, some values may be to go unrecorded as "
            "others; 1 is missing at random. An answer counts if it is the same over the whole "
            "range that such gaps leave."
        ]
    )


def _curves(result: SensitivityResult, name: str, field: str, y_label: str) -> str:
    """Draw a field of ``Holding`` against gamma, with an upright line at the run's own gamma."""
    finite = [gamma for gamma in result.gammas if gamma <= _LARGEST_GAMMA_DRAWN]
    mark, handles = result.run.settings.gamma, {}
    with charts.drawing(3.4) as (axes, image):
        colours = iter(colour for colour in charts.COLOURS if colour != "#000000")
        for label, line in _lines(result, name, _MOST_CURVES).items():
            pairs = zip(finite, getattr(line, field), strict=False)
            if points := [(x, y) for x, y in pairs if y is not None]:
                colour, width = ("black", 2.2) if label == _TOGETHER else (next(colours), 1.3)
                (handles[label],) = axes.plot(*zip(*points, strict=True), color=colour, lw=width)
        if mark in finite:
            axes.axvline(mark, color="#555", linewidth=0.8)
        ticks = [gamma for gamma in (1, 1.5, 2, 4, 10, 100, 1000) if gamma <= finite[-1]]
        axes.set(xscale="log", xlabel="gamma", ylabel=y_label, ylim=(-0.02, 1.02))
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
        charts.in_percent(axes.yaxis)
        axes.grid()
        if handles:
            charts.legend(axes, list(handles.values()), list(handles))
    return image[0]


def _gap_predictors(result: SensitivityResult) -> Iterator[Block]:
    """Yield how far gaps depend on other features, which suggests what gamma is plausible."""
    note = (
        "For comparison: the odds ratio of going unrecorded between two labels, or two thirds, of "
        "another feature. It is given only where it stands out from chance, and 'at least' allows "
        "for the search. How far gaps depend on the missing value itself, no data can show."
    )
    if len(result.run.schema.names) > MOST_CANDIDATES:
        note += f" The {MOST_CANDIDATES} most complete features were tried."
    yield Heading("How strongly the observed features predict the gaps", note)
    shown = Display(result.run.schema).name
    rows: list[list[Cell]] = [
        [shown(name), shown(best.feature), *(number_cell(ratio, ",.1f") for ratio in best[1:])]
        for name, best in _strongest_first(result.predictors)
    ]
    yield Grid(["gaps of", "best predictor", "odds ratio", "at least"], rows, (0, 1))
    if without := [shown(name) for name, best in result.predictors.items() if not best]:
        yield Notes([f"None stands out for {listing(without, _MOST_WITHOUT_A_PREDICTOR)}."])


def _ncc2(result: SensitivityResult, most: int | None) -> Iterator[Block]:
    def row(name: str, scenario: Scenario) -> list[Cell]:
        shares = (share_cell(scenario.indicators[key].pooled) for key in _SHOWN)
        used = number_cell(scenario.used) if scenario.gaps else ""
        return [name, number_cell(scenario.gaps), number_cell(scenario.lost, ".1f"), *shares, used]

    run, gamma = result.run, result.run.settings.gamma
    joint = [result.all_non_mar if result.features else None, result.declared]
    rows = [row(f"({result.all_mar.name})", result.all_mar)]
    display = Display(run.schema)
    rows += [row(display.name(line.name), line) for line in result.features[:most]]
    rows += [row(f"({line.name})", line) for line in joint if line]
    header = ["non-MAR", "gaps", "lost", *(METRICS[key].label for key in _SHOWN), "used in"]
    notes = [
        "Each line takes one feature as non-MAR, in training and in testing, on the same folds. "
        "The shares are of all the rows, and not means over the folds.",
        "'lost' counts the rows that get one class with everything MAR, but several on that line.",
    ]
    width = -1
    if any(line.used < run.experiments for line in result.features):
        width = len(header)
        notes.append("'used in' counts the training sets in which the line's features were used.")
    notes += run_facts.gap_limits_of_ncc2(result.doubting_all)
    yield Heading(f"NCC2 at gamma {gamma:g}" if gamma else "NCC2, if the gaps may hide anything")
    yield Grid(header[:width], [cells[:width] for cells in rows])
    yield Notes(notes)


def _as_json(result: SensitivityResult) -> json_output.Json:
    """Return the JSON object. A gamma of null is no limit."""

    def entry(scenario: Scenario) -> json_output.Json:
        return {
            "gaps": scenario.gaps,
            "lost": scenario.lost,
            "used": scenario.used,
            "indicators": json_output.of_estimates(scenario.indicators),
        }

    return json_output.of_run(result.run, result.notices) | {
        "all_mar": entry(result.all_mar),
        "features": [{"name": scenario.name} | entry(scenario) for scenario in result.features],
        "all_non_mar": entry(result.all_non_mar),
        "declared": result.declared and entry(result.declared),
        "gammas": [gamma if gamma < math.inf else None for gamma in result.gammas],
        "holding": {
            name: {
                "together": holdings.together._asdict(),
                "declared": holdings.declared and holdings.declared._asdict(),
                "features": {key: line._asdict() for key, line in holdings.features.items()},
            }
            for name, holdings in result.classifiers.items()
        },
        "predictors": {name: best and best._asdict() for name, best in result.predictors.items()},
        "unlabelled": result.unlabelled and result.unlabelled._asdict(),
    }
