"""Open a file, decode it and tell its format."""
