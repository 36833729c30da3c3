"""What AiTextML learns, and what it saves. The fields' names are part of the file format."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.keyed_vectors import row_locks
from gensim_labels._base.model import CommonState
from gensim_labels._utils.sparse import Sparse
from gensim_labels.aitextml._documents import DocumentIndex
from gensim_labels.aitextml._hyperparameters import Hyperparameters
from gensim_labels.aitextml._tokenizer import TokenizerSignature
from gensim_labels.aitextml._vocabulary import Vocabulary
from gensim_labels.aitextml._words_mode._scoring import WordScoring
from gensim_labels.errors import InputError


@dataclass(frozen=True)
class Offsets:
    """What the words mode adds to the score of a label without examples.

    The defaults serve a corpus that is too small to learn them from.
    """

    added: float = 0.1  # for one that came after training
    unused: float = 0.0  # for one that the training documents could have had


@dataclass(frozen=True)
class Space:
    """The words, documents and labels, and their weights. Only an epoch changes it in place."""

    vocabulary: Vocabulary
    documents: DocumentIndex
    label_counts: np.ndarray  # (labels,)
    # Named as the model's attributes, with the paper's letters.
    wv: np.ndarray  # U (words, size)
    syn1neg: np.ndarray  # U' (words, output size)
    dv: np.ndarray  # X (documents, size)
    lv: np.ndarray  # Y (labels, size)
    bilinear: np.ndarray  # W (size, size)
    # A mode's further float32 for each word (words,) and each label (labels,). They start at 0.
    word_extras: dict[str, np.ndarray]
    label_extras: dict[str, np.ndarray]
    # The number of labelled documents that were trained on while each label was there (labels,).
    label_chances: np.ndarray
    # Only the words mode uses the rest. The first two serve labels without examples.
    offsets: Offsets = Offsets()
    whitening: np.ndarray | None = None  # (size, size)
    # TF-IDF weights (documents, words). Documents that were not trained on may lack a row.
    keywords: Sparse = field(default_factory=lambda: Sparse.empty(0, 0))

    def check(self, size: int, output_size: int) -> None:
        """Refuse arrays of the wrong form: callers may replace them, and kernels trust them."""
        shapes = {
            "wv": (len(self.vocabulary), size),
            "syn1neg": (len(self.vocabulary), output_size),
            "dv": (len(self.documents), size),
            "lv": (len(self.label_counts), size),
            "bilinear": (size, size),
        }
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape or array.dtype != np.float32 or not array.flags.c_contiguous:
                raise InputError(
                    f"{name} must be a C-ordered float32 array of shape {shape}, but is "
                    f"{array.dtype} {array.shape}. Change the words with build_vocab(update=True) "
                    "and the labels with add_labels; vector_size and window are fixed."
                )


class Locks(NamedTuple):
    """gensim's `vectors_lockf`, with a factor on the steps of each row. At 0 a vector stays."""

    wv: np.ndarray
    dv: np.ndarray
    lv: np.ndarray

    @classmethod
    def of(cls, *parts: KeyedVectors) -> "Locks":
        """Read those of `wv`, `dv` and `lv`."""
        locks = cls(*map(row_locks, parts))
        for name, factors in locks._asdict().items():
            if not np.isfinite(factors).all():
                raise InputError(f"{name}.vectors_lockf holds values that are not finite")
        return locks


# The model's attributes that are saved as they are.
PLAIN_ATTRIBUTES = (
    "losses",
    "train_count",
    "total_train_time",
    "corpus_count",
    "corpus_total_words",
    "effective_min_count",
    "min_alpha_yet_reached",
    "_adapt_min_count",
    "_epochs_trained",
    "_lineage",
    "_new_labels_stale",
    "_trained_on_tokens",
)


@dataclass
class AiTextMLState:
    common: CommonState
    options: Hyperparameters
    attributes: dict[str, Any]  # the plain ones, without a leading underscore
    space: Space
    word_scoring: WordScoring | None  # None in the paper's mode
    tokenizer: TokenizerSignature | None  # None for the package's own
