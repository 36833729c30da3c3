"""Documents, and the forms in which callers may pass them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from gensim_labels._utils import checks
from gensim_labels.errors import InputError

# A set's pairs grow with the square of its size. MEDLINE's largest sets are under 100.
MAX_LABELS_PER_DOCUMENT = 10_000


@dataclass(frozen=True, init=False, slots=True)
class Document:
    """A text with its labels. Every part is optional.

    Parameters
    ----------
    text : str or list of str
        The body, raw or as tokens.
    labels : str or list of str
        Ids or names. A lone string is one label; whole numbers become text.
    id : str
        Names the document in `.dv`, explanations and output files.
    title : str
        Read together with `text`, so do not repeat it there.
    year : int
        For filters and splits.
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
        """The title, a line break and the text. Offsets in explanations count in this string."""
        body = self.text if isinstance(self.text, str) else " ".join(self.text)
        return f"{self.title}\n{body}" if self.title and body else self.title or body


def _text_or_tokens(text: Any) -> str | tuple[str, ...]:
    if isinstance(text, str | bytes | Mapping) or not isinstance(text, Iterable):
        return checks.optional_text("A document's text", text)
    tokens = tuple(text)
    for token in tokens:
        if not isinstance(token, str):
            raise InputError(f"Tokens must be text, not {type(token).__name__} ({token!r:.40})")
    return tokens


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
    if hasattr(item, "words") and hasattr(item, "tags"):  # gensim's TaggedDocument
        return Document(item.words, item.tags)
    if bare == "refuse":
        raise InputError(
            f"Expected Document(text=…, labels=…) or a TaggedDocument, not {type(item).__name__}"
        )
    return Document(item) if bare == "text" else Document(labels=item)


def as_documents(corpus: Any, bare: Bare = "text") -> Iterator[Document]:
    """Check that `corpus` is a batch, then convert its items one by one."""
    if hasattr(corpus, "columns"):
        raise InputError("Expected documents, not a table. Convert it with read_corpus(table).")
    if isinstance(corpus, str | bytes | os.PathLike | Document) or hasattr(corpus, "tags"):
        raise InputError(
            f"Expected many documents, not one {type(corpus).__name__}. Put a single document "
            "in a list (or use predict_one), and open a file with read_corpus(path)."
        )
    if isinstance(corpus, Mapping) or not isinstance(corpus, Iterable):
        raise InputError(f"Expected an iterable of documents, not {type(corpus).__name__}")
    return _converted(corpus, bare)


def _converted(corpus: Iterable[Any], bare: Bare) -> Iterator[Document]:
    for position, item in enumerate(corpus):
        try:
            document = as_document(item, bare)
        except InputError as error:
            raise InputError(f"Item {position} of the corpus: {error}") from None
        yield document
