"""The checks on a table, which docs/checks.md describes for users.

Unless its comment derives it, a threshold here is a matter of judgement. After changing one, count
the false alarms with benchmarks/checks.py.
"""
