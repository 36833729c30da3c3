"""Make rows for a corpus's words, documents and labels. Each function returns a new space."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.starts import label_start
from gensim_labels._utils.dense import clipped_rows
from gensim_labels._utils.seeds import random_vectors
from gensim_labels.aitextml import _pretrained
from gensim_labels.aitextml._corpus import TrainingCorpus
from gensim_labels.aitextml._documents import DocumentIndex, extended
from gensim_labels.aitextml._mode import Mode
from gensim_labels.aitextml._space import Space
from gensim_labels.aitextml._vocabulary import Vocabulary


def empty_space(mode: Mode, label_count: int) -> Space:
    size = mode.options.vector_size
    return Space(
        vocabulary=Vocabulary.empty(),
        documents=DocumentIndex.empty(),
        label_counts=np.zeros(label_count, np.int64),
        wv=np.empty((0, size), np.float32),
        syn1neg=np.empty((0, mode.output_size), np.float32),
        dv=np.empty((0, size), np.float32),
        lv=np.empty((0, size), np.float32),
        bilinear=np.eye(size, dtype=np.float32),
        word_extras={name: np.empty(0, np.float32) for name in mode.word_extras},
        label_extras={name: np.zeros(label_count, np.float32) for name in mode.label_extras},
        label_chances=np.zeros(label_count, np.int64),
    )


def first_space(
    mode: Mode,
    corpus: TrainingCorpus,
    min_count: int,
    word_vectors: KeyedVectors | None,
    label_vectors: KeyedVectors | None,
) -> Space:
    """Start the words and the labels, from the caller's vectors where it has any."""
    taxonomy = corpus.encoded.taxonomy
    empty = empty_space(mode, len(taxonomy))
    space = with_words(empty, mode, corpus, min_count)
    if word_vectors is not None:
        corpus_words = space.vocabulary
        further_keys = _pretrained.further_keys(word_vectors, corpus_words)
        space = with_words(empty, mode, corpus, min_count, list(further_keys))
        _pretrained.copy_vectors(word_vectors, corpus_words, further_keys, space)
    labels = mode.start_labels(space, taxonomy.index.labels, corpus.encoded.uses)
    if label_vectors is not None:
        rows, given = label_start(label_vectors, taxonomy)
        labels[rows] = clipped_rows(given)
    return replace(space, lv=labels)


def with_words(
    space: Space, mode: Mode, corpus: TrainingCorpus, min_count: int, further: Sequence[str] = ()
) -> Space:
    """Add the corpus's counts, its frequent words, and to an empty space the `further` ones."""
    known = len(space.vocabulary)
    vocabulary = space.vocabulary.including(
        corpus.encoded, min_count, mode.options.max_final_vocab, further
    )
    padding = (0, len(vocabulary) - known)
    return replace(
        space,
        vocabulary=vocabulary,
        wv=np.concatenate([space.wv, mode.start_words(vocabulary.words, known)]),
        syn1neg=np.pad(space.syn1neg, [padding, (0, 0)]),
        word_extras={name: np.pad(extra, padding) for name, extra in space.word_extras.items()},
    )


def with_documents(
    space: Space, corpus: TrainingCorpus, seed: int, mapfile: Path | None
) -> tuple[Space, np.ndarray]:
    """Add the documents that have no vector yet. Also return each document's row in `dv`."""
    documents, rows = space.documents.including(corpus.fingerprints, corpus.encoded.ids)
    if len(documents) > len(space.documents):
        vectors = extended(space.dv, len(documents), seed, mapfile)
        space = replace(space, documents=documents, dv=vectors)
    return space, rows


def with_labels_moved(space: Space, new_rows: np.ndarray, label_count: int) -> Space:
    """Move the labels to `new_rows` (old labels,), where -1 drops one.

    Merged labels weigh in by their examples. Rows that no label moves to are zero.
    """
    kept = np.flatnonzero(new_rows >= 0)
    targets, old_counts = new_rows[kept], space.label_counts[kept]
    counts = np.zeros(label_count, np.int64)
    np.add.at(counts, targets, old_counts)
    totals = counts[targets]
    shares = np.where(totals > 0, old_counts / np.maximum(totals, 1), 1).astype(np.float32)

    def moved(values: np.ndarray) -> np.ndarray:
        means = np.zeros((label_count, *values.shape[1:]), np.float32)
        np.add.at(means, targets, (shares * values[kept].T).T)
        return means

    extras = {name: moved(extra) for name, extra in space.label_extras.items()}
    chances = np.zeros(label_count, np.int64)
    np.maximum.at(chances, targets, space.label_chances[kept])
    return replace(
        space, label_counts=counts, lv=moved(space.lv), label_extras=extras, label_chances=chances
    )


def with_flat_labels(space: Space, new_rows: np.ndarray, label_count: int, seed: int) -> Space:
    """Make room for the labels that a corpus brought. The known ones move to `new_rows`."""
    vectors = random_vectors(label_count, space.lv.shape[1], seed, "labels")
    vectors[new_rows] = space.lv
    return replace(with_labels_moved(space, new_rows, label_count), lv=vectors)


def with_examples(space: Space, corpus: TrainingCorpus, rows: np.ndarray) -> Space:
    """Count the labels of those documents, at these `dv` rows, that are not counted yet."""
    uncounted = corpus.has_text & ~space.documents.counted[rows]
    counts = space.label_counts + corpus.label_counts(uncounted)
    return replace(
        space,
        # A known document may come back with a label that it did not have.
        label_counts=np.maximum(counts, corpus.label_counts(corpus.has_text)),
        label_chances=space.label_chances + (uncounted & corpus.has_labels).sum(),
        documents=space.documents.counting(rows[corpus.has_text]),
    )


def with_documents_mapped(space: Space, mapfile: Path | None) -> Space:
    """Move the document vectors to `mapfile`, if there is one and they are not in it."""
    if mapfile is None or isinstance(space.dv, np.memmap):
        return space
    return replace(space, dv=extended(space.dv, len(space.dv), 0, mapfile))


def copied(space: Space, mapfile: Path | None) -> Space:
    """Copy what training changes. A `mapfile` may not fit in memory, so it changes in place."""
    space = with_documents_mapped(space, mapfile)
    return replace(
        space,
        wv=np.array(space.wv),
        syn1neg=np.array(space.syn1neg),
        dv=np.array(space.dv) if mapfile is None else space.dv,
        lv=np.array(space.lv),
        bilinear=np.array(space.bilinear),
        word_extras={name: np.array(extra) for name, extra in space.word_extras.items()},
        label_extras={name: np.array(extra) for name, extra in space.label_extras.items()},
    )
