"""The title's evidence is what the title would give as a text of its own."""

import numpy as np
import pytest
import samples

from gensim_labels import Document, Tagger
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._evidence import Batch, _title, choose_candidates, measure

OPENING = "asthma wheezing inhaler airway " * 3
REST = "arrhythmia rhythm palpitation pacemaker " * 10


def fit(count):
    documents = samples.documents(count)
    return Tagger(documents, taxonomy=samples.taxonomy(), vector_size=32, epochs=2, workers=1)


def features(model, document):
    batch = Batch.read(model._state.evidence, [document])
    everything = Ragged.from_lists([range(len(model.taxonomy))])
    return measure(batch, choose_candidates(batch, [everything]))


def test_a_title_and_an_opening_are_measured_alone(monkeypatch):
    monkeypatch.setattr(_title, "MIN_FOR_TITLE", 50)
    model = fit(100)
    alone = features(model, Document(OPENING))
    found = features(model, Document(OPENING + REST))
    np.testing.assert_allclose(found["title_cosine"], alone["cosine"], atol=1e-5)
    np.testing.assert_allclose(found["title_name_cosine"], alone["name_cosine"], atol=1e-5)
    titled = features(model, Document(REST, title="asthma"))
    expected = features(model, Document("asthma"))["cosine"]
    np.testing.assert_allclose(titled["title_cosine"], expected, atol=2e-3)
    assert (
        titled["title_agreement"][0]
        < 0.9
        < alone["title_agreement"][0]
        == pytest.approx(1, abs=0.01)
    )


def test_a_corpus_just_large_enough_has_folds_that_are_not(monkeypatch):
    monkeypatch.setattr(_title, "MIN_FOR_TITLE", 100)
    model = fit(100)
    assert "title_cosine" not in model._state.ranker.names
    assert model.predict_one(OPENING)[0][0] == "D2"
