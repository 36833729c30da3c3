"""Learn from a hierarchy's own edges where a label belongs, and say why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gensim_labels._utils.perceptron import Rule
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._classifier import CrossFitted, FeatureRows, Features
from gensim_labels.audit._findings import counted, names_of
from gensim_labels.audit._grounds import MIN_TOGETHER, WHOLE_NAME, Grounds
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._options import AuditOptions
from gensim_labels.audit._parent_features import ParentFeatures, ParentPairs
from gensim_labels.audit._texts import LabelTexts
from gensim_labels.audit._usage import Usage
from gensim_labels.audit._vectors import (
    Matrix,
    scaled_rows,
)
from gensim_labels.audit._wordings import Wordings
from gensim_labels.taxonomy import Label, LabelIndex

TRAINING_LABELS = 8000
BLOCK = 500
MIN_DESCRIBED = 0.25  # the share of the labels

NO_EVIDENCE = "with no word or use in common with another label"

# The perceptron corrects this rule, which decides alone where there are few edges to learn from.
_WEIGHTS = {
    "nomination": 1.0,
    "words: parent": 3.0,
    "words: children": 2.5,
    "words: best child": -1.5,
    "spelling: parent": 1.0,
    "parent's synonym in name, behind the best": 0.4,
    "parent's synonym in opening, behind the best": 0.3,
    "name in parent's name": -1.5,
    "has children": 1.7,
    "leaf children": 0.25,
    "inner children": -0.5,
    "same noun": 0.6,
    "encoder: branch": 1.5,
    "together: parent": 1.0,
    "documents: branch": 1.0,
}
_RULE = Rule(_WEIGHTS, bias=-4.0)
_INCLUSION_WEIGHT = 1.5  # where the rule decides alone


class ExtraQueries(NamedTuple):
    """Further texts to place, each standing in for the label whose row `origins` gives."""

    labels: Sequence[Label] = ()
    origins: Sequence[int] = ()
    keeps_usage: Sequence[bool] = ()  # whether it has its origin's documents, or none


NO_EXTRAS = ExtraQueries()


class Placement:
    """Scores parents for queries, which are the taxonomy's labels and then the `extras`.

    `placed` (labels,) marks the labels that may be parents.
    """

    def __init__(
        self,
        index: LabelIndex,
        usage: Usage | None,
        options: AuditOptions,
        placed: np.ndarray,
        extras: ExtraQueries = NO_EXTRAS,
    ) -> None:
        self.index = index
        self.usage = usage
        self._options = options
        self.hierarchy = Hierarchy(index)
        self.origins = np.array([*range(len(index)), *extras.origins], np.int64)
        queries = [*index.labels, *extras.labels]
        self.texts = texts = LabelTexts(queries, len(index), options.language)
        self.wordings = Wordings(queries, len(index), options.language)
        self.grounds = Grounds(self.hierarchy, self.wordings, usage)
        views: dict[str, Matrix] = {"words": texts.word_vectors, "spelling": texts.spelling_vectors}
        if texts.opening_vectors.nnz:
            views["opening"] = texts.opening_vectors
        if options.encoder is not None:
            views["encoder"] = options.encode(texts.labels)
        counts = np.zeros(len(self.origins))
        if usage is not None:
            keeps_usage = np.array([True] * len(index) + list(extras.keeps_usage))
            counts = usage.counts[self.origins] * keeps_usage
            for name, matrix in usage.views().items():
                views[name] = scaled_rows(matrix[self.origins], keeps_usage)
        self.features = ParentFeatures(self.hierarchy, texts, views, counts, placed)

    def fit(self, queries: np.ndarray) -> None:
        """Learn from these queries, whose origins have parents."""

        def sample(block: np.ndarray) -> tuple[FeatureRows, np.ndarray, np.ndarray]:
            pairs, features = self.features.describe(block, self.origins[block])
            examples = _examples(pairs, features)
            # Most candidates are plainly wrong, and a few of those can stand for the rest.
            p_keep = np.where(pairs.is_parent, 1, np.clip(8 * expit(examples.rule), 0.12, 1))
            rng = self._options.rng("sample", block[:1].tolist())
            chosen = rng.random(len(p_keep)) < p_keep
            return examples.take(chosen), pairs.is_parent[chosen], 1 / p_keep[chosen]

        examples, is_parent, weights = self._options.in_blocks(
            sample, queries, BLOCK, "learning", "labels"
        )
        self._classifier = CrossFitted(examples, is_parent, weights, self._options)

    def score(
        self, queries: np.ndarray, asked: Ragged | None = None
    ) -> tuple[ParentPairs, Features, np.ndarray]:
        """Return the pairs, their features, and the logit that each is an edge."""
        pairs, features = self.features.describe(queries, self.origins[queries], asked)
        return pairs, features, self._classifier.logits(_examples(pairs, features))

    def suggest(self, queries: np.ndarray) -> tuple[ParentPairs, Features, np.ndarray]:
        """As `score`, with a logit of minus infinity for a parent that cannot be the broader."""
        pairs, features, logits = self.score(queries)
        if not self._classifier.has_learned:
            logits = logits + _INCLUSION_WEIGHT * self.grounds.inclusion(pairs)
            logits[~self.grounds.is_broader(pairs, features)] = -np.inf
        return pairs, features, logits

    def has_only_names(self, pairs: ParentPairs) -> np.ndarray:
        """Tell for each query whether its names are all that there is to compare."""
        # Where few labels have descriptions, they are notes on use, and alike for that reason.
        are_described = np.mean(self.texts.descriptions.lengths > 0) >= MIN_DESCRIBED
        if are_described or self._options.encoder is not None:
            return np.zeros(len(pairs.queries), bool)
        if self.usage is None:
            return np.ones(len(pairs.queries), bool)
        return self.usage.counts[pairs.origins] < MIN_TOGETHER

    def reasons(
        self, pairs: ParentPairs, features: Features, chosen: np.ndarray
    ) -> list[list[str]]:
        """Say what speaks for the parent of each chosen pair, the plainest evidence first."""
        query_of_pair = pairs.parents.row_indices()
        near = Sparse.from_scipy(sum(found.to_scipy() for found in pairs.neighbours))
        overlaps = features.get("together: parent")
        reasons = []
        for pair in chosen.tolist():
            query, parent = query_of_pair[pair], int(pairs.parents.values[pair])
            name = self.index.names[self.index.ids[parent]]
            by_text = self._by_text(pairs.queries[query], parent, name, features, pair)
            clauses = [by_text] if by_text else []
            alike = self._nearest_children(*near.row(query), parent)
            if len(alike):
                clauses.append(f"resembles {names_of(self.index, alike)}, under {name}")
            if self.usage is not None and overlaps is not None and overlaps[pair] > 0.1:
                label = pairs.origins[query]
                both, uses = self.usage.together[label, parent], int(self.usage.counts[label])
                clauses.append(f"used with {name} on {both:,.0f} of {counted(uses, 'document')}")
            reasons.append(clauses or [f"resembles {name} or the labels in its branch"])
        return reasons

    def _by_text(self, query: int, parent: int, name: str, features: Features, pair: int) -> str:
        """Say where the query's text names the parent, or else which words the two share."""
        wordings = self.wordings
        places = {"name": wordings.names[query][0].words}
        if features["parent's synonym in description"][pair] > WHOLE_NAME:
            places["description"] = wordings.descriptions[query]
        for place, words in places.items():
            mention = wordings.mention(words, parent)
            if mention is wordings.names[parent][0]:
                return f"its {place} mentions {name}"
            if mention is not None:
                return f"its {place} mentions '{mention.text}', another name of {name}"
        if parent in wordings.kinds_of(query):
            return f"its name is a compound of {name}"
        shared = wordings.shared_words(query, parent)
        return f"shares {shared} with {name}" if shared else ""

    def _nearest_children(self, labels: np.ndarray, weights: np.ndarray, parent: int) -> np.ndarray:
        """Return the two of a query's neighbours under `parent` that have the largest weights."""
        children = set(self.index.children[parent].tolist())
        ranked = labels[np.argsort(-weights, kind="stable")].tolist()
        return np.array([label for label in ranked if label in children][:2], int)


def training_labels(index: LabelIndex, options: AuditOptions) -> np.ndarray:
    """Choose the labels whose edges are learned from."""
    with_parents = np.flatnonzero(index.parents.lengths)
    return np.sort(options.rng("training").permutation(with_parents)[:TRAINING_LABELS])


def _examples(pairs: ParentPairs, features: Features) -> FeatureRows:
    return FeatureRows.of(features, _RULE.logits(features), pairs.spread(pairs.origins))
