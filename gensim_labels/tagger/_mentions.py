"""How far the mention of a label's name can be trusted, judged by the kept training documents."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.threads import thread_map
from gensim_labels.tagger._examples import Examples, from_keys
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._matrices import Sparse, owners
from gensim_labels.tagger._space import Usage
from gensim_labels.tagger._vocabulary import Vocabulary, in_blocks
from gensim_labels.taxonomy import LabelIndex

PRIOR_MENTIONS = 2  # the weight of the family's record beside a label's own


@dataclass
class Mentions:
    """`by_document` lists the labels that each document names. The rest have a value per phrase
    or per label: how many documents have it, and the share in which the label was then right."""

    by_document: Ragged
    phrase_uses: np.ndarray
    phrase_trust: np.ndarray
    label_uses: np.ndarray
    label_trust: np.ndarray
    family_trust: np.ndarray
    label_recall: np.ndarray

    @cached_property
    def votes(self) -> Sparse:
        return Sparse.ones(self.by_document, len(self.label_uses))

    @classmethod
    def build(
        cls,
        examples: Examples,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        index: LabelIndex,
        usage: Usage,
        workers: int,
    ) -> "Mentions":
        size, phrases = len(index), lexicon.phrases

        def find(rows: np.ndarray) -> Sparse:
            found = phrases.find(examples.texts(vocabulary, rows))
            keys = found.text * len(phrases) + found.phrase
            return Sparse.ones(from_keys(keys, len(rows), len(phrases)), len(phrases))

        found = Sparse.stacked(thread_map(find, in_blocks(len(examples)), workers), len(phrases))
        keys = owners(found.offsets) * size + phrases.labels[found.columns]
        named = from_keys(keys, len(examples), size)
        gold = Sparse.ones(examples.labels, size)
        phrase_uses, phrase_right = _record(
            gold, Ragged(found.offsets, phrases.labels[found.columns]), found.columns, len(phrases)
        )
        uses, right = _record(gold, named, named.values, size)
        # Nobody could have given the documents a label that was added later.
        judged, right = uses * ~usage.added, right * ~usage.added
        phrase_right = phrase_right * ~usage.added[phrases.labels]
        family = _family_trust(judged, right, index)
        trust = (right + PRIOR_MENTIONS * family) / (judged + PRIOR_MENTIONS)
        phrase_judged = phrase_uses * ~usage.added[phrases.labels]
        phrase_trust = (phrase_right + trust[phrases.labels]) / (phrase_judged + 1)
        recall = (right + 1) / (examples.labels.counts(size) * ~usage.added + 2)
        columns = phrase_uses, phrase_trust, uses, trust, family, recall
        return cls(named, *(column.astype(np.float32) for column in columns))


def _record(
    gold: Sparse, labels: Ragged, owner: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Count, for each owner of these suggestions, how many there are and how many were right."""
    each_own_row = Sparse.ones(Ragged(np.arange(len(gold) + 1), np.arange(len(gold))), len(gold))
    right = each_own_row.product_at(gold, labels)
    return np.bincount(owner, minlength=size), np.bincount(owner, right, size)


def _family_trust(uses: np.ndarray, right: np.ndarray, index: LabelIndex) -> np.ndarray:
    """Guess a label's trust from the other labels under its ancestors, the nearest most.

    The name of a drug is seldom a passing remark; the name of a method often is.
    """
    weight = uses / (uses + 3)
    earned = weight * right / np.maximum(uses, 1)
    overall = (earned.sum() + 0.3) / (weight.sum() + 1)
    above = index.ancestors.to_csr(len(index))
    below_weight, below_earned = weight @ above, earned @ above
    closeness = 1 / (below_weight + 2) ** 1.5
    own = above @ closeness
    others_earned = above @ (closeness * below_earned) - own * earned
    others_weight = above @ (closeness * below_weight) - own * weight
    return (others_earned + 0.1 * overall) / (others_weight + 0.1)
