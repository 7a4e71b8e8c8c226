"""An explanation in sentences."""

from collections.abc import Iterator, Sequence

from pyncc2._induction.bounds import ROBUSTNESS_CAP
from pyncc2._jobs.explain.findings import Cause, Evidence, Explanation, Measurement

_MOST_FEATURES = 3
_MOST_VALUES = 6
_NO_WEIGHT = 1e-9

_CAUSES = {
    "empty_class": "the training data has no row of {}, so little can be said against it. "
    "Without such classes",
    "instance_gaps": "this row lacks {}, which may be missing for a reason (non-MAR). If such "
    "gaps were random",
    "training_gaps": "some training rows lack {}, which may be missing for a reason (non-MAR). "
    "If such gaps were random",
    "zero_count": "a count is zero: {}. With that left out",
    "little_data": "there is too little data. With {} as many training rows like these",
    "combination": "several things act together. With no non-MAR gaps, no zero counts and ample "
    "data",
}


def sentences(found: Explanation, free_rows: float) -> tuple[str, ...]:
    """Put the findings into words. ``free_rows`` is what the robustness is measured against."""
    return (*_answer(found, free_rows), *_disagreement(found), *_reasons(found))


def _answer(found: Explanation, free_rows: float) -> Iterator[str]:
    if len(found.ncc2) == 1:
        yield f"The answer is {found.ncc2[0]}: it is the likeliest under every assumption weighed."
    else:
        yield f"The answer is {_joined(found.ncc2, 'or')}: the data can't choose among them."
    nbc = found.nbc
    yield (
        f"Naive Bayes says {nbc}, with probability {_percent(found.posterior[nbc])}. Allowing for "
        f"what the data leaves open, it lies between {_percent(found.lower[nbc])} and "
        f"{_percent(found.upper[nbc])}{' (outer bounds)' * (len(found.posterior) > 2)}."
    )
    if found.robustness == 0:
        yield "Robustness 0: however weak the prior, the answer is more than one class."
    elif found.robustness >= ROBUSTNESS_CAP:
        yield f"Robustness above {ROBUSTNESS_CAP:,.0f}: no prior tried changes the answer."
    else:
        amount = f"{float(f'{found.robustness:.3g}'):g}"
        yield (
            f"Robustness {amount}: the answer is one class against up to {amount} imaginary "
            f"contrary rows, and this run allows for {free_rows:.3g}."
        )


def _disagreement(found: Explanation) -> Iterator[str]:
    why = (
        "it adds one row to every count and takes every gap as random, which is not among the "
        "assumptions that the credal classifier weighs"
    )
    outside = [
        label
        for label, chance in found.posterior.items()
        if not found.lower[label] - 1e-9 <= chance <= found.upper[label] + 1e-9
    ]
    if found.nbc not in found.ncc2:
        yield f"Naive Bayes's class is outside the answer because {why}."
    elif outside:
        yield f"Naive Bayes's probability of {_few(outside)} is outside the bounds because {why}."


def _reasons(found: Explanation) -> Iterator[str]:
    if len(found.ncc2) == 1:
        yield from _weights(found.ncc2[0], found.evidence)
        return
    yield from map(_cause, found.causes)
    if not found.causes:
        yield "Why: the training data supports these classes equally for a row like this."
    yield from map(_measurement, found.measurements[:_MOST_FEATURES])
    if others := [m.feature for m in found.measurements[_MOST_FEATURES:]]:
        yield f"Measuring {_few(others, 'or')} could also settle it."
    if not found.measurements:
        yield "No single missing measurement would settle it."


def _weights(answer: str, evidence: Sequence[Evidence]) -> Iterator[str]:
    favouring = [e for e in evidence if e.ratio > 1 + _NO_WEIGHT][:_MOST_FEATURES]
    opposing = [e for e in reversed(evidence) if e.ratio < 1 - _NO_WEIGHT][:_MOST_FEATURES]
    for e in favouring + opposing:
        value = f"{e.feature} = {e.value}" + (f" ({e.bin})" if e.bin else "")
        side, more, less = ("For", answer, e.rival) if e.ratio > 1 else ("Against", e.rival, answer)
        times = max(e.ratio, 1 / e.ratio)
        factor = f"{times:,.2f}" if times < 1.1 else f"{times:,.1f}"
        yield f"{side}: {value} is an estimated {factor} times as common in {more} as in {less}."
    if not favouring + opposing:
        yield "No observed feature weighs either way: the answer rests on the classes' sizes."


def _cause(cause: Cause) -> str:
    reason = _CAUSES[cause.kind].format(_few(cause.details))
    return f"Why: {reason}, the answer would be {_joined(cause.answer, 'or')}."


def _measurement(measurement: Measurement) -> str:
    outcomes = [
        f"{value} gives {answer[0]}" if len(answer) == 1 else f"{value} leaves {_few(answer, 'or')}"
        for value, answer in measurement.answers.items()
    ]
    if len(outcomes) > 2 * _MOST_VALUES:
        outcomes[_MOST_VALUES:] = [f"and {len(outcomes) - _MOST_VALUES:,} more values"]
    return f"Measuring {measurement.feature} could settle it: {'; '.join(outcomes)}."


def _percent(chance: float) -> str:
    """Never round a doubt away: 100% and 0% are kept for certainty."""
    text = f"{chance:.1%}"
    if text == "100.0%" and chance < 1:
        return "over 99.9%"
    return "under 0.1%" if text == "0.0%" and chance > 0 else text


def _joined(texts: Sequence[str], word: str) -> str:
    return f"{', '.join(texts[:-1])} {word} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def _few(texts: Sequence[str], word: str = "and") -> str:
    if len(texts) > _MOST_VALUES:
        texts = [*texts[: _MOST_VALUES - 1], f"{len(texts) - _MOST_VALUES + 1} more"]
    return _joined(texts, word)
