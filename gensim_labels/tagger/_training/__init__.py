"""Read a corpus, and fit or update a model with it."""
