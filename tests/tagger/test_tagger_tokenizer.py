"""Tagger's tokenizer and string table, against plain Python."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_labels import Document
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._tokenizer import Tokenizer
from gensim_labels.text import tokenize

TOKENIZER = Tokenizer(None)
seeded = settings(derandomize=True, deadline=None)


def words_of(text):
    tokens, words = TOKENIZER.tokens([text])
    return [words[token] for token in tokens[0] if token >= TOKENIZER.markers]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++11, a+b and 2+2", "c++ 11 a b and 2 2"),
        ("CD4+CD25+ and Na⁺/K+", "cd4+ cd25+ and na+ k+"),
        ("CD4− cells, or B- and T-cells", "cd4- cells or b and t cells"),
        ("Kinder- und Jugendarbeit", "kinder und jugendarbeit"),
        ("A* but *A* and #tag", "a* but a and tag"),
        ("U.S.Army, E.coli, a Ph.D. or 1.5", "us army e coli a phd or 1 5"),
        ("Java™ • co\u00adop ＣＯＶＩＤ ﬁn", "java coop covid fin"),
        ("R&amp;D &notit; &#x1F60D;", "r d notit 😍"),
        ("❤️👍🏽🇫🇮🇸🇪 :-) f(a:)", "❤ 👍 🇫🇮 🇸🇪 :) f a"),
        ("x\ud800y\0z\x01", "x y z"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


@seeded
@given(st.text("abAÉß1 ,'\n糖尿กีदीё\u0301", max_size=30))
def test_plain_text_gives_the_public_tokens(text):
    assert words_of(text) == tokenize(text)


pieces = st.sampled_from([*"aAIs1.+-#* :)é糖😍🇫\u0301\u200d", "&ouml;", "&amp;", "&#0;", "&x;"])


@seeded
@given(st.lists(pieces | st.characters(), max_size=25).map("".join))
def test_each_word_has_a_span_in_the_text(text):
    spans = TOKENIZER.document_spans(Document(text))
    assert len(spans) == len(words_of(text))
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert (np.diff(spans[:, 0]) >= 0).all()


strings = st.lists(st.text("abé糖😍", max_size=3), max_size=40)


@seeded
@given(strings, strings)
def test_a_table_numbers_strings_as_a_dict_does(old, new):
    old = list(dict.fromkeys(old))
    table, rows = StringTable.of(old).including(StringTable.of(new))
    assert table.tolist() == list(dict.fromkeys(old + new))
    assert table.take(rows).tolist() == new
    assert "c" not in table


def test_many_words_keep_their_numbers_from_batch_to_batch():
    reader, words = TOKENIZER.reader(names=True), [f"w{n}" for n in range(5000)]
    first, again = reader.scan([" ".join(words)]), reader.scan(words[::-1])
    assert reader.words().take(first.values).tolist() == words
    assert again.values.tolist() == first.values[::-1].tolist()
