"""gensim's own forms of input, in both modes: tags, `LineSentence`, tokenizers and word vectors."""

import pickle
import random
from copy import deepcopy
from functools import partial
from inspect import signature

import numpy as np
import pytest
import samples
from gensim.models import Doc2Vec, KeyedVectors
from gensim.models.doc2vec import TaggedDocument
from gensim.models.word2vec import LineSentence
from gensim.parsing.preprocessing import preprocess_string

import gensim_labels
from gensim_labels import AiTextML, DataWarning, Document, InputError, Label

CORPUS = samples.documents(60)
TEXT = "Wheezing and allergies, in patients with inhalers"

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")


@pytest.fixture(params=["paper", "words"])
def make(request):
    small = {"taxonomy": samples.taxonomy(), "vector_size": 16, "epochs": 2, "workers": 1}
    return partial(AiTextML, mode=request.param, min_count=1, **small)


def backwards(text):
    return [word[::-1] for word in gensim_labels.tokenize(text)]


@pytest.mark.parametrize("taxonomy", [samples.taxonomy(), None], ids=["taxonomy", "none"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_tag_of_its_own_is_a_documents_id(make, weights, taxonomy, place):
    def tags(x):
        return [*x.labels[:place], x.id, *x.labels[place:]]

    tagged = [TaggedDocument(x.text.split(), tags(x)) for x in CORPUS]
    plain = [Document(x.text.split(), x.labels, id=x.id) for x in CORPUS]
    m, expected = (make(x, taxonomy=taxonomy, unknown_labels="error") for x in (tagged, plain))
    m.train(iter(tagged[:5]))
    expected.train(plain[:5])
    assert m.dv.index_to_key == [x.id for x in CORPUS]
    assert weights(m) == weights(expected)


@pytest.mark.parametrize("step", [1, -1])
def test_a_rare_label_beside_an_id_stays_a_label(make, step):
    tags = [["a", "lung"], ["b", "lung", "rare"], ["c", "lung"]]
    m = make([TaggedDocument(["chest"], x[::step]) for x in tags], taxonomy=None)
    assert (m.dv.index_to_key, m.label_counts) == (["a", "b", "c"], {"lung": 3, "rare": 1})


def test_without_a_taxonomy_a_few_rare_labels_are_not_ids(make):
    tags = [["lung"], ["lung", "rare"], ["lung"]]
    m = make([TaggedDocument(["chest"], x) for x in tags], taxonomy=None)
    assert m.label_counts == {"lung": 3, "rare": 1}


def test_an_unknown_tag_that_repeats_is_an_unknown_label(make):
    tagged = [TaggedDocument(["chest"], [id, "D1", "Asthmma"]) for id in "ab"]
    with pytest.warns(DataWarning, match="2 uses of 1 labels"):
        assert make(tagged).dv.index_to_key == ["a", "b"]
    with pytest.raises(InputError, match=r"Item 0 .*Asthmma"):
        make(tagged, unknown_labels="error")


def test_integer_ids_mean_what_they_do_in_doc2vec(make, tmp_path):
    ids = random.Random(0).sample(range(90), len(CORPUS))
    tagged = [TaggedDocument(x.text.split(), [id]) for x, id in zip(CORPUS, ids, strict=True)]
    stock = Doc2Vec(tagged, vector_size=16, epochs=1, workers=1)
    make(tagged, taxonomy=None).save(tmp_path / "model")
    m = AiTextML.load(tmp_path / "model")
    for row, id in enumerate(ids):
        assert id in m.dv and id in stock.dv
        np.testing.assert_array_equal(m.dv[id], m.dv.vectors[row])
    nearest = [key for key, _ in m.dv.most_similar(ids[0], topn=3)]
    assert m.similar_documents(document=ids[0], topn=3).id.tolist() == nearest
    with pytest.raises(InputError, match="no labels to suggest"):
        m.predict_one("asthma")


def test_line_sentence_gives_unlabelled_documents(make, weights, tmp_path):
    (tmp_path / "lines").write_text("\n".join(x.text for x in CORPUS))
    m = make(LineSentence(tmp_path / "lines"))
    assert weights(m) == weights(make([Document(x.text) for x in CORPUS]))
    assert m.corpus_report.without_labels == len(CORPUS)
    m.train(CORPUS)
    counts = m.label_counts
    m.train(LineSentence(tmp_path / "lines"))
    assert m.label_counts == counts == make(CORPUS).label_counts


def test_similar_documents_for_a_text_or_a_document(make):
    m = make(CORPUS)
    cosines = m.dv.cosine_similarities(m.infer_vector(TEXT), m.dv.vectors)
    by_text = m.similar_documents(text=TEXT, topn=100).set_index("id").score
    for document, cosine in zip(CORPUS, cosines, strict=True):
        shares_a_word = bool({"wheezing", "and", "in", "with"} & set(document.full_text.split()))
        added = by_text[document.id] - cosine
        assert added > 1e-4 if shares_a_word and m.mode == "words" else abs(added) < 1e-5
    for document in CORPUS[0], CORPUS[0].id:
        found = m.similar_documents(document=document, topn=100)
        assert set(found.id) == {x.id for x in CORPUS[1:]}
    assert m.similar_documents(text="zzz").empty
    with pytest.raises(KeyError, match="No training document has the id 'nope'"):
        m.similar_documents(document="nope")
    for queries in {}, {"label": "D2", "text": TEXT}:
        with pytest.raises(InputError, match="exactly one"):
            m.similar_documents(**queries)


def test_a_tokenizer_reads_documents_queries_and_labels_alike(make):
    m = make(CORPUS, tokenizer=backwards)
    m.add_labels([Label("A", "Wheezing")])  # with no known word it would warn
    assert "amhtsa" in m.wv and "asthma" not in m.wv
    assert m.predict_one(TEXT) == m.predict_one(backwards(TEXT)) != []
    ready = [Document(backwards(x.text), x.labels, id=x.id, title=x.title) for x in CORPUS]
    np.testing.assert_array_equal(make(ready, tokenizer=backwards).dv.vectors, m.dv.vectors)


def test_a_file_names_its_tokenizer_and_a_pickle_holds_it(make, tmp_path):
    m, path = make(CORPUS, tokenizer=backwards), tmp_path / "model"
    m.save(path)
    for copy in (
        pickle.loads(pickle.dumps(m)),
        deepcopy(m),
        AiTextML.load(path, tokenizer=backwards),
    ):
        assert copy.predict_one(TEXT) == m.predict_one(TEXT)
    without = gensim_labels.load(path)
    assert without.similar("D2").equals(m.similar("D2"))
    with pytest.raises(InputError, match=r"tokenizer backwards.*tokenizer="):
        without.predict_one(TEXT)
    with pytest.raises(InputError, match="trained with the tokenizer backwards"):
        AiTextML.load(path, tokenizer=str.split)


def test_gensims_own_tokenizers_come_back_by_themselves(make, tmp_path):
    m = make(CORPUS, tokenizer=preprocess_string)
    m.save(tmp_path / "model")
    assert gensim_labels.load(tmp_path / "model").predict_one(TEXT) == m.predict_one(TEXT)


@pytest.mark.parametrize("tokenizer", ["split", str.lower, len, lambda text: [1]])
def test_a_bad_tokenizer_is_refused(make, tokenizer):
    with pytest.raises(InputError, match="tokenizer must"):
        make(tokenizer=tokenizer)


def test_raw_text_after_stemmed_tokens_brings_a_warning_until_the_tokenizer_is_set(make):
    with pytest.warns(DataWarning, match="the labels' text.*tokenizer="):
        m = make([TaggedDocument(preprocess_string(x.text), x.labels) for x in CORPUS])
    with pytest.warns(DataWarning, match="this text.*tokenizer="):
        m.predict_one(TEXT)
    m.tokenizer = preprocess_string
    assert m.predict_one(TEXT) == m.predict_one(preprocess_string(TEXT))
    with pytest.raises(InputError, match="trained on raw text"):
        make(CORPUS).tokenizer = preprocess_string


@pytest.fixture
def pretrained():
    words = sorted({word for x in CORPUS for word in x.full_text.split()})
    rng = np.random.default_rng(0)
    given = KeyedVectors(100)
    given.add_vectors(words, rng.normal(0, 0.09, (len(words), 100)))
    given.add_vectors(["Puffer", "zebra"], [given["inhaler"], rng.normal(0, 0.09, 100)])
    given["Puffer"] = given["Puffer"] + rng.normal(0, 0.02, 100)
    return given


@pytest.mark.slow
def test_pretrained_words_that_the_corpus_lacks_are_kept_and_follow_the_others(make, pretrained):
    m = make(CORPUS, word_vectors=pretrained, vector_size=None, epochs=10)
    assert m.vector_size == 100
    assert m.wv.get_vecattr("zebra", "count") == 0
    assert m.wv.most_similar("puffer")[0][0] == "inhaler"
    stayed = m.wv.cosine_similarities(pretrained["Puffer"], m.wv[["inhaler"]])[0]
    assert m.wv.similarity("puffer", "inhaler") > stayed
    assert "zebra" not in dict(m.predict_output_word("asthma airway", topn=1000))
    assert m.mode == "paper" or set(dict(m.predict_one("puffer", topn=2))) == {"D2", "T2"}
    capped = make(CORPUS, word_vectors=pretrained, vector_size=100, max_final_vocab=len(m.wv) - 3)
    assert ("puffer" in capped.wv, "zebra" in capped.wv) == (True, False)


def test_the_exports_put_the_commonest_first(make, tmp_path):
    m = make(CORPUS)
    further = [Document(" ".join(["zebra"] * 500), "T3")] * 100
    m.build_vocab(further, update=True)
    m.train(further)
    m.save_word2vec_format(tmp_path / "words")
    m.export_vectors(tmp_path / "labels")
    for name, commonest in ("words", "zebra"), ("labels", "Surgery"):
        loaded = KeyedVectors.load_word2vec_format(tmp_path / name, limit=1)
        assert loaded.index_to_key == [commonest]
    assert m.named_vectors().index_to_key[0] == "Surgery"


@pytest.mark.parametrize("method", ["__init__", "build_vocab", "train"])
def test_help_shows_every_parameter_of_doc2vecs_own(method):
    ours, gensims = (set(signature(getattr(x, method)).parameters) for x in (AiTextML, Doc2Vec))
    assert gensims - ours == {"kwargs"}


def test_a_model_takes_the_size_of_the_vectors_that_it_is_given(make, pretrained):
    labels = make(CORPUS)
    assert make(label_vectors=labels, vector_size=None).vector_size == 16
    with pytest.raises(InputError, match="label_vectors has 16 dimensions and the model 100"):
        make(label_vectors=labels, word_vectors=pretrained, vector_size=None)
