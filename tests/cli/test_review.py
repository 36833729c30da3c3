import csv
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
import samples
from contract import TEST, build, ids, trained

from gensim_labels import Document, InputError, load
from gensim_labels.cli import main
from gensim_labels.review import learn_decisions, read_review, write_review

LONG = Document("cough  fever\nsputum 😍 " * 3000, id="=long")
DOCUMENTS = [
    replace(TEST[0], id="007", labels=[]),
    replace(TEST[1], id="007", title="", labels=[]),
    LONG,
    Document("qqq"),
]
FIRST, SECOND = DOCUMENTS[:2]


class Review:
    """The first sheet, as a reviewer works in it."""

    def __init__(self):
        self.book = openpyxl.load_workbook("review.xlsx")
        self.sheet = self.book.worksheets[0]
        self.header = [cell.value for cell in self.sheet[1]]

    def rows(self, document):
        rows = (dict(zip(self.header, row, strict=True)) for row in self.sheet.iter_rows(2))
        return [row for row in rows if row["document"].value == document]

    def decide(self, document, *words):
        for row, word in zip(self.rows(document), words, strict=False):
            row["decision"].value = word

    def append(self, **cells):
        self.sheet.append([cells.get(name) for name in self.header])

    def save(self):
        self.book.save("review.xlsx")


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("review")):
        trained("Tagger").save("tagger")
        samples.write_corpus("new.jsonl", DOCUMENTS)
        assert main(["predict", "tagger", "new.jsonl", "--review", "--topn=3", "-o", "r.xlsx"]) == 0
        return Path("r.xlsx").read_bytes()


@pytest.fixture
def review(run, workbook):
    samples.write_corpus("new.jsonl", DOCUMENTS)
    Path("review.xlsx").write_bytes(workbook)
    return Review()


def learned(run, review):
    review.save()
    run("learn tagger review.xlsx -o learned")
    return load("learned")


def test_the_first_sheet_has_a_row_for_each_suggestion(review):
    model = trained("Tagger")
    rows = [{name: cell.value for name, cell in row.items()} for row in review.rows("007")]
    ranking = model.predict_one(FIRST, topn=3)
    assert {x["label"]: x["score"] for x in rows} == pytest.approx(dict(ranking), abs=1e-6)
    assert [x["automatic"] == "yes" for x in rows] == [
        x >= model.threshold_for() for _, x in ranking
    ]
    assert (rows[0]["title"], rows[0]["name"]) == (FIRST.title, model.taxonomy[ranking[0][0]].name)
    assert model.explain(FIRST, ranking[0][0]).words[0][0] in rows[0]["evidence"]
    assert [len(review.rows(id)) for id in ("007 (2)", "=long", "new.jsonl:4")] == [3, 3, 1]
    assert review.rows("=long")[0]["document"].data_type == "s"
    assert '"yes,no"' in [x.formula1 for x in review.sheet.data_validations.dataValidation]


def test_decisions_hold_for_their_texts(run, review):
    review.decide("007", "No", " YES", False)
    review.decide("007 (2)", "no", "no", "no")
    review.decide("=long", "no", "no", "no")
    review.rows("=long")[2]["add"].value = "therapies; D0"
    review.append(document="new.jsonl:4", name="Asthma", decision="yes")
    model, second = learned(run, review), review.rows("007")[1]["label"].value
    found = [set(ids(x)) for x in model.predict(DOCUMENTS, threshold=0.5)]
    assert found == [{second}, set(), {"T0", "D0"}, {"D2"}]


def test_undecided_rows_teach_nothing(run, review):
    before = trained("Tagger")
    assert learned(run, review).predict(TEST) == before.predict(TEST)
    review.decide("007", None, None, "yes")
    review.decide("007 (2)", None, None, "no")
    model = learned(run, review)
    accepted = review.rows("007")[2]["label"].value
    assert model.label_counts == before.label_counts | {accepted: before.label_counts[accepted] + 1}
    for document in FIRST, SECOND:
        expected = dict(before.predict_one(document, topn=2))
        assert dict(model.predict_one(document, labels=expected)) == pytest.approx(
            expected, abs=0.011
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(";", "cp1252"), ("\t", "utf-16"), (",", "utf-8-sig")]
)
def test_the_first_sheet_alone_sorted_and_saved_as_text(run, review, delimiter, encoding):
    review.decide("007", "no", "yes", "no")
    review.decide("007 (2)", "yes")
    expected = learned(run, review)
    rows = sorted(
        review.sheet.iter_rows(2, values_only=True), key=lambda row: (row[0], row[4] or 0)
    )
    with Path("review.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        table = [["My review"], [], [name.title() for name in review.header], *rows]
        csv.writer(file, delimiter=delimiter).writerows(table)
    run("learn tagger review.csv -o other")
    assert load("other").predict(DOCUMENTS) == expected.predict(DOCUMENTS)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda x: x.decide("007", "maybe"), "row 2 has the decision 'maybe'"),
        (lambda x: x.append(document="007", add="Asthmma"), "row 12: No label 'Asthmma'. Did you"),
        (lambda x: x.append(name="Asthma", decision="yes"), "row 12 does not say which document"),
        (lambda x: x.append(document="8", name="Asthma", decision="yes"), "'8' is not in this"),
        (lambda x: x.append(document="007", name="Surgery", label="D2", decision="y"), "'add'"),
        (lambda x: x.append(document="007", label="D2", decision="no", add="D2"), "contradicts"),
        (lambda x: x.sheet.delete_cols(x.header.index("decision") + 1), "no column 'decision'"),
        (lambda x: (x.decide("=long", "yes"), x.book.remove(x.book["documents"])), "full text"),
    ],
)
def test_a_faulty_review_names_its_row(run, review, edit, message):
    edit(review)
    review.save()
    assert message in run("learn tagger review.xlsx -o learned", status=1).err
    assert not Path("learned").exists()


def test_a_review_is_neither_overwritten_nor_taken_for_a_corpus(run, review):
    review.decide("007", "yes")
    review.save()
    assert "decisions" in run("predict tagger new.jsonl --review -o review.xlsx", status=1).err
    assert "gensim-labels learn" in run("train review.xlsx -o m", status=1).err


@pytest.mark.slow
def test_a_glob_finds_reviews_as_their_names_do(run, review):
    review.decide("007", "no", "yes")
    expected = learned(run, review)
    run("learn tagger rev*.xlsx -o other")
    assert load("other").label_counts == expected.label_counts
    assert "gensim-labels learn" in run("train rev*.xlsx -o m", status=1).err


def test_a_label_that_the_reviewer_never_saw_is_not_rejected(run):
    samples.write_corpus("one.jsonl", [FIRST])
    run("predict tagger one.jsonl --review --within T0 -o review.xlsx")
    review, disease = Review(), TEST[0].labels[0]
    review.decide("007", "no", "yes")
    assert dict(learned(run, review).predict_one(FIRST))[disease] > 0.5


@pytest.mark.slow
def test_a_mistyped_label_does_not_settle_the_text_of_a_model_without_a_vocabulary(run):
    build("Tagger", taxonomy=None).save("flat")
    meant, wrong = TEST[0].labels
    with Path("review.csv").open("w", newline="") as file:
        header = ["document", "text", "label", "decision", "add"]
        csv.writer(file).writerows([header, [1, FIRST.full_text, wrong, "no", f"{meant}x"]])
    assert "1 new labels" in run("learn flat review.csv -o flat").err
    scores = dict(load("flat").predict_one(FIRST.full_text, topn=None))
    assert scores[meant] > 0.5 > scores[wrong]


def test_the_loop_runs_from_python(run):
    model, odd = trained("Tagger"), Document("a\x0cpage_x0041_ <r>&amp;</r> asthma", id="1")
    assert write_review(model, [odd], "review.xlsx", topn=2) == 1
    review = Review()
    review.decide("1", "no")
    review.save()
    with pytest.raises(InputError, match="decisions"):
        write_review(model, [odd], "review.xlsx")
    [found] = read_review("review.xlsx", model)
    assert found.document.text == odd.text.replace("\x0c", " ")
    assert (*found.rejected, *found.undecided) == tuple(ids(model.predict_one(odd, topn=2)))
    learn_decisions(model, [found])
    assert dict(model.predict_one(odd, topn=None))["D2"] < 0.1
