"""Everything from which Tagger draws evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_labels.tagger._examples import Examples
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._linear import Linear
from gensim_labels.tagger._matrices import Quantized
from gensim_labels.tagger._mentions import Mentions
from gensim_labels.tagger._neighbours import Neighbours
from gensim_labels.tagger._space import Space, Usage
from gensim_labels.tagger._vocabulary import Vocabulary
from gensim_labels.taxonomy._index import LabelIndex


@dataclass
class Knowledge:
    """Never changed in place: training and updates make a new one, so no cache goes stale."""

    vocabulary: Vocabulary
    lexicon: Lexicon
    usage: Usage
    space: Space
    examples: Examples
    neighbours: Neighbours
    mentions: Mentions
    linear: Linear

    @classmethod
    def build(
        cls,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        index: LabelIndex,
        usage: Usage,
        space: Space,
        examples: Examples,
        workers: int,
        earlier: tuple[Linear, np.ndarray] | None = None,
    ) -> "Knowledge":
        """Index the kept examples. `earlier` has classifiers to keep, and the labels to refit."""
        size = len(index)
        bags = examples.bags(vocabulary, workers)
        vectors = space.embed_all(bags, workers)
        linear, due = earlier or (Linear.empty(len(vocabulary.terms), size), np.arange(size))
        by_label = examples.labels.transposed(size)
        return cls(
            vocabulary,
            lexicon,
            usage,
            space,
            examples,
            Neighbours.build(bags, vectors, examples.labels, size),
            Mentions.build(examples, vocabulary, lexicon, index, usage, workers),
            linear.refitted(due, bags, by_label, vectors, space.labels, workers),
        )

    @cached_property
    def added_labels(self) -> tuple[np.ndarray, Quantized]:
        """The rows and vectors of the labels that came after training."""
        rows = np.flatnonzero(self.usage.added)
        return rows, self.space.labels.unit.take(rows)
