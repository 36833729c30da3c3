"""Read vocabularies and corpora as they were downloaded or saved."""

from gensim_labels.readers._corpus import Corpus, read_corpus
from gensim_labels.readers._vocabulary import read_taxonomy
from gensim_labels.readers._writing import write_taxonomy

__all__ = ["Corpus", "read_corpus", "read_taxonomy", "write_taxonomy"]
