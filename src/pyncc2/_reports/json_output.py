"""The objects that --json prints. Keys may be added, and none is ever removed."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pyncc2._evaluation.indicators import Estimate
from pyncc2._io.nonmar import Declarations
from pyncc2._jobs.results import Result, Run
from pyncc2._reports import preamble
from pyncc2._reports.summary import sets_of
from pyncc2._version import __version__

Json = dict[str, Any]


def of_run(run: Run, notices: tuple[str, ...]) -> Json:
    """Return what every command says about its run."""
    settings = run.settings
    training, testing, source, _ = settings.declarations or Declarations()
    s, epsilon = (None, None) if settings.caution else settings.prior
    options = {"s": s, "epsilon": epsilon, "caution": settings.caution}
    options_of_cv = {"runs": settings.runs, "folds": settings.folds} if run.fitted is None else {}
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
            **options_of_cv,
        },
        "notices": [*notices, *preamble.caveats(run)],
        "dropped": {name: n for name, n in preamble.per_feature(run, "dropped").items() if n},
        "classes": run.schema.classes,
    }
    if settings.select_features:
        document["selected"] = preamble.per_feature(run, "used")
    if settings.caution:
        keys = ("s", "epsilon", "experiments")
        document["caution"] = [dict(zip(keys, c, strict=True)) for c in preamble.cautions(run)]
    return document


def of_estimates(estimates: Mapping[str, Estimate]) -> Json:
    """Return one classifier's indicators."""
    return {name: dataclasses.asdict(estimate) for name, estimate in estimates.items()}


def of_result(result: Result) -> Json:
    """Return the output of cv, test or predict."""
    document = of_run(result._run, result.notices)
    if result.indicators:
        document["indicators"] = {
            name: of_estimates(own) for name, own in result.indicators.items()
        }
        document["class_accuracy"] = {
            name: list(map(dataclasses.asdict, own)) for name, own in result.class_accuracy.items()
        }
        document["confusion"] = {name: own.tolist() for name, own in result.confusion.items()}
    if result.predictions:
        document["predictions"] = _predictions(result)
    return document


def _predictions(result: Result) -> list[Json]:
    nbc, sets = result.predictions["nbc"], sets_of(result, result.predictions["ncc2"])
    rows: list[Json] = [
        {"nbc": label, "posterior": posterior, "ncc2": members}
        for label, posterior, members in zip(nbc.labels, nbc.scores.tolist(), sets, strict=True)
    ]
    keys = ("class", "scores", "ambiguity", "plausible")
    for choice in result._run.settings.classifiers:
        own = result.predictions[choice.name]
        columns = own.labels, own.scores.tolist(), own.ambiguity.tolist(), sets_of(result, own)
        for row, *values in zip(rows, *columns, strict=True):
            row[choice.name] = dict(zip(keys, values, strict=True))
    return rows
