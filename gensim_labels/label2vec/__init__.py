"""Label vectors from a hierarchy and from co-occurrence."""

from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._model import Label2Vec
from gensim_labels.label2vec._pairs import LabelPairs

__all__ = ["Label2Vec", "LabelCounts", "LabelPairs"]
