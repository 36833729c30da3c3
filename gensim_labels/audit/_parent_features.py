"""Describe how well a label would sit under a parent, as if it were not in the hierarchy yet.

A query is a row of the texts. Its *origin* is its own row in the taxonomy. The origin and all below
it are left out of every neighbour list, count and centroid, so a label that is already placed looks
just like a new one, and the hierarchy's own edges can serve as training examples.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._spaces import (
    Matrix,
    SparseSpace,
    entries_at,
    one_each,
    row_maxima,
    scaled_rows,
    space_of,
)
from gensim_labels.audit._texts import LabelTexts
from gensim_labels.taxonomy import LabelIndex

NEIGHBOURS = 40
CANDIDATES = 50
VOTE_POWER = 3  # of a neighbour's cosine, so that the nearest few decide


class Hierarchy:
    """A taxonomy's edges as sparse matrices (labels, labels), from each label upwards.

    `lineage` holds a label and its ancestors, and `branches` a label and its descendants.
    """

    def __init__(self, index: LabelIndex) -> None:
        self.index, size = index, len(index)
        self.identity = sp.eye_array(size, dtype=np.float32, format="csr")
        self.parents = Sparse.ones(index.parents, size)
        self.lineage_matrix = index.ancestors.to_csr(size) + self.identity
        self.lineage = Sparse.from_scipy(self.lineage_matrix)
        self.branches = self.lineage.transpose()
        self._lineage_keys = np.sort(self.lineage.keys(size))

    def __len__(self) -> int:
        return len(self.index)

    def is_within(self, labels: np.ndarray, tops: np.ndarray) -> np.ndarray:
        """Tell for each pair whether the label is the top itself or lies below it."""
        keys = labels.astype(np.int64) * len(self) + tops
        places = np.searchsorted(self._lineage_keys, keys)
        return self._lineage_keys.take(places, mode="clip") == keys


@dataclass
class Pairs:
    """A block of queries, each with some parents to judge."""

    queries: np.ndarray  # (queries,) rows of the texts
    origins: np.ndarray  # (queries,) rows of the taxonomy
    neighbours: list[Sparse]  # of each view: (queries, labels)
    parents: Ragged
    is_nominated: np.ndarray  # (pairs,) found by the search, and not merely asked for
    is_parent: np.ndarray  # (pairs,) the origin is now directly under it
    is_ancestor: np.ndarray  # (pairs,) the origin is now anywhere under it

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat `values` (queries,) for each pair."""
        return np.repeat(values, self.parents.lengths)

    def behind_best(self, values: np.ndarray) -> np.ndarray:
        """Subtract from `values` (pairs,) the largest among the query's nominated parents."""
        return values - self.spread(row_maxima(self.parents, values * self.is_nominated))


class Centroids:
    """The summed vectors of a group of labels under each label: its children, or its branch."""

    def __init__(self, vectors: Matrix, members: Sparse, *, nested: bool) -> None:
        self.sums = space_of(members.to_scipy() @ vectors)
        # What an origin adds to a sum: its own vector, or in a branch its whole branch.
        self._parts = self.sums if nested else space_of(vectors)
        overlaps = self._parts.dots(self.sums.vectors, members)
        self._overlaps = members.with_weights(overlaps).transpose()

    def cosines(self, vectors: Matrix, pairs: Pairs, has_origin: np.ndarray) -> np.ndarray:
        """Give each pair's cosine, without the origin's part where `has_origin` (pairs,) says."""
        dots = self.sums.dots(vectors, pairs.parents)
        own_dots = self._parts.dots(vectors, one_each(pairs.origins))
        dots -= has_origin * pairs.spread(own_dots)
        overlaps = entries_at(self._overlaps.take(pairs.origins), pairs.parents)
        own_squares = pairs.spread(self._parts.lengths[pairs.origins] ** 2)
        squares = self.sums.lengths[pairs.parents.values] ** 2
        squares += has_origin * (own_squares - 2 * overlaps)
        return dots / np.sqrt(np.maximum(squares, 0.25))


class View:
    """One notion of likeness between labels, such as their words or their use."""

    def __init__(self, vectors: Matrix, placed: np.ndarray, hierarchy: Hierarchy) -> None:
        self.vectors, self._hierarchy = vectors, hierarchy
        labels = scaled_rows(vectors[: len(placed)], placed)
        self.labels = space_of(labels)
        self._families = Centroids(labels, hierarchy.parents.transpose(), nested=False)
        self._branches = Centroids(labels, hierarchy.branches, nested=True)

    def neighbours(self, queries: np.ndarray, origins: np.ndarray) -> Sparse:
        near = self.labels.nearest(self.vectors[queries], NEIGHBOURS)
        return near.where(~self._hierarchy.is_within(near.columns, origins[near.row_indices()]))

    def features(self, pairs: Pairs, near: Sparse) -> Iterator[tuple[str, np.ndarray]]:
        vectors, hierarchy, at = self.vectors[pairs.queries], self._hierarchy, pairs.parents
        votes = votes_of(near)
        likeness = {
            "parent": self.labels.dots(vectors, at),
            "children": self._families.cosines(vectors, pairs, pairs.is_parent),
            "branch": self._branches.cosines(vectors, pairs, pairs.is_ancestor),
            "best child": near.product_at(hierarchy.parents, at, largest=True),
        }
        for name, values in likeness.items():
            yield name, values
            yield f"{name}, behind the best", pairs.behind_best(values)
        in_branch = Sparse.from_scipy(votes.to_scipy() @ hierarchy.lineage_matrix)
        yield "children's votes", np.sqrt(votes.product_at(hierarchy.parents, at))
        yield "branch's votes", np.sqrt(entries_at(in_branch, at))
        yield "region's votes", np.sqrt(best_above(in_branch, at, hierarchy))
        yield "grandparent", best_above(near, at, hierarchy)


def votes_of(near: Sparse) -> Sparse:
    return near.with_weights(near.weights**VOTE_POWER + 1e-12).row_shares()


def best_above(values: Sparse, at: Ragged, hierarchy: Hierarchy) -> np.ndarray:
    """From each query's `values` by label, give the largest among the parents of each of `at`."""
    above = hierarchy.parents.take(at.values)
    by_query = Ragged(above.offsets[at.offsets], above.values)
    return row_maxima(above, entries_at(values, by_query))


class ParentFeatures:
    """Nominates parents for queries, and describes each pair.

    `views` and `counts`, the number of documents, have a row for each query. `placed` (labels,)
    marks the labels that may be parents or neighbours: all but the new ones.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        texts: LabelTexts,
        views: dict[str, Matrix],
        counts: np.ndarray,
        placed: np.ndarray,
    ) -> None:
        self.hierarchy, self.texts, self._placed = hierarchy, texts, placed
        self._uses = np.log1p(counts)
        self.views = {name: View(vectors, placed, hierarchy) for name, vectors in views.items()}
        self._names = SparseSpace(texts.name_shares.to_scipy()[: len(hierarchy)])
        self._name_idf = texts.in_name @ texts.idf
        index, up = hierarchy.index, hierarchy.parents.to_scipy()
        self._children = index.children.lengths
        self._inner_children = up.T @ (self._children > 0)
        self._branch_sizes = hierarchy.branches.lengths
        self._in_name = Sparse.from_scipy(texts.in_name)
        self._in_description = Sparse.from_scipy(texts.in_description)
        self._heads = Sparse.ones(one_each(texts.heads), texts.width).where(texts.heads >= 0)
        self._children_heads = Sparse.from_scipy(up.T @ self._heads.to_scipy()[: len(index)])
        # A neighbour votes for itself, its parents and its grandparents.
        self._to_candidates = 0.7 * hierarchy.identity + up + 0.3 * (up @ up)

    def describe(
        self, queries: np.ndarray, origins: np.ndarray, asked: Ragged | None = None
    ) -> tuple[Pairs, Features]:
        """Judge the nominated parents of each query, and those that `asked` lists for it."""
        near = {name: view.neighbours(queries, origins) for name, view in self.views.items()}
        nominated = self._nominate(queries, origins, list(near.values()))
        pairs = self._pairs(queries, origins, list(near.values()), nominated, asked)
        features = {"nomination": np.log(entries_at(nominated, pairs.parents) + 0.01)}
        for name, view in self.views.items():
            features |= {f"{name}: {x}": values for x, values in view.features(pairs, near[name])}
        features |= dict(self._mentions(pairs)) | dict(self._shape(pairs))
        # What is left of a subtracted origin is rounding error, which would give its parent away.
        return pairs, {name: np.round(x.astype(np.float32), 3) for name, x in features.items()}

    def _nominate(self, queries: np.ndarray, origins: np.ndarray, near: list[Sparse]) -> Sparse:
        """Neighbours vote for themselves and the labels above them, as do names in the text."""
        texts, size = self.texts, len(self.hierarchy)
        votes = sum(votes_of(found).to_scipy() for found in near) @ self._to_candidates
        for stems in (texts.in_name, texts.early_in_description):
            named = self._names.nearest(stems[queries], 8)
            votes += named.with_weights(0.3 * named.weights**3).to_scipy()
        found = Sparse.from_scipy(votes)
        is_below = self.hierarchy.is_within(found.columns, origins[found.row_indices()])
        found = found.where(self._placed[found.columns] & ~is_below & (found.weights > 0))
        return found.product_top(Sparse.from_scipy(self.hierarchy.identity), min(CANDIDATES, size))

    def _pairs(
        self,
        queries: np.ndarray,
        origins: np.ndarray,
        near: list[Sparse],
        nominated: Ragged,
        asked: Ragged | None,
    ) -> Pairs:
        hierarchy, size = self.hierarchy, len(self.hierarchy)
        found = nominated.keys(size)
        wanted = found if asked is None else np.concatenate([found, asked.keys(size)])
        parents = Ragged.from_keys(wanted, len(queries), size)
        return Pairs(
            queries,
            origins,
            near,
            parents,
            is_nominated=np.isin(parents.keys(size), found),
            is_parent=entries_at(hierarchy.parents.take(origins), parents) > 0,
            is_ancestor=entries_at(hierarchy.lineage.take(origins), parents) > 0,
        )

    def _mentions(self, pairs: Pairs) -> Iterator[tuple[str, np.ndarray]]:
        """Measure how much of one label's name the other's text has, by IDF."""
        texts, at = self.texts, pairs.parents
        variants = texts.variants_of.take(at.values)
        by_query = Ragged(variants.offsets[at.offsets], variants.values)
        places = {
            "name": texts.in_name,
            "synonyms": texts.in_synonyms,
            "description": texts.in_description,
            "opening": texts.early_in_description,
        }
        for place, stems in places.items():
            shares = Sparse.from_scipy(stems[pairs.queries]).dots_at(texts.variant_shares, by_query)
            best = row_maxima(variants, shares)
            yield f"parent's name in {place}", shares[variants.offsets[:-1]]
            yield f"parent's synonym in {place}", best**4
            weight = best**4 * np.sqrt(self._name_idf[at.values])
            yield f"parent's synonym in {place}, behind the best", pairs.behind_best(weight)
        own_name = texts.name_shares.take(pairs.queries)
        yield "name in parent's name", own_name.dots_at(self._in_name, at)
        yield "name in parent's description", own_name.dots_at(self._in_description, at)
        heads = pairs.spread(texts.heads[pairs.queries])
        yield "same noun", (heads >= 0) & (heads == texts.heads[at.values])
        with_head = self._heads.take(pairs.queries).dots_at(self._children_heads, at)
        origin_has_head = (heads >= 0) & (heads == pairs.spread(texts.heads[pairs.origins]))
        with_head -= pairs.is_parent & origin_has_head
        other_children = self._children[at.values] - pairs.is_parent
        yield "children with the noun", with_head / (other_children + 1)
        opening = Sparse.from_scipy(texts.early_in_description[pairs.queries])
        yield "parent's noun in opening", opening.dots_at(self._heads, at)

    def _shape(self, pairs: Pairs) -> Iterator[tuple[str, np.ndarray]]:
        parents, origins = pairs.parents.values, pairs.spread(pairs.origins)
        children = self._children[parents] - pairs.is_parent
        inner = self._inner_children[parents] - pairs.is_parent * (self._children[origins] > 0)
        branch = self._branch_sizes[parents] - pairs.is_ancestor * self._branch_sizes[origins]
        yield "has children", children > 0
        yield "leaf children", np.log1p(children - inner)
        yield "inner children", np.log1p(inner)
        yield "branch size", np.log(branch)
        yield "depth", np.log(self.hierarchy.lineage.lengths[parents])
        yield "own branch size", np.log(self._branch_sizes[origins])
        yield "uses", pairs.spread(self._uses[pairs.queries])
        yield "parent's uses", self._uses[parents]
        yield "parent's name length", np.log1p(self.texts.names.lengths[parents])
