"""Selecting features and choosing NCC2's caution, by cross-validation inside each training set.

Features are selected by a greedy forward search on NBC's inner cross-validated Brier score. A
feature is one more factor in each class's score, so trying one costs a single product. The Brier
score is smoother than accuracy, and is hurt less than the log score by the overconfidence that
correlated features bring.

With costs or prevalences, each row is weighted by those of its class, and the scores are multiplied
by w(c). That is the posterior of the rows so weighted, for which the Brier score stays proper.

The caution chosen is the (s, epsilon) with the best u65 in an inner cross-validation. The quick
bounds of ``credal_sets`` give the most u65 that a candidate can reach. The exact search for its
sets is run only if that could still be the best. This saves much time, because the search is
slowest for the vague candidates, which tend to lose.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks
from pyncc2._learning.batched import bayes_tables
from pyncc2._learning.batched.counts import InnerFold
from pyncc2._learning.batched.credal_sets import QuickBounds
from pyncc2._learning.batched.credal_tables import Caution, Costs, NonMar, credal_model, dominates
from pyncc2._learning.maths.decision import posteriors, utility

MOST_ROWS_FOR_SELECTION = 5000
"""About this many of a training set's rows, at most, are scored. It limits the time."""
_PATIENCE = 4  # additions without a new best score, after which the search ends
_TIE = 1e-12  # Brier scores that differ by no more than this are equal

MOST_ROWS_FOR_CAUTION = 1200
"""About this many of a training set's rows, at most, are scored. It limits the time."""
CANDIDATES = [(s, epsilon) for s in (1.0, 4.0, 16.0) for epsilon in (0.5, 0.9, 0.98)]
"""The pairs (s, epsilon) that are tried. A tie goes to the earliest."""
_LEAST_VAGUE_FIRST = np.argsort([(1 - epsilon) * s for s, epsilon in CANDIDATES])
_DECIMALS = 6  # of a sum of utilities, beyond which candidates are tied


def select_features(folds: Sequence[InnerFold], usable: Bools, costs: Costs | None = None) -> Bools:
    """Return the features to keep, by outer experiment, among those that ``usable`` marks."""
    selected = np.zeros_like(usable)
    factors = [np.exp(bayes_tables.log_likelihoods(fold.counts)) for fold in folds]
    log_cost = 0.0 if costs is None else costs.log_cost
    priors = [bayes_tables.log_priors(fold.counts, costs) + log_cost for fold in folds]
    for experiment, kept in enumerate(selected):
        # Join this experiment's part of each inner fold.
        slots, scores, truth, first_slot = [], [], [], 0
        for fold, table, prior in zip(folds, factors, priors, strict=True):
            rows = fold.rows.experiment == experiment
            slots.append(fold.rows.slots[:, rows] % max(1, table.shape[1]) + first_slot)
            scores.append(prior[fold.rows.experiment[rows]])
            truth.append(fold.truth[rows])
            first_slot += table.shape[1]
        labels = np.concatenate(truth)
        weights = np.ones(len(labels))
        if costs is not None:
            weights = costs.row_weights(np.full(len(labels), experiment), labels)
        chosen = _forward_search(
            factors=np.concatenate([table[experiment] for table in factors]),
            slots=np.concatenate(slots, axis=1),
            scores=np.concatenate(scores),
            truth=labels,
            weights=weights,
            candidates=np.flatnonzero(usable[experiment]),
        )
        kept[chosen] = True
    return selected


def choose_caution(
    folds: Sequence[InnerFold], non_mar: NonMar, selected: Bools, costs: Costs | None = None
) -> Caution:
    """Choose s and epsilon for each outer experiment. ``selected`` marks the features it uses.

    With ``costs`` the sets follow them, and each row's u65 is weighted by them.
    """
    n_experiments = len(selected)
    experiment = np.concatenate([fold.rows.experiment for fold in folds])
    truth = np.concatenate([fold.truth for fold in folds])
    is_true = truth[:, None] == np.arange(folds[0].counts.classes.shape[1])
    weights = 1.0 if costs is None else costs.row_weights(experiment, truth)

    def total_u65(holding: list[Bools], sized: list[Bools]) -> Floats:
        """Sum u65 by experiment, with hits from the sets ``holding`` and sizes from ``sized``."""
        size = np.count_nonzero(np.concatenate(sized) | is_true, axis=1)
        u65 = utility(np.concatenate(holding)[is_true] / size, 0.65)
        return np.bincount(experiment, u65 * weights, n_experiments).astype(float).round(_DECIMALS)

    totals = np.full((len(CANDIDATES), n_experiments), -np.inf)
    for place in _LEAST_VAGUE_FIRST:
        s, epsilon = CANDIDATES[place]
        caution = Caution.fixed(s, epsilon, n_experiments)
        bounded = []
        for counts, rows, _ in folds:
            counts = counts._replace(used=counts.used & selected)
            model = credal_model(counts, caution, non_mar, costs)
            bounded.append((QuickBounds(model).narrow(rows), model, rows))
        possible = [found.possible for found, _, _ in bounded]
        certain = [found.certain() for found, _, _ in bounded]
        can_win = total_u65(possible, certain) >= totals.max(axis=0)
        if can_win.any():
            sets = [
                found.settled(partial(dominates, model, rows), can_win[rows.experiment])
                for found, model, rows in bounded
            ]
            totals[place, can_win] = total_u65(sets, sets)[can_win]
    return Caution(*np.array(CANDIDATES)[totals.argmax(axis=0)].T)


def _forward_search(
    *, factors: Floats, slots: Ints, scores: Floats, truth: Ints, weights: Floats, candidates: Ints
) -> list[int]:
    """Add the best feature at each step, and return the features up to the best step."""
    path: list[int] = []
    best_loss, best_length = float(_brier(posteriors(scores)[None], truth, weights)[0]), 0
    while len(candidates) and len(path) - best_length < _PATIENCE:
        posterior = posteriors(scores)
        losses = np.concatenate(
            [
                _brier(factors.take(slots[candidates[part]], axis=0) * posterior, truth, weights)
                for part in blocks(len(candidates), posterior.size)
            ]
        )
        place = int(np.argmax(losses <= losses.min() + _TIE))
        path.append(int(candidates[place]))
        candidates = np.delete(candidates, place)
        scores = scores + np.log(factors).take(slots[path[-1]], axis=0)
        if losses[place] < best_loss - _TIE:
            best_loss, best_length = losses[place], len(path)
    return path[:best_length]


def _brier(scores: Floats, truth: Ints, weights: Floats) -> Floats:
    """Return each candidate's weighted mean Brier score, from its scores by row and class."""
    total = np.einsum("frc->fr", scores)
    squares = np.einsum("frc,frc->fr", scores, scores)
    true = scores[:, np.arange(len(truth)), truth]
    loss: Floats = ((squares / total**2 - 2 * true / total + 1) * weights).mean(axis=1)
    return loss
