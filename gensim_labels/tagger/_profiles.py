"""Two more places in the joint space for each label, which need no example of it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._matrices import Quantized, Sparse, owners
from gensim_labels.tagger._mentions import Mentions
from gensim_labels.tagger._neighbours import Neighbours
from gensim_labels.tagger._space import Space, Usage, sums
from gensim_labels.taxonomy import LabelIndex

LOOKALIKES = 20  # documents found by a label's names, beside those that spell one out


@dataclass
class Profiles:
    """`by_mention` is the centre of the documents that name the label, and `by_family` that of its
    trained relatives. The rest are logs of counts that hint at how common a label without
    examples will be."""

    by_mention: Quantized
    by_family: Quantized
    parent_counts: np.ndarray
    sibling_counts: np.ndarray
    descendant_counts: np.ndarray
    ancestors: np.ndarray
    children: np.ndarray

    @classmethod
    def build(
        cls,
        space: Space,
        lexicon: Lexicon,
        neighbours: Neighbours,
        mentions: Mentions,
        index: LabelIndex,
        usage: Usage,
    ) -> "Profiles":
        size = len(index)
        parents = index.parents.to_csr(size)
        logs = np.log1p(usage.counts).astype(np.float32)
        known = (~usage.added).astype(np.float32)
        siblings = (parents @ (logs @ parents) - index.parents.lengths * logs) / np.maximum(
            parents @ (known @ parents) - index.parents.lengths * known, 1
        )
        return cls(
            by_mention=_by_mention(lexicon, neighbours, mentions),
            by_family=_by_family(space, parents, logs),
            parent_counts=np.log1p(parents @ usage.counts).astype(np.float32),
            ancestors=np.log1p(index.ancestors.lengths).astype(np.float32),
            children=np.log1p(index.children.lengths).astype(np.float32),
            sibling_counts=siblings.astype(np.float32),
            descendant_counts=np.log1p(usage.counts @ index.ancestors.to_csr(size)).astype(
                np.float32
            ),
        )


def _by_mention(lexicon: Lexicon, neighbours: Neighbours, mentions: Mentions) -> Quantized:
    documents = neighbours.vectors.vectors()
    documents -= documents.sum(axis=0) / max(len(documents), 1)
    naming = mentions.votes.transposed()
    naming.weights /= np.diff(naming.offsets)[owners(naming.offsets)] + 1
    alike = lexicon.names.product_top(neighbours.by_term, LOOKALIKES)
    alike.weights /= np.bincount(owners(alike.offsets), alike.weights)[owners(alike.offsets)]
    return Quantized.of(sums(Sparse.of(naming.csr() + alike.csr()), documents)).unit


def _by_family(space: Space, parents: sp.csr_array, logs: np.ndarray) -> Quantized:
    vectors = space.labels.unit.vectors() * logs[:, None]
    below = sums(Sparse.of(parents.T), vectors)
    damping = 1 / np.sqrt(1 + logs @ parents)[:, None]
    up = Sparse.of(parents)
    # A label is among its parents' children, so its own vector is taken out again.
    beside = sums(up, vectors + below * damping) - (parents @ damping) * vectors
    return Quantized.of(beside + 2 * below * damping).unit
