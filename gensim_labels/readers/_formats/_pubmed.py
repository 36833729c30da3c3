"""PubMed XML: baseline, update and efetch files."""

from collections.abc import Iterator

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _fields, _xml
from gensim_labels.readers._formats._xml import Element, text_of
from gensim_labels.readers._open import Source
from gensim_labels.readers._values import as_year, real_text

_SETS = ("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet", "BookDocumentSet")
_CITATIONS = ("MedlineCitation", "BookDocument")


def events(source: Source, *, quick: bool = False) -> Iterator[tuple[str, int, Element | None]]:
    """Yield each PMID with its version and its citation, which is None where it is deleted.

    `quick` leaves out the white space between tags, for a caller who wants no texts.
    """
    for record in _xml.records(source, *_SETS, remove_blank_text=quick):
        if record.tag in ("DeleteCitation", "DeleteDocument"):
            yield from ((text_of(x), _version(x), None) for x in record.iterchildren("PMID"))
            continue
        citation = record if record.tag in _CITATIONS else _child(record, *_CITATIONS)
        if not text_of(pmid := _child(citation, "PMID")):
            raise source.error(f"<{record.tag}> is not a citation with a PMID", record.sourceline)
        yield text_of(pmid), _version(pmid), citation


def document(source: Source, pmid: str, citation: Element) -> Document:
    if citation.tag == "BookDocument":
        article, issue = citation, _child(citation, "Book")
    else:
        article = _child(citation, "Article")
        issue = _child(_child(article, "Journal"), "JournalIssue")
    title = (
        real_text(text_of(_child(article, "ArticleTitle")))
        or text_of(_child(article, "VernacularTitle"))
        or text_of(_child(issue, "BookTitle"))
    )
    # Other abstracts are mostly translations, so they only stand in for a missing one.
    others = map(_sections, citation.iterchildren("OtherAbstract"))
    text = _sections(_child(article, "Abstract")) or next(filter(None, others), "")
    headings = _child(citation, "MeshHeadingList")
    names = () if headings is None else headings.iter("DescriptorName")
    labels = [name.get("UI") or text_of(name) for name in names]
    year = as_year(text_of(_child(_child(issue, "PubDate"), "Year", "MedlineDate")))
    line = citation.sourceline
    return _fields.document(source, line, text, labels, id=pmid, title=title, year=year)


def _version(pmid: Element) -> int:
    version = pmid.get("Version", "").strip()
    return int(version) if version.isdecimal() and len(version) < 4 else 1


def _sections(abstract: Element | None) -> str:
    sections = () if abstract is None else abstract.iterchildren("AbstractText")
    return real_text(" ".join(filter(None, map(text_of, sections))))


def _child(element: Element | None, *tags: str) -> Element | None:
    for child in () if element is None else element:  # quicker than lxml's search, for few
        if child.tag in tags:
            return child
    return None
