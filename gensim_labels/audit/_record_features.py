"""Describe how well a label fits a record: by its text, and by the record's other labels.

Every count leaves out the record and its copies, so an assigned label, a decoy and a suggestion are
described alike.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import scipy.sparse as sp
from scipy.special import logit

from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._held_out import LEAST_SCORE, HeldOut
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._rows import (
    entries_at,
    entry_numbers,
    one_each,
    ranks_in_rows,
    row_maxima,
    row_sums,
)
from gensim_labels.audit._usage import without_diagonal
from gensim_labels.audit._vectors import (
    DenseVectors,
    SparseVectors,
)

CANDIDATES = 25  # by the text, and as many by the other labels where there is no text
CONTEXT = 40  # a record's rarest labels; the cost grows with their square
COMPANIONS = 50
SHRINKAGE = 3  # records, added to a label's count so that one coincidence is no rule

NamedFeatures = Iterator[tuple[str, np.ndarray]]


@dataclass
class Versions:
    """Records, each with its own label set or a damaged one, and the labels to judge on it."""

    records: np.ndarray
    label_sets: Ragged
    asked: Ragged

    def take(self, rows: np.ndarray) -> "Versions":
        return Versions(self.records[rows], self.label_sets.take(rows), self.asked.take(rows))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat `values` (versions,) for each asked label."""
        return np.repeat(values, self.asked.lengths)


@dataclass
class Cooccurrences:
    """Each asked label beside each other label of its version, with counts from other records."""

    others: Ragged  # a row for each asked label
    labels: np.ndarray  # (entries,) the asked label
    uses: np.ndarray  # (entries,) of the asked label
    other_uses: np.ndarray  # (entries,)
    together: np.ndarray  # (entries,)

    def span(self, asked: int) -> slice:
        """Return the entries of one asked label."""
        return slice(self.others.offsets[asked], self.others.offsets[asked + 1])


class RecordFeatures:
    """Nominates missing labels, and describes how well a label fits a version of a record.

    `groups` (records,) has the first of each record's copies, which alone is counted.
    """

    def __init__(
        self,
        label_sets: Ragged,
        terms: Sparse,
        groups: np.ndarray,
        held_out: HeldOut,
        hierarchy: Hierarchy,
    ) -> None:
        self.hierarchy = hierarchy
        self.held_out = held_out
        self._groups = groups
        self._size = len(hierarchy)
        is_first = groups == np.arange(len(groups))
        counted = label_sets.where(is_first[label_sets.row_indices()])
        self._counted = Sparse.ones(counted, self._size)
        self.total = max(int((counted.lengths > 0).sum()) - 1, 1)
        self.counts = counted.counts(self._size)
        marks = counted.to_csr(self._size)

        # Co-occurrence.
        together = Sparse.from_scipy(without_diagonal(sp.csr_array(marks.T) @ marks))
        order = np.argsort(together.keys(self._size))
        # The last entry answers for pairs that never occur.
        self._pair_keys = np.append(together.keys(self._size)[order], self._size**2)
        self._pair_counts = np.append(together.weights[order].astype(float), 0)
        shares = together.weights / (self.counts[together.row_indices()] + SHRINKAGE)
        self._companions = together.with_weights(shares).largest(COMPANIONS)

        # What the Taggers usually give each label, where it is assigned and overall.
        scores = entries_at(held_out.scores, counted)
        has_text = held_out.scores.lengths[counted.row_indices()] > 0
        self._logits = self._counted.with_weights(_logits(scores)).where(has_text)
        self._logit_sums = np.bincount(self._logits.columns, self._logits.weights, self._size)
        self._logit_counts = self._logits.counts(self._size)
        first_scores = held_out.scores.where(is_first[held_out.scores.row_indices()])
        self._expected = np.bincount(first_scores.columns, first_scores.weights, self._size)

        # The labels' summed documents, and their vectors in each fold.
        self._terms = terms
        self._centroids = SparseVectors(sp.csr_array(marks.T) @ terms.to_scipy())
        self._fold_vectors = [DenseVectors(vectors) for vectors in held_out.vectors]

        self._roots = _root_numbers(hierarchy)
        by_root = Sparse.from_scipy(marks @ one_each(self._roots).to_csr(self._size))
        # For each root, how many records have 0, 1, 2… of its labels.
        amounts = np.minimum(by_root.weights, CONTEXT + 1).astype(int)
        self._amounts = np.zeros((self._roots.max() + 1, CONTEXT + 2), np.float32)
        np.add.at(self._amounts, (by_root.columns, amounts), 1)
        self._amounts[:, 0] = self.total + 1 - self._amounts.sum(axis=1)

    def nominate(self, records: np.ndarray, label_sets: Ragged) -> Ragged:
        """Return the labels that each of these label sets may lack."""
        by_text = self.held_out.scores.take(records)
        has_text = by_text.lengths > 0
        textless = Sparse.ones(label_sets, self._size).where(~has_text[label_sets.row_indices()])
        by_company = textless.product_top(self._companions, min(2 * CANDIDATES, self._size))
        # A hidden label must not be found through the very record from which it was hidden.
        own = self._is_counted(records, textless) / (self.counts[textless.columns] + SHRINKAGE)
        own_share = np.repeat(row_sums(textless, own), by_company.lengths)
        shares = by_company.weights - own_share * self._is_counted(records, by_company)
        by_company = by_company.with_weights(shares).where(shares > 1e-6)
        keys = []
        for found in (by_text, by_company):
            found = self._without(found, label_sets)
            is_best = ranks_in_rows(found, found.weights) < CANDIDATES
            keys.append(found.keys(self._size)[is_best])
        return Ragged.from_keys(np.concatenate(keys), len(records), self._size)

    def describe(self, versions: Versions) -> Features:
        company = self.company(versions)
        return dict(
            chain(
                self._by_text(versions),
                self._by_company(company),
                self._by_relatives(versions, company),
                self._by_centroid(versions),
                self._by_vectors(versions),
            )
        )

    def uses(self, records: np.ndarray, at: Ragged) -> np.ndarray:
        """Count the other records that have each label of `at`, which has a row per record."""
        return self.counts[at.values] - self._is_counted(records, at)

    def typical_logits(self, records: np.ndarray, at: Ragged) -> tuple[np.ndarray, np.ndarray]:
        """Return each label's mean logit on the other records that have it, and their number."""
        own = self._logits.take(self._groups[records])
        number = self._logit_counts[at.values] - entries_at(Sparse.ones(own, self._size), at)
        sums = self._logit_sums[at.values] - entries_at(own, at)
        return sums / np.maximum(number, 1), number

    def company(self, versions: Versions) -> Cooccurrences:
        """Count how often each asked label occurs with each other label of its version."""
        sets, asked = versions.label_sets, versions.asked
        rarity_ranks = ranks_in_rows(sets, -self.counts[sets.values])
        sets = sets.where(rarity_ranks < CONTEXT)
        places = entry_numbers(sets).take(asked.row_indices())  # a row for each asked label
        is_itself = sets.values[places.values] == asked.values[places.row_indices()]
        places = places.where(~is_itself)
        pair = places.row_indices()
        others = sets.values[places.values]
        labels = asked.values[pair]
        is_own = self._is_counted(versions.records, asked)[pair]
        is_own_other = self._is_counted(versions.records, sets)[places.values]
        keys = labels.astype(np.int64) * self._size + others
        found = np.searchsorted(self._pair_keys, keys)
        together = self._pair_counts[found] * (self._pair_keys[found] == keys)
        return Cooccurrences(
            Ragged(places.offsets, others),
            labels,
            uses=self.counts[labels] - is_own,
            other_uses=self.counts[others] - is_own_other,
            together=together - is_own * is_own_other,
        )

    def sibling_scores(self, versions: Versions) -> Sparse:
        """Return the scores of each asked label's siblings that the version lacks."""
        scores = self._without(self.held_out.scores.take(versions.records), versions.label_sets)
        scores = scores.where(scores.weights > 0.02).take(versions.asked.row_indices())
        labels = versions.asked.values[scores.row_indices()]
        is_sibling = self.hierarchy.are_siblings(labels, scores.columns)
        return scores.where(is_sibling & (labels != scores.columns))

    def _is_counted(self, records: np.ndarray, at: Ragged) -> np.ndarray:
        """Return 1 for each label of `at` whose counts include this record or a copy, else 0."""
        return entries_at(self._counted.take(self._groups[records]), at)

    def _without(self, scores: Sparse, label_sets: Ragged) -> Sparse:
        """Drop from each row of `scores` the labels that its label set has."""
        is_assigned = entries_at(Sparse.ones(label_sets, self._size), scores) > 0
        return scores.where(~is_assigned)

    def _by_text(self, versions: Versions) -> NamedFeatures:
        """Yield the held-out Tagger's score of the label, and compare it with other scores."""
        records, asked = versions.records, versions.asked
        scores = self.held_out.scores.take(records)
        has_text = versions.spread(scores.lengths > 0)
        own = entries_at(scores, asked)
        logits = _logits(own)
        uses = self.uses(records, asked)
        typical, number = self.typical_logits(records, asked)
        prior = np.log((uses + 0.5) / self.total)
        counted_scores = self.held_out.scores.take(self._groups[records])
        expected = self._expected[asked.values] - entries_at(counted_scores, asked)

        sets = versions.label_sets
        set_scores = entries_at(scores, sets)
        set_priors = np.log((self.uses(records, sets) + 0.5) / self.total)
        is_in_set = entries_at(Sparse.ones(sets, self._size), asked)
        others = versions.spread(sets.lengths) - is_in_set
        set_lifts = versions.spread(row_sums(sets, _logits(set_scores) - set_priors))
        set_total = versions.spread(row_sums(sets, set_scores)) - is_in_set * own
        total = versions.spread(row_sums(scores, scores.weights * (scores.weights > 0.03)))
        by_text = {
            "logit": logits,
            "score": own,
            "is nominated": own > 0,
            "lift": logits - prior,
            "against its usual logit": (logits - typical) * number / (number + 2),
            "given as often as expected": np.log((uses + 1) / (expected.clip(0) + 1)),
            "behind the best": logits - versions.spread(_logits(scores.row_maxima())),
            "others' lift": (set_lifts - is_in_set * (logits - prior)) / np.maximum(others, 1),
            "others' score": set_total / np.maximum(others, 1),
            "expected labels": np.log(total + 0.1),
            "score left over": np.log((total - set_total - own).clip(0) + 0.1),
            "best sibling": np.sqrt(self.sibling_scores(versions).row_maxima()),
        }
        yield from ((name, values * has_text) for name, values in by_text.items())
        yield "has text", has_text
        yield "prior", prior
        yield "other labels", np.log1p(others)

    def _by_company(self, company: Cooccurrences) -> NamedFeatures:
        """Yield the lifts, log(observed / expected), of the label with the record's others."""
        rows = company.others
        number = np.maximum(rows.lengths, 1)
        expected = (company.uses + 0.5) * company.other_uses / self.total
        lifts = np.log((company.together + 0.3) / (expected + 0.3))
        mild_lifts = np.log((company.together + 2) / (expected + 2))
        rarity = np.log((self.total + 1) / (company.other_uses + 1))
        yield "mean lift", row_sums(rows, lifts) / number
        yield "summed lift", row_sums(rows, mild_lifts) / np.sqrt(number)
        yield "lift by rarity", row_sums(rows, lifts * rarity) / (row_sums(rows, rarity) + 1)
        yield "highest lift", row_maxima(rows, lifts)
        yield "lowest lift", -row_maxima(rows, -lifts)
        yield "never together", row_sums(rows, company.together == 0) / number
        given_other = company.together / (company.other_uses + 2)
        yield "best predictor", np.log(row_maxima(rows, given_other) + 0.002)
        yield "mean predictor", np.log(row_sums(rows, given_other) / number + 0.001)
        yield "best predicted", np.sqrt(row_maxima(rows, company.together / (company.uses + 2)))
        yield "rarest other", row_maxima(rows, rarity)
        yield "others' rarity", row_sums(rows, rarity) / number

    def _by_relatives(self, versions: Versions, company: Cooccurrences) -> NamedFeatures:
        """Yield how the label is related in the hierarchy to the record's other labels."""
        rows, within = company.others, self.hierarchy.is_within
        yield "has an ancestor", row_maxima(rows, within(company.labels, rows.values))
        yield "has a descendant", row_maxima(rows, within(rows.values, company.labels))
        yield (
            "has a sibling",
            row_maxima(rows, self.hierarchy.are_siblings(company.labels, rows.values)),
        )
        # Many catalogues give a record one place, or up to five topics.
        roots = self._roots[versions.asked.values]
        has_same_root = self._roots[company.labels] == self._roots[rows.values]
        under_root = row_sums(rows, has_same_root).astype(int)
        yield "others under its root", np.log1p(under_root)
        with_it = self._amounts[roots, under_root + 1]
        without = self._amounts[roots, under_root]
        yield "room under its root", np.log((with_it + 10) / (without + 10))

    def _by_centroid(self, versions: Versions) -> NamedFeatures:
        """Compare the text with the label's records, a third of which its Tagger did not see."""
        records, asked, sums = versions.records, versions.asked, self._centroids
        own = self._terms.take(records)
        counted = self._terms.take(self._groups[records])  # the copy that is in the sums
        is_own = self._is_counted(records, asked)
        overlap = versions.spread(own.dots_at(self._terms, one_each(self._groups[records])))
        dots = sums.dots(own.to_scipy(), asked) - is_own * overlap
        squares = sums.lengths[asked.values] ** 2
        own_squares = versions.spread(counted.lengths > 0)  # a text has length 1, or no terms
        squares += is_own * (own_squares - 2 * sums.dots(counted.to_scipy(), asked))
        yield "like its records", np.sqrt(dots.clip(0) / np.sqrt(np.maximum(squares, 1)))
        mean_dots = dots.clip(0) / np.maximum(self.uses(records, asked), 1)
        yield "mean likeness", np.log(mean_dots + 0.001)

    def _by_vectors(self, versions: Versions) -> NamedFeatures:
        """Compare the label with the sum of the other labels, and with that of the suggestions."""
        asked, scores = versions.asked, self.held_out.scores.take(versions.records)
        rarity = np.log((self.total + 2) / (self.counts + 1)).astype(np.float32)
        sets = Sparse.ones(versions.label_sets, self._size)
        sets = sets.with_weights(rarity[sets.columns])
        suggestions = scores.with_weights(scores.weights * rarity[scores.columns])
        own = entries_at(sets, asked)
        by_others, by_suggestions = np.zeros((2, len(asked.values)), np.float32)
        for fold, vectors in enumerate(self._fold_vectors):
            in_fold = self.held_out.folds[versions.records] == fold
            rows = np.flatnonzero(in_fold)
            mine = versions.spread(in_fold)
            at = asked.take(rows)
            topics = unit_rows(suggestions.take(rows).to_scipy() @ vectors.matrix)
            by_suggestions[mine] = vectors.dots(topics, at)
            sums = sets.take(rows).to_scipy() @ vectors.matrix
            dots = vectors.dots(sums, at)
            part = own[mine] * vectors.lengths[at.values]  # the label's own, taken out of the sum
            squares = np.repeat((sums**2).sum(axis=1), at.lengths) - 2 * part * dots + part**2
            by_others[mine] = (dots - part) / np.sqrt(np.maximum(squares, 0.01))
        yield "like the others", by_others
        yield "like the suggestions", by_suggestions


def _root_numbers(hierarchy: Hierarchy) -> np.ndarray:
    """Return the number of a root above each label. Labels outside any tree share one."""
    index, lineage = hierarchy.index, hierarchy.lineage
    is_root = (index.parents.lengths == 0) & (index.children.lengths > 0)
    roots = row_maxima(lineage, (lineage.columns + 1) * is_root[lineage.columns])
    return np.unique(roots, return_inverse=True)[1]


def _logits(scores: np.ndarray) -> np.ndarray:
    return logit(np.maximum(scores, LEAST_SCORE))
