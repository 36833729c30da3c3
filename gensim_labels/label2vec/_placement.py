"""Vectors for the labels that no document has trained."""

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.tfidf import document_frequencies, inverse_document_frequencies, tfidf
from gensim_labels.label2vec._linalg import lengths
from gensim_labels.taxonomy import Label, LabelIndex
from gensim_labels.text import tokenize

# Noise, as a share of a vector's length, keeps unused siblings and their parent apart.
SPREAD = 0.1
TEXT_NEIGHBOURS = 10
TEXT_POWER = 2  # on the cosines of their texts
TEXT_WEIGHT = 0.75  # against the relatives' 1
NAME_WEIGHT = 3.0  # against a word of the synonyms or the description
STEM_LENGTH = 6  # letters; a stemmer would have to know the language


def place_by_relatives(
    vectors: np.ndarray, fixed: np.ndarray, index: LabelIndex, rng: np.random.Generator
) -> np.ndarray:
    """Put each label that is not `fixed` at the mean of its children, or else of its parents.

    A label with no fixed label anywhere in its part of the hierarchy keeps its vector.
    Changes `vectors` (labels, size), and marks the labels that are fixed or placed (labels,).
    """
    placed = fixed.copy()
    waiting = [row for row in index.order if not fixed[row]]
    noise = SPREAD * unit_rows(rng.standard_normal((len(waiting), vectors.shape[1])))
    downward = list(zip(waiting, noise, strict=True))
    # Each offset lengthens a vector a little, which a chain of thousands would compound.
    max_length = 2 * lengths(vectors)[fixed].max(initial=0)
    while True:  # a second round reaches a label's other parents, and their other children
        before = placed.sum()
        for relatives, order in ((index.children, downward[::-1]), (index.parents, downward)):
            for row, offset in order:
                if placed[row]:
                    continue
                known = relatives[row][placed[relatives[row]]]
                if len(known):
                    mean = vectors[known].sum(axis=0) / len(known)
                    length = np.sqrt(mean @ mean)
                    vectors[row] = mean + length * offset
                    if length > max_length:
                        vectors[row] /= 2
                    placed[row] = True
        if placed.sum() in (before, len(placed)):
            return placed


def place_new_labels(
    vectors: np.ndarray,
    new: np.ndarray,
    trained: np.ndarray,
    index: LabelIndex,
    rng: np.random.Generator,
) -> np.ndarray:
    """Start the rows `new` from their relatives, and from the trained labels with similar texts.

    Changes only those rows of `vectors` (labels, size). Gives, of shape (new,), whether there
    was anything to start from.
    """
    sources = np.flatnonzero(trained)
    length = np.median(np.linalg.norm(vectors[sources], axis=1))
    known = np.zeros_like(vectors)
    known[sources] = unit_rows(vectors[sources])
    by_text = unit_rows(_text_neighbours(index, new, sources) @ known[sources])

    parents = index.parents.to_csr(len(index))
    by_siblings = unit_rows(parents[new] @ (parents.T @ known))
    place_by_relatives(known, trained, index, rng)
    by_relatives = unit_rows(unit_rows(known[new]) + by_siblings)

    directions = unit_rows(by_relatives + TEXT_WEIGHT * by_text)
    found = np.count_nonzero(directions, axis=1) > 0
    directions += SPREAD * unit_rows(rng.standard_normal(directions.shape))
    vectors[new[found]] = length * unit_rows(directions[found])
    return found


def _text_neighbours(index: LabelIndex, rows: np.ndarray, sources: np.ndarray) -> sp.csr_array:
    """Weigh the `sources` whose texts are nearest to those of `rows`: (rows, sources)."""
    numbers = numbering()

    def terms(text: str) -> list[int]:
        return [numbers[token[:STEM_LENGTH]] for token in tokenize(text)]

    labels = [index.labels[row] for row in (*rows.tolist(), *sources.tolist())]
    names = [[] if _is_named_by_code(label) else terms(label.name) for label in labels]
    others = (terms(" ".join([*x.synonyms, x.description])) for x in labels)
    texts = Ragged.from_lists(name + other for name, other in zip(names, others, strict=True))
    if not numbers:
        return sp.csr_array((len(rows), len(sources)), dtype=np.float32)
    idf = inverse_document_frequencies(document_frequencies(texts, len(numbers)), len(texts))
    name_lengths = np.array([len(name) for name in names], np.int32)
    weighted = tfidf(texts, idf, title_lengths=name_lengths, title_weight=NAME_WEIGHT)
    queries = weighted.take(np.arange(len(rows)))
    candidates = weighted.take(np.arange(len(rows), len(texts)))
    cosines = queries.product_top(candidates.transpose(), TEXT_NEIGHBOURS)
    return cosines.with_weights(cosines.weights**TEXT_POWER).to_scipy()


def _is_named_by_code(label: Label) -> bool:
    """A label without a name goes by its id, and codes resemble each other by chance."""
    return label.name == label.id and any(map(str.isdigit, label.id))
