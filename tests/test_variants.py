"""Changing one feature's term gives the answer of scoring the changed row afresh."""

import numpy as np
import pytest
from problems import Problem, random_problem, with_random_costs

from pyncc2._learning.batched import variants as module
from pyncc2._learning.batched.credal_sets import QuickBounds, credal_sets
from pyncc2._learning.batched.credal_tables import Pairs, log_infimum
from pyncc2._learning.batched.variants import VariantClassifier, Variants


def wide_problem(seed):
    """Return weak features, so that many rows lie near a change of answer."""
    rng = np.random.default_rng(seed)
    sizes, n_classes = rng.integers(2, rng.choice([3, 7]), 30), int(rng.integers(2, 4))
    n_rows = rng.choice([60, 300, 1000])
    y = rng.integers(0, n_classes, n_rows)
    x = rng.integers(0, sizes, (n_rows, 30))
    x = np.where(rng.random(x.shape) < rng.choice([0, 0.1, 0.3]), y[:, None] % sizes, x)
    x[rng.random(x.shape) < 0.02] = -1
    instances = np.where(rng.random((12, 30)) < 0.15, -1, x[:12])
    training, testing = rng.random((2, 30)) < rng.choice([0, 0.1, 0.5])
    s, epsilon = rng.choice([1, 4]), rng.choice([0, 0.3])
    return Problem(x, y, tuple(sizes), n_classes, instances, training, testing, s, epsilon)


def some_problem(seed):
    problem = wide_problem(seed) if seed % 2 else random_problem(seed, n_instances=6)
    return with_random_costs(problem, seed) if seed % 5 == 0 else problem


@pytest.mark.parametrize("seed", range(80))
def test_every_variant_has_the_answer_of_the_row_written_out(seed, monkeypatch):
    monkeypatch.setattr(module, "_FEW", seed % 3)
    if seed % 7 == 0:
        monkeypatch.setattr(module, "CACHE_CELLS", 1)
    model, rows = some_problem(seed).fitted()
    row, slot = np.indices((len(rows.experiment), len(model.counts.feature))).reshape(2, -1)
    variants = Variants.of(rows, row, model.counts.feature[slot], slot)
    expected = credal_sets(model, variants.written_out())
    assert (VariantClassifier(model).sets(variants) == expected).all()


@pytest.mark.parametrize("seed", range(40))
def test_the_screen_brackets_the_sets_of_testing_every_pair(seed):
    model, rows = some_problem(seed).fitted()
    sets = model.takes_part[rows.experiment]
    asked = sets[:, :, None] & sets[:, None, :] & ~np.eye(sets.shape[1], dtype=bool)
    pairs = Pairs(*np.nonzero(asked))
    margin = model.log_cost[pairs.second] - model.log_cost[pairs.first] + 1e-9
    beaten = pairs.take(log_infimum(model, rows, pairs) > margin)
    sets[beaten.row, beaten.second] = False

    narrowed = QuickBounds(model).narrow(rows)
    assert (credal_sets(model, rows) == sets).all()
    assert not (sets & ~narrowed.possible).any()
    assert not (narrowed.certain() & ~sets).any()
