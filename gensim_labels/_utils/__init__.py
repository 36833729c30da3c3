"""General tools that know nothing of labels."""
