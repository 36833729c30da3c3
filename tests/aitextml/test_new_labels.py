"""How the words mode ranks labels without examples among the others."""

import random
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from gensim_labels import AiTextML, Document, Label, Taxonomy
from gensim_labels.aitextml._space import Offsets

WORDS = [f"{first}{second}word" for first in "abcdefgh" for second in "abcdefghij"]
NEW = WORDS[::8]


def documents(count, seed):
    """Each document names its two labels, amid other labels' words."""
    rng = random.Random(seed)
    label_sets = (rng.sample(WORDS, 2) for _ in range(count))
    return [Document(" ".join(2 * labels + rng.sample(WORDS, 5)), labels) for labels in label_sets]


@pytest.fixture(scope="module")
def trained():
    old = [replace(x, labels=[y for y in x.labels if y not in NEW]) for x in documents(800, 0)]
    taxonomy = Taxonomy(Label(word) for word in WORDS if word not in NEW)
    model = AiTextML(old, taxonomy=taxonomy, vector_size=32, epochs=3, workers=1)
    model.add_labels(map(Label, NEW))
    return model


def test_the_learned_offset_gives_new_labels_their_share_of_the_first_places(trained):
    test = documents(400, 1)
    due = sum(label in NEW for x in test for label in x.labels)
    found = sum(label in NEW for top in trained.predict(test, topn=2) for label, _ in top)
    assert trained._stored.offsets != Offsets()
    assert found == pytest.approx(due, rel=0.25)


def test_the_trial_leaves_no_trace_in_the_weights(monkeypatch):
    def fit():
        return AiTextML(documents(800, 0), vector_size=8, epochs=1, workers=1)

    with_trial = fit()
    monkeypatch.setattr("gensim_labels.aitextml._words_mode._offsets.MIN_HIDDEN_USES", 10**9)
    without = fit()
    assert with_trial._stored.offsets != without._stored.offsets == Offsets()
    np.testing.assert_array_equal(with_trial.lv.vectors, without.lv.vectors)


def test_an_added_label_loses_its_lift_only_as_documents_pass_it_by(trained):
    def lift(model):
        scores = []
        for added in 0, 1:
            model._stored = replace(model._stored, offsets=Offsets(added=added, unused=0))
            scores.append(model.predict_one(WORDS[1], labels=NEW[:1])[0][1])
        return scores[1] - scores[0]

    model = deepcopy(trained)
    assert lift(model) == pytest.approx(1)
    model.train([Document(WORDS[1], WORDS[1])], epochs=1)
    assert lift(model) == pytest.approx(1, abs=0.01)
    model.train([Document(WORDS[1], WORDS[1], id=f"later-{n}") for n in range(800)], epochs=1)
    assert lift(model) == pytest.approx(0.5, abs=0.01)
