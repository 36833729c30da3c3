"""A file for each format that is not a table, and what several of them share."""
