"""The `gensim-labels` command."""

from gensim_labels.cli._main import main

__all__ = ["main"]
