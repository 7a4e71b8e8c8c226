"""Automatic caution and feature selection under costs and prevalences."""

import numpy as np
import pytest

from pyncc2._arrays import Sample
from pyncc2._learning.batched import bayes_tables
from pyncc2._learning.batched.counts import InnerFold
from pyncc2._learning.batched.credal_sets import credal_sets
from pyncc2._learning.batched.credal_tables import Caution, Costs, NonMar, credal_model
from pyncc2._learning.batched.fold_counter import FoldCounter
from pyncc2._learning.batched.folds import Splits
from pyncc2._learning.batched.tuning import CANDIDATES, choose_caution, select_features

N_FEATURES = 5


def problem(seed):
    """Return three inner folds of one experiment, costs, and the weight of each class's rows."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, 90, p=[0.6, 0.25, 0.15])
    columns = [
        np.where(rng.random(90) < 0.5, labels == j % 3, rng.integers(-1, 3, 90))
        for j in range(N_FEATURES)
    ]
    counter = FoldCounter(Sample(tuple(columns), (3,) * N_FEATURES, labels, 3))
    folds = []
    for k in range(3):
        _, counts, rows = counter.induce(Splits.holding_out([np.arange(k, 90, 3)]))
        folds.append(InnerFold(counts, rows, labels[k::3]))
    cost, prevalence = np.exp(rng.normal(0, 1.5, 3)), rng.dirichlet(np.ones(3))
    if seed % 3 == 0:
        return folds, None, np.ones(3)
    if seed % 3 == 1:
        return folds, Costs(np.log(cost), None), cost
    return folds, Costs(np.log(cost), prevalence[None]), cost * prevalence / np.bincount(labels)


@pytest.mark.parametrize("seed", range(24))
def test_the_caution_chosen_has_the_best_weighted_u65(seed):
    folds, costs, weight = problem(seed)
    non_mar = NonMar(*np.random.default_rng(seed).random((2, N_FEATURES)) < 0.3)

    def u65(candidate):
        total = 0
        for counts, rows, truth in folds:
            sets = credal_sets(
                credal_model(counts, Caution.fixed(*candidate), non_mar, costs), rows
            )
            for answer, c in zip(sets, truth, strict=True):
                z = answer[c] / answer.sum()
                total += weight[c] * (1.6 * z - 0.6 * z**2)
        return round(total, 9)

    s, epsilon = choose_caution(folds, non_mar, np.ones((1, N_FEATURES), bool), costs)
    assert (s[0], epsilon[0]) == max(CANDIDATES, key=u65)


@pytest.mark.parametrize("seed", range(24))
def test_selection_equals_a_plain_forward_search_on_the_weighted_brier_score(seed):
    folds, costs, weight = problem(seed)

    def brier(features):
        total = 0
        for counts, rows, truth in folds:
            kept = counts._replace(used=np.isin(range(N_FEATURES), features)[None])
            scores = np.exp(bayes_tables.log_scores(kept, rows, costs))
            if costs is not None:
                scores *= np.exp(costs.log_cost)
            errors = scores / scores.sum(axis=1, keepdims=True) - np.eye(3)[truth]
            total += weight[truth] @ (errors**2).sum(axis=1)
        return total

    passed = [[]]
    while len(passed[-1]) < min(N_FEATURES, len(min(passed, key=brier)) + 4):
        others = [j for j in range(N_FEATURES) if j not in passed[-1]]
        passed.append(min(([*passed[-1], j] for j in others), key=brier))
    (selected,) = select_features(folds, np.ones((1, N_FEATURES), bool), costs)
    assert np.flatnonzero(selected).tolist() == sorted(min(passed, key=brier))
