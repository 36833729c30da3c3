"""One module for each format that is not a table."""
