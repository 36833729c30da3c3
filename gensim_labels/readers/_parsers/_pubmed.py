"""PubMed XML: baseline, update and efetch files."""

import re
from collections.abc import Iterable, Iterator

from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._parsers import _xml
from gensim_labels.readers._parsers._xml import Element, text_of
from gensim_labels.readers._values import as_year

_CITATIONS = ("MedlineCitation", "BookDocument")
_WRAPPERS = ("PubmedArticle", "PubmedBookArticle")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
_OPENING = "<MedlineCitation"
_FIRST_PMID = re.compile(r"(?:\s[^<>]*)?>\s*<PMID[^<>]*>(\d+)</PMID>")
_UNUSUAL = re.compile(r"<!(?!DOCTYPE[^\[>]*>)|<\?(?![^<>]*\?>)|<BookDocument|<DeleteDocument")
_DELETED = re.compile(r"<DeleteCitation>((?:\s*<PMID[^<>]*>\d+</PMID>)*+)\s*</DeleteCitation>")
_LONGEST_PLAIN_RECORD = 1 << 22


def events(source: Source) -> Iterator[tuple[str, Element | None]]:
    """Yield each PMID with its citation, or with None where it is deleted."""
    for record in _xml.records(source, *_WRAPPERS, *_CITATIONS):
        if record.tag in _DELETIONS:
            yield from ((text_of(pmid), None) for pmid in record.iterchildren("PMID"))
            continue
        citation = record if record.tag in _CITATIONS else _child(record, *_CITATIONS)
        if not (pmid := text_of(_child(citation, "PMID"))):
            raise source.error(f"<{record.tag}> is not a citation with a PMID", record.sourceline)
        yield pmid, citation


def pmids(source: Source) -> Iterable[str]:
    """Give the PMIDs of `events`. A plainly written file is searched, which is quicker."""
    return _searched(source) or (pmid for pmid, _ in events(source))


def _searched(source: Source) -> list[str] | None:
    """Give None for a file in which searching and parsing might disagree."""
    found, rest = [], ""
    for chunk in source.chunks():
        text = rest + chunk
        if len(text) > _LONGEST_PLAIN_RECORD or _UNUSUAL.search(text):
            return None
        cut = max(text.rfind(_OPENING), 0)  # the last citation may go on in the next chunk
        whole, rest = text[:cut], text[cut:]
        starts = [_FIRST_PMID.match(citation) for citation in whole.split(_OPENING)[1:]]
        if not all(starts) or "<DeleteCitation" in whole:  # NLM puts deletions last
            return None
        found += [start[1] for start in starts if start]
    last = _FIRST_PMID.match(rest, len(_OPENING)) if rest.startswith(_OPENING) else None
    deleted = _DELETED.findall(rest)
    closed = rest.rstrip().endswith("</PubmedArticleSet>")
    if not last or not closed or len(deleted) != rest.count("<DeleteCitation"):
        return None
    return [*found, last[1], *re.findall(r">(\d+)<", "".join(deleted))]


def document(source: Source, pmid: str, citation: Element) -> Document:
    if citation.tag == "BookDocument":
        article, issue = citation, _child(citation, "Book")
    else:
        article = _child(citation, "Article")
        issue = _child(_child(article, "Journal"), "JournalIssue")
    title = (
        text_of(_child(article, "ArticleTitle"))
        or text_of(_child(article, "VernacularTitle"))
        or text_of(_child(issue, "BookTitle"))
    )
    # Other abstracts are mostly translations, so they only stand in for a missing one.
    text = _sections(_child(article, "Abstract")) or _sections(_child(citation, "OtherAbstract"))
    headings = _child(citation, "MeshHeadingList")
    names = () if headings is None else headings.iter("DescriptorName")
    date = _child(_child(issue, "PubDate"), "Year", "MedlineDate")
    try:
        labels = [name.get("UI") or text_of(name) for name in names]
        return Document(text, labels, id=pmid, title=title, year=as_year(text_of(date)))
    except InputError as error:
        raise source.error(error, citation.sourceline) from None


def _sections(abstract: Element | None) -> str:
    sections = () if abstract is None else abstract.iterchildren("AbstractText")
    return " ".join(filter(None, map(text_of, sections)))


def _child(element: Element | None, *tags: str) -> Element | None:
    return None if element is None else next(element.iterchildren(*tags), None)
