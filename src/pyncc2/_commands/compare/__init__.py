"""``compare``: classifiers on shared folds, over data sets, training sizes and kinds of gaps."""
