"""Answering held-out and new rows, and scoring the answers. Nothing here prints."""
