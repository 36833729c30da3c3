import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_sets import small_worlds

from gensim_labels.label2vec._tree import HuffmanTree, tree_by_descendants


def least_cost(weights):
    heap, cost = sorted(weights), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        cost += joined
    return cost


def steps(tree, row):
    span = slice(*tree.paths.offsets[row : row + 2])
    return list(zip(tree.paths.values[span].tolist(), tree.codes[span].tolist(), strict=True))


def assert_is_a_distribution(tree):
    scores = np.random.default_rng(0).normal(0, 3, len(tree) - 1)
    assert np.exp(tree.log_probabilities(scores)).sum() == pytest.approx(1)


@given(small_worlds(), st.booleans())
def test_codes_are_shortest_for_descendants_plus_one(world, close):
    taxonomy = world[0]
    tree = tree_by_descendants(taxonomy.index, keep_relatives_close=close)
    weights = [len(taxonomy.descendants(id)) + 1 for id in taxonomy.index.ids]
    assert tree.paths.lengths @ weights == least_cost(weights)
    assert_is_a_distribution(tree)


@given(st.integers(2, 20), st.integers(1, 70), st.randoms())
def test_growing_keeps_every_old_path(old, new, rng):
    tree = HuffmanTree.build(np.ones(old, int), np.arange(old))
    moved = np.array(sorted(rng.sample(range(old + new), old)))
    grown = tree.grown(moved, np.arange(old + new))
    assert len(grown) == old + new
    for row in range(old):
        assert steps(grown, moved[row])[: len(steps(tree, row))] == steps(tree, row)
    assert grown.paths.lengths.max() <= np.log2(old + new) + 2
    assert_is_a_distribution(grown)


@given(st.integers(2, 30), st.integers(0, 30), st.randoms())
def test_pruning_and_adding_keep_the_turns_of_the_labels_that_stay(old, new, rng):
    tree = HuffmanTree.build(np.array([rng.randint(1, 9) for _ in range(old)]), np.arange(old))
    kept = rng.sample(range(old), rng.randint(2, old))
    new_rows = np.full(old, -1)
    new_rows[kept] = np.arange(len(kept))
    pruned, old_nodes = tree.pruned(new_rows)
    for row in kept:
        turns = [(old_nodes[node], code) for node, code in steps(pruned, new_rows[row])]
        assert turns == [turn for turn in steps(tree, row) if turn[0] in old_nodes]
    hosts = np.array([rng.randrange(len(kept)) for _ in range(new)], dtype=int)
    larger = pruned.with_leaves(len(kept) + np.arange(new), hosts)
    for row, host in enumerate(hosts, len(kept)):
        assert steps(larger, row)[: len(steps(pruned, host))] == steps(pruned, host)
    assert_is_a_distribution(larger)
