"""``describe``: what a model has learnt, in the terms of its data."""
