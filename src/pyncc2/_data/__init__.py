"""Files in, and a typed table out."""
