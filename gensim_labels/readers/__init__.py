"""Read vocabularies and corpora as they were downloaded or saved.

The rest of the package uses only the names given here.
"""

from gensim_labels.readers._corpus import (
    Corpus,
    corpus_parts,
    file_formats,
    is_on_disk,
    read_corpus,
)
from gensim_labels.readers._formats._documents import files_read_with, key_labels, stem_and_ending
from gensim_labels.readers._one_document import document_with_metadata, read_document
from gensim_labels.readers._originals import (
    FILE_FORMATS,
    MarcRecord,
    TableRecords,
    document_files,
    marc_records,
    part_format,
)
from gensim_labels.readers._problems import WrongKind
from gensim_labels.readers._sheets import find_sheets
from gensim_labels.readers._tables._reporting import reporting_columns
from gensim_labels.readers._vocabulary import read_taxonomy
from gensim_labels.readers._writing import write_taxonomy

__all__ = [
    "FILE_FORMATS",
    "Corpus",
    "MarcRecord",
    "TableRecords",
    "WrongKind",
    "corpus_parts",
    "document_files",
    "document_with_metadata",
    "file_formats",
    "files_read_with",
    "find_sheets",
    "is_on_disk",
    "key_labels",
    "marc_records",
    "part_format",
    "read_corpus",
    "read_document",
    "read_taxonomy",
    "reporting_columns",
    "stem_and_ending",
    "write_taxonomy",
]
