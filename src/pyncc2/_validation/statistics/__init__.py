"""The table of metrics, their intervals, and comparisons."""
