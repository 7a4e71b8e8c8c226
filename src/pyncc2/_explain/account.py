"""Any classifier's answer for a row, with the sum behind it if the classifier has workings."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Floats, Ints, Values, is_missing
from pyncc2._explain import wording
from pyncc2._explain.explanation import Account, Contribution, Prospect
from pyncc2._explain.reasons import rival_of
from pyncc2._explain.wording import MOST_FEATURES, MOST_VALUES, Names, few, percent
from pyncc2._jobs.bands import band_names, values_to_try
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Learner
from pyncc2._learners.query import Query
from pyncc2._learners.workings import Bands, Breakdown
from pyncc2._models.decision import TIE, best_class, posteriors
from pyncc2._words import joined, plural


def accounts(
    fitted: Fitted,
    learner: Learner[Any],
    query: Query,
    breakdown: Breakdown | None,
    *,
    names: Names,
    run: Run,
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
    has_rows = fitted.counted.classes > 0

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
            base=_finite(breakdown.workings.base) if breakdown else (),
            contributions=contributions,
            scores=_finite(scores[row]) if has_scores else (),
            prospects=tuple(sorted(prospects[row], key=lambda p: (not p.answers, p.low - p.high))),
        )
        first, *rest = _answer(account, learner.name, run)
        said = [first, *caveats[row], *rest]
        if breakdown:
            said += _sum(account, classes, breakdown.shrinkage[row])
        if len(account.posterior) == 2 and (log_cost := query.assumptions.log_cost) is not None:
            limit = percent(posteriors(-log_cost)[label])
            said.append(f"At these costs, {account.label} is the better answer above {limit}.")
        yield dataclasses.replace(account, sentences=tuple(said))


def _finite(scores: Floats) -> tuple[float | None, ...]:
    return tuple(score if math.isfinite(score) else None for score in scores.tolist())


def _contributions(
    breakdown: Breakdown, row: int, log_odds: Floats, columns: Sequence[list[float]], names: Names
) -> Iterator[Contribution]:
    """Yield the terms that add anything to a row, with the strongest first."""
    for i in np.argsort(-np.abs(log_odds), kind="stable"):
        if (added := breakdown.added[i, row]).any():
            features = breakdown.workings.terms[i].features
            yield Contribution(
                features=tuple(names.features[j] for j in features),
                values=tuple(names.cell(j, columns[j][row]) for j in features),
                scores=tuple(added.tolist()),
                log_odds=float(log_odds[i]),
            )


def _prospects(
    fitted: Fitted, breakdown: Breakdown, labels: Ints, names: Names
) -> list[list[Prospect]]:
    """Try the values of each gap, changing only the terms that its feature is in."""
    found: list[list[Prospect]] = [[] for _ in labels]
    sums, scores, query = breakdown.sums, breakdown.log_scores, breakdown.sums.query
    for j, its_terms in breakdown.workings.terms_by_feature().items():
        if not len(rows := np.flatnonzero(is_missing(query.columns[j]))):
            continue
        values, bands = values_to_try(fitted, j, its_terms)
        if not len(values):
            continue
        trial = scores[rows, None] + sums.change(rows, j, values, its_terms)
        chances = posteriors(trial)[np.arange(len(rows)), :, labels[rows]]
        answers = best_class(query.assumptions.weighed(trial))
        for row, chance, answer in zip(rows.tolist(), chances, answers, strict=True):
            changes = {}
            if (answer != labels[row]).any():
                stretches = _stretches(fitted, bands, values, answer, names)
                changes = {text: names.classes[c] for text, c in stretches if c != labels[row]}
            low, high = float(chance.min()), float(chance.max())
            found[row].append(Prospect(names.features[j], low, high, changes))
    return found


def _stretches(
    fitted: Fitted, bands: Bands, values: Values, answer: Ints, names: Names
) -> list[tuple[str, int]]:
    """Name the values tried, each with its answer. Numbers with one answer become one range."""
    if not names.is_numeric(bands.feature):
        return list(zip(band_names(bands, fitted), answer.tolist(), strict=True))
    differs = answer[1:] != answer[:-1]
    if bands.cuts is None:
        ends = (part[[0, -1]].tolist() for part in np.split(values, np.flatnonzero(differs) + 1))
        cells = (dict.fromkeys(names.cell(bands.feature, end) for end in pair) for pair in ends)
        texts = [" to ".join(pair) for pair in cells]
    else:
        texts = band_names(bands._replace(cuts=bands.cuts[differs]), fitted)
    return list(zip(texts, answer[np.append(True, differs)].tolist(), strict=True))


def _answer(account: Account, name: str, run: Run) -> Iterator[str]:
    label, members = account.label, joined(account.plausible, "or")
    if label is None:
        yield f"The {name} classifier answers {members}."
        return
    sentence = f"The {name} classifier says {label}"
    if chances := account.posterior:
        at_these_costs = " at these costs" if run.settings.has_costs else ""
        sentence += f"{at_these_costs}, with probability {percent(chances[label])}"
        if (positive := run.positive) and positive != label:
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
    yield f"Sum: the log odds are {total:+.2f}" + wording.ending(label, rival, account.posterior)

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
