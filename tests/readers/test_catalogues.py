"""MARC and OAI-PMH: revisions, thesauri, scripts and encodings."""

import pickle

import pytest

from gensim_labels import DataWarning, InputError, Label, Taxonomy, read_corpus
from gensim_labels.splits import random_split

pytestmark = pytest.mark.filterwarnings("error::gensim_labels.DataWarning")


def field(tag, *subfields, source=" "):
    inner = "".join(f"<subfield code='{x[0]}'>{x[1:]}</subfield>" for x in subfields)
    return f"<datafield tag='{tag}' ind2='{source}'>{inner}</datafield>"


def record(id, title, *fields, status="n", **controls):
    controls = {"001": id, "003": controls.get("owner"), "005": controls.get("time")}
    own = "".join(f"<controlfield tag='{x}'>{y}</controlfield>" for x, y in controls.items() if y)
    body = own + field("245", f"a{title}") + "".join(fields)
    return f"<record><leader>00000{status}am</leader>{body}</record>"


def collection(*records):
    return f"<collection>{''.join(records)}</collection>"


def binary(title, coding=b" "):
    content = b"00\x1fa" + title + b"\x1e"
    leader = b"%05dnam %s2200037   4500" % (38 + len(content), coding)
    return leader + b"245%04d00000\x1e" % len(content) + content + b"\x1d"


def item(id, title=None, day=1):
    status = "" if title else " status='deleted'"
    header = f"<header{status}><identifier>{id}</identifier><datestamp>2024-01-0{day}</datestamp>"
    dc = f"<dc xmlns:dc='http://purl.org/dc/elements/1.1/'><dc:title>{title}</dc:title></dc>"
    return f"<record>{header}</header>{f'<metadata>{dc}</metadata>' * bool(title)}</record>"


def page(*items, asked="", token=""):
    body = f"{''.join(items)}<resumptionToken>{token}</resumptionToken>"
    request = f"<request resumptionToken='{asked}'/>"
    return f"<OAI-PMH>{request}<ListRecords>{body}</ListRecords></OAI-PMH>"


@pytest.fixture
def titles(saved):
    def read(*files, **options):
        corpus = read_corpus([saved(x, str(n)) for n, x in enumerate(files)], **options)
        found = [document.title for document in corpus]
        assert [document.title for document in pickle.loads(pickle.dumps(corpus))] == found
        return found

    return read


def test_marc_revisions_hold_across_files(titles):
    first = collection(record(1, "Old"), record(2, "Gone"), record(None, "A"), record(None, "B"))
    second = collection(
        record(1, "New", status="c"), record(2, "", status="d"), record(1, "Other", owner="X")
    )
    assert titles(first, second) == ["A", "B", "New", "Other"]


def test_the_time_of_a_change_beats_the_order_of_the_files(titles):
    new = collection(record(1, "New", status="c", time="20240201000000.0"))
    assert titles(new, collection(record(1, "Old", time="20230101000000.0"))) == ["New"]
    assert titles(page(item(1, "New", 2), item(2, day=2)), page(item(1, "Old"), item(2, "X"))) == [
        "New"
    ]


def test_two_new_records_with_one_number_are_announced(titles):
    with pytest.warns(DataWarning, match="Left out 1 MARC records"):
        assert titles(collection(record(1, "A")), collection(record(1, "B"))) == ["B"]


def test_a_page_of_deletions_applies_to_a_marc_harvest(titles):
    harvested = [
        f"<record><header><identifier>{id}</identifier></header>"
        f"<metadata>{record(7, id)}</metadata></record>"
        for id in "ab"
    ]
    assert titles(page(*harvested), page(item("a"))) == ["b"]


def test_pages_of_a_harvest(titles):
    one, two = page(item(1, "A"), token="t1"), page(item(2, "B"), asked="t1", token="t2")
    three = page(item(3, "C"), asked="t2")
    empty = "<OAI-PMH><error code='noRecordsMatch'/></OAI-PMH>"
    assert titles(one, two, three, empty) == ["A", "B", "C"]
    for files, token in (([one], "t1"), ([one, two], "t2"), ([one, three], "t1")):
        with pytest.warns(DataWarning, match=f"incomplete.*'{token}'"):
            titles(*files)
    with pytest.raises(InputError, match="badResumptionToken"):
        titles(empty.replace("noRecordsMatch", "badResumptionToken"))


def test_several_pages_in_one_file(titles):
    assert titles(f"<OAI-PMH>{page(item(1, 'A'))}{page(item(2, 'B'))}</OAI-PMH>") == ["A", "B"]


MIXED = collection(
    record(
        1,
        "Baking",
        field("650", "aPain.", source="6"),
        field("650", "aBread.", source="0"),
        field("650", "aBrot", "2gnd", "0(DE-588)4008364-0", source="7"),
        field("650", "aLocal", source="4"),
    ),
    record(2, "Aches", field("650", "aDouleur.", source="6")),
)


def labels(corpus):
    return [label for document in corpus for label in document.labels]


@pytest.mark.parametrize(
    ("thesaurus", "expected"),
    [
        ("lcsh", ["Bread"]),
        ("GND", ["Brot"]),
        ("all", ["Pain", "Bread", "Brot", "Local", "Douleur"]),
    ],
)
def test_a_thesaurus_by_its_code(saved, thesaurus, expected):
    assert labels(read_corpus(saved(MIXED), thesaurus=thesaurus)) == expected


def test_a_thesaurus_that_no_record_has(saved):
    with pytest.raises(InputError, match=r"'mesh'.*'rvm' \(2\)"):
        list(read_corpus(saved(MIXED), thesaurus="mesh"))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([], ["Pain", "Local", "Douleur"]),
        (["Pain", "Bread"], ["Bread", "Local"]),
        (["Pain", "Douleur"], ["Pain", "Local", "Douleur"]),
        (["4008364-0"], ["4008364-0", "Local"]),
    ],
)
def test_the_vocabulary_chooses_the_thesaurus(saved, names, expected):
    taxonomy, path = Taxonomy(map(Label, names)), saved(MIXED)
    train, _ = random_split(read_corpus(path), test_size=1e-9)
    for corpus in (read_corpus(path, thesaurus=taxonomy), train.for_taxonomy(taxonomy)):
        with pytest.warns(DataWarning, match="several thesauri"):
            assert labels(corpus) == expected


@pytest.mark.parametrize(
    ("subject", "alone", "known"),
    [
        (field("650", "aAsthma", "xdrug therapy.", source="2"), "Asthma", "Asthma"),
        (field("650", "aX", "0http://x/D1Q2", source="2"), "http://x/D1Q2", "D1"),
        (field("650", "aAsthma", "0http://x/9"), "http://x/9", "Asthma"),
        (field("650", "aX", "0(DNLM)D1"), "X", "D1"),
        (field("650", "aVitamin C."), "Vitamin C", "Vitamin C."),
        (field("651", "aWashington, D.C."), "Washington, D.C.", "Washington, D.C."),
        (field("600", "aDoe, John Q."), "Doe, John Q.", "Doe, John Q"),
    ],
)
def test_spellings_of_a_heading(saved, subject, alone, known):
    path = saved(collection(record(1, "One", subject)))
    assert labels(read_corpus(path)) == [alone]
    assert labels(read_corpus(path, thesaurus=Taxonomy([Label(known)]))) == [known]


def test_fields_in_another_script(saved):
    fields = [
        field("650", "6880-02", "aPily"),
        field("880", "6650-02/(N", "aПилы"),
        field("880", "6651-00/(N", "aТула"),
        field("880", "6245-01/(N", "aО пилах"),
    ]
    (document,) = read_corpus(saved(collection(record(1, "O pilakh", *fields))))
    assert (document.title, document.labels) == ("O pilakh О пилах", ("Pily", "Тула"))


@pytest.mark.parametrize(
    ("data", "title"),
    [
        (binary("Sägen für Anfänger".encode()), "Sägen für Anfänger"),
        (binary(b"\xa1\xe2od\xe2z, \xebt\xecsar"), "Łódź, t\ufe20s\ufe21ar"),
        (binary(b"&#xD800; &#x2014;", b"a"), "&#xD800; —"),
        (binary(b"One") + b"\r\n", "One"),
    ],
)
def test_text_of_binary_records(titles, data, title):
    assert titles(data) == [title]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Sägen", "iso8859-1"), ("Café crème", "cp1252"), ("Zażółć", "cp1250"), ("Πριόνι", "cp1253")],
)
@pytest.mark.parametrize("coding", [b" ", b"a"])
def test_a_code_page_must_be_named(titles, title, encoding, coding):
    data = binary(title.encode(encoding), coding)
    with pytest.raises(InputError, match="encoding="):
        titles(data)
    assert titles(data, encoding=encoding) == [title]


def test_marc_8_with_endless_accents_is_refused(titles):
    with pytest.raises(InputError, match="MARC-8"):
        titles(binary(b"\x1b(B" + b"\xe2\xf2" * 2000 + b"a"))
