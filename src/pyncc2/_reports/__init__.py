"""Text, CSV, JSON and HTML, all drawn from the same result objects."""
