"""The evidence classifier: a sum of tables, each over one feature or a few (docs/evidence.md).

    score(c) = ln prior(c) + b(c) + the sum over tables t of w(t) table(t, row, c)

``feature_cells`` gives the tables their axes, ``tables`` and ``discriminant`` their entries, and
``weights`` w and b. ``additive`` is the finished sum.
"""
