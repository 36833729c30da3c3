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
from gensim_labels.sklearn import TaggerClassifier
from gensim_labels.tagger import _fit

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
    monkeypatch.setattr(_fit, "HELD_OUT", 40)
    encoder = toy()
    model = tagger(corpus(600), encoder=encoder)
    assert max(Counter(encoder.seen).values()) == 1
    assert len(encoder.seen) < 150
    encoder.seen.clear()
    model.train(corpus(10, seed=1))
    assert encoder.seen == []


def test_a_refit_keeps_the_encoder():
    model = tagger(corpus(40), encoder=toy())
    model.train(corpus(60, seed=1))
    assert best(model, "hound") == "DOG"


def test_unused_labels_of_a_large_vocabulary_wait_for_an_example(monkeypatch):
    monkeypatch.setattr(_fit, "MANY_UNUSED_LABELS", 1)
    monkeypatch.setattr(_fit, "MANY_DOCUMENTS", 1)
    model = tagger(corpus(80), taxonomy=TAXONOMY.edit(add=[Label("SHIP", "ship")]), encoder=toy())
    assert model.explain("steamer", "SHIP").similarity is None
    model.train([Document("ship ahoy", ["SHIP"])])
    assert model.explain("steamer", "SHIP").similarity > 0.99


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
