"""Carry the labels over to another taxonomy."""

from dataclasses import replace

import numpy as np

from gensim_labels.aitextml._space import Space
from gensim_labels.errors import examples, warn
from gensim_labels.taxonomy import LabelIndex, TaxonomyChanges


def with_labels_moved(space: Space, new_rows: np.ndarray, label_count: int) -> Space:
    """Move the labels to `new_rows` (old labels,), where -1 drops one.

    Merged labels weigh in by their examples. Rows that no label moves to are zero.
    """
    kept = np.flatnonzero(new_rows >= 0)
    targets, old_counts = new_rows[kept], space.label_counts[kept]
    counts = np.zeros(label_count, np.int64)
    np.add.at(counts, targets, old_counts)
    totals = counts[targets]
    shares = np.where(totals > 0, old_counts / np.maximum(totals, 1), 1).astype(np.float32)

    def moved(values: np.ndarray) -> np.ndarray:
        means = np.zeros((label_count, *values.shape[1:]), np.float32)
        np.add.at(means, targets, (shares * values[kept].T).T)
        return means

    extras = {name: moved(extra) for name, extra in space.label_extras.items()}
    return replace(space, label_counts=counts, lv=moved(space.lv), label_extras=extras)


def changed_rows(index: LabelIndex, changes: TaxonomyChanges) -> np.ndarray:
    """Give the rows of the labels that have another text or place than before."""
    ids = {*changes.added, *changes.renamed, *changes.reworded, *changes.moved}
    return index.rows(sorted(ids.union(changes.merged.values())))


def warn_textless(ids: list[str]) -> None:
    if ids:
        warn(
            f"The model knows no word in the text of {len(ids):,} labels: {examples(ids)}. "
            "Each takes the mean vector of its parents, or scores near 0 if it has none. "
            "Give them descriptions in the words of the corpus."
        )
