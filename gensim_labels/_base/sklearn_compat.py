"""Two questions that scikit-learn answers wrongly for label sets, and has no hook for.

These are all that `TaggerClassifier` knows of scikit-learn's insides. Should those change, both
functions fall back to doing nothing, and the tests of tests/test_sklearn.py that name them fail.
"""

import inspect
from typing import Any

import numpy as np

# From `__sklearn_tags__` up to the function that asks, through a search and a few pipelines.
_CALLERS_TO_SEARCH = 16


def target_being_split() -> Any:
    """Give the `y` for which a caller in scikit-learn is choosing folds, or None.

    `cross_val_score(estimator, X, y, cv=5)` and its kin call `check_cv(5, y,
    classifier=is_classifier(estimator))`. Classes need a yes, to be stratified. Lists of labels
    need a no, or it raises. The estimator is the same in both cases and is not shown `y`, so only
    the caller's frame can tell them apart. An explicit splitter, such as `KFold(5)`, needs no help.
    """
    frame = inspect.currentframe()
    for _ in range(_CALLERS_TO_SEARCH):
        if frame is None:
            break
        module = frame.f_globals.get("__name__", "")
        if module.startswith("sklearn.") and "check_cv" in frame.f_code.co_names:
            return frame.f_locals.get("y")
        frame = frame.f_back
    return None


def as_label_columns(classes: np.ndarray) -> np.ndarray:
    """Give a `classes_` that the scorers do not take for the two classes of one label.

    With one or two items they would drop a column of `predict_proba`, as `type_of_target` then says
    "binary". It counts the distinct values by a list that scikit-learn caches on the dtype. The one
    attached here repeats a label to reach three, so whatever else reads it finds the right labels.
    """
    if len(classes) > 2:
        return classes
    padded = np.sort(np.resize(classes, 3))
    return classes.view(np.dtype(classes.dtype, metadata={"unique": padded}))
