"""The methods of one run of cv or test, as a paragraph for a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pyncc2 import _works as works
from pyncc2._jobs.results import Outcome
from pyncc2._jobs.run import Run
from pyncc2._learners.registry import NBC
from pyncc2._options.settings import Declarations
from pyncc2._version import __version__
from pyncc2._words import joined, plural, show

_MOST_NAMED = 12


def paragraph(result: Outcome) -> str:
    """Return the paragraph. ``works.cited_in`` lists what it cites."""
    run = result.run
    sentences = [
        *_data(run),
        *_classifiers(run),
        *_gaps(run),
        *_others(result),
        *_decisions(run),
        *_validation(result),
        *_figures(result),
        *_intervals(result),
    ]
    return " ".join(sentences)


def _features(names: Sequence[str]) -> str:
    quoted = list(map(show, names))
    if len(names) > _MOST_NAMED:
        return f"{len(names):,} features (among them {joined(quoted[:3])})"
    return joined(quoted)


def _share(value: float) -> str:
    return f"{100 * value:.6g}%"


def _data(run: Run) -> Iterator[str]:
    schema = run.schema
    classes = f"{len(schema.classes):,} classes"
    if len(schema.classes) <= _MOST_NAMED:
        pairs = zip(schema.classes, run.class_sizes, strict=True)
        classes = joined([f"{size:,} {show(label)}" for label, size in pairs])
    data = "data" if run.is_cross_validation else "training data"
    yield (
        f"The {data} had {plural(run.rows, 'row')} with a known value of "
        f"{show(schema.target.name)} ({classes}) and {plural(len(schema.features), 'feature')}."
    )


def _classifiers(run: Run) -> Iterator[str]:
    settings, (s, epsilon) = run.settings, run.settings.prior
    yield (
        "We used a naive Bayes classifier (NBC) with Laplace smoothing and the naive credal "
        f"classifier 2 (NCC2; {works.NCC2.cited}), which answers with a set of classes where the "
        f"data do not justify a single one, as implemented in pyncc2 {__version__}."
    )
    if any(feature.labels is None for feature in run.schema.features):
        yield (
            "For these two, numeric features were discretized by a variant of the minimum "
            f"description length rule ({works.DISCRETIZER.cited}), and left out where it found no "
            "cut."
        )
    if settings.select_features:
        yield (
            "Their features were selected by a forward search on NBC's Brier score in an inner "
            "cross-validation."
        )
    prior = f"NCC2's prior had s = {s:.15g} imaginary {'row' if s == 1 else 'rows'}"
    if epsilon:
        prior += f", of which a share of {epsilon:.15g} was fixed and uniform"
    if settings.caution and run.is_cross_validation:
        yield (
            "The weight s of NCC2's prior, and the share of it that was fixed and uniform, were "
            "chosen by the utility u65 in an inner cross-validation."
        )
    elif settings.caution:
        yield f"{prior}; both were chosen by the utility u65 in an inner cross-validation."
    else:
        yield f"{prior}."


def _gaps(run: Run) -> Iterator[str]:
    gaps = dict(zip(run.schema.names, run.gaps, strict=True))
    valued = [name for name in run.settings.gap_as_value if gaps[name]]
    training, testing, *_ = run.settings.declarations or Declarations()
    data = "the data" if run.is_cross_validation else "the training data"
    if total := sum(run.gaps):
        share = total / (run.rows * len(gaps))
        percent = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        were = "was" if total == 1 else "were"
        yield f"In {data}, {plural(total, 'value')} ({percent}) {were} missing."
    else:
        yield f"No value was missing in {data}."
    if valued:
        yield (
            f"For {_features(valued)}, being missing was taken as a value of its own, "
            "which assumes that values go missing in the same way in new rows."
        )
    if training or testing:
        stages = [
            f"{'every feature' if names == run.schema.names else _features(names)} {stage}"
            for names, stage in (
                [(training, "in all rows")]
                if training == testing
                else [(training, "in the training rows"), (testing, "in the rows to classify")]
            )
            if names
        ]
        yield (
            f"NCC2 made no assumption on why values were missing for {', and for '.join(stages)}, "
            "and allowed for every value that they could have had; NBC took them as missing at "
            "random."
        )
    if total or not run.is_cross_validation:
        which = "any other" if valued or training or testing else "any"
        yield f"NBC and NCC2 took {which} missing values as missing at random, and imputed none."


def _others(result: Outcome) -> Iterator[str]:
    settings = result.run.settings
    if others := [own for own in result.others if not own.leans_on]:
        yield f"We also ran {'; '.join(own.method for own in others)}."
        if settings.select_features:
            yield "Feature selection did not apply there."
        blind = [own.name for own in others if "gap_as_value" not in own.follows]
        if settings.gap_as_value and blind:
            yield f"Being missing was not taken as a value by {joined(blind)}."
        declared = settings.declarations or Declarations()
        wary = [f"the {own.title.lower()}" for own in others if "non_mar_testing" in own.follows]
        if declared.testing and wary:
            yield (
                f"Besides NCC2, only the sets of {joined(wary)} allowed for values missing not at "
                "random, and only in the rows to classify."
            )
        elif declared.training or declared.testing:
            yield "Only NCC2 allowed for values missing not at random."
    if settings.coverage:
        rows = "all rows" if settings.pooled else "the rows of each class"
        yield (
            "Each classifier with probabilities also gave conformal sets that aim to hold the true "
            f"class in {_share(settings.coverage)} of {rows}, with limits from an inner "
            "cross-validation."
        )


def _decisions(run: Run) -> Iterator[str]:
    settings = run.settings
    if settings.prevalence:
        shares = joined(
            [f"{_share(share)} for {show(label)}" for label, share in settings.prevalence]
        )
        unnamed = len(run.schema.classes) - len(settings.prevalence)
        rest = "; the other classes shared the rest as in training" if unnamed > 1 else ""
        yield f"Probabilities were adjusted to a prevalence of {shares}{rest}."
    if settings.threshold:
        yield (
            f"A row was classified as {show(run.positive or '')} when its probability exceeded "
            f"{_share(settings.threshold)}, and NCC2's sets followed the same threshold."
        )
    elif settings.cost:
        costs = [f"{cost:.15g} for {show(label)}" for label, cost in settings.cost]
        if len(costs) < len(run.schema.classes):
            costs.append("1 otherwise")
        yield (
            "Answers minimized the expected cost, where the cost of missing a row was "
            f"{joined(costs)}."
        )


def _validation(result: Outcome) -> Iterator[str]:
    run, settings = result.run, result.run.settings
    column = show(run.schema.origin.options.group or "")
    if run.is_cross_validation:
        runs = plural(settings.runs, "run")
        folds = f"{runs} of stratified {settings.folds}-fold cross-validation"
        if run.groups == settings.folds:
            folds = f"{runs} of leaving out each of the {run.groups:,} groups of {column} in turn"
        elif run.groups is not None:
            folds = (
                f"{runs} of {settings.folds}-fold cross-validation, in which each of the "
                f"{run.groups:,} groups of {column} stayed within one fold"
            )
        elif settings.folds == run.rows:
            folds = f"{runs} of leave-one-out cross-validation"
        yield (
            f"Performance was estimated by {folds} (seed {settings.seed}). Every step of learning "
            "was repeated inside each training set."
        )
        return
    assert run.testing is not None
    rows = plural(result.figures[NBC].indicators["accuracy"].rows, "row")
    groups = "" if run.groups is None else f", in {plural(run.groups, 'group')}"
    if run.testing.path == run.schema.origin.path and Path(run.testing.path).is_file():
        yield f"Performance was measured on the training data itself ({rows}), which flatters it."
    else:
        yield f"Performance was measured on a testing set of {rows} with a known class{groups}."
    if not run.stored and (
        settings.caution or settings.select_features or settings.coverage or result.others
    ):
        yield f"The seed was {settings.seed}."


def _figures(result: Outcome) -> Iterator[str]:
    run, indicators = result.run, result.figures[NBC].indicators
    yield (
        "We report accuracy beside that of always giving the commonest training class and, for "
        "sets, the share of rows that get one class (determinacy) and the utilities u65 and u80 "
        f"({works.UTILITY.cited})."
    )
    if run.positive is not None and result.threshold is not None:
        rest = " against all others" if len(run.schema.classes) > 2 else ""
        yield (
            f"With {show(run.positive)} as the positive class{rest}, we report sensitivity, "
            "specificity, predictive values, the area under the ROC curve (AUC), Brier score, "
            "log loss, calibration slope and intercept, and net benefit "
            f"({works.NET_BENEFIT.cited}) at a threshold of {100 * result.threshold:.3g}%."
        )
    if run.settings.prevalence and {"log_loss", "cost"} & indicators.keys():
        yield (
            "Rows were weighted to the prevalence for any predictive values, Brier score, log "
            "loss, calibration, net benefit and cost, and not for the other figures."
        )
    if run.is_cross_validation:
        sentence = (
            "Accuracy and the figures of the sets are means over the folds. Any others, and those "
            "by class, come from the out-of-fold predictions of a whole run"
        )
        if run.settings.runs > 1:
            sentence += ", averaged over the runs"
        yield sentence + ("; AUC compares only rows of one fold." if "auc" in indicators else ".")


def _intervals(result: Outcome) -> Iterator[str]:
    run, indicators = result.run, result.figures[NBC].indicators
    kinds = [f"score intervals ({works.WILSON.cited}) for shares and other bounded figures"]
    if "auc" in indicators:
        kinds[0] += f", with a nonparametric variance for AUC ({works.DELONG.cited})"
    if "log_loss" in indicators:
        kinds.append(f"gamma intervals ({works.GAMMA.cited}) for log loss")
    if "calibration_slope" in indicators:
        kinds.append("Wald intervals for calibration")
    yield f"The 95% confidence intervals are {'; '.join(kinds)}."
    if run.groups is not None:
        yield "Their variances come from the groups' totals, with quantiles of Student's t."
    if run.is_cross_validation:
        yield (
            "They rest on the size of the data and not on the number of runs, and may be too "
            f"narrow, as is usual in cross-validation ({works.NARROW_INTERVALS.cited})."
        )
