"""The work and the report of each further command, and the loader that all commands share."""
