"""An update touches only what it must, and ends near where a rebuild would."""

import copy
from dataclasses import fields, replace

import numpy as np
import pytest
from fixtures import catalogue

from gensim_labels import Document, Label, Tagger
from gensim_labels.tagger._evidence import Hierarchy, JointSpace, Lexical, Neighbours

TRAIN = [*catalogue.documents(400, seed=0), Document("Alte Zisternen und Wasserbau", "S0.0")]
NEW = [
    Label("A1", "Grundlagen", synonyms=["Neue Studie"], parents="F0"),
    Label("N1", "Zisterne"),
    Label("Z1", "Mondreisen", "Eine Reise zum Mond.", parents=["F24", "A1"]),
]


@pytest.fixture(scope="module")
def trained():
    options = {"language": "german", "vector_size": 32, "workers": 1, "max_documents": 403}
    return Tagger(TRAIN, taxonomy=catalogue.taxonomy(), **options)


def changed(trained, change):
    model = copy.deepcopy(trained)
    change(model)
    return model


def assert_same_numbers(source, expected):
    for field in fields(source):
        found, wanted = getattr(source, field.name), getattr(expected, field.name)
        if isinstance(found, np.ndarray) and found.dtype.kind == "f":
            np.testing.assert_allclose(found, wanted, atol=1e-5, err_msg=field.name)


def test_added_labels_get_the_statistics_of_a_rebuild(trained):
    model = changed(trained, lambda m: m.add_labels(NEW))
    evidence, run = model._state.evidence, model._training_run("german")
    assert_same_numbers(evidence[Hierarchy], Hierarchy.fit(evidence, run))
    row = evidence.index.row["A1"]
    uses = evidence[Lexical].label_counts.uses[row]
    assert uses == Lexical.fit(evidence, run).label_counts.uses[row] > 50
    # One document had this form, so it was a word without a term.
    assert model.explain("Zisternen", "N1").matches


def test_corrections_move_only_what_they_touch(trained):
    corrections = [replace(TRAIN[7], labels=["F9"]), *catalogue.documents(5, seed=2)]
    model = changed(trained, lambda m: m.train(corrections))
    evidence, before = model._state.evidence, trained._state.evidence
    assert len(evidence.documents) == 403  # so some were dropped
    assert [id for id, _ in model.predict_one(TRAIN[7], threshold=0.5)] == ["F9"]
    run = model._training_run("german")
    assert_same_numbers(evidence[Lexical], Lexical.fit(evidence, run))
    found, wanted = evidence[Neighbours], Neighbours.fit(evidence, run)
    # A list that was cut short cannot be filled up again when documents leave.
    uncut = np.flatnonzero(wanted.by_term.pattern().lengths < evidence.settings.documents_per_term)
    assert len(uncut) > 0.9 * len(evidence.terms)
    assert (found.by_term.take(uncut).to_scipy() != wanted.by_term.take(uncut).to_scipy()).nnz == 0
    assert (found.vectors.unit.vectors() * wanted.vectors.unit.vectors()).sum(axis=1).min() > 0.97
    terms = before[JointSpace].space.terms.codes
    assert (
        0 < (evidence[JointSpace].space.terms.codes[: len(terms)] != terms).any(axis=1).mean() < 0.2
    )


def test_first_examples_teach_a_label_and_new_words(trained):
    def teach(model):
        model.add_labels(NEW)
        model.train([Document(f"Rakete Trabant Kapsel {n}", "Z1") for n in range(4)])

    model = changed(trained, teach)
    assert model.predict_one("Trabant und Rakete")[0][0] == "Z1"
    assert model.explain("Trabant und Rakete", "Z1").words
