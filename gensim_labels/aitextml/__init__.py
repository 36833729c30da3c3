"""The model of "All-in Text: Learning Document, Label, and Word Representations Jointly"."""

from gensim_labels.aitextml._model import AiTextML

__all__ = ["AiTextML"]
