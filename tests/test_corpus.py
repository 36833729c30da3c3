import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import samples
import scipy.sparse as sp
from gensim.models.doc2vec import TaggedDocument

import gensim_labels
from gensim_labels import DataWarning, Document, InputError, tokenize
from gensim_labels._base.encoding import encode_corpus
from gensim_labels._base.resolving import LabelResolver
from gensim_labels.corpus import as_documents


def tokenizer(document):
    return tokenize(document.title), tokenize(document.text)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("D001", ("D001",)),
        (100142, ("100142",)),
        (["007", 7, 8.0, np.int64(9)], ("007", "7", "8", "9")),
        (np.array(["b", "a", "b"]), ("b", "a")),
        ({"b", "c", "a"}, ("a", "b", "c")),
        (iter([" a "]), ("a",)),
        (None, ()),
        (float("nan"), ()),
        (pd.NA, ()),
    ],
)
def test_labels_become_distinct_strings(given, expected):
    labels = Document(labels=given).labels
    assert labels == expected
    assert all(type(label) is str for label in labels)


@pytest.mark.parametrize(
    "fields",
    [
        {"labels": [1.5]},
        {"labels": [True]},
        {"labels": [float("inf")]},
        {"labels": [""]},
        {"labels": [["nested"]]},
        {"labels": {"a": 1}},
        {"labels": range(10_001)},
        {"text": b"bytes"},
        {"text": 5},
        {"text": [(0, 1)]},
        {"title": ["tokens"]},
        {"year": "spring"},
    ],
    ids=str,
)
def test_a_bad_field_is_refused(fields):
    with pytest.raises(InputError):
        Document(**fields)


def test_a_document_is_a_value():
    document = Document(["two", "words"], "D1", id=17, title="Title", year="2004")
    assert (document.id, document.year, document.full_text) == ("17", 2004, "Title\ntwo words")
    assert {document, pickle.loads(pickle.dumps(document)), replace(document)} == {document}


def test_the_forms_of_an_item():
    items = ["text", ["a", "b"], TaggedDocument(["a"], [3])]
    assert list(as_documents(items)) == [Document("text"), Document(["a", "b"]), Document(["a"], 3)]
    assert [x.labels for x in as_documents(items, "labels")] == [("text",), ("a", "b"), ("3",)]
    with pytest.raises(InputError, match=r"Item 1 .*not str"):
        list(as_documents([Document(), "text"], "refuse"))


@pytest.mark.parametrize(
    ("corpus", "hint"),
    [
        ("some text", "predict_one"),
        (Path("corpus.csv"), r"read_corpus\(path\)"),
        (Document("text"), "in a list"),
        (TaggedDocument(["a"], ["b"]), "in a list"),
        (pd.DataFrame({"text": ["a"], "tags": ["b"]}), r"read_corpus\(table\)"),
        ({"id": "text"}, "not dict"),
        (None, "not NoneType"),
    ],
)
def test_what_is_not_a_batch_is_refused_at_once(corpus, hint):
    with pytest.raises(InputError, match=hint):
        as_documents(corpus)


MATRIX = np.array([[1, 0, 1], [0, 1, 0], [0, 1, 1]])


@pytest.mark.parametrize(
    "corpus",
    [
        MATRIX,
        MATRIX[:, :2],
        MATRIX.astype(bool),
        MATRIX.astype(np.float32),
        MATRIX.tolist(),
        MATRIX.astype(str).tolist(),
        iter(MATRIX),
        sp.csr_matrix(MATRIX),
        sp.coo_array(MATRIX),
        [TaggedDocument(["word"], row) for row in MATRIX.tolist()],
    ],
    ids=lambda corpus: type(corpus).__name__,
)
def test_an_indicator_matrix_is_not_read_as_the_labels_0_and_1(corpus):
    with pytest.raises(InputError, match=r"indicator matrix\. List each document's labels"):
        encode_corpus(corpus, LabelResolver(None))


@pytest.mark.parametrize("kind", ["Label2Vec", "AiTextML", "Tagger"])
@pytest.mark.parametrize(
    "corpus",
    [
        [Document("good", [0, 1]), Document("bad", [1, 0])],
        [TaggedDocument(["good"], ["0", "1", "0"]), TaggedDocument(["bad"], ["1", "0", "0"])],
    ],
    ids=["two columns", "as text"],
)
def test_no_model_trains_on_indicator_rows_that_only_the_whole_corpus_shows(kind, corpus):
    with pytest.raises(InputError, match="indicator matrix"):
        getattr(gensim_labels, kind)(iter(corpus))


def test_a_document_refuses_a_row_of_an_indicator_matrix():
    for row in MATRIX[0], pd.Series(MATRIX[1]), [True, False, False], sp.csr_matrix(MATRIX)[0]:
        with pytest.raises(InputError, match="indicator matrix"):
            Document("text", row)


@pytest.mark.parametrize("corpus", [[[0, 1], [1], [0]], [[0, 1, 0], [1, 2, 1]], np.eye(2) + 1])
def test_labels_may_still_be_numbered_from_0(corpus):
    ids = encode_corpus(corpus, LabelResolver(None)).taxonomy.index.ids
    assert ids == sorted({str(int(label)) for row in corpus for label in row})


def test_encoding_keeps_every_document_and_reports_the_gaps():
    corpus = [
        Document("b a", ["Asthma", "D2", "nope"], id="x", title="c"),
        Document("", ["T1"]),
        Document("a", ["nope"]),
    ]
    with pytest.warns(DataWarning, match="2 uses of 1 labels") as caught:
        encoded = encode_corpus(
            iter(corpus), LabelResolver(samples.taxonomy()), tokenizer=tokenizer
        )
    assert caught[0].filename == __file__
    ids = encoded.taxonomy.index.ids
    assert [[ids[n] for n in row] for row in encoded.labels.tolist()] == [["D2"], ["T1"], []]
    assert ["".join(encoded.words[n] for n in x) for x in encoded.tokens.tolist()] == [
        "cba",
        "",
        "a",
    ]
    assert (encoded.ids, encoded.title_lengths.tolist()) == (["x", None, None], [1, 0, 0])
    assert vars(encoded.report) == {
        "documents": 3,
        "without_labels": 1,
        "without_text": 1,
        "unknown_labels": {"nope": 2},
    }


def test_an_open_vocabulary_keeps_labels_that_differ_in_case():
    first = encode_corpus([["b", "a"]], LabelResolver(None))
    second = encode_corpus([["b", "A"]], LabelResolver(first.taxonomy, open_vocabulary=True))
    assert second.taxonomy.index.ids == ["A", "a", "b"]
    assert second.labels.tolist() == [[2, 0]]


def test_the_digest_tells_apart_whatever_changes_training():
    taxonomy, document = samples.taxonomy(), Document("a b", ["D2"])
    runs = [
        (document, taxonomy),
        (Document("b a", ["D2"]), taxonomy),
        (Document("b", ["D2"], title="a"), taxonomy),
        (Document("a b", ["D3"]), taxonomy),
        (document, taxonomy.edit(move={"D2": "D4"})),
        (document, taxonomy.edit(rename={"D2": "Wheezing"})),
    ]
    digests = [
        encode_corpus([x], LabelResolver(y), tokenizer=tokenizer).digest()
        for x, y in [*runs, runs[0]]
    ]
    assert len(set(digests)) == len(runs)
    assert digests[0] == digests[-1]
