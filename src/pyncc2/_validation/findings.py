"""What a reader must not miss in a validation, in plain words.

Rules find a classifier's *flaws*. Where some rows have no class, the rules are run again with
those classes filled in at each extreme, and only the flaws that every filling shows are stated.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import EVIDENCE, NBC
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.run_info import RunInfo
from pyncc2._validation.result import Indicators, RunResult
from pyncc2._validation.statistics import diagnostic
from pyncc2._validation.statistics.curves import Curves
from pyncc2._validation.statistics.estimates import (
    NO_ESTIMATE,
    BaselineFigures,
    baseline_of,
    intervals_of,
    run_means,
)
from pyncc2._validation.statistics.intervals import widened
from pyncc2._validation.statistics.metrics import METRICS, auc_key
from pyncc2._validation.statistics.scored import ScoredAnswers, Truth
from pyncc2._words import listing, plural, show

_TOO_FLAT = 0.8  # a calibration slope below this is too extreme, and above its inverse too timid
_OFF_CENTRE = 0.4  # a calibration intercept: odds that are out by half
_RANKS_WELL = 0.6  # the lower limit of an AUC from which --threshold is suggested
_NO_LEAD = 1e-9  # a lead this small is a rounding error
# Without a slope, posteriors are too sure if they have so many times the mistakes that they expect,
# and the excess is also so many standard deviations of a Poisson count.
_TOO_SURE, _DEVIATIONS = 2.0, 3
_ROWS_FOR_CONFIDENCE = 4000  # the most rows, evenly spaced, on which that is judged

Flaw = tuple[str, str]
"""What is judged, and the verdict on it."""
_WORTH, _RANKING, _CLASSES = "lead over the baseline", "ranking", "hits by class"
_CALIBRATION = "calibration"
_NO_BETTER, _UNCLEAR = "no better", "not clearly better"


class _Performance(NamedTuple):
    """What the rules see of one classifier."""

    indicators: Indicators
    class_recall: Sequence[float | None]
    baseline: BaselineFigures
    rows: ScoredAnswers
    """The answers of one run."""
    curves: Curves | None
    """Only if it leads as a risk model."""


class _Judgement(NamedTuple):
    sentences: list[str]
    is_unsettled: bool
    """Whether the rows without a class could add a flaw, or remove one."""


def with_findings(
    result: RunResult, first_run: Mapping[str, ScoredAnswers], unlabelled: Mapping[str, Answer]
) -> RunResult:
    """Judge each classifier that has a label of its own. What rivals share is said once."""
    leader, *rivals = (learner for learner in result.learners if learner.has_own_label)

    def judged(learner: Learner[Any]) -> _Judgement:
        return _judged(result, learner, first_run[learner.name], unlabelled.get(learner.name))

    subjects: dict[str, list[str]] = {}
    for rival in rivals:
        for sentence in judged(rival).sentences:
            subjects.setdefault(sentence, []).append(rival.short)
    sentences, is_unsettled = judged(leader)
    of_leader = [f"{leader.short}: {sentence}" for sentence in sentences]
    return result._replace(
        findings_are_unsettled=is_unsettled,
        findings=(*of_leader, *_of_the_folds(result, result.figures[leader.name].indicators)),
        rivals_findings=tuple(f"{', '.join(names)}: {text}" for text, names in subjects.items()),
    )


def _judged(
    result: RunResult, learner: Learner[Any], rows: ScoredAnswers, unlabelled: Answer | None
) -> _Judgement:
    run, figures = result.run, result.figures[learner.name]
    assert result.baseline is not None
    recall = [estimate.mean for estimate in figures.class_recall or ()]
    has_risks = "posteriors" in learner.gives
    by_risks = result.is_risk_model and has_risks
    leads_by_risks = by_risks and learner is result.leader
    curves = figures.curves if leads_by_risks else None
    record = _Performance(figures.indicators, recall, result.baseline, rows, curves)

    def flaws_of(record: _Performance) -> set[Flaw]:
        found = _of_risks(run, record) if by_risks else _of_answers(run, record)
        return {*found, *(_of_calibration(run, record) if has_risks else ())}

    seen, if_filled = flaws_of(record), []
    if unlabelled is not None and (seen or leads_by_risks):
        if_filled = list(map(flaws_of, _fillings(run, record, unlabelled)))
    flaws = seen.intersection(*if_filled)
    sentences = list(_sentences(result, record, flaws, by_risks=by_risks))
    if topics := sorted({topic for topic, _ in seen} - {topic for topic, _ in flaws}):
        assert result.unlabelled is not None
        sentences.append(
            f"no verdict on its {' or '.join(topics)}: the "
            f"{plural(result.unlabelled.rows, 'row')} without a class could overturn it."
        )
    return _Judgement(sentences, any(filled != seen for filled in if_filled))


def _of_answers(run: RunInfo, record: _Performance) -> Iterator[Flaw]:
    """With costs or prevalences accuracy is not the aim, and the cost is judged instead."""
    cost, accuracy = record.indicators.get("cost", NO_ESTIMATE), record.indicators["accuracy"]
    if run.settings.has_costs_or_prevalences and cost.mean is not None:
        bar = record.baseline.cost
        yield from _flaws_of_a_lead(_WORTH, bar - cost.mean, bar - (cost.high or np.inf))
    else:
        bar, over_rows = record.baseline.accuracy, accuracy.pooled or 0
        flattery = max(0.0, (accuracy.mean or 0) - over_rows)  # by small folds
        yield from _flaws_of_a_lead(_WORTH, over_rows - bar, (accuracy.low or 0) - flattery - bar)
    yield from ((_CLASSES, label) for label in _missed(run, record))


def _of_risks(run: RunInfo, record: _Performance) -> Iterator[Flaw]:
    """Judge the answers only at a threshold that the user chose."""
    auc = record.indicators[auc_key(record.indicators)]
    if auc.mean is not None:
        yield from _flaws_of_a_lead(_RANKING, auc.mean - 0.5, (auc.low or 0) - 0.5)
    benefit, truth = record.indicators["net_benefit"], record.rows.truth
    if not run.settings.has_costs or benefit.mean is None:
        return
    lead, low = benefit.mean, benefit.low
    if record.baseline.cheapest == truth.problem.positive:  # treating all does better than none
        of_all = ScoredAnswers(Answer(np.full_like(truth.labels, record.baseline.cheapest)), truth)
        paired = widened(diagnostic.net_benefit_difference(record.rows, of_all), run.distinct_runs)
        lead -= record.indicators["net_benefit_treat_all"].mean or 0
        low = lead - (paired.value - paired.low)
    yield from _flaws_of_a_lead(_WORTH, lead, low or 0)
    yield from ((_CLASSES, label) for label in _missed(run, record) if label == run.positive)


def _flaws_of_a_lead(topic: str, lead: float, low: float) -> Iterator[Flaw]:
    """Judge a lead and its lower limit. What is no better is also not clearly better."""
    if lead <= _NO_LEAD:
        yield topic, _NO_BETTER
    if lead <= _NO_LEAD or not low > 0:
        yield topic, _UNCLEAR


def _missed(run: RunInfo, record: _Performance) -> dict[str, float]:
    """Return the classes of which it finds under half, the worst first, with the share found."""
    found = zip(record.class_recall, run.schema.classes, strict=True)
    shares = sorted((recall, label) for recall, label in found if recall is not None)
    return {label: share for share, label in shares if share < 0.5}


def _of_calibration(run: RunInfo, record: _Performance) -> Iterator[Flaw]:
    slope = record.indicators.get("calibration_slope", NO_ESTIMATE)
    shift = record.indicators.get("calibration_intercept", NO_ESTIMATE)
    if slope.mean is not None and slope.low is not None and slope.high is not None:
        if slope.mean < _TOO_FLAT and slope.high < 1:
            yield _CALIBRATION, "extreme"
        elif slope.mean > 1 / _TOO_FLAT and slope.low > 1:
            yield _CALIBRATION, "timid"
    if abs(shift.mean or 0) > _OFF_CENTRE and (shift.low or 0) * (shift.high or 0) > 0:
        yield _CALIBRATION, "low" if (shift.mean or 0) > 0 else "high"
    lacks_a_slope = run.positive is None or (slope.mean is not None and slope.low is None)
    if lacks_a_slope and not run.settings.prevalence and _is_too_sure(record.rows):
        yield _CALIBRATION, "extreme"
    if record.curves and record.curves.straying:
        yield _CALIBRATION, "strays"


def _is_too_sure(rows: ScoredAnswers) -> bool:
    """Compare the top class's mistakes with the number that its own posteriors expect."""
    assert rows.answer.log_scores is not None
    some = slice(None, None, -(-len(rows.labels) // _ROWS_FOR_CONFIDENCE))
    chances = posteriors(rows.answer.log_scores[some])
    expected = float((1 - chances.max(axis=1)).sum())
    mistakes = int((chances.argmax(axis=1) != rows.labels[some]).sum())
    by_chance = expected + _DEVIATIONS * np.sqrt(expected + 1)
    return bool(mistakes > max(_TOO_SURE * expected, by_chance))


def _fillings(run: RunInfo, record: _Performance, unlabelled: Answer) -> Iterator[_Performance]:
    """Score one run again, with the unlabelled rows given the classes that most move a figure.

    These are the classifier's own answers, all positive, none positive, and positive at the high
    risks or at the low ones. The rows are put in the folds in turn, each as a group of its own.
    """
    assert unlabelled.label is not None
    known, count = record.rows.truth, len(unlabelled.label)
    fillings: list[Ints] = [unlabelled.label]
    if "auc" in record.indicators:
        assert known.problem.positive is not None
        other = np.bincount(known.labels, ~known.is_positive, len(known.class_sizes))
        other[known.problem.positive] = -1
        odds = ScoredAnswers(unlabelled, Truth(unlabelled.label, known.problem)).log_odds
        is_high = odds > np.sort(record.rows.log_odds)[-known.is_positive.sum() - 1 :][0]
        for is_positive in (np.ones(count, bool), np.zeros(count, bool), is_high, ~is_high):
            fillings.append(np.where(is_positive, known.problem.positive, other.argmax()))

    answer = Answer.joined([record.rows.answer.take(slice(None)), unlabelled])
    fold = np.append(known.fold, np.arange(count) % (known.fold.max() + 1))
    groups = known.sampling.groups
    groups = None if groups is None else np.append(groups, known.sampling.units + np.arange(count))
    metrics = [METRICS[key] for key in record.indicators if METRICS[key].by_run]
    for labels in fillings:
        truth = Truth(np.append(known.labels, labels), known.problem, fold, groups)
        rows = ScoredAnswers(answer, truth)
        indicators = run_means([intervals_of(rows, metrics)], run.distinct_runs)
        recall = [s.value if s.rows else None for s in truth.class_shares(rows.correct)]
        baseline = baseline_of(truth, np.array(run.class_sizes))
        yield _Performance(indicators, recall, baseline, rows, record.curves and Curves([rows]))


def _sentences(
    result: RunResult, record: _Performance, flaws: Set[Flaw], *, by_risks: bool
) -> Iterator[str]:
    """Put flaws in words. Only a run that NBC leads is told of the options that could mend them."""
    run, advises = result.run, result.leader.name == NBC
    if (_RANKING, _UNCLEAR) in flaws:
        verdict = _NO_BETTER if (_RANKING, _NO_BETTER) in flaws else _UNCLEAR
        yield f"its ranking of the rows is {verdict} than chance (an AUC of 0.5)."
    if (_WORTH, _UNCLEAR) in flaws:
        yield _against_baseline(run, record, flaws, by_risks=by_risks, advises=advises)
    missed = {c: share for c, share in _missed(run, record).items() if (_CLASSES, c) in flaws}
    if len(missed) == 1:
        ((label, share),) = missed.items()
        yield f"misses most rows of {show(label)}; it finds {share:.0%} of them."
    elif missed:
        yield f"misses most rows of {listing(missed, 4)}."
    if (_CALIBRATION, "extreme") in flaws:
        remedy = ""
        if advises and EVIDENCE not in run.settings.classifiers:
            remedy = f" --classifier {EVIDENCE} is made to be calibrated."
        yield f"its probabilities are too extreme, so don't read them as risks.{remedy}"
    elif (_CALIBRATION, "timid") in flaws:
        yield "its probabilities are too timid: the true risks differ more than it says."
    elif side := next((s for s in ("low", "high") if (_CALIBRATION, s) in flaws), None):
        yield f"its probabilities of {show(run.positive or '')} are too {side} on average."
    if (_CALIBRATION, "strays") in flaws and record.curves and (off := record.curves.straying):
        weighted = "weighted to the prevalence given, " if run.settings.prevalence else ""
        some, predicted, observed = (f"{x:.1%}" if 0 < x < 0.01 else f"{x:.0%}" for x in off)
        yield (
            f"its calibration curve strays: {weighted}{some} of the rows got a risk of about "
            f"{predicted}, but {observed} of those were {show(run.positive or '')}."
        )


def _against_baseline(
    run: RunInfo, record: _Performance, flaws: Set[Flaw], *, by_risks: bool, advises: bool
) -> str:
    classes, baseline, is_sure = run.schema.classes, record.baseline, (_WORTH, _NO_BETTER) in flaws
    verdict = f"does {_NO_BETTER}" if is_sure else f"is {_UNCLEAR}"
    if by_risks:
        treated = "all" if classes[baseline.cheapest] == run.positive else "none"
        return f"in net benefit at this threshold, it {verdict} than treating {treated}."
    cost = record.indicators.get("cost", NO_ESTIMATE)
    if run.settings.has_costs_or_prevalences and cost.mean is not None:
        label = show(classes[baseline.cheapest])
        return f"{verdict} than always answering {label}, which costs {baseline.cost:.3f} a row."
    advice = ""
    ranks_well = (record.indicators.get("auc", NO_ESTIMATE).low or 0) >= _RANKS_WELL
    if advises and is_sure and len(classes) == 2 and ranks_well:
        advice = " It does rank the rows (see AUC), so --threshold may make it useful."
    label = show(classes[baseline.label])
    return f"{verdict} than the baseline of always answering {label}.{advice}"


def _of_the_folds(result: RunResult, indicators: Indicators) -> Iterator[str]:
    run, baseline = result.run, result.baseline
    if not run.is_cross_validation or baseline is None:
        return
    folds, sizes = run.settings.folds, sorted(size for size in run.class_sizes if size)
    is_close = len(sizes) > 1 and sizes[-1] - sizes[-2] <= 2 * run.rows / folds
    bar = baseline.accuracy if is_close and run.groups is None else 1 / len(sizes)
    is_nearly_one_out = folds > sizes[-1] or folds == run.groups
    is_below = (indicators["accuracy"].pooled or 0) < bar
    if is_below and is_nearly_one_out and not run.settings.has_costs_or_prevalences:
        yield (
            "Leave-one-out, or nearly so, makes the class that is left out rarer in training. "
            "Where the features say little, the model then answers with another class, and can "
            "score below chance. Fewer --folds keep the classes balanced."
        )
    if (auc := indicators.get("auc")) and auc.mean is None and len(sizes) > 1:
        yield "AUC compares rows within a fold, and no fold holds both sides. Use fewer --folds."
