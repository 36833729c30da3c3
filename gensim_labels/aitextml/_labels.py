"""The label vectors outside training: their start, new labels, and a change of taxonomy."""

import numpy as np

from gensim_labels.aitextml._starts import limited, random_rows
from gensim_labels.errors import examples, warn
from gensim_labels.taxonomy import LabelIndex, TaxonomyChanges


def random_start(counts: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Draw vectors (labels, size) for labels that have `counts` (labels,) documents.

    Those in use draw first, so that the rest of the taxonomy has no effect on training.
    """
    drawn = random_rows(len(counts), size, seed, "labels")
    vectors = np.empty_like(drawn)
    vectors[np.argsort(counts == 0, kind="stable")] = drawn
    return vectors


def carried_over(
    vectors: np.ndarray, counts: np.ndarray, new_rows: np.ndarray, label_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Move `vectors` (old labels, size) and `counts` to `new_rows`, where -1 drops a label.

    Merged labels weigh in by their examples. Rows that no label moves to are zero.
    """
    kept = new_rows >= 0
    vectors, counts, new_rows = vectors[kept], counts[kept], new_rows[kept]
    new_counts = np.zeros(label_count, np.int64)
    np.add.at(new_counts, new_rows, counts)
    totals = new_counts[new_rows]
    shares = np.where(totals > 0, counts / np.maximum(totals, 1), 1).astype(np.float32)
    new_vectors = np.zeros((label_count, vectors.shape[1]), np.float32)
    np.add.at(new_vectors, new_rows, shares[:, None] * vectors)
    return new_vectors, new_counts


def changed_rows(index: LabelIndex, changes: TaxonomyChanges) -> np.ndarray:
    """Give the rows of the labels that have another text or place than before."""
    ids = {*changes.added, *changes.renamed, *changes.reworded, *changes.moved}
    return index.rows(sorted(ids.union(changes.merged.values())))


def inherit_from_parents(
    vectors: np.ndarray, rows: np.ndarray, index: LabelIndex, seed: int
) -> None:
    """Set these rows of `vectors` (labels, size) to their parents' mean, from the top down."""
    for row in np.asarray(index.order)[np.isin(index.order, rows)]:
        parents = vectors[index.parents[row]]
        mean = parents.sum(axis=0) / max(len(parents), 1)
        # The noise keeps siblings apart, and gensim's cosines defined for a root.
        noise = random_rows(1, vectors.shape[1], seed, index.ids[row])[0]
        vectors[row] = limited(noise + mean)


def warn_textless(ids: list[str]) -> None:
    if ids:
        warn(
            f"The model knows no word in the text of {len(ids):,} labels: {examples(ids)}. "
            "Each takes the mean vector of its parents, or scores near 0 if it has none. "
            "Give them descriptions in the words of the corpus."
        )
