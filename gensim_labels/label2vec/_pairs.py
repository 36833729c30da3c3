"""The weighted label pairs on which Label2Vec trains."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gensim_labels._base.resolving import LabelResolver, unknown_policy
from gensim_labels._utils import checks
from gensim_labels.corpus import as_documents, suited_to
from gensim_labels.taxonomy import Taxonomy, as_taxonomy


class LabelPairs:
    """The training pairs of a corpus, as an iterable of `(label, target, weight)`.

    They are the terms of Eq. 1 in "On Learning Vector Representations in Hierarchical Label
    Spaces".

    In a set Y, each label predicts each of its ancestors with the weight 1 / (|Y| · its
    ancestors), and each other label of the set with the weight 1 / (|Y| · (|Y| − 1)).
    `Label2Vec` takes these pairs in place of a corpus, with their weights as they are.

    Parameters
    ----------
    corpus : iterable of Document or of label lists
        Read again on each iteration.
    taxonomy : Taxonomy, optional
        Without it there are only co-occurrence pairs.
    hierarchy_weight : float
        Scales the ancestors' weights. The default is the paper's; 0 leaves those pairs out.
    unknown_labels : {"warn", "error"}
        Leave out labels that the taxonomy lacks, with a warning, or refuse them.

    Examples
    --------
    >>> list(LabelPairs([["tea", "cup"]]))
    [('tea', 'cup', 0.5), ('cup', 'tea', 0.5)]
    """

    def __init__(
        self,
        corpus: Iterable[Any],
        taxonomy: Taxonomy | None = None,
        *,
        hierarchy_weight: float = 1.0,
        unknown_labels: str = "warn",
    ) -> None:
        as_documents(corpus)  # refuse a path or a table now, not at the first pair
        self._taxonomy = None if taxonomy is None else as_taxonomy(taxonomy)
        self._corpus = suited_to(corpus, self._taxonomy)
        self._hierarchy_weight = checks.number("hierarchy_weight", hierarchy_weight)
        self._unknown_labels = unknown_policy(unknown_labels)

    def __iter__(self) -> Iterator[tuple[str, str, float]]:
        resolver = LabelResolver(self._taxonomy, self._unknown_labels)
        for position, document in enumerate(as_documents(self._corpus, "labels")):
            yield from self._pairs(resolver.resolve(document, position))
        resolver.warn()

    def _pairs(self, labels: Sequence[str]) -> Iterator[tuple[str, str, float]]:
        size = len(labels)
        for label in labels:
            ancestors = self._ancestors(label)
            for target in ancestors:
                yield label, target, self._hierarchy_weight / (size * len(ancestors))
            for target in labels:
                if target != label:
                    yield label, target, 1 / (size * (size - 1))

    def _ancestors(self, label: str) -> list[str]:
        if self._taxonomy is None or not self._hierarchy_weight:
            return []
        index = self._taxonomy.index
        return [index.ids[row] for row in index.ancestors[index.row[label]].tolist()]
