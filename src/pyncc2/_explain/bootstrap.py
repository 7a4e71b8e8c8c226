"""How far naive Bayes's posterior depends on which rows happened to be in the training data.

The interval for naive Bayes's posterior is a percentile bootstrap (Efron 1979). Each resample draws
rows, or whole groups, with replacement, and learns its own cuts and counts for the features that
the model uses.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._induction import bayes_tables
from pyncc2._induction.folds import Dealer
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Members
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.parallel import in_order, thread_count
from pyncc2._jobs.preparation import training_groups, training_sample
from pyncc2._learners.query import Query
from pyncc2._models.decision import posteriors
from pyncc2._models.sample import Sample
from pyncc2._table.table import TypedTable

_TAIL = 0.025  # the share of the resamples that lies beyond each end of a 95% interval
# These limit the memory: the cells of the resamples in one batch, and in all the threads together.
_BATCH_CELLS = 4_000_000
_ALL_THREADS_CELLS = 50_000_000


def resampled_posteriors(
    fitted: Fitted, table: TypedTable, query: Query, labels: Ints
) -> Iterator[Floats]:
    """Yield batches, resamples by rows, of each row's posterior for its class in ``labels``."""
    training, counts = training_sample(table)[0], fitted.counted.counts()
    dealer = Dealer(training.labels, fitted.settings.seed, training_groups(table))
    features = np.flatnonzero(counts.used[0]).tolist()
    # The new rows join the sample, so as to fall in each resample's bins, but are never drawn.
    new = len(training.labels) + np.arange(query.n_rows)
    sample = Sample(
        tuple(np.concatenate([training.columns[j], query.columns[j]]) for j in features),
        tuple(training.sizes[j] for j in features),
        np.concatenate([training.labels, np.zeros(query.n_rows, training.labels.dtype)]),
        training.n_classes,
    )
    gap_valued = np.isin(features, list(fitted.counted.gap_valued))
    inducer = Inducer(sample, gap_valued)

    def work(draws: list[Ints]) -> Floats:
        n = len(draws)
        _, counts, rows = inducer.resampled(n, Members.of(draws), Members.of([new] * n))
        slots = rows.slots.reshape(len(features), n, query.n_rows)
        for place in np.flatnonzero(gap_valued):  # an unknown label is a gap, not the gap's value
            slots[place, :, query.unknown.get(features[place], [])] -= 1
        scores = bayes_tables.log_scores(counts, rows, query.assumptions.stakes(counts.classes))
        return posteriors(scores).reshape(n, query.n_rows, -1)[:, np.arange(query.n_rows), labels]

    cells = len(sample.labels) * (len(features) + sample.n_classes) + counts.cells.size
    draws, size = dealer.resamples(fitted.settings.resamples), max(1, _BATCH_CELLS // cells)
    threads = thread_count(fitted.settings.jobs, max(1, _ALL_THREADS_CELLS // cells))
    return in_order(work, iter(lambda: [*itertools.islice(draws, size)], []), threads)


def intervals(chances: Floats) -> list[tuple[float, float]]:
    """Return each row's middle 95% of the resamples."""
    ordered = np.sort(chances, axis=0)
    outside = int(len(ordered) * _TAIL)
    return list(zip(ordered[outside].tolist(), ordered[-1 - outside].tolist(), strict=True))
