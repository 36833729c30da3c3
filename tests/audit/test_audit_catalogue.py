from dataclasses import replace

import catalogues
import pandas as pd
import pytest
import samples

from gensim_labels import DataWarning, Document, InputError, Tagger, audit
from gensim_labels.audit import _held_out


def first_pairs(table, count):
    return set(table[["document", "label"]].head(count).itertuples(index=False))


def stranger(document):
    return "L000" if document.labels[0][1] != "0" else "L222"


@pytest.fixture(scope="module")
def audited():
    """Record 0 has a wrong label and many copies, 1 a sibling for a label, and 2 lacks one."""
    corpus = catalogues.documents(300)
    a, b, c = corpus[:3]
    sibling = next(x for x in catalogues.LEAF_IDS if x[:3] == b.labels[0][:3] and x not in b.labels)
    corpus[0] = replace(a, labels=[*a.labels, stranger(a)])
    corpus[1] = replace(b, labels=[sibling, *b.labels[1:]])
    corpus[2] = replace(c, labels=c.labels[1:])
    corpus += [
        replace(corpus[0], id=f"copy{n}", text=a.text.upper() + " again" * (n % 2))
        for n in range(8)
    ]
    trained_on = []

    def spy(documents, **options):
        trained_on.append(list(documents))
        return Tagger(trained_on[-1], **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_held_out, "Tagger", spy)
        report = audit.catalogue(iter(corpus), catalogues.taxonomy())
    return report, (a, b, c), sibling, trained_on


def test_wrong_labels_come_first_however_often_they_are_copied(audited):
    report, (a, b, _), sibling, _ = audited
    copies = {(id, stranger(a)) for id in ["r0", *(f"copy{n}" for n in range(8))]}
    assert first_pairs(report.wrong, 10) == copies | {("r1", sibling)}
    reasons = report.wrong.drop_duplicates("document").set_index("document").reason
    assert "never with" in reasons["r0"]
    assert f"its sibling {catalogues.label(b.labels[0]).name}" in reasons["r1"]


def test_missing_labels_come_first(audited):
    report, (_, b, c), _, _ = audited
    assert first_pairs(report.missing, 2) == {("r1", b.labels[0]), ("r2", c.labels[0])}
    for table in (report.wrong, report.missing):
        assert list(table) == ["document", "title", "label", "label_name", "score", "reason"]
        assert table.score.is_monotonic_decreasing


def test_three_taggers_of_which_one_saw_no_copy(audited):
    _, (a, _, _), _, trained_on = audited
    seen = [sum(x.text.lower().startswith(a.text) for x in fold) for fold in trained_on]
    assert sorted(seen) == [0, 9, 9]


@pytest.mark.slow
def test_label_sets_need_neither_text_nor_a_taxonomy():
    sets = catalogues.label_sets(250)
    sets[5].append(wrong := stranger(Document(labels=sets[5])))
    del sets[7][1:]
    with pytest.warns(DataWarning, match="1 with no readable text and too few labels"):
        report = audit.catalogue(sets, workers=1)
    assert first_pairs(report.wrong, 1) == {(5, wrong)}
    assert list(report.wrong.attrs["unjudged"].values()) == [(7,)]
    assert report.missing.document[0] == 7 and report.missing.label[0][:3] == sets[7][0][:3]
    with pytest.warns(DataWarning):
        pd.testing.assert_frame_equal(report.wrong, audit.catalogue(sets, workers=2).wrong)


@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("count", [2, 12])
def test_a_handful_of_mixed_records(count):
    odd = [
        Document(),
        Document("asthma inhaler"),
        Document(labels=["D2", "T2"]),
        Document("?", "D2"),
    ]
    report = audit.catalogue(samples.documents(count) + odd, samples.taxonomy())
    assert report.wrong.score.between(0, 1).all() and report.missing.score.between(0, 1).all()
    assert count in next(iter(report.missing.attrs["unjudged"].values()))


def test_bad_input_names_its_cause():
    with pytest.raises(InputError, match="at least 2 different records"):
        audit.catalogue([Document("the same", "a")] * 5)
    with pytest.raises(InputError, match="corpus first"):
        audit.catalogue(samples.taxonomy(), samples.documents(5))
