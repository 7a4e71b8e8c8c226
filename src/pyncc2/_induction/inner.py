"""Cross-validation inside each training set, on which tuning rests."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.folds import Shuffler, stratified_folds
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Members, Splits

INNER_FOLDS = 4


class InnerFold(NamedTuple):
    """One inner fold of every outer experiment, with its own cuts and counts."""

    counts: Counts
    rows: Rows
    truth: Ints


def inner_folds(inducer: Inducer, outer: Splits, seed: int, most_rows: int) -> list[InnerFold]:
    """Split each outer training set again. Nothing here sees a row that it leaves out.

    All the training rows are learnt from, but about ``most_rows`` of them at most are scored.
    The folds depend on the training rows and the seed alone.
    """
    labels = inducer.sample.labels
    left_out: list[list[Ints]] = [[] for _ in range(INNER_FOLDS)]
    scored: list[list[Ints]] = [[] for _ in range(INNER_FOLDS)]
    for experiment in range(outer.n_experiments):
        training = outer.training_rows(experiment, len(labels))
        # A lone row is scored by a model of itself, as it can't be left out.
        for k, fold in enumerate(stratified_folds(labels[training], 1, INNER_FOLDS, seed)):
            rows = training[fold] if len(training) > 1 else training[:0]
            left_out[k].append(np.concatenate([outer.left_out.rows_of(experiment), rows]))
            if len(rows) * INNER_FOLDS > most_rows:
                rows = rows[Shuffler(seed).order(len(rows))[: most_rows // INNER_FOLDS]]
            scored[k].append(rows if len(training) > 1 else training)
    folds = []
    for gone, asked in zip(left_out, scored, strict=True):
        splits = Splits(outer.n_experiments, Members.of(gone), Members.of(asked))
        _, counts, rows_to_score = inducer.induce(splits)
        folds.append(InnerFold(counts, rows_to_score, labels[splits.scored.row]))
    return folds
