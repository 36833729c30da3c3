"""Read vocabularies and corpora as they were downloaded or saved.

The rest of the package uses only the names given here.
"""

from gensim_labels.readers._corpus import Corpus, corpus_parts, is_on_disk, read_corpus
from gensim_labels.readers._problems import WrongKind
from gensim_labels.readers._sheets import find_sheets
from gensim_labels.readers._sniffing import file_formats
from gensim_labels.readers._tables._reporting import reporting_columns
from gensim_labels.readers._vocabulary import read_taxonomy
from gensim_labels.readers._writing import write_taxonomy

__all__ = [
    "Corpus",
    "WrongKind",
    "corpus_parts",
    "file_formats",
    "find_sheets",
    "is_on_disk",
    "read_corpus",
    "read_taxonomy",
    "reporting_columns",
    "write_taxonomy",
]
