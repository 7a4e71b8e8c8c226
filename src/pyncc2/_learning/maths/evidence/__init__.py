"""The evidence classifier: a sum of tables, each over one feature or a few (docs/evidence.md).

    score(c) = ln prior(c) + b(c) + the sum over tables t of w(t) table(t, row, c)

``feature_cells`` gives the tables their axes, ``tables`` gives their entries, and ``weights`` gives
w and b. An ``EvidenceModel`` is the finished sum.
"""
