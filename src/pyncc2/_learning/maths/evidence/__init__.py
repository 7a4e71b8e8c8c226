"""The evidence classifier: a sum of tables, each over one feature or a few (docs/evidence.md).

    score(c) = ln prior(c) + b(c) + the sum over tables t of w(t) table(t, row, c)

``tables`` gives the tables' entries, and ``weights`` gives w and b. ``model`` has the cells along
the tables' axes, and the finished sum.
"""
