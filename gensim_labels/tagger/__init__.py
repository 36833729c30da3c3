"""Tagger: known, rare and new labels in one calibrated list."""

# Those imported under their own name serve the package's tools, and are not public.
from gensim_labels._storage.examples import examples_path as examples_path
from gensim_labels.tagger._explanation import Explanation
from gensim_labels.tagger._inspection import corrections_lost as corrections_lost
from gensim_labels.tagger._inspection import explanations as explanations
from gensim_labels.tagger._inspection import held_out_curve as held_out_curve
from gensim_labels.tagger._inspection import unlike_held_out as unlike_held_out
from gensim_labels.tagger._inspection import without_private_evidence as without_private_evidence
from gensim_labels.tagger._mentions import Mention
from gensim_labels.tagger._model import Tagger
from gensim_labels.tagger._text._language import DOCUMENTS_READ as DOCUMENTS_READ
from gensim_labels.tagger._text._language import documents_language as documents_language
from gensim_labels.tagger._text._language import find_language as find_language
from gensim_labels.tagger._text._language import language_identifier as language_identifier
from gensim_labels.tagger._text._lemmas import Word as Word
from gensim_labels.tagger._text._lemmas import lemmatized as lemmatized
from gensim_labels.tagger._training._reader import Reviewed as Reviewed

__all__ = ["Explanation", "Mention", "Tagger"]
