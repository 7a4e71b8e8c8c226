"""Cross-validating a model's leader, so that the model can say how well it does."""

from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError
from pyncc2._learning.model import FittedModel, fit
from pyncc2._learning.model_validation import FigureKey, ModelValidation, StoredEstimate, Verdict
from pyncc2._learning.preparation import training_groups
from pyncc2._options.settings import Settings
from pyncc2._parallel import Progress
from pyncc2._validation.cross_validation import cross_validate
from pyncc2._validation.result import RunResult

_MOST_ANSWERS = 25_000  # rows times runs; on more rows, further runs hardly change a figure


def fit_and_validate(
    table: TypedTable, settings: Settings, progress: Progress | None = None
) -> tuple[FittedModel, list[str]]:
    """Learn a model that can be saved, with its validation."""
    return with_validation(*fit(table, settings, to_keep=True), table, settings, progress)


def with_validation(
    fitted: FittedModel,
    notices: list[str],
    table: TypedTable,
    settings: Settings,
    progress: Progress | None = None,
) -> tuple[FittedModel, list[str]]:
    """Validate a model that ``settings`` learnt from ``table``, or say that it can't be done."""
    if settings.no_validation:
        return fitted, notices
    rows, groups = int(fitted.counted.classes.sum()), training_groups(table)
    units = rows if groups is None else len(set(groups.tolist()))
    # The figures of single answers depend on none of the options for sets and ranges.
    of_the_leader = settings._replace(
        classifiers=(fitted.scoring_leader,),
        runs=max(1, min(settings.runs, _MOST_ANSWERS // rows)),
        folds=max(2, min(settings.folds, units)),
        coverage=None,
        pooled=False,
        caution=None,
        gamma=None,
        declarations=None,
    )
    try:
        result = cross_validate(table, of_the_leader, progress)
    except DataError:
        too_few = f"{table.origin.path}: too few rows, groups or classes to cross-validate."
        return fitted, [*notices, too_few]
    return fitted._replace(validation=_summary(result)), notices


def _summary(result: RunResult) -> ModelValidation:
    assert result.baseline is not None
    run, indicators = result.run, result.figures[result.leader.name].indicators
    positive = run.positive if len(result.classes) == 2 else None
    keys: list[FigureKey] = ["accuracy"]
    if positive is not None:
        keys = [result.auc, "calibration_slope", "observed_expected", "sensitivity", "specificity"]
    found = {key: indicators[key] for key in keys}
    return ModelValidation(
        classifier=result.leader.name,
        runs=run.distinct_runs,
        folds=run.settings.folds,
        groups=run.groups,
        rows=run.rows,
        positive=positive,
        cases=None if positive is None else run.class_sizes[result.classes.index(positive)],
        threshold=None if positive is None else result.threshold,
        baseline=result.baseline.accuracy,
        figures={key: StoredEstimate(e.mean, e.low, e.high) for key, e in found.items()},
        against_chance=_against_chance(result),
        findings=result.findings,
    )


def _against_chance(result: RunResult) -> Verdict:
    """Judge two classes by the AUC, and more by the cost or the accuracy."""
    assert result.baseline is not None
    indicators, bar, sign = result.figures[result.leader.name].indicators, 0.5, 1
    key: str = result.auc
    if len(result.classes) != 2:
        key, bar = "accuracy", result.baseline.accuracy
        if result.run.settings.has_costs_or_prevalences and "cost" in indicators:
            key, bar, sign = "cost", result.baseline.cost, -1
    found = indicators[key]
    if found.pooled is not None and sign * (found.pooled - bar) <= 1e-9:
        return "no better"
    worst = found.low if sign > 0 else found.high
    return "better" if worst is not None and sign * (worst - bar) > 0 else "not shown to be better"
