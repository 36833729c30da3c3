"""Tagger's compiled parts against plain NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from reference.tagger import numeric_gradient, space_loss

from gensim_labels import Document, Label
from gensim_labels._ext import tagger_hierarchy, tagger_linear, tagger_space
from gensim_labels._utils.perceptron import Layers, Perceptron, RankerData, _shapes
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels.tagger._data._documents import TrainingSet
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._ranking._packed_features import PackedFeatures
from gensim_labels.tagger._settings import ScoringConstants, TermConstants
from gensim_labels.tagger._space._softmax import SoftmaxTrainer
from gensim_labels.tagger._text._lexicon import LabelWords, Lexicon
from gensim_labels.tagger._text._terms import TermIndex

LOGIT_SCALE = 16.0

seeds = st.integers(0, 10_000)


def random_sparse(rng, rows, width, density=0.4):
    return (rng.random((rows, width)) + 0.1) * (rng.random((rows, width)) < density)


def packed(dense):
    return Sparse.from_scipy(sp.csr_array(dense))


def random_places(rng, rows, width):
    return Ragged.from_lists(np.flatnonzero(rng.random(width) < 0.5).tolist() for _ in range(rows))


@given(seeds)
def test_relatives_follow_the_parent_matrix(seed):
    rng = np.random.default_rng(seed)
    parents = np.tril(rng.random((9, 9)) < 0.3, -1)
    values, at = random_sparse(rng, 3, 9), random_places(rng, 3, 9)
    edges = Ragged.from_lists(np.flatnonzero(row).tolist() for row in parents)
    found = tagger_hierarchy.relatives_at(packed(values), edges, at)
    for place, (text, label) in enumerate(zip(at.row_indices(), at.values, strict=True)):
        own, below = values[text], values[text] @ parents
        siblings = (below[parents[label]] - own[label]).max(initial=0)
        expected = own[parents[label]].max(initial=0), below[label], siblings
        np.testing.assert_allclose(found[:, place], expected, atol=1e-5)


words = st.lists(st.sampled_from("abcd"), min_size=1, max_size=3).map(" ".join)


@given(st.lists(words, min_size=1, max_size=8), words, st.lists(words, max_size=5).map(" ".join))
def test_the_released_matcher_finds_every_occurrence_and_no_other(names, title, text):
    labels = [Label(n, name) for n, name in enumerate(names)]
    spelled, terms = LabelWords.read(labels, {}, TermIndex.empty(TermConstants(None, None, 2)))
    terms = terms.with_terms(Ragged.from_lists([]), spelled.by_label, 1)
    phrases = Lexicon.build(spelled, terms, ScoringConstants()).legacy_phrases
    tokens = terms.read([Document(text, title=title)])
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
    each = [phrases.occurrences(tokens, None, None, label) for label in range(len(names))]
    got = [x for m in each for x in zip(phrases.labels[m.phrase], m.start, m.inside, strict=True)]
    assert sorted(got) == sorted(expected)
    # All labels together have one entry for each kind of match, however often it repeats.
    kinds = {}
    for label, start, inside in sorted(expected):
        kinds.setdefault((label, inside), []).append(start)
    m = phrases.find(tokens, None, None)
    got = zip(phrases.labels[m.phrase], m.inside, m.start, m.repeats, strict=True)
    assert sorted(got) == sorted((*kind, x[0], len(x)) for kind, x in kinds.items())


def test_one_step_of_the_space_follows_the_reference_loss():
    rng = np.random.default_rng(0)
    tfidf, composition = random_sparse(rng, 6, 8, 0.9), random_sparse(rng, 5, 18, 0.9)
    labels = Ragged.from_lists([[0], [1, 2], [0, 3], [4], [2], [1, 3, 4]])
    stats = LabelStats(labels.counts(5), np.zeros(5, int), np.zeros(5, bool), 6)
    documents = TrainingSet(np.arange(6), labels, np.zeros(6, np.int32), labels, Sparse.empty(6, 5))
    trainer = SoftmaxTrainer(
        packed(tfidf),
        documents,
        packed(composition),
        stats,
        logit_scale=LOGIT_SCALE,
        workers=1,
    )
    trainer._importance = rng.uniform(1, 3, 5).astype(np.float32)
    table, squares = rng.normal(size=(18, 40)).astype(np.float32), np.full(18, 0.5, np.float32)
    before, batch = table.astype(float), trainer._draw(np.arange(6), rng)

    def loss(table):
        parts = batch.labels.tolist(), stats.log_counts, trainer._importance, LOGIT_SCALE
        return space_loss(table, batch.inputs.to_scipy().toarray().astype(float), *parts)

    with trainer._runner() as run:
        value, gradients = trainer._gradients(table, batch, run)
    tagger_space.adagrad(batch.uses, gradients, table, squares, 0.1, 0, 18)
    # The trainer leaves the constant LOGIT_SCALE out of its gradient; Adagrad cancels it anyway.
    slope = numeric_gradient(loss, before) / LOGIT_SCALE
    expected = before - 0.1 * slope / np.sqrt(0.5 + (slope**2).sum(axis=1, keepdims=True))
    assert value == pytest.approx(loss(before), rel=1e-4)
    assert np.abs(expected - before).max() > 1e-3
    np.testing.assert_allclose(table, expected, atol=1e-5)


def test_the_linear_classifier_reaches_its_optimum():
    rng = np.random.default_rng(0)
    rows = unit_sparse(sp.csr_array(random_sparse(rng, 60, 15, 0.7)))
    positive, weights = (rng.random(60) < 0.3).astype(np.uint8), np.zeros(15, np.float32)
    everything = np.arange(60, dtype=np.int32)
    intercept = tagger_linear.fit(
        packed(rows), everything, positive, weights, cost=0.5, passes=200, seed=1
    )

    def objective(values):
        margins = (2.0 * positive - 1) * (rows @ values[:-1] + values[-1])
        return values @ values / 2 + 0.5 * (np.maximum(1 - margins, 0) ** 2).sum()

    assert np.abs(numeric_gradient(objective, np.array([*weights, intercept], float))).max() < 1e-3


def test_averaged_perceptrons_give_the_mean_of_their_outputs():
    rng = np.random.default_rng(0)
    low, high = np.full(3, -5, np.float32), np.full(3, 5, np.float32)
    arrays = [[rng.standard_normal(x, np.float32) / 4 for x in _shapes(3)] for _ in range(3)]
    nets = [Perceptron(Layers(*own), low, high) for own in arrays]
    rows = rng.standard_normal((7, 3), np.float32)
    expected = np.mean([net(rows) for net in nets], axis=0)
    np.testing.assert_allclose(Perceptron.averaged(nets)(rows), expected, atol=1e-5)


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
    layers.gradient(RankerData(rows, logits, right, weights), slope)
    np.testing.assert_allclose(slope.weights1, numeric_gradient(loss, arrays[0]), atol=1e-5)


def test_packed_features_come_back_as_they_were():
    rng = np.random.default_rng(0)
    features = {
        "dense": rng.standard_normal(50, np.float32),
        "sparse": rng.standard_normal(50, np.float32) * (rng.random(50) < 0.1),
        "never": np.zeros(50, bool),
    }
    packed = PackedFeatures(features)
    assert list(packed) == list(features)
    for name, values in features.items():
        assert np.array_equal(packed[name], values) and packed[name].dtype == values.dtype
