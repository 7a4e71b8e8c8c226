"""The sentences that open a report of cv, test or predict. They are about the leader."""

from collections.abc import Iterator
from typing import Any

from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import JNCC2, NCC2
from pyncc2._reports import run_facts
from pyncc2._reports.blocks import (
    CONSOLE,
    FILES,
    PAGE,
    TEXT,
    Block,
    Findings,
    Heading,
    Notes,
    Only,
    Value,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import amount, interval_cell, with_interval
from pyncc2._validation.result import RunResult
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._words import joined, plural, show

_UNEQUAL_FOLDS = 0.01  # from this difference the accuracy over all rows is given too
_MOSTLY_DROPPED = 0.7  # from this share of features dropped, NBC and NCC2 are said to tell little
_MOST_RANGES = 4  # in the sentence on the rows without a class
_FLATTERED = "These figures are from the training rows themselves, which flatters them."


def opening(result: RunResult) -> Iterator[Block]:
    """Yield what the reader must not miss. The console sets the warnings apart."""
    run = result.run
    ranges, warnings = list(_without_a_class(result)), [*result.findings, *_telling_gaps(result)]
    is_urgent = result.findings_are_unsettled or not result.stands_alone
    failures = [f"{failure} It is left out." for failure in result.failures.values()]
    sentences: list[str | Only] = [
        *_performance(result),
        features_used(result),
        *empty_rivals(result),
        Only(FILES, *ranges, *warnings, *failures),
        Only(PAGE, _of_the_sets(result), *run_facts.caveats(run)),
    ]
    if run.testing and run.testing.is_training:
        sentences.insert(0, _FLATTERED)
    method = f"Validation: {run_facts.validation_method(run)}." if result.stands_alone else ""
    yield Only(TEXT, Heading("Validation figures", method))
    yield Findings(sentences)
    warnings = [*ranges, *warnings] if is_urgent else warnings
    yield Only(CONSOLE, Notes([f"! {warning}" for warning in warnings]))


def with_rows(result: RunResult, key: str, estimate: Estimate) -> Value:
    """Return a figure's cell, with the number of rows if the figure rests on only some of them.

    In cross-validation such a figure is a mean over the folds, so no number of rows goes with it.
    """
    cell = interval_cell(key, estimate)
    if not METRICS[key].of_a_subset or result.run.is_cross_validation or estimate.mean is None:
        return cell
    return cell._replace(text=f"{cell.text} ({plural(estimate.rows, 'row')})")


def full_name(learner: Learner[Any]) -> str:
    """Name a classifier in a sentence, so that its column in a table can be found."""
    if learner.short.isupper():
        return learner.short
    is_named = learner.short in learner.title.lower()
    return learner.title if is_named else f"{learner.title} ({learner.short})"


def threshold(result: RunResult) -> str:
    """Write the probability of the positive class at which the decision turns."""
    return f"{100 * (result.threshold or 0):.3g}%"


def positive(result: RunResult) -> str:
    """Quote the positive class, by its meaning if it has one."""
    return show(Display(result.run.schema).of_class(result.run.positive))


def features_used(result: RunResult, subject: str = "It") -> str:
    """Say how many features the leader used, and which it leans on most."""
    features = plural(len(result.run.schema.features), "feature")
    if result.reliance is None:
        return f"{subject} is given all {features}, and doesn't say which it leans on."
    used, _, most = result.reliance
    if not used:
        return f"{subject} uses none of the {features}, so every row gets the same answer."
    text = f"{subject} uses {amount(used)} of {features}"
    if not round(used, 6).is_integer():
        text += " on average"
    display = Display(result.run.schema)
    names = joined([f"{show(display.name(name))} ({share:.0%})" for name, share in most])
    return f"{text}, and leans most on {names}." if most else f"{text}."


def empty_rivals(result: RunResult) -> Iterator[str]:
    """Say so if another classifier leads and NBC is left with hardly a feature."""
    run = result.run
    dropped, total = sum(run.dropped.values()) / run.experiments, len(run.dropped)
    if result.leader.name not in JNCC2 and total and dropped >= _MOSTLY_DROPPED * total:
        lost = f"{amount(dropped)} of {plural(total, 'feature')} as one bin"
        if run.shows_jncc2:
            yield f"NBC and NCC2 drop {lost}, so they say little of these data."
        else:
            yield f"NBC drops {lost}, so it says little of these data."


def _performance(result: RunResult) -> list[str | Only]:
    """Give the leader's main figure, beside that of chance or of the commonest class."""
    assert result.baseline is not None
    baseline, indicators = result.baseline, result.figures[result.leader.name].indicators
    name, classes = full_name(result.leader), Display(result.run.schema).classes

    def shown(key: str) -> str:
        return with_interval(key, indicators[key])

    if result.is_risk_model:
        place, repeats = result.classes.index(result.run.positive or ""), result.run.repeats
        sizes = [c.rows // repeats for c in result.figures[result.leader.name].class_recall or ()]
        cases = f"{sizes[place]:,} of {plural(sum(sizes), 'row')}"
        auc = f"{METRICS[result.auc].label}: {shown(result.auc)}"
        text = f"{name}, {auc} for {positive(result)} ({cases}). Chance is 0.5."
        in_full = (
            f"{text} Calibration slope: {shown('calibration_slope')}, where 1 is ideal. Net "
            f"benefit at a threshold of {threshold(result)}: {shown('net_benefit')}, against "
            f"{with_interval('net_benefit', indicators['net_benefit_treat_all'], limits=False)} "
            "for treating all and 0 for treating none."
        )
        return [Only(CONSOLE, text), Only(FILES, in_full)]
    key = "accuracy" if "accuracy" in indicators else "u65"
    figure, (mean, pooled) = shown(key), (indicators[key].mean, indicators[key].pooled)
    if mean is not None and pooled is not None and abs(mean - pooled) >= _UNEQUAL_FOLDS:
        figure = f"{pooled:.1%} over all rows, and {figure} in a mean fold"
    text = (
        f"{name}{'' if name.isupper() else ','} {key}: {figure}. Baseline, always answering "
        f"{show(classes[baseline.label])}: {baseline.accuracy:.1%}."
    )
    cost = indicators.get("cost")
    if cost and cost.mean is not None and result.run.settings.has_costs_or_prevalences:
        text += (
            f" But the aim here is a low cost: its mistakes cost {shown('cost')} a row, against "
            f"{baseline.cost:.3f} for always answering {show(classes[baseline.cheapest])}."
        )
    return [text]


def _without_a_class(result: RunResult) -> Iterator[str]:
    """Give the ranges that the rows without a class leave open."""
    if (unlabelled := result.unlabelled) is None:
        return

    def between(limits: tuple[float, float]) -> str:
        return f"runs from {limits[0]:.1%} to {limits[1]:.1%}"

    shares = list(zip(result.classes, unlabelled.class_shares, strict=True))
    shares.sort(key=lambda pair: pair[0] != result.run.positive)
    parts = [f"the share of {show(label)} {between(limits)}" for label, limits in shares]
    if accuracy := unlabelled.accuracy.get(result.leader.name):
        parts.insert(0, f"the accuracy {between(accuracy)}")
    yield (
        f"No class in {unlabelled.rows:,} of {plural(unlabelled.total, 'row')}. The figures leave "
        "them out, as if at random. Over whatever their classes are, "
        f"{joined(parts[:_MOST_RANGES])}."
    )


def _telling_gaps(result: RunResult) -> Iterator[str]:
    """Say so if gaps predict the class, since our classifiers don't use that unasked."""
    if not (names := result.telling_gaps):
        return
    first = show(names[0]) + (f" and {len(names) - 1:,} more" if names[1:] else "")
    yield f"The gaps of {first} predict the class. To learn from them, use --gap-as-value."
    if others := [learner.short for learner in result.learners if learner.may_learn_from_gaps]:
        yield f"Those gaps can sway {joined(others)} even without it, and flatter the figures."


def _of_the_sets(result: RunResult) -> Iterator[str]:
    """Say how often a decision holds despite the gaps, and how NCC2's answers fare."""
    if holds := result.figures[result.leader.name].indicators.get("decision_holds"):
        share = with_interval("decision_holds", holds)
        yield (
            f"In {share} of the rows, its decision stays the same over the whole range that the "
            "gaps in doubt leave."
        )
    if result.leader.name not in JNCC2:
        return
    found = result.figures[NCC2].indicators
    single, right, elsewhere = (
        with_rows(result, key, found[key])
        for key in ("determinacy", "single_accuracy", "nbc_when_imprecise")
    )
    sentence = f"The credal classifier (NCC2) gives one class for {single} of the rows"
    if found["single_accuracy"].rows:
        sentence += f", and is right for {right} of those"
    if found["nbc_when_imprecise"].rows:
        sentence += f". Where it gives a set, naive Bayes (NBC) is right for {elsewhere}"
    yield f"{sentence}."
