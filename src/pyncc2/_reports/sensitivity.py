"""The reports of ``mar-sensitivity``."""

from pyncc2._jobs.sensitivity import Scenario, Sensitivity
from pyncc2._reports import json_output, preamble
from pyncc2._reports.layout import Grid, amount, page, percent, with_spread

TITLE = "what rests on missing at random"
_SHOWN = {"determinacy": "determinacy", "single_accuracy": "single accuracy", "u65": "u65"}
LEGEND = (
    "Each line takes one feature as non-MAR, in training and in testing, on the same folds.",
    "'lost' counts the rows that get one class with everything MAR, but several on that line.",
)


def findings(result: Sensitivity) -> list[str]:
    """Say what was found, in a few sentences."""
    if not result.features:
        return ["No feature has a missing value, so no conclusion rests on the MAR assumption."]
    before, after = (s.indicators["determinacy"].mean for s in (result.all_mar, result.all_non_mar))
    sentences = [
        f"NCC2 gives one class for {percent(before)} of the rows if all gaps are missing at "
        f"random (MAR), and for {percent(after)} if none need be."
    ]
    top = result.features[0]
    if top.lost:
        sentences.append(
            f"The most rests on {top.name}: {amount(top.lost)} of the {result.run.rows:,} rows "
            "lose their single class if its gaps are not random."
        )
    return sentences


def grid(result: Sensitivity, *, spread: bool) -> Grid:
    """Return the ranked table."""
    scenarios = [result.all_mar, *result.features]
    scenarios += [result.all_non_mar] * bool(result.features)
    scenarios += [result.declared] if result.declared else []
    rows = [
        [
            scenario.name if scenario in result.features else f"({scenario.name})",
            f"{scenario.gaps:,}",
            f"{scenario.lost:.1f}",
            *(
                with_spread(name, estimate) if spread else percent(estimate.mean)
                for name, estimate in ((name, scenario.indicators[name]) for name in _SHOWN)
            ),
        ]
        for scenario in scenarios
    ]
    return Grid(["non-MAR", "gaps", "lost", *_SHOWN.values()], rows)


def console(result: Sensitivity) -> list[str]:
    """Return the summary."""
    lines = [*preamble.facts(result.run, brief=True).lines(), *preamble.caveats(result.run)]
    return [*lines, "", *grid(result, spread=False).lines(), "", *LEGEND, "", *findings(result)]


def report(result: Sensitivity) -> str:
    """Return the text of the Results file."""
    lines = preamble.opening(result.run, TITLE, result.notices)
    lines += ["", f"Validation Method: {preamble.method(result.run)}", "", *findings(result), ""]
    lines += [*grid(result, spread=True).lines(), "", *LEGEND, preamble.SPREAD_NOTE]
    return page(lines)


def as_json(result: Sensitivity) -> json_output.Json:
    """Return the JSON object."""

    def entry(scenario: Scenario) -> json_output.Json:
        indicators = json_output.of_estimates(scenario.indicators)
        return {"gaps": scenario.gaps, "lost": scenario.lost, "indicators": indicators}

    return json_output.of_run(result.run, result.notices) | {
        "all_mar": entry(result.all_mar),
        "features": [{"name": scenario.name} | entry(scenario) for scenario in result.features],
        "all_non_mar": entry(result.all_non_mar),
        "declared": result.declared and entry(result.declared),
    }
