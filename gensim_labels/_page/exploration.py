"""What the Explore view shows of a model, in the types of JSON."""

import threading
from typing import Any

import numpy as np

from gensim_labels._base.display import Names
from gensim_labels._base.model import label_count_array
from gensim_labels._base.queries import label_vectors
from gensim_labels._page.layout import ANCHORS, Layout
from gensim_labels._page.search import LabelSearch
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.dense import best_first
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy, top_categories

Record = dict[str, Any]

COMPLETIONS = 12
CHILDREN = 100  # at a time
NEAREST = 10
PATHS = 6
DOTS = 10_000
CATEGORIES = 10  # page.css has so many colours


class Exploration:
    """Answers for a model that no longer changes. Each index is built when it is first needed.

    `earlier` is that of the model before it learned. `mapped` are the rows that the map may show.
    """

    def __init__(
        self, model: Any, earlier: "Exploration | None" = None, mapped: np.ndarray | None = None
    ) -> None:
        self.model = model
        self._mapped = mapped
        self.taxonomy: Taxonomy = model.taxonomy
        self._index = self.taxonomy.index
        self._building_search = threading.Lock()
        has_same_labels = earlier is not None and earlier.taxonomy is self.taxonomy
        self._search: LabelSearch | None = earlier._search if earlier and has_same_labels else None

    @cached_property
    def counts(self) -> np.ndarray:
        """Each label's training documents."""
        return np.asarray(label_count_array(self.model), np.int64)

    @cached_property
    def labels_below(self) -> np.ndarray:
        return np.bincount(self._index.ancestors.values, minlength=len(self._index))

    @cached_property
    def tree_order(self) -> np.ndarray:
        """The rows by the use of their whole branches, then by their size, and then by name."""
        ancestors, names = self._index.ancestors, self._index.labels.column("name")
        uses_below = np.bincount(
            ancestors.values, self.counts[ancestors.row_indices()], minlength=len(names)
        )
        by_name = np.array(sorted(range(len(names)), key=lambda row: names[row].casefold()), int)
        uses = self.counts + uses_below
        return by_name[np.lexsort((-self.labels_below[by_name], -uses[by_name]))]

    @cached_property
    def has_vector(self) -> np.ndarray:
        vectors = label_vectors(self.model)
        squared_lengths = np.einsum("ij,ij->i", vectors, vectors)
        return np.isfinite(squared_lengths) & (squared_lengths > 0)

    def summary(self) -> Record:
        return {"labels": len(self._index), "used": int(np.count_nonzero(self.counts))}

    def entry(self, id: str, names: Names) -> Record:
        """Describe a label for a line of a list."""
        row = self._index.row[id]
        return {
            "id": id,
            "name": names[id],
            "notation": next(iter(self._index.labels[row].notations), None),
            "count": int(self.counts[row]),
            "below": int(self.labels_below[row]),
        }

    def paths(self, id: str, names: Names, limit: int = PATHS) -> list[list[Record]]:
        """Return the ways from a root down to the label's parents."""
        paths = self.taxonomy.paths(id, limit=limit)
        return [[self.entry(above, names) for above in path[:-1]] for path in paths]

    def search(self, typed: str, names: Names) -> list[Record]:
        with self._building_search:
            if self._search is None:
                self._search = LabelSearch(self._index, self.counts)
        found = []
        for row, term in self._search.complete(typed, COMPLETIONS):
            id = self._index.ids[row]
            parents = self._index.labels[row].parents
            context = {"term": term, "parent": names[parents[0]] if parents else None}
            found.append(self.entry(id, names) | context)
        return found

    def children(self, key: str | None, start: int, names: Names) -> Record:
        """Return a part of a label's children, or with None of the roots."""
        if key is None:
            is_child = self._index.parents.lengths == 0
        else:
            is_child = np.zeros(len(self._index), bool)
            is_child[self._index.children[self._index.row[self.id_of(key)]]] = True
        rows = self.tree_order[is_child[self.tree_order]]
        ids = self._ids(rows[start : start + CHILDREN])
        return {"total": len(rows), "labels": [self.entry(id, names) for id in ids]}

    def card(self, key: str, names: Names) -> Record:
        """Describe a label in full."""
        label = self.taxonomy[self.id_of(key)]
        return self.entry(label.id, names) | {
            "description": label.description,
            "synonyms": label.synonyms,
            "notations": label.notations,
            "names": list(dict.fromkeys([label.name, *label.names.values()])),
            "paths": self.paths(label.id, names),
            "nearest": self.nearest([label.id], [], names),
        }

    def nearest(self, positive: list[str], negative: list[str], names: Names) -> list[Record]:
        """Return what `similar` does, or nothing if a label of the query has no vector."""
        positive, negative = list(map(self.id_of, positive)), list(map(self.id_of, negative))
        if not self.has_vector[self._index.rows(positive + negative)].all():
            return []
        table = self.model.similar(positive, negative=negative, topn=NEAREST)
        return [
            self.entry(id, names) | {"score": score}
            for id, score in zip(table["id"], table["score"].tolist(), strict=True)
            if self.has_vector[self._index.row[id]]
        ]

    def dots(self, names: Names) -> Record:
        """Return the map of the most used labels, as columns."""
        rows = self._on_map
        _, category_of = self._categories
        return {
            "ids": self._ids(rows),
            "names": self._names(rows, names),
            "counts": self.counts[rows].tolist(),
            "places": self._dot_places,
            "categories": [category_of.get(id, -1) for id in self._ids(rows)],
            "legend": self.legend(names),
        }

    def legend(self, names: Names) -> list[str]:
        """Name the categories that colour the map."""
        categories, _ = self._categories
        return [self._category_name(name, names) for name in categories]

    def places(self, keys: list[str]) -> list[list[float] | None]:
        """Return where any labels lie on the map, or None for one without a vector."""
        rows = self._index.rows(map(self.id_of, keys))
        if not self.has_vector[rows].any():
            return [None] * len(rows)
        places = zip(
            self._layout.places(rows).round(4).tolist(), self.has_vector[rows], strict=True
        )
        return [place if has_vector else None for place, has_vector in places]

    def id_of(self, key: str) -> str:
        """Look a label up. A link may hold its name, or an id that has since been replaced."""
        try:
            return self.taxonomy[key].id
        except KeyError as error:
            raise InputError(error.args[0]) from None

    @cached_property
    def _on_map(self) -> np.ndarray:
        """Unused labels would bury the used ones, so they only fill up a map that has few."""
        rows = np.flatnonzero(self.has_vector)
        if self._mapped is not None:
            rows = np.intersect1d(rows, self._mapped)
        used = int(np.count_nonzero(self.counts[rows]))
        return most_used(self.counts, rows, min(max(used, ANCHORS), DOTS) if used else DOTS)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(label_vectors(self.model), self._on_map[:ANCHORS])

    @cached_property
    def _dot_places(self) -> list[list[float]]:
        return self._layout.places(self._on_map).round(4).tolist() if len(self._on_map) else []

    @cached_property
    def _categories(self) -> tuple[list[str], dict[str, int]]:
        """Return the largest top categories, and the number of each label's smallest one."""
        largest = list(top_categories(self.taxonomy, self._ids(self._on_map)).items())[:CATEGORIES]
        category_of = {id: number for number, (_, ids) in enumerate(largest) for id in ids}
        return [name for name, _ in largest], category_of

    def _category_name(self, name: str, names: Names) -> str:
        label = self.taxonomy.get(name) if names.language else None
        return name if label is None else names[label.id]

    def _names(self, rows: np.ndarray, names: Names) -> list[str]:
        if names.language:
            return [names[id] for id in self._ids(rows)]
        own = self._index.labels.column("name")  # without unpacking every label
        return [own[row] for row in rows.tolist()]

    def _ids(self, rows: np.ndarray) -> list[str]:
        return [self._index.ids[row] for row in rows.tolist()]


def most_used(counts: np.ndarray, among: np.ndarray, topn: int) -> np.ndarray:
    """Choose rows. Ids often follow the hierarchy, so equally used ones are drawn at random."""
    shuffled = np.random.default_rng(1).permutation(among)
    return shuffled[best_first(counts[shuffled], topn)]
