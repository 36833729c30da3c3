"""The matcher reads names as people write them."""

import pickle
from functools import cache
from pathlib import Path

import pytest
import samples
from contract import trained
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels import Document, InputError, Label, Tagger, Taxonomy

pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")

# A text, the labels that it names, and after "|" those that it only seems to name.
ENGLISH = """
A course in animation for film students. > Animation | Animals
Street markets reopen in May. > Markets | Marketing
The universe expands. > Universe | Universities
An organ for the church > Organs | Organizations
She led the team and was born here. > Teams | Lead, Bears
The first woman to vote. > Women |
A child with two mice, bad teeth and a knife > Children, Mouse, Tooth, Knives |
Falling leaves > Leaf |
Both stenoses and several exostoses > Stenosis, Exostosis |
Tablets of iron for anaemia. > Anemia | Iron ore
Pediatric tumors of the esophagus > Paediatric tumours, Oesophagus |
Labour at the centre of defence > Labor, Centers, Defense |
Hypercalcaemia, diarrhoea and behavioural therapy > Hypercalcemia, Diarrhea, Behavioral therapy |
Four tours of the flour mill > Flour, Tours | Tor, Flor
Treatment of waste water in towns. > Wastewater | Waste, Water
The cost of healthcare keeps rising. > Health care | Cost accounting
Two data-bases of post-operative care > Databases, Postoperative care | Bases
Adults with type II diabetes were enrolled. > Type 2 diabetes | Type 1 diabetes
After World War 1 > World War I | World War II
Collagen type I in the skin > Collagen type 1 | Collagen type 2
The source emits β particles. > Beta particles | Alpha particles
Levels of TNFα and gamma-globulin > TNF alpha, γ-globulin | TNF beta
An MRI was ordered for the knee. > Magnetic resonance imaging (MRI) | Knee surgery
The TNF receptor > Tumor necrosis factor (TNF) receptors |
Made in the USA of wood > Wood | Georgia (USA)
A carton of chocolate milk. > Chocolate milk | Milk chocolate
On the history of philosophy > History of philosophy | Philosophy of history
A failure of the kidney > Kidney failure |
Her hearing was impaired. > Impaired hearing |
Palmar and plantar pits > Palmar pits, Plantar pits |
Protein structure and function > Protein structure, Protein function |
The heart grew, and the failure came later > Heart | Heart failure
Diagnosed with migraine without aura last year. > Migraine without aura | Migraine with aura
A lack of vitamin D is a risk in winter. > Vitamin D | Vitamin A
Take one vitamin a day. > Vitamins | Vitamin A
Rich in vitamins A and D. > Vitamin A, Vitamin D | Vitamin E
Upgrading 10 laptops to Windows 11. > Windows 11 | Windows 10
How to feed guinea pigs in winter. > Guinea pigs | Guinea, Pigs
Guinea exports guinea pigs. > Guinea, Guinea pigs | Pigs
A trial in non-small cell lung cancer. > Non-small cell lung cancer | Small cell lung cancer
A non-profit bank > Banks | Profit
Led the R&D budget in Excel. > Excel | R
A paper by John R. Smith on T-cells and C > C | R, T
Written in R. It is fast. > R |
A state-of-the-art workshop for welding. > Welding | Art
The state of the art in welding > Welding | Art, State
My mother-in-law has insulin-dependent diabetes > Insulin | Law
On the other hand, the foot hurts. > Foot | Hand
Prices rose for food. Banks raised their rates. > Banks | Food banks
We need food; banks have none > Banks | Food banks
Water, food, banks and schools > Banks | Food banks
<li>food</li><li>banks</li> > Banks | Food banks
Bacteria such as E. coli in St. Louis > E. coli, St. Louis |
Subsidies for agri-⏎culture were cut. > Agriculture | Culture
Subsidies for horti-⏎  culture were cut. > Subsidies | Culture
Leaves use light for photo\u00ad⏎synthesis. > Photosynthesis | Photos, Synthesis
An insulin-⏎dependent diabetes > Insulin-dependent diabetes |
<table border="1"><td><font color="red">On beekeeping</font></td> > Beekeeping | Tables, Fonts
<style>table {color: red}</style><p>If a<b and tea>0 > Tea | Tables, Color
Notes on beekeeping: https://example.org/index.php?page=notes.html > Beekeeping | PHP, HTML
Write to sales@python.example or see www.java.example on tea > Tea | Python, Java, Sales
The fire will spread. > Fires | Wills
No fever and no rash, but a cough since Monday. > Cough | Fever, Rash
She has asthma. She denies migraine, eczema and gout. > Asthma | Migraine, Eczema, Gout
No fever and a cough > Cough | Fever
There is no evidence of acute pneumonia or edema. Asthma persists. > Asthma | Pneumonia, Edema
Pneumonia was ruled out, and he did not have a fever; gout remains. > Gout | Pneumonia, Fever
Negative for influenza, with a cough > Cough | Influenza
Gluten-free bread > Bread | Gluten
Pneumonia cannot be ruled out. > Pneumonia |
Not only asthma but gout, with or without fever > Asthma, Gout, Fever |
No effect of aspirin on gout > Aspirin, Gout |
No fever in children > Children | Fever
No-till farming without tractors > Farming | Tractors
Manoeuvres of aeroplanes > Maneuvers, Airplanes |
NF-κB is active. > NF-kappa B |
Our R & D uses Excel, C & Java. > Excel, C, Java | R, D
Welding plays a key role. > Welding | Keys, Plays
We list these, one after the other:⏎* food⏎* banks > Banks | Food banks
No fever⏎Cough since Monday > Cough | Fever
The Bank of⏎England in New⏎York > Bank of England, New York | York
This line was wrapped in the middle of acute⏎Q fever > Acute Q fever |
Heavy metal-⏎induced asthma in insulin-⏎treated rats > Heavy metals, Asthma, Insulin, Rats |
Gluten-⏎free bread for in-⏎dependent schools > Bread, Independent schools | Gluten
<input disabled type="button"><a href="/wine?a>b">Bees</a> > Bees | Buttons, Input, Wine
<!-- a <b>table</b> -->Bees > Bees | Tables
&lt;table id=&quot;wine&quot;&gt;Bees&lt;/table&gt; > Bees | Tables, Wine
If a&lt;b and tea&gt;0 > Tea |
See [bees](docs/python.html) or example.org/index.php > Bees | Python, HTML, PHP
Write to java.sales@example.org on Node.js/React. > Node.js, React | Java, Sales
"""
GERMAN = """
Das muss eine Frage der Ethik sein. > Ethik | Sein
Über das Sein und die Zeit > Sein |
Es ist kalt in den Wäldern. > Wald | Sein
Das Museum zeigt ein Drama. > Museen, Dramen |
Die Schule hat Schüler. > Schule | Schulung
Kein Fieber, aber Husten > Husten | Fieber
Die Geschichte der Technik > Geschichte der Technik | Technik der Geschichte
Kinder-⏎und Jugendarbeit in der Land-⏎wirtschaft > Jugendarbeit, Landwirtschaft | Wirtschaft
Diabetes Typ II > Diabetes Typ 2 | Diabetes Typ 1
Kann das sein, in Muenchen? > München | Sein
Die β-Strahlung ist stark. > Betastrahlung | Alphastrahlung
Weder Fieber noch Husten, aber Asthma > Asthma | Fieber, Husten
"""
FRENCH = """
Un cheval et ses yeux > Chevaux, Œil |
Une toux sans fièvre > Toux | Fièvre
La qualité de la vie > Qualité de vie |
Le prix de l'or monte, car l'été est fini. > Or, Été | Car, Est
Or il a été malade, sans un rhume. > Malades | Été, Rhume
Les états ont mal au dos. > État, Dos |
Des β-bloquants > Bêta-bloquants | Alpha-bloquants
"""
SPANISH = """
Sin embargo, el comercio crece. > Comercio | Embargo
El poder y la verdad > Poder, Verdad |
Para poder leer libros > Libros | Poder
"""
RUSSIAN = """
Источник β-частиц > Бета-частицы | Альфа-частицы
Жизнь и время > Жизнь, Время |
С точки зрения химии > Химия | Зрение
"""
FINNISH = """
Kadulla nähtiin susia. > kadut, susi |
Romanian talous kasvaa. > Romania | romanit
"""


def cases(table):
    found = []
    for line in table.strip().split("\n"):
        text, _, labels = line.rpartition(" > ")
        sides = ([x for x in side.strip().split(", ") if x] for side in labels.split("|"))
        found.append(pytest.param(text.replace("⏎", "\n"), *sides, id=text[:40]))
    return found


def tagger(labels, language="english"):
    labels = [Label(x) if isinstance(x, str) else x for x in labels]
    return Tagger(taxonomy=Taxonomy(labels), language=language, vector_size=16, workers=1)


def affirmed(model, text):
    return {mention.label for mention in model.mentions(text) if not mention.negated}


def check(text, wanted, unwanted, language):
    model = tagger([*wanted, *unwanted, "Gardening", "Taxation"], language)
    assert affirmed(model, text) == set(wanted)
    assert all(text[x.start : x.end] == x.phrase for x in model.mentions(text))
    scores = dict(model.predict_one(text, topn=None))
    assert max([0, *(scores.get(label, 0) for label in unwanted)]) < 0.4
    assert min(scores[label] for label in wanted) > 0.5


@pytest.mark.parametrize(("text", "wanted", "unwanted"), cases(ENGLISH))
def test_english(text, wanted, unwanted):
    check(text, wanted, unwanted, "english")


OTHER_LANGUAGES = {
    "german": GERMAN,
    "french": FRENCH,
    "finnish": FINNISH,
    "spanish": SPANISH,
    "russian": RUSSIAN,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "wanted", "unwanted", "language"),
    [
        pytest.param(*case.values, language, id=f"{language}-{case.id}")
        for language, table in OTHER_LANGUAGES.items()
        for case in cases(table)
    ],
)
def test_other_languages(text, wanted, unwanted, language):
    check(text, wanted, unwanted, language)


def test_a_name_inside_a_narrower_one_counts():
    model = tagger(["Cancer", Label("Lung cancer", parents="Cancer"), "Lung"])
    long, short = model.mentions("She has lung cancer.")
    assert (long.label, short.label) == ("Lung cancer", "Cancer")
    assert long.score > short.score


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("Shoes for women", "women's"),
        ("A man bought shoes.", "men's"),
        ("The planet nearest to the sun is Mercury.", "Mercury (planet)"),
        ("Mercury is a liquid element.", "Mercury (element)"),
    ],
)
def test_the_context_chooses_among_namesakes(text, best):
    shoes = [Label("women's", "Shoes", parents="Women"), Label("men's", "Shoes", parents="Men")]
    namesakes = {"women's", "men's", "Mercury (planet)", "Mercury (element)"}
    model = tagger([*shoes, "Women", "Men", "Mercury (planet)", "Mercury (element)"])
    assert affirmed(model, text) & namesakes == {best}
    assert set(dict(model.predict_one(text, threshold=0.5))) & namesakes == {best}
    assert affirmed(model, "New shoes") == {"women's", "men's"}


def test_synonyms_teach_which_words_are_related():
    def kidney(word):
        return Label(f"Kidney {word}", synonyms=[f"Renal {word}"])

    sides = [f"{side} {part}" for side in ("Left", "Right") for part in ("arm", "leg", "eye")]
    model = tagger([kidney("cyst"), kidney("failure"), "Kidney dysplasia", "Kidney", *sides[:-1]])
    [mention] = model.mentions("A renal dysplasia of the right eye")
    assert (mention.label, mention.phrase) == ("Kidney dysplasia", "renal dysplasia")


def test_a_clear_mention_scores_over_a_half_in_a_sentence_and_in_an_abstract():
    model = tagger(["Gout", "Heart failure"])
    filler = "The committee met again and discussed the failure of its plan at length. " * 20
    for text in "Gout.", f"{filler} One had gout. {filler} It took heart.":
        assert [id for id, _ in model.predict_one(text, threshold=0.5)] == ["Gout"]


@pytest.mark.parametrize("has_documents", [False, True])
def test_mentions_and_explanations_agree(has_documents):
    model = trained("Tagger") if has_documents else Tagger(taxonomy=samples.taxonomy())
    document = Document("No asthma, but a failure of the heart and surgeries", title="Asthma?")
    found = model.mentions(document)
    assert [(x.label, x.phrase, x.negated) for x in found] == [
        ("D2", "Asthma", False),
        ("D2", "asthma", True),
        ("D6", "failure of the heart", False),
        ("T3", "surgeries", False),
    ]
    assert model.explain(document, "D2").matches == [x[1:4] for x in found[:2]]
    assert model.mentions(document, within="Therapies") == found[3:]
    assert pickle.loads(pickle.dumps(model)).mentions(document) == found


def test_labels_that_come_and_go():
    model = trained("Tagger")
    model.add_labels([Label("N1", "Children"), Label("N2", "Anemia of pregnancy")])
    model.update_taxonomy(model.taxonomy.edit(remove=["D2"], rename={"D3": "Lung fever"}))
    text = "A child with asthma, pneumonia, lung fevers and pregnancy anaemia"
    assert [x.label for x in model.mentions(text)] == ["N1", "D3", "D3", "N2"]


def test_a_model_of_an_earlier_format_finds_mentions_too():
    for version in 1, 2:
        model = Tagger.load(Path(__file__).parents[1] / f"fixtures/format{version}/tagger.model")
        found = [(x.label, x.negated) for x in model.mentions("A failure of the heart, no gout")]
        assert found == [("D6", False), ("N1", True)]


def test_bad_arguments():
    model = tagger(["Gout"])
    assert model.mentions("") == model.mentions("...") == []
    with pytest.raises(InputError):
        model.mentions(3.5)
    with pytest.raises(KeyError, match="Gouty"):
        model.mentions("gout", within="Gouty")


WORDS = "no not a of the and , . - vitamin A D heart failure kidney waste water non <b> 2 II free"


@cache
def crowded():
    names = "Vitamin A, Vitamin D, Heart failure, Failure of the kidney, Wastewater, A, No, Type 2"
    return tagger([*names.split(", "), "Heart and kidney", "Waste water failure", "The A"])


@given(st.lists(st.sampled_from(WORDS.split()), max_size=300), st.sampled_from([" ", "", "-"]))
def test_any_text_gives_mentions_in_order_and_in_range(words, separator):
    text = separator.join(words)
    found = crowded().mentions(text)
    assert all(text[x.start : x.end] == x.phrase != "" and 0.5 <= x.score <= 1 for x in found)
    assert [x.start for x in found] == sorted(x.start for x in found)
    alone, in_batch = crowded().predict_one(text), crowded().predict(["no heart", text, "failure"])
    assert in_batch[1] == alone


letters = st.lists(st.sampled_from(["bbb", "ccc", "ddd"]), min_size=1, max_size=3).map(" ".join)


@given(st.lists(letters, min_size=1, max_size=6), letters, letters)
def test_the_longest_name_at_any_place_is_found_and_no_absent_one(names, title, text):
    model = tagger([Label(str(n), name) for n, name in enumerate(names)], None)
    found = model.mentions(Document(text, title=title))
    assert all(x.phrase == names[int(x.label)] for x in found if x.score > 0.9)
    present = [name for name in names if name in title or name in text]
    if present:
        assert max(present, key=len) in {x.phrase for x in found}


def test_a_name_is_found_wherever_a_long_sentence_is_cut():
    for before in range(250, 260):
        assert affirmed(crowded(), "word " * before + "heart failure") == {"Heart failure"}


@pytest.mark.parametrize(
    "piece",
    ["<a b=", "<script>", "<!--", "a-\n", "a@b", "no ", "a-", "\n ", "&lt;a b=", "](a", "ab_"],
)
def test_long_odd_texts_take_linear_time(piece):
    """Any quadratic step would take hours here, and so hang the test."""
    assert affirmed(crowded(), f"Heart failure. {piece * 100_000}") == {"Heart failure"}
