"""An explanation in a codebook's words, from which its sentences and tables are made.

The library and the JSON give the explanation itself, which has the table's own names.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pyncc2._commands.explain.explanation import (
    Account,
    Cause,
    Contribution,
    Evidence,
    Explanation,
    Measurement,
    Prospect,
    Range,
)
from pyncc2._reports.display import Display


class ZeroCount(str):
    """A cause's phrase about a count of zero, which also holds it in a codebook's words."""

    shown: str

    @classmethod
    def of(
        cls, lacking: Sequence[str], feature: str, sign: str, value: str, display: Display
    ) -> "ZeroCount":
        """Say that the ``lacking`` classes never had a value."""
        phrase = "no training row of {} has {} {}{}".format
        found = cls(phrase(" or ".join(lacking), feature, sign, value))
        classes = " or ".join(_classes(lacking, display))
        found.shown = phrase(classes, display.name(feature), sign, display.value(feature, value))
        return found


def shown_explanation(found: Explanation, display: Display) -> Explanation:
    """Put labels for names and meanings for codes, and give numbers their units."""
    if not display.has_a_codebook:
        return found
    of_class, odds = display.of_class, found.odds
    return replace(
        found,
        ncc2=_classes(found.ncc2, display),
        nbc=of_class(found.nbc),
        posterior=_by_class(found.posterior, display),
        lower=_by_class(found.lower, display),
        upper=_by_class(found.upper, display),
        base=_by_class(found.base, display),
        odds=odds and replace(odds, label=of_class(odds.label), rival=of_class(odds.rival)),
        evidence=tuple(_evidence(seen, display) for seen in found.evidence),
        causes=tuple(_cause(cause, display) for cause in found.causes),
        measurements=tuple(_measurement(gap, display) for gap in found.measurements),
        accounts={name: shown_account(each, display) for name, each in found.accounts.items()},
        ranges={
            name: Range(_by_class(span.lower, display), _by_class(span.upper, display))
            for name, span in found.ranges.items()
        },
    )


def shown_account(account: Account, display: Display) -> Account:
    """Do the same for another classifier's answer."""
    if not display.has_a_codebook:
        return account
    return replace(
        account,
        label=account.label and display.of_class(account.label),
        plausible=_classes(account.plausible, display),
        posterior=_by_class(account.posterior, display),
        rival=account.rival and display.of_class(account.rival),
        contributions=tuple(_contribution(term, display) for term in account.contributions),
        prospects=tuple(_prospect(gap, display) for gap in account.prospects),
    )


def _classes(labels: Iterable[str], display: Display) -> tuple[str, ...]:
    return tuple(map(display.of_class, labels))


def _by_class(figures: Mapping[str, float], display: Display) -> dict[str, float]:
    return {display.of_class(label): figure for label, figure in figures.items()}


def _evidence(seen: Evidence, display: Display) -> Evidence:
    name, value = display.name(seen.feature), display.value(seen.feature, seen.value)
    return replace(seen, feature=name, value=value, rival=display.of_class(seen.rival))


def _cause(cause: Cause, display: Display) -> Cause:
    details = cause.details
    if cause.kind == "empty_class":
        details = _classes(details, display)
    elif cause.kind != "little_data":
        details = tuple(d.shown if isinstance(d, ZeroCount) else display.name(d) for d in details)
    return Cause(cause.kind, details, _classes(cause.answer, display))


def _measurement(gap: Measurement, display: Display) -> Measurement:
    pairs = gap.answers.items()
    answers = {display.value(gap.feature, v): _classes(answer, display) for v, answer in pairs}
    return Measurement(display.name(gap.feature), answers)


def _contribution(term: Contribution, display: Display) -> Contribution:
    values = tuple(map(display.value, term.features, term.values))
    return replace(term, features=tuple(map(display.name, term.features)), values=values)


def _prospect(gap: Prospect, display: Display) -> Prospect:
    pairs = gap.answers.items()
    answers = {display.value(gap.feature, v): display.of_class(answer) for v, answer in pairs}
    return replace(gap, feature=display.name(gap.feature), answers=answers)
