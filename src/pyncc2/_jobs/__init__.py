"""The jobs: tables in, result objects out. Nothing here prints."""
