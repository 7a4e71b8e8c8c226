"""Every doubt about a table: what is seen, and what is then done, asked or noted."""
