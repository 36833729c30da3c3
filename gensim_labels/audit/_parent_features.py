"""Describe how well a label would sit under a parent, as if it were not in the hierarchy yet.

A query is a row of the texts. Its *origin* is its own row in the taxonomy. The origin and all below
it are left out of every neighbour list, count and centroid, so a label that is already placed looks
just like a new one, and the hierarchy's own edges can serve as training examples.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._rows import (
    entries_at,
    one_each,
    row_maxima,
)
from gensim_labels.audit._texts import LabelTexts
from gensim_labels.audit._vectors import (
    Matrix,
    SparseVectors,
    as_vectors,
    scaled_rows,
)

NEIGHBOURS = 40
CANDIDATES = 50
VOTE_POWER = 3  # of a neighbour's cosine, so that the nearest few decide


@dataclass
class ParentPairs:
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
        self.sums = as_vectors(members.to_scipy() @ vectors)
        # What an origin adds to a sum: its own vector, or in a branch its whole branch.
        self._parts = self.sums if nested else as_vectors(vectors)
        overlaps = self._parts.dots(self.sums.matrix, members)
        self._overlaps = members.with_weights(overlaps).transpose()

    def cosines(self, vectors: Matrix, pairs: ParentPairs, has_origin: np.ndarray) -> np.ndarray:
        """Return each pair's cosine, without the origin's part where `has_origin` (pairs,) says."""
        # For a sum s, the origin's part p and a query q: q·(s − p) / √(s·s − 2 s·p + p·p).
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
        self.labels = as_vectors(labels)
        self._families = Centroids(labels, hierarchy.parents.transpose(), nested=False)
        self._branches = Centroids(labels, hierarchy.branches, nested=True)

    def neighbours(self, queries: np.ndarray, origins: np.ndarray) -> Sparse:
        """Return each query's nearest labels, without its origin and all below that."""
        near = self.labels.nearest(self.vectors[queries], NEIGHBOURS)
        return near.where(~self._hierarchy.is_within(near.columns, origins[near.row_indices()]))

    def features(self, pairs: ParentPairs, near: Sparse) -> Iterator[tuple[str, np.ndarray]]:
        """Yield how near each query is to the parent, to its children and to its branch."""
        vectors = self.vectors[pairs.queries]
        hierarchy, at = self._hierarchy, pairs.parents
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
    """Turn each query's cosines into votes that sum to 1."""
    return near.with_weights(near.weights**VOTE_POWER + 1e-12).row_shares()


def best_above(values: Sparse, at: Ragged, hierarchy: Hierarchy) -> np.ndarray:
    """From each query's `values` by label, return the largest among the parents of each of `at`."""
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
        self.hierarchy = hierarchy
        self.texts = texts
        self._placed = placed
        self._uses = np.log1p(counts)
        self.views = {name: View(vectors, placed, hierarchy) for name, vectors in views.items()}
        self._names = SparseVectors(texts.name_shares.to_scipy()[: len(hierarchy)])
        self._name_idf = texts.in_name @ texts.idf
        index = hierarchy.index
        edges = hierarchy.parents.to_scipy()  # from child to parent
        self._children = index.children.lengths
        self._inner_children = edges.T @ (self._children > 0)
        self._branch_sizes = hierarchy.branches.lengths
        self._in_name = Sparse.from_scipy(texts.in_name)
        self._in_description = Sparse.from_scipy(texts.in_description)
        self._heads = Sparse.ones(one_each(texts.heads), texts.width).where(texts.heads >= 0)
        self._children_heads = Sparse.from_scipy(edges.T @ self._heads.to_scipy()[: len(index)])
        # A neighbour votes for itself, its parents and its grandparents.
        self._to_candidates = 0.7 * hierarchy.identity + edges + 0.3 * (edges @ edges)

    def describe(
        self, queries: np.ndarray, origins: np.ndarray, asked: Ragged | None = None
    ) -> tuple[ParentPairs, Features]:
        """Judge the nominated parents of each query, and those that `asked` lists for it."""
        near = {name: view.neighbours(queries, origins) for name, view in self.views.items()}
        nominated = self._nominate(queries, origins, list(near.values()))
        pairs = self._pairs(queries, origins, list(near.values()), nominated, asked)
        features = {"nomination": np.log(entries_at(nominated, pairs.parents) + 0.01)}
        for name, view in self.views.items():
            for feature, values in view.features(pairs, near[name]):
                features[f"{name}: {feature}"] = values
        features.update(self._mentions(pairs))
        features.update(self._nouns(pairs))
        features.update(self._shape(pairs))
        # What is left of a subtracted origin is rounding error, which would give its parent away.
        return pairs, {name: np.round(x.astype(np.float32), 3) for name, x in features.items()}

    def _nominate(self, queries: np.ndarray, origins: np.ndarray, near: list[Sparse]) -> Sparse:
        """Neighbours vote for themselves and the labels above them, as do names in the text."""
        texts = self.texts
        votes = sum(votes_of(found).to_scipy() for found in near) @ self._to_candidates
        for stems in (texts.in_name, texts.early_in_description):
            named = self._names.nearest(stems[queries], 8)
            votes += named.with_weights(0.3 * named.weights**3).to_scipy()
        found = Sparse.from_scipy(votes)
        is_below = self.hierarchy.is_within(found.columns, origins[found.row_indices()])
        found = found.where(self._placed[found.columns] & ~is_below & (found.weights > 0))
        return found.largest(CANDIDATES)

    def _pairs(
        self,
        queries: np.ndarray,
        origins: np.ndarray,
        near: list[Sparse],
        nominated: Ragged,
        asked: Ragged | None,
    ) -> ParentPairs:
        hierarchy, size = self.hierarchy, len(self.hierarchy)
        found = nominated.keys(size)
        wanted = found if asked is None else np.concatenate([found, asked.keys(size)])
        parents = Ragged.from_keys(wanted, len(queries), size)
        return ParentPairs(
            queries,
            origins,
            near,
            parents,
            is_nominated=np.isin(parents.keys(size), found),
            is_parent=entries_at(hierarchy.parents.take(origins), parents) > 0,
            is_ancestor=entries_at(hierarchy.lineage.take(origins), parents) > 0,
        )

    def _mentions(self, pairs: ParentPairs) -> Iterator[tuple[str, np.ndarray]]:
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

    def _nouns(self, pairs: ParentPairs) -> Iterator[tuple[str, np.ndarray]]:
        """Compare the noun of each query's name with those of the parent and its children."""
        texts, at = self.texts, pairs.parents
        heads = pairs.spread(texts.heads[pairs.queries])
        yield "same noun", (heads >= 0) & (heads == texts.heads[at.values])
        with_head = self._heads.take(pairs.queries).dots_at(self._children_heads, at)
        origin_has_head = (heads >= 0) & (heads == pairs.spread(texts.heads[pairs.origins]))
        with_head -= pairs.is_parent & origin_has_head
        other_children = self._children[at.values] - pairs.is_parent
        yield "children with the noun", with_head / (other_children + 1)
        opening = Sparse.from_scipy(texts.early_in_description[pairs.queries])
        yield "parent's noun in opening", opening.dots_at(self._heads, at)

    def _shape(self, pairs: ParentPairs) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the sizes of the parent's family and branch, as they are without the origin."""
        parents = pairs.parents.values
        origins = pairs.spread(pairs.origins)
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
