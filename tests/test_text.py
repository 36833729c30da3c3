import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_labels import InputError, tokenize
from gensim_labels.text import fold, token_spans

texts = st.text() | st.text("aZ9 _-.\u00adßİé\u0301東京のﾃﾞไม้हिन्दी²")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("IL-2 receptor's_role", "il 2 receptor s role"),
        ("Straße ÉCOLE", "strasse école"),
        ("İstanbul", "istanbul"),
        ("Βιβλίο книга", "βιβλίο книга"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("ﬁbre ＡＢＣ", "fibre abc"),
        ("hy\u00adphen", "hyphen"),
        ("DNA東京都", "dna 東 東京 京 京都 都"),
        ("東、京", "東 京"),
        (" … ", ""),
    ],
)
def test_scripts(text, tokens):
    assert tokenize(text) == tokens.split()


def test_composition_does_not_matter():
    text = "Crème brûlée 한국어 デ"
    assert tokenize(unicodedata.normalize("NFD", text)) == tokenize(text)


def test_the_papers_placeholders():
    tokens = tokenize("12 mice, p53 num", replace_numbers=True, vocabulary={"mice", "num"})
    assert tokens == ["NUM", "mice", "UNK", "num"]


@settings(max_examples=300)
@given(texts)
def test_spans_point_at_the_tokens(text):
    spans = list(token_spans(text))
    assert [token for token, _, _ in spans] == tokenize(text)
    assert all(token and fold(text[start:end]) == token for token, start, end in spans)


@given(texts, texts)
def test_a_token_does_not_depend_on_the_rest_of_the_text(first, second):
    assert tokenize(f"{first} {second}") == tokenize(first) + tokenize(second)


def test_only_text_is_taken():
    with pytest.raises(InputError, match="not bytes"):
        tokenize(b"bytes")
