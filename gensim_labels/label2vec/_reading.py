"""Read only the label sets of a corpus, for counting."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gensim_labels._base.encoding import CorpusReport
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, Spool, offsets_of
from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document, as_document, as_documents
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy

BATCH = 4096


class SetReader:
    """Gives what `encode_corpus` would, but with each set in any order, and several times faster.

    Only a set with a label that has not been seen before is converted and checked in full.
    """

    def __init__(self, taxonomy: Taxonomy | None, unknown_labels: str) -> None:
        self._resolver = LabelResolver(taxonomy, unknown_labels)
        self._numbers: dict[str, int] = {}  # by id
        self._spellings: dict[str, int] = {}

    def read(
        self, corpus: Iterable[Any], progress: bool | None
    ) -> tuple[list[str], Ragged, CorpusReport]:
        """Give the sorted ids, and each set as positions among them."""
        as_documents(corpus)  # refuses a path or a table
        spool, lengths = Spool("i"), Spool("i")
        values: list[int] = []
        sizes: list[int] = []
        total = len(corpus) if isinstance(corpus, Sequence) else None
        with progress_bar("reading", total, progress) as bar:
            for position, item in enumerate(corpus):
                found = self._numbers_of(item, position)
                values += found
                sizes.append(len(found))
                if len(sizes) == BATCH:
                    spool.extend(values)
                    lengths.extend(sizes)
                    bar.update(BATCH)
                    values, sizes = [], []
        spool.extend(values)
        lengths.extend(sizes)
        self._resolver.warn()
        sets, ids = Ragged(offsets_of(lengths.finish()), spool.finish()), sorted(self._numbers)
        sets.renumber(np.argsort([self._numbers[id] for id in ids]))
        empty = int((sets.lengths == 0).sum())
        return ids, sets, CorpusReport(len(sets), empty, 0, dict(self._resolver.unknown))

    def _numbers_of(self, item: Any, position: int) -> set[int]:
        labels = item.labels if type(item) is Document else item
        if type(labels) in (list, tuple) and len(labels) <= MAX_LABELS_PER_DOCUMENT:
            try:
                return set(map(self._spellings.__getitem__, labels))
            except (KeyError, TypeError):
                pass
        try:
            document = as_document(item, "labels")
        except InputError as error:
            raise InputError(f"Item {position} of the corpus: {error}") from None
        ids = self._resolver.resolve(document, position)
        numbers = [self._numbers.setdefault(id, len(self._numbers)) for id in ids]
        if len(ids) == len(document.labels):  # none was unknown or said twice, so they line up
            self._spellings.update(zip(document.labels, numbers, strict=True))
        return set(numbers)
