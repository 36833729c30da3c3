"""Tagger's compiled parts against plain NumPy."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from reference.tagger import numeric_gradient, space_loss

from gensim_labels import Document, Label
from gensim_labels._ext import tagger_linear, tagger_space
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._lexicon import LabelWords, Lexicon
from gensim_labels.tagger._matrices import Quantized, Sparse, owners, unit_sparse
from gensim_labels.tagger._perceptron import Cases, Layers, Perceptron, _shapes
from gensim_labels.tagger._space import SHARPNESS, Usage
from gensim_labels.tagger._space_training import SpaceTrainer, Weights
from gensim_labels.tagger._vocabulary import Vocabulary

seeds = st.integers(0, 10_000)


def random_sparse(rng, rows, width, density=0.4):
    return (rng.random((rows, width)) + 0.1) * (rng.random((rows, width)) < density)


def packed(dense):
    return Sparse.of(sp.csr_array(dense))


def random_places(rng, rows, width):
    return Ragged.from_lists(np.flatnonzero(rng.random(width) < 0.5).tolist() for _ in range(rows))


@given(seeds, st.sampled_from([5, 32, 288]), st.integers(1, 5), st.integers(1, 150))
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
    expected = dots[owners(at.offsets), at.values]
    np.testing.assert_allclose(asked.dots_at(rows, at), expected, atol=1e-4)


@given(seeds)
def test_sparse_products_equal_the_dense_ones(seed):
    rng = np.random.default_rng(seed)
    left, right = random_sparse(rng, 4, 6), random_sparse(rng, 6, 12)
    at = random_places(rng, 4, 12)
    places = owners(at.offsets), at.values
    queries, lists = packed(left), packed(right)
    np.testing.assert_allclose(queries.product_at(lists, at), (left @ right)[places], rtol=1e-5)
    np.testing.assert_allclose(queries.dots_at(packed(right.T), at), (left @ right)[places], 1e-5)
    largest = (left[:, :, None] * right).max(axis=1)
    np.testing.assert_allclose(queries.product_at(lists, at, largest=True), largest[places], 1e-5)
    best = queries.product_top(lists, 3).csr().toarray()
    np.testing.assert_allclose(np.sort(best)[:, -3:], np.sort(left @ right)[:, -3:], rtol=1e-5)


@given(seeds)
def test_relatives_follow_the_parent_matrix(seed):
    rng = np.random.default_rng(seed)
    parents = np.tril(rng.random((9, 9)) < 0.3, -1)
    values, at = random_sparse(rng, 3, 9), random_places(rng, 3, 9)
    edges = Ragged.from_lists(np.flatnonzero(row).tolist() for row in parents)
    found = packed(values).relatives_at(edges, at)
    for place, (text, label) in enumerate(zip(owners(at.offsets), at.values, strict=True)):
        own, below = values[text], values[text] @ parents
        siblings = (below[parents[label]] - own[label]).max(initial=0)
        expected = own[parents[label]].max(initial=0), below[label], siblings
        np.testing.assert_allclose(found[:, place], expected, atol=1e-5)


words = st.lists(st.sampled_from("abcd"), min_size=1, max_size=3).map(" ".join)


@given(st.lists(words, min_size=1, max_size=8), words, st.lists(words, max_size=5).map(" ".join))
def test_the_matcher_finds_every_occurrence_and_no_other(names, title, text):
    labels = [Label(n, name) for n, name in enumerate(names)]
    spelled, vocabulary = LabelWords.read(labels, {}, Vocabulary.empty(None))
    vocabulary = vocabulary.with_terms(Ragged.from_lists([]), spelled.whole, 1)
    phrases = Lexicon.build(spelled, vocabulary).phrases
    found = phrases.find(vocabulary.read([Document(text, title=title)]))
    spans = [
        (label, base + at, base + at + len(name))
        for base, tokens in ((0, title.split()), (len(title.split()), text.split()))
        for label, name in enumerate(map(str.split, names))
        for at in range(len(tokens))
        if tokens[at : at + len(name)] == name
    ]
    expected = [
        (label, start, any(a <= start and end <= b and b - a > end - start for _, a, b in spans))
        for label, start, end in spans
    ]
    got = zip(phrases.labels[found.phrase], found.start, found.inside, strict=True)
    assert sorted(got) == sorted(expected)


def test_one_step_of_the_space_follows_the_reference_loss():
    rng = np.random.default_rng(0)
    bags, recipes = random_sparse(rng, 6, 8, 0.9), random_sparse(rng, 5, 18, 0.9)
    labels = Ragged.from_lists([[0], [1, 2], [0, 3], [4], [2], [1, 3, 4]])
    usage = Usage(labels.counts(5), np.zeros(5, bool), 6)
    trainer = SpaceTrainer(packed(bags), labels, packed(recipes), usage, 1)
    trainer._stands_for = rng.uniform(1, 3, 5).astype(np.float32)
    weights = Weights(rng.normal(size=(18, 40)).astype(np.float32), np.full(18, 0.5, np.float32))
    before, batch = weights.table.astype(float), trainer._batch(np.arange(6), rng)

    def loss(table):
        parts = batch.labels.tolist(), usage.log_counts, trainer._stands_for, SHARPNESS
        return space_loss(table, batch.recipes.csr().toarray().astype(float), *parts)

    with trainer._team() as run:
        value, gradients = trainer._gradients(weights, batch, run)
    tagger_space.adagrad(*batch.users.arrays, gradients, weights.table, weights.squares, 0.1, 0, 18)
    # The trainer leaves the constant SHARPNESS out of its gradient; Adagrad cancels it anyway.
    slope = numeric_gradient(loss, before) / SHARPNESS
    expected = before - 0.1 * slope / np.sqrt(0.5 + (slope**2).sum(axis=1, keepdims=True))
    assert value == pytest.approx(loss(before), rel=1e-4)
    assert np.abs(expected - before).max() > 1e-3
    np.testing.assert_allclose(weights.table, expected, atol=1e-5)


def test_the_linear_classifier_reaches_its_optimum():
    rng = np.random.default_rng(0)
    rows = unit_sparse(sp.csr_array(random_sparse(rng, 60, 15, 0.7)))
    positive, weights = (rng.random(60) < 0.3).astype(np.uint8), np.zeros(15, np.float32)
    everything = np.arange(60, dtype=np.int32)
    intercept = tagger_linear.fit(*packed(rows).arrays, everything, positive, 0.5, 200, 1, weights)

    def objective(values):
        margins = (2.0 * positive - 1) * (rows @ values[:-1] + values[-1])
        return values @ values / 2 + 0.5 * (np.maximum(1 - margins, 0) ** 2).sum()

    assert np.abs(numeric_gradient(objective, np.append(weights, intercept))).max() < 1e-3


def test_the_perceptron_matches_its_equations():
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=shape).astype(np.float32) / 4 for shape in _shapes(3)]
    rows, logits, weights = rng.normal(size=(7, 3)), rng.normal(size=7), rng.uniform(1, 2, 7)
    right = rng.integers(2, size=7)

    def output(first):
        hidden = np.maximum(np.maximum(rows @ first + arrays[1], 0) @ arrays[2] + arrays[3], 0)
        return hidden @ arrays[4] + arrays[5]

    def loss(first):
        total = output(first) + logits
        return np.mean(weights * (np.logaddexp(0, total) - right * total))

    layers, slope = Layers(*arrays), Layers(*map(np.zeros_like, arrays))
    net = Perceptron(layers, np.full(3, -5, np.float32), np.full(3, 5, np.float32))
    assert len(set(net(np.array([[5, -5, 0], [9, -70, 0]], np.float32)))) == 1
    np.testing.assert_allclose(net(rows.astype(np.float32)), output(arrays[0]), atol=1e-5)
    layers.gradient(Cases(rows, logits, right, weights), slope)
    np.testing.assert_allclose(slope.weights1, numeric_gradient(loss, arrays[0]), atol=1e-5)


@pytest.mark.skipif(os.environ.get("GENSIM_LABELS_SIMD") == "0", reason="this is that run")
def test_the_portable_path_passes_too():
    chosen = "dense_search or one_step or perceptron"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        chosen,
    ]
    done = subprocess.run(
        command, env=os.environ | {"GENSIM_LABELS_SIMD": "0"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
