"""The classes that stay plausible when a row's gaps may hide any values."""

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, blocks
from pyncc2._models.decision import TIE, posteriors
from pyncc2._models.evidence.additive import EvidenceModel
from pyncc2._models.sets import best_u65_sets


def non_mar_sets(model: EvidenceModel, located: Ints, scores: Floats, non_mar: Bools) -> Bools:
    """Return the u65 sets, with each class that no other outscores under every completion.

    ``scores`` are the rows' log scores, with each class's shift for costs and prevalences, and
    ``non_mar`` marks the features whose gaps are non-MAR in testing. The least difference of two
    scores is exact unless a term joins two such gaps. Then it is a lower bound, which can only
    add classes.
    """
    sets = best_u65_sets(posteriors(scores))
    unknown = (located == MISSING) & non_mar[:, None]
    rows = np.flatnonzero(unknown.any(axis=0))
    widest = max((model.cells[j].size for j in np.flatnonzero(non_mar)), default=1)
    n_classes = scores.shape[1]
    for part in blocks(len(rows), n_classes * max(n_classes, widest), 1 << 20):
        some = rows[part]
        with np.errstate(invalid="ignore"):  # a prevalence of 0 gives a score of -inf
            least = scores[some, :, None] - scores[some, None, :]
        least += _least_added(model, located[:, some], unknown[:, some])
        sets[some] |= ~(least > TIE).any(axis=1)
    return sets


def _least_added(model: EvidenceModel, located: Ints, unknown: Bools) -> Floats:
    """Bound what the unknown values add to score(c) - score(d): rows by c by d."""
    n_classes = len(model.base)
    least = np.zeros((located.shape[1], n_classes, n_classes))
    # The terms in which one feature is the only gap move together, so they are summed first.
    for feature in np.flatnonzero(unknown.any(axis=1)).tolist():
        rows = np.flatnonzero(unknown[feature])
        size = model.cells[feature].size
        terms = [term for term in model.terms if feature in term.features]
        added = sum(model.contribution_by_cell(term, located[:, rows], feature) for term in terms)
        least[rows] += _least_differences(np.broadcast_to(added, (len(rows), size, n_classes)))
    for term in model.terms:
        gaps = unknown[list(term.features)]
        mar = (located[list(term.features)] == MISSING) & ~gaps
        rows = np.flatnonzero((gaps.sum(axis=0) > 1) & ~mar.any(axis=0))
        entries = np.column_stack(model.entries(term, located[:, rows]))
        patterns, which = np.unique(entries, axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns.tolist()):
            free = term.table[tuple(slice(None) if at == MISSING else at for at in pattern)]
            least[rows[which.ravel() == number]] += _least_differences(
                free.reshape(1, -1, n_classes)
            )
    return least


def _least_differences(added: Floats) -> Floats:
    """Return the least of added(c) - added(d) over axis 1: rows by c by d."""
    by_class = [(added[:, :, [c]] - added).min(axis=1) for c in range(added.shape[2])]
    return np.stack(by_class, axis=1)
