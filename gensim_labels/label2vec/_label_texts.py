"""Find the labels whose names, synonyms and descriptions are alike, by TF-IDF."""

from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import fitted_tfidf
from gensim_labels.taxonomy import Label, LabelIndex
from gensim_labels.text import tokenize

NAME_WEIGHT = 3.0  # against a word of the synonyms or the description
STEM_LENGTH = 6  # letters; a stemmer would have to know the language

# Reading a large vocabulary takes seconds, and a loop of single epochs would do it each time.
_cache: WeakKeyDictionary[LabelIndex, Sparse] = WeakKeyDictionary()


def text_neighbours(
    index: LabelIndex, rows: np.ndarray, candidates: np.ndarray, topn: int
) -> sp.csr_array:
    """Return the cosines (rows, candidates) of each of `rows` to its `topn` nearest candidates."""
    if index not in _cache:
        _cache[index] = _tfidf_vectors(index)
    vectors = _cache[index]
    return vectors.take(rows).product_top(vectors.take(candidates).transpose(), topn).to_scipy()


def text_neighbours_among(index: LabelIndex, rows: np.ndarray, topn: int) -> sp.csr_array:
    """Return the cosines (rows, rows) of each of `rows` to the `topn` nearest of the others."""
    cosines = text_neighbours(index, rows, rows, topn + 1)
    return cosines - sp.diags_array(cosines.diagonal())


def _tfidf_vectors(index: LabelIndex) -> Sparse:
    def terms(text: str) -> list[str]:
        return [token[:STEM_LENGTH] for token in tokenize(text)]

    names = [[] if _is_named_by_code(label) else terms(label.name) for label in index.labels]
    others = (terms(" ".join([*label.synonyms, label.description])) for label in index.labels)
    texts = (name + other for name, other in zip(names, others, strict=True))
    name_lengths = np.array([len(name) for name in names], np.int32)
    return fitted_tfidf(texts, title_lengths=name_lengths, title_weight=NAME_WEIGHT)


def _is_named_by_code(label: Label) -> bool:
    """Tell whether a label has a code for a name. Codes resemble each other only by chance."""
    return label.name == label.id and any(map(str.isdigit, label.id))
