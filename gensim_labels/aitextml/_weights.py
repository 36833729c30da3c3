"""AiTextML's options and parameters, and their saved state."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import Doc2Vec, KeyedVectors

from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._base.model import CommonState, LabelModel
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._storage.fields import State, from_state
from gensim_labels.aitextml import _options
from gensim_labels.aitextml._documents import DocumentVectors
from gensim_labels.aitextml._words import PADDING, noise_guide
from gensim_labels.errors import InputError

# Attributes that are saved as they are.
_PLAIN = (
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


class Weights(LabelModel, Doc2Vec):
    """The paper's U (`wv`), U' (`syn1neg`), X (`dv`), Y (`lv`) and W (`bilinear`)."""

    _kind = "AiTextML"

    rank_weight: float
    doc_weight: float
    label_weight: float
    margin: float
    max_draws: int | None
    infer_epochs: int | None
    new_labels: str
    bilinear: np.ndarray
    losses: list[dict[str, float]]

    # These belong to the running program, and are not saved.
    dv_mapfile: Path | None = None

    _adapt_min_count: bool
    _label_counts: np.ndarray

    def _configure(self, options: dict[str, Any]) -> None:
        """Set the options and Doc2Vec's attributes, once the common options are set."""
        options = _options.checked(options)
        Doc2Vec.__init__(
            self,
            dm=1,
            dm_concat=1,
            sample=0,
            shrink_windows=False,
            compute_loss=True,
            workers=self.workers,
            seed=self.seed,
            vector_size=options["vector_size"],
            window=options["window"],
        )
        for name, value in options.items():
            setattr(self, name, value)
        self.effective_min_count = self.min_count
        self.min_alpha_yet_reached = self.alpha
        self._clear_weights()

    def _clear_weights(self) -> None:
        self.wv = KeyedVectors(self.vector_size)
        self.lv = KeyedVectors(self.vector_size)
        self.syn1neg = np.empty((0, self.layer1_size), np.float32)
        self.bilinear = np.eye(self.vector_size, dtype=np.float32)
        self._set_documents(DocumentVectors.empty(self.vector_size))
        self._label_counts = np.zeros(len(self.taxonomy), np.int64)
        self.losses = []
        self._epochs_trained = 0
        self._lineage = 0  # a hash of what shaped the weights, by which a checkpoint knows them
        self._new_labels_stale = False  # the words have moved since new labels got their vectors

    def _set_words(
        self, words: Sequence[str], counts: np.ndarray, inputs: np.ndarray, outputs: np.ndarray
    ) -> None:
        self.wv = keyed_vectors(words, inputs, counts)
        self.syn1neg = outputs
        self.make_cum_table()

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Rebuild the table that noise words are drawn from, after a change of `ns_exponent`."""
        if domain != 2**31 - 1:
            raise InputError("The kernels draw noise words from the default domain only")
        Doc2Vec.make_cum_table(self)
        self._noise_guide = noise_guide(self.cum_table)

    def _set_documents(self, documents: DocumentVectors) -> None:
        self._documents, self.dv = documents, documents.dv

    @property
    def _document_count(self) -> int:
        return int(self._documents.counted.sum())

    def _word_layer(self) -> kernels.WordLayer:
        """Give one thread its handle on the words."""
        padding = self.wv.key_to_index[PADDING]
        noise = self.cum_table, self._noise_guide
        return kernels.WordLayer(self.wv.vectors, self.syn1neg, *noise, padding, self.negative)

    def _check_weights(self) -> None:
        """The kernels trust their input, and any caller can reach these attributes."""
        _options.checked(vars(self))
        size, words = self.vector_size, len(self.cum_table)
        expected = {
            "wv": (self.wv.vectors, (words, size)),
            "syn1neg": (self.syn1neg, (len(self.wv), (2 * self.window + 1) * size)),
            "dv": (self.dv.vectors, (len(self._documents.fingerprints), size)),
            "lv": (self.lv.vectors, (len(self.taxonomy), size)),
            "bilinear": (self.bilinear, (size, size)),
        }
        for name, (array, shape) in expected.items():
            if array.shape != shape or array.dtype != np.float32 or not array.flags.c_contiguous:
                raise InputError(
                    f"{name} must be a C-ordered float32 array of shape {shape}, but is "
                    f"{array.dtype} {array.shape}. Change the words with build_vocab(update=True) "
                    "and the labels with add_labels; vector_size and window are fixed."
                )

    def _get_state(self) -> State:
        return {
            "common": self._common_state(),
            **{name.lstrip("_"): getattr(self, name) for name in _PLAIN},
            "options": _options.checked(vars(self)),
            "words": {
                "keys": self.wv.index_to_key,
                "counts": self.wv.expandos.get("count", np.empty(0, np.int64)),
                "inputs": self.wv.vectors,
                "outputs": self.syn1neg,
            },
            "documents": self._documents.state(),
            "labels": {"vectors": self.lv.vectors, "counts": self._label_counts},
            "bilinear": self.bilinear,
        }

    def _set_state(self, state: State) -> None:
        self._set_common_state(from_state(CommonState, state["common"]))
        self._configure(state["options"])
        for name in _PLAIN:
            setattr(self, name, state[name.lstrip("_")])
        self.losses = [dict(epoch) for epoch in self.losses]
        words, labels = state["words"], state["labels"]
        if words["keys"]:
            self._set_words(words["keys"], words["counts"], words["inputs"], words["outputs"])
            self._set_documents(DocumentVectors.from_state(state["documents"], self.dv_mapfile))
            self.lv = keyed_vectors(self.taxonomy.index.ids, labels["vectors"])
            self._label_counts, self.bilinear = labels["counts"], state["bilinear"]
            self._check_weights()
