"""The report of ``mar-sensitivity``, and its JSON."""

from collections.abc import Iterator

from pyncc2._evaluation.metrics import METRICS
from pyncc2._reports import json_output, preamble, sections
from pyncc2._reports.document import (
    Block,
    Cell,
    Document,
    Findings,
    Grid,
    Heading,
    Medium,
    Notes,
)
from pyncc2._reports.layout import amount, number_cell, percent, share_cell
from pyncc2._sensitivity.scenarios import Scenario, Sensitivity
from pyncc2._words import listing, show

_SHOWN = ("determinacy", "single_accuracy", "u65")
_MOST_ON_CONSOLE = 40
_MOST_NAMED = 5


def document(result: Sensitivity, medium: Medium) -> Document:
    """Return the report."""
    title = "what rests on missing at random"
    return Document(title, result.run.schema.origin.path, _blocks(result, medium))


def _blocks(result: Sensitivity, medium: Medium) -> Iterator[Block]:
    run, most = result.run, _MOST_ON_CONSOLE if medium == "console" else None
    yield from preamble.head(run, result.notices, medium)
    yield Findings(findings(result) + preamble.caveats(run))
    yield Heading("NCC2, if the gaps may hide anything", f"{preamble.method(run)}.")
    yield grid(result, most=most)
    yield Notes(legend(result))
    if medium == "page":
        yield from (*sections.missing_values(run), *sections.about(run, result.notices))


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
    never = [line.name for line in result.features if not line.used]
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
    if partly := [line for line in result.features if 0 < line.used < run.experiments]:
        named = ", ".join(f"{show(line.name)} in {line.used:,}" for line in partly[:_MOST_NAMED])
        if len(partly) > _MOST_NAMED:
            named += f" and {len(partly) - _MOST_NAMED:,} more"
        yield (
            f"Used in only some of the {run.experiments:,} training sets: {named}. In the others "
            "nothing could be lost, so 'lost' may understate what rests on those gaps."
        )


def _has_unused(result: Sensitivity) -> bool:
    return any(line.used < result.run.experiments for line in result.features)


def grid(result: Sensitivity, most: int | None = None) -> Grid:
    """Return the ranked table, with all the features or the first few."""

    def row(name: str, scenario: Scenario) -> list[Cell]:
        shares = (share_cell(scenario.indicators[key].mean) for key in _SHOWN)
        used = number_cell(scenario.used) if scenario.gaps else ""
        return [name, number_cell(scenario.gaps), number_cell(scenario.lost, ".1f"), *shares, used]

    joint = [result.all_non_mar if result.features else None, result.declared]
    rows = [row(f"({result.all_mar.name})", result.all_mar)]
    rows += [row(line.name, line) for line in result.features[:most]]
    rows += [row(f"({line.name})", line) for line in joint if line]
    header = ["non-MAR", "gaps", "lost", *(METRICS[key].label for key in _SHOWN), "used in"]
    if _has_unused(result):
        return Grid(header, rows)
    return Grid(header[:-1], [cells[:-1] for cells in rows])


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
