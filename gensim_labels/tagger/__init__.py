"""Tagger: known, rare and new labels in one calibrated list."""

from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._model import Tagger

# The audits, the command and the service use these too. They are no part of the public API.
from gensim_labels.tagger._model import explanations as explanations
from gensim_labels.tagger._model import held_out_curve as held_out_curve
from gensim_labels.tagger._perceptron import Perceptron as Perceptron
from gensim_labels.tagger._perceptron import RankerData as RankerData
from gensim_labels.tagger._review import Reviewed as Reviewed
from gensim_labels.tagger._stemming import stemmer_language as stemmer_language
from gensim_labels.tagger._stemming import stems as stems

__all__ = ["Explanation", "Tagger"]
