"""What the readers refuse. Callers see each as `InputError`; docs/formats.md lists the limits."""

from typing import NamedTuple

from gensim_labels.errors import InputError


class Limit(NamedTuple):
    most: int
    of: str

    def __str__(self) -> str:
        return f"it exceeds the limit of {self.most:,} {self.of}"


RECORD = Limit(64_000_000, "characters in a line, row or record")  # a long novel has 3 million
NESTING = Limit(256, "levels of nesting")  # as libxml2 allows for XML elements
FIELDS = Limit(200_000, "lines or fields in a record")  # a paper may have 15,000 authors
COLUMNS = Limit(20_000, "columns in a row")  # a spreadsheet has 16,384
LABELS = Limit(5_000_000, "labels or rows")  # NCBI's taxonomy has under 3 million
LABEL_CELL = Limit(2_000_000, "characters of labels")  # 200 for each that a document may have
LATEX = Limit(100_000, "characters in a field with LaTeX")  # which is slow to convert
WORKBOOK = Limit(2_000_000_000, "unpacked bytes")  # its texts are unpacked into memory
DOCUMENT_FILE = Limit(1_000_000_000, "bytes in a document's file, also unpacked")
MARKUP = Limit(100_000_000, "unpacked bytes of markup")  # its tree takes ten times that
DOCUMENT_TEXT = Limit(RECORD.most, "characters in a document")
PAGES = Limit(20_000, "pages")
WRAPPINGS = Limit(3, "archives in archives")  # as when a browser compresses a .gz file again

TRUNCATED = "the file is truncated (incomplete); download or export it again"


class NoHeader(InputError):
    """A table's first rows do not tell what its columns are."""


class WrongKind(InputError):
    """A corpus was given for a vocabulary, or the reverse."""


def wrong_kind(name: str, *, is_corpus: bool, by_header: bool = False) -> WrongKind:
    if is_corpus:
        message = f"{name} holds documents. Read it as a corpus (read_corpus)"
    else:
        message = f"{name} holds a vocabulary. Read it as a taxonomy (read_taxonomy)"
    if by_header:
        advice = "if its columns only look that way, give their roles with columns="
        return WrongKind(f"{message} or, {advice}.", option="columns")
    return WrongKind(f"{message}.")
