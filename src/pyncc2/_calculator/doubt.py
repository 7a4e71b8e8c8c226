"""What the page's script needs for the range that gaps in doubt leave open.

Where gaps are in doubt, the factors that are the same for every row are worked out here, by the
code that ``predict`` uses. The script works out only the factors of a row's own gaps that depend on
the row's other values.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import MISSING, Floats, Values
from pyncc2._jobs.model import Fitted
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.banding import Banding
from pyncc2._learners.protocol import Learner
from pyncc2._learners.workings import Term
from pyncc2._models.discretize import upper_edges
from pyncc2._models.gamma import class_gap_factor, gap_rates

LEAST_SCORE = -1e300
"""Stands for the log of 0, which JSON can't hold."""


def doubt_data(
    fitted: Fitted, learner: Learner[Any], terms_of: Mapping[int, Sequence[Term]]
) -> dict[str, Any]:
    """Return the factors of the form's features. One that the model doesn't use has no terms."""
    bandings = fitted.counted.bandings(fitted.bandings)
    if learner.ranges_are_bounds:  # it uses its own bins, so only uncut numbers need bands
        bandings = {j: bandings[j] for j in fitted.counted.uncut}
    cuts = {j: _band_cuts(fitted, j, bandings.get(j)) for j in terms_of}
    probes = {j: _probes(fitted, j, cuts[j]) for j in cuts}
    # Row 0 is all gaps, and row k + 1 has a value from band k of each feature.
    n_rows = 1 + max(map(len, probes.values()))
    columns = [
        np.full(n_rows, np.nan if feature.labels is None else MISSING)
        for feature in fitted.schema.features
    ]
    for j, values in probes.items():
        columns[j][1 : len(values) + 1] = values
    query, model = fitted.query(columns, n_rows), fitted.model_of(learner)
    assumptions, doubted = query.assumptions, query.assumptions.doubted
    plain = learner.workings(model, assumptions._replace(prevalence=None))
    assert plain is not None
    shares, rows = learner.gap_shares(model, query, doubted, plain.log_scores(query))
    factors = shares.at(assumptions.gamma)

    fields = []
    for j, terms in terms_of.items():
        gap, slots = rows.slots[j, 0], rows.slots[j, 1 : len(probes[j]) + 1]
        training = testing = None
        if factors.log_low[slots].any() or factors.log_high[slots].any():
            edges = cuts[j]
            training = {
                "cuts": None if edges is None else edges.tolist(),
                "cutFallsBelow": True,
                "logLow": factors.log_low[slots].tolist(),
                "logHigh": factors.log_high[slots].tolist(),
            }
        if factors.own_gap[gap]:
            if not learner.ranges_are_bounds and len(bandings[j].values):
                testing = _trials(bandings[j], j, terms, assumptions)
            else:
                testing = {"fixed": factors.of_own_gaps[factors.own_gap[gap]].tolist()}
        fields.append({"training": training, "testing": testing})
    return {
        "inverseGamma": 0 if assumptions.gamma is None else 1 / assumptions.gamma,
        "plainBase": plain.base.clip(LEAST_SCORE).tolist(),
        "fields": fields,
    }


def weighed_though_unused(fitted: Fitted, assumptions: Assumptions) -> list[int]:
    """Return the features that bear on the range even if the model doesn't use them."""
    if not assumptions.doubts_gaps:
        return []
    is_doubted = assumptions.doubted.training | assumptions.doubted.testing
    bandings = fitted.counted.bandings(fitted.bandings).items()
    return [
        j for j, bands in bandings if is_doubted[j] and bands.counts[0].any() and bands.has_a_choice
    ]


def _band_cuts(fitted: Fitted, j: int, banding: Banding | None) -> Floats | None:
    """Return the cuts of a number's bands. A value that equals one falls below it."""
    if banding is None:
        cuts = fitted.counted.cuts[j]
        return None if cuts is None else upper_edges(cuts)
    if banding.edges is None or not len(banding.values):
        return banding.edges
    return np.array([np.nextafter(banding.low, -np.inf), *upper_edges(banding.edges), banding.high])


def _probes(fitted: Fitted, j: int, cuts: Floats | None) -> Values:
    if cuts is None:
        return np.arange(fitted.schema.features[j].size or 0)
    return np.append(cuts, np.nextafter(cuts[-1], np.inf) if len(cuts) else 0)


def _trials(
    banding: Banding, j: int, terms: Sequence[Term], assumptions: Assumptions
) -> dict[str, Any]:
    """Return the values that the script fills in for a gap, whose factor depends on the row."""
    values, gamma = banding.values.tolist(), assumptions.gamma
    if gamma is None and banding.edges is not None:
        cuts = [banding.low, banding.high]
        for term in terms:
            cuts += np.asarray(term.axes[term.features.index(j)].cuts).tolist()
        values += sorted(set(cuts))
    rows, gaps, by_class = banding.counts[1:].sum(axis=1), banding.counts[0], banding.counts.sum(0)
    return {
        "values": values,
        "shares": (rows / rows.sum()).tolist(),
        "gapShares": (gaps * assumptions.doubted.training[j] / by_class.clip(1)).tolist(),
        "byClass": class_gap_factor(gap_rates(gaps, by_class), gamma or np.inf).tolist(),
    }
