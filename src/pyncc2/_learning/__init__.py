"""Learning classifiers from a typed table, and keeping them in a model file."""
