"""What a model says of itself, wherever it is shown: how well it did in cross-validation."""

import dataclasses
from collections.abc import Iterator

from pyncc2._learning.model_validation import ModelValidation
from pyncc2._learning.run_info import RunInfo
from pyncc2._reports.blocks import Block, Cell, Grid, Heading, Notes
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import interval_cell
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._words import plural, show

HEADING = "How well it does"
_OTHER_DECISIONS = (
    "These figures are for the threshold, costs and prevalence that the model was fitted with. "
    "Others are in force here. To get their figures, fit the model again with them."
)
_NONE = (
    "This model holds no validation of this classifier, so nothing here says how well it does. A "
    'model gets one from "pyncc2 fit", for its leader, and loses it in an update.'
)


def warning(run: RunInfo) -> list[str]:
    """Return what must stand above the answers of a model that may be worthless."""
    if run.validation is None or run.validation.against_chance == "better":
        return []
    bar = "chance" if run.validation.positive else "always giving the same answer"
    return [
        f"In cross-validation this model was {run.validation.against_chance} than {bar}. Don't "
        "rely on its answers."
    ]


def section(run: RunInfo) -> Iterator[Block]:
    """Yield the figures and the findings, or say that there are none."""
    yield Heading(HEADING, method(run))
    if run.validation:
        yield from (figures(run, run.validation), Notes(remarks(run, run.validation)))


def method(run: RunInfo) -> str:
    """Say on which rows the figures rest."""
    if (found := run.validation) is None:
        return _NONE
    rows = plural(found.rows, "training row")
    if found.positive is not None:
        rows += f", of which {found.cases:,} were {_positive(run, found)}"
    groups = "" if found.groups is None else f", with each of {found.groups:,} groups in one fold"
    return (
        f"By {plural(found.runs, 'run')} of {found.folds}-fold cross-validation on its {rows}"
        f"{groups}. In brackets: 95% intervals."
    )


def figures(run: RunInfo, found: ModelValidation) -> Grid:
    """Return a line for each figure, with what it means."""
    rows: list[list[Cell]] = []
    for key, stored in found.figures.items():
        label = METRICS[key].label
        gloss = METRICS[key].gloss.replace("{positive}", _positive(run, found))
        if key in ("sensitivity", "specificity"):
            label += f" at {100 * (found.threshold or 0):.3g}%"
        elif key == "accuracy":
            gloss += f"; the commonest class gives {found.baseline:.1%}"
        estimate = Estimate(stored.mean, None, found.rows, stored.low, stored.high)
        rows.append([label, interval_cell(key, estimate), gloss])
    return Grid(["figure", "cross-validated", ""], rows, range(3))


def remarks(run: RunInfo, found: ModelValidation) -> list[str]:
    """Return the findings, and any reason why the figures don't apply as they stand."""
    return [*([_OTHER_DECISIONS] if run.validated_otherwise else []), *found.findings]


def as_json(run: RunInfo) -> dict[str, object]:
    """Return the keys that fit, describe and calculator share."""
    validation = run.validation and dataclasses.asdict(run.validation)
    if validation:
        validation["other_decisions"] = run.validated_otherwise
    return {"title": run.settings.title, "about": run.settings.about, "validation": validation}


def _positive(run: RunInfo, found: ModelValidation) -> str:
    return show(Display(run.schema).of_class(found.positive))
