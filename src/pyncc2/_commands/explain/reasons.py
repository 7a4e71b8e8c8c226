"""The reasons for NBC's and NCC2's answers.

NBC's odds are the odds of the base rates, times a factor for each observed feature.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pyncc2._arrays import Bools, Floats, Values
from pyncc2._commands.explain import sentences
from pyncc2._commands.explain.explanation import Evidence, Explanation, Odds
from pyncc2._commands.explain.shown import shown_explanation
from pyncc2._commands.explain.what_if import Scenario, find_causes, find_measurements
from pyncc2._commands.explain.wording import Names
from pyncc2._learning.batched.credal_sets import credal_sets, posterior_bounds, robustness
from pyncc2._learning.batched.variants import VariantClassifier
from pyncc2._learning.classifiers.additive import Breakdown
from pyncc2._learning.classifiers.answer import Query
from pyncc2._learning.maths.decision import TIE, best_class, posteriors
from pyncc2._learning.model import FittedModel
from pyncc2._words import GAP


def explain_rows(
    fitted: FittedModel,
    query: Query,
    bayes: Breakdown,
    numbers: Sequence[int],
    *,
    names: Names,
    caveats: Sequence[list[str]],
) -> Iterator[Explanation]:
    """Explain NBC's and NCC2's answers for a query's rows, which have these ``numbers``.

    ``bayes`` has NBC's terms for the rows. Each row's ``caveats`` follow NBC's answer.
    """
    scenario, classes = Scenario.of(fitted.counted, query, names), names.classes
    model, base, scores = scenario.model(), bayes.additive_model.base, bayes.log_scores
    sets, robust = credal_sets(model, scenario.rows), robustness(model, scenario.rows)
    lower, upper = posterior_bounds(model, scenario.rows)
    weighed = query.assumptions.weighed(scores)
    nbc = best_class(weighed)

    causes, measurements = {}, {}
    if vague := np.flatnonzero(sets.sum(axis=1) > 1).tolist():
        unsettled, classifier = scenario.take(np.array(vague)), VariantClassifier(model)
        measurements = dict(zip(vague, find_measurements(unsettled, classifier), strict=True))
        causes = dict(zip(vague, find_causes(unsettled, sets[vague], classifier), strict=True))

    facts, n_gaps = _run_facts(fitted, scenario, query), scenario.measurable().sum(axis=0)
    has_random_gaps, values = scenario.has_random_gaps(), _ObservedValues(scenario, query.columns)
    for i, number in enumerate(numbers):
        label = int(nbc[i] if i in causes else sets[i].argmax())
        rival = rival_of(label, weighed[i], scenario.has_rows, sets[i])
        evidence: tuple[Evidence, ...] = ()
        odds = None
        if rival is not None:
            evidence = values.evidence(i, bayes.log_odds(i, label, rival), classes[rival])
            before, after = (float(logs[label] - logs[rival]) for logs in (base, scores[i]))
            odds = Odds(classes[label], classes[rival], before, after)
        found = Explanation(
            row=number,
            ncc2=names.labels(sets[i]),
            nbc=classes[nbc[i]],
            posterior=names.by_class(posteriors(scores[i])),
            lower=names.by_class(lower[i]),
            upper=names.by_class(upper[i]),
            robustness=float(robust[i]),
            evidence=evidence,
            causes=tuple(causes.get(i, ())),
            measurements=tuple(measurements.get(i, ())),
            base=names.by_class(posteriors(base)),
            odds=odds,
        )
        row = sentences.RowFacts(
            is_tied=bool(np.ptp(weighed[i, sets[i]]) <= TIE),
            were_gaps_tried=bool(0 < n_gaps[i] <= scenario.most_tried),
            has_random_gaps=bool(has_random_gaps[i]),
            caveats=caveats[i],
            seen=partial(values.seen, i),
        )
        said = sentences.sentences(shown_explanation(found, names.display), row, facts)
        yield dataclasses.replace(found, sentences=said)


def rival_of(label: int, weighed: Floats, *preferred: Bools) -> int | None:
    """Return the best other class that can occur, among the ``preferred`` if there are such."""
    others = np.isfinite(weighed) & (np.arange(len(weighed)) != label)
    for marked in preferred:
        if (others & marked).any():
            others &= marked
    return int(best_class(weighed, others)) if others.any() else None


def _run_facts(fitted: FittedModel, scenario: Scenario, query: Query) -> sentences.RunFacts:
    settings, log_cost, counted = fitted.settings, query.assumptions.log_cost, fitted.counted
    s, epsilon = settings.prior
    is_numeric = np.array([cuts is not None for cuts in counted.cuts], bool)
    held = {
        "bins": is_numeric.any(),
        "choice of features": settings.select_features,
        "caution": bool(settings.caution),
    }
    hidden = scenario.non_mar.training & scenario.counts.has_gaps()[0]
    used, names = scenario.counts.used[0], scenario.names
    log_costs = () if log_cost is None else zip(names.display.classes, log_cost, strict=True)
    return sentences.RunFacts(
        free_rows=(1 - epsilon) * s,
        log_cost=dict(log_costs),
        has_prevalence=bool(settings.prevalence),
        has_non_mar=bool(np.any(scenario.non_mar)),
        has_empty_class=not scenario.has_rows.all(),
        held=tuple(name for name, is_held in held.items() if is_held),
        hidden_numbers=names.shown(names.marked(hidden & used & is_numeric)),
        left_out=names.shown(names.marked(hidden & ~used)),
    )


class _ObservedValues:
    """The values in the rows of a scenario: their names, their bins and their training counts."""

    def __init__(self, scenario: Scenario, columns: Sequence[Values]) -> None:
        self._scenario, self._columns = scenario, [column.tolist() for column in columns]
        self._codes, self._observed = scenario.codes(), scenario.observed()
        names = scenario.names
        self._place = {name: j for j, name in enumerate(names.shown(names.features))}

    def evidence(self, row: int, log_odds: Floats, rival: str) -> tuple[Evidence, ...]:
        """Return a row's observed features, from the strongest for to the strongest against.

        ``log_odds`` has an entry for each of NBC's terms, which are the features in use.
        """
        names, observed = self._scenario.names, self._observed[:, row]
        features = np.flatnonzero(observed)
        ratios = np.exp(log_odds[observed[self._scenario.counts.used[0]]])
        order = np.argsort(-ratios, kind="stable")
        evidence = []
        for j, ratio in zip(features[order].tolist(), ratios[order].tolist(), strict=True):
            value, interval = names.values(j)[self._codes[j, row]], None
            if names.is_numeric(j) and value != GAP:
                value, interval = names.cell(j, self._columns[j][row]), value
            evidence.append(Evidence(names.features[j], value, interval, rival, ratio))
        return tuple(evidence)

    def seen(self, row: int, feature: str, label: str) -> tuple[int, int]:
        """Count a class's training rows with a row's value, and with any value of the feature.

        The feature and the class are named as the sentences show them.
        """
        counts, j = self._scenario.counts, self._place[feature]
        c = self._scenario.names.display.classes.index(label)
        cells = counts.cells[0, :, c]
        observed = counts.classes[0, c] - cells[counts.gap_slot[j]]
        return int(cells[self._scenario.rows.slots[j, row]]), int(observed)
