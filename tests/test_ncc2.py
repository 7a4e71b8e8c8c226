import itertools

import numpy as np
import oracles
import pytest
from problems import Problem, random_problem, with_random_costs

from pyncc2._learning.batched import bayes_tables
from pyncc2._learning.batched.credal_sets import (
    ROBUSTNESS_CAP,
    credal_sets,
    posterior_bounds,
    robustness,
)
from pyncc2._learning.batched.credal_tables import Pairs, log_infimum
from pyncc2._learning.maths import decision


def sets_of(problem):
    return credal_sets(*problem.fitted())


def from_counts(classes, tables, instances, training=(), testing=(), **prior):
    """Build rows from each feature's counts by class and value. The rest are gaps."""
    columns = [
        np.concatenate(
            [
                np.repeat([*range(len(counts)), -1], [*counts, n - sum(counts)])
                for n, counts in zip(classes, table, strict=True)
            ]
        )
        for table in tables
    ]
    features = np.arange(1, len(tables) + 1)
    return Problem(
        np.column_stack(columns),
        np.repeat(np.arange(len(classes)), classes),
        tuple(len(table[0]) for table in tables),
        len(classes),
        np.array(instances),
        np.isin(features, training),
        np.isin(features, testing),
        **prior,
    )


def all_infima(model, rows, row):
    n = model.n.shape[1]
    first, second = np.array(list(itertools.permutations(range(n), 2))).T
    result = np.full((n, n), np.nan)
    asked = model.takes_part[0, first] & model.takes_part[0, second]
    first, second = first[asked], second[asked]
    result[first, second] = log_infimum(model, rows, Pairs(np.full(len(first), row), first, second))
    return result


@pytest.mark.parametrize(
    ("instance", "training", "testing", "h12", "h21", "answer", "posterior"),
    [
        ((0, 0), (), (), 3.818182, 0.096521, [True, False], 0.833333),
        ((0, 0), (1,), (), 2.25, 0.071429, [True, False], 0.833333),
        ((0, 0), (1, 2), (), 1.6875, 0.055398, [True, False], 0.833333),
        ((0, -1), (), (), 3.818182, 0.123077, [True, False], 0.816327),
        ((0, -1), (), (2,), 3.054545, 0.096521, [True, False], 0.816327),
        ((-1, 0), (), (1,), 0.282828, 0.096521, [True, True], 0.619048),
        ((-1, -1), (), (), 1.333333, 0.615385, [True, False], 0.590909),
    ],
)
def test_worked_example(instance, training, testing, h12, h21, answer, posterior):
    tables = [[(9, 2), (1, 5)], [(5, 5), (3, 4)]]
    model, rows = from_counts((12, 8), tables, [instance], training, testing).fitted()
    h = np.exp(all_infima(model, rows, 0))
    assert (h[0, 1], h[1, 0]) == pytest.approx((h12, h21), abs=5e-7)
    assert credal_sets(model, rows).tolist() == [answer]
    scores = bayes_tables.log_scores(model.counts, rows)
    assert decision.posteriors(scores)[0, 0] == pytest.approx(posterior, abs=5e-7)


@pytest.mark.parametrize(
    ("costs", "h12", "h21", "answer", "posterior"),
    [
        ({"cost": (1, 3)}, 3.818182, 0.096521, [True, False], 0.833333),
        ({"cost": (1, 6)}, 3.818182, 0.096521, [True, True], 0.833333),
        ({"cost": (1, 11)}, 3.818182, 0.096521, [False, True], 0.833333),
        ({"prevalence": (0.25, 0.75)}, 0.954545, 0.392857, [True, True], 0.535714),
        ({"prevalence": (0.1, 0.9)}, 0.318182, 1.178571, [False, True], 0.277778),
    ],
)
def test_worked_example_with_costs(costs, h12, h21, answer, posterior):
    problem = from_counts((12, 8), [[(9, 2), (1, 5)], [(5, 5), (3, 4)]], [(0, 0)], **costs)
    model, rows = problem.fitted()
    h = np.exp(all_infima(model, rows, 0))
    assert (h[0, 1], h[1, 0]) == pytest.approx((h12, h21), abs=5e-7)
    assert credal_sets(model, rows).tolist() == [answer]
    scores = bayes_tables.log_scores(model.counts, rows, problem.costs)
    assert decision.posteriors(scores)[0, 0] == pytest.approx(posterior, abs=5e-7)
    (lower,), (upper,) = posterior_bounds(model, rows)
    assert (lower[0], upper[0]) == pytest.approx((h12 / (1 + h12), 1 / (1 + h21)), abs=1e-6)


@pytest.mark.parametrize(
    ("epsilon", "prevalence", "answer"),
    [
        (0, (0.2, 0.7, 0.1), [False, True, False]),
        (0.5, (0.2, 0.7, 0.1), [True, False, False]),
        (0, (0.5, 0, 0.5), [True, False, True]),
        (0.5, (0, 1, 0), [False, True, False]),
    ],
)
def test_prevalence_alone_decides_a_row_without_features(epsilon, prevalence, answer):
    problem = from_counts((6, 0, 4), [[(5, 1), (0, 0), (1, 3)]], [(-1,)])
    assert sets_of(problem._replace(epsilon=epsilon, prevalence=prevalence)).tolist() == [answer]


def test_an_exact_tie_is_no_dominance():
    model, rows = from_counts((2, 3), [[(2, 0), (1, 2)]], [(0,)]).fitted()
    assert all_infima(model, rows, 0)[0, 1] == pytest.approx(0, abs=1e-12)
    assert credal_sets(model, rows).tolist() == [[True, True]]


def check_against_the_definition(problem):
    model, rows = problem.fitted()
    sets = credal_sets(model, rows)
    for i, instance in enumerate(problem.instances):
        expected = oracles.infima(*problem.about(instance))
        asked = ~np.isnan(expected)
        found = all_infima(model, rows, i)
        assert np.exp(found[asked]) == pytest.approx(np.exp(expected[asked]), rel=1e-7, abs=1e-11)
        assert (sets[i] == oracles.undominated(expected, problem)).all()


@pytest.mark.parametrize("seed", range(250))
def test_dominance_equals_its_definition(seed):
    check_against_the_definition(random_problem(seed))


@pytest.mark.parametrize("seed", range(250))
def test_dominance_by_expected_cost_equals_its_definition(seed):
    check_against_the_definition(with_random_costs(random_problem(seed), seed))


@pytest.mark.parametrize("seed", range(40))
def test_gaps_whose_worst_value_changes_with_the_prior(seed):
    rng = np.random.default_rng(seed)
    tables = [[rng.integers(1, 9, 4), rng.integers(0, 3, 4)] for _ in range(2)]
    instances = [(-1, -1), (-1, 0)]
    s = rng.choice([1, 4, 20])
    problem = from_counts((32, 8), tables, instances, (), (1, 2), s=s)
    check_against_the_definition(problem)
    check_against_the_definition(with_random_costs(problem, seed))


@pytest.mark.parametrize("seed", range(30))
def test_naive_bayes_equals_its_formula(seed):
    problem = random_problem(seed, training_gaps=15)
    if seed % 2:
        problem = with_random_costs(problem, seed)
    model, rows = problem.fitted()
    found = decision.posteriors(bayes_tables.log_scores(model.counts, rows, problem.costs))
    expected = [
        oracles.nbc_posterior(*problem[:4], row, problem.prevalence) for row in problem.instances
    ]
    assert found == pytest.approx(np.array(expected))


@pytest.mark.parametrize("seed", range(60))
def test_laws(seed):
    problem = random_problem(seed, most_rows=120, training_gaps=30, n_instances=25)
    problem = problem._replace(epsilon=0)
    if seed % 2:
        problem = with_random_costs(problem, seed)
    sets = sets_of(problem)
    assert sets.any(axis=1).all(), "a set is never empty"

    more = np.arange(len(problem.sizes)) == seed % len(problem.sizes)
    for warier in (
        problem._replace(s=problem.s * 3),
        problem._replace(training=problem.training | more),
        problem._replace(testing=problem.testing | more),
    ):
        assert not (sets & ~sets_of(warier)).any(), "more caution never removes a class"

    order = np.random.default_rng(seed).permutation(len(problem.y))
    assert (sets_of(problem._replace(x=problem.x[order], y=problem.y[order])) == sets).all()
    alone = [sets_of(problem._replace(instances=row[None]))[0] for row in problem.instances[:6]]
    assert (np.array(alone) == sets[:6]).all(), "a row's answer does not depend on its batch"


@pytest.mark.parametrize("s", [5e-324, 1e-300, 1e-12, 1e12, 1e308])
def test_any_s_gives_an_answer(s):
    for seed in range(25):
        assert sets_of(random_problem(seed)._replace(s=s)).any(axis=1).all()


@pytest.mark.parametrize("seed", range(60))
def test_bounds_hold_the_posterior_of_every_sampled_prior_and_completion(seed):
    problem = random_problem(seed, training_gaps=2, n_instances=1)._replace(epsilon=0)
    if seed % 2:
        problem = with_random_costs(problem, seed)
    (lower,), (upper,) = posterior_bounds(*problem.fitted())
    rng = np.random.default_rng(seed)
    share = np.maximum(rng.dirichlet(np.full(problem.n_classes, 0.5), 3000), 1e-12) * problem.s
    matching = share * rng.choice([1e-12, 1 - 1e-12], share.shape)
    seen = []
    for table in oracles.completions(problem.x, problem.sizes, problem.training):
        for (row,) in oracles.completions(problem.instances, problem.sizes, problem.testing):
            by_class = [table[problem.y == c] for c in range(problem.n_classes)]
            joint = share + [len(rows) for rows in by_class]
            if problem.prevalence is not None:
                joint[:] = problem.prevalence
            for j in np.flatnonzero((row >= 0) & (np.array(problem.sizes) > 1)):
                joint *= matching + [(rows[:, j] == row[j]).sum() for rows in by_class]
                joint /= share + [(rows[:, j] >= 0).sum() for rows in by_class]
            seen.append(joint / joint.sum(axis=1, keepdims=True))
    least, most = np.concatenate(seen).min(axis=0), np.concatenate(seen).max(axis=0)
    assert (lower <= least + 1e-9).all()
    assert (most <= upper + 1e-9).all()
    if problem.n_classes == 2:
        assert np.array([lower, upper]) == pytest.approx(np.array([least, most]), abs=2e-3)


def test_a_class_left_out_has_no_posterior():
    problem = from_counts((6, 0, 4), [[(5, 1), (0, 0), (1, 3)]], [(0,)], epsilon=0.5)
    (lower,), (upper,) = posterior_bounds(*problem.fitted())
    assert (lower[1], upper[1]) == (0, 0)
    assert lower[0] == pytest.approx(1 - upper[2])


@pytest.mark.parametrize("seed", range(60))
def test_robustness_is_where_the_answer_stops_being_one_class(seed):
    problem = random_problem(seed, training_gaps=1, n_instances=2)
    if seed % 2:
        problem = with_random_costs(problem, seed)
    for instance, found in zip(problem.instances, robustness(*problem.fitted()), strict=True):

        def size(free, instance=instance):
            infima = oracles.infima(*problem.about(instance), free=free)
            return oracles.undominated(infima, problem).sum()

        if found > 0:
            assert size(found * 0.999) == 1
        if found < ROBUSTNESS_CAP:
            assert size(max(found * 1.001, 1e-7)) > 1
