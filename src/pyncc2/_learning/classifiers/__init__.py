"""The classifiers, each behind one protocol."""
