"""The mathematics of the evidence classifier."""

import itertools
import tracemalloc

import numpy as np
import pytest
from evidence_samples import chances, locate, mixed, rows_of
from scipy import stats

from pyncc2._arrays import MISSING, Sample
from pyncc2._learning.batched.evidence.learning import fit
from pyncc2._learning.maths.decision import best_u65_sets, utility
from pyncc2._learning.maths.evidence.model import POINT, numeric_cells


def added_by(model, term, sample):
    return model._replace(terms=(term,)).sums(locate(model, sample))[0]


def test_a_rows_terms_add_up_and_those_that_it_lacks_temper_the_rest():
    sample = mixed(0, 1500)
    model = fit(sample)
    model = model._replace(terms=[t._replace(tempering=k / 4) for k, t in enumerate(model.terms)])
    located, total, lacking = locate(model, sample), np.zeros((1500, 3)), np.zeros((1500, 1))
    for term in model.terms:
        for row, cells in enumerate(located[list(term.features)].T):
            if (cells == MISSING).any():
                lacking[row] += term.tempering
            else:
                numbers = [model.cells[j].edges is not None for j in term.features]
                total[row] += term.table[*np.where(numbers, cells // term.step, cells)]
    assert lacking.any()
    assert model.log_scores(located) == pytest.approx(
        model.log_prior + total / (1 + lacking) ** 0.5
    )


def test_an_ordinary_model_is_a_plain_sum_of_whole_points():
    random = np.random.default_rng(0)
    x = random.normal(size=(4, 500))
    labels = (x[0] + x[1] + x[2] / 2 > 1.5 * random.logistic(size=500)) * 1
    for term in fit(Sample(tuple(x), (None,) * 4, labels, 2)).terms:
        assert (len(term.features), term.tempering) == (1, 0)
        assert term.table / POINT == pytest.approx((term.table / POINT).round(), abs=1e-4)


def test_a_feature_that_earns_next_to_no_weight_is_not_in_the_model():
    sample = noise(0, 3000, 10)
    risk = sample.columns[0] + (sample.columns[1] == 2) / 4
    labels = (risk + np.random.default_rng(1).normal(0, 0.4, 3000) > 0.7) * 1
    used = {j for term in fit(sample._replace(labels=labels)).terms for j in term.features}
    assert {0, 1} <= used
    assert len(used) <= 4


def test_the_set_is_the_best_of_all_subsets():
    rows = np.random.default_rng(0).dirichlet(np.ones(4), 200)
    subsets = np.array(list(itertools.product([False, True], repeat=4))[1:])
    worth = utility(subsets.T / subsets.sum(axis=1), 0.65)
    assert np.array_equal(best_u65_sets(rows), subsets[(rows @ worth).argmax(axis=1)])


def test_cells_follow_the_interpolated_normal_scores():
    random = np.random.default_rng(0)
    values, new = random.lognormal(size=500).round(2), random.uniform(-1, 9, 2000)
    distinct, counts = np.unique(values, return_counts=True)
    scores = np.interp(new, distinct, stats.norm.ppf((counts.cumsum() - counts / 2) / 500))
    expected = np.floor((scores + 2.5) * 24 / 5).clip(0, 23)
    assert (numeric_cells(values[None])[0].locate(new) == expected).mean() > 0.999


def test_features_get_the_same_cells_together_as_alone():
    random = np.random.default_rng(0)
    values = np.array(
        [
            random.normal(size=90),
            random.poisson(1, 90),
            np.ones(90),
            np.ones(90),
            random.integers(3, size=90) / 2,
        ]
    )
    values[random.random(values.shape) < np.c_[[0.1, 0.3, 0, 1, 0]]] = np.nan
    together = numeric_cells(values)
    assert [cells.grain for cells in together] == [None, 1, 1, None, 0.5]
    for cells, column in zip(together, values, strict=True):
        assert np.array_equal(cells.edges, numeric_cells(column[~np.isnan(column)][None])[0].edges)


def test_importance_is_the_mean_move_at_each_rows_class():
    sample = mixed(1, 1500)
    model = fit(sample)
    assert {len(term.features) for term in model.terms} == {1, 2, 3}
    others = np.exp(model.log_prior) * (sample.labels[:, None] != range(3))
    for term in model.terms:
        added = added_by(model, term, sample)
        moves = added[range(1500), sample.labels] - np.average(added, 1, others)
        assert term.importance == pytest.approx(abs(moves).mean(), abs=1e-5)


def test_a_model_holds_no_training_value_and_does_not_grow_with_the_rows():
    def numbers(n_rows):
        random = np.random.default_rng(0)
        x = random.normal(size=n_rows)
        model = fit(Sample((x,), (None,), (x + random.normal(size=n_rows) > 0) * 1, 2))
        assert not np.isin(model.cells[0].edges, x).any()
        return model.cells[0].edges.size + sum(term.table.size for term in model.terms)

    assert numbers(301) == numbers(3001)


def noise(seed, n_rows, n_features):
    random = np.random.default_rng(seed)
    sizes = tuple(4 if j % 2 else None for j in range(n_features))
    columns = tuple(random.integers(4, size=n_rows) if s else random.random(n_rows) for s in sizes)
    return Sample(columns, sizes, (random.random(n_rows) < 0.3) * 1, 2)


@pytest.mark.parametrize(("n_rows", "n_features"), [(1000, 10), (200, 40), (200, 300)])
def test_pure_noise_gives_the_base_rate(n_rows, n_features):
    spreads = []
    for seed in range(4):
        sample = noise(seed, n_rows, n_features)
        found = chances(fit(sample), noise(9, 500, n_features).columns)[:, 1]
        assert found.mean() == pytest.approx(sample.labels.mean(), abs=0.03)
        spreads.append(found.std())
    assert np.mean(spreads) < 0.7 / np.sqrt(n_rows)


def test_one_telling_feature_is_found_among_hundreds():
    def telling(seed):
        sample = noise(seed, 200, 300)
        return sample._replace(labels=(sample.columns[120] > 0.5) * 1)

    found = chances(fit(telling(0)), telling(1).columns).argmax(axis=1)
    assert (found == telling(1).labels).mean() > 0.93


def test_no_table_earns_weight_by_recognising_a_patient():
    patients = noise(0, 100, 8)
    groups = np.repeat(np.arange(100), 8)
    visits, new = patients.take(groups), noise(1, 500, 8).columns
    assert chances(fit(visits), new)[:, 1].std() > 0.25
    assert chances(fit(visits, groups=groups), new)[:, 1].std() < 0.1


def test_copies_of_noise_teach_little_more_than_the_rows_once():
    def spread(seed, times):
        groups = np.repeat(np.arange(150), times)
        model = fit(noise(seed, 150, 8).take(groups), groups=groups)
        return chances(model, noise(99, 500, 8).columns)[:, 1].std()

    once, copied = (np.mean([spread(seed, times) for seed in range(8)]) for times in (1, 5))
    assert copied < once + 0.025


def test_the_design_effect_counts_copies_and_not_sites():
    sample, copies = mixed(0, 2000), np.arange(2000).repeat(4)
    assert rows_of(sample.take(copies), copies).design_effect == pytest.approx(4)
    assert rows_of(sample, np.arange(2000) // 50).design_effect < 1.3
    assert rows_of(sample).design_effect == 1


def test_triples_find_what_pairs_miss():
    def table(seed):
        a, b, c, d = np.random.default_rng(seed).integers(3, size=(4, 1500))
        return Sample((a, b, c, d), (3,) * 4, np.where(a == 0, b == d, (a + b + c) % 3 == 0) * 1, 2)

    model = fit(table(0))
    assert (0, 1, 2) in [term.features for term in model.terms]
    assert (chances(model, table(1).columns).argmax(axis=1) == table(1).labels).mean() > 0.99


def test_the_order_of_the_rows_changes_nothing():
    sample = mixed(6, 800)
    shuffled = sample.take(np.random.default_rng(0).permutation(800))
    first, second = (chances(fit(rows), sample.columns) for rows in (sample, shuffled))
    assert first == pytest.approx(second, abs=1e-5)


@pytest.mark.parametrize(
    ("column", "size"),
    [
        (np.full(300, 7.0), None),
        (np.full(300, np.nan), None),
        (np.zeros(300, int), 1),
        (np.full(300, MISSING), 0),
        (np.full(300, MISSING), 3),
    ],
)
def test_a_constant_or_empty_column_adds_nothing(column, size):
    sample = mixed(7)
    wider = sample._replace(columns=(*sample.columns, column), sizes=(*sample.sizes, size))
    model = fit(wider)
    assert not any(4 in term.features for term in model.terms)
    assert np.array_equal(chances(model, wider.columns), chances(fit(sample), sample.columns))


def test_a_class_with_one_row_or_none_is_unlikely():
    sample = mixed(8)
    labels = np.where(np.arange(300) == 0, 3, sample.labels)
    found = chances(fit(sample._replace(labels=labels, n_classes=5)), mixed(9).columns)
    assert (found > 0).all()
    assert found[:, 3:].mean() < 0.01


@pytest.mark.parametrize("n_rows", [1, 2, 3])
def test_a_few_rows_are_enough_to_answer(n_rows):
    found = chances(fit(mixed(8, n_rows)), mixed(9).columns)
    assert found.sum(axis=1) == pytest.approx(1)
    assert found.max() < 0.95


def test_extreme_numbers_act_by_their_ranks():
    x = np.repeat([-1.7e308, -5e-324, 0, 5e-324, 1.7e308], 20)
    labels = np.repeat([0, 0, 0, 1, 1], 20)
    model = fit(Sample((x,), (None,), labels, 2))
    assert np.array_equal(chances(model, (x,)).argmax(axis=1), labels)


def test_a_rare_value_that_marks_a_rare_class_overflows_nothing():
    labels = (np.arange(20_000) < 5) * 1
    model = fit(Sample((labels * 1.0,), (None,), labels, 2))
    assert chances(model, (np.array([0.0, 1.0]),))[:, 1].round().tolist() == [0, 1]


@pytest.mark.parametrize("size", [None, 2])
def test_a_gap_can_be_a_value(size):
    labels = np.arange(80) // 2 % 2
    column = np.where(labels, MISSING if size else np.nan, np.arange(80) % 2)
    model = fit(Sample((column,), (size,), labels, 2), gap_valued=np.array([True]))
    assert chances(model, (column,))[range(80), labels].min() > 0.9
    unknown = model.locate((column,), 80, {0: np.array([2])})
    assert np.array_equal(model.log_scores(unknown)[2], model.base)


def peak_of_fitting(sample):
    tracemalloc.start()
    try:
        return fit(sample), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_200_classes():
    random = np.random.default_rng(0)
    labels = np.arange(1200) % 200
    x, y = np.array([labels // 15, labels % 15]) + random.normal(0, 0.1, (2, 1200))
    model, peak = peak_of_fitting(Sample((x, y), (None, None), labels, 200))
    assert (chances(model, (x, y)).argmax(axis=1) == labels).mean() > 0.6
    assert peak < 200e6


def test_two_features_with_thousands_of_values_take_little_memory():
    a, b = np.random.default_rng(0).integers(5000, size=(2, 20_000))
    model, peak = peak_of_fitting(Sample((a, b), (5000, 5000), a % 2, 2))
    assert (chances(model, (a, b)).argmax(axis=1) == a % 2).mean() > 0.99
    assert peak < 50e6
