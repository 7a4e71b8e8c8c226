"""The distance from a row to the nearest training row of a class.

The nearest-neighbour hybrid measures the distance between two rows over the attributes that both
have. It is the mean squared difference of their scaled values, with 0 or 1 for nominal ones, and
is infinite if they share none.
"""

from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Floats, blocks


def nearest_row(queries: Floats, training: Floats, nominal: Sequence[int]) -> Floats:
    """Return each query's least distance. Both are rows by attributes, with NaN for a gap."""
    has_query, has_training = ~np.isnan(queries), ~np.isnan(training)
    complete = has_query.all() and has_training.all() and queries.shape[1] > 0
    numeric = np.setdiff1d(np.arange(queries.shape[1]), nominal)
    q, t = np.nan_to_num(queries[:, numeric]), np.nan_to_num(training[:, numeric])
    # Over shared attributes, sum (q - t)^2 = sum q^2 - 2 q t + t^2, and each nominal one adds 1
    # unless it matches. That is one product of matrices.
    left = np.hstack([q * q, -2 * q, has_query[:, numeric], has_query[:, nominal]])
    right = np.hstack([has_training[:, numeric], t, t * t, has_training[:, nominal]]).T
    shared_left, shared_right = has_query.astype(float), has_training.T.astype(float)

    least = np.empty(len(queries))
    for part in blocks(len(queries), len(training), 2 * CACHE_CELLS):
        total = left[part] @ right
        for j in nominal:
            total -= queries[part, j, None] == training[:, j]
        if complete:
            least[part] = total.min(axis=1) / queries.shape[1]
        else:
            shared = shared_left[part] @ shared_right
            least[part] = (total / np.maximum(shared, 1)).min(
                axis=1, where=shared > 0, initial=np.inf
            )
    return least
