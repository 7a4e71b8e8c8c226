"""The objects that --json prints. Keys may be added, and none is ever removed."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.results import Outcome
from pyncc2._jobs.run import Run
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._options.settings import Declarations
from pyncc2._reports import preamble
from pyncc2._version import __version__

Json = dict[str, Any]


def text(document: Json) -> str:
    """Return the object as one line, which can't act on a terminal."""
    return json.dumps(document, allow_nan=False).replace("\x7f", "\\u007f") + "\n"


def of_run(run: Run, notices: tuple[str, ...]) -> Json:
    """Return what every command says about its run."""
    settings = run.settings
    training, testing, source, _ = settings.declarations or Declarations()
    s, epsilon = (None, None) if settings.caution else settings.prior
    options = {"s": s, "epsilon": epsilon, "caution": settings.caution}
    options_of_cv = {"runs": settings.runs, "folds": settings.folds}
    document: Json = {
        "version": __version__,
        "command": run.command,
        "data": {
            "file": run.schema.origin.path,
            "rows": run.rows,
            "class": run.schema.target.name,
            "features": run.schema.names,
            "left_out": run.schema.origin.left_out,
        },
        "non_mar": {"file": source, "training": training, "testing": testing},
        "options": {
            **options,
            "select_features": settings.select_features,
            "seed": None if run.stored else settings.seed,
            **(options_of_cv if run.is_cross_validation else {}),
        },
        "notices": [*notices, *preamble.caveats(run)],
        "dropped": {name: n for name, n in run.dropped.items() if n},
        "classes": run.schema.classes,
    }
    if settings.select_features:
        document["selected"] = dict(run.used)
    if settings.caution:
        keys = ("s", "epsilon", "experiments")
        document["caution"] = [dict(zip(keys, c, strict=True)) for c in run.cautions]
    return document


def of_estimates(estimates: Mapping[str, Estimate]) -> Json:
    """Return one classifier's indicators."""
    return {name: dataclasses.asdict(estimate) for name, estimate in estimates.items()}


def of_result(result: Outcome) -> Json:
    """Return the output of cv, test or predict."""
    document = of_run(result.run, result.notices)
    if figures := result.figures.items():
        document["indicators"] = {name: of_estimates(own.indicators) for name, own in figures}
        document["class_accuracy"] = {
            name: list(map(dataclasses.asdict, own.class_accuracy))
            for name, own in figures
            if own.class_accuracy
        }
        document["confusion"] = {name: own.confusion.tolist() for name, own in figures}
    if result.predictions:
        document["predictions"] = _predictions(result)
    return document


def _predictions(result: Outcome) -> list[Json]:
    nbc, sets = result.predictions[NBC], result.sets_of(NCC2)
    rows: list[Json] = [
        {NBC: label, "posterior": posterior, NCC2: members}
        for label, posterior, members in zip(nbc.labels, nbc.scores.tolist(), sets, strict=True)
    ]
    keys = ("class", "scores", "ambiguity", "plausible")
    for name in (learner.name for learner in result.others):
        own = result.predictions[name]
        columns = own.labels, own.scores.tolist(), own.ambiguity.tolist(), result.sets_of(name)
        for row, *values in zip(rows, *columns, strict=True):
            row[name] = dict(zip(keys, values, strict=True))
    return rows
