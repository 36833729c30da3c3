"""Sparse and quantised matrices, and TF-IDF, against plain NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels._ext import ragged as ragged_kernels
from gensim_labels._storage.fields import from_state, to_state
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.quantized import MIN_PACKED_ROWS, Quantized
from gensim_labels._utils.ragged import Ragged, gathered
from gensim_labels._utils.sparse import MIN_ROUNDED_ENTRIES, CompactSparse, Sparse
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
    matrix, rows = packed(dense), rng.integers(5, size=8)[::2]  # not contiguous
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


@pytest.fixture(scope="module", params=[(256, 1.0), (256, 0.3), (130, 0.3), (33, 0.3)], ids=str)
def large(request):
    """Vectors, of which only a share is not zero, and their compact table."""
    size, share = request.param
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((MIN_PACKED_ROWS, size), np.float32)
    vectors *= rng.random((len(vectors), 1)) < share
    return vectors, Quantized.of(vectors).compact()


def test_a_compact_table_is_small_and_keeps_lengths_and_directions(large):
    vectors, table = large
    stored = vectors.any(axis=1)
    assert table.codes.nbytes <= (stored.sum() + 1) * (table.size // 2 if table.size > 33 else 33)
    found = table.vectors()
    assert not found[~stored].any() and not table.unit.vectors()[~stored].any()
    np.testing.assert_allclose(*(np.linalg.norm(x, axis=1) for x in (found, vectors)), rtol=0.01)
    assert (unit_rows(found) * unit_rows(vectors)).sum(axis=1)[stored].mean() > 0.994


@pytest.mark.parametrize("queries", [1, 70])
def test_a_compact_table_answers_as_its_unpacked_rows(large, queries):
    rng = np.random.default_rng(1)
    rows = rng.permutation(MIN_PACKED_ROWS)[:500]
    table = large[1].subset(rows)
    vectors = large[1].vectors()[rows]
    asked = Quantized.queries(rng.choice([-1.0, 1.0], size=(queries, table.size)))
    dots = asked.vectors() @ vectors.T
    found = asked.top(table, 7).weights.reshape(queries, 7)
    np.testing.assert_allclose(np.sort(found), np.sort(dots)[:, -7:], atol=1e-3)
    weights = random_sparse(rng, 3, len(rows), 0.02)
    np.testing.assert_allclose(table.sums(packed(weights)), weights @ vectors, atol=1e-4)


def test_replacing_rows_leaves_the_others_to_the_bit(large):
    table, rows = large[1], np.array([0, 5, 9000])
    new = np.random.default_rng(2).standard_normal((3, table.size)) * [[1], [0], [1]]
    found = table.replaced(rows, Quantized.of(new)).vectors()
    assert np.array_equal(np.delete(found, rows, 0), np.delete(table.vectors(), rows, 0))
    assert np.linalg.norm(found[rows] - new) < 0.15 * np.linalg.norm(new)


@pytest.mark.parametrize("width", [30_000, 70_000])
def test_a_large_sparse_matrix_is_rounded_once_and_multiplies_as_it_unpacks(width):
    rng = np.random.default_rng(0)
    exact = Sparse.from_scipy(
        sp.random(20, width, MIN_ROUNDED_ENTRIES / 20 / width + 0.01, "csr", random_state=0)
    )
    compact = CompactSparse.of(exact)
    rounded = compact.expanded()
    assert compact.weights.itemsize + compact.columns.itemsize == (3 if width < 2**16 else 5)
    np.testing.assert_allclose(rounded.weights, exact.weights, atol=0.004)
    assert np.array_equal(CompactSparse.of(rounded).weights, compact.weights)
    left, at = packed(random_sparse(rng, 3, 20)), random_places(rng, 3, width)
    np.testing.assert_allclose(left.product_at(compact, at), left.product_at(rounded, at), 1e-5)
    best, wanted = (np.sort(left.product_top(x, 5).weights) for x in (compact, rounded))
    np.testing.assert_allclose(best, wanted, 1e-5)
    wide, at = rounded.take(np.arange(3)), random_places(rng, 3, 20)
    np.testing.assert_allclose(wide.dots_at(compact, at), wide.dots_at(rounded, at), 1e-3)


@given(st.lists(st.lists(st.integers(0, 5), max_size=4), min_size=1, max_size=6), seeds)
def test_ragged_rows_are_gathered_and_found_by_their_values(lists, seed):
    rng = np.random.default_rng(seed)
    ragged, rows = Ragged.from_lists(lists), rng.integers(len(lists), size=3)
    assert gathered((ragged, rows), (ragged, rows[:1])).tolist() == [
        lists[x] for x in (*rows, rows[0])
    ]
    marked = rng.random(6) < 0.3
    assert ragged.rows_with(marked).tolist() == [n for n, x in enumerate(lists) if marked[x].any()]


def test_many_values_are_saved_compressed_and_come_back_whole():
    values = np.random.default_rng(0).zipf(1.2, 2**20).clip(max=10**6)
    ragged = Ragged(np.arange(0, len(values) + 1, 64), values)
    state = to_state(ragged)
    assert sum(array.nbytes for array in state.values()) < ragged.values.nbytes / 2
    back = from_state(Ragged, to_state(from_state(Ragged, state)))
    assert back.take(np.array([3])).tolist() == [ragged[3].tolist()]
    assert np.array_equal(back.values, values)


@pytest.mark.parametrize("count", [2048, 5001, MIN_PACKED_ROWS + 37])
def test_a_shortlist_by_signs_has_the_best_rows_and_exact_scores(count):
    rng = np.random.default_rng(0)
    topics = rng.standard_normal((100, 128))
    vectors = unit_rows(topics[rng.integers(100, size=count)] + rng.standard_normal((count, 128)))
    table = Quantized.of(vectors).compact().subset(rng.permutation(count))
    asked = Quantized.queries(unit_rows(topics[:20] + rng.standard_normal((20, 128))))
    bias = (rng.random(count) / 5).astype(np.float32)
    scores = asked.vectors() @ table.vectors().T + bias

    found = asked.top(table, 20, bias, spare=100)
    assert "signs" in vars(table)
    columns = found.columns.reshape(20, 20)
    np.testing.assert_allclose(found.weights, np.take_along_axis(scores, columns, 1).ravel(), 1e-4)
    best = np.argsort(-scores, axis=1)[:, :20]
    assert np.mean([np.isin(*pair) for pair in zip(best, columns, strict=True)]) > 0.98
    alone = asked.take(np.array([7])).top(table, 20, bias, spare=100)
    assert np.array_equal(alone.row(0), found.row(7))


def test_a_shortlist_is_filled_where_all_rows_tie():
    table = Quantized.of(np.ones((4100, 64), np.float32))
    asked = Quantized.queries(np.array([[0.0] * 64, [-1.0] * 64]))
    found = asked.top(table, 30, spare=100)
    assert [len(set(row)) for row in found.tolist()] == [30, 30]
    assert found.columns.max() < len(table)
    np.testing.assert_allclose(found.weights, [0] * 30 + [-64] * 30, atol=1e-3)


@given(seeds, st.sampled_from([12, 3000]))
def test_a_sparse_product_leaves_nothing_behind_for_the_next(seed, width):
    rng = np.random.default_rng(seed)
    left, right = random_sparse(rng, 2, 6), random_sparse(rng, 6, width, density=5 / width)
    for _ in range(2):
        packed(left).product_at(packed(right), Ragged.from_lists([[0], [1]]))
        best = packed(left).product_top(packed(right), 100)
        np.testing.assert_allclose(unpacked(best), left @ right, rtol=1e-5)


@given(seeds)
def test_rows_are_summed_up_as_numpy_would(seed):
    rng = np.random.default_rng(seed)
    dense = random_sparse(rng, 6, 4)
    matrix, (rows, columns) = packed(dense), dense.nonzero()
    assert np.array_equal(matrix.row_indices(), rows)
    assert np.array_equal(matrix.keys(4), 4 * rows + columns)
    shuffled = rng.permutation(np.tile(matrix.keys(4), 2))
    assert Ragged.from_keys(shuffled, 6, 4).tolist() == matrix.tolist()
    assert np.array_equal(matrix.count_marked(matrix.weights > 0.6), (dense > 0.6).sum(axis=1))
    np.testing.assert_allclose(matrix.row_maxima(), dense.max(axis=1), rtol=1e-6)
    shares = dense / np.maximum(dense.sum(axis=1, keepdims=True), 1e-9)
    np.testing.assert_allclose(unpacked(matrix.row_shares()), shares, rtol=1e-5)


@given(seeds)
def test_entries_are_placed_and_their_maxima_taken_as_numpy_would(seed):
    rng = np.random.default_rng(seed)
    known = packed(random_sparse(rng, 5, 9))
    wanted = Ragged.from_lists(rng.integers(9, size=rng.integers(6)) for _ in range(5))
    keys, absent = known.keys(9).tolist(), len(known.values)
    places = ragged_kernels.places_in(known, wanted)
    assert places.tolist() == [keys.index(x) if x in keys else absent for x in wanted.keys(9)]

    values = rng.standard_normal((3, len(places)), np.float32)
    expected = np.zeros((3, absent + 1), np.float32)
    np.maximum.at(expected, (slice(None), places), values)
    assert np.array_equal(ragged_kernels.maxima_at(values, places, absent + 1), expected)


@given(seeds)
def test_rows_are_rounded_to_the_nearest_step(seed):
    vectors = np.random.default_rng(seed).standard_normal((4, 7), np.float32)
    vectors[0] = 0
    for table, largest in ((Quantized.of(vectors), 127), (Quantized.queries(vectors), 2047)):
        assert np.array_equal(table.scales, np.abs(vectors).max(axis=1) / largest)
        assert np.array_equal(table.codes[1:], np.rint(vectors[1:] / table.scales[1:, None]))
        assert not table.codes[0].any()
