"""Tagger with a pretrained encoder or word vectors. A toy stands in for the encoder."""

import pickle
from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from toy_encoder import ToyEncoder

import gensim_labels
from gensim_labels import Document, InputError, Label, Tagger, Taxonomy
from gensim_labels._utils.dense import unit_rows
from gensim_labels.cli import main
from gensim_labels.sklearn import TaggerClassifier
from gensim_labels.tagger._data import _folds
from gensim_labels.tagger._evidence import Batch, EncodedDocuments, choose_candidates, measure
from gensim_labels.tagger._evidence._encoder import _labels
from gensim_labels.tagger._ranking import _held_out

NAMES = ["dog", "cat", "horse", "river", "piano", "bread", "winter", "train"]
MEANINGS = {"hound": "dog", "kitten": "cat", "loaf": "bread", "steamer": "ship"}
TAXONOMY = Taxonomy(Label(name.upper(), name) for name in NAMES)
TEXTS = ["hound", "a kitten by the river", "filler3 piano"]


def toy(**options):
    return ToyEncoder(MEANINGS, **options)


def corpus(count, seed=0):
    rng = np.random.default_rng(seed)
    for number in range(count):
        name = NAMES[number % len(NAMES)]
        filler = " ".join(f"filler{n}" for n in rng.integers(40, size=4))
        yield Document(f"{name} {filler}", [name.upper()])


def tagger(documents=None, **options):
    options = {"taxonomy": TAXONOMY, "vector_size": 32, "epochs": 2, "workers": 1, **options}
    return Tagger(documents, **options)


def best(model, text, **options):
    return model.predict_one(text, **options)[0][0]


@pytest.fixture(scope="module")
def trained():
    return tagger(corpus(80), encoder=toy())


def test_without_documents_a_text_needs_no_known_word():
    assert tagger().predict_one("hound") == []
    model = tagger(encoder=toy())
    assert [best(model, word) for word in ("hound", "kitten", ["loaf"])] == ["DOG", "CAT", "BREAD"]
    assert model.predict(["", " ", "..."]) == [[], [], []]


def test_a_short_list_is_read_clause_by_clause():
    model = tagger(encoder=toy(size=256))
    texts = ["filler1 filler2 filler3, hound, loaf", "kitten", "filler1 filler2 filler3 hound loaf"]
    listed, other, run_on = map(dict, model.predict(texts))
    assert listed["DOG"] > run_on["DOG"] and listed["BREAD"] > run_on["BREAD"]
    assert other == pytest.approx(dict(model.predict_one("kitten")))


def test_the_ranker_uses_meaning(trained):
    assert trained.calibrated
    assert [best(trained, word) for word in ("hound", "kitten")] == ["DOG", "CAT"]


def test_a_single_label_is_told_from_other_subjects():
    model = tagger(taxonomy=Taxonomy([Label("DOG", "dog")]), encoder=toy())
    (near,), (far,) = model.predict(["hound", "loaf"])
    assert near[1] > far[1]


@pytest.mark.parametrize("count", [0, 80])
def test_add_labels_encodes_only_the_new_text(count):
    encoder = toy()
    model = tagger(list(corpus(count)), encoder=encoder)
    encoder.seen.clear()
    model.add_labels([Label("SHIP", "ship")])
    assert encoder.seen == ["ship"]
    assert best(model, "steamer") == "SHIP"


def test_a_renamed_label_is_encoded_again():
    model = tagger(encoder=toy())
    others = [label for label in TAXONOMY.index.labels if label.id != "DOG"]
    model.update_taxonomy(Taxonomy([*others, Label("DOG", "ship")]))
    assert best(model, "steamer") == "DOG"


def test_training_encodes_nothing_twice_and_not_the_whole_corpus(monkeypatch):
    monkeypatch.setattr(_folds, "MIN_TO_HOLD_OUT_A_PART", 40)
    encoder = toy()
    model = tagger(corpus(600), encoder=encoder)
    assert max(Counter(encoder.seen).values()) == 1
    assert len(encoder.seen) < 150
    encoder.seen.clear()
    model.train(corpus(10, seed=1))
    assert encoder.seen == []


def titled(count, seed=0):
    return [Document("at length", x.labels, title=x.text) for x in corpus(count, seed)]


def test_a_large_corpus_has_telling_titles_read_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(_folds, "MIN_TO_HOLD_OUT_A_PART", 40)
    monkeypatch.setattr(_labels, "MIN_FOR_TITLES_TO_SUFFICE", 80)
    encoder = toy()
    tagger(titled(80), encoder=encoder).save(tmp_path / "model")
    assert not any("at length" in text for text in encoder.seen)

    monkeypatch.undo()  # the file says how it reads
    model = Tagger.load(tmp_path / "model", encoder=encoder)
    encoder.seen.clear()
    texts = [Document("body", title="about a hound"), Document("loaf", title="Crumb"), "kitten"]
    assert [ranking[0][0] for ranking in model.predict(texts)] == ["DOG", "BREAD", "CAT"]
    assert sorted(encoder.seen) == ["Crumb", "Crumb. loaf", "about a hound", "kitten"]


@pytest.mark.slow
@pytest.mark.parametrize(("first_limit", "later_limit"), [(100, 100), (40, 1000)])
def test_a_fresh_fit_keeps_no_vector_of_another_reading(first_limit, later_limit, monkeypatch):
    monkeypatch.setattr(_folds, "MIN_TO_HOLD_OUT_A_PART", 40)
    monkeypatch.setattr(_labels, "MIN_FOR_TITLES_TO_SUFFICE", first_limit)
    documents, encoder = titled(60) + titled(60, seed=1), toy()
    model = tagger(documents[:60], encoder=encoder)
    monkeypatch.setattr(_labels, "MIN_FOR_TITLES_TO_SUFFICE", later_limit)
    model.train(documents[60:])
    vectors = model._state.evidence[EncodedDocuments].documents
    ending = "" if len(documents) >= later_limit else ". at length"
    texts = [documents[position].title + ending for position in vectors.positions]
    expected = unit_rows(encoder.encode(texts))
    np.testing.assert_allclose(vectors.openings.vectors(), expected, atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("further", [5, 60])
def test_further_training_encodes_nothing_that_the_file_has(further, tmp_path, monkeypatch):
    monkeypatch.setattr(_held_out, "HELD_OUT_PAIRS", 0)
    first, second = toy(), toy()
    tagger(corpus(40), encoder=first).save(tmp_path / "model")
    model = Tagger.load(tmp_path / "model", encoder=second)
    second.seen.clear()
    model.train(corpus(further, seed=1))
    assert len(second.seen) >= further
    # The file has no vector of a rare word.
    uses = Counter(word for x in corpus(40) for word in set(x.text.split()))
    assert all(0 < uses[text] < 3 for text in set(first.seen) & set(second.seen))
    assert best(model, "hound") == "DOG"


@pytest.mark.slow
def test_a_text_is_encoded_once_for_predict_explain_and_its_correction():
    encoder = toy()
    model = tagger(corpus(40), encoder=encoder)
    encoder.seen.clear()
    model.predict_one("a hound")
    model.explain("a hound", "DOG")
    model.train([Document("a hound", ["DOG"])])
    assert encoder.seen == ["a hound", "hound"]


@pytest.mark.slow
@pytest.mark.parametrize("count", [24, 80])
def test_examples_give_meaning_to_labels_without_names(count):
    numbered = [Document(x.text, [str(NAMES.index(x.labels[0].lower()))]) for x in corpus(count)]
    model = tagger(numbered, taxonomy=None, encoder=toy(size=256))
    assert [best(model, word) for word in ("hound", "kitten", "loaf")] == ["0", "1", "5"]


@pytest.mark.slow
@pytest.mark.parametrize("max_documents", [30, 1000])
def test_each_kept_document_keeps_its_own_vector(max_documents):
    documents, encoder = list(corpus(40)), toy()
    model = tagger(documents, encoder=encoder, max_documents=max_documents)
    for further in ([Document(documents[3].text, ["CAT"])], corpus(5, 1), corpus(60, 2)):
        model.train(further)
        evidence = model._state.evidence
        vectors = evidence[EncodedDocuments].documents
        kept = evidence.documents
        assert vectors.positions.tolist() == kept.positions.tolist()
        texts = [kept.spelled_out(evidence.terms, row).text for row in range(len(kept))]
        expected = unit_rows(encoder.encode(texts))
        np.testing.assert_allclose(vectors.openings.vectors(), expected, atol=0.01)


def test_near_words_cover_a_name_in_a_text_about_much_else():
    labels = [Label("BOTH", "dog bread"), Label("ONE", "dog piano"), Label("CODE", "CAT")]
    model = tagger(taxonomy=Taxonomy(labels), encoder=toy(size=256))
    texts = [Document("Where the hound, a kitten and the loaf went"), Document("A CAT scan")]
    batch = Batch.read(model._state.evidence, texts, model._encode_texts())
    found = measure(batch, choose_candidates(batch))["similar_words_name"].reshape(2, 3)
    near, exact = (dict(zip(model.taxonomy.index.ids, row, strict=True)) for row in found)
    assert near["BOTH"] == pytest.approx(1) and 0 < near["ONE"] < 0.5
    assert near["CODE"] == 0 and exact["CODE"] == pytest.approx(1)


def test_a_paraphrase_is_confident_though_training_always_had_the_name(trained):
    assert all(ranking[0][1] > 0.5 for ranking in trained.predict(["hound", "kitten", "loaf"]))


@pytest.mark.slow
@pytest.mark.parametrize("count", [38, 42])
def test_a_corpus_at_the_edge_of_small(count, monkeypatch):
    monkeypatch.setattr(_folds, "MIN_TO_HOLD_OUT_A_PART", 40)
    model = tagger(corpus(count), encoder=toy())
    model.train(corpus(5, seed=1))
    model.add_labels([Label("SHIP", "ship")])
    assert [best(model, word) for word in ("dog", "ship")] == ["DOG", "SHIP"]


def test_labels_and_texts_without_a_meaningful_word():
    model = tagger(taxonomy=Taxonomy([Label("A1"), Label("B2")]), encoder=toy())
    assert [best(model, text) for text in ("A1", "B2 and so on")] == ["A1", "B2"]


def test_inspect_and_drift_need_no_encoder(trained, tmp_path, capsys):
    path = str(tmp_path / "model")
    trained.save(path)
    assert not main(["inspect", path])
    assert "encoder: ToyEncoder" in capsys.readouterr().out
    pytest.importorskip("openpyxl")
    assert not main(["audit", "--drift", path, path, "-o", str(tmp_path / "drift.xlsx")])


@pytest.mark.slow
def test_unused_labels_of_a_large_vocabulary_wait_for_an_example(monkeypatch):
    monkeypatch.setattr(_labels, "MIN_UNUSED_TO_SKIP_ENCODING", 1)
    monkeypatch.setattr(_labels, "MIN_TO_SKIP_UNUSED", 1)
    model = tagger(corpus(80), taxonomy=TAXONOMY.edit(add=[Label("SHIP", "ship")]), encoder=toy())
    assert model.explain("steamer", "SHIP").similarity is None
    model.train([Document("ship ahoy", ["SHIP"])])
    assert model.explain("steamer", "SHIP").similarity > 0.99


@pytest.mark.slow
def test_neither_batch_nor_filter_nor_threads_change_a_score(trained):
    together = trained.predict(TEXTS, topn=None)
    for text, ranking in zip(TEXTS, together, strict=True):
        alone = trained.predict_one(text, labels=["CAT"])
        assert alone[0][1] == pytest.approx(dict(ranking)["CAT"], rel=1e-5)
    threaded = tagger(corpus(80), encoder=toy(), workers=3)
    assert threaded.predict(TEXTS, topn=None) == together


def test_a_filter_searches_by_meaning_too():
    others = [Label(f"{kind}{n}", f"{kind} w{n}") for kind in ("dog", "other") for n in range(700)]
    taxonomy = Taxonomy([*others, Label("PET", "cat dog")])
    model = tagger(taxonomy=taxonomy, encoder=toy(size=256))
    allowed = ["PET", *(f"other{n}" for n in range(700))]
    assert best(model, "hound", labels=allowed, topn=1) == "PET"


def test_explain_gives_the_similarity(trained):
    explanation = trained.explain("hound", "DOG")
    assert explanation.similarity == pytest.approx(1, abs=0.01)
    assert explanation.score == pytest.approx(trained.predict_one("hound")[0][1])
    assert "similarity" in repr(explanation)
    assert tagger().explain("dog", "DOG").similarity is None


@pytest.mark.parametrize("load", [Tagger.load, gensim_labels.load])
def test_a_file_needs_the_same_encoder(trained, tmp_path, load):
    path = tmp_path / "model"
    trained.save(path)
    assert load(path, "r", encoder=toy()).predict(TEXTS) == trained.predict(TEXTS)
    with pytest.raises(InputError, match=r"ToyEncoder.*encoder="):
        load(path)
    with pytest.raises(InputError, match="other vectors"):
        load(path, encoder=toy(seed=2))
    tagger().save(path)
    with pytest.raises(InputError, match="without an encoder"):
        load(path, encoder=toy())


def test_a_pickle_holds_the_object(trained):
    assert pickle.loads(pickle.dumps(trained)).predict(TEXTS) == trained.predict(TEXTS)


@pytest.mark.slow
def test_a_checkpoint_resumes_only_with_its_encoder(trained, tmp_path):
    class Stop(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise KeyboardInterrupt

    path = tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        tagger(corpus(80), encoder=toy(), checkpoint=path, callbacks=[Stop()])
    with pytest.raises(InputError, match="checkpoint"):
        tagger(corpus(80), encoder=toy(seed=2), checkpoint=path)
    resumed = tagger(corpus(80), encoder=toy(), checkpoint=path)
    assert resumed.predict(TEXTS) == trained.predict(TEXTS)


@pytest.mark.slow
def test_scikit_learn_passes_the_encoder_on():
    from sklearn.base import clone

    classifier = clone(TaggerClassifier(taxonomy=TAXONOMY, encoder=toy(), epochs=2, workers=1))
    classifier.fit(list(corpus(80)))
    assert classifier.classes_[classifier.predict_proba(["hound"]).argmax()] == "DOG"


def word_vectors(size):
    words = [*(name.title() for name in NAMES), *MEANINGS, "two words"]
    vectors = KeyedVectors(size)
    vectors.add_vectors(words, toy(size=size).encode(words))
    return vectors


@pytest.mark.parametrize("size", [12, 32, 100])
@pytest.mark.parametrize("count", [0, 40])
def test_word_vectors_bring_words_that_training_lacks(size, count):
    given = word_vectors(size)
    before = given.vectors.copy()
    model = tagger(list(corpus(count)), word_vectors=given)
    assert [best(model, word) for word in ("hound", "kitten")] == ["DOG", "CAT"]
    assert np.array_equal(given.vectors, before)


def test_word_vectors_outlast_the_file(tmp_path):
    tagger(word_vectors=word_vectors(32)).save(tmp_path / "model")
    model = Tagger.load(tmp_path / "model")
    model.train(corpus(40))
    assert best(model, "loaf") == "BREAD"


@pytest.mark.parametrize("given", ["vectors.bin", {"dog": [1.0]}, KeyedVectors(4)])
def test_unusable_word_vectors_are_refused(given):
    with pytest.raises(InputError, match="word_vectors"):
        tagger(word_vectors=given)
