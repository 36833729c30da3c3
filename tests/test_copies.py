"""Fingerprints of texts, and what counts as a copy."""

import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels._base.copies import MAX_VERSIONS, copy_groups
from gensim_labels._utils.fingerprints import NearCopyIndex, fingerprints, mixed
from gensim_labels._utils.ragged import Ragged

HASHES = mixed(np.arange(5000))


def near_copies(texts, queries):
    index, asked = (NearCopyIndex.of(Ragged.from_lists(x), HASHES) for x in (texts, queries))
    found = index.near_copies(asked)
    return set(zip(found.query.tolist(), found.text.tolist(), strict=True))


def groups(texts, ids=None, title_lengths=None):
    title_lengths = np.array(title_lengths or [0] * len(texts))
    return copy_groups(ids or [None] * len(texts), Ragged.from_lists(texts), title_lengths).tolist()


@given(st.lists(st.lists(st.integers(0, 3), max_size=4), min_size=1, max_size=12))
def test_fingerprints_are_equal_only_for_equal_texts(texts):
    found = fingerprints(Ragged.from_lists(texts), HASHES).tolist()
    pairs = set(zip(map(tuple, texts), found, strict=True))
    assert len(pairs) == len(set(found)) == len(set(map(tuple, texts)))
    assert [value == 0 for value in found] == [not text for text in texts]


def test_the_values_that_saved_models_hold():
    text = Ragged.from_lists([list(range(1, 14))])
    assert fingerprints(text, HASHES).tolist() == [0xFCEA40ABF11E2A5E]
    assert int(NearCopyIndex.of(text, HASHES).keys.sum()) == 0x8413B5AD41B4001D


@given(st.integers(3, 300), st.randoms(use_true_random=False))
def test_a_word_more_or_less_is_a_near_copy(length, rng):
    text = list(range(length))
    longer = list(text)
    longer.insert(rng.randint(0, length), 4000)
    assert near_copies([text], [longer]) == near_copies([longer], [text]) == {(0, 0)}


def test_texts_that_share_half_their_words_are_no_copies():
    rng = random.Random(0)
    texts = [rng.sample(range(2500), rng.randint(4, 100)) for _ in range(300)]
    others = [[w + 2500 * (2 * n >= len(text) - 1) for n, w in enumerate(text)] for text in texts]
    assert near_copies(texts, others) == set()


def test_what_counts_as_a_copy():
    body, no_abstract = list(range(100, 160)), [1, 2]
    texts = [
        [10, *body],
        [*range(20, 47), *body],  # under quite another title
        [10, *body[:30], 99, *body[31:]],  # with a typing error
        body[:30],
        [11, *no_abstract],
        [12, *no_abstract],
        [],
        [13],  # with the id of the one before
        [],
        [],
    ]
    ids = [None] * 6 + ["x", "x", None, None]
    assert groups(texts, ids, [1, 27, 1, 0, 1, 1, 0, 0, 0, 0]) == [0, 0, 0, 3, 4, 5, 6, 6, 8, 9]


def test_the_records_of_a_form_are_not_one_record():
    def filled_in(count):
        return [[*range(15), 100 + n] for n in range(count)]

    assert set(groups(filled_in(MAX_VERSIONS))) == {0}
    assert groups(filled_in(50)) == list(range(50))
