"""Choose, name and group the labels of a picture, from a model or from plain `KeyedVectors`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keys_of_labels
from gensim_labels._base.model import LabelModel, label_count_array
from gensim_labels._base.queries import Within, branch_mask, snapshot_with_vectors
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.threads import worker_count
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy import Label, Taxonomy, as_taxonomy, cluster_members, top_categories

LabelsLike = str | int | Iterable[str | int | Label]
CategoriesLike = LabelsLike | Mapping[Any, Any] | None


def label_ids(taxonomy: Taxonomy, labels: LabelsLike) -> list[str]:
    """Look up one label or several, and keep each once."""
    return list(dict.fromkeys(taxonomy[label].id for label in checks.one_or_many(labels)))


@dataclass(frozen=True)
class PlainVectors:
    """Plain vectors, whose keys are their names. A picture refers to them by row."""

    keyed: KeyedVectors
    counts: np.ndarray | None  # (rows,) None if unknown, as in a word2vec file
    workers: int

    @property
    def vectors(self) -> np.ndarray:
        return self.keyed.vectors

    def row(self, label: Any) -> int:
        row = self.keyed.key_to_index.get(label)
        if row is None:  # a word2vec file holds the key 2 as "2"
            row = self.keyed.key_to_index.get(str(label))
        if row is None:
            raise KeyError(f"The vectors have no key {label!r}")
        return row

    def rows(self, labels: LabelsLike) -> list[int]:
        """Look up one label or several, and keep each once."""
        return list(dict.fromkeys(map(self.row, checks.one_or_many(labels))))

    def id(self, row: int) -> str:
        return str(self.keyed.index_to_key[row])

    def name(self, row: int) -> str:
        return self.id(row)

    def rows_within(self, within: Within) -> np.ndarray:
        if within is not None:
            raise InputError("within= names branches, so plain KeyedVectors need taxonomy= too")
        return np.arange(len(self.keyed))

    def commonest(self, rows: np.ndarray, topn: int | None) -> list[int]:
        """Return the most used of `rows`. Without counts, gensim's order is by frequency."""
        if self.counts is None:
            return np.sort(rows)[:topn].tolist()
        return rows[best_first(self.counts[rows], topn)].tolist()

    def categories(self, rows: list[int], given: CategoriesLike) -> dict[str, set[int]]:
        """Return the members of each category among `rows`, the largest category first.

        A caller's clusters all stay, in one order, so that each has one colour in every picture.
        """
        if not hasattr(given, "items"):
            return self._branches(rows, given)
        found = {name: set(self.rows(keys)) for name, keys in cluster_members(given).items()}
        names = sorted(found, key=lambda name: (-len(found[name]), name))
        return {name: found[name].intersection(rows) for name in names}

    def _branches(self, rows: list[int], branches: Any) -> dict[str, set[int]]:
        if branches is not None:
            raise InputError(
                "A list of categories names branches, so plain KeyedVectors need taxonomy= too. "
                "For clusters of your own, pass a dict from each key to its cluster."
            )
        return {}


@dataclass(frozen=True)
class TaxonomyVectors(PlainVectors):
    """Vectors of a taxonomy's labels."""

    taxonomy: Taxonomy
    ids: Mapping[int, str]  # by row, for the rows that are labels
    row_of_id: Mapping[str, int]

    def row(self, label: Any) -> int:
        row = self.keyed.key_to_index.get(label)
        if row in self.ids:
            return row  # a key such as "Heart_Failure", as `most_similar` gives it
        id = self.taxonomy[label].id
        if id not in self.row_of_id:
            raise KeyError(f"The label {label!r} has no vector")
        return self.row_of_id[id]

    def id(self, row: int) -> str:
        return self.ids[row]

    def name(self, row: int) -> str:
        return self.taxonomy.index.names[self.ids[row]]

    def rows_within(self, within: Within) -> np.ndarray:
        allowed = np.flatnonzero(branch_mask(self.taxonomy, within))
        return np.array(self.rows_of(self.taxonomy.index.ids[row] for row in allowed), np.int64)

    def rows_of(self, ids: Iterable[str]) -> list[int]:
        """Return the rows of those labels that have a vector."""
        return [self.row_of_id[id] for id in ids if id in self.row_of_id]

    def _branches(self, rows: list[int], branches: Any) -> dict[str, set[int]]:
        found = top_categories(self.taxonomy, map(self.id, rows), branches)
        return {name: set(self.rows_of(ids)) for name, ids in found.items()}


def vectors_to_plot(given: Any, taxonomy: Taxonomy | None) -> PlainVectors:
    """Take a model, or `KeyedVectors` with or without the taxonomy that their keys belong to."""
    if isinstance(given, LabelModel):
        return _of_model(given, taxonomy)
    if not isinstance(given, KeyedVectors):
        raise InputError(
            f"Expected a Label2Vec, AiTextML, Tagger or KeyedVectors, not {type(given).__name__}"
        )
    if not len(given):
        raise InputError("The KeyedVectors are empty")
    counts = given.expandos.get("count")
    workers = worker_count(None)
    if taxonomy is None:
        return PlainVectors(given, counts, workers)
    taxonomy = as_taxonomy(taxonomy)
    rows = {id: given.key_to_index[key] for id, key in keys_of_labels(given, taxonomy).items()}
    if not rows:
        raise InputError(f"No key is a label of the taxonomy: {examples(given.index_to_key)}")
    ids = {row: id for id, row in rows.items()}
    return TaxonomyVectors(given, counts, workers, taxonomy, ids, rows)


def _of_model(model: LabelModel, taxonomy: Taxonomy | None) -> PlainVectors:
    if taxonomy is not None and taxonomy != model.taxonomy:
        raise InputError("A model has its own taxonomy; to draw it with another, pass model.lv")
    model = snapshot_with_vectors(model)
    index = model.taxonomy.index
    ids, counts = dict(enumerate(index.ids)), label_count_array(model)
    return TaxonomyVectors(model.lv, counts, model.workers, model.taxonomy, ids, index.row)
