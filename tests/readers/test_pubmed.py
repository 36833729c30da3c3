"""PubMed XML and MEDLINE text."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels import Document, InputError, read_corpus
from gensim_labels.readers import corpus_parts


def article(pmid, title="", inside="", after=""):
    return (
        f'<PubmedArticle><MedlineCitation Owner="NLM">\n <PMID Version="1">{pmid}</PMID><Article>'
        f"<ArticleTitle>{title}</ArticleTitle>{inside}</Article>{after}</MedlineCitation>"
        "</PubmedArticle>\n"
    )


def deletion(pmid):
    return f"<DeleteCitation><PMID>{pmid}</PMID></DeleteCitation>"


def xml(*records, doctype=""):
    return (
        f'<?xml version="1.0"?>\n{doctype}<PubmedArticleSet>{"".join(records)}</PubmedArticleSet>'
    )


def test_fields(saved):
    inside = (
        "<Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate>"
        "</JournalIssue></Journal><Abstract><AbstractText Label='AIM'>One\n   <i>two</i> three."
        "</AbstractText><AbstractText/><AbstractText>Four.</AbstractText><CopyrightInformation>No"
        "</CopyrightInformation></Abstract>"
    )
    after = (
        "<MeshHeadingList><MeshHeading><DescriptorName>Eye</DescriptorName></MeshHeading>"
        "</MeshHeadingList><OtherAbstract><AbstractText>Un deux.</AbstractText></OtherAbstract>"
    )
    expected = Document("One two three. Four.", ["Eye"], id="1", title="T", year=1998)
    record = article(1, "T", inside, after)
    for text in (xml(record), record):
        assert list(read_corpus(saved(text))) == [expected]


EVENTS = st.lists(st.tuples(st.integers(1, 6), st.booleans()), max_size=6)


@given(files=st.lists(st.tuples(EVENTS, st.booleans()), min_size=1, max_size=4))
def test_last_word_on_each_pmid_holds(tmp_path_factory, files):
    folder, current = tmp_path_factory.mktemp("updates"), {}
    for number, (events, commented) in enumerate(files):
        records = [f"<!-- {article(1)} -->"] * commented
        for at, (pmid, deleted) in enumerate(events):
            current.pop(pmid, None)
            current |= {} if deleted else {pmid: f"{number}.{at}"}
            records.append(deletion(pmid) if deleted else article(pmid, current[pmid]))
        (folder / f"{number}.xml").write_text(xml(*records))
    corpus = read_corpus(folder / "*.xml")
    assert [(int(x.id), x.title) for x in corpus] == list(current.items())


def test_records_across_many_blocks(saved):
    records = [article(n % 2500 + 1, f"{n} {'x' * (n % 200)}") for n in range(3000)]
    titles = [x.title.split()[0] for x in read_corpus(saved(xml(*records, deletion(2500))))]
    assert titles == [str(n) for n in range(500, 3000) if n != 2499]


def test_parts_can_be_indexed_and_read_elsewhere(saved):
    def elsewhere(function, tasks):
        function, tasks = pickle.loads(pickle.dumps((function, tasks)))
        return pickle.loads(pickle.dumps(list(map(function, tasks))))

    first = saved(xml(article(1, "old"), article(2, "kept")), "a")
    paths = [first, saved("PMID- 1\nTI  - new\n", "b"), saved("text\nother\n", "c")]
    parts = pickle.loads(pickle.dumps(corpus_parts(read_corpus(paths), elsewhere)))
    assert [[x.full_text for x in part] for part in parts] == [["kept"], ["new"], ["other"]]
    assert parts[0].fingerprint() == corpus_parts(read_corpus(paths))[0].fingerprint()
    assert parts[0].fingerprint() != corpus_parts(read_corpus(first))[0].fingerprint()


def test_file_that_changes_between_passes(saved):
    corpus = read_corpus(saved(xml(article(1), article(2))))
    list(corpus)
    saved(xml(article(1)))
    with pytest.raises(InputError, match="changed"):
        list(corpus)


def test_medline_that_stops_inside_a_record(saved):
    whole = "PMID- 1\nTI  - One\nSO  - J\n\nPMID- 2\nTI  - Two\nSO  - J\n"
    assert len(list(read_corpus(saved(whole)))) == 2
    with pytest.raises(InputError, match="truncated"):
        list(read_corpus(saved(whole.removesuffix("SO  - J\n"))))


def test_error_from_the_server_is_no_empty_corpus(saved):
    with pytest.raises(InputError, match="ERROR"):
        list(read_corpus(saved(xml("<ERROR>Too many requests</ERROR>"))))


def test_dtd_is_never_loaded(saved):
    dtd = saved("This is no DTD, so loading it would fail. <!", "broken.dtd")
    doctype = f'<!DOCTYPE PubmedArticleSet SYSTEM "{dtd.as_uri()}">'
    assert len(list(read_corpus(saved(xml(article(1), doctype=doctype))))) == 1


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE PubmedArticleSet [<!ENTITY e SYSTEM "{text}">]>',
        '<!DOCTYPE PubmedArticleSet SYSTEM "{dtd}">',
        '<!DOCTYPE PubmedArticleSet [<!ENTITY % p SYSTEM "{dtd}"> %p;]>',
    ],
)
def test_external_entities_are_refused(saved, doctype):
    text, dtd = saved("private", "text"), saved('<!ENTITY e "private">', "dtd")
    path = saved(
        xml(article(1, "&e;"), doctype=doctype.format(text=text.as_uri(), dtd=dtd.as_uri()))
    )
    with pytest.raises(InputError, match="never loaded"):
        list(read_corpus(path))


def test_entity_expansion_is_limited(saved):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 11))
    doctype = f'<!DOCTYPE PubmedArticleSet [<!ENTITY e0 "ha">{entities}]>'
    with pytest.raises(InputError, match=r"(?i)entit"):
        list(read_corpus(saved(xml(article(1, "&e10;"), doctype=doctype))))


def test_processing_instructions_are_no_text(saved):
    text = xml("<?page 1?>", article(1, "One <?page 2?><i>two</i>"), doctype="<?style x?>")
    assert [document.title for document in read_corpus(saved(text))] == ["One two"]


@pytest.mark.parametrize(
    ("declared", "used"), [("ISO-8859-2", "iso8859-2"), ("UTF-8", "utf-16"), ("UTF-16", "utf-8")]
)
def test_declared_encodings(saved, declared, used):
    text = xml(article(1, "Łódź")).replace("?>", f' encoding="{declared}"?>', 1)
    assert [document.title for document in read_corpus(saved(text.encode(used)))] == ["Łódź"]
