"""NBC's and NCC2's explanation in sentences. Each says only what was computed."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pyncc2._commands.explain import wording
from pyncc2._commands.explain.explanation import Cause, Evidence, Explanation, Measurement, Odds
from pyncc2._commands.explain.what_if import ENDLESS_DATA
from pyncc2._commands.explain.wording import MOST_FEATURES, MOST_VALUES, few, percent
from pyncc2._learning.batched.credal_sets import ROBUSTNESS_CAP
from pyncc2._learning.maths.decision import TIE
from pyncc2._words import joined, plural

_CAUSES = {
    "empty_class": "the training data has no row of {}, so little can be said against it. "
    "Without such classes",
    "instance_gaps": "this row lacks {}, which may be missing for a reason (non-MAR). If such "
    "gaps were random",
    "training_gaps": "some training rows lack {}, which may be missing for a reason (non-MAR). "
    "If such gaps were random",
    "zero_count": "a count is zero: {}. With that left out",
    "little_data": "there is too little data. With {} as many training rows like these",
}
_TWO_DECIMALS_BELOW = 1.1  # with one decimal, a smaller ratio could be written as 1.0


class RunFacts(NamedTuple):
    """What the sentences must know of the run."""

    free_rows: float
    log_cost: Mapping[str, float]
    """Empty if no costs are given."""
    has_prevalence: bool
    has_non_mar: bool
    has_empty_class: bool
    held: tuple[str, ...]
    """The parts of the model that are kept as they are while causes are tried, such as its bins."""
    hidden_numbers: Sequence[str]
    """The numeric features in use whose training gaps are in doubt."""
    left_out: Sequence[str]
    """The features that are not in use, though their training gaps are in doubt."""


class RowFacts(NamedTuple):
    """What the sentences must know of a row, beyond its findings."""

    is_tied: bool
    """Whether NBC finds all the classes of the answer equally good."""
    were_gaps_tried: bool
    """Whether it has gaps, and the values of all of them were tried."""
    has_random_gaps: bool
    """Whether any gap, in it or in training, is taken as MAR."""
    caveats: Sequence[str]
    seen: Callable[[str, str], tuple[int, int]]
    """By feature and class, the training rows that have its value, and that have any."""


def sentences(found: Explanation, row: RowFacts, run: RunFacts) -> tuple[str, ...]:
    """Put the findings into words."""
    said = [*_answer(found, row, run), *_disagreement(found), _robustness(found, run)]
    if len(found.ncc2) > 1:
        said += _reasons(found, row, run)
    if found.odds:
        said += _product(found, found.odds, row, run)
    return tuple(said)


def _answer(found: Explanation, row: RowFacts, run: RunFacts) -> Iterator[str]:
    if len(found.ncc2) == 1:
        merit = "has the lowest expected cost" if run.log_cost else "is the likeliest"
        yield f"The answer is {found.ncc2[0]}: it {merit} {_scope(row, run)}."
    else:
        yield f"The answer is {joined(found.ncc2, 'or')}: the data can't choose among them."
    yield from _bins(found, run)
    nbc, outer = found.nbc, "outer " if len(found.posterior) > 2 else ""
    at_these_costs = " at these costs" if run.log_cost else ""
    chance = percent(found.posterior[nbc])
    yield f"Naive Bayes says {nbc}{at_these_costs}, with probability {chance}."
    yield from row.caveats
    varied = "the prior and the non-MAR gaps" if run.has_non_mar else "the prior"
    yield (
        f"NCC2's {outer}bounds for {nbc} are {wording.bound(found.lower[nbc])} and "
        f"{wording.bound(found.upper[nbc])}. They vary {varied}, and are not a confidence interval."
    )


def _scope(row: RowFacts, run: RunFacts) -> str:
    """Say under what a single answer is the best."""
    if run.left_out:
        return (
            "by the features that NCC2 uses. That does not show it to be safe from the gaps of "
            f"{few(run.left_out)}"
        )
    scope = "under every prior that NCC2 weighs"
    if run.hidden_numbers:
        scope = "for the rows that share this row's bins, with the cuts held still"
    elif run.has_non_mar:
        scope += ", allowing for the gaps in doubt"
    if row.has_random_gaps:
        scope += f", if the {'other ' if run.has_non_mar else ''}gaps are random"
    return scope


def _bins(found: Explanation, run: RunFacts) -> Iterator[str]:
    """Say what NCC2 doesn't allow for where training gaps are in doubt."""
    hidden = run.hidden_numbers
    if binned := [seen for seen in found.evidence if seen.bin and seen.feature in hidden]:
        bins = few([f"{seen.feature} {seen.bin}" for seen in binned])
        values = few([f"{seen.feature} = {seen.value}" for seen in binned])
        yield (
            f"NCC2's answer and bounds are about the {'bins' if binned[1:] else 'bin'} {bins}, and "
            f"not about {values}. The cuts are held still, though the values that are missing in "
            "training could have moved them."
        )
    if (left_out := run.left_out) and len(found.ncc2) > 1:
        yield (
            f"NCC2 leaves {few(left_out)} out, for having no cut or one value, or not being "
            "selected. Its own test doesn't allow for what those gaps may hide."
        )


def _robustness(found: Explanation, run: RunFacts) -> str:
    if found.robustness == 0:
        return "Robustness 0: against any imaginary contrary rows, the answer is several classes."
    amount = wording.rounded_down(found.robustness)
    or_more = " or more" if found.robustness >= ROBUSTNESS_CAP else ""
    return (
        f"Robustness {amount}{or_more}: the answer is one class against up to {amount} imaginary "
        f"contrary rows, and this run allows for {run.free_rows:,.6g}."
    )


def _disagreement(found: Explanation) -> Iterator[str]:
    why = (
        "it adds one row to every count and takes every gap as random, which is not among the "
        "assumptions that the credal classifier weighs"
    )
    outside = [
        label
        for label, chance in found.posterior.items()
        if not found.lower[label] - TIE <= chance <= found.upper[label] + TIE
    ]
    if found.nbc not in found.ncc2:
        yield f"Naive Bayes's class is outside the answer because {why}."
    elif outside:
        yield f"Naive Bayes's probability of {few(outside)} is outside the bounds because {why}."


def _reasons(found: Explanation, row: RowFacts, run: RunFacts) -> Iterator[str]:
    yield from (_cause(cause, run) for cause in found.causes)
    if found.causes and run.held:
        yield f"Those trials keep the model's {joined(run.held)} unchanged."
    if not found.causes and row.is_tied:
        at_these_costs = "at these costs, " if run.log_cost else ""
        yield f"Why: {at_these_costs}the training data supports these classes equally for this row."
    elif not found.causes:
        yield "No cause was found: none of the changes tried makes the answer smaller."
    yield from map(_measurement, found.measurements[:MOST_FEATURES])
    if others := [gap.feature for gap in found.measurements[MOST_FEATURES:]]:
        yield f"Measuring {few(others, 'or')} could also settle it."
    if row.were_gaps_tried and not found.measurements:
        yield "No single missing measurement would settle it."


def _cause(cause: Cause, run: RunFacts) -> str:
    if cause.kind in _CAUSES:
        reason = _CAUSES[cause.kind].format(few(cause.details))
    else:
        changes = [f"{ENDLESS_DATA:,} times as many training rows like these"]
        if run.has_non_mar:
            changes.append("all gaps random")
        if run.has_empty_class:
            changes.append("no class that lacks training rows")
        if cause.details:
            changes.append(f"the features with a zero count left out ({few(cause.details)})")
        lead = "several things act together" if len(changes) > 1 else "the classes are nearly tied"
        reason = f"{lead}. With {joined(changes)}"
    return f"Why: {reason}, the answer would be {joined(cause.answer, 'or')}."


def _measurement(measurement: Measurement) -> str:
    answers = list(measurement.answers.items())
    more = len(answers) - MOST_VALUES if len(answers) > 2 * MOST_VALUES else 0
    if more:
        answers = sorted(answers, key=lambda item: len(item[1]))[:MOST_VALUES]
    outcomes = [
        f"{value} gives {answer[0]}" if len(answer) == 1 else f"{value} leaves {few(answer, 'or')}"
        for value, answer in answers
    ]
    if more:
        outcomes.append(f"and {more:,} more values")
    return f"Measuring {measurement.feature} could settle it: {'; '.join(outcomes)}."


def _product(found: Explanation, odds: Odds, row: RowFacts, run: RunFacts) -> Iterator[str]:
    """Go from the base rate to the posterior."""
    label, rival, evidence = odds.label, odds.rival, found.evidence
    source = "at the prevalence given" if run.has_prevalence else "before any feature is seen"
    yield (
        f"Base rate: {source}, naive Bayes gives {label} {percent(found.base[label])}, so the odds "
        f"of {label} to {rival} start at {wording.factor(odds.log_base)}."
    )
    favouring = [seen for seen in evidence[:MOST_FEATURES] if seen.ratio > 1 + TIE]
    opposing = [seen for seen in evidence[::-1][:MOST_FEATURES] if seen.ratio < 1 - TIE]
    yield from (_weight(seen, label, row) for seen in favouring + opposing)

    logs = [odds.log_base, *(math.log(seen.ratio) for seen in favouring + opposing)]
    if len(logs) == 1:
        yield "No observed feature changes those odds."
    else:
        factors = list(map(wording.factor, logs))
        if rest := len(evidence) - len(favouring + opposing):
            together = wording.factor(odds.log_final - sum(logs))
            factors.append(f"{together} (for {plural(rest, 'more feature')})")
        yield (
            f"Together: the odds are {' x '.join(factors)} = {wording.factor(odds.log_final)}"
            + wording.ending(label, rival, found.posterior)
        )
    if run.log_cost:
        limit = wording.factor(run.log_cost[rival] - run.log_cost[label])
        yield f"At these costs, {label} is a better answer than {rival} at odds above {limit}."


def _weight(evidence: Evidence, label: str, row: RowFacts) -> str:
    feature, rival, ratio = evidence.feature, evidence.rival, evidence.ratio
    value = f"{feature} = {evidence.value}" + (f" ({evidence.bin})" if evidence.bin else "")
    side, more, less = ("For", label, rival) if ratio > 1 else ("Against", rival, label)
    times = max(ratio, 1 / ratio)
    factor = f"{times:,.2f}" if times < _TWO_DECIMALS_BELOW else f"{times:,.1f}"
    (high, high_of), (low, low_of) = row.seen(feature, more), row.seen(feature, less)
    if low and high * low_of > low * high_of:
        return f"{side}: {value} is an estimated {factor} times as common in {more} as in {less}."
    return (
        f"{side}: {value} counts {factor} to 1 for {more} over {less}. That figure rests on the "
        f"row added to every count: it is seen in {high:,} of {plural(high_of, 'row')} of "
        f"{more}, and in {low:,} of {low_of:,} of {less}."
    )
