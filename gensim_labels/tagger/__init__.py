"""Tagger: known, rare and new labels in one calibrated list."""

from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._model import Tagger

# The audits use these too. They are no part of the public API.
from gensim_labels.tagger._perceptron import Perceptron as Perceptron
from gensim_labels.tagger._perceptron import RankerData as RankerData
from gensim_labels.tagger._stemming import stemmer_language as stemmer_language
from gensim_labels.tagger._stemming import stems as stems

__all__ = ["Explanation", "Tagger"]
