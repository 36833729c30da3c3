"""Read a corpus once, into compact arrays that every epoch can walk."""

import logging
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gensim_labels._base.resolving import LabelResolver
from gensim_labels._base.tags import UnknownTags
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, RaggedBuilder
from gensim_labels._utils.seeds import digest
from gensim_labels.corpus import (
    MAX_LABELS_PER_DOCUMENT,
    Bare,
    Document,
    document_at,
    is_tagged,
    items_of,
    suited_to,
)
from gensim_labels.taxonomy import Taxonomy

logger = logging.getLogger(__name__)

# Returns the tokens of a document's title and of its text.
Tokenizer = Callable[[Document], tuple[Sequence[str], Sequence[str]]]


@dataclass
class CorpusReport:
    """What a model met in the last corpus that it read.

    Attributes
    ----------
    documents, without_labels, without_text : int
    unknown_labels : dict
        How often each label occurred that the taxonomy lacks or cannot tell from another.

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> report = Label2Vec([["tea", "cup"], ["coffee", "cup"], []]).corpus_report
    >>> report.documents, report.without_labels
    (3, 1)
    """

    documents: int = 0
    without_labels: int = 0
    without_text: int = 0
    unknown_labels: dict[str, int] = field(default_factory=dict)


@dataclass
class EncodedCorpus:
    """Every document of a corpus, in order, the empty ones too.

    Attributes
    ----------
    taxonomy : Taxonomy
        The one given, with the labels that an open vocabulary gained.
    labels : Ragged
        Each document's rows in `taxonomy.index`.
    ids : list
        Each document's id or None. Empty when the text was not read.
    words : list of str
        The distinct tokens, in order of first use.
    tokens : Ragged
        Each document's title and text, as positions in `words`.
    title_lengths : ndarray of int32
        How many of a document's tokens are its title's.
    """

    taxonomy: Taxonomy
    labels: Ragged
    ids: list[str | None]
    words: list[str]
    tokens: Ragged
    title_lengths: np.ndarray
    report: CorpusReport

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def uses(self) -> np.ndarray:
        """The number of documents with each label, of shape (labels,)."""
        return self.labels.counts(len(self.taxonomy))

    def digest(self) -> int:
        """Fingerprint the content, so that a checkpoint can tell its own corpus."""
        labels = self.taxonomy.index.labels, self.labels.offsets, self.labels.values
        texts = self.words, self.tokens.offsets, self.tokens.values, self.title_lengths
        return digest(self.ids, *labels, *texts)


def encode_corpus(
    corpus: Any,
    resolver: LabelResolver,
    *,
    tokenizer: Tokenizer | None = None,
    as_doc2vec: bool = False,
    progress: bool | None = None,
) -> EncodedCorpus:
    """Read `corpus` in one pass. Large arrays go to temporary files.

    Without a `tokenizer` the text is ignored, and items may be plain label lists. With one and
    `as_doc2vec`, they may be plain texts, and a `TaggedDocument`'s tags may hold its id.
    """
    corpus = suited_to(corpus, resolver.taxonomy)
    bare: Bare = "labels" if tokenizer is None else "text" if as_doc2vec else "refuse"
    items = items_of(corpus, bare)
    label_numbers, word_numbers = _LabelNumbers(resolver), numbering()
    labels, tokens = RaggedBuilder(), RaggedBuilder()
    title_lengths, ids = array("i"), []
    unknown_tags = UnknownTags(resolver)
    total = len(corpus) if isinstance(corpus, Sequence) else None
    with progress_bar("reading", total, progress) as bar:
        for position, item in enumerate(items):
            if tokenizer is None:
                labels.append(label_numbers.of(item, position))
            else:
                document = document_at(item, position, bare)
                if as_doc2vec and is_tagged(item):
                    document = unknown_tags.set_aside(document, position)
                labels.append(label_numbers.of(document, position))
                title, text = tokenizer(document)
                tokens.append(map(word_numbers.__getitem__, [*title, *text]))
                title_lengths.append(len(title))
                ids.append(document.id)
            bar.update()
    label_rows, token_rows = labels.finish(), tokens.finish()
    ids_by_position, other_tags = unknown_tags.ids_and_labels()
    for position, id in ids_by_position.items():
        ids[position] = id
    label_rows = label_numbers.appended(label_rows, other_tags)
    resolver.warn()
    taxonomy = resolver.taxonomy_with(label_numbers.by_id)
    label_rows.renumber(taxonomy.index.rows(label_numbers.by_id))
    report = CorpusReport(
        documents=len(label_rows),
        without_labels=int((label_rows.lengths == 0).sum()),
        without_text=int((token_rows.lengths == 0).sum()),
        unknown_labels=dict(resolver.unknown.most_common()),
    )
    logger.info("read %i documents with %i labels", len(label_rows), len(label_numbers.by_id))
    titles = np.array(title_lengths, dtype=np.int32)
    return EncodedCorpus(taxonomy, label_rows, ids, list(word_numbers), token_rows, titles, report)


class _LabelNumbers:
    """Numbers a corpus's labels in the order of their first use."""

    def __init__(self, resolver: LabelResolver) -> None:
        self.by_id = numbering()
        self._by_spelling: dict[str, int] = {}
        self._resolver = resolver

    def of(self, item: Any, position: int) -> Iterable[int]:
        """Return the distinct numbers of a document's or a list's known labels, in its order."""
        # Checking an item takes several times longer than this look-up, so it is spared where
        # every label has been met before. The resolver must see all that may be TaggedDocuments.
        labels = item.labels if type(item) is Document and type(item.text) is str else item
        if type(labels) in (list, tuple) and len(labels) <= MAX_LABELS_PER_DOCUMENT:
            try:
                return dict.fromkeys(map(self._by_spelling.__getitem__, labels))
            except (KeyError, TypeError):
                pass
        document = document_at(item, position, "labels")
        numbers = [self.by_id[id] for id in self._resolver.resolve(document, position)]
        if len(numbers) == len(document.labels):  # none was unknown or said twice, so they line up
            self._by_spelling.update(zip(document.labels, numbers, strict=True))
        return numbers

    def appended(self, rows: Ragged, more: Iterable[tuple[int, list[str]]]) -> Ragged:
        """Return `rows` with the numbers of further labels, which come by rising position."""
        positions, numbers = array("q"), array("i")
        for position, labels in more:
            for number in self.of(Document(labels=labels), position):
                positions.append(position)
                numbers.append(number)
        return rows.appended(np.asarray(positions), np.asarray(numbers)) if numbers else rows
