"""Compute vectors for many new documents or labels, on all workers."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import softmax

from gensim_labels._base.options import Schedule
from gensim_labels._utils.dense import best_first, clipped_rows
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.seeds import random_vectors
from gensim_labels._utils.threads import thread_map, worker_count
from gensim_labels.aitextml._mode import Embedded, Mode
from gensim_labels.aitextml._space import Space
from gensim_labels.aitextml._vocabulary import PADDING
from gensim_labels.corpus import Document, as_document, as_documents
from gensim_labels.taxonomy import LabelIndex
from gensim_labels.text import UNK

logger = logging.getLogger(__name__)

_BATCH = 32


@dataclass(frozen=True)
class Embedder:
    """Runs a mode's embedding in batches, on threads, with a progress bar."""

    mode: Mode
    workers: int
    progress: bool | None

    def documents(self, space: Space, documents: Iterable[Any], schedule: Schedule) -> np.ndarray:
        """Return the vectors (documents, size) of texts, token lists or Documents."""

        def embed(batch: list[Document]) -> Embedded:
            self.mode.reader.warn_of_mismatch(
                space.vocabulary, (x.text for x in batch), "this text"
            )
            return self.mode.embed_documents(space, batch, schedule)

        total = len(documents) if isinstance(documents, Sequence) else None
        return self._in_batches(embed, as_documents(documents), total, "docs").vectors

    def labels(
        self, space: Space, index: LabelIndex, rows: np.ndarray, locked: Mapping[str, np.ndarray]
    ) -> tuple[Space, list[str]]:
        """Among these label rows, place those without examples by their text.

        The `locked` ids get the vectors given. Also return the ids whose text has no known word.
        """
        vectors = np.array(space.lv)
        locked_ids = [id for id in locked if id in index.row]
        for id in locked_ids:
            vectors[index.row[id]] = locked[id]
        rows = np.setdiff1d(rows[space.label_counts[rows] == 0], index.rows(locked_ids))
        embed = partial(self.mode.embed_labels, space)
        labels = (index.labels[row] for row in rows)
        vectors[rows], known = self._in_batches(embed, labels, len(rows), "labels")
        textless = rows[~known]
        if len(textless):
            _add_parents(vectors, textless, index, self.mode.seed)
        logger.info("embedded %i new labels; %i have no known word", len(rows), len(textless))
        return replace(space, lv=vectors), [index.ids[row] for row in textless]

    def _in_batches(
        self, embed: Callable[[list], Embedded], items: Iterable[Any], total: int | None, unit: str
    ) -> Embedded:
        stream = iter(items)
        batches = iter(lambda: list(islice(stream, _BATCH)), [])
        few = total is not None and total <= _BATCH
        workers = 1 if few else worker_count(self.workers)
        vectors = [np.empty((0, self.mode.options.vector_size), np.float32)]
        known = [np.empty(0, bool)]
        with progress_bar("inferring", total, False if few else self.progress, unit) as bar:
            for batch in thread_map(embed, batches, workers):
                vectors.append(batch.vectors)
                known.append(batch.known)
                bar.update(len(batch.known))
        return Embedded(np.concatenate(vectors), np.concatenate(known))


def _add_parents(vectors: np.ndarray, rows: np.ndarray, index: LabelIndex, seed: int) -> None:
    """Add their parents' mean to these rows of `vectors` (labels, size), from the top down."""
    for row in np.asarray(index.order)[np.isin(index.order, rows)]:
        parents = vectors[index.parents[row]]
        mean = parents.sum(axis=0) / max(len(parents), 1)
        # The noise keeps siblings apart, and gensim's cosines defined for a root.
        noise = random_vectors(1, vectors.shape[1], seed, index.ids[row])[0]
        vectors[row] = clipped_rows(vectors[row] + noise + mean)


def likely_words(
    mode: Mode, space: Space, context: Any, topn: int
) -> list[tuple[str, float]] | None:
    """Return the likeliest words amid a context, or None if no word of it is known."""
    vocabulary = space.vocabulary
    placeholders = vocabulary.rows([UNK, PADDING])
    title, body = mode.reader.document(as_document(context))
    rows = [row for row in vocabulary.rows(title + body) if row not in placeholders]
    if not rows:
        logger.warning("The model knows no word of the context")
        return None
    logits = mode.word_logits(space, [vocabulary.words[row] for row in rows])
    # A pretrained word that the corpus lacks has never been predicted.
    impossible = np.union1d(placeholders, np.flatnonzero(vocabulary.counts == 0))
    logits[impossible] = -np.inf
    probabilities = softmax(logits)
    best = best_first(logits, min(topn, len(logits) - len(impossible)))
    return [(vocabulary.words[row], float(probabilities[row])) for row in best]
