"""Read `y` by scikit-learn's conventions, and give each class or column its label."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils import checks
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy import Label, Taxonomy

# The forms of y. Fitted estimators keep these values in their pickles.
CLASSES, MATRIX, LISTS = "one", "matrix", "lists"


class Targets(NamedTuple):
    """`y`, as a Tagger learns it."""

    form: str
    taxonomy: Taxonomy | None
    sets: list[tuple[str, ...]]  # each sample's labels
    columns: list[str]  # the id of each column of `predict_proba`; empty for all labels
    classes: np.ndarray | None = None  # `classes_`, where those are not the ids
    class_shares: np.ndarray | None = None  # where each sample has one class


def read_targets(y: Any, labels: Sequence[Any] | None, taxonomy: Taxonomy | None) -> Targets:
    form = form_of(y)
    if form == CLASSES and _is_one_labels_indicator(y, labels, taxonomy):
        form = MATRIX
    if form == CLASSES:
        return _class_targets(y, labels, taxonomy)
    if form == MATRIX:
        return _matrix_targets(y, labels, taxonomy)
    columns = [] if labels is None else label_ids(labels, taxonomy)
    return Targets(LISTS, _or_flat(taxonomy, columns), label_lists(y), columns)


def form_of(y: Any) -> str:
    """Tell collections of text from what scikit-learn's `type_of_target` knows; refuse the rest."""
    from sklearn.utils.multiclass import type_of_target

    if sp.issparse(y):
        return MATRIX
    if isinstance(y, str) or not hasattr(y, "__len__"):
        raise InputError(f"y must hold the labels of each sample, not be a {type(y).__name__}")
    rows = _rows(y)
    if not any(map(_is_collection, rows)):
        if any(map(checks.is_missing, rows)):
            raise InputError("y lacks a sample's label. Drop that sample, or give lists of labels.")
        if type_of_target(np.array(rows)) == "continuous":
            raise InputError("y holds fractions, and a Tagger learns classes or labels")
        return CLASSES
    if all(isinstance(label, str) for row in rows if _is_collection(row) for label in row):
        return LISTS
    if all(_is_collection(row) and len(row) == len(rows[0]) for row in rows):
        return MATRIX
    raise InputError("Lists of labels must hold text. Give numeric ids as strings.")


def label_lists(y: Any) -> list[tuple[str, ...]]:
    return [checks.identifiers("A label", labels) for labels in _rows(y)]


def indicated_labels(y: Any, columns: Sequence[str]) -> list[tuple[str, ...]]:
    """Return each row's labels, for a matrix of shape (samples, columns)."""
    values = sp.csr_array(y).data if sp.issparse(y) else np.asarray(y)
    if not all(value in (0, 1) for value in _distinct(values)):
        raise InputError(
            f"An indicator matrix holds only 0 and 1, and y has {examples(_distinct(values))}. "
            "For -1 and 1, pass y > 0. Give lists of numeric ids as strings."
        )
    matrix = sp.csr_array(y if sp.issparse(y) else values.astype(bool)) != 0
    if matrix.shape[1] != len(columns):
        raise InputError(f"y has {matrix.shape[1]:,} columns for {len(columns):,} labels")
    return [tuple(columns[n] for n in row) for row in matrix.tolil().rows]


def header_of(y: Any) -> list[Any] | None:
    """Return a DataFrame's column names. The numbers that pandas gives by default are none."""
    if not hasattr(y, "columns") or list(y.columns) == list(range(len(y.columns))):
        return None
    return list(y.columns)


def label_ids(names: Iterable[Any], taxonomy: Taxonomy | None) -> list[str]:
    ids = [taxonomy[name].id if taxonomy else Label(name).id for name in names]
    if len(set(ids)) < len(ids):
        raise InputError("Two columns stand for the same label")
    return ids


def check_same_labels(header: Iterable[str], expected: Iterable[str]) -> None:
    differing = sorted(set(header) ^ set(expected))
    if differing:
        raise InputError(
            f"The header of y and the estimator's labels differ in {examples(differing)}"
        )


def _matrix_targets(y: Any, labels: Sequence[Any] | None, taxonomy: Taxonomy | None) -> Targets:
    """The columns keep the order of `y`, since scikit-learn's metrics compare them by position."""
    header, classes = header_of(y), None
    if header is not None:
        columns = label_ids(header, taxonomy)
        if labels is not None:
            check_same_labels(columns, label_ids(labels, taxonomy))
    elif labels is not None:
        columns = label_ids(labels, taxonomy)
    elif taxonomy is None:
        classes = np.arange(np.shape(y)[1])
        columns = list(map(_made_up_name, classes))
    else:
        raise InputError(
            "With a taxonomy, give the label of each column of y as labels=. A DataFrame's header "
            "does not pass through cross_val_predict.",
            option="labels",
        )
    sets = indicated_labels(y, columns)
    return Targets(MATRIX, _or_flat(taxonomy, columns), sets, columns, classes)


def _class_targets(y: Any, labels: Sequence[Any] | None, taxonomy: Taxonomy | None) -> Targets:
    classes, codes = np.unique(np.array(_rows(y)), return_inverse=True)
    values = classes.tolist()
    if isinstance(values[0], str):
        columns = label_ids(values, taxonomy)
    elif labels is not None or taxonomy is not None:
        columns = _numbered_labels([int(value) for value in values], labels, taxonomy)
    else:
        columns = [str(value) for value in values]
        taxonomy = Taxonomy(Label(id, _made_up_name(n)) for n, id in enumerate(columns))
    sets: list[tuple[str, ...]] = [(columns[code],) for code in codes]
    shares = np.bincount(codes) / len(codes)
    return Targets(CLASSES, _or_flat(taxonomy, columns), sets, columns, classes, shares)


def _numbered_labels(
    numbers: list[int], labels: Sequence[Any] | None, taxonomy: Taxonomy | None
) -> list[str]:
    """Return the label of each number, which is either its id or its place in `labels`.

    `VotingClassifier` and `cross_val_predict` replace the classes by their places in sorted order,
    from 0 on. So the numbers are refused unless only one reading fits them.
    """
    as_ids = [str(number) for number in numbers]
    readings = set()
    if labels is None:
        if taxonomy is not None and 0 not in numbers and all(id in taxonomy for id in as_ids):
            readings.add(tuple(label_ids(as_ids, taxonomy)))
    else:
        ids = label_ids(labels, taxonomy)
        if set(as_ids) <= set(ids):
            readings.add(tuple(as_ids))
        is_sorted = list(labels) == sorted(labels)
        if is_sorted and numbers[0] >= 0 and numbers[-1] == len(labels) - 1:
            readings.add(tuple(ids[number] for number in numbers))
    if len(readings) != 1:
        raise InputError(
            f"y holds the numbers {examples(numbers)}, and it is unclear which labels they stand "
            "for. Give y as text. If scikit-learn has numbered the classes, as VotingClassifier "
            "and cross_val_predict do, also pass labels=sorted(set(y)).",
            option="labels",
        )
    return list(readings.pop())


def _is_one_labels_indicator(
    y: Any, labels: Sequence[Any] | None, taxonomy: Taxonomy | None
) -> bool:
    """A single column holds classes, unless the caller has named it as one label."""
    if np.shape(y)[1:] != (1,) or not set(_rows(y)) <= {0, 1}:
        return False
    if labels is not None:
        return len(labels) == 1
    header = header_of(y)
    return header is not None and taxonomy is not None and header[0] in taxonomy


def _rows(y: Any) -> list[Any]:
    """Return an item for each sample. An array or table of one column gives its cells."""
    if not hasattr(y, "shape"):
        return list(y)
    array = np.asarray(y)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0].tolist()
    return array.tolist() if array.ndim == 1 else list(array)


def _distinct(values: np.ndarray) -> list[Any]:
    if values.dtype == object:  # its items need not be comparable
        return [
            "a missing value" if checks.is_missing(x) else x for x in dict.fromkeys(values.flat)
        ]
    return np.unique(values).tolist()


def _is_collection(row: Any) -> bool:
    return hasattr(row, "__len__") and not isinstance(row, str | bytes)


def _or_flat(taxonomy: Taxonomy | None, ids: list[str]) -> Taxonomy | None:
    """Name all labels, since one may have no example in this fold."""
    return Taxonomy(map(Label, ids)) if taxonomy is None and ids else taxonomy


def _made_up_name(number: int) -> str:
    """A bare number, or "True", would match the words of a text."""
    return f"column{number}"
