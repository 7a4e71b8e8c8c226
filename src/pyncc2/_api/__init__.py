"""The library's functions and results. docs/python.md describes them."""
