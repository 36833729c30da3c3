"""AiTextML's weights, and what it saves. The fields' names are part of the file format."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_labels._base.model import CommonState
from gensim_labels.aitextml._documents import DocumentIndex
from gensim_labels.aitextml._options import Options
from gensim_labels.aitextml._words import Vocabulary
from gensim_labels.errors import InputError


@dataclass(frozen=True)
class Weights:
    """The arrays that training changes, by the model's attribute and the paper's letter."""

    wv: np.ndarray  # U (words, size)
    syn1neg: np.ndarray  # U' (words, (2 * window + 1) * size)
    dv: np.ndarray  # X (documents, size)
    lv: np.ndarray  # Y (labels, size)
    bilinear: np.ndarray  # W (size, size)

    def check(self, shapes: dict[str, tuple[int, ...]]) -> None:
        """The kernels trust their input, and any caller can reach the model's attributes."""
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape or array.dtype != np.float32 or not array.flags.c_contiguous:
                raise InputError(
                    f"{name} must be a C-ordered float32 array of shape {shape}, but is "
                    f"{array.dtype} {array.shape}. Change the words with build_vocab(update=True) "
                    "and the labels with add_labels; vector_size and window are fixed."
                )


# The model's attributes that are saved as they are.
PLAIN_ATTRIBUTES = (
    "losses",
    "train_count",
    "total_train_time",
    "corpus_count",
    "corpus_total_words",
    "effective_min_count",
    "min_alpha_yet_reached",
    "comment",
    "_adapt_min_count",
    "_epochs_trained",
    "_lineage",
    "_new_labels_stale",
)


@dataclass
class AiTextMLState:
    common: CommonState
    options: Options
    attributes: dict[str, Any]  # the plain ones, without a leading underscore
    vocabulary: Vocabulary
    documents: DocumentIndex
    label_counts: np.ndarray
    weights: Weights
