"""Tagger as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.prediction import scored_labels
from gensim_labels._base.queries import label_rows
from gensim_labels._utils import checks
from gensim_labels.corpus import Document, as_documents
from gensim_labels.errors import InputError, missing_extra
from gensim_labels.tagger import Tagger
from gensim_labels.taxonomy import Label, Taxonomy, as_taxonomy

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise missing_extra("scikit-learn", "sklearn") from error

__all__ = ["TaggerClassifier"]

# `predict` looks this far down each list. Scoring every label of a large vocabulary is far slower.
_MOST_LABELS = 100


class TaggerClassifier(ClassifierMixin, BaseEstimator):
    """A `Tagger` for `Pipeline`, `clone` and `GridSearchCV`.

    X holds a str, token list or Document for each sample, or is a table with one column of them.
    y holds a list of labels for each sample, or one label for each, or is an indicator matrix.
    `predict` answers in the form that `fit` was given.

    Parameters
    ----------
    taxonomy : Taxonomy, optional
    labels : list of str, optional
        The labels to predict, in the order of `predict_proba`'s columns and of an indicator
        matrix's. By default they are a DataFrame's column names, else every label.
    threshold : float, optional
        The probability from which `predict` gives a label. By default it is the one with the best
        F1 on the documents that the Tagger held out, or 0.5 if it had too few to calibrate.
    vector_size, epochs, alpha : optional
        As in `Tagger`. None leaves its default.
    language, encoder, workers, seed, unknown_labels
        As in `Tagger`.
    options : dict, optional
        Any other options of `Tagger`.

    Attributes
    ----------
    tagger_ : Tagger
        For `explain`, `update_taxonomy` and `save`.
    classes_ : ndarray
        The label of each column, or its number if the columns have no labels.
    threshold_ : float
    """

    def __init__(
        self,
        *,
        taxonomy: Taxonomy | None = None,
        labels: Sequence[str] | None = None,
        threshold: float | None = None,
        language: str | None = "english",
        encoder: Any = None,
        vector_size: int | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        workers: int | None = None,
        seed: int = 1,
        unknown_labels: str = "warn",
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.taxonomy = taxonomy
        self.labels = labels
        self.threshold = threshold
        self.language = language
        self.encoder = encoder
        self.vector_size = vector_size
        self.epochs = epochs
        self.alpha = alpha
        self.workers = workers
        self.seed = seed
        self.unknown_labels = unknown_labels
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new Tagger. Without `y`, the labels are those of the Documents in `X`."""
        threshold = self.threshold
        if threshold is not None:
            threshold = checks.number("threshold", threshold, high=1.0)
        documents = _documents(X)
        y = [document.labels for document in documents] if y is None else y
        form = _form_of(y)
        names = getattr(y, "columns", None) if self.labels is None else self.labels
        taxonomy = None if self.taxonomy is None else as_taxonomy(self.taxonomy)
        if names is not None:
            columns = [taxonomy[x].id if taxonomy else Label(x).id for x in names]
        else:
            columns = _made_up_labels(y, taxonomy) if form == "matrix" else []
        if len(set(columns)) < len(columns):
            raise InputError("Two columns stand for the same label")
        if columns and taxonomy is None:  # a column may have no example in this fold
            taxonomy = Taxonomy(map(Label, columns))
        sets = _label_sets(y, columns, len(documents))
        corpus = [replace(x, labels=labels) for x, labels in zip(documents, sets, strict=True)]
        tagger = Tagger(corpus, taxonomy=taxonomy, **self._tagger_options())
        if threshold is None:
            threshold = tagger.threshold_for() if tagger.calibrated else 0.5
        self.tagger_, self.threshold_, self._form = tagger, threshold, form
        self._columns = columns or list(tagger.lv.index_to_key)
        if form == "matrix" and names is None:
            self.classes_ = np.arange(len(columns))
        else:
            self.classes_ = self._as_spelled(y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each label's probability, as float32 of shape (samples, `classes_`).

        A row need not add up to 1. It is zero for a text in which the Tagger knows no word.
        """
        check_is_fitted(self)
        documents, rows = _documents(X), label_rows(self.tagger_.taxonomy, self._columns)
        result = np.zeros((len(documents), len(rows)), dtype=np.float32)
        for at, scored in enumerate(scored_labels(self.tagger_, documents, np.unique(rows), None)):
            by_row = np.zeros(len(self.tagger_.taxonomy), dtype=np.float32)
            by_row[scored[0]] = scored[1]
            result[at] = by_row[rows]
        return result

    def predict(self, X: Any) -> Any:
        """Give label lists, an indicator matrix, or the likeliest label, as `fit` was given."""
        found = self._predicted_columns(X)
        if self._form == "one":
            return self.classes_[[columns[0] for columns in found]]
        if self._form == "lists":
            return [self.classes_[columns].tolist() for columns in found]
        matrix = np.zeros((len(found), len(self._columns)), dtype=np.int8)
        for row, columns in zip(matrix, found, strict=True):
            row[columns] = 1
        return matrix

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Give the micro F1 of `predict`, for `y` in any form."""
        documents = _documents(X)
        found = [{self._columns[n] for n in row} for row in self._predicted_columns(documents)]
        y = [document.labels for document in documents] if y is None else y
        gold = [set(map(self._id, x)) for x in _label_sets(y, self._columns, len(documents))]
        weights = np.ones(len(found)) if sample_weight is None else np.asarray(sample_weight)
        both = weights @ [len(a & b) for a, b in zip(found, gold, strict=True)]
        total = weights @ [len(a) + len(b) for a, b in zip(found, gold, strict=True)]
        return float(2 * both / total) if total else 0.0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        # Cross-validation inspects a classifier's y to stratify it, and rejects lists of labels.
        # It asks before fitting, whereas the scorers, which want a classifier, ask afterwards.
        if not hasattr(self, "tagger_"):
            tags.estimator_type = None
        return tags

    def _tagger_options(self) -> dict[str, Any]:
        names = ("encoder", "vector_size", "epochs", "alpha", "workers", "seed", "unknown_labels")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        return {"language": self.language, "progress": False, **given, **(self.options or {})}

    def _id(self, key: str) -> str:
        label = self.tagger_.taxonomy.get(key) if self.taxonomy is not None else None
        return label.id if label else key

    def _as_spelled(self, y: Any) -> np.ndarray:
        """Give the columns' labels. scikit-learn compares single labels as `y` spells them."""
        if self._form != "one":
            return np.array(self._columns)
        spelled = {self._id(Label(value).id): value for value in y}
        self._columns = [id for id in self._columns if id in spelled]
        self._columns.sort(key=spelled.__getitem__)
        return np.array([spelled[id] for id in self._columns])

    def _predicted_columns(self, X: Any) -> list[list[int]]:
        check_is_fitted(self)
        if self._form == "one":
            return self.predict_proba(X).argmax(axis=1)[:, None].tolist()
        tagger = self.tagger_
        column = {self._id(id): n for n, id in enumerate(self._columns)}
        labels = None if column.keys() == tagger.lv.key_to_index.keys() else list(column)
        rankings = tagger.predict(
            _documents(X), topn=_MOST_LABELS, threshold=self.threshold_, labels=labels
        )
        return [[column[id] for id, _ in ranking] for ranking in rankings]


def _documents(X: Any) -> list[Document]:
    if hasattr(X, "columns") or sp.issparse(X) or getattr(X, "ndim", 1) == 2:
        if sp.issparse(X) or X.shape[1] != 1:
            raise InputError(f"X must be texts, not features or a table of shape {X.shape}")
        X = np.asarray(X)[:, 0]
    return list(as_documents(X))


def _form_of(y: Any) -> str:
    """Tell "matrix" (indicators), "lists" (of labels) or "one" (label for each sample)."""
    if sp.issparse(y):
        return "matrix"
    if isinstance(y, str) or not hasattr(y, "__len__"):
        raise InputError(f"y must hold the labels of each sample, not be a {type(y).__name__}")
    try:
        array = np.asarray(y)
    except ValueError:  # rows of unequal length
        return "lists"
    if array.ndim == 2 and array.size and array.dtype.kind != "U" and np.isin(array, (0, 1)).all():
        return "matrix"
    several = array.ndim > 1 or any(isinstance(x, Iterable) and not isinstance(x, str) for x in y)
    return "lists" if several else "one"


def _made_up_labels(y: Any, taxonomy: Taxonomy | None) -> list[str]:
    if taxonomy is not None:
        raise InputError("With a taxonomy, give the label of each column of y as labels=")
    # Bare numbers would match the numbers in a text.
    return [f"column{n}" for n in range(np.shape(y)[1])]


def _label_sets(y: Any, columns: list[str], samples: int) -> list[tuple[str, ...]]:
    if _form_of(y) != "matrix":
        rows = y.to_numpy() if hasattr(y, "columns") else y
        sets = [checks.identifiers("A label", labels) for labels in rows]
    else:
        matrix = sp.csr_array(y if sp.issparse(y) else np.asarray(y, dtype=bool)) != 0
        if matrix.shape[1] != len(columns):
            raise InputError(f"y has {matrix.shape[1]:,} columns for {len(columns):,} labels")
        sets = [tuple(columns[n] for n in row) for row in matrix.tolil().rows]
    if len(sets) != samples:
        raise InputError(f"X has {samples:,} samples, and y has {len(sets):,}")
    return sets
