"""Everything from which Tagger draws evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels.tagger._examples import Examples, fingerprints
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._linear import Linear
from gensim_labels.tagger._matrices import Quantized
from gensim_labels.tagger._mentions import Mentions
from gensim_labels.tagger._neighbours import Neighbours
from gensim_labels.tagger._profiles import Profiles
from gensim_labels.tagger._space import Space, Usage
from gensim_labels.tagger._vocabulary import Texts, Vocabulary
from gensim_labels.taxonomy import LabelIndex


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
    profiles: Profiles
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
        *,
        beside: Callable[[], object] = lambda: None,
        earlier: tuple[Linear, np.ndarray] | None = None,
    ) -> "Knowledge":
        """Index the kept examples. `earlier` has classifiers to keep, and the labels to refit.
        `beside` is other work for one of the threads."""
        size = len(index)
        bags = examples.bags(vocabulary, workers)
        vectors = space.embed_all(bags, workers)
        linear, due = earlier or (Linear.empty(len(vocabulary.terms), size), np.arange(size))
        by_label = examples.labels.transposed(size)

        @cache
        def indexes() -> tuple[Neighbours, Mentions, Profiles]:
            neighbours = Neighbours.build(bags, vectors, examples.labels, size)
            mentions = Mentions.build(examples, vocabulary, lexicon, index, usage, workers=1)
            profiles = Profiles.build(space, lexicon, neighbours, mentions, index, usage)
            return neighbours, mentions, profiles

        others = beside, indexes
        linear = linear.refitted(due, bags, by_label, vectors, space.labels, workers, others)
        return cls(vocabulary, lexicon, usage, space, examples, *indexes(), linear)

    @cached_property
    def _settled(self) -> dict[int, int]:
        rows = np.flatnonzero(self.examples.settled)
        hashes = fingerprints(self.examples.words.take(rows), in_order=True)
        return dict(zip(hashes.tolist(), rows.tolist(), strict=True))

    def corrections(self, texts: Texts) -> dict[int, np.ndarray]:
        """Give the labels of those texts that the trained model has been told about."""
        hashes = fingerprints(texts.words, in_order=True).tolist() if self._settled else []
        rows = ((text, self._settled.get(key)) for text, key in enumerate(hashes))
        return {text: self.examples.labels[row] for text, row in rows if row is not None}

    @cached_property
    def added_labels(self) -> tuple[np.ndarray, Quantized, np.ndarray]:
        """What nominates the labels that came after training: their rows, a blend of their three
        vectors, and a guess at their bias."""
        rows, profiles = np.flatnonzero(self.usage.added), self.profiles
        blend = self.space.labels.unit.take(rows).vectors()
        blend += 0.4 * profiles.by_mention.take(rows).vectors()
        blend += 0.3 * profiles.by_family.take(rows).vectors()
        bias = (
            0.02 * (self.mentions.label_uses[rows] > 0) + 0.015 * profiles.descendant_counts[rows]
        )
        return rows, Quantized.of(blend), bias.astype(np.float32)
