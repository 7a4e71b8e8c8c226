import numpy as np
import oracles
import pytest

from pyncc2._arrays import Sample
from pyncc2._learning.batched import cuts, fold_counter
from pyncc2._learning.batched.counts import count_table
from pyncc2._learning.batched.fold_counter import FoldCounter
from pyncc2._learning.batched.folds import Splits
from pyncc2._learning.maths.discretize import ClassCounts, Cuts, bins, n_log_n


def cuts_of(values, labels):
    labels = np.array(labels)
    sample = Sample((np.array(values, float),), (None,), labels, labels.max() + 1)
    return FoldCounter(sample).induce(Splits.whole()).cuts[0].tolist()


def random_sample(seed):
    rng = np.random.default_rng(seed)
    n, n_classes = rng.integers(6, 70), int(rng.integers(2, 8))
    labels = rng.integers(0, n_classes, n)
    columns = []
    for noise in rng.choice([0.05, 0.3, 1, 3], 3):
        column = np.round(rng.permutation(n_classes)[labels] + rng.normal(0, noise, n), seed % 3)
        column[rng.random(n) < 0.1] = np.nan
        columns.append(column)
    return Sample(tuple(columns), (None,) * 3, labels, n_classes)


@pytest.mark.parametrize("seed", range(120))
def test_each_fold_equals_plain_recursion_on_its_training_rows(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(fold_counter, "_GROUP_CELLS", 20)
    if seed % 3:
        monkeypatch.setattr(cuts, "CACHE_CELLS", 10 * seed)
        monkeypatch.setattr(cuts, "_FIRST_PIECES", 2 + seed % 4)
        monkeypatch.setattr(cuts, "_LATER_PIECES", 2)
    sample = random_sample(seed)
    rows = np.arange(len(sample.labels))
    folds = [rows[k::3] for k in range(3)]
    counted = FoldCounter(sample).induce(Splits.holding_out(folds))
    counts = counted.counts
    for j, column in enumerate(sample.columns):
        by_fold = np.split(counted.cuts[j], (counts.sizes[:, j] - 1).cumsum()[:-1])
        for e, (fold, found) in enumerate(zip(folds, by_fold, strict=True)):
            train = np.setdiff1d(rows, fold)
            assert found.tolist() == oracles.cuts(column[train], sample.labels[train].tolist())
            codes = bins(found, column)
            table = count_table(
                codes[train], sample.labels[train], len(found) + 1, sample.n_classes
            )
            assert (counts.cells[e, counts.gap_slot[j] :][: len(table)] == table).all()
            slots = counted.rows.slots[j, counted.rows.experiment == e]
            assert (slots % counts.cells.shape[1] - counts.gap_slot[j] - 1 == codes[fold]).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_gap_as_a_value_equals_recoding_the_binned_column(seed):
    numeric = random_sample(seed)
    labels, n_classes = numeric.labels, numeric.n_classes
    nominal = np.random.default_rng(seed).integers(-1, 3, len(labels)).astype(np.int8)
    one_bin = np.where(labels == 0, np.nan, 1.0)
    sample = Sample((*numeric.columns, one_bin, nominal), (None,) * 4 + (3,), labels, n_classes)
    marked = np.array([True, False, True, True, True])
    splits = Splits.holding_out([np.arange(0, len(labels), 3)])
    plain, found = FoldCounter(sample).induce(splits), FoldCounter(sample, marked).induce(splits)
    assert [c.tolist() for c in found.cuts] == [c.tolist() for c in plain.cuts]

    codes = [*map(bins, plain.cuts, sample.columns[:4]), nominal]
    columns = tuple(column + int(mark) for column, mark in zip(codes, marked, strict=True))
    sizes = tuple(plain.counts.sizes[0] + marked)
    expected = FoldCounter(Sample(columns, sizes, labels, n_classes)).induce(splits)
    for array, other in zip(
        found.counts + found.rows, expected.counts + expected.rows, strict=True
    ):
        assert np.array_equal(array, other)
    assert found.counts.used[0, 3]


@pytest.mark.parametrize("seed", range(40))
def test_the_bounds_between_two_cuts_hold_for_every_cut_between_them(seed):
    rng = np.random.default_rng(seed)
    labels = np.sort(rng.integers(0, 4, 60))[np.argsort(np.arange(60) + rng.normal(0, seed, 60))]
    below = (labels == np.arange(4)[:, None]).cumsum(axis=1)
    t = n_log_n(60)

    def cuts_at(places):
        whole = ClassCounts.of(below[:, [-1] * len(places)], t)
        sides = (
            ClassCounts.of(below[:, places], t),
            ClassCounts.of(whole.by_class - below[:, places], t),
        )
        return Cuts(*sides, whole.bits, whole.fixed_cost(), np.ones(len(places), bool))

    start, end = np.sort(rng.choice(59, 2, replace=False))
    ends = cuts_at([start, end])
    for place in range(start, end + 1):
        cut = cuts_at([place, place])
        assert cut.gain()[0] <= ends.most_gain_between()[0] + 1e-9
        assert cut.least_cost_between()[0] >= ends.least_cost_between()[0] - 1e-9


def test_testing_rows_never_influence_a_cut():
    sample = random_sample(5)
    fold = np.arange(0, len(sample.labels), 4)
    before = FoldCounter(sample).induce(Splits.holding_out([fold])).cuts
    for column in sample.columns:
        column[fold] = np.linspace(-1, 8, len(fold))
    sample.labels[fold] = 0
    after = FoldCounter(sample).induce(Splits.holding_out([fold])).cuts
    assert sum(map(len, before)) > 0
    assert [c.tolist() for c in before] == [c.tolist() for c in after]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 1], [1.5]),
        ([0, 0, 0, 1], [3.5]),
        ([1, 2, 0, 0], [1.5, 2.5]),
        ([0, 0, 2, 1], [2.5]),
        ([0, 0, 3, 3, 1], [2.5]),
        ([1, 1, 3, 0, 2], [2.5, 3.5]),
    ],
)
def test_a_lone_top_row_is_cut_off_only_in_the_lowest_range(labels, expected):
    """The expected cuts were read off JNCC2 1.11's predictions for the values 1, 2, 3 and on."""
    assert cuts_of(range(1, len(labels) + 1), labels) == expected


def test_a_column_without_values_has_no_cut():
    assert cuts_of([np.nan] * 4, [0, 1, 0, 1]) == []


def test_cuts_separate_huge_and_neighbouring_floats():
    labels = [0, 0, 0, 1, 1, 1]
    assert cuts_of([1.0e308] * 3 + [1.6e308] * 3, labels) == [1.3e308]
    low = np.nextafter(1, 2)
    assert cuts_of([low] * 3 + [np.nextafter(low, 2)] * 3, labels) == [pytest.approx(low)]


def test_more_classes_than_three_to_the_k_can_hold():
    labels = np.repeat(np.arange(700), 6)
    assert len(cuts_of(labels, labels)) == 699
