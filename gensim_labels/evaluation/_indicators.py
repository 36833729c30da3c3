"""Gold labels that come as a matrix of 0 and 1."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils import checks
from gensim_labels.errors import InputError


def label_lists(corpus: Any, columns: Sequence[str] | None) -> Iterable[Any]:
    """Turn an indicator matrix (documents, columns) into label lists. Leave all else as it is.

    A DataFrame names its own columns, unless they are merely numbered.
    """
    matrix = _indicators(corpus, columns)
    if matrix is None:
        return corpus
    width = matrix.shape[1]
    if hasattr(corpus, "columns") and list(corpus.columns) != list(range(width)):
        columns = [checks.identifier("A column's label", name) for name in corpus.columns]
    if columns is None:
        raise InputError(
            "The gold labels are a matrix of 0 and 1, and nothing names its columns. Make it a "
            "DataFrame with a label as each column's name, or give a list of labels for each "
            "document. The labels 0 and 1 themselves must then be text."
        )
    if width != len(columns):
        raise InputError(f"The gold matrix has {width:,} columns, and the scores {len(columns):,}")
    rows = (matrix.indices[start:end] for start, end in pairwise(matrix.indptr))
    return ([columns[column] for column in row] for row in rows)


def _indicators(corpus: Any, columns: Sequence[str] | None) -> sp.csr_array | None:
    if sp.issparse(corpus):
        return sp.csr_array(corpus != 0)
    if not hasattr(corpus, "shape") and not _holds_rows_of_numbers(corpus):
        return None
    try:
        array = np.asarray(corpus)
        if array.ndim != 2 or not array.size or not np.isin(array, (0, 1)).all():
            return None
    except (TypeError, ValueError):  # rows of unequal length, or missing values
        return None
    if array.dtype.kind in "US" or _lists_the_labels_0_and_1(corpus, array, columns):
        return None
    return sp.csr_array(array.astype(bool))


def _holds_rows_of_numbers(corpus: Any) -> bool:
    first = corpus[0] if isinstance(corpus, Sequence) and len(corpus) else None
    if not isinstance(first, list | tuple | np.ndarray) or not len(first):
        return False
    return isinstance(first[0], Real | np.bool_)


def _lists_the_labels_0_and_1(corpus: Any, array: np.ndarray, columns: Any) -> bool:
    """Tell `[[0], [1]]`, as numbered classes are given, from a matrix with few columns."""
    width = array.shape[1]
    if hasattr(corpus, "columns") or array.dtype == bool or width == len(columns or ()):
        return False
    repeats = width > 2 or (width == 2 and (array[:, 0] == array[:, 1]).any())
    return not repeats and (width == 1 or isinstance(corpus, Sequence))
