"""Wherever a MARC corpus meets a vocabulary, the vocabulary chooses among the records' thesauri.

Most headings here are French, and the French "Pain" is bread.
"""

from contextlib import suppress

import pytest

from gensim_labels import (
    AiTextML,
    DataWarning,
    InputError,
    Label,
    Label2Vec,
    LabelCounts,
    LabelPairs,
    Tagger,
    Taxonomy,
    audit,
    evaluate,
    load,
    read_corpus,
    write_taxonomy,
)
from gensim_labels.cli import main
from gensim_labels.readers import corpus_parts
from gensim_labels.splits import random_split

pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")

TAXONOMY = Taxonomy(
    [
        Label("Food"),
        Label("Bread", parents="Food"),
        Label("Flour", parents="Food"),
        Label("Pain"),
    ]
)
HEADINGS = [("6", "Pain."), ("6", "Farine."), ("6", "Four."), ("0", "Bread."), ("0", "Flour.")]
BOOKS = 12


@pytest.fixture
def path(tmp_path):
    def field(tag, source, text):
        subfield = f"<subfield code='a'>{text}</subfield>"
        return f"<datafield tag='{tag}' ind2='{source}'>{subfield}</datafield>"

    subjects = "".join(field("650", *heading) for heading in HEADINGS)
    titles = (field("245", "0", f"Baking bread with flour, part {n}") for n in range(BOOKS))
    records = "".join(f"<record>{title}{subjects}</record>" for title in titles)
    (tmp_path / "books.xml").write_text(f"<collection>{records}</collection>")
    return tmp_path / "books.xml"


def counts(model):
    return [model.label_counts[label] for label in ("Bread", "Pain")]


@pytest.mark.parametrize("kind", [Tagger, Label2Vec, AiTextML])
def test_training(path, kind):
    assert counts(kind(read_corpus(path), taxonomy=TAXONOMY, epochs=1)) == [BOOKS, 0]


def test_counts_and_pairs(path):
    counted = LabelCounts(read_corpus(path), taxonomy=TAXONOMY)
    assert counts(Label2Vec(counted, taxonomy=TAXONOMY, solver="counts")) == [BOOKS, 0]
    pairs = LabelPairs(read_corpus(path), taxonomy=TAXONOMY)
    assert {target for _, target, _ in pairs} == {"Food", "Bread", "Flour"}


def test_a_side_of_a_split(path):
    train, _ = random_split(read_corpus(path))
    assert counts(Label2Vec(train, taxonomy=TAXONOMY, epochs=1))[1] == 0


def test_the_parts_for_a_cluster(path):
    (part,) = corpus_parts(read_corpus(path), taxonomy=TAXONOMY)
    assert {document.labels for document in part} == {("Bread", "Flour")}


def test_evaluation(path):
    table = evaluate(Tagger(taxonomy=TAXONOMY), read_corpus(path))
    assert table.loc["all", "P@1"] == 1


@pytest.mark.parametrize("check", [audit.catalogue, audit.near_duplicates])
def test_an_audit(path, check):
    # The audit may find the corpus too small, but only after it has read it.
    with pytest.warns(DataWarning, match="Only 'lcsh' was read"), suppress(InputError):
        check(corpus=read_corpus(path), taxonomy=TAXONOMY)


def test_the_command(path):
    labels, model = path.with_name("labels.csv"), path.with_name("books.model")
    write_taxonomy(TAXONOMY, labels)
    assert main(["train", str(path), "-t", str(labels), "-o", str(model)]) == 0
    assert counts(load(model)) == [BOOKS, 0]
