"""RIS, BibTeX and fastText as their writers really write them."""

import pytest

from gensim_labels import Document, InputError, read_corpus

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")


@pytest.mark.parametrize(
    ("keyword", "label"),
    [
        ("Asthma/epidemiology/prevention & control", "Asthma"),
        ("*Asthma/dt [Drug Therapy]", "Asthma"),
        ("Asthma/", "Asthma"),
        ("Asthma/drug therapy*", "Asthma"),
        ("*NF-kappa B/Rel/*metabolism", "NF-kappa B/Rel"),
        ("HIV/AIDS", "HIV/AIDS"),
        ("and/or", "and/or"),
        ("C*-algebras", "C*-algebras"),
        ("A*", "A*"),
        ("http://x/history", "http://x/history"),
    ],
)
def test_mesh_keywords_lose_stars_and_qualifiers(saved, keyword, label):
    (document,) = read_corpus(saved(f"TY  - JOUR\nTI  - One\nKW  - {keyword}\nER  - \n"))
    assert document.labels == (label,)


@pytest.mark.parametrize(("gap", "stray"), [("  ", "CT"), ("  ", "ER"), ("  ", "TY"), (" ", "NO")])
def test_a_wrapped_line_that_looks_like_a_tag(saved, gap, stray):
    text = f"TY{gap}- JOUR\nAB{gap}- On\n{stray} - rich air\nKW{gap}- a\nER -\n"
    assert list(read_corpus(saved(text))) == [Document(f"On {stray} - rich air", "a")]


@pytest.mark.parametrize("keywords", ["KW  - a\n" * 300_000, "KW  - " + "a;" * 1_100_000 + "\n"])
def test_a_vast_record_is_refused(saved, keywords):
    with pytest.raises(InputError, match=r"line 1.*limit"):
        list(read_corpus(saved(f"TY  - JOUR\n{keywords}ER  - \n")))


@pytest.mark.parametrize(
    "text",
    [
        '@string{A = "C# " # {saws}}\n@string{b = a # " 5"}\n'
        '@book{1, title = B # "0%", keywords = "a" # {, b}, year = 20 # 21}',
        "@book{1,\n % title = {Old},\n title = {C# saws\n50%}, % a remark }\n"
        " keywords = {a}, keywords = {b},\n year = 2021}\n% @book{2, title = {Gone}}\n",
        "@comment{\n@book{2, title = {Gone}}\n}\n"
        "@book{1, title = {C# \\verb|saws| 50\\%},"
        "keywords = {\\textmd{a}, \\href{u}{b}}, year=2021}",
        "@book{1, title = {C# saws 50%}, xdata = {X}}\n"
        "@xdata{x, keywords = {a, b}, title = {No}, xdata = {y, x}}\n@xdata{y, date = {2021}}",
    ],
    ids=["macros", "comments", "latex", "inheritance"],
)
def test_bibtex(saved, text):
    expected = Document("", ["a", "b"], id="1", title="C# saws 50%", year=2021)
    assert list(read_corpus(saved(text))) == [expected]


def test_an_own_date_beats_an_inherited_year(saved):
    text = "@book{P, title = {All}, year = 1999}\n@inbook{a, crossref = {p}, date = {2021}}"
    assert [(x.title, x.year) for x in read_corpus(saved(text))] == [("All", 1999), ("All", 2021)]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('__label__a,"one, two"\n__label__b,three\n', ["a", "b"]),
        ("__label__a,one, two\n__label__a three\n__label__b four\n", ["a", "a", "b"]),
        ("__label__1,2-diol one, two\n__label__b three\n", ["1,2-diol", "b"]),
    ],
)
def test_commas_after_fasttext_labels(saved, text, labels):
    documents = list(read_corpus(saved(text)))
    assert [label for document in documents for label in document.labels] == labels
    assert documents[0].text == "one, two"


def test_a_vast_bibtex_entry_on_one_line_is_refused(saved):
    with pytest.raises(InputError, match="200,000 lines or fields"):
        list(read_corpus(saved("@article{a,\n" + "keywords={a}," * 250_000 + "}")))
