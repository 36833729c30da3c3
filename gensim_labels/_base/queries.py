"""Ask a model about its label vectors."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd

Within = str | Iterable[str] | None


def keyed_vectors(
    keys: Sequence[str], vectors: np.ndarray, counts: np.ndarray | None = None
) -> KeyedVectors:
    """Wrap an array, without copying it, in a plain `KeyedVectors`.

    Make a new one whenever the rows change: an old one would keep its cached norms.
    """
    wrapped = KeyedVectors(vectors.shape[1])
    wrapped.index_to_key = list(keys)
    wrapped.key_to_index = {key: row for row, key in enumerate(keys)}
    wrapped.vectors = vectors
    if counts is not None:
        wrapped.expandos["count"] = counts
    return wrapped


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def best_first(scores: np.ndarray, topn: int | None) -> np.ndarray:
    """Give the positions of the highest scores. Of equal scores, the earlier comes first."""
    if topn is None or topn >= len(scores):
        return np.argsort(-scores, kind="stable")
    leaders = np.flatnonzero(scores >= np.partition(scores, -topn)[-topn])
    return leaders[np.argsort(-scores[leaders], kind="stable")[:topn]]


def spaceless_keys(keys: Sequence[str]) -> list[str]:
    """Put `_` for each space, as word2vec files need, so that no two keys collide.

    Where "a b" and "a_b" both occur, the second becomes "a\\_b". Keys that collide with no other
    keep their underscores.
    """
    plain = [re.sub(r"\s", "_", key) for key in keys]
    result, taken, used = list(plain), set(plain), set()
    for row in sorted(range(len(keys)), key=lambda row: (keys[row].count("_"), keys[row])):
        if plain[row] in used:
            result[row] = re.sub(r"\s", "_", keys[row].replace("_", "\\_"))
            while result[row] in taken:
                result[row] += "_"
            taken.add(result[row])
        used.add(plain[row])
    return result


class LabelQueries:
    """The queries that all models share. The rows of `lv` are those of `taxonomy.index`."""

    taxonomy: Taxonomy
    lv: KeyedVectors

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

    def named_vectors(self) -> KeyedVectors:
        """Copy the label vectors to a plain `KeyedVectors` keyed by name.

        Labels that share a name are keyed `Name (id)`.
        """
        return keyed_vectors(self._keys("name"), np.array(self._label_vectors()))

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
        exported = keyed_vectors(names, self._label_vectors(), np.arange(len(names), 0, -1))
        with replacing(path) as scratch:
            exported.save_word2vec_format(str(scratch), binary=binary)

    def _keys(self, kind: str) -> list[str]:
        ids = self.taxonomy.index.ids
        return ids if kind == "id" else [self.taxonomy.index.names[id] for id in ids]

    def _label_vectors(self) -> np.ndarray:
        if not len(self.lv):
            raise InputError("The model has no labels yet; train it first")
        return self.lv.vectors

    def _rows(self, labels: Iterable[Any]) -> np.ndarray:
        return self.taxonomy.index.rows(self.taxonomy[label].id for label in labels)

    def _allowed(self, within: Within) -> np.ndarray:
        """Mark the rows in the given branches."""
        allowed = np.full(len(self.taxonomy), within is None)
        if within is not None:
            allowed[self.taxonomy.index.rows(self.taxonomy.branch(within))] = True
        return allowed

    def _nearest(
        self, plus: list[str], minus: list[str], topn: int, within: Within, exclude_query: bool
    ) -> "pd.DataFrame":
        vectors = self._label_vectors()
        up, down = self._rows(plus), self._rows(minus)
        query = unit_rows(unit_rows(vectors[up]).sum(axis=0) - unit_rows(vectors[down]).sum(axis=0))
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        cosines = np.einsum("ij,j->i", vectors, query) / np.where(lengths > 0, lengths, 1)
        allowed = self._allowed(within)
        if exclude_query:
            allowed[up] = allowed[down] = False
        return self._ranked_table(cosines, allowed, topn)

    def _ranked_table(self, scores: np.ndarray, allowed: np.ndarray, topn: int) -> "pd.DataFrame":
        """List the best of the allowed rows, given a score for every row."""
        import pandas as pd

        rows = np.flatnonzero(allowed)
        rows = rows[best_first(scores[rows], checks.integer("topn", topn))]
        labels = [self.taxonomy.index.labels[row] for row in rows]
        columns = {"id": [x.id for x in labels], "name": [x.name for x in labels]}
        return pd.DataFrame({**columns, "score": scores[rows].astype(float)})
