"""Names that a pickled `Corpus` of format 2 has. `Corpus.__setstate__` drops what uses them."""

from gensim_labels.readers._formats._bibtex import bibtex
from gensim_labels.readers._formats._ris import ris

__all__ = ["bibtex", "ris"]
