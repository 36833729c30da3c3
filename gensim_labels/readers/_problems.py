"""The errors that readers raise and tell apart. Callers see them as `InputError`."""

from gensim_labels.errors import InputError

TRUNCATED = "the file is truncated (incomplete); download or export it again"
_UNLESS = " or, if its columns only look that way, give their roles with columns="


class MissingFile(InputError, FileNotFoundError):
    """No file has this name."""


class NoHeader(InputError):
    """A table's first rows do not tell what its columns are."""


class WrongKind(InputError):
    """A corpus was given for a vocabulary, or the reverse."""


def problem(name: str, cause: object, line: int | None = None, unit: str = "line") -> InputError:
    return InputError(f"{name}, {unit} {line}: {cause}" if line else f"{name}: {cause}")


def not_a_vocabulary(name: str, *, by_header: bool = False) -> WrongKind:
    return WrongKind(f"{name} holds documents. Use read_corpus{_UNLESS * by_header}.")


def not_a_corpus(name: str, *, by_header: bool = False) -> WrongKind:
    return WrongKind(f"{name} holds a vocabulary. Use read_taxonomy{_UNLESS * by_header}.")
