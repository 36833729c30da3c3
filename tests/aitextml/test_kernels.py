"""The compiled loops against the equations."""

from copy import deepcopy

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from reference.all_in_text import Model

from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.aitextml._vocabulary import NoiseTable

WORDS, LABELS = 30, 90
SEEN = list(range(1, LABELS - 9))
ARRAYS = "U", "U_out", "X", "Y", "W"
# gensim's table of sigmoids is off by up to 0.008, in steps whose slopes are near 0.5.
TABLE_ERROR = 0.03


def random_model(seed, size, window=2, negative=5, margin=0.1, max_draws=1000, norm=1.0):
    """Vectors on the norm limit, so that a step which is not projected shows."""
    rng = np.random.default_rng(seed)

    def rows(count, width, length):
        drawn = rng.normal(size=(count, width))
        return (length * drawn / np.linalg.norm(drawn, axis=1, keepdims=True)).astype(np.float32)

    weights = np.append(rng.integers(1, 100, WORDS - 1), 0)
    cumulative = np.round(np.cumsum(weights) / weights.sum() * (2**31 - 1)).astype(np.uint32)
    return Model(
        rows(WORDS, size, norm),
        rows(WORDS, (2 * window + 1) * size, 0.7),
        rows(2, size, norm),
        rows(LABELS, size, norm),
        rows(size, size, 1.0),
        *(cumulative, WORDS - 1, window, negative, margin, max_draws),
    )


def in_float64(model):
    exact = deepcopy(model)
    for name in ARRAYS:
        setattr(exact, name, getattr(model, name).astype(float))
    return exact


def ones(count):
    return np.ones(count, np.float32)


def word_layer(m):
    guide = NoiseTable.of(m.cumulative).guide
    return kernels.WordLayer(m.U, m.U_out, m.cumulative, guide, m.padding, m.negative, ones(WORDS))


def train(m, tokens, positives, descriptions, rates, seed=7):
    """Train the second of two documents."""
    ranker = kernels.RankLayer(
        labels=m.Y,
        locks=ones(LABELS),
        bilinear=m.W,
        table=np.array(SEEN, np.int32),
        seen_count=len(SEEN),
        margin=m.margin,
        max_draws=m.max_draws,
    )
    return kernels.train(
        word_layer(m),
        ranker,
        documents=m.X,
        document_locks=ones(2),
        rows=np.arange(2),
        texts=Ragged.from_lists([[3], tokens]),
        label_sets=Ragged.from_lists([[2], positives]),
        descriptions=Ragged.from_lists(descriptions),
        positions=np.array([1]),
        **dict(zip(("rank_rate", "doc_rate", "label_rate"), rates, strict=True)),
        seed=seed,
    )


def compare(model, tokens, positives, rates, tolerance):
    """Check each array's change, relative to the largest change in it. Give the kernel's sums."""
    descriptions = [[(7 * y + i) % (WORDS - 1) for i in range(y % 4)] for y in range(LABELS)]
    before, exact = in_float64(model), in_float64(model)
    losses = exact.train(1, tokens, positives, descriptions, SEEN, rates, 7)
    sums = train(model, tokens, positives, descriptions, rates)
    for name in ARRAYS:
        largest = np.abs(getattr(exact, name) - getattr(before, name)).max()
        np.testing.assert_allclose(
            getattr(model, name), getattr(exact, name), 0, tolerance * largest + 1e-6, err_msg=name
        )
    np.testing.assert_allclose(sums[0], losses, rtol=max(tolerance / 10, 1e-4), atol=1e-6)
    return sums


@pytest.mark.parametrize("size", [3, 8, 45, 100])
@pytest.mark.parametrize("norm", [0.3, 1.0])
def test_warp_step_matches_the_equations(size, norm):
    sums = compare(random_model(size, size, norm=norm), [], [5, 17, 40], (0.05, 0, 0), 1e-4)
    assert sums[0, 0] > 0


@given(
    seed=st.integers(0, 1000),
    positives=st.lists(st.sampled_from(SEEN), min_size=1, max_size=12, unique=True),
    margin=st.sampled_from([0.0, 0.1, 1.0]),
    max_draws=st.sampled_from([1, 3, 1000]),
)
def test_warp_matches_for_any_label_set_margin_and_cap(seed, positives, margin, max_draws):
    model = random_model(seed, 12, margin=margin, max_draws=max_draws)
    compare(model, [], positives, (0.1, 0, 0), 1e-4)


@pytest.mark.parametrize(("size", "window", "negative"), [(100, 2, 5), (7, 1, 1), (19, 4, 12)])
@pytest.mark.parametrize("tokens", [[4], [4, 9, 9, 0, 21, 4, 13]])
def test_word_steps_match_the_equations(size, window, negative, tokens):
    model = random_model(size, size, window, negative)
    sums = compare(model, tokens, [], (0, 0.05, 0), TABLE_ERROR)
    assert sums[1].tolist() == [0, len(tokens), 0]


@pytest.mark.parametrize("label_rate", [0, 0.04])
def test_a_whole_document_matches_algorithm_1(label_rate):
    rates = 0.02, 0.03, label_rate
    sums = compare(random_model(1, 20), [4, 9, 0, 21], [5, 18, 43], rates, TABLE_ERROR)
    assert (sums[1, 2] > 0) == (label_rate > 0)


def test_without_a_violation_no_label_moves_and_no_description_is_read():
    model = random_model(2, 50)
    model.W[:], model.Y[7] = np.eye(50), model.X[1]
    before = model.Y.copy()
    sums = train(model, [1, 2], [7], [[1, 2]] * LABELS, (0.1, 0.1, 0.1))
    assert sums[:, 2].tolist() == [0, 0]
    np.testing.assert_array_equal(model.Y, before)


def test_a_document_with_every_label_has_nothing_to_draw():
    assert compare(random_model(3, 8), [], SEEN, (0.1, 0, 0), 1e-4)[0, 0] == 0


@pytest.mark.parametrize("size", [5, 100])
def test_inference_matches_the_equations_and_moves_nothing_else(size):
    model = random_model(size, size)
    exact = in_float64(model)
    texts, rates = [[4, 9, 9, 0, 21], [], [13] * 40], np.array([0.5, 0.3, 0.1], np.float32)
    found = kernels.infer(word_layer(model), Ragged.from_lists(texts), rates, 11)
    np.testing.assert_allclose(found, [exact.infer(text, rates, 11) for text in texts], atol=1e-5)
    np.testing.assert_array_equal(model.U, exact.U)
    np.testing.assert_array_equal(model.U_out, exact.U_out)


@pytest.mark.parametrize("size", [1, 9, 100])
def test_scores_are_the_bilinear_form(size):
    model, rows = random_model(size, size), np.array([0, 8, 89], np.int32)
    exact = in_float64(model)
    found = kernels.score(model.X, model.W, model.Y, rows)
    np.testing.assert_allclose(found, exact.X @ exact.W @ exact.Y[rows].T, atol=1e-6)


def context_layer(words, outputs, tokens, weight, rate=0.01):
    """The one noise word is the last."""
    noise = NoiseTable.of_weights(np.eye(len(words))[-1])
    return kernels.ContextLayer(
        kernels.WordLayer(words, outputs, noise.cumulative, noise.guide, padding=0, negative=1),
        documents=Ragged.from_lists([tokens]),
        descriptions=Ragged.from_lists([]),
        described=np.empty(0, np.int32),
        keep=ones(len(words)),
        damping=ones(len(words)),
        window=1,
        input_scale=1,
        bias_input=2,
        output_rate=rate,
        window_rate=rate,
        sum_weight=1,
        document_weight=weight,
        description_weight=0,
    )


def train_unlabelled(words, contexts, text, rate):
    """Train one document without labels, whose weights on the words are `text`."""
    count, size = words.shape
    layer = kernels.BagLayer(
        words=words,
        word_locks=ones(count),
        word_squares=1e4 * ones(count),  # Adagrad's factor is then 1 / 100 throughout
        descriptions=Sparse.empty(0, count),
        own=words[:0],
        own_rates=ones(0),
        own_squares=ones(0),
        bias_squares=ones(0),
        word_rate=100 * rate,
        description_rate=0,
        bias_rate=0,
        rank_weight=1,
    )
    nothing = {"labels": words[:0], "locks": ones(0), "table": np.empty(0, np.int32)}
    identity = np.eye(size, dtype=np.float32)
    ranker = kernels.RankLayer(**nothing, bilinear=identity, seen_count=0, margin=1, max_draws=1)
    return kernels.train_bags(
        layer,
        ranker,
        contexts,
        documents=np.zeros((1, size), np.float32),
        document_locks=ones(1),
        rows=np.arange(1),
        texts=Sparse.from_scipy(sp.csr_array([text])),
        label_sets=Ragged.from_lists([[]]),
        positions=np.arange(1),
        dropout=0,
        seed=1,
    )


@pytest.mark.parametrize("size", [3, 45])
def test_the_word_loss_on_sums_of_words_follows_its_gradient(size):
    rng, rate = np.random.default_rng(size), 1e-3
    words, outputs = (rng.normal(0, 0.2, (4, n)).astype(np.float32) for n in (size, size + 1))
    exact, text = [words.astype(float), outputs.astype(float)], np.array([0.8, 0.6, 0.3, 0])
    start = exact[0].copy()

    def loss():
        document, total = unit_rows(text @ exact[0]), 0
        for word, window in [(0, [1]), (1, [0, 2]), (2, [1])]:
            # As in gensim, each word of a window gets the whole gradient at their mean.
            around = start[window].mean(axis=0) + (exact[0] - start)[window].sum(axis=0)
            scores = exact[1] @ np.append(document + around, 2)
            total += np.logaddexp(0, -scores[word]) + np.logaddexp(0, scores[3])
        return total

    sums = train_unlabelled(words, context_layer(words, outputs, [0, 1, 2], 1, rate), text, rate)
    np.testing.assert_allclose(sums[:, 1], [loss(), 3], rtol=0.01)
    for found, before in zip((words, outputs), exact, strict=True):
        expected = -rate * numerical_gradient(loss, before)
        np.testing.assert_allclose(found - before, expected, atol=0.03 * np.abs(expected).max())


def test_a_text_longer_than_a_passage_is_predicted_whole():
    words, outputs = np.eye(3, dtype=np.float32), np.zeros((3, 4), np.float32)
    contexts = context_layer(words, outputs, [0, 1] * 1500, weight=1)
    assert train_unlabelled(words, contexts, [1, 1, 0], rate=0.01)[1, 1] == 3000


def numerical_gradient(loss, array):
    gradient, before = np.zeros_like(array), loss()
    for place in np.ndindex(array.shape):
        array[place] += 1e-7
        gradient[place] = (loss() - before) / 1e-7
        array[place] -= 1e-7
    return gradient


@pytest.mark.parametrize("size", [3, 45])
def test_a_step_on_sums_of_words_is_adagrad_on_the_hinge(size):
    """One document, its label and one other: the steps follow the hinge's numerical gradient."""
    rng = np.random.default_rng(size)
    words, own = (rng.normal(size=(count, size)).astype(np.float32) for count in (6, 2))
    bias, margin, rate = np.zeros(2, np.float32), 3.0, 0.01
    text = np.array([[0.8, 0.6, 0, 0, 0, 0]])
    descriptions = np.array([[0, 0, 0.6, 0.8, 0, 0], [0, 0, 0, 0, 1, 0]])
    exact = [array.astype(float) for array in (words, own, bias)]

    def hinge():
        document, labels = text @ exact[0], descriptions @ exact[0] + exact[1]
        scores = unit_rows(labels) @ unit_rows(document)[0] + exact[2]
        return margin - scores[0] + scores[1]

    def adagrad_step(array):
        gradient = numerical_gradient(hinge, array)
        squares = (gradient.reshape(len(array), -1) ** 2).sum(axis=1)
        return -rate * (gradient.T / np.sqrt(squares + 1e-3)).T

    layer = kernels.BagLayer(
        words=words,
        word_locks=ones(6),
        word_squares=0 * ones(6),
        descriptions=Sparse.from_scipy(sp.csr_array(descriptions)),
        own=own,
        own_rates=ones(2),
        own_squares=0 * ones(2),
        bias_squares=0 * ones(2),
        word_rate=rate,
        description_rate=rate,
        bias_rate=rate,
        rank_weight=1,
    )
    ranker = kernels.RankLayer(
        labels=unit_rows(descriptions @ words + own).astype(np.float32),
        locks=ones(2),
        bilinear=np.eye(size, dtype=np.float32),
        table=np.array([0, 1, 1], np.int32),
        seen_count=2,
        margin=margin,
        max_draws=10,
        bias=bias,
    )
    sums = kernels.train_bags(
        layer,
        ranker,
        context_layer(words, np.zeros((6, size + 1), np.float32), [], weight=0),
        documents=np.zeros((1, size), np.float32),
        document_locks=ones(1),
        rows=np.arange(1),
        texts=Sparse.from_scipy(sp.csr_array(text)),
        label_sets=Ragged.from_lists([[0]]),
        positions=np.arange(1),
        dropout=0,
        seed=1,
    )
    np.testing.assert_allclose(sums[:, 0], [hinge(), 1], rtol=1e-5)
    for found, before in zip((words, own, bias), exact, strict=True):
        np.testing.assert_allclose(found - before, adagrad_step(before), atol=2e-6)


def test_a_nan_weight_gives_a_nan_loss_and_no_crash():
    model = random_model(4, 8)
    model.U_out[4] = np.nan
    assert np.isnan(train(model, [4], [], [[]] * LABELS, (0, 0.1, 0))[0, 1])
