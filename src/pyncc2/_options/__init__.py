"""Every option, declared once with its check and its help, for all three doors."""
