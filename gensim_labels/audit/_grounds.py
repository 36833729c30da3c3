"""Decide whether there are grounds to propose a parent, beyond a likeness of the two labels.

Likeness has no direction, and between bare names it is often chance: Entropy production is like
Particle production, and coffee like toffee.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.numbering import numbering
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._parent_features import ParentPairs
from gensim_labels.audit._rows import one_each
from gensim_labels.audit._usage import Usage
from gensim_labels.audit._wordings import Wordings

MIN_MAJORITY = 2  # labels with a word in a branch, for each one elsewhere
MIN_INCLUSION = 0.5  # the share of a label's documents that have its parent too
MIN_TOGETHER = 3  # documents with both
WHOLE_NAME = 0.95  # the share of a name's IDF from which all of its stems are there


class Grounds:
    """Each method takes a block of pairs, and returns a value for each pair."""

    def __init__(self, hierarchy: Hierarchy, wordings: Wordings, usage: Usage | None) -> None:
        self._hierarchy, self._wordings, self._usage = hierarchy, wordings, usage

    def is_broader(self, pairs: ParentPairs, features: Features) -> np.ndarray:
        """Tell whether the parent can be the broader of the two, where no edges teach that.

        The label's text must name it, or the label's documents must mostly have it too. Likeness
        is enough only for a parent that has children already, or by an encoder.
        """
        parents, origins = pairs.parents.values, pairs.spread(pairs.origins)
        is_named = _is_listed(pairs, [self._wordings.named_in(x) for x in pairs.queries.tolist()])
        is_narrower = self._is_narrower(origins, parents)
        is_commoner = features["parent's uses"] > features["uses"]
        is_rarer = features["parent's uses"] < features["uses"]
        is_included = is_commoner & (self.inclusion(pairs) >= MIN_INCLUSION)

        likenesses = [
            values > 0
            for name, values in features.items()
            if name.endswith((": parent", ": best child")) and not name.startswith("spelling")
        ]
        is_alike = np.any(likenesses, axis=0) & (features["has children"] > 0)
        is_near = features.get("encoder: parent", 0) > 0
        by_meaning = (is_near | self._is_in_description(pairs, features)) & ~is_rarer
        return is_named | (~is_narrower & (is_included | is_alike | by_meaning))

    def inclusion(self, pairs: ParentPairs) -> np.ndarray:
        """Return the share of the label's documents that have the parent too, if enough have."""
        parents, origins = pairs.parents.values, pairs.spread(pairs.origins)
        if self._usage is None:
            return np.zeros(len(parents))
        together = _entries(self._usage.together, origins, parents)
        return (together >= MIN_TOGETHER) * together / np.maximum(self._usage.counts[origins], 1)

    def name_belongs(self, pairs: ParentPairs) -> np.ndarray:
        """Tell whether the name alone puts the label under the parent.

        It does if it is the parent's name with a modifier, unless that name is one word whose
        other uses mostly lie elsewhere, and so may have another sense. It does too if the parent
        has the other species of its genus.
        """
        is_kind = _is_listed(pairs, [self._wordings.kinds_of(x) for x in pairs.queries.tolist()])
        by_noun, by_genus = self._nouns.count(pairs), self._genera.count(pairs)
        is_plain = (self._name_lengths[pairs.parents.values] > 1) | by_noun.are_mostly_inside
        return (is_kind & is_plain) | ((by_genus.children > 0) & by_genus.are_mostly_inside)

    @cached_property
    def _nouns(self) -> "_WordPlaces":
        return _WordPlaces(self._hierarchy, self._wordings.noun)

    @cached_property
    def _genera(self) -> "_WordPlaces":
        return _WordPlaces(self._hierarchy, self._wordings.genus)

    @cached_property
    def _name_lengths(self) -> np.ndarray:
        return np.array([len(names[0].words) for names in self._wordings.names])

    def _is_narrower(self, labels: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Tell whether the parent's name has the label's in it, as "raw meat" has "meat"."""
        wordings = self._wordings
        pairs = zip(labels.tolist(), parents.tolist(), strict=True)
        named = {parent: wordings.named_in(parent) for parent in set(parents.tolist())}
        return np.array([label in named[parent] for label, parent in pairs], bool)

    def _is_in_description(self, pairs: ParentPairs, features: Features) -> np.ndarray:
        wordings, queries = self._wordings, pairs.spread(pairs.queries)
        found = features["parent's synonym in description"] > WHOLE_NAME
        for pair in np.flatnonzero(found).tolist():
            description = wordings.descriptions[queries[pair]]
            found[pair] = wordings.mention(description, pairs.parents.values[pair]) is not None
        return found


class _Namesakes(NamedTuple):
    """For each pair, the numbers of other labels that have the same word as its label."""

    children: np.ndarray  # of the parent
    inside: np.ndarray  # anywhere below the parent
    outside: np.ndarray

    @property
    def are_mostly_inside(self) -> np.ndarray:
        return self.inside > MIN_MAJORITY * self.outside


class _WordPlaces:
    """Where in the hierarchy the labels lie that share a word. `word_of` gives "" for none."""

    def __init__(self, hierarchy: Hierarchy, word_of: Callable[[int], str]) -> None:
        numbers = numbering()
        self.words = np.array([numbers[word_of(label)] for label in range(len(hierarchy))])
        self._no_word = numbers[""]
        has_word = one_each(self.words).to_csr(len(numbers))
        self._in_branch = sp.csr_array(hierarchy.branches.to_scipy() @ has_word)
        self._in_children = sp.csr_array(hierarchy.parents.to_scipy().T @ has_word)
        self._in_branch.sum_duplicates()  # sorts the rows, for a binary search
        self._in_children.sum_duplicates()

    def count(self, pairs: ParentPairs) -> _Namesakes:
        """Neither the parent counts, nor the label and those below it."""
        parents, origins = pairs.parents.values, pairs.spread(pairs.origins)
        word = self.words[origins]
        own = _entries(self._in_branch, origins, word)
        in_branch = _entries(self._in_branch, parents, word) - pairs.is_ancestor * own
        has_word = word != self._no_word
        return _Namesakes(
            children=has_word * (_entries(self._in_children, parents, word) - pairs.is_parent),
            inside=has_word * (in_branch - (self.words[parents] == word)),
            outside=np.bincount(self.words)[word] - own - in_branch,
        )


def _is_listed(pairs: ParentPairs, wanted: list[set[int]]) -> np.ndarray:
    """Tell for each pair whether its query's set has the parent."""
    rows = zip(wanted, pairs.parents.tolist(), strict=True)
    return np.array([parent in own for own, parents in rows for parent in parents], bool)


def _entries(matrix: sp.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.empty(0)
