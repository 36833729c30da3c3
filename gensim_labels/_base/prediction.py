"""What the models that tag text share: the top-n, its filters, and a changing taxonomy."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from gensim_labels._base.model import LabelModel
from gensim_labels._base.queries import Within, best_first
from gensim_labels._utils import checks
from gensim_labels._utils.threads import (
    in_threads,
    progress_bar,
    single_threaded_blas,
    worker_count,
)
from gensim_labels.corpus import Document, as_document, as_documents
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import (
    Label,
    Taxonomy,
    TaxonomyChanges,
    as_taxonomy,
    compare,
    row_mapping,
    with_history,
)

Ranking = list[tuple[str, float]]
# Label rows in rising order, and their scores. Both are empty for a text with no known word.
Scored = tuple[np.ndarray, np.ndarray]

# most_specific draws its replacements from this many times the top-n.
_SPECIFIC_RESERVE = 5


class LabelPredictor(LabelModel):
    """A subclass supplies `_score` and `_adopt_taxonomy`, and keeps `_label_counts`."""

    _batch_size: ClassVar[int] = 32
    _label_counts: np.ndarray  # training documents per label row

    def _score(
        self, documents: Sequence[Document], rows: np.ndarray | None, topn: int | None
    ) -> list[Scored]:
        """Score a batch against `rows` (rising; None for all labels).

        Only the best `topn` need be among the result; None asks for every row. Several threads
        call this at once, and a text's scores must not depend on its batch.
        """
        raise NotImplementedError

    def _prepare_scoring(self) -> None:
        """Refuse if the model cannot predict yet, and fill the caches that `_score` reads."""
        raise NotImplementedError

    def _adopt_taxonomy(self, taxonomy: Taxonomy, changes: TaxonomyChanges, to: np.ndarray) -> None:
        """Move to `taxonomy`, where old row `i` is `to[i]`, or -1 if retired.

        Merged labels share a new row. Compute first and assign last, `self.taxonomy` included, so
        that an error leaves the model whole.
        """
        raise NotImplementedError

    @property
    def label_counts(self) -> dict[str, int]:
        """The number of training documents of each label; 0 for a new one."""
        return dict(zip(self.taxonomy.index.ids, self._label_counts.tolist(), strict=True))

    def predict(
        self,
        documents: Iterable[Any],
        *,
        topn: int | None = 10,
        threshold: float | None = None,
        within: Within = None,
        labels: Iterable[str] | None = None,
        most_specific: bool = False,
    ) -> list[Ranking]:
        """Suggest labels for a batch of documents.

        Parameters
        ----------
        documents : iterable of str, token list or Document
        topn : int or None
            The most labels per document. None scores them all.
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
        For each document a list of (id, score), best first. It is empty for a text in which the
        model knows no word.
        """
        topn = None if topn is None else checks.integer("topn", topn)
        if threshold is not None:
            threshold = checks.number("threshold", threshold, low=-np.inf)
        wanted = topn * _SPECIFIC_RESERVE if topn and most_specific else topn
        scored = self._scored(documents, self._candidates(within, labels), wanted)
        return [self._ranking(*one, topn, threshold, most_specific) for one in scored]

    def predict_one(
        self,
        document: Any,
        *,
        topn: int | None = 10,
        threshold: float | None = None,
        within: Within = None,
        labels: Iterable[str] | None = None,
        most_specific: bool = False,
    ) -> Ranking:
        """Suggest labels for one str, token list or Document, as `predict` does."""
        return self.predict(
            [as_document(document)],
            topn=topn,
            threshold=threshold,
            within=within,
            labels=labels,
            most_specific=most_specific,
        )[0]

    def update_taxonomy(self, taxonomy: Taxonomy) -> TaxonomyChanges:
        """Move to another release of the vocabulary, without training.

        A label that keeps its id keeps what it learned. A new one is predicted from its text, a
        merged one passes its examples to its heir, and a retired one is never suggested again.

        Returns
        -------
        TaxonomyChanges with the ids that were added, renamed, reworded, moved, merged and retired
        """
        changes = self._move_to(as_taxonomy(taxonomy))
        self._open_vocabulary = False
        return changes

    def add_labels(self, labels: Iterable[Label]) -> TaxonomyChanges:
        """Add labels, which can be predicted at once from their text and place.

        Parents may be given by id or by name. A label with no usable text brings a warning.
        """
        return self._move_to(self.taxonomy.edit(add=labels))

    def _move_to(self, taxonomy: Taxonomy) -> TaxonomyChanges:
        if not len(taxonomy):
            raise InputError("The new taxonomy has no labels")
        changes = compare(self.taxonomy, taxonomy)
        taxonomy = with_history(self.taxonomy, taxonomy, changes)
        if changes:
            with single_threaded_blas():
                self._adopt_taxonomy(
                    taxonomy, changes, row_mapping(self.taxonomy, taxonomy, changes)
                )
        else:
            self.taxonomy = taxonomy
        return changes

    def _candidates(self, within: Within, labels: Iterable[str] | None) -> np.ndarray | None:
        if within is None and labels is None:
            return None
        rows = np.flatnonzero(self._allowed(within)).astype(np.int32)
        if labels is None:
            return rows
        listed = (
            [labels] if isinstance(labels, Label) or not isinstance(labels, Iterable) else labels
        )
        return np.intersect1d(rows, self._rows([listed] if isinstance(listed, str) else listed))

    def _scored(
        self, documents: Iterable[Any], rows: np.ndarray | None, topn: int | None
    ) -> Iterator[Scored]:
        """Stream `_score` over any number of documents, on all workers."""
        stream = as_documents(documents)
        total = len(documents) if isinstance(documents, Sequence) else None
        few = total is not None and total <= self._batch_size
        workers = 1 if few else worker_count(self.workers)
        batches = iter(lambda: list(islice(stream, self._batch_size)), [])
        with single_threaded_blas():
            self._prepare_scoring()
            with progress_bar("tagging", total, False if few else self.progress) as bar:
                for batch in in_threads(lambda one: self._score(one, rows, topn), batches, workers):
                    yield from batch
                    bar.update(len(batch))

    def _ranking(
        self,
        rows: np.ndarray,
        scores: np.ndarray,
        topn: int | None,
        threshold: float | None,
        most_specific: bool,
    ) -> Ranking:
        order = best_first(scores, None if most_specific else topn)
        if threshold is not None:
            order = order[scores[order].astype(float) >= threshold]
        if most_specific:
            # Past a threshold, every label is credible enough to stand in for its ancestor.
            lead = (
                scores[order] - scores.min(initial=0) if threshold is None else np.ones(len(order))
            )
            order = order[self._most_specific(rows[order].tolist(), lead, topn or len(order))]
        ids = self.taxonomy.index.ids
        pairs = zip(rows[order].tolist(), scores[order].tolist(), strict=True)
        return [(ids[row], score) for row, score in pairs]

    def _most_specific(self, ranked: list[int], lead: np.ndarray, topn: int) -> list[int]:
        """Give the places of the best labels of which none is above another.

        A label displaces an ancestor only with at least half its `lead`, or a wild guess would
        push out a sure label.
        """
        ancestors = self.taxonomy.index.ancestors
        kept: dict[int, int] = {}
        covered: set[int] = set()
        for place, row in enumerate(ranked):
            if place >= topn and len(kept) == topn:
                break
            above = ancestors[row].tolist()
            rivals = kept.keys() & above
            if row not in covered and all(2 * lead[place] >= lead[kept[x]] for x in rivals):
                for rival in rivals:
                    del kept[rival]
                kept[row] = place
                covered.update(above)
        return list(kept.values())
