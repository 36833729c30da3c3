"""Carry the weights over to another set of labels, so that all that stay keep their vectors."""

from dataclasses import replace

import numpy as np

from gensim_labels._utils.seeds import generator
from gensim_labels.label2vec._linalg import row_map
from gensim_labels.label2vec._placement import place, warn_unplaced
from gensim_labels.label2vec._tree import HuffmanTree, tree_by_descendants
from gensim_labels.label2vec._weights import Weights, random_inputs, require_labels
from gensim_labels.taxonomy import LabelIndex


def with_corpus(
    old: Weights, new_rows: np.ndarray, corpus_uses: np.ndarray, seed: int, *, add_uses: bool
) -> Weights:
    """Take in a further corpus's `corpus_uses` (labels,), where old row `i` is `new_rows[i]`.

    The labels that it adds to an open vocabulary start at random. Without `add_uses` it may have
    been counted before, so it counts only for the labels that have no uses yet.
    """
    is_added = add_uses | (old.uses == 0)
    uses = corpus_uses.copy()
    uses[new_rows] = old.uses + is_added * corpus_uses[new_rows]
    if len(uses) == len(new_rows):
        return replace(old, uses=uses)
    syn1 = np.pad(old.syn1, ((0, len(uses) - len(new_rows)), (0, 0)))
    tree = old.tree.grown(new_rows, uses)
    return replace(_moved(old, new_rows, uses, seed), syn1=syn1, tree=tree)


def with_taxonomy(
    old: Weights, old_index: LabelIndex, index: LabelIndex, new_rows: np.ndarray, seed: int
) -> Weights:
    """Move to another release, where old row `i` is `new_rows[i]`, or -1 if retired."""
    require_labels(index)
    uses = row_map(new_rows, len(index), np.int8) @ old.uses
    kept_ids = np.array([id in index.row for id in old_index.ids])
    heirs = _one_row_per_heir(old, new_rows, kept_ids)
    weights = _moved(old, heirs, uses, seed)
    new = np.setdiff1d(np.arange(len(index)), heirs)

    tree, nodes = _changed_tree(old.tree, heirs, new, index, uses)
    syn1 = np.pad(old.syn1[nodes], ((0, len(index) - 1 - len(nodes)), (0, 0)))
    if len(new) and weights.trained.any():
        _place_new(weights, new, index, seed)
    return replace(weights, syn1=syn1, tree=tree)


def _place_new(weights: Weights, new: np.ndarray, index: LabelIndex, seed: int) -> None:
    """Set the rows `new` of `weights.vectors`, and no other."""
    # An ancestor that only its text has placed is evidence too, so it is placed again beside them.
    ancestors = index.ancestors.take(new).values
    rows = np.union1d(new, ancestors[~weights.trained[ancestors]])
    vectors = weights.vectors.copy()
    rng = generator(seed, f"new labels {index.ids[new[0]]}")
    unplaced = place(vectors, rows, weights.trained, index, rng)
    weights.vectors[new] = vectors[new]
    warn_unplaced(np.intersect1d(unplaced, new), index)


def _one_row_per_heir(old: Weights, new_rows: np.ndarray, kept_ids: np.ndarray) -> np.ndarray:
    """Return `new_rows` with -1 for all but one of the labels that merge.

    The heir's own weights go first if they are trained, and else those of the most used label.
    """
    is_trained_heir = kept_ids & old.trained
    # The last key decides first, and False sorts before True.
    best_first = np.lexsort((~kept_ids, -old.uses, ~is_trained_heir, ~old.trained))
    rows, first = np.unique(new_rows[best_first], return_index=True)
    heirs = np.full(len(new_rows), -1)
    heirs[best_first[first]] = rows
    return heirs


def _moved(old: Weights, new_rows: np.ndarray, uses: np.ndarray, seed: int) -> Weights:
    """Move the arrays that have a row for each label. Those of the tree stay as they are."""
    kept = new_rows >= 0
    rows = new_rows[kept]
    vectors = random_inputs(len(uses), old.vectors.shape[1], seed)
    vectors[rows] = old.vectors[kept]
    trained = np.zeros(len(uses), dtype=bool)
    trained[rows] = old.trained[kept]
    locks = np.ones(len(uses), dtype=np.float32)
    locks[rows] = old.locks[kept]
    return replace(old, vectors=vectors, uses=uses, trained=trained, locks=locks)


def _changed_tree(
    old: HuffmanTree, heirs: np.ndarray, new: np.ndarray, index: LabelIndex, uses: np.ndarray
) -> tuple[HuffmanTree, np.ndarray]:
    """Return the new tree, and the old numbers of its first nodes. Its other nodes are new."""
    if np.count_nonzero(heirs >= 0) < 2:
        return tree_by_descendants(index, keep_relatives_close=True), np.empty(0, np.int64)
    tree, nodes = old.pruned(heirs)
    depths = np.zeros(len(index), dtype=np.int64)
    depths[heirs[heirs >= 0]] = old.paths.lengths[heirs >= 0]
    return tree.with_leaves(new, _hosts(new, index, uses, depths)), nodes


def _hosts(new: np.ndarray, index: LabelIndex, uses: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Choose the old label whose leaf each new one shares, of shape (new,).

    What predicts a relative should predict the new label too. The two share that leaf's
    probability until they are trained, so it is the least used relative. Of equals it is the
    shallowest, so that labels which are added one by one form no chain.
    """
    is_new = np.zeros(len(index), dtype=bool)
    is_new[new] = True
    best_first = np.lexsort((depths, uses, is_new))
    ranks = np.argsort(best_first)
    hosts = np.resize(best_first[: len(index) - len(new)], len(new))  # for those without a relative
    for position, row in enumerate(new):
        parents = index.direct_parents[row]
        siblings = index.direct_children.take(parents).values
        relatives = np.concatenate([siblings, parents, index.direct_children[row]])
        relatives = relatives[~is_new[relatives]]
        if len(relatives):
            hosts[position] = relatives[ranks[relatives].argmin()]
    return hosts
