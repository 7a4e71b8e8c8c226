"""Learning many training sets at once: folds, stacks of experiments, and slots."""
