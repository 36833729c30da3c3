"""Label2Vec's weights: how they begin and grow, what they answer, and how they are saved."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from gensim_labels._base.gensim_threads import GensimTraining
from gensim_labels._base.keyed_vectors import keyed_vectors
from gensim_labels._base.model import CommonState
from gensim_labels._base.queries import Within, branch_mask, label_rows, label_vectors, ranked_table
from gensim_labels._storage.fields import State, from_state
from gensim_labels._utils import checks
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.errors import InputError
from gensim_labels.label2vec._counts import LabelCounts
from gensim_labels.label2vec._geometry import aligned_zeros
from gensim_labels.label2vec._placement import place_by_relatives
from gensim_labels.label2vec._sgd import JOB_PAIRS
from gensim_labels.label2vec._tree import HuffmanTree, tree_by_descendants
from gensim_labels.taxonomy import Taxonomy

if TYPE_CHECKING:
    import pandas as pd

_WORD2VEC_OPTIONS = ("vector_size", "epochs", "alpha", "min_alpha")
_OWN_OPTIONS = ("solver", "hierarchy_weight", "smoothing", "init")
_TALLIES = ("train_count", "total_train_time", "corpus_count", "corpus_total_words")
_LARGEST = 1e12  # beyond this a dot product may overflow, and gensim's kernel crashes on NaN


class LabelSpace(GensimTraining):
    """The part of Label2Vec that does not depend on a solver."""

    _kind = "Label2Vec"

    solver: str
    vector_size: int
    hierarchy_weight: float
    smoothing: float
    init: str
    epochs: int
    alpha: float
    min_alpha: float
    wv: KeyedVectors
    syn1: np.ndarray
    losses: list[dict[str, float]]
    _tree: HuffmanTree
    _trained: np.ndarray  # the labels that have been the input of a pair
    _history: int  # a hash of the finished runs, by which a checkpoint knows its model
    _counts: LabelCounts | None  # all that the counts solver has trained on

    def __repr__(self) -> str:
        sizes = f"{len(self.wv):,} labels, vector_size={self.vector_size}"
        return f"Label2Vec<{sizes}, solver={self.solver!r}, {len(self.losses)} epochs trained>"

    __str__ = __repr__

    @property
    def lv(self) -> KeyedVectors:  # type: ignore[override]
        """The label vectors: the same object as `wv`."""
        return self.wv

    @property
    def _label_counts(self) -> np.ndarray:  # type: ignore[override]
        return self.wv.expandos.get("count", np.zeros(len(self.taxonomy), np.int64))

    def complete(
        self, labels: str | Iterable[str], *, topn: int = 10, within: Within = None
    ) -> "pd.DataFrame":
        """Find the labels that most probably go with these on a document.

        The given labels and their ancestors are left out.

        Parameters
        ----------
        labels : str or list of str
            Ids, names or synonyms.
        topn : int
        within : str or list of str, optional
            Keep to these branches; see `Taxonomy.branch`.

        Returns
        -------
        DataFrame with the columns id, name and score, best first
            The score is the model's p(label | given label), averaged over the given labels.
        """
        label_vectors(self)
        rows = np.unique(label_rows(self.taxonomy, checks.identifiers("A label", labels)))
        if not len(rows):
            raise InputError("complete needs at least one label")
        allowed = branch_mask(self.taxonomy, within)
        allowed[rows] = allowed[self.taxonomy.index.ancestors.take(rows).values] = False
        return ranked_table(self.taxonomy, self._probabilities(rows), allowed, topn)

    def predict_output_word(
        self, context_words_list: Iterable[str], topn: int = 10
    ) -> list[tuple[str, float]]:
        """Give `complete`'s answer as gensim's list of (id, probability)."""
        table = self.complete(context_words_list, topn=topn)
        return list(zip(table["id"], table["score"], strict=True))

    def get_latest_training_loss(self) -> float:
        """Give the last epoch's mean loss per unit of pair weight, or 0 before training."""
        return self.losses[-1]["loss"] if self.losses else 0.0

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        total = np.zeros(len(self._tree))
        for vector in self.wv.vectors[rows]:
            total += np.exp(self._tree.log_probabilities(np.einsum("ij,j->i", self.syn1, vector)))
        return total / len(rows)

    def _configure(self, options: dict[str, Any]) -> None:
        """Become an empty model with these options, which have been checked."""
        vars(self).update({name: options[name] for name in _OWN_OPTIONS})
        self._forget_training()
        Word2Vec.__init__(
            self,
            **{name: options[name] for name in _WORD2VEC_OPTIONS},
            workers=self.workers,
            seed=self.seed,
            sg=1,
            hs=1,
            negative=0,
            sample=0,
            min_count=0,
            sorted_vocab=0,
            shrink_windows=False,
            compute_loss=True,
            batch_words=JOB_PAIRS,
        )

    def _forget_training(self) -> None:
        self.losses, self._counts, self._epochs_trained, self._history = [], None, 0, 0

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _WORD2VEC_OPTIONS + _OWN_OPTIONS}

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(stable_seed(self.seed, purpose))

    def _random_vectors(self, count: int) -> np.ndarray:
        vectors = aligned_zeros(count, self.vector_size)
        draws = self._rng(f"vectors {count}").random(vectors.shape, dtype=np.float32)
        return np.divide(2 * draws - 1, self.vector_size, out=vectors)

    def _begin(self, taxonomy: Taxonomy, uses: np.ndarray) -> None:
        """Start afresh, with random inputs and zero outputs."""
        if len(taxonomy) < 2:
            raise InputError(f"Label2Vec needs at least two labels, and found {len(taxonomy)}")
        tree = tree_by_descendants(taxonomy.index, keep_relatives_close=self.hierarchy_weight > 0)
        self.taxonomy, self._trained = taxonomy, np.zeros(len(tree), dtype=bool)
        self._forget_training()
        syn1 = aligned_zeros(len(tree) - 1, self.vector_size)
        self._hold(tree, self._random_vectors(len(tree)), syn1, uses)

    def _grow(self, taxonomy: Taxonomy, uses: np.ndarray) -> None:
        """Take in a flat vocabulary's new labels, whose `uses` are noted. Old weights stay."""
        if len(taxonomy) == len(self.wv):
            return
        moved = taxonomy.index.rows(self.wv.index_to_key)
        vectors, uses = self._random_vectors(len(taxonomy)), uses.copy()
        trained, locks = np.zeros(len(taxonomy), bool), np.ones(len(taxonomy), np.float32)
        vectors[moved], uses[moved] = self.wv.vectors, self.wv.expandos["count"]
        trained[moved], locks[moved] = self._trained, np.resize(self.wv.vectors_lockf, len(moved))
        syn1 = np.pad(self.syn1, ((0, len(taxonomy) - len(moved)), (0, 0)))
        self.taxonomy, self._trained = taxonomy, trained
        self._hold(self._tree.grown(moved, uses), vectors, syn1, uses)
        self.wv.vectors_lockf = locks

    def _hold(
        self, tree: HuffmanTree, vectors: np.ndarray, syn1: np.ndarray, uses: np.ndarray
    ) -> None:
        self._tree, self.syn1 = tree, syn1
        self.wv = keyed_vectors(self.taxonomy.index.ids, vectors, uses)
        self.wv.vectors_lockf = np.ones(1, dtype=np.float32)
        ends = tree.paths.offsets.tolist()
        # Each label's path, where gensim keeps it.
        for name, steps in (("point", tree.paths.values.astype(np.uint32)), ("code", tree.codes)):
            paths = (steps[ends[row] : ends[row + 1]] for row in range(len(tree)))
            self.wv.expandos[name] = np.fromiter(paths, dtype=object, count=len(tree))

    def _place_untrained(self) -> None:
        place_by_relatives(self.wv.vectors, self._trained, self.taxonomy.index, self._rng("place"))
        self.wv.norms = None

    def _check_weights(self, *, to_write: bool = False) -> None:
        """Refuse weights that a caller has changed so that the kernels cannot take them."""
        labels, size = len(self._tree), self.vector_size
        if self.wv.index_to_key != self.taxonomy.index.ids:
            raise InputError("The keys of wv were changed; work on a copy, such as named_vectors()")
        for name, array, rows in (("wv", self.wv.vectors, labels), ("syn1", self.syn1, labels - 1)):
            if array.shape != (rows, size) or array.dtype != np.float32:
                raise InputError(f"{name} must hold float32 vectors of shape {(rows, size)}")
            if to_write and not array.flags.writeable:
                raise InputError(f"{name} holds a read-only array, which cannot be trained")
        if not self._weights_are_moderate():
            raise InputError("The model's weights are not finite, or are too large to compute with")
        locks = np.asarray(self.wv.vectors_lockf, dtype=np.float32).ravel()
        if not len(locks) or not ((locks >= 0) & (locks <= 1)).all():
            raise InputError("wv.vectors_lockf must hold numbers from 0 to 1")
        self.wv.vectors_lockf = locks

    def _weights_are_moderate(self) -> bool:
        return all(x.min() > -_LARGEST and x.max() < _LARGEST for x in (self.wv.vectors, self.syn1))

    def _get_state(self) -> State:
        state = {
            "common": self._common_state(),
            "options": self._options(),
            "tallies": {name: getattr(self, name) for name in _TALLIES},
            "losses": self.losses,
            "history": self._history,
        }
        if len(self.wv):
            if self.wv.index_to_key != self.taxonomy.index.ids:
                self._check_weights()
            state["weights"] = {
                "vectors": self.wv.vectors,
                "syn1": self.syn1,
                "branches": self._tree.branches,
                "uses": self.wv.expandos["count"],
                "trained": self._trained,
                "locks": np.asarray(self.wv.vectors_lockf, dtype=np.float32),
            }
        if self._counts is not None:
            state["counts"] = self._counts._get_state()
        return state

    def _set_state(self, state: State) -> None:
        self._set_common_state(from_state(CommonState, state["common"]))
        self._configure(state["options"])
        for name in _TALLIES:
            setattr(self, name, state["tallies"][name])
        self.losses = [dict(epoch) for epoch in state["losses"]]
        self._epochs_trained, self._history = len(self.losses), state["history"]
        if weights := state.get("weights"):
            self._trained = np.array(weights["trained"])
            tree = HuffmanTree(weights["branches"])
            self._hold(tree, weights["vectors"], weights["syn1"], np.array(weights["uses"]))
            self.wv.vectors_lockf = np.array(weights["locks"])
        if "counts" in state:
            self._counts = LabelCounts.__new__(LabelCounts)
            self._counts._set_state(state["counts"])
