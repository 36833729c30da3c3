"""Tagger finds the language of its documents, or else of its labels' names."""

import pickle

import pytest

from gensim_labels import Document, Label, Tagger, Taxonomy
from gensim_labels.tagger import find_language

TEXTS = {
    "finnish": "Tutkimuksessa selvitetään, miten metsien hoito vaikuttaa lintujen määrään Suomessa",
    "german": "Die Arbeit untersucht, wie die Pflege der Wälder auf die Zahl der Vögel wirkt",
    "french": "Cette étude examine comment l'entretien des forêts agit sur le nombre des oiseaux",
    "russian": "В работе изучается, как уход за лесами влияет на численность птиц в этой стране",
    "english": "This thesis examines how the care of forests affects the number of birds that nest",
}
GERMAN_NAMES = Taxonomy(
    Label(name)
    for name in (
        "Wälder", "Vögel", "Geschichte der Stadt", "Öffentliche Verwaltung", "Erziehung",
        "Landwirtschaft", "Schule und Unterricht", "Gesundheitswesen",
    )
)  # fmt: skip


def corpus(language):
    return [Document(f"{TEXTS[language]} {n}", "Wälder") for n in range(3)]


@pytest.mark.parametrize("language", TEXTS)
def test_the_documents_decide(language):
    tagger = Tagger(iter(corpus(language)), taxonomy=GERMAN_NAMES, vector_size=16)
    assert tagger.language == language
    assert tagger.label_counts["Wälder"] == 3  # finding the language used up no document


def test_the_names_decide_until_documents_come():
    tagger = pickle.loads(pickle.dumps(Tagger(taxonomy=GERMAN_NAMES, vector_size=16)))
    assert tagger.language == "german"
    assert tagger.predict_one("In den Wäldern")[0][0] == "Wälder"
    tagger.train(corpus("finnish"))
    tagger.train(corpus("french"))
    assert tagger.language == "finnish"


def test_too_little_text_means_english():
    assert Tagger([Document("metsä", "a"), Document("lintu", "b")]).language == "english"
    assert find_language(["12 34 56 78 90 " * 20]) == "english"


def test_a_language_without_a_stemmer_gets_none():
    assert (
        find_language(["本研究では、森林の手入れが鳥の数にどのような影響を与えるかを調べる。" * 3])
        is None
    )


@pytest.mark.parametrize("given", ["english", None])
def test_a_given_language_stays(given):
    assert Tagger(corpus("finnish"), language=given).language == given


def test_a_vocabulary_may_state_its_language():
    assert Tagger(taxonomy=Taxonomy([Label("koira")], languages="fi")).language == "finnish"
