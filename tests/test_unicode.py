"""Normalising is quadratic in a run of combining marks, so no long run may reach it."""

import unicodedata
from itertools import groupby

import pandas as pd
import pytest

from gensim_labels import Label, Taxonomy, read_corpus, read_taxonomy, tokenize

MARKS = "a" + "\u0301\u0316" * 100_000
USES = {
    "tokenize": tokenize,
    "a name": lambda text: Taxonomy([Label("1", text)]).get(text.upper()),
    "a cell": lambda text: list(read_corpus(pd.DataFrame({"text": [text], "label": ["x"]}))),
    "a header": lambda text: read_taxonomy(pd.DataFrame({"id": ["1"], "name": ["x"], text: [1]})),
    "marks that a soft hyphen parts": lambda text: tokenize(text.replace("\u0316", "\u0316\xad")),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_no_long_run_of_marks_is_normalised(use, monkeypatch):
    normalize, texts = unicodedata.normalize, []

    def checked(form, text):
        runs = groupby(text, key=lambda character: unicodedata.combining(character) > 0)
        assert all(len(list(run)) <= 30 for is_mark, run in runs if is_mark)
        texts.append(text)
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", checked)
    use(MARKS)
    assert any("\u0316" in text for text in texts)
