"""Section 3.4: vectors for new documents and new labels, and their scores."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._base.prediction import LabelPredictor, Scored
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.seeds import stable_seed
from gensim_labels._utils.threads import thread_map, worker_count
from gensim_labels.aitextml._options import CHECKS
from gensim_labels.aitextml._starts import limited, random_rows
from gensim_labels.aitextml._weights import Weights
from gensim_labels.aitextml._words import encode_texts, tokens_of
from gensim_labels.corpus import Document, as_document, as_documents
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges
from gensim_labels.text import tokenize

logger = logging.getLogger(__name__)


class Inference(LabelPredictor, Weights):
    """Everything that leaves the trained weights as they are."""

    def infer_vector(
        self,
        doc_words: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """Fit a vector to one str, token list or Document. See `infer_vectors`."""
        documents = [as_document(doc_words)]
        return self.infer_vectors(documents, alpha=alpha, min_alpha=min_alpha, epochs=epochs)[0]

    def infer_vectors(
        self,
        documents: Iterable[Any],
        *,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """Fit a vector to each document, on all workers. The same text gives the same vector.

        Parameters
        ----------
        documents : iterable of str, token list or Document
        alpha : float, optional
            The learning rate, which `doc_weight` multiplies. Defaults to the model's.
        min_alpha : float, optional
            Let the rate fall to this. By default it is fixed.
        epochs : int, optional
            Passes over each text. Defaults to the model's `infer_epochs`.

        Returns
        -------
        ndarray of float32, shape (documents, vector_size)
            A row is zero where the model knows no word of the text.
        """
        self._require_trained()
        rates = self._rates(self.doc_weight, alpha, min_alpha, epochs)
        stream = as_documents(documents)
        total = len(documents) if isinstance(documents, Sequence) else None
        batches = iter(lambda: list(islice(stream, self._batch_size)), [])
        return self._infer_all(map(self._texts, batches), rates, total, "docs")

    def embed_new_labels(self, method: str) -> None:
        """Change the `new_labels` option, and renew the vectors of the labels without examples.

        Parameters
        ----------
        method : {"infer", "names", "descriptions"}
            The paper's inference, or one of its baselines: the mean word vector of the name, or of
            the name and description.
        """
        self._require_trained()
        self.new_labels = CHECKS["new_labels"]("method", method)
        self._new_labels_stale = True
        self._renew_new_labels()

    def _require_trained(self) -> None:
        if not self._epochs_trained:
            raise InputError("The model has not been trained yet; call train(corpus) first")
        self._check_weights()

    def _texts(self, documents: Iterable[Document]) -> Ragged:
        return encode_texts(map(tokens_of, documents), self.wv.key_to_index)

    def _label_texts(self, texts: Iterable[str]) -> Ragged:
        tokens = (tokenize(text, replace_numbers=True) for text in texts)
        return encode_texts(tokens, self.wv.key_to_index)

    def _rates(
        self,
        weight: float,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """Give the rate of each pass over a text."""
        first = self.alpha if alpha is None else CHECKS["alpha"]("alpha", alpha)
        last = first if min_alpha is None else CHECKS["min_alpha"]("min_alpha", min_alpha)
        passes = CHECKS["infer_epochs"]("epochs", epochs) or self.infer_epochs or self.epochs
        return (weight * np.linspace(first, last, passes)).astype(np.float32)

    def _infer(self, texts: Ragged, rates: np.ndarray) -> np.ndarray:
        return kernels.infer(self._word_layer(), texts, rates, stable_seed(self.seed, "inference"))

    def _infer_all(
        self, batches: Iterable[Ragged], rates: np.ndarray, total: int | None, unit: str
    ) -> np.ndarray:
        few = total is not None and total <= self._batch_size
        workers = 1 if few else worker_count(self.workers)
        found = [np.empty((0, self.vector_size), np.float32)]
        with progress_bar("inferring", total, False if few else self.progress, unit) as bar:
            for vectors in thread_map(lambda texts: self._infer(texts, rates), batches, workers):
                found.append(vectors)
                bar.update(len(vectors))
        return np.concatenate(found)

    def _prepare_scoring(self) -> None:
        self._require_trained()
        self._renew_new_labels()

    def _score(
        self, documents: Sequence[Document], rows: np.ndarray | None, topn: int | None
    ) -> list[Scored]:
        rows = np.arange(len(self.lv), dtype=np.int32) if rows is None else rows.astype(np.int32)
        texts = self._texts(documents)
        vectors = self._infer(texts, self._rates(self.doc_weight))
        scores = kernels.score(vectors, self.bilinear, self.lv.vectors, rows)
        return [
            (rows, one) if length else (rows[:0], one[:0])
            for one, length in zip(scores, texts.lengths, strict=True)
        ]

    def _renew_new_labels(self) -> None:
        """Bring the labels without examples up to date with the words, if they are not."""
        if not self._new_labels_stale:
            return
        vectors, rows = np.array(self.lv.vectors), np.flatnonzero(self._label_counts == 0)
        textless = self._embed(self.taxonomy, rows, vectors)
        logger.info(
            "embedded %i labels without examples; %i have no known word", len(rows), len(textless)
        )
        self.lv = keyed_vectors(self.taxonomy.index.ids, vectors)
        self._new_labels_stale = False

    def _embed(self, taxonomy: Taxonomy, rows: np.ndarray, vectors: np.ndarray) -> list[str]:
        """Fill `vectors[rows]` from text. Give the ids that had to take their parents' mean."""
        index = taxonomy.index
        labels = [index.labels[row] for row in rows]
        texts = self._label_texts(x.name if self.new_labels == "names" else x.text for x in labels)
        if self.new_labels == "infer":
            # A model that never trained on descriptions reads them as it reads documents.
            rates = self._rates(self.label_weight or self.doc_weight)
            places = np.arange(len(rows))
            batches = (texts.take(places[block]) for block in blocks(len(rows), self._batch_size))
            vectors[rows] = self._infer_all(batches, rates, len(rows), "labels")
        else:
            vectors[rows] = unit_rows(texts.to_csr(len(self.wv)) @ self.wv.vectors)
        textless = set(rows[texts.lengths == 0].tolist())
        for row in index.order if textless else ():
            if row in textless:
                # The noise keeps siblings apart, and gensim's cosines defined for a root.
                noise = random_rows(1, self.vector_size, self.seed, index.ids[row])[0]
                parents = vectors[index.parents[row]]
                vectors[row] = limited(noise + parents.sum(axis=0) / max(len(parents), 1))
        return [index.ids[row] for row in sorted(textless)]

    def _adopt_taxonomy(self, taxonomy: Taxonomy, changes: TaxonomyChanges, to: np.ndarray) -> None:
        self._require_idle("change the taxonomy")
        index = taxonomy.index
        if not len(self.wv):
            self.taxonomy, self._label_counts = taxonomy, np.zeros(len(index), np.int64)
            return
        self._check_weights()
        vectors, counts = self._carried_over(to, len(index))
        changed = {*changes.added, *changes.renamed, *changes.reworded, *changes.moved}
        rows = index.rows(sorted(changed | set(changes.merged.values())))
        if self._epochs_trained and (
            ids := self._embed(taxonomy, rows[counts[rows] == 0], vectors)
        ):
            warn(
                f"The model knows no word in the text of {len(ids):,} labels: {examples(ids)}. "
                "Each takes the mean vector of its parents, or scores near 0 if it has none. "
                "Give them descriptions in the words of the corpus."
            )
        self.taxonomy, self._label_counts = taxonomy, counts
        self.lv = keyed_vectors(index.ids, vectors)

    def _carried_over(self, to: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Move the vectors and counts to new rows. Merged labels weigh in by their examples."""
        kept = np.flatnonzero(to >= 0)
        counts = np.zeros(size, np.int64)
        np.add.at(counts, to[kept], self._label_counts[kept])
        totals = counts[to[kept]]
        shares = np.where(totals > 0, self._label_counts[kept] / np.maximum(totals, 1), 1)
        vectors = np.zeros((size, self.vector_size), np.float32)
        np.add.at(vectors, to[kept], shares[:, None].astype(np.float32) * self.lv.vectors[kept])
        return vectors, counts
