"""What the readers refuse. Callers see each as `InputError`; docs/formats.md lists the limits."""

from gensim_labels.errors import InputError

MAX_RECORD = 64_000_000  # characters in a line, row or record; a long novel has 3 million
MAX_NESTING = 256  # as libxml2 allows for XML elements
MAX_COLUMNS = 100_000  # Excel has 16,384
MAX_LABELS = 5_000_000  # of a vocabulary; NCBI's taxonomy has under 3 million
MAX_LABEL_CELL = 2_000_000  # characters, or 200 for each label that a document may have
MAX_WORKBOOK_BYTES = 2_000_000_000  # its texts are unpacked into memory
MAX_WRAPPINGS = 3  # archives inside archives, as when a browser compresses a .gz file again

RECORD_TOO_LONG = f"a record is longer than the limit of {MAX_RECORD:,} characters"
NESTED_TOO_DEEP = f"the nesting is deeper than the limit of {MAX_NESTING} levels"
TOO_MANY_LABELS = f"the vocabulary has more than the limit of {MAX_LABELS:,} labels or rows"
TRUNCATED = "the file is truncated (incomplete); download or export it again"


class MissingFile(InputError, FileNotFoundError):
    """No file has this name."""


class NoHeader(InputError):
    """A table's first rows do not tell what its columns are."""


class WrongKind(InputError):
    """A corpus was given for a vocabulary, or the reverse."""


def problem(name: str, cause: object, line: int | None = None, unit: str = "line") -> InputError:
    return InputError(f"{name}, {unit} {line}: {cause}" if line else f"{name}: {cause}")


def wrong_kind(name: str, *, is_corpus: bool, by_header: bool = False) -> WrongKind:
    advice = "documents. Use read_corpus" if is_corpus else "a vocabulary. Use read_taxonomy"
    if by_header:
        advice += " or, if its columns only look that way, give their roles with columns="
    return WrongKind(f"{name} holds {advice}.")
