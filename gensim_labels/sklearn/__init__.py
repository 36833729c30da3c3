"""Tagger as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from gensim_labels._base.prediction import scored_labels
from gensim_labels._base.queries import label_rows
from gensim_labels._utils import checks
from gensim_labels._utils.snapshots import snapshot
from gensim_labels.corpus import Document, as_documents
from gensim_labels.errors import InputError, missing_extra
from gensim_labels.sklearn import _targets
from gensim_labels.sklearn._targets import CLASSES, LISTS, MATRIX
from gensim_labels.tagger import Tagger
from gensim_labels.taxonomy import Taxonomy, as_taxonomy

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise missing_extra("scikit-learn", "sklearn") from error

__all__ = ["TaggerClassifier"]


class _LabelLists(list):
    """Lists that NumPy takes as one column, so that `cross_val_predict` can join its folds."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))


class TaggerClassifier(ClassifierMixin, BaseEstimator):
    """A `Tagger` for `Pipeline`, `clone` and `GridSearchCV`.

    It takes raw text, so put no vectorizer before it. `predict` answers in the form of the `y`
    that `fit` was given.

    Parameters
    ----------
    taxonomy : Taxonomy, optional
    labels : list of str, optional
        The label of each column of an indicator matrix that has no header; or, for lists of
        labels, the columns of `predict_proba`; or, for classes that scikit-learn has numbered,
        `sorted(set(y))`.
    threshold : float, optional
        The probability from which `predict` gives a label. By default it is the one with the best
        F1 on the documents that the Tagger held out, or 0.5 if it had too few to calibrate.
    vector_size, epochs, alpha : optional
        As in `Tagger`. None leaves its default.
    language, encoder, workers, seed, unknown_labels
        As in `Tagger`.
    unlabelled : {"skip", "negative"}, optional
        As in `Tagger`. By default a row of zeros or an empty list in `y` means that no label
        applies. Without `y`, the default is the Tagger's own.
    options : dict, optional
        Any other options of `Tagger`.

    Attributes
    ----------
    tagger_ : Tagger
        For `explain`, `update_taxonomy` and `save`.
    classes_ : ndarray
        The label of each column, or its number if the columns have no labels.
    threshold_ : float

    Examples
    --------
    >>> from gensim_labels.sklearn import TaggerClassifier
    >>> X = ["wheezing at night", "too much salt", "wheezing and salt"]
    >>> y = [["asthma"], ["diet"], ["asthma", "diet"]]
    >>> classifier = TaggerClassifier(vector_size=32).fit(X, y)
    >>> classifier.classes_.tolist()
    ['asthma', 'diet']
    """

    def __init__(
        self,
        *,
        taxonomy: Taxonomy | None = None,
        labels: Sequence[str] | None = None,
        threshold: float | None = None,
        language: str | None = "auto",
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

    # The defaults for a pickle of format 1 or 2, which may lack these attributes.
    unlabelled: str | None = None
    _class_shares: np.ndarray | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new Tagger.

        Parameters
        ----------
        X : list of str, token list or Document, or a table with one such column
        y : array-like, optional
            A class for each sample, an indicator matrix of 0 and 1, or a list of strings for each
            sample. By default the labels are those of the Documents in `X`.

        Returns
        -------
        TaggerClassifier
            This estimator.

        Examples
        --------
        >>> from gensim_labels.sklearn import TaggerClassifier
        >>> classifier = TaggerClassifier(labels=["asthma", "diet"], vector_size=32)
        >>> classifier.fit(["wheezing", "salt"], [[1, 0], [0, 1]]).tagger_.label_counts
        {'asthma': 1, 'diet': 1}
        """
        threshold = self.threshold
        if threshold is not None:
            threshold = checks.number("threshold", threshold, high=1.0)
        documents = _documents(X)
        options = self._tagger_options(has_targets=y is not None)
        if y is None:
            y = [document.labels for document in documents]
        taxonomy = None if self.taxonomy is None else as_taxonomy(self.taxonomy)
        targets = _targets.read_targets(y, self.labels, taxonomy)
        _check_lengths(documents, targets.sets)
        corpus = [replace(x, labels=ids) for x, ids in zip(documents, targets.sets, strict=True)]
        tagger = Tagger(corpus, taxonomy=targets.taxonomy, **options)
        if threshold is None:
            threshold = tagger.threshold_for() if tagger.calibrated else 0.5
        self.tagger_ = tagger
        self.threshold_ = threshold
        self._form = targets.form
        self._class_shares = targets.class_shares
        self._columns = targets.columns or list(tagger.taxonomy.index.ids)
        self.classes_ = np.array(self._columns) if targets.classes is None else targets.classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each label's probability.

        Parameters
        ----------
        X
            As in `fit`.

        Returns
        -------
        ndarray of float32, shape (samples, len(classes_))
            A row adds up to 1 only if each sample has one class. For a text in which the Tagger
            knows no word it then holds the classes' shares, and otherwise zeros.

        Examples
        --------
        >>> from gensim_labels.sklearn import TaggerClassifier
        >>> classifier = TaggerClassifier(vector_size=32).fit(["cough", "salt"], ["asthma", "diet"])
        >>> classifier.predict_proba(["a diet"]).argmax(axis=1).tolist()
        [1]
        """
        check_is_fitted(self)
        documents, tagger = _documents(X), snapshot(self.tagger_)
        rows = label_rows(tagger.taxonomy, self._columns)
        result = np.zeros((len(documents), len(rows)), dtype=np.float32)
        scored = scored_labels(tagger, documents, np.unique(rows), None)
        for sample, (scored_rows, scores) in enumerate(scored):
            by_row = np.zeros(len(tagger.taxonomy), dtype=np.float32)
            by_row[scored_rows] = scores
            result[sample] = by_row[rows]
        if self._class_shares is not None:
            result[~result.any(axis=1)] = self._class_shares
            result /= result.sum(axis=1, keepdims=True)
        return result

    def predict(self, X: Any) -> Any:
        """Return the labels that reach `threshold_`, or the likeliest class.

        Parameters
        ----------
        X
            As in `fit`.

        Returns
        -------
        ndarray or list of list of str
            Classes, an indicator matrix or lists of labels, as `fit` was given.

        Examples
        --------
        >>> from gensim_labels.sklearn import TaggerClassifier
        >>> classifier = TaggerClassifier(vector_size=32).fit(["cough", "salt"], ["asthma", "diet"])
        >>> classifier.predict(["a diet"]).tolist()
        ['diet']
        """
        found = self._predicted_columns(X)
        if self._form == CLASSES:
            return self.classes_[[columns[0] for columns in found]]
        if self._form == LISTS:
            return _LabelLists(self.classes_[columns].tolist() for columns in found)
        matrix = np.zeros((len(found), len(self._columns)), dtype=np.int8)
        for row, columns in zip(matrix, found, strict=True):
            row[columns] = 1
        return matrix

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the micro F1 of `predict`. For classes that is the accuracy.

        Parameters
        ----------
        X, y
            As in `fit`. A DataFrame's columns go by their names, in any order.
        sample_weight : array-like of shape (samples,), optional

        Returns
        -------
        float

        Examples
        --------
        >>> from gensim_labels.sklearn import TaggerClassifier
        >>> classifier = TaggerClassifier(vector_size=32).fit(["cough", "salt"], ["asthma", "diet"])
        >>> classifier.score(["a diet", "asthma"], ["diet", "diet"])
        0.5
        """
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
        return tags

    def _tagger_options(self, *, has_targets: bool) -> dict[str, Any]:
        names = ("encoder", "vector_size", "epochs", "alpha", "workers", "seed", "unknown_labels")
        values = {name: getattr(self, name) for name in (*names, "unlabelled")}
        given = {name: value for name, value in values.items() if value is not None}
        if has_targets:  # `score` and scikit-learn's metrics take y for the whole truth too
            given.setdefault("unlabelled", "negative")
        return {"language": self.language, "progress": False, **given, **(self.options or {})}

    def _gold_sets(self, y: Any) -> list[set[Any]]:
        form = _targets.form_of(y)
        if form == CLASSES and self._form == CLASSES:
            ids = dict(zip(self.classes_.tolist(), self._columns, strict=True))
            return [{ids.get(x) or self._id(x)} for x in np.ravel(y).tolist()]
        is_one_indicator = form == CLASSES and self._form == MATRIX and np.ndim(y) == 2
        if form == MATRIX or is_one_indicator:
            sets = _targets.indicated_labels(y, self._columns_of(y))
        else:
            sets = _targets.label_lists(y)
        return [set(map(self._id, labels)) for labels in sets]

    def _columns_of(self, y: Any) -> list[str]:
        """Return the label of each column of an indicator matrix."""
        header = _targets.header_of(y)
        has_names = self.classes_.dtype.kind == "U"
        if header is None or not has_names:
            return self._columns
        columns = [self._id(name) for name in _targets.label_ids(header, None)]
        _targets.check_same_labels(columns, self._columns)
        return columns

    def _id(self, key: str) -> str:
        label = self.tagger_.taxonomy.get(key) if self.taxonomy is not None else None
        return label.id if label else key

    def _predicted_columns(self, X: Any) -> list[list[int]]:
        check_is_fitted(self)
        if self._form == CLASSES:
            return self.predict_proba(X).argmax(axis=1)[:, None].tolist()
        tagger = self.tagger_
        column = {self._id(id): n for n, id in enumerate(self._columns)}
        labels = None if column.keys() == tagger.taxonomy.index.row.keys() else list(column)
        rankings = tagger.predict(_documents(X), threshold=self.threshold_, labels=labels)
        return [[column[id] for id, _ in ranking] for ranking in rankings]


def _documents(X: Any) -> list[Document]:
    if hasattr(X, "columns") or sp.issparse(X) or getattr(X, "ndim", 1) == 2:
        if sp.issparse(X) or X.shape[1] != 1:
            raise InputError(f"X must be texts, not features or a table of shape {X.shape}")
        X = np.asarray(X)[:, 0]
    return list(as_documents(X))


def _check_lengths(documents: Sequence[Document], targets: Sequence[Any]) -> None:
    if len(targets) != len(documents):
        raise InputError(f"X has {len(documents):,} samples, and y has {len(targets):,}")
