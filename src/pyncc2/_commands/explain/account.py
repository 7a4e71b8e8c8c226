"""Any classifier's answer for a row: the sum behind it, its tipping point, and its warnings."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, Values, is_missing
from pyncc2._commands.explain.explanation import Account, Contribution, Prospect, Range
from pyncc2._commands.explain.reasons import rival_of
from pyncc2._commands.explain.shown import shown_account
from pyncc2._commands.explain.wording import (
    MOST_FEATURES,
    MOST_VALUES,
    NEAR_TIE,
    Names,
    bound,
    ending,
    few,
    percent,
    times,
)
from pyncc2._data.table.table import Schema
from pyncc2._learning.classifiers.additive import Breakdown, TermAxis
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.gap_margins import Margins
from pyncc2._learning.maths.decision import TIE, best_class, posteriors
from pyncc2._learning.model import FittedModel
from pyncc2._learning.range_names import band_names, values_to_try
from pyncc2._learning.run_info import RunInfo
from pyncc2._words import joined, plural


class TippingPoint(NamedTuple):
    """How far one row's answer rests on the gaps."""

    point: float | None
    """The gamma up to which its top class rules out all others; None if it always does."""
    feature: str | None
    """The one whose gaps count most against it at that gamma, if any do."""
    span: Range | None
    sentences: list[str]


def unweighed_by_row(run: RunInfo, query: Query) -> list[list[str]]:
    """Return the features whose gaps, in each row or in training, its tipping points pass over."""
    names, assumptions = run.schema.names, query.assumptions
    in_training = dict.fromkeys([*run.without_a_choice, *run.undoubted])
    unweighed = [dict(in_training) for _ in range(query.n_rows)]
    for j in np.flatnonzero(~assumptions.doubted.testing & ~assumptions.gap_valued).tolist():
        for row in np.flatnonzero(is_missing(query.columns[j])):
            unweighed[row][names[j]] = None
    return list(map(list, unweighed))


def find_tipping_points(
    margins: Margins,
    answer: Answer,
    names: Names,
    run: RunInfo,
    unweighed: list[list[str]],
    *,
    is_bound: bool,
) -> Iterator[TippingPoint]:
    """Find each row's tipping point, and its range if the ``answer`` has one.

    ``is_bound`` says whether the classifier's ranges are bounds, and not estimates.
    """
    points, numbers = margins.tipping_points(), names.shown(run.doubted_numbers)
    factors = margins.log_factors(points)
    rivals = (margins.lead + factors.sum(axis=0)).argmin(axis=1)
    for row, point in enumerate(points.tolist()):
        features = np.flatnonzero(factors[:, row].min(axis=1) < 0)
        features = features[np.argsort(factors[features, row, rivals[row]], kind="stable")].tolist()
        passed_over = names.shown(unweighed[row])
        said = list(_said(point, features, names, numbers, passed_over, is_bound=is_bound))
        span, top = None, margins.top[row]
        if answer.lower is not None and answer.upper is not None:
            lower, upper = answer.lower[row], answer.upper[row]
            span = Range(names.by_class(lower), names.by_class(upper))
            if upper[top] - lower[top] > TIE:
                label = names.display.classes[top]
                said.append(
                    f"Allowing for what the gaps may hide, the probability of {label} "
                    f"is {'' if is_bound else 'estimated to be '}from {bound(lower[top])} to "
                    f"{bound(upper[top])}."
                )
        feature = names.features[features[0]] if features else None
        yield TippingPoint(point if point < math.inf else None, feature, span, said)


def warnings_by_row(
    fitted: FittedModel, query: Query, marks: Sequence[tuple[str, ...]], names: Names
) -> list[list[str]]:
    """Give each row's marks, and name its numbers that lie beyond all those of training."""
    said = [[f"Caution for this row: {'; '.join(causes)}."] if causes else [] for causes in marks]
    unused = set(fitted.unused())
    beyond: list[list[str]] = [[] for _ in marks]
    for j, profile in fitted.profiles.items():
        name, column, least, most = names.features[j], query.columns[j], profile.least, profile.most
        if name in unused and not fitted.counted.tables[j][0].any():
            continue
        for row in np.flatnonzero((column < least) | (column > most)):
            value = names.display.value(name, names.cell(j, column[row].item()))
            beyond[row].append(
                f"{names.display.name(name)} = {value} lies beyond all the values observed "
                f"in training ({names.cell(j, least)} to {names.cell(j, most)})."
            )
    for sentences, found in zip(said, beyond, strict=True):
        sentences += found[:MOST_FEATURES]
        if more := found[MOST_FEATURES:]:
            sentences.append(f"The same is true of {plural(len(more), 'more feature')}.")
    return said


def accounts(
    fitted: FittedModel,
    learner: Learner[Any],
    query: Query,
    breakdown: Breakdown | None,
    *,
    names: Names,
    run: RunInfo,
    caveats: Sequence[list[str]],
) -> Iterator[Account]:
    """Explain a classifier's answer for each row. What it doesn't give is left empty.

    It has a ``breakdown`` if it is a sum of terms. Each row's ``caveats`` follow its answer.
    """
    answer, classes = query.answers[learner.name], names.classes
    labels, scores, sets = answer.completed(len(classes), query.assumptions)
    has_posteriors = learner.has_own_posteriors
    has_scores = "scores" in learner.gives and not learner.leans_on
    prospects: list[list[Prospect]] = [[] for _ in labels]
    if breakdown:
        scores = breakdown.log_scores
        prospects = _prospects(fitted, breakdown, labels, names)
    weighed, columns = query.assumptions.weighed(scores), [c.tolist() for c in query.columns]
    has_rows, positive = fitted.counted.classes > 0, names.display.of_class(run.positive)

    for row, label in enumerate(labels.tolist()):
        rival = rival_of(label, weighed[row], has_rows) if has_posteriors else None
        contributions: tuple[Contribution, ...] = ()
        if breakdown:
            log_odds = breakdown.log_odds(row, label, label if rival is None else rival)
            contributions = tuple(_contributions(breakdown, row, log_odds, columns, names))
        account = Account(
            label=classes[label] if learner.has_own_label else None,
            plausible=names.labels(sets[row]),
            posterior=names.by_class(posteriors(scores[row])) if has_posteriors else {},
            rival=None if rival is None else classes[rival],
            base=_finite(breakdown.additive_model.base) if breakdown else (),
            contributions=contributions,
            scores=_finite(scores[row]) if has_scores else (),
            prospects=tuple(sorted(prospects[row], key=lambda p: (not p.answers, p.low - p.high))),
        )
        shown = shown_account(account, names.display)
        first, *rest = _answer(shown, learner.name, run, positive)
        said = [first, *caveats[row], *rest]
        if breakdown:
            said += _sum(shown, names.display.classes, breakdown.shrinkage[row])
        if len(account.posterior) == 2 and (log_cost := query.assumptions.log_cost) is not None:
            limit = percent(posteriors(-log_cost)[label])
            said.append(f"At these costs, {shown.label} is the better answer above {limit}.")
        yield dataclasses.replace(account, sentences=tuple(said))


def _said(
    point: float,
    features: list[int],
    names: Names,
    doubted_numbers: list[str],
    unweighed: list[str],
    *,
    is_bound: bool,
) -> Iterator[str]:
    """Put a tipping point in words. We say "holds" only for a bound that weighs every gap."""
    if point < 1 + TIE:
        yield "This is a tie with another class."
        return
    if not features:
        if unweighed:
            yield f"The gaps of {few(unweighed)} are not weighed, so this may rest on them."
        return
    name = names.display.name(names.features[features[0]])
    values, most = f"{name} values", ""
    if others := len(features) - 1:
        values += f" (or those of {plural(others, 'other feature')} with gaps)"
        most = f"; {name} matters most"
    claim = "This holds" if not unweighed else "This stays the answer"
    if not is_bound:
        claim = "By an estimate that keeps the rest of the model still, this stays the answer"
    if point < NEAR_TIE:
        yield (
            f"This is so near a tie that almost any bias in which {values} go unrecorded could "
            "change it."
        )
    elif point < math.inf:
        yield (
            f"{claim} unless some {values} are over {times(point)} times as likely to go "
            f"unrecorded as others{most}."
        )
    else:
        has_numbers = any(map(names.is_numeric, features))
        bands = ", taking numbers in a few broad bands" if has_numbers else ""
        yield f"{claim} however much likelier some {values} are to go unrecorded{bands}."
    if is_bound and doubted_numbers and point >= NEAR_TIE:
        yield f"That is given the cuts of {few(doubted_numbers)}, which the gaps may have moved."
    if unweighed:
        yield f"It doesn't weigh the gaps of {few(unweighed)}."


def _finite(scores: Floats) -> tuple[float | None, ...]:
    return tuple(score if math.isfinite(score) else None for score in scores.tolist())


def _contributions(
    breakdown: Breakdown, row: int, log_odds: Floats, columns: Sequence[list[float]], names: Names
) -> Iterator[Contribution]:
    """Yield the terms that add anything to a row, with the strongest first."""
    for i in np.argsort(-np.abs(log_odds), kind="stable"):
        if (added := breakdown.added[i, row]).any():
            features = breakdown.additive_model.terms[i].features
            yield Contribution(
                features=tuple(names.features[j] for j in features),
                values=tuple(names.cell(j, columns[j][row]) for j in features),
                scores=tuple(added.tolist()),
                log_odds=float(log_odds[i]),
            )


def _prospects(
    fitted: FittedModel, breakdown: Breakdown, labels: Ints, names: Names
) -> list[list[Prospect]]:
    """Try the values of each gap, changing only the terms that its feature is in."""
    found: list[list[Prospect]] = [[] for _ in labels]
    sums, scores, query = breakdown.sums, breakdown.log_scores, breakdown.sums.query
    for j, its_terms in breakdown.additive_model.terms_by_feature().items():
        if not len(rows := np.flatnonzero(is_missing(query.columns[j]))):
            continue
        values, axis = values_to_try(fitted, j, its_terms)
        if not len(values):
            continue
        trial = scores[rows, None] + sums.change(rows, j, values, its_terms)
        chances = posteriors(trial)[np.arange(len(rows)), :, labels[rows]]
        answers = best_class(query.assumptions.weighed(trial))
        for row, chance, answer in zip(rows.tolist(), chances, answers, strict=True):
            changes = {}
            if (answer != labels[row]).any():
                stretches = _stretches(fitted.schema, axis, values, answer, names)
                changes = {text: names.classes[c] for text, c in stretches if c != labels[row]}
            low, high = float(chance.min()), float(chance.max())
            found[row].append(Prospect(names.features[j], low, high, changes))
    return found


def _stretches(
    schema: Schema, axis: TermAxis, values: Values, answer: Ints, names: Names
) -> list[tuple[str, int]]:
    """Name the values tried, each with its answer. Numbers with one answer become one range."""
    if not names.is_numeric(axis.feature):
        return list(zip(band_names(axis, schema), answer.tolist(), strict=True))
    differs = answer[1:] != answer[:-1]
    if axis.cuts is None:
        ends = (part[[0, -1]].tolist() for part in np.split(values, np.flatnonzero(differs) + 1))
        cells = (dict.fromkeys(names.cell(axis.feature, end) for end in pair) for pair in ends)
        texts = [" to ".join(pair) for pair in cells]
    else:
        texts = band_names(axis._replace(cuts=axis.cuts[differs]), schema)
    return list(zip(texts, answer[np.append(True, differs)].tolist(), strict=True))


def _answer(account: Account, name: str, run: RunInfo, positive: str) -> Iterator[str]:
    label, members = account.label, joined(account.plausible, "or")
    if label is None:
        yield f"The {name} classifier answers {members}."
        return
    sentence = f"The {name} classifier says {label}"
    if chances := account.posterior:
        at_these_costs = " at these costs" if run.settings.has_costs else ""
        sentence += f"{at_these_costs}, with probability {percent(chances[label])}"
        if positive and positive != label:
            sentence += f" ({percent(chances[positive])} for {positive})"
    yield f"{sentence}."
    if len(account.plausible) > 1:
        yield f"The classifier's set is {members}."


def _sum(account: Account, classes: tuple[str, ...], shrinkage: float) -> Iterator[str]:
    """Go from the base to the posterior, and say what measuring the gaps could change."""
    label, rival = account.label, account.rival
    if label is None or rival is None:
        return
    start = (account.base[classes.index(label)] or 0) - (account.base[classes.index(rival)] or 0)
    yield f"Start: before any feature is seen, the log odds of {label} to {rival} are {start:+.2f}."
    if shrinkage < 1 and account.contributions:
        yield f"The row's gaps make the rest less sure, so each term counts {shrinkage:.2f} times."
    shown = [term for term in account.contributions[:MOST_VALUES] if abs(term.log_odds) > TIE]
    for term in shown:
        values = " with ".join(map("{} = {}".format, term.features, term.values))
        yield f"{term.log_odds:+.2f} for {values}."
    if rest := account.contributions[len(shown) :]:
        yield f"{sum(term.log_odds for term in rest):+.2f} for {plural(len(rest), 'more term')}."
    total = start + sum(term.log_odds for term in account.contributions)
    yield f"Sum: the log odds are {total:+.2f}" + ending(label, rival, account.posterior)

    yield from (_prospect(prospect, label) for prospect in account.prospects[:MOST_FEATURES])
    if others := [gap.feature for gap in account.prospects[MOST_FEATURES:] if gap.answers]:
        yield f"Measuring {few(others, 'or')} could also change the answer."


def _prospect(prospect: Prospect, label: str) -> str:
    outcomes = [f"{value} gives {answer}" for value, answer in prospect.answers.items()]
    if len(outcomes) > MOST_VALUES:
        outcomes[MOST_VALUES:] = [f"and {len(outcomes) - MOST_VALUES:,} more"]
    change = f"and change the answer: {'; '.join(outcomes)}" if outcomes else f"and {label} stays"
    return (
        f"Measuring {prospect.feature} could move the probability of {label} to between "
        f"{percent(prospect.low)} and {percent(prospect.high)}, {change}."
    )
