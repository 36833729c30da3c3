"""Read vocabularies and corpora as they were downloaded or saved."""

from gensim_labels.readers._first import read_corpus, read_taxonomy, write_taxonomy

__all__ = ["read_corpus", "read_taxonomy", "write_taxonomy"]
