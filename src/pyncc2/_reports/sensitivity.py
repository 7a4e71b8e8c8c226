"""The reports of ``mar-sensitivity``."""

from collections.abc import Iterator

from pyncc2._evaluation.metrics import METRICS
from pyncc2._jobs.sensitivity import Scenario, Sensitivity
from pyncc2._reports import json_output, preamble
from pyncc2._reports.layout import UNDEFINED, Grid, amount, page, percent, with_spread
from pyncc2._words import listing, plural, show

TITLE = "what rests on missing at random"
_SHOWN = ("determinacy", "single_accuracy", "u65")
_MOST_ON_CONSOLE = 40
_MOST_NAMED = 5


def legend(result: Sensitivity) -> list[str]:
    """Say how to read the table."""
    lines = [
        "Each line takes one feature as non-MAR, in training and in testing, on the same folds.",
        "'lost' counts the rows that get one class with everything MAR, but several on that line.",
    ]
    if _has_unused(result):
        lines.append("'used in' counts the training sets in which the line's features were used.")
    return lines


def findings(result: Sensitivity) -> list[str]:
    """Say what was found, in a few sentences."""
    sentences = [*_losses(result), *_untested(result)]
    if names := result.run.settings.gap_as_value:
        sentences.append(
            f"Not tested, since a gap there is taken as a value: {listing(names, _MOST_NAMED)}."
        )
    return sentences or ["No feature has a missing value, so no conclusion rests on MAR."]


def _losses(result: Sensitivity) -> Iterator[str]:
    if not result.all_non_mar.used:
        return
    before, after = (s.indicators["determinacy"].mean for s in (result.all_mar, result.all_non_mar))
    yield (
        f"NCC2 gives one class for {percent(before)} of the rows if all gaps are missing at "
        f"random (MAR), and for {percent(after)} if none need be."
    )
    top = result.features[0]
    if top.lost:
        yield (
            f"The most rests on {top.name}: {amount(top.lost)} of the {result.run.rows:,} rows "
            "lose their single class if its gaps are not random."
        )


def _untested(result: Sensitivity) -> Iterator[str]:
    run = result.run
    never = [own.name for own in result.features if not own.used]
    constant = [name for name in never if run.dropped[name] == run.experiments]
    unselected = [name for name in never if run.dropped[name] < run.experiments]
    for names, why in (
        (constant, "having one value or one bin in every training set"),
        (unselected, "not being selected in any training set"),
    ):
        if names:
            yield (
                f"Never used, for {why}: {listing(names, _MOST_NAMED)}. This run can't tell what "
                "rests on those gaps, and does not show that they are harmless."
            )
    if constant:
        yield "Where the gap itself may be telling, as if only 'yes' is noted, try --gap-as-value."
    if partly := [own for own in result.features if 0 < own.used < run.experiments]:
        named = ", ".join(f"{show(own.name)} in {own.used:,}" for own in partly[:_MOST_NAMED])
        if len(partly) > _MOST_NAMED:
            named += f" and {len(partly) - _MOST_NAMED:,} more"
        yield (
            f"Used in only some of the {run.experiments:,} training sets: {named}. In the others "
            "nothing could be lost, so 'lost' may understate what rests on those gaps."
        )


def _has_unused(result: Sensitivity) -> bool:
    return any(own.used < result.run.experiments for own in result.features)


def grid(result: Sensitivity, *, spread: bool, most: int | None = None) -> Grid:
    """Return the ranked table, with all the features or the first few."""

    def row(name: str, scenario: Scenario) -> list[str]:
        cells = [name, f"{scenario.gaps:,}"]
        cells.append(UNDEFINED if scenario.lost is None else f"{scenario.lost:.1f}")
        for key in _SHOWN:
            estimate = scenario.indicators[key]
            cells.append(with_spread(key, estimate) if spread else percent(estimate.mean))
        return [*cells, f"{scenario.used:,}" if scenario.gaps else ""]

    joint = [result.all_non_mar if result.features else None, result.declared]
    rows = [row(f"({result.all_mar.name})", result.all_mar)]
    rows += [row(own.name, own) for own in result.features[:most]]
    rows += [row(f"({own.name})", own) for own in joint if own]
    header = ["non-MAR", "gaps", "lost", *(METRICS[key].label for key in _SHOWN), "used in"]
    if _has_unused(result):
        return Grid(header, rows)
    return Grid(header[:-1], [cells[:-1] for cells in rows])


def console(result: Sensitivity) -> list[str]:
    """Return the summary."""
    lines = [*preamble.facts(result.run, brief=True).lines(), *preamble.caveats(result.run), ""]
    lines += grid(result, spread=False, most=_MOST_ON_CONSOLE).lines()
    if (more := len(result.features) - _MOST_ON_CONSOLE) > 0:
        lines.append(f"The result file has {plural(more, 'more feature')}.")
    return [*lines, "", *legend(result), "", *findings(result)]


def report(result: Sensitivity) -> str:
    """Return the text of the Results file."""
    lines = preamble.opening(result.run, TITLE, result.notices)
    lines += ["", f"Validation Method: {preamble.method(result.run)}", "", *findings(result), ""]
    lines += [*grid(result, spread=True).lines(), "", *legend(result), preamble.SPREAD_NOTE]
    return page(lines)


def as_json(result: Sensitivity) -> json_output.Json:
    """Return the JSON object."""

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
    }
