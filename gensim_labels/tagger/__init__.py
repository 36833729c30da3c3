"""Tagger: known, rare and new labels in one calibrated list."""

from gensim_labels.tagger._model import Tagger

__all__ = ["Tagger"]
