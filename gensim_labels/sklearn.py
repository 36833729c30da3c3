"""Tagger as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.prediction import scored_labels
from gensim_labels._base.queries import label_rows
from gensim_labels._base.sklearn_compat import as_label_columns, target_being_split
from gensim_labels._utils import checks
from gensim_labels._utils.snapshots import snapshot
from gensim_labels.corpus import Document, as_documents
from gensim_labels.errors import InputError, missing_extra, warn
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


class _Targets(NamedTuple):
    """`y`, as a Tagger learns it."""

    taxonomy: Taxonomy | None
    sets: list[tuple[str, ...]]  # each sample's labels
    columns: list[str]  # the id of each column of `predict_proba`; empty for all labels
    classes: np.ndarray | None = None  # `classes_`, where those are not the ids
    class_shares: np.ndarray | None = None  # where each sample has one class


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
    unlabelled : {"skip", "negative"}, optional
        As in `Tagger`. By default a row of zeros is "negative", and an empty list is "skip".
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
        unlabelled: str | None = None,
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
        self.unlabelled = unlabelled
        self.options = options

    # An estimator that an earlier release pickled lacks these.
    unlabelled: str | None = None
    _class_shares: np.ndarray | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new Tagger. Without `y`, the labels are those of the Documents in `X`."""
        threshold = self.threshold
        if threshold is not None:
            threshold = checks.number("threshold", threshold, high=1.0)
        documents = _documents(X)
        y = [document.labels for document in documents] if y is None else y
        taxonomy = None if self.taxonomy is None else as_taxonomy(self.taxonomy)
        form = self._form_of(y, taxonomy)
        if form == "one":
            targets = self._class_targets(y, taxonomy)
        else:
            targets = self._label_targets(y, form, taxonomy)
        _check_lengths(documents, targets.sets)
        corpus = [replace(x, labels=ids) for x, ids in zip(documents, targets.sets, strict=True)]
        tagger = Tagger(corpus, taxonomy=targets.taxonomy, **self._tagger_options(form))
        if threshold is None:
            threshold = tagger.threshold_for() if tagger.calibrated else 0.5
        self.tagger_ = tagger
        self.threshold_ = threshold
        self._form = form
        self._class_shares = targets.class_shares
        self._columns = targets.columns or list(tagger.taxonomy.index.ids)
        self.classes_ = np.array(self._columns) if targets.classes is None else targets.classes
        if form != "one":
            self.classes_ = as_label_columns(self.classes_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each label's probability, as float32 of shape (samples, `classes_`).

        A row adds up to 1 only if each sample has one label. For a text in which the Tagger knows
        no word it then holds the classes' shares, and otherwise zeros.
        """
        check_is_fitted(self)
        documents, tagger = _documents(X), snapshot(self.tagger_)
        rows = label_rows(tagger.taxonomy, self._columns)
        result = np.zeros((len(documents), len(rows)), dtype=np.float32)
        for at, scored in enumerate(scored_labels(tagger, documents, np.unique(rows), None)):
            by_row = np.zeros(len(tagger.taxonomy), dtype=np.float32)
            by_row[scored[0]] = scored[1]
            result[at] = by_row[rows]
        if self._class_shares is not None:
            result[~result.any(axis=1)] = self._class_shares
            result /= result.sum(axis=1, keepdims=True)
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
        gold = self._gold_sets(y)
        _check_lengths(documents, gold)
        weights = np.ones(len(found)) if sample_weight is None else np.asarray(sample_weight)
        both = weights @ [len(a & b) for a, b in zip(found, gold, strict=True)]
        total = weights @ [len(a) + len(b) for a, b in zip(found, gold, strict=True)]
        return float(2 * both / total) if total else 0.0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        # For a classifier, `cv=5` stratifies classes and raises on lists of labels.
        y = None if hasattr(self, "tagger_") else target_being_split()
        if y is not None and not _is_column(y) and _form_of(y) == "lists":
            tags.estimator_type = None
        return tags

    def _tagger_options(self, form: str) -> dict[str, Any]:
        names = ("encoder", "vector_size", "epochs", "alpha", "workers", "seed", "unknown_labels")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        given["unlabelled"] = self.unlabelled or ("negative" if form == "matrix" else "skip")
        return {"language": self.language, "progress": False, **given, **(self.options or {})}

    def _form_of(self, y: Any, taxonomy: Taxonomy | None) -> str:
        """One column holds classes, unless it is named as the indicator of one label."""
        form = _form_of(y)
        if not _is_column(y):
            return form
        if self.labels is not None:
            named = len(self.labels) == 1
        else:
            named = hasattr(y, "columns") and taxonomy is not None and y.columns[0] in taxonomy
        return "matrix" if form == "matrix" and named else "one"

    def _label_targets(self, y: Any, form: str, taxonomy: Taxonomy | None) -> _Targets:
        """Read lists of labels, or an indicator matrix."""
        names = getattr(y, "columns", None) if self.labels is None else self.labels
        columns, classes = [], None
        if names is not None:
            columns = _ids(names, taxonomy)
        elif form == "matrix":
            if taxonomy is not None:
                raise InputError("With a taxonomy, give the label of each column of y as labels=")
            classes = np.arange(np.shape(y)[1])
            columns = list(map(_made_up_name, classes))
        if columns and taxonomy is None:  # a column may have no example in this fold
            taxonomy = Taxonomy(map(Label, columns))
        return _Targets(taxonomy, _label_sets(y, form, columns), columns, classes)

    def _class_targets(self, y: Any, taxonomy: Taxonomy | None) -> _Targets:
        """Read one class for each sample."""
        values = np.ravel(np.asarray(y, dtype=object)).tolist()
        if any(map(checks.is_missing, values)):
            raise InputError("y lacks a sample's label. Drop that sample, or give lists of labels.")
        classes, codes = np.unique(np.array(values), return_inverse=True)
        taxonomy, columns = self._class_labels(classes, taxonomy)
        sets: list[tuple[str, ...]] = [(columns[code],) for code in codes]
        return _Targets(taxonomy, sets, columns, classes, np.bincount(codes) / len(codes))

    def _class_labels(
        self, classes: np.ndarray, taxonomy: Taxonomy | None
    ) -> tuple[Taxonomy, list[str]]:
        """Give a taxonomy, and the id in it of each class."""
        values = classes.tolist()
        keys = [str(x) if isinstance(x, bool) else Label(x).id for x in values]
        known = taxonomy or Taxonomy(map(Label, () if self.labels is None else self.labels))
        # VotingClassifier and cross_val_predict replace the classes by their numbers.
        numbered = all(isinstance(x, Real) for x in values) and not all(x in known for x in keys)
        if not numbered:
            if taxonomy is None:
                return Taxonomy(map(Label, keys)), keys
            return taxonomy, _ids(keys, taxonomy)
        if self.labels is not None and set(values) <= set(range(len(self.labels))):
            ids = _ids(self.labels, known)
            return known, [ids[int(value)] for value in values]
        if len(known):
            warn(
                "y holds numbers that are not labels, so the labels' names and hierarchy go "
                "unused. Give the label that each number stands for as labels=."
            )
        return Taxonomy(Label(key, _made_up_name(n)) for n, key in enumerate(keys)), keys

    def _gold_sets(self, y: Any) -> list[set[Any]]:
        form = _form_of(y)
        if self._form == "one" and (form == "one" or _is_column(y)):
            ids = dict(zip(self.classes_.tolist(), self._columns, strict=True))
            return [{ids.get(x) or self._id(x)} for x in np.ravel(y).tolist()]
        return [set(map(self._id, labels)) for labels in _label_sets(y, form, self._columns)]

    def _id(self, key: str) -> str:
        label = self.tagger_.taxonomy.get(key) if self.taxonomy is not None else None
        return label.id if label else key

    def _predicted_columns(self, X: Any) -> list[list[int]]:
        check_is_fitted(self)
        if self._form == "one":
            return self.predict_proba(X).argmax(axis=1)[:, None].tolist()
        tagger = self.tagger_
        column = {self._id(id): n for n, id in enumerate(self._columns)}
        labels = None if column.keys() == tagger.taxonomy.index.row.keys() else list(column)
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


def _is_column(y: Any) -> bool:
    """A list of lists is none: it holds each sample's labels, which happen to be one."""
    return not sp.issparse(y) and getattr(y, "shape", ())[1:] == (1,)


def _ids(names: Iterable[Any], taxonomy: Taxonomy | None) -> list[str]:
    ids = [taxonomy[name].id if taxonomy else Label(name).id for name in names]
    if len(set(ids)) < len(ids):
        raise InputError("Two columns stand for the same label")
    return ids


def _made_up_name(number: int) -> str:
    """A bare number, or "True", would match the words of a text."""
    return f"column{number}"


def _label_sets(y: Any, form: str, columns: list[str]) -> list[tuple[str, ...]]:
    if form != "matrix":
        rows = y.to_numpy() if hasattr(y, "columns") else y
        return [checks.identifiers("A label", labels) for labels in rows]
    matrix = sp.csr_array(y if sp.issparse(y) else np.asarray(y, dtype=bool)) != 0
    if matrix.shape[1] != len(columns):
        raise InputError(f"y has {matrix.shape[1]:,} columns for {len(columns):,} labels")
    return [tuple(columns[n] for n in row) for row in matrix.tolil().rows]


def _check_lengths(documents: Sequence[Document], targets: Sequence[Any]) -> None:
    if len(targets) != len(documents):
        raise InputError(f"X has {len(documents):,} samples, and y has {len(targets):,}")
