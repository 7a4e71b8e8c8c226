"""The evidence classifier's left-out terms and weights, against slow and obvious ones."""

import itertools
from functools import partial

import numpy as np
import pytest
from evidence_samples import mixed, rows_of, singles_of
from scipy import optimize, special, stats

from pyncc2._arrays import MISSING
from pyncc2._induction.evidence.joint import FeaturePairs, triple_candidates
from pyncc2._induction.evidence.singles import discriminant, trends, z_scores
from pyncc2._models.evidence.weights import Pull, fit_weights

# Slow, obvious estimates for row i from the rows that are marked as kept. Cells, bandwidths and
# the prior stay as they are.


def members_of(rows):
    return np.arange(len(rows.prior))[:, None] == rows.labels


def nearness(rows, i, features, width, step=1):
    """Return each row's kernel weight at row i; 0 if either has a gap."""
    weights = np.ones(len(rows.labels))
    for j in features:
        at, seen = rows.located[j], rows.located[j] != MISSING
        if rows.cells[j].edges is None:
            weights *= at == at[i]
        else:
            bandwidth = width * seen.sum() ** (-1 / (4 + len(features)))
            distance = (at // step - at[i] // step) * step * 5 / 24
            weights *= np.exp(-(distance**2) / (2 * bandwidth**2))
        weights *= seen & seen[i]
    return weights


def slow_table(rows, i, kept, features, width):
    counts = members_of(rows) @ (nearness(rows, i, features, width) * kept)
    if len(features) == 1:
        shares = (members_of(rows) & kept & (rows.located[features[0]] != MISSING)).sum(
            axis=1
        ) + 0.5
    else:
        shares = np.exp(
            np.log(rows.prior) + sum(slow_table(rows, i, kept, [j], 1.8) for j in features)
        )
    return np.log((counts / (shares / shares.sum()) + 4) / (counts.sum() + 4))


def slow_trend(rows, i, kept):
    seen = rows.located[2] != MISSING
    z, members = z_scores(rows, 2)[rows.located[2]], members_of(rows) & kept & seen
    density = stats.norm.pdf(z[i], members @ z / (members.sum(axis=1) + 2.5))
    return np.log(density / np.average(density, weights=members.sum(axis=1) + 0.5)) * seen[i]


def slow_discriminant(rows, i, kept):
    columns = [np.where(rows.located[j] == v, 1.0, 0) for j, v in ((0, 0), (0, 1), (0, 2))]
    columns.append(z_scores(rows, 2)[rows.located[2]])
    seen = (rows.located[[0, 0, 0, 2]] != MISSING).T
    x = np.ma.array(np.transpose(columns), mask=~seen).anom(axis=0).filled(0)
    members = [np.vstack([x[member & kept], np.zeros(4)]) for member in members_of(rows)]
    scatter = sum((m - m.mean(axis=0)).T @ (m - m.mean(axis=0)) for m in members)
    ridge = 3 + 0.04 * len(x)
    inverse = np.linalg.inv((scatter + ridge * np.eye(4)) / (len(x) + ridge))
    return [inverse @ m.mean(axis=0) @ ((x[i] - m.mean(axis=0) / 2) * seen[i]) for m in members]


@pytest.mark.parametrize("groups", [None, np.arange(60) // 4])
@pytest.mark.parametrize("most_scored", [60, 25])
def test_left_out_terms_against_really_leaving_the_row_out(groups, most_scored):
    rows = rows_of(mixed(4, 60), groups, most_scored)
    singles = singles_of(rows)
    pairs = FeaturePairs(rows, singles)
    every_pair = list(itertools.combinations(range(4), 2))
    slow = [partial(slow_table, features=[j], width=1.8) for j in range(4)]
    slow += [partial(slow_table, features=pair, width=0.8) for pair in every_pair]
    fast = [*singles.values(), *pairs.candidates(every_pair, 0.8)]
    gains = pairs.gains(every_pair, 0.8)
    for pair, estimate in zip(every_pair, fast[4:], strict=True):
        before = np.log(rows.prior)[:, None] + sum(singles[j].left_out for j in pair)
        after, before = (special.log_softmax(s, 0) for s in (before + estimate.left_out, before))
        assert gains[pair] * rows.design_effect == pytest.approx(
            (after - before)[rows.outcomes == 1].sum()
        )

    slow += [slow_trend, slow_discriminant]
    fast += [*trends(rows, [2]), discriminant(rows, [0, 2])]
    folds = np.arange(60) if groups is None else rows.folds
    for estimate, obvious in zip(fast, slow, strict=True):
        for i in range(0, most_scored, 2):
            assert estimate.left_out[:, i] == pytest.approx(obvious(rows, i, folds != folds[i]))
            at = rows.located[:, i]
            whole = sum(
                table[:, *at[list(term)]] * (at[list(term)] != MISSING).all()
                for term, table in estimate.tables.items()
            )
            assert whole == pytest.approx(obvious(rows, i, np.ones(60, bool)))


@pytest.mark.parametrize("groups", [None, np.arange(60) // 4])
def test_left_out_triples_against_really_leaving_the_row_out(groups):
    rows = rows_of(mixed(5, 60), groups)
    given = np.random.default_rng(0).dirichlet(np.ones(3), 60).T
    folds = np.arange(60) if groups is None else rows.folds
    terms = [(0, 1, 2), (1, 2, 3)]
    for term, estimate in zip(terms, triple_candidates(rows, terms, given), strict=True):
        for i in range(60):
            near = nearness(rows, i, term, 0.7, step=2) * (folds != folds[i])
            expected = np.log((members_of(rows) @ near + 0.3) / (given @ near + 0.3))
            assert estimate.left_out[:, i] == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_weights_against_scipy(n_classes):
    random = np.random.default_rng(0)
    terms = random.normal(size=(6, n_classes, 300))
    terms[1] += terms[0]
    log_prior = special.log_softmax(np.arange(n_classes) / 2)
    labels = (3 * terms[0] + terms[2] - terms[3] + random.gumbel(size=terms[0].shape)).argmax(
        axis=0
    )
    shifts = np.arange(6) < 4

    def loss(point):
        w, b, s = point[:6], point[6:-1], point[-1]
        scores = special.log_softmax(np.tensordot(w, terms, 1) + (log_prior + b)[:, None], 0)
        pulls = 3 * ((w - 0.2 - s * shifts) ** 2).sum() + 4 * s**2
        return pulls + b @ b / 2 - scores[labels, range(300)].sum()

    bounds = [(0, None)] * 6 + [(None, None)] * (n_classes + 1)
    best = optimize.minimize(loss, np.zeros(len(bounds)), bounds=bounds).x[:-1]
    found = fit_weights(terms, labels, log_prior, [Pull(0.2, 3, shift) for shift in shifts])
    assert best[3] == 0
    assert np.concatenate(found) == pytest.approx(best, abs=2e-3)
