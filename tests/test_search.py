"""Sparse and quantised matrices, and TF-IDF, against plain NumPy."""

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels._storage.fields import from_state, to_state
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import document_frequencies, inverse_document_frequencies, tfidf

seeds = st.integers(0, 10_000)


def random_sparse(rng, rows, width, density=0.4):
    return (rng.random((rows, width)) + 0.1) * (rng.random((rows, width)) < density)


def packed(dense):
    return Sparse.from_scipy(sp.csr_array(dense))


def unpacked(sparse):
    return sparse.to_scipy().toarray()


def random_places(rng, rows, width):
    return Ragged.from_lists(np.flatnonzero(rng.random(width) < 0.5).tolist() for _ in range(rows))


@given(seeds, st.sampled_from([5, 32, 288]), st.integers(1, 120), st.integers(1, 150))
def test_dense_search_finds_the_best_rows(seed, size, queries, count):
    rng = np.random.default_rng(seed)
    asked = Quantized.queries(rng.choice([-1.0, 1.0], size=(queries, size)))  # exact in 4 bits
    rows = Quantized.of(rng.normal(size=(count, size)))
    bias = np.zeros(count, np.float32)
    bias[::3] = 1000
    dots = asked.vectors().astype(float) @ rows.vectors().T
    found = asked.top(rows, 7, bias)
    for query, scores in enumerate(dots + bias):
        ids, values = found.row(query)
        np.testing.assert_allclose(np.sort(values), np.sort(scores)[-7:], atol=1e-3)
        np.testing.assert_allclose(values, scores[ids], atol=1e-3)
    at = random_places(rng, queries, count)
    expected = dots[at.row_indices(), at.values]
    np.testing.assert_allclose(asked.dots_at(rows, at), expected, atol=1e-4)


@given(seeds, st.sampled_from([32, 288]), st.sampled_from([5, 33, 100]))
def test_a_query_finds_the_same_rows_alone_as_in_a_batch(seed, size, queries):
    rng = np.random.default_rng(seed)
    asked = Quantized.queries(rng.normal(size=(queries, size)) + 9 * (seed % 2))
    vectors = np.vstack([rng.normal(size=(40, size)), np.ones((1, size))])  # the largest sums too
    rows = Quantized.of(vectors[rng.integers(41, size=200)])  # with ties
    bias = rng.integers(2, size=200).astype(np.float32) / 3
    together = asked.top(rows, 9, bias)
    for query in (0, queries // 2, queries - 1):
        alone = asked.take(np.array([query])).top(rows, 9, bias)
        assert np.array_equal(alone.row(0), together.row(query))


@given(seeds)
def test_sparse_products_equal_the_dense_ones(seed):
    rng = np.random.default_rng(seed)
    left, right = random_sparse(rng, 4, 6), random_sparse(rng, 6, 12)
    at = random_places(rng, 4, 12)
    places = at.row_indices(), at.values
    queries, lists = packed(left), packed(right)
    np.testing.assert_allclose(queries.product_at(lists, at), (left @ right)[places], rtol=1e-5)
    np.testing.assert_allclose(queries.dots_at(packed(right.T), at), (left @ right)[places], 1e-5)
    largest = (left[:, :, None] * right).max(axis=1)
    np.testing.assert_allclose(queries.product_at(lists, at, largest=True), largest[places], 1e-5)
    best = unpacked(queries.product_top(lists, 3))
    np.testing.assert_allclose(np.sort(best)[:, -3:], np.sort(left @ right)[:, -3:], rtol=1e-5)


@given(seeds)
def test_sparse_rows_are_taken_filtered_and_saved_with_their_weights(seed):
    rng = np.random.default_rng(seed)
    dense = random_sparse(rng, 5, 7).astype(np.float32)
    matrix, rows = packed(dense), rng.integers(5, size=4)
    assert (unpacked(matrix.take(rows)) == dense[rows]).all()
    assert (unpacked(matrix.where(matrix.weights > 0.6)) == dense * (dense > 0.6)).all()
    assert (unpacked(from_state(Sparse, to_state(matrix))) == dense).all()


@given(st.lists(st.lists(st.integers(-1, 5), max_size=9), min_size=1, max_size=6))
def test_tfidf_follows_its_formula(rows):
    texts = Ragged.from_lists(rows)
    counts = np.array([[row.count(term) for term in range(6)] for row in rows])
    frequencies = document_frequencies(texts, 6)
    assert (frequencies == (counts > 0).sum(axis=0)).all()
    idf = inverse_document_frequencies(frequencies, len(rows))
    expected = unit_rows((1 + np.log(np.maximum(counts, 1))) * (counts > 0) * idf)
    np.testing.assert_allclose(unpacked(tfidf(texts, idf)), expected, atol=1e-6)
