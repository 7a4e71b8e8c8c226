"""The classifiers' mathematics: arrays in, arrays out. The symbols are those of docs/method.md."""
