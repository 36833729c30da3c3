"""Tagger: known, rare and new labels in one calibrated list."""

from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._model import Tagger

# The command and the service use these too. They are no part of the public API.
from gensim_labels.tagger._model import explanations as explanations
from gensim_labels.tagger._model import held_out_curve as held_out_curve
from gensim_labels.tagger._training._review import Reviewed as Reviewed

__all__ = ["Explanation", "Tagger"]
