"""A saved Tagger holds all that decides its scores, and can take another source of evidence."""

import pickle
import warnings
from dataclasses import MISSING, dataclass, fields, replace
from functools import cache, partial
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
import samples
import Stemmer
from fixtures import catalogue
from fixtures.make import answers

from gensim_labels import DataWarning, Document, Label, ModelFileError, Tagger
from gensim_labels.tagger import _evidence, _model
from gensim_labels.tagger._settings import ScoringConstants, TermConstants

CATALOGUE = Path(__file__).parents[1] / "fixtures" / "format1" / "catalogue.model"
NOT_NUMBERS = (
    "language",
    "stemmer_version",
    "tokenizer_version",
    "match_scores",
    "names_rule",
    "windows",
    "shortlist_spare",
    "hopeless_trust",
)
UNUSED_IN_FORMAT_1 = ("opening_words", "shortest_hangul_part")
# The catalogue is too small to reach these limits at a third of their values.
SMALL_LIMITS = {"documents_per_term": 5, "labels_per_term": 2, "longest_compound": 8}
SMALL_LIMITS |= {"added_candidates": 1, "unused_skipped_from": 1}
NEW = [
    Label(f"M{n}", f"{x}spiele", synonyms="Kunst", parents=f"F{n}")
    for n, x in enumerate(catalogue.FIELDS)
]
NEW += [Label(f"P{n}", x, parents=f"F{n}") for n, x in enumerate(catalogue.ASPECTS)]


def changed(name, value):
    if isinstance(value, dict):
        return {key: item + 1 for key, item in value.items()}
    if isinstance(value, list):
        return [item**2 for item in value]
    return SMALL_LIMITS.get(name, 3 * value)


def numbers_in(kind):
    return [
        field.name for field in fields(kind) if field.name not in NOT_NUMBERS + UNUSED_IN_FORMAT_1
    ]


def history(model):
    """Give the answers as loaded, and after new labels and a correction."""
    said = [answers(model)]
    model.update_taxonomy(model.taxonomy.edit(add=NEW, move={"S3.3": "M1", "S0.0": "P2"}))
    said.append(answers(model))
    model.train(catalogue.documents(1, seed=5), epochs=1)
    return [*said, answers(model)]


@cache
def released_history():
    return history(Tagger.load(CATALOGUE))


@pytest.mark.slow
@pytest.mark.parametrize("name", numbers_in(ScoringConstants) + numbers_in(TermConstants))
def test_each_saved_setting_changes_the_answers(name, tmp_path):
    model = Tagger.load(CATALOGUE)
    evidence = model._state.evidence
    owner = evidence if hasattr(evidence.settings, name) else evidence.terms
    value = changed(name, getattr(owner.settings, name))
    owner = replace(owner, settings=replace(owner.settings, **{name: value}))
    evidence = owner if hasattr(evidence.settings, name) else replace(evidence, terms=owner)
    model._state = replace(model._state, evidence=evidence)
    model.save(tmp_path / "model")
    model = Tagger.load(tmp_path / "model")
    assert answers(model) != released_history()[0] or history(model) != released_history()


def test_other_defaults_change_new_models_only(monkeypatch):
    def new_model():
        model = Tagger(taxonomy=catalogue.taxonomy(), language="german", vector_size=16)
        return model.predict_one(catalogue.CORRECTION)

    expected, new_before = released_history(), new_model()
    for kind in (ScoringConstants, TermConstants):
        defaults = {
            x.name: changed(x.name, x.default_factory() if x.default is MISSING else x.default)
            for x in fields(kind)
            if x.name not in NOT_NUMBERS
        }
        monkeypatch.setattr(_model, kind.__name__, partial(kind, **defaults))
    assert new_model() != new_before
    assert history(Tagger.load(CATALOGUE)) == expected


@pytest.mark.skipif(metadata.version("PyStemmer").startswith("2."), reason="its German differs")
def test_the_same_stems_raise_no_alarm():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = Tagger.load(CATALOGUE)
    assert model._state.evidence.terms.settings.stemmer_version


def test_a_stemmer_that_differs_on_one_word_is_reported(monkeypatch):
    real = Stemmer.Stemmer

    class Other:
        def __init__(self, *arguments):
            self._stem = real(*arguments).stemWord

        def stemWords(self, words):
            return [word if word == "grundlagen" else self._stem(word) for word in words]

    monkeypatch.setattr(Stemmer, "Stemmer", Other)
    with pytest.warns(DataWarning, match="PyStemmer .* differently .*'grundlagen'"):
        Tagger.load(CATALOGUE)


def test_a_missing_stemmer_is_named(monkeypatch):
    real = Stemmer.Stemmer
    monkeypatch.setattr(Stemmer, "Stemmer", lambda *arguments: real("none"))
    with pytest.raises(ModelFileError, match="needs a stemmer for 'german'"):
        Tagger.load(CATALOGUE)


@dataclass(frozen=True)
class Shouting(_evidence.EvidenceSource):
    """Evidence that only the raw text has, as tokens lose their case."""

    name = "shouting"

    counts: np.ndarray

    @classmethod
    def wants_raw_text(cls, run):
        return True

    @classmethod
    def fit(cls, evidence, run):
        return cls(evidence.stats.counts)

    def features(self, batch, candidates):
        shouts = np.array([document.text.isupper() for document in batch.documents])
        urgent = batch.evidence.index.row["urgent"]
        return {"shouted": shouts[candidates.text] & (candidates.label == urgent)}


@pytest.mark.slow
def test_a_new_source_takes_one_line_and_leaves_old_models_alone(tmp_path):
    documents = [
        Document(x.text.upper(), [*x.labels, "urgent"]) if n % 3 else x
        for n, x in enumerate(samples.documents(300))
    ]
    text, expected = samples.documents(1, seed=9)[0].text, released_history()[0]
    _evidence.SOURCES.append(Shouting)
    try:
        Tagger(iter(documents), vector_size=16, workers=1).save(tmp_path / "model")
        model = Tagger.load(tmp_path / "model")
        model.add_labels([Label("N1", "Gout")])
        [(_, quiet)], [(_, loud)] = model.predict([text, text.upper()], labels="urgent")
        assert quiet < 0.5 < loud
        assert answers(Tagger.load(CATALOGUE)) == expected
    finally:
        _evidence.SOURCES.remove(Shouting)
    with pytest.raises(ModelFileError, match=r"newer gensim_labels.*shouting"):
        Tagger.load(tmp_path / "model")


@dataclass(frozen=True)
class TextLength(_evidence.EvidenceSource):
    """A source with the protocol's defaults, that reads the words and needs 30 documents."""

    name = "text_length"

    mean: float

    @classmethod
    def fit(cls, evidence, run):
        documents = evidence.documents
        return cls(float(documents.words.lengths.mean())) if len(documents) >= 30 else None

    def features(self, batch, candidates):
        return {"length_gap": (batch.tokens.words.lengths - self.mean)[candidates.text]}


@pytest.fixture
def with_text_length():
    _evidence.SOURCES.append(TextLength)
    documents = [replace(x, id=f"d{n}") for n, x in enumerate(samples.documents(40))]
    yield Tagger(documents, vector_size=16, epochs=1, workers=1)
    _evidence.SOURCES.remove(TextLength)


def test_a_source_outlives_the_documents_that_it_needed(with_text_length):
    with_text_length.forget([f"d{n}" for n in range(15)])
    with_text_length.add_labels([Label("N1", "Gout")])
    assert with_text_length.predict_one("gout", topn=1)[0][0] == "N1"


def test_a_source_unlearns_nothing_in_a_model_without_its_examples(with_text_length):
    shared = pickle.loads(pickle.dumps(with_text_length))
    with pytest.warns(DataWarning, match="without its examples"):
        shared.train(samples.documents(2, seed=7))
    assert shared._state.evidence[TextLength] == with_text_length._state.evidence[TextLength]


def test_two_sources_cannot_share_a_feature_name(with_text_length, monkeypatch):
    monkeypatch.setattr(TextLength, "features", lambda *_: {"cosine": np.zeros(1)})
    with pytest.raises(TypeError, match=r"text_length.*cosine"):
        with_text_length.predict_one("gout")
