"""Files that are one document each: text, PDF, Word, HTML and EPUB, alone or in folders."""

from gensim_labels.readers._formats._documents._detection import (
    document_format,
    may_list_terms,
    stem_and_ending,
)
from gensim_labels.readers._formats._documents._files import (
    DocumentFile,
    Files,
    Folder,
    files_read_with,
    key_file,
    key_labels,
    settle,
    without_stray_files,
    without_subject_files,
)

__all__ = [
    "DocumentFile",
    "Files",
    "Folder",
    "document_format",
    "files_read_with",
    "key_file",
    "key_labels",
    "may_list_terms",
    "settle",
    "stem_and_ending",
    "without_stray_files",
    "without_subject_files",
]
