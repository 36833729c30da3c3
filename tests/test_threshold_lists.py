"""A threshold without topn gives all the labels that reach it."""

import pytest
from contract import TEST, trained

from gensim_labels import InputError, Label, Tagger, Taxonomy


@pytest.mark.parametrize("kind", ["Tagger", "AiTextML"])
def test_the_default_of_ten_does_not_cut_the_list(kind):
    model = trained(kind)
    everything = model.predict_one(TEST[0], topn=None)
    threshold = everything[10][1]
    assert model.predict_one(TEST[0], threshold=threshold) == everything[:11]
    assert model.predict(TEST[:1], threshold=threshold, topn=10) == [everything[:10]]
    assert model.predict_one(TEST[0]) == everything[:10]
    with pytest.raises(InputError, match="topn"):
        model.predict_one(TEST[0], topn="all")


def test_a_tagger_keeps_to_its_usual_candidates():
    labels = [Label(f"L{n}", f"topic{n} study") for n in range(1000)]
    model = Tagger(taxonomy=Taxonomy(labels))
    text = "a study of " + ", ".join(f"topic{n}" for n in range(15))
    found = model.predict_one(text, threshold=0)
    assert {f"L{n}" for n in range(15)} <= dict(found).keys()
    assert len(found) < len(model.predict_one(text, threshold=0, topn=None)) == 1000
