"""The reports of ``describe``."""
