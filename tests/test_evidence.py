"""The mathematics of the evidence classifier."""

import itertools
import json

import numpy as np
import pytest

from pyncc2._arrays import MISSING
from pyncc2._models import evidence
from pyncc2._models.decision import posteriors, set_utility
from pyncc2._models.sample import Sample
from pyncc2._models.sets import best_u65_sets


def worked_example():
    i = np.arange(40)
    a, b = i % 2, i // 2 % 2
    labels = a ^ b ^ np.isin(i, [0, 13, 22])
    x = np.where(i == 5, np.nan, 7 * i % 10 + 4.0 * labels)
    return Sample((a, b, x), (2, 2, None), labels, 2)


WORKED_ROWS = (np.array([0, 0, -1, -1]), np.array([0, 1, 1, -1]), np.array([3, 9.5, 20, np.nan]))


def mixed(seed, n_rows=300, n_classes=3, gaps=0.1):
    """Two nominal and two numeric features, which act alone and together."""
    random = np.random.default_rng(seed)
    a, b = random.integers(3, size=n_rows), random.integers(2, size=n_rows)
    x, y = random.normal(size=(2, n_rows)).round(1)
    labels = (a + b * (x > 0) + (x * y > 0.3) + (random.random(n_rows) < 0.1)) % n_classes
    columns = tuple(
        np.where(random.random(n_rows) < gaps, gap, column)
        for column, gap in [(a, MISSING), (b, MISSING), (x, np.nan), (y, np.nan)]
    )
    return Sample(columns, (3, 2, None, None), labels, n_classes)


def locate(model, sample):
    return model.locate(sample.columns, len(sample.labels))


def chances(model, columns):
    return posteriors(model.log_scores(model.locate(columns, len(columns[0]))))


def test_the_worked_example():
    model = evidence.fit(worked_example())
    assert [term.features for term in model.terms] == [(0,), (1,), (2,), (0, 1)]
    assert model.bias[0] == pytest.approx(-0.010, abs=5e-4)
    assert chances(model, WORKED_ROWS)[:, 0] == pytest.approx([0.772, 0.266, 0.372, 0.52], abs=5e-4)


def test_contributions_add_up_exactly_and_a_gap_adds_nothing():
    sample = mixed(0)
    model = evidence.fit(sample)
    located = locate(model, sample)
    total = np.tile(model.base, (300, 1))
    for term in model.terms:
        added = model.contribution(term, located)
        assert not added[(located[list(term.features)] == MISSING).any(axis=0)].any()
        total += added
    assert np.array_equal(total, model.log_scores(located))


def test_the_set_is_the_best_of_all_subsets():
    rows = np.random.default_rng(0).dirichlet(np.ones(4), 200)
    subsets = np.array(list(itertools.product([False, True], repeat=4))[1:])
    worth = np.array([set_utility(subsets, np.full(15, c), 0.65) for c in range(4)])
    assert np.array_equal(best_u65_sets(rows), subsets[(rows @ worth).argmax(axis=1)])


@pytest.mark.parametrize("non_mar", [(0,), (2,), (0, 1), (1, 2), (0, 1, 2, 3)])
def test_non_mar_sets_against_enumeration(non_mar):
    model = evidence.fit(mixed(1, 1500))
    assert len(model.terms) > 5
    located = locate(model, mixed(2, 120, gaps=0.25))
    shift = np.array([0.0, 0.7, -0.4])
    shifted = model.log_scores(located) + shift
    sets = evidence.non_mar_sets(model, located, shifted, np.isin(range(4), non_mar))
    plain = best_u65_sets(posteriors(shifted))
    assert (sets != plain).any()
    for row, found, expected in zip(located.T, sets, plain, strict=True):
        gaps = {j for j in non_mar if row[j] == MISSING}
        choices = [range(model.cells[j].size) if j in gaps else [row[j]] for j in range(4)]
        scores = model.log_scores(np.array(list(itertools.product(*choices))).T) + shift
        beaten = ((scores[:, :, None] - scores[:, None]).min(axis=0) > 1e-9).any(axis=0)
        expected = expected | ~beaten
        if any(len(gaps & set(term.features)) > 1 for term in model.terms):
            assert (found >= expected).all()
        else:
            assert np.array_equal(found, expected)


def test_the_plain_form_gives_the_same_scores():
    sample = mixed(3)
    model = evidence.fit(sample, gap_valued=np.array([False, False, True, False]))
    plain = json.loads(json.dumps(evidence.to_plain(model), allow_nan=False))
    again = evidence.from_plain(plain, sample.sizes, 3)
    assert np.array_equal(chances(again, sample.columns), chances(model, sample.columns))
    assert evidence.to_plain(again) == plain
