"""Tell a `TaggedDocument`'s id from its labels, which Doc2Vec's users put in one list of tags."""

from array import array
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import RaggedBuilder
from gensim_labels.corpus import Document

# Without a taxonomy, a tag on one document may be a rare label. It is an id only where at least
# this share of the documents have such a tag.
_MIN_SHARE_WITH_ID = 0.9


class UnknownTags:
    """The tags that the taxonomy lacks. One that no other document has is that document's id.

    That shows only at the end of the corpus, so they wait here while it is read.
    """

    def __init__(self, resolver: LabelResolver) -> None:
        self._resolver = resolver
        self._numbers = numbering()
        self._rows = RaggedBuilder()  # the tags' numbers, for each tagged document
        self._positions = array("q")

    def set_aside(self, document: Document, position: int) -> Document:
        """Keep the document's unknown tags, and return it with the others."""
        rows = self._resolver.taxonomy.index.row
        unknown = [tag for tag in document.labels if self._resolver.id_of(tag) not in rows]
        self._rows.append(map(self._numbers.__getitem__, unknown))
        self._positions.append(position)
        known = tuple(tag for tag in document.labels if tag not in unknown)
        return replace(document, labels=known)

    def ids_and_labels(self) -> tuple[dict[int, str], Iterator[tuple[int, list[str]]]]:
        """Return the documents' ids by position, and each position's remaining tags."""
        rows, tags = self._rows.finish(), list(self._numbers)
        is_unique = rows.counts(len(tags)) == 1
        candidates = rows.where(is_unique[rows.values])
        with_id = np.flatnonzero(candidates.lengths)
        if self._resolver.open_vocabulary and len(with_id) < _MIN_SHARE_WITH_ID * len(rows):
            with_id = with_id[:0]
        # A document may have a rare label too. Its id stands at the same end as the others' ids.
        first_are_unique = is_unique[rows.values[rows.offsets[with_id]]].sum()
        last_are_unique = is_unique[rows.values[rows.offsets[with_id + 1] - 1]].sum()
        end = 0 if first_are_unique >= last_are_unique else -1
        ids = {self._positions[row]: tags[candidates[row][end]] for row in with_id.tolist()}

        def labels() -> Iterator[tuple[int, list[str]]]:
            for row, position in enumerate(self._positions):
                own = (tags[number] for number in rows[row].tolist())
                yield position, [tag for tag in own if tag != ids.get(position)]

        return ids, labels()
