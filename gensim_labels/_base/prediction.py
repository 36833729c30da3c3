"""What the models that tag text share: the top-n and its filters."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from gensim_labels._base.model import LabelModel
from gensim_labels._base.queries import Within, branch_mask, label_rows
from gensim_labels._ext import rankings
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.snapshots import reads
from gensim_labels._utils.threads import single_threaded_blas, thread_map, worker_count
from gensim_labels.corpus import Document, as_document, as_documents
from gensim_labels.taxonomy import (
    LabelIndex,
    Taxonomy,
    branch_rows,
)

Ranking = list[tuple[str, float]]
# Label rows in rising order, and their scores. Both are empty for a text with no known word.
Scored = tuple[np.ndarray, np.ndarray]
TopN = int | Literal["auto"] | None

DEFAULT_TOPN = 10
# most_specific draws its replacements from this many times the top-n.
_SPECIFIC_RESERVE = 5
_BATCH_LENGTH = 500_000  # characters or tokens


class LabelPredictor(LabelModel):
    """The base class of the models that tag text.

    A subclass supplies `_prepare_scoring` and `_score`, which are called on a snapshot.
    """

    _document_count: int  # training documents so far

    @property
    def _batch_size(self) -> int:
        return 32

    def _score(
        self, documents: Sequence[Document], rows: np.ndarray | None, topn: int | None
    ) -> list[Scored]:
        """Score a batch against `rows` (rising; None for all labels).

        The result has all the model's usual candidates, and at least the best `topn`; None asks
        for every row. Several threads call this at once, and a text's scores must not depend on
        its batch.
        """
        raise NotImplementedError

    def _prepare_scoring(self) -> None:
        """Refuse if the model cannot predict yet, and fill the caches that `_score` reads."""
        raise NotImplementedError

    def _trained_on(self, documents: Sequence[Document]) -> np.ndarray:
        """Mark the documents that the model recognises from its training, shape (documents,)."""
        return np.zeros(len(documents), bool)

    @reads
    def predict(
        self,
        documents: Iterable[Any],
        *,
        topn: TopN = "auto",
        threshold: float | None = None,
        within: Within = None,
        labels: Iterable[str] | None = None,
        most_specific: bool = False,
    ) -> list[Ranking]:
        """Suggest labels for a batch of documents.

        Parameters
        ----------
        documents : iterable of str, token list or Document
            The texts to tag.
        topn : int, "auto" or None
            The most labels per document. "auto" is 10, or with a `threshold` all that reach it.
            A Tagger then scores its usual candidates, on which its thresholds were measured.
            None scores every label of the vocabulary, which is slower.
        threshold : float, optional
            Leave out labels that score lower.
        within : str or list of str, optional
            Keep to these branches; see `Taxonomy.branch`.
        labels : list of str, optional
            Keep to these labels. Both filters apply before the top-n.
        most_specific : bool
            Never suggest a label together with one above it. The lower one wins if it passes
            `threshold`, or without one if it has half the other's score.

        Returns
        -------
        list of list of (str, float)
            For each document its labels' ids and scores, best first. The list is empty for a text
            in which the model knows no word.

        Examples
        --------
        >>> from gensim_labels import Label, Tagger, Taxonomy
        >>> tagger = Tagger(taxonomy=Taxonomy([Label("A", "Asthma"), Label("D", "Diet")]))
        >>> rankings = tagger.predict(["asthma in children", "a diet without salt"], topn=1)
        >>> [[id for id, score in ranking] for ranking in rankings]
        [['A'], ['D']]
        """
        if threshold is not None:
            threshold = checks.number("threshold", threshold, low=-np.inf)
        if isinstance(topn, str) and topn == "auto":
            to_score: int | None = DEFAULT_TOPN
            most = DEFAULT_TOPN if threshold is None else None
        else:
            to_score = most = None if topn is None else checks.integer("topn", topn)
        if to_score and most_specific:
            to_score *= _SPECIFIC_RESERVE
        scored = self._scored(documents, _candidate_rows(self.taxonomy, within, labels), to_score)
        return [
            _ranking(self.taxonomy.index, one, most, threshold, most_specific) for one in scored
        ]

    def predict_one(
        self,
        document: Any,
        *,
        topn: TopN = "auto",
        threshold: float | None = None,
        within: Within = None,
        labels: Iterable[str] | None = None,
        most_specific: bool = False,
    ) -> Ranking:
        """Suggest labels for one document.

        Parameters
        ----------
        document : str, token list or Document
            The text to tag.
        topn, threshold, within, labels, most_specific
            As in `predict`.

        Returns
        -------
        list of (str, float)
            The labels' ids and scores, best first.

        Examples
        --------
        >>> from gensim_labels import Label, Tagger, Taxonomy
        >>> tagger = Tagger(taxonomy=Taxonomy([Label("A", "Asthma"), Label("D", "Diet")]))
        >>> id, score = tagger.predict_one("asthma in children")[0]
        >>> id
        'A'
        """
        return self.predict(
            [as_document(document)],
            topn=topn,
            threshold=threshold,
            within=within,
            labels=labels,
            most_specific=most_specific,
        )[0]

    def _scored(
        self, documents: Iterable[Any], rows: np.ndarray | None, topn: int | None
    ) -> Iterator[Scored]:
        """Stream `_score` over any number of documents, on all workers."""
        batches = _batches(as_documents(documents), self._batch_size)
        total = len(documents) if isinstance(documents, Sequence) else None
        few = False
        if total is not None and total <= self._batch_size:
            listed = list(batches)
            batches, few = iter(listed), len(listed) <= 1
        workers = 1 if few else worker_count(self.workers)
        with single_threaded_blas():
            self._prepare_scoring()
            with progress_bar("tagging", total, False if few else self.progress) as bar:
                for batch in thread_map(lambda one: self._score(one, rows, topn), batches, workers):
                    yield from batch
                    bar.update(len(batch))


def _batches(documents: Iterator[Document], size: int) -> Iterator[list[Document]]:
    """Cut a stream into batches of `size`, or of fewer long texts, which the workers then share."""
    batch: list[Document] = []
    length = 0
    for document in documents:
        batch.append(document)
        length += len(document.text)
        if len(batch) == size or length >= _BATCH_LENGTH:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def scored_labels(
    model: LabelPredictor, documents: Iterable[Any], rows: np.ndarray | None, topn: int | None
) -> Iterator[Scored]:
    """Stream the scores behind `predict`. Pass a snapshot, so that the rows keep their meaning."""
    return model._scored(documents, rows, topn)


def trained_on(model: LabelPredictor, documents: Sequence[Document]) -> np.ndarray:
    """Mark the documents that a model recognises from its training, shape (documents,)."""
    return model._trained_on(documents)


def document_count(model: LabelPredictor) -> int:
    """Return the number of documents that a model has been trained on."""
    return model._document_count


def _candidate_rows(taxonomy: Taxonomy, within: Within, labels: Any) -> np.ndarray | None:
    """Return the rows that pass both filters, rising, or None if there is no filter."""
    if labels is None:
        return None if within is None else branch_rows(taxonomy, within)
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        labels = [labels]
    rows = np.unique(label_rows(taxonomy, labels))
    return rows[branch_mask(taxonomy, within)[rows]]


def _ranking(
    index: LabelIndex,
    scored: Scored,
    topn: int | None,
    threshold: float | None,
    most_specific: bool,
) -> Ranking:
    rows, scores = scored
    if threshold is not None:  # first, so that only the few that reach it are sorted
        reaches = scores.astype(float) >= threshold
        rows, scores = rows[reaches], scores[reaches]
    order = best_first(scores, None if most_specific else topn)
    if most_specific:
        strengths = scores[order] - scores.min(initial=0)
        if threshold is not None:  # past it, any label is credible enough to replace its ancestor
            strengths = np.ones(len(order))
        kept = _most_specific(index, rows[order].tolist(), strengths, topn or len(order))
        order = order[kept]
    return rankings.pairs(index.ids, rows, scores, order)


def _most_specific(
    index: LabelIndex, ranked: list[int], strengths: np.ndarray, topn: int
) -> list[int]:
    """Return the places in `ranked` of the best labels of which none is above another.

    A label displaces an ancestor only with at least half its strength, or a wild guess would push
    out a sure label.
    """
    kept: dict[int, int] = {}  # from row to place
    above_kept: set[int] = set()
    for place, row in enumerate(ranked):
        if place >= topn and len(kept) == topn:
            break
        ancestors = index.above(row)
        displaced = kept.keys() & ancestors
        strong_enough = all(2 * strengths[place] >= strengths[kept[x]] for x in displaced)
        if row not in above_kept and strong_enough:
            for ancestor in displaced:
                del kept[ancestor]
            kept[row] = place
            above_kept.update(ancestors)
    return list(kept.values())
