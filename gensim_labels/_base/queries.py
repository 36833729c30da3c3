"""Ask a model about its label vectors."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import accept_integer_keys, keyed_vectors, spaceless_keys
from gensim_labels._utils import checks
from gensim_labels._utils.dense import best_first, unit_rows
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels._utils.snapshots import Shared, reads, snapshot
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Label, Taxonomy, branch_rows

if TYPE_CHECKING:
    import pandas as pd

Within = str | Iterable[str] | None
Term = str | int | Label | np.ndarray  # a label or a vector


class LabelQueries(Shared):
    """The queries that all models share. The rows of `lv` are those of `taxonomy.index`."""

    taxonomy: Taxonomy
    lv: KeyedVectors
    _label_counts: np.ndarray  # (labels,) training documents per label

    @reads
    def similar(
        self,
        label: Term | Iterable[Term] = (),
        *,
        negative: Term | Iterable[Term] = (),
        topn: int = 10,
        within: Within = None,
        min_count: int = 0,
    ) -> "pd.DataFrame":
        """Find the labels nearest to some labels or vectors, by cosine.

        The query is built as in gensim's `most_similar`: each label adds its vector at length 1,
        and a vector is added as it is. The query's own labels are left out of the answer.

        Parameters
        ----------
        label : str, int, Label or ndarray, or a list of these
            Labels by id, name or synonym, and vectors of shape (vector_size,).
        negative : str, int, Label or ndarray, or a list of these, optional
            Labels and vectors to subtract.
        topn : int
            The most rows to return. The filters apply first.
        within : str or list of str, optional
            Keep to these branches; see `Taxonomy.branch`.
        min_count : int
            Keep to the labels with at least so many training documents.

        Returns
        -------
        DataFrame
            The columns id, name, score (the cosine) and count (training documents), best first.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> sets = [["tea", "cup"], ["coffee", "cup"], ["beer", "glass"], ["wine", "glass"]] * 20
        >>> model = Label2Vec(sets, workers=1)
        >>> model.similar(["tea", "coffee"], negative="beer", min_count=30)[["id", "count"]].shape
        (2, 2)
        >>> model.similar(model.lv["tea"], topn=1)["id"].item()
        'tea'
        """
        return self._nearest(label, negative, topn, within, min_count, exclude_query=True)

    @reads
    def analogy(
        self,
        a: Term,
        b: Term,
        c: Term,
        *,
        topn: int = 10,
        within: Within = None,
        min_count: int = 0,
        exclude_query: bool = True,
    ) -> "pd.DataFrame":
        """Answer "a is to b as c is to what?" by the cosine to b − a + c, as gensim does.

        Parameters
        ----------
        a, b, c : str, int, Label or ndarray
            Labels by id, name or synonym, or vectors.
        topn, within, min_count
            As in `similar`.
        exclude_query : bool
            Leave a, b and c out of the answer. The label spaces paper's Table 1 keeps them.

        Returns
        -------
        DataFrame
            The columns id, name, score and count, best first.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> sets = [["tea", "cup"], ["beer", "glass"]] * 20
        >>> Label2Vec(sets, workers=1).analogy("tea", "cup", "beer")["id"].tolist()
        ['glass']
        """
        return self._nearest([b, c], [a], topn, within, min_count, exclude_query)

    @reads
    def named_vectors(self, *, underscores: bool = False) -> KeyedVectors:
        """Copy the label vectors to a plain `KeyedVectors` keyed by name, each with its `count`.

        Parameters
        ----------
        underscores : bool
            Spell the names as `export_vectors` does, with `_` for a space. gensim's
            `save_word2vec_format` and `evaluate_word_analogies` need keys without spaces.

        Returns
        -------
        KeyedVectors
            The commonest labels come first, as gensim's `restrict_vocab=` expects. Labels that
            share a name are keyed `Name (id)`.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> model = Label2Vec([["green tea", "pot"], ["coffee", "pot"]])
        >>> model.named_vectors(underscores=True).index_to_key
        ['pot', 'coffee', 'green_tea']
        """
        names = self._keys("name")
        named = self._commonest_first(spaceless_keys(names) if underscores else names)
        accept_integer_keys(named)
        return named

    @reads
    def export_vectors(self, path: PathLike, *, keys: str = "name", binary: bool = False) -> None:
        """Write the label vectors for `KeyedVectors.load_word2vec_format`.

        The commonest labels come first, so that its `limit=` keeps those.

        Parameters
        ----------
        path : str or Path
            If the write fails, a file that is already there stays whole.
        keys : {"name", "id"}
            Spaces become `_`. Where "a b" and "a_b" both occur, the second becomes "a\\_b".
        binary : bool
            Write word2vec's binary format instead of text.

        Examples
        --------
        >>> import tempfile
        >>> from gensim.models import KeyedVectors
        >>> from gensim_labels import Label2Vec
        >>> model = Label2Vec([["tea", "pot"], ["coffee", "pot"]])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.export_vectors(f"{folder}/labels.txt")
        ...     KeyedVectors.load_word2vec_format(f"{folder}/labels.txt", limit=1).index_to_key
        ['pot']
        """
        names = self._keys(checks.choice("keys", keys, ("name", "id")))
        exported = self._commonest_first(spaceless_keys(names))
        with replacing(path) as scratch:
            exported.save_word2vec_format(str(scratch), binary=binary)

    def _keys(self, kind: str) -> list[str]:
        ids = self.taxonomy.index.ids
        return ids if kind == "id" else [self.taxonomy.index.names[id] for id in ids]

    def _commonest_first(self, keys: list[str]) -> KeyedVectors:
        """Copy the label vectors under these keys. Equally common labels stay in id order."""
        vectors, counts = label_vectors(self), np.asarray(self._label_counts, np.int64)
        rows = best_first(counts, None)
        return keyed_vectors([keys[row] for row in rows], np.asarray(vectors[rows]), counts[rows])

    def _nearest(
        self,
        positive: Any,
        negative: Any,
        topn: int,
        within: Within,
        min_count: int,
        exclude_query: bool,
    ) -> "pd.DataFrame":
        vectors, counts = label_vectors(self), np.asarray(self._label_counts, np.int64)
        added, added_rows = _term_vectors(positive, self.taxonomy, vectors)
        subtracted, subtracted_rows = _term_vectors(negative, self.taxonomy, vectors)
        if not len(added) and not len(subtracted):
            raise InputError("Give at least one label or vector")
        total = added.sum(axis=0) - subtracted.sum(axis=0)
        query = unit_rows(total).astype(vectors.dtype)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        cosines = np.einsum("ij,j->i", vectors, query) / np.where(lengths > 0, lengths, 1)

        allowed = branch_mask(self.taxonomy, within)
        allowed &= counts >= checks.integer("min_count", min_count, low=0)
        if exclude_query:
            allowed[added_rows] = allowed[subtracted_rows] = False
        table = ranked_table(self.taxonomy, cosines, allowed, topn)
        table["count"] = counts[self.taxonomy.index.rows(table["id"])]
        return table


def _term_vectors(
    given: Any, taxonomy: Taxonomy, vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a vector (terms, size) for each label or vector in `given`, and the labels' rows."""
    size = vectors.shape[1]
    if hasattr(given, "columns"):
        raise InputError('Expected labels or vectors, not a table. Pass a column: table["id"].')
    terms = [] if given is None else checks.one_or_many(given)
    if _are_coordinates(terms, size):
        terms = [terms]
    own_vectors, labels = [], []
    for term in terms:
        if isinstance(term, np.ndarray | list | tuple):
            own_vectors.append(_checked_vector(term, size))
        else:
            labels.append(term)
    rows = label_rows(taxonomy, labels)
    return np.vstack([unit_rows(vectors[rows]), *own_vectors]), rows


def _are_coordinates(terms: list[Any], size: int) -> bool:
    """Tell one vector from a list of labels, which pandas may hold as whole floats."""
    if not all(isinstance(term, Real) for term in terms):
        return False
    floats = [term for term in terms if not isinstance(term, Integral)]
    return bool(floats) and (len(terms) == size or any(term % 1 for term in floats))


def _checked_vector(given: Any, size: int) -> np.ndarray:
    if not all(isinstance(value, Real) for value in given):
        raise InputError(f"Expected a label or a vector of numbers, not {given!r:.60}")
    vector = np.asarray(given, np.float64)
    if len(vector) != size:
        raise InputError(f"A vector must have the model's {size} dimensions, not {len(vector)}")
    if not np.isfinite(vector).all():
        raise InputError("A vector holds values that are not finite")
    return vector


def label_vectors(model: Any) -> np.ndarray:
    """Return a model's label vectors (labels, vector_size), or refuse what has none."""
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
    """Look labels up by id, name or synonym, and return their rows."""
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
