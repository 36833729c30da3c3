"""Read a corpus, and give its words, documents and labels their rows."""

import logging
import zlib
from array import array
from dataclasses import dataclass

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.aitextml import _words
from gensim_labels.aitextml._documents import DocumentVectors, fingerprint
from gensim_labels.aitextml._starts import copy_given, random_rows
from gensim_labels.aitextml._weights import Weights
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.taxonomy import Taxonomy
from gensim_labels.text import NUM, UNK

logger = logging.getLogger(__name__)

_TAGS_TO_JUDGE = 10  # fewer documents than this may well have a label each


@dataclass
class Reading:
    """A corpus in arrays, with each document's fingerprint."""

    corpus: EncodedCorpus
    fingerprints: np.ndarray

    def __post_init__(self) -> None:
        self.digest = stable_seed(self.corpus.digest(), zlib.crc32(self.fingerprints.data))

    def renumber_words(self, wv: KeyedVectors) -> None:
        """Turn the tokens into rows of `wv`, in place."""
        corpus = self.corpus
        corpus.tokens.renumber(np.array(_words.word_rows(corpus.words, wv.key_to_index), np.int32))
        corpus.words = wv.index_to_key

    def renumber_labels(self, taxonomy: Taxonomy) -> None:
        """Turn the labels into rows of a taxonomy that has at least the same ids, in place."""
        self.corpus.labels.renumber(taxonomy.index.rows(self.corpus.taxonomy.index.ids))
        self.corpus.taxonomy = taxonomy


class Building(Weights):
    """The steps of `build_vocab`, some of which `train` takes too."""

    # The caller's vectors to start from. They are not saved.
    _word_starts: KeyedVectors | None = None
    _label_starts: KeyedVectors | None = None

    def _read(self, documents: object) -> Reading:
        """Read a corpus and judge it, leaving the model as it is."""
        fingerprints = array("Q")

        def tokenizer(document: Document) -> tuple[list[str], list[str]]:
            tokens = _words.tokens_of(document)
            fingerprints.append(fingerprint(document.id, tokens))
            return [], tokens

        corpus = self._encode(documents, tokenizer)
        if not len(corpus):
            raise InputError("The corpus has no documents. A generator can be read only once.")
        if not (corpus.tokens.lengths[corpus.labels.lengths > 0] > 0).any():
            raise InputError("No document of the corpus has both text and a known label")
        if corpus.report.without_text:
            warn(f"Left out {corpus.report.without_text:,} documents that have no text")
        return Reading(corpus, np.array(fingerprints, dtype=np.uint64))

    def _build(self, reading: Reading, update: bool) -> None:
        """Start all weights afresh, or with `update` add the corpus's words to those known."""
        corpus = reading.corpus
        uses = corpus.labels.counts(len(corpus.taxonomy))
        if not update and len(corpus) >= _TAGS_TO_JUDGE and uses.max() == 1:
            warn(
                "No label occurs twice. If the tags are document ids, as for Doc2Vec, pass "
                "Document(text, labels, id=…) instead: here a tag is a label."
            )
        words, counts, min_count = self._vocabulary(corpus, self.wv if update else None)
        inputs = random_rows(len(words), self.vector_size, self.seed, "words")
        outputs = np.zeros((len(words), self.layer1_size), np.float32)
        if update:
            inputs[: len(self.wv)], outputs[: len(self.wv)] = self.wv.vectors, self.syn1neg
            self._new_labels_stale = True
        else:
            labels = random_rows(len(uses), self.vector_size, self.seed, "labels")
            # Those in use draw first, so the rest of the taxonomy has no effect on training.
            labels[np.argsort(uses == 0, kind="stable")] = labels.copy()
            self._copy_starts(words, inputs, corpus.taxonomy, labels)
            self.taxonomy = corpus.taxonomy
            self._clear_weights()
            self.lv = keyed_vectors(self.taxonomy.index.ids, labels)
            self._lineage = stable_seed(zlib.crc32(inputs.data), zlib.crc32(labels.data))
        self.effective_min_count = min_count
        self._set_words(words, counts, inputs, outputs)
        self._lineage = stable_seed(self._lineage, reading.digest)
        logger.info("kept %i of %i distinct words", len(words) - 2, len(corpus.words))

    def _vocabulary(
        self, corpus: EncodedCorpus, known: KeyedVectors | None
    ) -> tuple[list[str], np.ndarray, int]:
        """Choose the words, known ones first. Give them, their counts and the min_count used."""
        found = corpus.tokens.counts(len(corpus.words))
        min_count = self.min_count
        if self._adapt_min_count and known is None:
            min_count = _words.lowered_min_count(found, min_count)
        elif self._adapt_min_count:
            min_count = self.effective_min_count
        frequent = _words.frequent_words(corpus.words, found, min_count)
        if known is None:
            words = [*frequent[: self.max_final_vocab], UNK, _words.PADDING]
            if not set(words) - {NUM, UNK, _words.PADDING}:
                raise InputError(
                    f"No word occurs min_count={min_count} times in the corpus, numbers aside. "
                    "Lower min_count, or add documents."
                )
        else:
            words = known.index_to_key + [word for word in frequent if word not in known]
            if self.max_final_vocab:
                words = words[: max(self.max_final_vocab + 2, len(known))]
        counts = np.zeros(len(words), np.int64)
        if known is not None:
            counts[: len(known)] = known.expandos["count"]
        row_of = {word: row for row, word in enumerate(words)}
        np.add.at(counts, _words.word_rows(corpus.words, row_of), found)
        return words, counts, min_count

    def _copy_starts(
        self, words: list[str], inputs: np.ndarray, taxonomy: Taxonomy, labels: np.ndarray
    ) -> None:
        if self._word_starts is not None:
            spellings = [(word, word.capitalize(), word.upper()) for word in words]
            copy_given("word_vectors", self._word_starts, spellings, inputs)
        if self._label_starts is not None:
            keys = [(id, taxonomy.index.names[id]) for id in taxonomy.index.ids]
            copy_given("label_vectors", self._label_starts, keys, labels)

    def _admit(self, reading: Reading) -> np.ndarray:
        """Give vectors to the corpus's documents and labels that have none. Give its `dv` rows."""
        corpus = reading.corpus
        held = DocumentVectors(self.dv, self._documents.fingerprints, self._documents.counted)
        documents, rows = held.including(
            reading.fingerprints, corpus.ids, self.seed, self.dv_mapfile
        )
        self._set_documents(documents)
        if len(corpus.taxonomy) > len(self.taxonomy):  # flat labels, which the corpus brought
            index = corpus.taxonomy.index
            vectors = random_rows(len(index), self.vector_size, self.seed, "labels")
            counts, old = np.zeros(len(index), np.int64), index.rows(self.taxonomy.index.ids)
            vectors[old], counts[old] = self.lv.vectors, self._label_counts
            self.taxonomy, self._label_counts = corpus.taxonomy, counts
            self.lv = keyed_vectors(index.ids, vectors)
        self.corpus_report = corpus.report
        self.corpus_count, self.corpus_total_words = len(corpus), len(corpus.tokens.values)
        return rows

    def _count_examples(self, corpus: EncodedCorpus, rows: np.ndarray) -> None:
        """Add to `label_counts` the documents that it does not include yet."""
        usable = corpus.tokens.lengths > 0
        uncounted = usable & ~self._documents.counted[rows]
        before = self._label_counts + _uses(corpus, uncounted)
        # A known document may come back with a label that it did not have.
        self._label_counts = np.maximum(before, _uses(corpus, usable))
        self._documents.counted[rows[usable]] = True


def _uses(corpus: EncodedCorpus, chosen: np.ndarray) -> np.ndarray:
    """Count the chosen documents of each label, without a copy of all their labels."""
    total = np.zeros(len(corpus.taxonomy), np.int64)
    for part in np.array_split(np.flatnonzero(chosen), 1 + len(chosen) // 100_000):
        total += corpus.labels.take(part).counts(len(total))
    return total
