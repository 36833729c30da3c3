"""Read a corpus into arrays, and judge whether it can be trained on."""

from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus, encode_corpus
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.seeds import digest
from gensim_labels.aitextml._documents import fingerprint
from gensim_labels.aitextml._tokenizer import TextReader
from gensim_labels.aitextml._vocabulary import Vocabulary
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
    came_as_tokens: bool  # most documents did

    @classmethod
    def read(
        cls, documents: Any, resolver: LabelResolver, reader: TextReader, progress: bool | None
    ) -> "TrainingCorpus":
        fingerprints, as_tokens = array("Q"), array("b")

        def tokenizer(document: Document) -> tuple[list[str], list[str]]:
            title, body = reader.document(document)
            fingerprints.append(fingerprint(document.id, title + body))
            as_tokens.append(not isinstance(document.text, str))
            return title, body

        encoded = encode_corpus(
            documents, resolver, tokenizer=tokenizer, as_doc2vec=True, progress=progress
        )
        came_as_tokens = 2 * sum(as_tokens) > len(as_tokens)
        _check_usable(encoded, came_as_tokens)
        if encoded.report.without_text:
            warn(f"Left out {encoded.report.without_text:,} documents that have no text")
        by_document = np.array(fingerprints, np.uint64)
        for position in np.flatnonzero(as_tokens).tolist():  # a tag may have proved to be its id
            if encoded.ids[position]:
                by_document[position] = fingerprint(encoded.ids[position], ())
        return cls(encoded, by_document, digest(encoded.digest(), by_document), came_as_tokens)

    @property
    def has_text(self) -> np.ndarray:
        return self.encoded.tokens.lengths > 0

    @property
    def has_labels(self) -> np.ndarray:
        return self.encoded.labels.lengths > 0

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


def _check_usable(corpus: EncodedCorpus, came_as_tokens: bool) -> None:
    """Refuse a corpus that has nothing to teach, or whose labels seem to have been lost."""
    if not len(corpus):
        raise InputError("The corpus has no documents. A generator can be read only once.")
    has_text, has_labels = corpus.tokens.lengths > 0, corpus.labels.lengths > 0
    if (has_text & has_labels).any():
        return
    # Text alone teaches the words: for a taxonomy's labels, or as Doc2Vec's own input does.
    has_a_use = len(corpus.taxonomy) > 0 or came_as_tokens
    is_unlabelled = not has_labels.any() and not corpus.report.unknown_labels
    if not (has_text.any() and is_unlabelled and has_a_use):
        raise InputError("No document of the corpus has both text and a known label")
