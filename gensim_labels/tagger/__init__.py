"""Tagger: known, rare and new labels in one calibrated list."""

from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._model import Tagger

__all__ = ["Explanation", "Tagger"]
