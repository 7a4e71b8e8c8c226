"""The explanations of one block of rows."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pyncc2._induction.bounds import posterior_bounds, robustness
from pyncc2._induction.sets import credal_sets
from pyncc2._induction.variants import Varied
from pyncc2._jobs.explain import words
from pyncc2._jobs.explain.case import Case
from pyncc2._jobs.explain.causes import find_causes, find_measurements
from pyncc2._jobs.explain.factors import Factors, rival_of
from pyncc2._jobs.explain.findings import Explanation
from pyncc2._jobs.explain.names import Names
from pyncc2._jobs.model import Fitted
from pyncc2._learners.query import Query
from pyncc2._models import decision


def explain_rows(
    fitted: Fitted, query: Query, numbers: Sequence[int], names: Names
) -> Iterator[Explanation]:
    """Explain NBC's and NCC2's answers for a query's rows, which have these ``numbers``."""
    case, classes = Case.of(fitted.counted, query, names), names.classes
    model, factors = case.model(), Factors(case, query.columns)
    sets, robust = credal_sets(model, case.rows), robustness(model, case.rows)
    lower, upper = posterior_bounds(model, case.rows)
    posterior = decision.posteriors(factors.log_scores)
    base = decision.posteriors(factors.log_priors)
    weighed = query.assumptions.weighed(factors.log_scores)
    nbc = decision.best_class(weighed)

    causes, measurements = {}, {}
    if vague := np.flatnonzero(sets.sum(axis=1) > 1).tolist():
        own, varied = case.take(np.array(vague)), Varied(model)
        measurements = dict(zip(vague, find_measurements(own, varied), strict=True))
        causes = dict(zip(vague, find_causes(own, sets[vague], varied), strict=True))

    setting, has_gaps = _setting(fitted, case, query), case.measurable().sum(axis=0) > 0
    for i, number in enumerate(numbers):
        label = int(nbc[i] if i in causes else sets[i].argmax())
        rival = rival_of(label, weighed[i], case.has_rows, sets[i])
        found = Explanation(
            row=number,
            ncc2=names.labels(sets[i]),
            nbc=classes[nbc[i]],
            posterior=dict(zip(classes, posterior[i].tolist(), strict=True)),
            lower=dict(zip(classes, lower[i].tolist(), strict=True)),
            upper=dict(zip(classes, upper[i].tolist(), strict=True)),
            robustness=float(robust[i]),
            evidence=() if rival is None else factors.evidence(i, label, rival),
            causes=tuple(causes.get(i, ())),
            measurements=tuple(measurements.get(i, ())),
            base=dict(zip(classes, base.tolist(), strict=True)),
            odds=None if rival is None else factors.odds(i, label, rival),
        )
        row = words.Row(
            is_tied=bool(np.ptp(weighed[i, sets[i]]) <= decision.TIE),
            has_gaps=bool(has_gaps[i]),
            seen=partial(factors.seen, i),
        )
        yield dataclasses.replace(found, sentences=words.sentences(found, row, setting))


def _setting(fitted: Fitted, case: Case, query: Query) -> words.Setting:
    settings, log_cost = fitted.settings, query.assumptions.log_cost
    costs = {} if log_cost is None else dict(zip(case.names.classes, log_cost, strict=True))
    s, epsilon = settings.prior
    held = {
        "bins": any(cuts is not None for cuts in fitted.counted.cuts),
        "choice of features": settings.select_features,
        "caution": bool(settings.caution),
    }
    return words.Setting(
        free_rows=(1 - epsilon) * s,
        log_cost=costs,
        has_prevalence=bool(settings.prevalence),
        has_non_mar=bool(np.any(case.non_mar)),
        has_empty_class=not case.has_rows.all(),
        held=tuple(name for name, is_held in held.items() if is_held),
    )
