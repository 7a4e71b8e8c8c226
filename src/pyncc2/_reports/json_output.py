"""The objects that --json prints. Keys may be added, and none is ever removed."""

import dataclasses
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.classified import Block
from pyncc2._jobs.results import Outcome
from pyncc2._jobs.run import Run
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._options.settings import Declarations
from pyncc2._reports import columns, preamble
from pyncc2._table.texts import Texts
from pyncc2._version import __version__

Json = dict[str, Any]


def text(document: Json) -> str:
    """Return the object as one line, which can't act on a terminal."""
    return _dumped(document) + "\n"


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
        "non_mar": {
            "file": source,
            "training": training,
            "testing": testing,
            "acted": run.acted,
            "training_sets": run.experiments,
        },
        "options": {
            **options,
            "select_features": settings.select_features,
            "gap_as_value": settings.gap_as_value,
            "threshold": settings.threshold,
            "cost": dict(settings.cost),
            "prevalence": dict(settings.prevalence),
            "coverage": settings.coverage,
            "pooled": settings.pooled,
            "group": run.schema.origin.options.group,
            "seed": None if run.stored else settings.seed,
            **(options_of_cv if run.is_cross_validation else {}),
        },
        "notices": [*notices, *preamble.caveats(run)],
        "dropped": {name: n for name, n in run.dropped.items() if n},
        "classes": run.schema.classes,
        "positive": run.positive,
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


def parts(result: Outcome) -> Iterator[str]:
    """Yield the text that cv, test or predict prints, in parts."""
    document = of_run(result.run, (*result.notices, *result.findings))
    if result.figures:
        document |= _validation(result)
    if result.classified is None or result.run.is_cross_validation:
        yield text(document)
        return
    before = _dumped(document).removesuffix("}") + ', "predictions": ['
    for block in result.classified.blocks:
        yield before + _predictions(result, block)
        before = ", "
    yield "]}\n"


def _validation(result: Outcome) -> Json:
    assert result.baseline is not None
    figures, kinds = result.figures.items(), ("alone", "in_set", "wrong")

    def by_class(field: str) -> Json:
        found = ((name, getattr(own, field)) for name, own in figures)
        return {name: list(map(dataclasses.asdict, own)) for name, own in found if own}

    document: Json = {
        "baseline": {
            "class": result.classes[result.baseline.label],
            "accuracy": result.baseline.accuracy,
        },
        "findings": result.findings,
        "indicators": {name: of_estimates(own.indicators) for name, own in figures},
        "class_accuracy": by_class("class_accuracy"),
        "class_coverage": by_class("class_coverage"),
        "triage": {
            name: [
                {kind: None if math.isnan(v) else v for kind, v in zip(kinds, row, strict=True)}
                for row in own.triage.tolist()
            ]
            for name, own in figures
            if own.triage is not None
        },
        "confusion": {name: own.confusion.tolist() for name, own in figures},
    }
    if result.groups:
        document["groups"] = [
            {
                "group": group.name,
                "rows": sum(group.class_sizes),
                "class_rows": group.class_sizes,
                "indicators": {name: of_estimates(own) for name, own in group.indicators.items()},
            }
            for group in result.groups
        ]
    return document


def _predictions(result: Outcome, block: Block) -> str:
    """Return the rows' objects, with commas between them."""

    def quoted(texts: Texts) -> Texts:
        return columns.written(texts, lambda distinct: map(_dumped, distinct))

    def numbers(values: Floats) -> list[str]:
        if not np.isfinite(values).all():
            raise ValueError("JSON has only finite numbers")
        return columns.of_numbers(values, "%r", ", ")

    nbc, classes = block.predictions[NBC], result.classes
    layout = f'"{NBC}": %s, "posterior": [%s], "{NCC2}": %s'
    values: list[Iterable[str]] = [quoted(Texts.of(nbc.labels)), numbers(nbc.scores)]
    values.append(columns.of_sets(block.predictions[NCC2].sets, classes, _dumped))
    if block.ids is not None:
        layout, values = f'"id": %s, {layout}', [quoted(block.ids), *values]
    for learner in result.others:
        own = block.predictions[learner.name]
        layout += f", {_dumped(learner.name).replace('%', '%%')}: "
        layout += '{"class": %s, "scores": [%s], "ambiguity": %s, "plausible": %s}'
        values += [quoted(Texts.of(own.labels)), numbers(own.scores), numbers(own.ambiguity)]
        values.append(columns.of_sets(own.sets, classes, _dumped))
    return ", ".join(map(f"{{{layout}}}".__mod__, zip(*values, strict=True)))


def _dumped(value: object) -> str:
    return json.dumps(value, allow_nan=False).replace("\x7f", "\\u007f")
