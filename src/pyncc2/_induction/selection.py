"""Feature selection.

Features are selected by a greedy forward search on NBC's inner cross-validated Brier score. A
feature is one more factor in each class's score, so trying one costs a single product. The Brier
score is smoother than accuracy, and is hurt less than the log score by the overconfidence that
correlated features bring.

With costs or prevalences, each row is weighted by those of its class, and the scores are multiplied
by w(c). That is the posterior of the rows so weighted, for which the Brier score stays proper.
"""

from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks
from pyncc2._induction import bayes_tables
from pyncc2._induction.counts import InnerFold
from pyncc2._induction.credal_tables import Stakes
from pyncc2._models import decision

MOST_ROWS_FOR_SELECTION = 5000
"""About this many of a training set's rows, at most, are scored. It limits the time."""
_PATIENCE = 4  # additions without a new best score, after which the search ends
_TIE = 1e-12  # Brier scores that differ by no more than this are equal


def select_features(
    folds: Sequence[InnerFold], usable: Bools, stakes: Stakes | None = None
) -> Bools:
    """Return the features to keep, by outer experiment, among those that ``usable`` marks."""
    selected = np.zeros_like(usable)
    factors = [np.exp(bayes_tables.log_likelihoods(fold.counts)) for fold in folds]
    log_cost = 0.0 if stakes is None else stakes.log_cost
    priors = [bayes_tables.log_priors(fold.counts, stakes) + log_cost for fold in folds]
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
        if stakes is not None:
            weights = stakes.row_weights(np.full(len(labels), experiment), labels)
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


def _forward_search(
    *, factors: Floats, slots: Ints, scores: Floats, truth: Ints, weights: Floats, candidates: Ints
) -> list[int]:
    """Add the best feature at each step, and return the features up to the best step."""
    path: list[int] = []
    best_loss, best_length = float(_brier(decision.posteriors(scores)[None], truth, weights)[0]), 0
    while len(candidates) and len(path) - best_length < _PATIENCE:
        posterior = decision.posteriors(scores)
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
