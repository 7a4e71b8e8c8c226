"""How strongly the observed features predict each feature's gaps, as a yardstick for gamma.

Gamma is the greatest odds ratio of going unrecorded between two values of the feature itself,
which no data can show. The same ratio between two bands of another feature can be seen.

The greatest of many such ratios is large by chance alone. So a pair of bands counts only if its
likelihood-ratio test passes a Bonferroni bar for all the pairs in the table, and the pairs are
ranked by the lower limit of their ratio at that same level.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Sample, Values, is_missing

FALSE_ALARMS = 0.05
"""The chance that a table whose gaps fall at random is given any predictor."""
MOST_CANDIDATES = 100
"""Only this many features are tried, the most complete, so that the time grows with the width."""
_HALVINGS = 24  # in the search for a lower limit


class Predictor(NamedTuple):
    """The feature that best predicts some gaps."""

    feature: str
    odds_ratio: float
    """Of going unrecorded, between two of its bands. Half a row is added to each count."""
    at_least: float
    """A lower limit that allows for the search."""


def best_predictors(
    gaps: Bools, sample: Sample, names: Sequence[str], groups: Ints | None
) -> list[Predictor | None]:
    """Return a predictor for each column of ``gaps``, or None if none stands out from chance.

    Each group counts as one row.
    """
    weights = np.ones(len(gaps)) if groups is None else 1 / np.bincount(groups)[groups]
    by_gaps = sorted(enumerate(sample.columns), key=lambda item: is_missing(item[1]).sum())
    banded = ((j, _bands(column, sample.sizes[j])) for j, column in by_gaps)
    candidates = [(j, bands) for j, bands in banded if bands.max() > 0][:MOST_CANDIDATES]
    n_pairs = sum(math.comb(bands.max() + 1, 2) for _, bands in candidates) * gaps.shape[1]
    z = -NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(1, n_pairs))

    best: list[Predictor | None] = [None] * gaps.shape[1]
    weighted = gaps * weights[:, None]
    for j, bands in candidates:
        rows = np.flatnonzero(bands != MISSING)
        rows = rows[np.argsort(bands[rows], kind="stable")]
        starts = np.searchsorted(bands[rows], np.arange(bands.max() + 1))
        table = _widest_pair(*(np.add.reduceat(a[rows], starts) for a in (weighted, weights)))
        is_clear = (_deviance(table, _independent(table)) > z**2) & (_odds_ratio(table + 0.5) > 1)
        if len(columns := np.flatnonzero(is_clear)):
            table = table[:, :, columns]
            ratios = zip(
                _odds_ratio(table + 0.5).tolist(), _lower_limit(table, z).tolist(), strict=True
            )
            for i, (ratio, limit) in zip(columns.tolist(), ratios, strict=True):
                if (rival := best[i]) is None or limit > rival.at_least:
                    best[i] = Predictor(names[j], max(ratio, limit), limit)
    return best


def _bands(column: Values, size: int | None) -> Ints:
    """Number from 0 the labels that occur, or the thirds of a feature with over three numbers."""
    is_seen = ~is_missing(column)
    seen = column[is_seen]
    if size is None and len(np.unique(seen)) > 3:
        seen = np.searchsorted(np.quantile(seen, [1 / 3, 2 / 3], method="lower"), seen)
    bands = np.full(len(column), MISSING)
    bands[is_seen] = np.unique(seen, return_inverse=True)[1]
    return bands


def _widest_pair(gaps: Floats, rows: Floats) -> Floats:
    """Return the 2 x 2 tables of the bands with the clearest excess and shortfall of gaps.

    ``gaps`` is bands by columns. A table has the two bands, then gaps and values, then the columns.
    """
    excess = (gaps - np.outer(rows, gaps.sum(axis=0) / rows.sum())) / np.sqrt(rows)[:, None]
    pair = np.array([excess.argmax(axis=0), excess.argmin(axis=0)])
    missing = np.take_along_axis(gaps, pair, axis=0)
    return np.stack([missing, np.maximum(rows[pair] - missing, 0)], axis=1)


def _odds_ratio(table: Floats) -> Floats:
    ratio: Floats = table[0, 0] * table[1, 1] / (table[0, 1] * table[1, 0])
    return ratio


def _independent(table: Floats) -> Floats:
    """Return the 2 x 2 tables that have the same margins, and an odds ratio of 1."""
    fitted: Floats = table.sum(axis=1, keepdims=True) * table.sum(axis=0) / table.sum(axis=(0, 1))
    return fitted


def _deviance(table: Floats, fitted: Floats) -> Floats:
    """Return the G statistic, which is about chi-squared on 1 df if the fitted ratio is true."""
    ratio = np.divide(table, fitted, out=np.ones_like(table), where=table > 0)
    deviance: Floats = 2 * (table * np.log(ratio)).sum(axis=(0, 1))
    return deviance


def _lower_limit(table: Floats, z: float) -> Floats:
    """Return the profile-likelihood limit: the odds ratio whose fit has a deviance of z squared.

    A fit keeps the margins, so it lies on the line from the table to independence.
    """
    way, share = _independent(table) - table, np.full(table.shape[2], 0.5)
    for halvings in range(2, _HALVINGS):
        share += np.where(_deviance(table, table + share * way) < z**2, 1, -1) / 2**halvings
    return _odds_ratio(table + share * way)
