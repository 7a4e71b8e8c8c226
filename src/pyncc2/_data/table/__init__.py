"""The typed table: its schema, its columns' roles, and matching it to another."""
