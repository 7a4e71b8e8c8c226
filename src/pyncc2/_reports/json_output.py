"""The objects that --json prints. Keys may be added, and none is ever removed."""

import dataclasses
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pyncc2._arrays import Bools, Floats
from pyncc2._learning.classifiers.registry import NBC, NCC2
from pyncc2._learning.run_info import RunInfo
from pyncc2._reports import run_facts
from pyncc2._validation.answer_table import AnswerTable, predictions_of
from pyncc2._validation.result import GroupFigures, RunResult
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._version import __version__

Json = dict[str, Any]


def text(document: Json) -> str:
    """Return the object as one line, which can't act on a terminal."""
    return _dumped(document) + "\n"


def of_run(run: RunInfo, notices: tuple[str, ...]) -> Json:
    """Return what every command says about its run."""
    settings = run.settings
    training, testing, source, _ = settings.declared
    s, epsilon = (None, None) if settings.caution else settings.prior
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
            "excluded": [exclusion._asdict() for exclusion in run.schema.origin.excluded],
        },
        "non_mar": {
            "file": source,
            "training": training,
            "testing": testing,
            "acted": run.acted,
            "training_sets": run.experiments,
        },
        "options": {
            "s": s,
            "epsilon": epsilon,
            "caution": settings.caution,
            "select_features": settings.select_features,
            "gap_as_value": settings.gap_as_value,
            "gamma": settings.gamma,
            "threshold": settings.threshold,
            "cost": dict(settings.cost),
            "prevalence": dict(settings.prevalence),
            "coverage": settings.coverage,
            "pooled": settings.pooled,
            "group": run.schema.origin.options.group,
            "seed": None if run.stored else settings.seed,
            **(options_of_cv if run.is_cross_validation else {}),
        },
        "notices": [*notices, *run_facts.caveats(run, of_all=True)],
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


def of_numbers(array: Floats | None) -> Any:
    """Return nested lists, with None for what is infinite or undefined."""
    return None if array is None else np.where(np.isfinite(array), array, np.array(None)).tolist()


def parts(result: RunResult) -> Iterator[str]:
    """Yield the text that cv, test or predict prints, in parts."""
    document = of_run(result.run, (*result.notices, *result.findings, *result.rivals_findings))
    document["leader"] = result.leader.name
    if result.reliance is not None:
        used, _, most = result.reliance  # the last digits depend on the blocks summed over
        shares = {name: round(share, 6) for name, share in most}
        document["reliance"] = {"features_used": round(used, 6), "most": shares}
    if ignoring := result.ignoring_doubts:
        document["ignoring_declarations"] = ignoring
    if result.failures:
        document["failures"] = dict(result.failures)
    if result.figures:
        document |= _validation(result)
    if result.run.is_cross_validation:
        yield text(document)
        return
    # The predictions come last, so that the list can be written a table at a time.
    opening, _, ending = text(document | {"predictions": []}).rpartition("[]")
    yield opening + "["
    for number, table in enumerate(result.tables):
        yield (", " if number else "") + _dumped(_predictions(result, table))[1:-1]
    yield "]" + ending


def _validation(result: RunResult) -> Json:
    assert result.baseline is not None
    figures, kinds = result.figures.items(), ("alone", "in_set", "wrong")

    def by_class(field: str) -> Json:
        found = ((name, getattr(scored, field)) for name, scored in figures)
        return {name: list(map(dataclasses.asdict, by)) for name, by in found if by}

    document: Json = {
        "baseline": {
            "class": result.classes[result.baseline.label],
            "accuracy": result.baseline.accuracy,
        },
        "findings": [*result.findings, *result.rivals_findings],
        "indicators": _by_name(
            {name: scored.indicators for name, scored in figures}
            | {score.name: score.indicators for score in result.scores}
        ),
        "class_accuracy": by_class("class_accuracy"),
        "class_coverage": by_class("class_coverage"),
        "triage": {
            name: [dict(zip(kinds, row, strict=True)) for row in of_numbers(scored.triage)]
            for name, scored in figures
            if scored.triage is not None
        },
        "confusion": {name: scored.confusion.tolist() for name, scored in figures},
    }
    if len(result.classes) == 2:
        document["differences"] = _by_name(result.differences)
    if (unlabelled := result.unlabelled) is not None:
        document["without_class"] = {
            "rows": unlabelled.rows,
            "accuracy": dict(unlabelled.accuracy),
            "class_shares": unlabelled.class_shares,
        }
    if result.groups:
        document["groups"] = [{"group": group.name, **_group(group)} for group in result.groups]
    if result.subgroups:
        document["subgroups"] = {
            column: {group.name: _group(group) for group in groups}
            for column, groups in result.subgroups.items()
        }
    if result.cohorts:
        from pyncc2._reports import table_one

        document["table_one"] = table_one.as_json(result.run.schema, result.cohorts)
    return document


def _by_name(indicators: Mapping[str, Mapping[str, Estimate]]) -> Json:
    return {name: of_estimates(estimates) for name, estimates in indicators.items()}


def _group(group: GroupFigures) -> Json:
    indicators = _by_name(group.indicators)
    return {"rows": group.rows, "class_rows": group.class_sizes, "indicators": indicators}


def _predictions(result: RunResult, table: AnswerTable) -> list[Json]:
    """Return an object for each row. The leader's answer comes first."""

    def objects(columns: Mapping[str, Iterable[Any] | None]) -> list[Json]:
        """Turn columns into rows. A column that is None is null in every row."""
        filled = ([None] * table.n_rows if c is None else c for c in columns.values())
        return [dict(zip(columns, row, strict=True)) for row in zip(*filled, strict=True)]

    def lists(array: Floats | None) -> list[Any] | None:
        return None if array is None else array.tolist()

    def sets(array: Bools | None) -> list[Any] | None:
        if array is None:
            return None
        return [list(itertools.compress(result.classes, row)) for row in array.tolist()]

    columns: dict[str, Iterable[Any] | None] = {} if table.ids is None else {"id": table.ids}
    ranges = {}
    for learner in result.learners:
        answer = table.answers[learner.name]
        if learner.name == NCC2:
            columns[NCC2] = sets(answer.sets)
            continue
        found = predictions_of(learner, answer, result.classes)
        if learner.name == NBC:
            columns |= {NBC: found.labels, "posterior": lists(found.scores)}
        else:
            columns[learner.name] = objects(
                {
                    "class": found.labels,
                    "scores": lists(found.scores),
                    "ambiguity": lists(found.ambiguity),
                    "plausible": sets(found.sets),
                }
            )
        if "posteriors" in learner.gives and found.lower is not None:
            ranges[learner.name] = objects(
                {"lower": lists(found.lower), "upper": lists(found.upper)}
            )
    if ranges:
        columns["ranges"] = objects(ranges)
    rows = objects(columns)
    for row, marks in zip(rows, table.marks or (), strict=False):
        if marks:
            row["marks"] = marks.splitlines()
    return rows


def _dumped(value: object) -> str:
    return json.dumps(value, allow_nan=False, check_circular=False).replace("\x7f", "\\u007f")
