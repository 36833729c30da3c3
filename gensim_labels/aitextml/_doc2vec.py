"""Doc2Vec's other public methods: adapted where they make sense here, refused where not."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from gensim_labels._base.keyed_vectors import keyed_vectors, spaceless_keys
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels.aitextml._weights import Weights
from gensim_labels.errors import InputError

_ONE_STEP = "build_vocab(corpus) sets up the words, documents and labels together"
_NO_TREE = "it needs hierarchical softmax, and this model trains by negative sampling"
_BYTES_PER_KEY = 200  # gensim's own estimate for a str with its list and dict entries


def _refused(name: str, reason: str) -> Callable[..., NoReturn]:
    def method(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"AiTextML has no {name}: {reason}")

    method.__name__, method.__doc__ = name, f"Not supported: {reason}."
    return method


class Doc2VecMethods(Weights):
    add_null_word = _refused("add_null_word", _ONE_STEP)
    build_vocab_from_freq = _refused("build_vocab_from_freq", _ONE_STEP)
    init_weights = _refused("init_weights", _ONE_STEP)
    prepare_vocab = _refused("prepare_vocab", _ONE_STEP)
    prepare_weights = _refused("prepare_weights", _ONE_STEP)
    reset_from = _refused("reset_from", _ONE_STEP)
    scan_vocab = _refused("scan_vocab", _ONE_STEP)
    update_weights = _refused("update_weights", "use build_vocab(corpus, update=True)")
    create_binary_tree = _refused("create_binary_tree", _NO_TREE)
    score = _refused("score", f"{_NO_TREE}; to score labels, use predict")
    predict_output_word = _refused(
        "predict_output_word", "a word is predicted from a document and an ordered window"
    )

    def get_latest_training_loss(self) -> float:
        """Give the last epoch's weighted loss (Eq. 14), or 0 before training."""
        return self.losses[-1]["total"] if self.losses else 0.0

    def init_sims(self, replace: bool = False) -> None:
        """Compute the norms of `dv`, which gensim now does on demand."""
        if replace:
            raise NotImplementedError(
                "AiTextML has no init_sims(replace=True): training needs the vectors' lengths. "
                "Use dv.get_normed_vectors()."
            )
        self.dv.fill_norms(force=True)

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Estimate the bytes of each part and their "total", under Doc2Vec's names."""
        row = 4 * self.vector_size
        ours = {
            "labels": len(self.taxonomy) * (row + _BYTES_PER_KEY),
            "bilinear": self.vector_size * row,
        }
        return dict(super().estimate_memory(vocab_size, {**(report or {}), **ours}))

    def save_word2vec_format(
        self,
        fname: PathLike,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: PathLike | None = None,
        binary: bool = False,
    ) -> None:
        """Write word or document vectors as Doc2Vec does, with `_` for a space in a key.

        For the labels, use `export_vectors`.
        """
        parts = [(self.wv, "")] * bool(word_vec) + [(self.dv, prefix)] * bool(doctag_vec)
        if not parts or not len(self.wv):
            raise InputError("There is nothing to write: no vocabulary, or no vectors asked for")
        keys = spaceless_keys([start + key for kv, start in parts for key in kv.index_to_key])
        counts = np.zeros(len(keys), np.int64)
        if word_vec:
            counts[: len(self.wv)] = self.wv.expandos["count"]
        joined = keyed_vectors(keys, np.concatenate([kv.vectors for kv, _ in parts]), counts)
        with replacing(fname) as scratch:
            joined.save_word2vec_format(str(scratch), fvocab and str(fvocab), binary)
