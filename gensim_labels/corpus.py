"""Documents, and the forms in which callers may pass them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from gensim_labels._utils import checks
from gensim_labels.errors import InputError

# A set's pairs grow with the square of its size. MEDLINE's largest sets are under 100.
MAX_LABELS_PER_DOCUMENT = 10_000

_INDICATOR_VALUES = (0, 1, "0", "1")
_LIST_THE_LABELS = (
    "List each document's labels instead, such as "
    "[[names[column] for column in row.nonzero()[-1]] for row in matrix]."
)


@dataclass(frozen=True, init=False, slots=True)
class Document:
    """A text with its labels. Every part is optional.

    Parameters
    ----------
    text : str or list of str
        The body, raw or as tokens.
    labels : str or list of str
        Ids or names. A lone string is one label; whole numbers become text. A row of an indicator
        matrix, such as [0, 1, 0], is refused.
    id : str
        Names the document in `.dv`, explanations and output files.
    title : str
        Read together with `text`, so do not repeat it there.
    year : int
        For filters and splits.

    Examples
    --------
    >>> Document("Wheezing at night.", ["Asthma", 42], id=7).labels
    ('Asthma', '42')
    """

    text: str | tuple[str, ...]
    labels: tuple[str, ...]
    id: str | None
    title: str
    year: int | None

    def __init__(
        self,
        text: str | Iterable[str] | None = "",
        labels: str | int | Iterable[str | int] | None = (),
        *,
        id: str | int | None = None,
        title: str | None = "",
        year: int | None = None,
    ) -> None:
        if _is_indicator_row(labels):
            raise InputError(f"The labels are a row of an indicator matrix. {_LIST_THE_LABELS}")
        put = object.__setattr__
        put(self, "text", _text_or_tokens(text))
        put(self, "labels", checks.identifiers("A label", labels))
        put(self, "id", None if checks.is_missing(id) else checks.identifier("An id", id))
        put(self, "title", checks.optional_text("A title", title))
        put(self, "year", _year(year))
        if len(self.labels) > MAX_LABELS_PER_DOCUMENT:
            raise InputError(
                f"A document has {len(self.labels):,} labels; "
                f"the limit is {MAX_LABELS_PER_DOCUMENT:,}"
            )

    @property
    def full_text(self) -> str:
        """The title, a line break and the text. Offsets in explanations count in this string.

        Examples
        --------
        >>> Document("It is worse at night.", title="Wheezing").full_text.splitlines()
        ['Wheezing', 'It is worse at night.']
        """
        body = self.text if isinstance(self.text, str) else " ".join(self.text)
        return f"{self.title}\n{body}" if self.title and body else self.title or body


def _text_or_tokens(text: Any) -> str | tuple[str, ...]:
    if type(text) is str:  # the usual case, and the abstract classes are slow to ask
        return text
    if isinstance(text, str | bytes | Mapping) or not isinstance(text, Iterable):
        return checks.optional_text("A document's text", text)
    tokens = tuple(text)
    for token in tokens:
        if not isinstance(token, str):
            raise InputError(f"Tokens must be text, not {type(token).__name__} ({token!r:.40})")
    return tokens


def _is_binary(labels: Any) -> bool:
    """Tell whether this is a list or an array that holds nothing but 0 and 1."""
    if type(labels) is list and labels and type(labels[0]) is str and len(labels[0]) > 1:
        return False  # readers come here for every document
    if not isinstance(labels, list | tuple) and getattr(labels, "ndim", None) != 1:
        return False
    try:
        return all(value in _INDICATOR_VALUES for value in labels)
    except (TypeError, ValueError):  # such as an array among the values, which is no label either
        return False


def _has_repeats(labels: Any) -> bool:
    values = list(labels)
    return len(set(values)) < len(values)


def _is_indicator_row(labels: Any) -> bool:
    """Tell whether these are numbers that mark columns, such as [0, 1, 0], and not labels.

    Without a repeat they may name the labels 0 and 1. As text, such as "1; 1" in a file, they are
    labels that were given twice.
    """
    if hasattr(labels, "tocsr"):  # a row of one of SciPy's sparse matrices
        return True
    if not _is_binary(labels):
        return False
    return _has_repeats(labels) and not any(isinstance(value, str) for value in labels)


def _year(year: Any) -> int | None:
    if type(year) is int:
        return year
    if checks.is_missing(year):
        return None
    try:
        return int(checks.identifier("A year", year))
    except ValueError:
        raise InputError(f"A year must be a whole number, not {year!r}") from None


Bare = Literal["text", "labels", "refuse"]


def as_document(item: Any, bare: Bare = "text") -> Document:
    """Convert one item. `bare` says what a plain string or list stands for."""
    if isinstance(item, Document):
        return item
    if isinstance(item, Mapping):
        raise InputError("A dict is not a document; use Document(text=…, labels=…)")
    if is_tagged(item):
        return Document(item.words, item.tags)
    if bare == "refuse":
        raise InputError(
            f"Expected Document(text=…, labels=…) or a TaggedDocument, not {type(item).__name__}"
        )
    if bare == "text":
        return Document(item)
    if _is_binary(item):  # a walk over numbered labels may look so; `items_of` judges the whole
        item = list(dict.fromkeys(item))
    return Document(labels=item)


def is_tagged(item: Any) -> bool:
    """Tell whether this is a `TaggedDocument` of gensim's, or has its fields."""
    return hasattr(item, "words") and hasattr(item, "tags")


def document_at(item: Any, position: int, bare: Bare) -> Document:
    """Convert one item of a corpus, and name its position in an error."""
    try:
        return as_document(item, bare)
    except InputError as error:
        raise InputError(f"Item {position} of the corpus: {error}") from None


def as_documents(corpus: Any, bare: Bare = "text") -> Iterator[Document]:
    """Check that `corpus` is a batch, then convert its items one by one."""
    items = items_of(corpus, bare)
    return (document_at(item, position, bare) for position, item in enumerate(items))


def suited_to(corpus: Any, taxonomy: Any) -> Any:
    """Let a vocabulary choose among the thesauri of MARC records. Other corpora stay the same."""
    if taxonomy is None or not hasattr(corpus, "for_taxonomy"):
        return corpus
    return corpus.for_taxonomy(taxonomy)


def items_of(corpus: Any, bare: Bare) -> Iterator[Any]:
    """Check that `corpus` is a batch of documents, and return its items as they are."""
    if hasattr(corpus, "columns"):
        raise InputError("Expected documents, not a table. Convert it with read_corpus(table).")
    if isinstance(corpus, str | bytes | os.PathLike | Document) or hasattr(corpus, "tags"):
        raise InputError(
            f"Expected many documents, not one {type(corpus).__name__}. Put a single document "
            "in a list (or use predict_one), and open a file with read_corpus(path)."
        )
    if _is_indicator_matrix(corpus):
        raise InputError(f"Expected documents, not an indicator matrix. {_LIST_THE_LABELS}")
    if isinstance(corpus, Mapping) or not isinstance(corpus, Iterable):
        raise InputError(f"Expected an iterable of documents, not {type(corpus).__name__}")
    return _refusing_indicator_rows(iter(corpus), bare)


def _is_indicator_matrix(corpus: Any) -> bool:
    if hasattr(corpus, "tocsr"):  # SciPy's sparse matrices
        return True
    is_matrix = getattr(corpus, "ndim", None) == 2 and corpus.size > 0
    return is_matrix and bool(((corpus == 0) | (corpus == 1)).all())


def _refusing_indicator_rows(items: Iterator[Any], bare: Bare) -> Iterator[Any]:
    """Yield the items, and raise at the end if their labels were all rows of an indicator matrix.

    One row may not show it: [0, 1] can name two labels, and so can a file's "0; 1; 0".
    """
    widths, has_repeats, pairs = set(), False, set()
    for item in items:
        yield item
        labels = _labels_of(item, bare)
        if not _is_binary(labels):
            yield from items
            return
        widths.add(len(labels))
        has_repeats = has_repeats or _has_repeats(labels)
        if len(labels) == 2:
            pairs.add(tuple(map(int, labels)))
    is_one_hot_of_two = pairs >= {(0, 1), (1, 0)}
    if len(widths) == 1 and (has_repeats or is_one_hot_of_two):
        raise InputError(f"The corpus's labels are an indicator matrix. {_LIST_THE_LABELS}")


def _labels_of(item: Any, bare: Bare) -> Any:
    """Return an item's labels as they were given, or None for a bare text."""
    if isinstance(item, Document):
        return item.labels
    if is_tagged(item):
        return item.tags
    return item if bare == "labels" else None
