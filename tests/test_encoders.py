"""Opening, running and recognising an encoder, without torch."""

import sys
from collections import OrderedDict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_encoder import ToyEncoder

from gensim_labels import InputError
from gensim_labels._base.encoders import (
    MAX_PADDING,
    SMALL_BATCH,
    batches_by_length,
    excerpt,
    open_encoder,
    reopen_encoder,
)


class Returning:
    def __init__(self, function):
        self.encode = function


def test_vectors_keep_the_order_of_the_texts_and_equal_texts_are_encoded_once():
    texts = [f"word{n % 150} " * (n % 150 % 7 + 1) for n in range(400)]
    toy = ToyEncoder()
    vectors = open_encoder(toy).encode(texts)
    assert sorted(toy.seen) == sorted(set(texts))
    expected = ToyEncoder().encode(texts)
    assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1)[:, None], atol=1e-6)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: np.ones(len(texts)), "gave the shape"),
        (lambda texts: np.ones((1, 4)), "gave the shape"),
        (lambda texts: np.ones((len(texts), 0)), "gave the shape"),
        (lambda texts: {"vectors": 1}, "gave a dict"),
        (lambda texts: np.full((len(texts), 4), np.nan), "NaN"),
        (lambda texts: np.ones((len(texts), len(texts))), "after vectors of"),
    ],
)
def test_a_wrong_answer_of_encode_is_named(function, message):
    with pytest.raises(InputError, match=message):
        open_encoder(Returning(function)).encode([str(n) for n in range(200)])


@pytest.mark.parametrize("value", [3, True, b"name", ToyEncoder, "", "./no/such/folder"])
def test_what_is_no_encoder_is_refused(value):
    with pytest.raises(InputError, match="encoder"):
        open_encoder(value)


def test_a_name_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ImportError, match="'encoder' extra"):
        open_encoder("some/model")


def test_an_encoder_is_recognised_by_its_vectors():
    signature = open_encoder(ToyEncoder()).signature(["cat"])
    halved = Returning(lambda texts: ToyEncoder().encode(texts).astype(np.float16))
    assert reopen_encoder(signature, halved).model is halved
    for other in (ToyEncoder(seed=2), ToyEncoder(size=8)):
        with pytest.raises(InputError, match="other vectors"):
            reopen_encoder(signature, other)
    with pytest.raises(InputError, match=r"ToyEncoder.*encoder=…"):
        reopen_encoder(signature, None)


def test_another_max_seq_length_is_refused():
    toy = ToyEncoder()
    toy.max_seq_length = 512
    signature = open_encoder(toy).signature(["cat"])
    toy.max_seq_length = 32
    with pytest.raises(InputError, match=r"max_seq_length=32.*max_seq_length=512"):
        reopen_encoder(signature, toy)
    assert reopen_encoder(replace(signature, max_seq_length=None), toy).model is toy


def test_declared_prompts_go_before_texts_and_labels():
    library = pytest.importorskip("sentence_transformers")
    prompts = {"query": "query: ", "passage": "passage: "}
    model = library.SentenceTransformer("intfloat/e5-small-v2", prompts=prompts)
    query, passage, bare = model.encode(["query: saws", "passage: saws", "saws"])
    encoder = open_encoder(model)
    assert np.allclose(encoder.encode(["saws"]), query, atol=1e-5)
    assert np.allclose(encoder.for_labels.encode(["saws"]), passage, atol=1e-5)

    # A saved model keeps the prompts that it was made with, or goes on without any.
    prompted = encoder.signature([])
    unprompted = replace(encoder, prompts=None, _recent=OrderedDict()).signature([])
    labels = reopen_encoder(unprompted, model).for_labels
    assert np.allclose(labels.encode(["saws"]), bare, atol=1e-5)
    labels = reopen_encoder(prompted, "intfloat/e5-small-v2").for_labels
    assert np.allclose(labels.encode(["saws"]), passage, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  one\n two ", "one two"),
        ("one two three four", "one two"),
        ("经济" * 20, "经济" * 5),
        (" " * 99 + "late", "late"),
        ("a\ud800", "a?"),
    ],
)
def test_excerpt(text, expected):
    assert excerpt(text, 10) == expected


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 600), min_size=1, max_size=200))
def test_batches_hold_each_row_once_with_little_padding(lengths):
    batches = list(batches_by_length(lengths, 500))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    for batch in (np.array(lengths)[rows] for rows in batches):
        padded = len(batch) * batch.max()
        assert padded <= 500 or len(batch) == 1
        assert padded <= max(SMALL_BATCH, (1 + MAX_PADDING) * batch.sum())
