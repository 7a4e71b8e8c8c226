"""The model file. docs/model-format.md defines it."""
