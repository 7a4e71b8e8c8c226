"""The evidence classifier's explanation: a sum of contributions, and what a gap could change."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints
from pyncc2._jobs.describe.ranges import cell_names
from pyncc2._jobs.explain import phrases
from pyncc2._jobs.explain.factors import rival_of
from pyncc2._jobs.explain.findings import Account, Contribution, Prospect
from pyncc2._jobs.explain.names import Names
from pyncc2._jobs.explain.phrases import MOST_FEATURES, MOST_VALUES, few, percent
from pyncc2._jobs.model import Fitted
from pyncc2._learners.answer import Answer
from pyncc2._learners.query import Query
from pyncc2._models.decision import TIE, best_class, posteriors
from pyncc2._models.evidence import EvidenceModel, Term
from pyncc2._words import joined, plural


def accounts(
    fitted: Fitted, model: EvidenceModel, answer: Answer, query: Query, names: Names
) -> Iterator[Account]:
    """Explain the ``answer`` that the model gave for each row of the query."""
    classes, assumptions = names.classes, query.assumptions
    labels, scores, sets = answer.completed(len(classes), assumptions)
    located = model.locate(query.columns, query.n_rows, query.unknown)
    base = model.base + assumptions.shift(model.class_rows, model.log_prior)
    terms = [term for term in model.terms if term.table.any()]
    added = np.reshape([model.contribution(term, located) for term in terms], (-1, *scores.shape))
    prospects = _prospects(
        model, terms, located, labels=labels, scores=scores, query=query, names=names
    )
    columns = [column.tolist() for column in query.columns]
    for row, label in enumerate(labels.tolist()):
        rival = rival_of(label, assumptions.weighed(scores[row]), model.class_rows > 0)
        own = added[:, row]
        log_odds = own[:, label] - own[:, label if rival is None else rival]
        contributions = [
            Contribution(
                features=tuple(names.features[j] for j in terms[i].features),
                values=tuple(names.cell(j, columns[j][row]) for j in terms[i].features),
                scores=tuple(own[i].tolist()),
                log_odds=float(log_odds[i]),
            )
            for i in np.argsort(-np.abs(log_odds), kind="stable")
            if own[i].any()
        ]
        found = Account(
            label=classes[label],
            plausible=names.labels(sets[row]),
            posterior=dict(zip(classes, posteriors(scores[row]).tolist(), strict=True)),
            rival=None if rival is None else classes[rival],
            base=_finite(base),
            contributions=tuple(contributions),
            scores=_finite(scores[row]),
            prospects=tuple(sorted(prospects[row], key=lambda p: (not p.answers, p.low - p.high))),
        )
        start = 0.0 if rival is None else float(base[label] - base[rival])
        said = _sentences(found, start, has_costs=fitted.settings.has_costs)
        yield dataclasses.replace(found, sentences=tuple(said))


def _finite(scores: Floats) -> tuple[float | None, ...]:
    return tuple(score if math.isfinite(score) else None for score in scores.tolist())


def _prospects(
    model: EvidenceModel,
    terms: list[Term],
    located: Ints,
    *,
    labels: Ints,
    scores: Floats,
    query: Query,
    names: Names,
) -> list[list[Prospect]]:
    """Try every value of each gap, changing only the terms that its feature is in."""
    terms_of: dict[int, list[Term]] = {}
    for term in terms:
        for j in term.features:
            terms_of.setdefault(j, []).append(term)
    found: list[list[Prospect]] = [[] for _ in labels]
    for j, own in terms_of.items():
        cells = model.cells[j]
        n_values = cells.size - cells.gap_cell
        rows = np.flatnonzero((located[j] == MISSING) | (located[j] == n_values))
        if not len(rows) or not n_values:
            continue
        trial = scores[rows, None]
        for term in own:
            trial = trial - model.contribution(term, located)[rows, None]
            trial = trial + model.contribution_by_cell(term, located, j)[rows, :n_values]
        chances = posteriors(trial)[np.arange(len(rows)), :, labels[rows]]
        answers = best_class(query.assumptions.weighed(trial))
        for row, chance, answer in zip(rows.tolist(), chances, answers, strict=True):
            changes = {}
            if (answer != labels[row]).any():
                values, answer = _stretches(cells.edges, answer, j, names)
                pairs = zip(values, answer.tolist(), strict=True)
                changes = {value: names.classes[c] for value, c in pairs if c != labels[row]}
            low, high = float(chance.min()), float(chance.max())
            found[row].append(Prospect(names.features[j], low, high, changes))
    return found


def _stretches(
    edges: Floats | None, answer: Ints, feature: int, names: Names
) -> tuple[Sequence[str], Ints]:
    """Name a feature's cells, joining the neighbouring ranges that give the same answer."""
    if edges is None:
        return names.values(feature)[-len(answer) :], answer
    differs = answer[1:] != answer[:-1]
    values = cell_names(edges[differs], in_percent=names.in_percent[feature])
    return values, answer[np.append(True, differs)]


def _sentences(found: Account, start: float, *, has_costs: bool) -> Iterator[str]:
    label, rival = found.label, found.rival
    at_these_costs = " at these costs" if has_costs else ""
    yield (
        f"The evidence classifier says {label}{at_these_costs}, with probability "
        f"{percent(found.posterior[label])}."
    )
    if len(found.plausible) > 1:
        yield f"Its set is {joined(found.plausible, 'or')}."
    if rival is None:
        return
    yield f"Start: before any feature is seen, the log odds of {label} to {rival} are {start:+.2f}."
    shown = [own for own in found.contributions[:MOST_VALUES] if abs(own.log_odds) > TIE]
    for own in shown:
        values = " with ".join(map("{} = {}".format, own.features, own.values))
        yield f"{own.log_odds:+.2f} for {values}."
    if rest := found.contributions[len(shown) :]:
        yield f"{sum(own.log_odds for own in rest):+.2f} for {plural(len(rest), 'more term')}."
    total = start + sum(own.log_odds for own in found.contributions)
    yield f"Sum: the log odds are {total:+.2f}" + phrases.ending(label, rival, found.posterior)

    yield from (_prospect(own, label) for own in found.prospects[:MOST_FEATURES])
    if others := [own.feature for own in found.prospects[MOST_FEATURES:] if own.answers]:
        yield f"Measuring {few(others, 'or')} could also change the answer."


def _prospect(own: Prospect, label: str) -> str:
    outcomes = [f"{value} gives {answer}" for value, answer in own.answers.items()]
    if len(outcomes) > MOST_VALUES:
        outcomes[MOST_VALUES:] = [f"and {len(outcomes) - MOST_VALUES:,} more"]
    change = f"and change the answer: {'; '.join(outcomes)}" if outcomes else f"and {label} stays"
    return (
        f"Measuring {own.feature} could move the probability of {label} to between "
        f"{percent(own.low)} and {percent(own.high)}, {change}."
    )
