"""Nominate labels for a batch of texts, and measure the evidence for each.

No measure depends on which label it is, so one ranker serves labels that it has never met. Nor
does one depend on which other labels were asked for, so a filter never changes a score.
"""

from dataclasses import replace

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels.tagger._examples import from_keys
from gensim_labels.tagger._knowledge import Knowledge
from gensim_labels.tagger._matrices import Quantized, Sparse, floats, owners
from gensim_labels.tagger._neighbours import row_maxima, voting
from gensim_labels.tagger._space import SHARPNESS
from gensim_labels.tagger._vocabulary import Texts
from gensim_labels.taxonomy import LabelIndex

# How many labels each source nominates. Every label whose name is in the text is nominated too.
BY_SPACE = 100
BY_SPACE_ADDED = 25
BY_VOTES = 40
BY_NAME = 20
MEANING_SHARPNESS = 15.0
WORDING_SHARPNESS = 10.0

# The features by which a label without examples differs from one with a few.
AS_NEW = {
    "log_count": np.log(0.5),
    "unused": 1,
    "added": 1,
    "linear": 0,
    "linear_intercept": 0,
    "has_linear": 0,
}

Features = dict[str, np.ndarray]


def _log(values: np.ndarray, floor: float) -> np.ndarray:
    return np.log(values + np.float32(floor))


class Evidence:
    """The searches for one batch. After `choose`, `at` lists each text's candidates, and `usual`
    marks those that the sources nominated by themselves."""

    def __init__(self, knowledge: Knowledge, index: LabelIndex, texts: Texts) -> None:
        self.knowledge, self.index, self.texts = knowledge, index, texts
        self.bags = texts.weighed(knowledge.vocabulary.idf)
        self.queries = Quantized.queries(knowledge.space.terms.unit_sums(self.bags))
        self.leaders = self.queries.top(knowledge.space.labels.unit, BY_SPACE, knowledge.usage.bias)
        self.by_meaning = knowledge.neighbours.by_meaning(self.queries)
        self.by_wording = knowledge.neighbours.by_wording(self.bags)
        self.meaning_votes = voting(self.by_meaning, MEANING_SHARPNESS)
        self.wording_votes = voting(self.by_wording, WORDING_SHARPNESS)
        self.matches = knowledge.lexicon.phrases.find(texts)

    def nearest_among(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Give the keys of each text's best `count` labels among `rows`, by the joint space."""
        if count >= len(rows):
            return (np.arange(len(self.texts))[:, None] * len(self.index) + rows).ravel()
        space, usage = self.knowledge.space, self.knowledge.usage
        # Half the bias: the full one would crowd out rare labels that the ranker might prefer.
        found = self.queries.top(space.labels.unit.take(rows), count, usage.bias[rows] / 2)
        return self._keys(replace(found, columns=rows[found.columns]))

    def choose(self, extra: np.ndarray | None = None) -> None:
        """Settle the candidates: the usual ones, and `extra` keys."""
        usual = self._nominated()
        keys = usual if extra is None else np.concatenate([usual, extra])
        self.at = from_keys(keys, len(self.texts), len(self.index))
        self.text = owners(self.at.offsets)
        self.label = self.at.values.astype(np.int64)
        self.keys = self.text * len(self.index) + self.label
        self.usual = np.full(len(self.keys), extra is None)
        if extra is not None:
            self.usual[self.keys.searchsorted(usual)] = True

    def features(self) -> Features:
        return {
            **self.joint(),
            **self.votes(),
            **self.linear(),
            **self.mentions(),
            **self.wording(),
            **self.hierarchy(),
            **self.frequency(),
        }

    def joint(self) -> Features:
        knowledge = self.knowledge
        cosines = self.queries.dots_at(knowledge.space.labels.unit, self.at)
        leaders = np.sort(self.leaders.weights.reshape(len(self.texts), -1), axis=1)[:, ::-1]
        scores = cosines + knowledge.usage.bias[self.label]
        unbiased = self.leaders.weights - knowledge.usage.bias[self.leaders.columns]
        best = row_maxima(replace(self.leaders, weights=unbiased))

        def behind(place: int) -> np.ndarray:
            return SHARPNESS * (scores - leaders[:, min(place, leaders.shape[1] - 1)][self.text])

        return {
            "cosine": cosines,
            "cosine_behind_best": cosines - best[self.text],
            "behind_1st": behind(0),
            "behind_3rd": behind(2),
            "behind_10th": behind(9),
            "behind_50th": behind(49),
        }

    def votes(self) -> Features:
        labels = self.knowledge.neighbours.votes
        features = {}
        for name, near, votes in (
            ("meaning", self.by_meaning, self.meaning_votes),
            ("wording", self.by_wording, self.wording_votes),
        ):
            shares = votes.product_at(labels, self.at)
            features[f"{name}_votes"] = shares
            features[f"{name}_log_votes"] = _log(shares, 0.01)
            features[f"{name}_nearest_with_label"] = near.product_at(labels, self.at, largest=True)
            features[f"{name}_nearest"] = row_maxima(near)[self.text]
        return features

    def linear(self) -> Features:
        linear = self.knowledge.linear
        return {
            "linear": linear.scores_at(self.bags, self.at),
            "linear_intercept": linear.intercepts[self.label],
            "has_linear": linear.fitted[self.label],
        }

    def mentions(self) -> Features:
        """Measure the exact matches, and how well such matches did in training."""
        phrases, record, found = (
            self.knowledge.lexicon.phrases,
            self.knowledge.mentions,
            self.matches,
        )
        places = self.keys.searchsorted(self._match_keys)
        titled = found.start < self.texts.title_lengths[found.text]
        alone = found.inside == 0

        def count(marked: np.ndarray) -> np.ndarray:
            return np.log1p(np.bincount(places, marked, len(self.keys)).astype(np.float32))

        def most(values: np.ndarray) -> np.ndarray:
            best = floats(len(self.keys))
            np.maximum.at(best, places, values.astype(np.float32))
            return best

        named_nearby = self.meaning_votes.product_at(record.votes, self.at)
        return {
            "matches": count(np.ones(len(places))),
            "matches_alone": count(alone),
            "match_in_title": most(titled * (1 + alone)),
            "match_of_name": most(phrases.preferred[found.phrase]),
            "match_exact": most(found.exact),
            "match_capitals": most(phrases.capitals[found.phrase]),
            "match_early": most(1 - found.start / self.texts.words.lengths[found.text]),
            "match_length": most(np.minimum(phrases.lengths[found.phrase], 4)),
            "match_rarity": most(np.log1p(phrases.rarity[found.phrase])),
            "match_trust": most(record.phrase_trust[found.phrase]),
            "match_novelty": most(1 / np.log2(2 + record.phrase_uses[found.phrase])),
            "named_in_training": _log(record.label_uses[self.label], 1),
            "mention_cosine": self.queries.dots_at(self.knowledge.profiles.by_mention, self.at),
            "named_nearby": _log(named_nearby, 0.02),
            "label_trust": _log(record.label_trust[self.label], 0.01),
            "label_recall": record.label_recall[self.label],
        }

    def wording(self) -> Features:
        """Measure looser overlaps with the label's names and description."""
        lexicon = self.knowledge.lexicon
        name, any_name, in_title, close = lexicon.coverage_at(self.texts, self.at)
        cosines = self.bags.dots_at(lexicon.names, self.at)
        return {
            "name_covered": name,
            "any_name_covered": any_name,
            "covered_in_title": in_title,
            "covered_closely": close,
            "name_cosine": cosines,
            "name_cosine_share": cosines / (row_maxima(self._by_name)[self.text] + 0.05),
            "description_cosine": self.bags.dots_at(lexicon.descriptions, self.at),
            "description_length": _log(self._lengths(lexicon.descriptions.offsets), 1),
            "name_length": _log(self._lengths(lexicon.names.offsets), 1),
        }

    def hierarchy(self) -> Features:
        index, profiles = self.index, self.knowledge.profiles
        parent, children, siblings = _log(self._voted.relatives_at(index.parents, self.at), 0.02)
        return {
            "parent_votes": parent,
            "children_votes": children,
            "sibling_votes": siblings,
            "children": profiles.children[self.label],
            "ancestors": profiles.ancestors[self.label],
            "family_cosine": self.queries.dots_at(profiles.by_family, self.at),
            "parent_counts": profiles.parent_counts[self.label],
            "sibling_counts": profiles.sibling_counts[self.label],
            "descendant_counts": profiles.descendant_counts[self.label],
            "family_trust": self.knowledge.mentions.family_trust[self.label],
        }

    def frequency(self) -> Features:
        usage = self.knowledge.usage
        words = self.texts.words.lengths.astype(np.float32)
        return {
            "log_count": usage.log_counts[self.label],
            "unused": usage.counts[self.label] == 0,
            "added": usage.added[self.label] & ~self.young,
            "text_length": _log(words, 1)[self.text],
        }

    @cached_property
    def young(self) -> np.ndarray:
        """Mark the candidates that were added after training and have their first examples."""
        usage = self.knowledge.usage
        return usage.added[self.label] & (usage.counts[self.label] > 0)

    def _nominated(self) -> np.ndarray:
        rows, vectors, bias = self.knowledge.added_labels
        added = self.queries.top(vectors, BY_SPACE_ADDED, bias)
        added = replace(added, columns=rows[added.columns])
        voted = self.wording_votes.product_top(self.knowledge.neighbours.votes, BY_VOTES)
        sources = self.leaders, added, self._voted, voted, self._by_name
        return np.concatenate([self._match_keys, *map(self._keys, sources)])

    @cached_property
    def _voted(self) -> Sparse:
        return self.meaning_votes.product_top(self.knowledge.neighbours.votes, BY_VOTES)

    @cached_property
    def _by_name(self) -> Sparse:
        return self.bags.product_top(self.knowledge.lexicon.labels_by_term, BY_NAME)

    @cached_property
    def _match_keys(self) -> np.ndarray:
        labels = self.knowledge.lexicon.phrases.labels[self.matches.phrase]
        return self.matches.text * len(self.index) + labels

    def _keys(self, found: Sparse) -> np.ndarray:
        return owners(found.offsets) * len(self.index) + found.columns

    def _lengths(self, offsets: np.ndarray) -> np.ndarray:
        return (offsets[self.label + 1] - offsets[self.label]).astype(np.float32)
