"""One module for each command. Each has ``EXAMPLES``, ``configure`` and ``execute``."""
