"""The evidence classifier's left-out terms and weights, against slow and obvious ones."""

import itertools
from functools import partial

import numpy as np
import pytest
from evidence_samples import mixed, rows_of, singles_of
from scipy import optimize, special, stats

from pyncc2._arrays import MISSING, Sample
from pyncc2._learning.batched.evidence import offered_tables
from pyncc2._learning.batched.evidence.offered_tables import discriminant, trends, z_scores
from pyncc2._learning.maths.evidence import tables
from pyncc2._learning.maths.evidence.weights import Penalty, fit_weights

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


def slow_table(rows, i, kept, j):
    counts = members_of(rows) @ (nearness(rows, i, [j], 1.3) * kept)
    recorded = (members_of(rows) & kept & (rows.located[j] != MISSING)).sum(axis=1)
    expected = counts.sum() * recorded / recorded.sum()
    return np.log((counts + 8 * rows.prior) / (expected + 8 * rows.prior))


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
    slow, fast = [partial(slow_table, j=j) for j in range(4)], [*singles_of(rows).values()]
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
@pytest.mark.parametrize("arity", [2, 3])
def test_left_out_joint_tables_against_really_leaving_the_row_out(groups, arity):
    rows = rows_of(mixed(5, 60), groups)
    given = np.random.default_rng(0).dirichlet(np.ones(3), 60).T
    folds = np.arange(60) if groups is None else rows.folds
    terms = list(itertools.combinations(range(4), arity))
    seen = np.array([(rows.located[list(term)] != MISSING).all(axis=0) for term in terms])
    found = offered_tables.candidates(rows, terms, given, -np.inf)
    rescaled = tables.rescaled(given, rows.outcomes, seen).swapaxes(0, 1)
    for term, own, (promise, estimate) in zip(terms, rescaled, found, strict=True):
        for i in range(60):
            near = nearness(rows, i, term, 0.7, step=2) * (folds != folds[i])
            expected = np.log((members_of(rows) @ near + 0.5) / (own @ near + 0.5))
            assert estimate.left_out[:, i] == pytest.approx(expected)
        information = (estimate.left_out**2 * own * (1 - own)).sum()
        score = (estimate.left_out * (rows.outcomes - own)).sum()
        assert promise == pytest.approx(score / np.sqrt(information + 1))


def test_rescaled_chances_are_a_regression_on_an_intercept_within_the_terms_rows():
    random = np.random.default_rng(0)
    given, labels = random.dirichlet(np.ones(3), 400).T, random.integers(3, size=400)
    seen = random.random(400) < np.array([0.9, 0.5, 0.1])[labels]

    def chances(shift):
        return special.softmax(np.log(given) + shift[:, None], 0)

    best = optimize.minimize(lambda b: -np.log(chances(b)[labels, range(400)])[seen].sum(), [0] * 3)
    found = tables.rescaled(given, np.eye(3)[:, labels], np.array([seen, seen | True]))
    assert found[:, 0] == pytest.approx(chances(best.x), abs=2e-3)
    assert found[:, 1] == pytest.approx(given)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_rough_test_of_pairs_against_one_pair_at_a_time(n_classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(9, 500))
    labels = np.digitize(
        x[2] * x[6] + x[0] * x[4] / 2 + random.normal(size=500), [0, 1][: n_classes - 1]
    )
    x[random.random(x.shape) < 0.1] = np.nan
    rows = rows_of(Sample(tuple(x), (None,) * 9, labels, n_classes))
    chances = np.tile(rows.prior[:, None], 500)
    errors, z = (rows.outcomes - chances)[: 1 if n_classes == 2 else None], {}
    for pair in itertools.combinations(range(9), 2):
        cells, excess, variance = rows.located[list(pair)].T // 4, 0, 0
        for cell in np.unique(cells[(cells >= 0).all(axis=1)], axis=0):
            for inside in errors[:, (cells == cell).all(axis=1)]:
                squares = inside @ inside
                excess += (np.outer(inside, inside).sum() - squares) / (squares + 0.1)
                variance += 2 * (squares / (squares + 0.1)) ** 2
        z[pair] = excess / np.sqrt(variance)
    expected = sorted((pair for pair in z if z[pair] > 2), key=lambda pair: -z[pair])
    assert offered_tables.likely_pairs(rows, range(9), chances) == expected
    assert expected[0] == (2, 6)
    assert len(expected) < 8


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
        penalties = 3 * ((w - 0.2 - s * shifts) ** 2).sum() + 4 * s**2
        return penalties + b @ b / 2 - scores[labels, range(300)].sum()

    bounds = [(0, None)] * 6 + [(None, None)] * (n_classes + 1)
    best = optimize.minimize(loss, np.zeros(len(bounds)), bounds=bounds).x[:-1]
    found = fit_weights(terms, labels, log_prior[:, None], [Penalty(0.2, 3, s) for s in shifts])
    assert best[3] == 0
    assert np.concatenate(found) == pytest.approx(best, abs=2e-3)
