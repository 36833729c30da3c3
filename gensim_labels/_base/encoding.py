"""Read a corpus once, into compact arrays that every epoch can walk."""

import hashlib
import logging
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, RaggedBuilder
from gensim_labels.corpus import Document, as_documents
from gensim_labels.taxonomy import Taxonomy

logger = logging.getLogger(__name__)

# Gives the tokens of a document's title and of its text.
Tokenizer = Callable[[Document], tuple[Sequence[str], Sequence[str]]]


@dataclass
class CorpusReport:
    """What a model met in the last corpus that it read.

    Attributes
    ----------
    documents, without_labels, without_text : int
    unknown_labels : dict
        How often each label occurred that the taxonomy lacks or cannot tell from another.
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

    def digest(self) -> str:
        """Fingerprint the content, so that a checkpoint can tell its own corpus."""
        content = self.taxonomy.index.labels, self.words, self.ids
        digest = hashlib.sha256(ascii(content).encode())
        digest.update(self.title_lengths.data)
        for rows in (self.labels, self.tokens):
            digest.update(rows.offsets.data)
            digest.update(rows.values.data)
        return digest.hexdigest()


def encode_corpus(
    corpus: Any,
    resolver: LabelResolver,
    *,
    tokenizer: Tokenizer | None = None,
    progress: bool | None = None,
) -> EncodedCorpus:
    """Read `corpus` in one pass. Large arrays go to temporary files.

    Without a `tokenizer` the text is ignored, and items may be plain label lists.
    """
    documents = as_documents(corpus, "refuse" if tokenizer else "labels")
    label_numbers: dict[str, int] = defaultdict(count().__next__)
    word_numbers: dict[str, int] = defaultdict(count().__next__)
    labels, tokens, title_lengths, ids = RaggedBuilder(), RaggedBuilder(), array("i"), []
    total = len(corpus) if isinstance(corpus, Sequence) else None
    with progress_bar("reading", total, progress) as bar:
        for position, document in enumerate(documents):
            found = resolver.resolve(document, position)
            labels.append(map(label_numbers.__getitem__, found))
            if tokenizer:
                title, text = tokenizer(document)
                tokens.append(map(word_numbers.__getitem__, [*title, *text]))
                title_lengths.append(len(title))
                ids.append(document.id)
            bar.update()
    resolver.warn()
    taxonomy = resolver.taxonomy_with(label_numbers)
    label_rows, token_rows = labels.finish(), tokens.finish()
    label_rows.renumber(taxonomy.index.rows(label_numbers))
    report = CorpusReport(
        documents=len(label_rows),
        without_labels=int((label_rows.lengths == 0).sum()),
        without_text=int((token_rows.lengths == 0).sum()),
        unknown_labels=dict(resolver.unknown.most_common()),
    )
    logger.info("read %i documents with %i distinct labels", len(label_rows), len(label_numbers))
    titles = np.array(title_lengths, dtype=np.int32)
    return EncodedCorpus(taxonomy, label_rows, ids, list(word_numbers), token_rows, titles, report)
