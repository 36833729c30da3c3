"""Read a corpus into arrays, and judge whether it can be trained on."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus, Tokenizer
from gensim_labels._utils.seeds import digest
from gensim_labels.aitextml._documents import fingerprint
from gensim_labels.aitextml._words import Vocabulary, document_tokens
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.taxonomy import Taxonomy

_COUNTING_BLOCK = 100_000  # documents whose labels are copied at a time


@dataclass
class TrainingCorpus:
    """An encoded corpus, each document's fingerprint (documents,), and a digest of both."""

    encoded: EncodedCorpus
    fingerprints: np.ndarray
    digest: int

    @classmethod
    def read(
        cls, documents: Any, encode: Callable[[Any, Tokenizer], EncodedCorpus]
    ) -> "TrainingCorpus":
        fingerprints = array("Q")

        def tokenizer(document: Document) -> tuple[list[str], list[str]]:
            title, body = document_tokens(document)
            fingerprints.append(fingerprint(document.id, title + body))
            return title, body

        encoded = encode(documents, tokenizer)
        if not len(encoded):
            raise InputError("The corpus has no documents. A generator can be read only once.")
        usable = (encoded.tokens.lengths > 0) & (encoded.labels.lengths > 0)
        if not usable.any():
            raise InputError("No document of the corpus has both text and a known label")
        if encoded.report.without_text:
            warn(f"Left out {encoded.report.without_text:,} documents that have no text")
        by_document = np.array(fingerprints, np.uint64)
        return cls(encoded, by_document, digest(encoded.digest(), by_document))

    @property
    def has_text(self) -> np.ndarray:
        return self.encoded.tokens.lengths > 0

    def label_counts(self, chosen: np.ndarray) -> np.ndarray:
        """Count each label's documents (labels,), among those marked in `chosen` (documents,)."""
        labels, label_count = self.encoded.labels, len(self.encoded.taxonomy)
        counts = np.zeros(label_count, np.int64)
        for block in np.array_split(np.flatnonzero(chosen), 1 + len(chosen) // _COUNTING_BLOCK):
            counts += labels.take(block).counts(label_count)
        return counts

    def renumber_words(self, vocabulary: Vocabulary) -> None:
        """Turn the tokens into the vocabulary's rows, in place."""
        rows = np.array(vocabulary.rows(self.encoded.words), np.int32)
        self.encoded.tokens.renumber(rows)
        self.encoded.words = vocabulary.words

    def renumber_labels(self, taxonomy: Taxonomy) -> None:
        """Turn the labels into the rows of a later taxonomy, in place."""
        ids = self.encoded.taxonomy.index.ids
        if not all(id in taxonomy.index.row for id in ids):
            raise InputError("Labels were retired since this generator was read; pass a new one")
        self.encoded.labels.renumber(taxonomy.index.rows(ids))
        self.encoded.taxonomy = taxonomy
