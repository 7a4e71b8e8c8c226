"""Files in and out: one reader for each format, NonMar.txt, and safe writing."""
