"""Which spellings Tagger takes for the same, and which it keeps apart."""

import random
import warnings

import pytest
import samples

from gensim_labels import DataWarning, Document, Label, Tagger, Taxonomy

pytestmark = pytest.mark.filterwarnings("ignore:Most words")

OTHERS = ["Gardening", "Opera", "Volcano"]
SENTENCE = "the a report on new work about with and some notes from today for people"
FILLER = [*SENTENCE.split()]


def tagger(names, language="english", examples=0):
    """With `examples`, each label has that many texts, which only its name tells from the rest."""
    names, rng = [*names, *OTHERS], random.Random(0)
    documents = [
        Document(" ".join(["Read", *rng.sample(FILLER, 4), name, *rng.sample(FILLER, 2)]), name)
        for name in names * examples
    ]
    taxonomy = Taxonomy(map(Label, names))
    return Tagger(documents, taxonomy=taxonomy, language=language, vector_size=64, workers=1)


def scores(model, text):
    return dict.fromkeys(model.taxonomy.index.ids, 0) | dict(model.predict_one(text, topn=None))


def best(model, text):
    return model.predict_one(text)[0][0]


def mentions(model, text, label):
    found = model.explain(text, label).matches
    assert all(text[start:end] == phrase for phrase, start, end in found)
    return [match.phrase for match in found]


@pytest.mark.slow
@pytest.mark.parametrize("examples", [0, 30])
@pytest.mark.parametrize(
    "names",
    [
        ["C", "C++", "C#", "F#", "F"],
        ["CD4", "CD4+", "CD4-", "Na+", "Na", "AB+", "AB-", "A*"],
        ["côte", "côté", "cote", "Bär", "Bar"],
        ["😍", "😡", "🇫🇮", "🇫🇷", ":)", ":("],
    ],
)
def test_names_stay_apart(names, examples):
    model = tagger(names, examples=examples)
    for name in names:
        assert best(model, f"Notes about {name} today.") == name
        assert mentions(model, f"Notes about {name} today.", name) == [name]


def test_a_sign_is_no_mention_of_the_bare_word():
    model = tagger(["C", "C++", "CD4"])
    assert scores(model, "I write C++")["C"] < 0.1
    assert mentions(model, "I write C++11, and count CD4+ cells", "C++") == ["C++"]
    assert mentions(model, "I write C++11, and count CD4+ cells", "CD4") == []


@pytest.mark.parametrize("pair", [("C++", "C#"), ("US", "us"), ("😍", "😡"), ("côte", "cote")])
def test_a_correction_leaves_that_of_another_spelling(pair):
    model = tagger([], examples=10)
    for word, label in zip(pair, OTHERS, strict=False):
        model.train([Document(f"All about {word} now", label)])
    assert [best(model, f"All about {word} now!") for word in pair] == OTHERS[:2]
    assert sum(model.label_counts.values()) == 32


def test_a_correction_holds_whatever_the_case_and_punctuation():
    model = tagger([], examples=10)
    model.train([Document("An opera-house of the U.K. today", "Volcano")])
    assert scores(model, "An Opera House of the UK, today")["Volcano"] > 0.98


@pytest.mark.slow
@pytest.mark.parametrize("examples", [0, 12])
@pytest.mark.parametrize(
    "pairs",
    [
        [("UK", "U.K."), ("COVID-19", "covid19"), ("IL-6", "IL6"), ("PhD", "Ph.D.")],
        [("e-mail", "email"), ("Vitamin B-12", "vitamin B12"), ("3D", "3‑D"), ("США", "С.Ш.А.")],
        [("SARS-CoV-2", "SARS-CoV2"), ("NGO", "NGOs"), ("Straße", "STRASSE"), ("Ту-154", "ту154")],
        [("Économie", "Economie"), ("résumé", "resume"), ("Łódź", "Lodz"), ("ёлка", "елка")],
        [("οικονομία", "ΟΙΚΟΝΟΜΙΑ"), ("كِتَاب", "كتاب"), ("שָׁלוֹם", "שלום"), ("Việt", "Viet")],
    ],
)
def test_spellings_match_either_way_round(pairs, examples):
    for these in (pairs, [pair[::-1] for pair in pairs]):
        model = tagger([name for name, _ in these], examples=examples)
        for name, written in these:
            assert best(model, f"Notes about {written} today") == name
            assert mentions(model, f"Notes about {written} today", name) == [written]


@pytest.mark.parametrize("written", ["Sjogren", "Sj&ouml;gren", "Sj&#246;gren", "Sj&amp;ouml;gren"])
def test_a_respelling_scores_below_the_name(written):
    model = tagger(["Sjögren"])
    exact = scores(model, "Sjo\u0308gren")["Sjögren"]
    assert 0.5 < scores(model, written)["Sjögren"] < exact
    assert mentions(model, f"R&amp;D on {written}&nbsp;now", "Sjögren") == [written]


@pytest.mark.parametrize(
    ("language", "name", "text", "phrase"),
    [
        ("tr", "Sağlık", "SAĞLIK HABERLERİ", "SAĞLIK"),
        ("turkish", "Işık", "ışık hızı", "ışık"),
        (None, "Işık", "ışık hızı", "ışık"),
        ("english", "Sağlık", "SAĞLIK", "SAĞLIK"),
        ("tr", "İklim", "iklimin etkisi", "iklimin"),
        (None, "경제", "경제가 어렵다", "경제가"),
        (None, "고양이", "우리 고양이는 잔다", "고양이는"),
        (None, "책", "책을 읽는다", "책을"),
        (None, "경제 정책", "새 경제정책에서는", "경제정책에서는"),
        (None, "カメラ", "新しいｶﾒﾗです", "ｶﾒﾗ"),
    ],
)
def test_a_match_in_other_scripts(language, name, text, phrase):
    model = tagger([name], language)
    assert best(model, text) == name
    assert mentions(model, text, name) == [phrase]


def test_a_part_of_a_korean_word_takes_two_syllables():
    model = tagger(["물", "속", "동물", "경제", "한국"], None)
    assert scores(model, "동물의 속도")["물"] < 0.1
    assert scores(model, "한국경제가")["경제"] > 0.1 > scores(model, "한국경제가")["속"]


@pytest.mark.slow
@pytest.mark.parametrize("examples", [0, 30])
def test_an_acronym_is_not_the_ordinary_word(examples):
    model = tagger(["AIDS", "ITS", ".NET", "WHO", "U.S."], examples=examples)
    for name, text in [
        ("AIDS", "hearing aids"),
        ("AIDS", "A report on Hearing Aids and first aid"),
        ("ITS", "its"),
        (".NET", "a fishing net"),
        ("WHO", "notes for people who work with us"),
        ("U.S.", "Notes for us"),
    ]:
        assert scores(model, text)[name] < 0.4
        assert mentions(model, text, name) == []
    for name, text in [
        ("AIDS", "A report on AIDS"),
        ("AIDS", "A REPORT ON AIDS"),
        ("AIDS", "a report on aids"),
        ("ITS", "NOTES ON ITS"),
        (".NET", "Work with .Net"),
        ("U.S.", "People from the US"),
    ]:
        assert best(model, text) == name
        assert mentions(model, text, name)


def test_capitals_for_emphasis_still_match():
    assert mentions(tagger(["Gout"]), "She has GOUT", "Gout") == ["GOUT"]
    model = Tagger(taxonomy=Taxonomy(map(Label, ["GOUT", "ASTHMA", "DIABETES"])))
    assert mentions(model, "She has gout", "GOUT") == ["gout"]


@pytest.mark.slow
def test_an_acronym_that_comes_later_keeps_what_was_learned():
    documents = [
        Document(f"{d.text} HIV" if "D2" in d.labels else d.text, d.labels)
        for d in samples.documents(200)
    ]
    documents = [Document(f"The {d.text}", d.labels) for d in documents]
    model = Tagger(documents, taxonomy=samples.taxonomy(), vector_size=32, workers=1)
    model.add_labels([Label("N1", "HIV Testing"), Label("N2", "AIDS")])
    assert best(model, "HIV") == "D2"
    assert mentions(model, "Hearing aids for AIDS patients", "N2") == ["AIDS"]


@pytest.mark.parametrize(
    ("language", "names", "text"),
    [
        ("fi", ["onni", "kahvi"], "Kahvi on kallista"),
        ("finnish", ["koski", "kahvi"], "KOSKA KAHVI ON KALLISTA"),
        ("es", ["pera", "café"], "Pero el café es caro"),
        ("de", ["Wolle", "Kaffee"], "Wir wollen Kaffee"),
        ("en", ["Wills", "Fires"], "The fire will spread"),
    ],
)
def test_a_function_word_is_no_mention(language, names, text):
    model = tagger(names, language)
    assert scores(model, text)[names[0]] < 0.05 < 0.5 < scores(model, text)[names[1]]
    assert mentions(model, text, names[0]) == []


def test_emoji_can_be_learned():
    rng = random.Random(0)
    documents = [
        Document(" ".join(rng.sample(FILLER, 4)) + emoji, label)
        for emoji, label in [("😍", "joy"), ("😡", "anger"), ("👍🏽", "assent")] * 20
    ]
    model = Tagger(documents, vector_size=32, workers=1)
    assert [best(model, text) for text in ("😍😍", "😡", "👍")] == ["joy", "anger", "assent"]


def test_names_that_become_the_same_bring_a_warning():
    with pytest.warns(DataWarning, match="same after tokenizing.*'A-B Test', 'A/B test'"):
        tagger(["A/B test", "A-B Test"])
    model = tagger(["Yahoo"], examples=10)
    with pytest.warns(DataWarning, match="same after tokenizing.*'Yahoo', 'Yahoo!'"):
        model.add_labels([Label("Yahoo!")])
    with warnings.catch_warnings(action="error"):
        model.add_labels(
            [Label(f"N{n}", x) for n, x in enumerate(["Yahoo Mail", "C", "C++", "AIDS", "Aids"])]
        )


@pytest.mark.parametrize("trained", [False, True])
def test_the_names_in_all_languages_match(trained):
    books = Label("B", "kirjat", names={"fi": "kirjat", "sv": "böcker", "en": "books"})
    cats = Label("C", "kissat", names={"sv": "katter", "en": "cats"})
    model = tagger([], "fi", examples=10 * trained)
    model.add_labels([books, cats])
    assert model.language == "finnish"
    for text, phrase in [("Uudet kirjat", "kirjat"), ("Nya böcker", "böcker"), ("Books", "Books")]:
        assert best(model, text) == "B"
        assert mentions(model, text, "B") == [phrase]


@pytest.mark.parametrize("documents", [0, 100])
def test_texts_that_are_mostly_unknown_bring_one_warning(documents):
    model = Tagger(samples.documents(documents), taxonomy=samples.taxonomy(), vector_size=32)
    usual = [document.text for document in samples.documents(150, seed=5)]
    foreign = "Potilaalla oli vaikea yskä ja korkea kuume jo viikon ajan eikä lääke auttanut"
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.predict([*usual, "yskä", "12 345 6789 10 11 12 13 14 15 16 17"])
        assert not caught
        model.predict([foreign, *usual, foreign, "这位患者患有糖尿病多年"])
    assert [w.category for w in caught] == [DataWarning]
    assert "3 of 153 texts (at 0, 151, 152)" in str(caught[0].message)
    assert caught[0].filename == __file__
