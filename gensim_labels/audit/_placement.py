"""Learn from a hierarchy's own edges where a label belongs, and say why."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._classifier import CrossFitted, Examples, Features, Rule
from gensim_labels.audit._findings import names_of
from gensim_labels.audit._parent_features import Hierarchy, Pairs, ParentFeatures
from gensim_labels.audit._settings import Settings
from gensim_labels.audit._spaces import Matrix, scaled_rows
from gensim_labels.audit._texts import LabelTexts
from gensim_labels.audit._usage import Usage
from gensim_labels.taxonomy import Label, LabelIndex

TRAINING_LABELS = 8000
BLOCK = 500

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


class Placement:
    """Scores parents for queries.

    The taxonomy's labels are the first queries. Each of `variants` is one more: another text for
    the label whose row `variant_origins` gives. `has_usage` (variants,) marks those that keep that
    label's use. `placed` (labels,) marks the labels that may be parents.
    """

    def __init__(
        self,
        index: LabelIndex,
        usage: Usage | None,
        settings: Settings,
        placed: np.ndarray,
        variants: Sequence[Label] = (),
        variant_origins: Sequence[int] = (),
        has_usage: Sequence[bool] = (),
    ) -> None:
        self.index, self.usage, self._settings = index, usage, settings
        self.hierarchy = Hierarchy(index)
        self.origins = np.array([*range(len(index)), *variant_origins], np.int64)
        self.texts = LabelTexts([*index.labels, *variants], len(index), settings.language)
        views: dict[str, Matrix] = {"words": self.texts.words, "spelling": self.texts.spelling}
        if self.texts.openings.nnz:
            views["opening"] = self.texts.openings
        if settings.encoder is not None:
            views["encoder"] = settings.encode(self.texts.labels)
        counts = np.zeros(len(self.origins))
        if usage is not None:
            is_used = np.array([True] * len(index) + list(has_usage))
            counts = usage.counts[self.origins] * is_used
            views |= {x: scaled_rows(v[self.origins], is_used) for x, v in usage.views().items()}
        self.features = ParentFeatures(self.hierarchy, self.texts, views, counts, placed)

    def fit(self, queries: np.ndarray) -> None:
        """Learn from these queries, whose origins have parents."""

        def sample(block: np.ndarray) -> tuple[Examples, np.ndarray, np.ndarray]:
            pairs, features = self.features.describe(block, self.origins[block])
            examples = _examples(pairs, features)
            # Most candidates are plainly wrong, and a few of those can stand for the rest.
            p_keep = np.where(pairs.is_parent, 1, np.clip(8 * expit(examples.rule), 0.12, 1))
            rng = self._settings.rng("sample", block[:1].tolist())
            chosen = rng.random(len(p_keep)) < p_keep
            return examples.take(chosen), pairs.is_parent[chosen], 1 / p_keep[chosen]

        examples, right, weights = self._settings.in_blocks(
            sample, queries, BLOCK, "learning", "labels"
        )
        self._classifier = CrossFitted(examples, right, weights, self._settings)

    def score(
        self, queries: np.ndarray, asked: Ragged | None = None
    ) -> tuple[Pairs, Features, np.ndarray]:
        """Give the pairs, their features, and the logit that each is an edge."""
        pairs, features = self.features.describe(queries, self.origins[queries], asked)
        return pairs, features, self._classifier.logits(_examples(pairs, features))

    def reasons(self, pairs: Pairs, features: Features, chosen: np.ndarray) -> list[list[str]]:
        """Say what speaks for the parent of each chosen pair, the plainest evidence first."""
        asking = pairs.parents.row_indices()
        near = Sparse.from_scipy(sum(found.to_scipy() for found in pairs.neighbours))
        overlaps = features.get("together: parent")
        reasons = []
        for pair in chosen.tolist():
            query, parent = asking[pair], int(pairs.parents.values[pair])
            name = self.index.names[self.index.ids[parent]]
            clauses = [
                f"its {place} mentions {name}"
                for place in ("name", "description")
                if features[f"parent's synonym in {place}"][pair] > 0.95
            ][:1]
            if not clauses and (words := self.texts.shared_words(pairs.queries[query], parent)):
                clauses.append(f"shares {words} with {name}")
            if len(alike := self._nearest_children(*near.row(query), parent)):
                clauses.append(f"resembles {names_of(self.index, alike)}, under {name}")
            if self.usage is not None and overlaps is not None and overlaps[pair] > 0.1:
                both = self.usage.together[pairs.origins[query], parent]
                clauses.append(f"used with {name} on {both:,.0f} of its documents")
            reasons.append(clauses or [f"its nearest labels are in the branch of {name}"])
        return reasons

    def _nearest_children(self, labels: np.ndarray, weights: np.ndarray, parent: int) -> np.ndarray:
        children = set(self.index.children[parent].tolist())
        ranked = labels[np.argsort(-weights, kind="stable")].tolist()
        return np.array([label for label in ranked if label in children][:2], int)


def training_labels(index: LabelIndex, settings: Settings) -> np.ndarray:
    """Choose the labels whose edges are learned from."""
    with_parents = np.flatnonzero(index.parents.lengths)
    return np.sort(settings.rng("training").permutation(with_parents)[:TRAINING_LABELS])


def _examples(pairs: Pairs, features: Features) -> Examples:
    return Examples.of(features, _RULE.logits(features), pairs.spread(pairs.origins))
