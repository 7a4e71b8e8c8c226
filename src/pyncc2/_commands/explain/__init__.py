"""``explain``: why a row got its answer."""
