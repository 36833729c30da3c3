"""Ask a model about its label vectors."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors, spaceless_keys
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels._utils.snapshots import Shared, reads, snapshot
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy, branch_rows

if TYPE_CHECKING:
    import pandas as pd

Within = str | Iterable[str] | None


class LabelQueries(Shared):
    """The queries that all models share. The rows of `lv` are those of `taxonomy.index`."""

    taxonomy: Taxonomy
    lv: KeyedVectors
    _label_counts: np.ndarray  # (labels,) training documents per label

    @reads
    def similar(self, label: str, *, topn: int = 10, within: Within = None) -> "pd.DataFrame":
        """Find the labels nearest to one, by cosine.

        Parameters
        ----------
        label : str
            An id, name or synonym.
        topn : int
        within : str or list of str, optional
            Keep to these branches; see `Taxonomy.branch`.

        Returns
        -------
        DataFrame with the columns id, name and score, best first
        """
        return self._nearest([label], [], topn, within, exclude_query=True)

    @reads
    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        *,
        topn: int = 10,
        within: Within = None,
        exclude_query: bool = True,
    ) -> "pd.DataFrame":
        """Answer "a is to b as c is to what?" by the cosine to b − a + c, as gensim does.

        The paper's Table 1 has `exclude_query=False`. The rest is as in `similar`.
        """
        return self._nearest([b, c], [a], topn, within, exclude_query)

    @reads
    def named_vectors(self, *, underscores: bool = False) -> KeyedVectors:
        """Copy the label vectors to a plain `KeyedVectors` keyed by name, each with its `count`.

        Labels that share a name are keyed `Name (id)`.

        Parameters
        ----------
        underscores : bool
            Spell the names as `export_vectors` does, with `_` for a space. gensim's
            `save_word2vec_format` and `evaluate_word_analogies` need keys without spaces.
        """
        vectors, names = np.array(label_vectors(self)), self._keys("name")
        keys = spaceless_keys(names) if underscores else names
        return keyed_vectors(keys, vectors, np.array(self._label_counts))

    @reads
    def export_vectors(self, path: PathLike, *, keys: str = "name", binary: bool = False) -> None:
        """Write the label vectors for `KeyedVectors.load_word2vec_format`.

        Parameters
        ----------
        path : str or Path
        keys : {"name", "id"}
            Spaces become `_`. Where "a b" and "a_b" both occur, the second becomes "a\\_b".
        binary : bool
        """
        names = spaceless_keys(self._keys(checks.choice("keys", keys, ("name", "id"))))
        # gensim writes by falling count, and warns when there is none.
        exported = keyed_vectors(names, label_vectors(self), np.arange(len(names), 0, -1))
        with replacing(path) as scratch:
            exported.save_word2vec_format(str(scratch), binary=binary)

    def _keys(self, kind: str) -> list[str]:
        ids = self.taxonomy.index.ids
        return ids if kind == "id" else [self.taxonomy.index.names[id] for id in ids]

    def _nearest(
        self, plus: list[str], minus: list[str], topn: int, within: Within, exclude_query: bool
    ) -> "pd.DataFrame":
        vectors = label_vectors(self)
        plus_rows = label_rows(self.taxonomy, plus)
        minus_rows = label_rows(self.taxonomy, minus)
        added = unit_rows(vectors[plus_rows]).sum(axis=0)
        subtracted = unit_rows(vectors[minus_rows]).sum(axis=0)
        query = unit_rows(added - subtracted)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        cosines = np.einsum("ij,j->i", vectors, query) / np.where(lengths > 0, lengths, 1)
        allowed = branch_mask(self.taxonomy, within)
        if exclude_query:
            allowed[plus_rows] = allowed[minus_rows] = False
        return ranked_table(self.taxonomy, cosines, allowed, topn)


def label_vectors(model: Any) -> np.ndarray:
    """Give a model's label vectors (labels, vector_size), or refuse what has none."""
    if not isinstance(model, LabelQueries):
        raise InputError(f"Expected a Label2Vec, AiTextML or Tagger, not {type(model).__name__}")
    if not len(model.lv):
        raise InputError("The model has no labels yet; train it first")
    return model.lv.vectors


def snapshot_with_vectors(model: Any) -> Any:
    """Take a snapshot of a model, or refuse what has no label vectors."""
    label_vectors(model)
    return snapshot(model)


def label_rows(taxonomy: Taxonomy, labels: Iterable[Any]) -> np.ndarray:
    """Look labels up by id, name or synonym, and give their rows."""
    return taxonomy.index.rows(taxonomy[label].id for label in labels)


def branch_mask(taxonomy: Taxonomy, within: Within) -> np.ndarray:
    """Mark the rows in the given branches, or all rows for None."""
    allowed = np.full(len(taxonomy), within is None)
    if within is not None:
        allowed[branch_rows(taxonomy, within)] = True
    return allowed


def ranked_table(
    taxonomy: Taxonomy, scores: np.ndarray, allowed: np.ndarray, topn: int
) -> "pd.DataFrame":
    """List the best labels by `scores` (labels,), among those marked in `allowed` (labels,)."""
    import pandas as pd

    rows = np.flatnonzero(allowed)
    best = best_first(scores[rows], checks.integer("topn", topn))
    labels = [taxonomy.index.labels[row] for row in rows[best]]
    columns = {
        "id": [label.id for label in labels],
        "name": [label.name for label in labels],
        "score": scores[rows[best]].astype(float),
    }
    return pd.DataFrame(columns)
