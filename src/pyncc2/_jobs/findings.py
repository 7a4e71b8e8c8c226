"""What a reader must not miss in a validation, in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pyncc2._evaluation.baseline import Baseline
from pyncc2._evaluation.pooled import Pooled
from pyncc2._evaluation.scoring import Figures
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import EVIDENCE, spelled
from pyncc2._models.decision import posteriors
from pyncc2._words import listing, show

_TOO_FLAT = 0.8  # a calibration slope
_OFF_CENTRE = 0.4  # a calibration intercept: odds that are out by half
_RANKS_WELL = 0.6  # the lower limit of an AUC
_TOO_SURE = 2.0  # times as many mistakes as the posteriors expect
_ROWS_FOR_CONFIDENCE = 4000
_UNEQUAL_FOLDS = 0.01  # between the accuracy in a mean fold and that over all rows


def findings_of(
    run: Run,
    learners: Sequence[Learner[Any]],
    figures: Mapping[str, Figures],
    baseline: Baseline,
    first_run: Mapping[str, Pooled],
) -> list[str]:
    """Judge each classifier that has a label of its own. What several share is said once."""
    subjects: dict[str, list[str]] = {}
    for learner in learners:
        if learner.has_own_label:
            own = figures[learner.name]
            found = [*_against_baseline(run, own, baseline), *_missed(run, own)]
            if "posteriors" in learner.gives:
                found += _calibration(run, own, first_run[learner.name])
            for sentence in found:
                subjects.setdefault(sentence, []).append(learner.short)
    findings = [f"{', '.join(names)}: {sentence}" for sentence, names in subjects.items()]
    findings += _of_the_folds(run, figures[learners[0].name], baseline)
    return [*findings, *unequal_folds(run, learners, figures)]


def unequal_folds(
    run: Run, learners: Sequence[Learner[Any]], figures: Mapping[str, Figures]
) -> Iterator[str]:
    """Say so where groups of very different sizes make the means over the folds mislead."""
    own = {c.short: figures[c.name] for c in learners if c.has_own_label}
    leads = ((f.indicators["accuracy"].mean or 0) - f.accuracy_over_rows for f in own.values())
    if run.groups is not None and max(map(abs, leads)) >= _UNEQUAL_FOLDS:
        over_rows = ", ".join(f"{name} {f.accuracy_over_rows:.1%}" for name, f in own.items())
        yield (
            "The folds differ in size, and in accuracy, determinacy, u65 and the like a small fold "
            f"counts as much as a large one. Over all rows the accuracy is: {over_rows}."
        )


def _against_baseline(run: Run, figures: Figures, baseline: Baseline) -> Iterator[str]:
    """With costs or prevalences accuracy is not the aim, and the cost is judged instead."""
    classes, indicators = run.schema.classes, figures.indicators
    cost = indicators.get("cost")
    if run.settings.has_stakes and cost and cost.mean is not None:
        rival = f"always answering {show(classes[baseline.cheapest])}"
        rival += f", which costs {baseline.cost:.3f} a row"
        if cost.mean >= baseline.cost - 1e-9:
            yield f"does no better than {rival}."
        elif cost.high is None or cost.high >= baseline.cost:
            yield f"is not clearly better than {rival}."
        return
    rival = f"the baseline of always answering {show(classes[baseline.label])}"
    low, auc = indicators["accuracy"].low, indicators.get("auc")
    lead = max(0.0, (indicators["accuracy"].mean or 0) - figures.accuracy_over_rows)
    advice = ""
    if len(classes) == 2 and auc and (auc.low or 0) >= _RANKS_WELL:
        advice = " It does rank the rows (see AUC), so --threshold may make it useful."
    if figures.accuracy_over_rows <= baseline.accuracy + 1e-9:
        yield f"does no better than {rival}.{advice}"
    elif low is None or low - lead <= baseline.accuracy:
        yield f"is not clearly better than {rival}."


def _missed(run: Run, figures: Figures) -> Iterator[str]:
    shares = zip(run.schema.classes, figures.class_recall or (), strict=True)
    missed = sorted((own.mean, c) for c, own in shares if own.mean is not None and own.mean < 0.5)
    if len(missed) == 1:
        ((share, label),) = missed
        yield f"misses most rows of {show(label)}; it finds {share:.0%} of them."
    elif missed:
        yield f"misses most rows of {listing((label for _, label in missed), 4)}."


def _calibration(run: Run, figures: Figures, rows: Pooled) -> Iterator[str]:
    slope, shift = map(figures.indicators.get, ("calibration_slope", "calibration_intercept"))
    remedy = ""
    if EVIDENCE not in map(spelled, run.settings.classifiers):
        remedy = f" --classifier {EVIDENCE} is made to be calibrated."
    too_extreme = f"its probabilities are too extreme, so don't read them as risks.{remedy}"
    if slope and slope.mean is not None and slope.high is not None:
        if slope.mean < _TOO_FLAT and slope.high < 1:
            yield too_extreme
        elif slope.mean > 1 / _TOO_FLAT and (slope.low or 0) > 1:
            yield "its probabilities are too timid: the true risks differ more than it says."
        elif shift and shift.mean and abs(shift.mean) > _OFF_CENTRE and _excludes_zero(shift):
            side = "low" if shift.mean > 0 else "high"
            yield f"its probabilities of {show(run.positive or '')} are too {side} on average."
    elif run.positive is None and not run.settings.prevalence and _is_too_sure(rows):
        yield too_extreme


def _excludes_zero(estimate: Estimate) -> bool:
    return (estimate.low or 0) * (estimate.high or 0) > 0


def _is_too_sure(rows: Pooled) -> bool:
    """Compare the top class's mistakes with the number that its own posteriors expect."""
    assert rows.answer.log_scores is not None
    some = slice(None, None, -(-len(rows.truth.labels) // _ROWS_FOR_CONFIDENCE))
    chances = posteriors(rows.answer.log_scores[some])
    expected = float((1 - chances.max(axis=1)).sum())
    mistakes = int((chances.argmax(axis=1) != rows.truth.labels[some]).sum())
    return bool(mistakes > max(_TOO_SURE * expected, expected + 3 * np.sqrt(expected + 1)))


def _of_the_folds(run: Run, figures: Figures, baseline: Baseline) -> Iterator[str]:
    if not run.is_cross_validation:
        return
    folds, sizes = run.settings.folds, sorted(size for size in run.class_sizes if size)
    is_close = len(sizes) > 1 and sizes[-1] - sizes[-2] <= 2 * run.rows / folds
    bar = baseline.accuracy if is_close and run.groups is None else 1 / len(sizes)
    is_nearly_one_out = folds > sizes[-1] or folds == run.groups
    if figures.accuracy_over_rows < bar and is_nearly_one_out and not run.settings.has_stakes:
        yield (
            "Leave-one-out, or nearly so, makes the class that is left out rarer in training. "
            "Where the features say little, the model then answers with another class, and can "
            "score below chance. Fewer --folds keep the classes balanced."
        )
    if (auc := figures.indicators.get("auc")) and auc.mean is None and len(sizes) > 1:
        yield "AUC compares rows within a fold, and no fold holds both sides. Use fewer --folds."
