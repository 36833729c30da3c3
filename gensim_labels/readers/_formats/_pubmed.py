"""PubMed's citations as XML or as MEDLINE text, with their revisions and deletions across files."""

import re
from collections.abc import Iterator
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _fields, _revisions, _xml
from gensim_labels.readers._formats._xml import Element, text_of
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import as_year, real_text

_SETS = ("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet", "BookDocumentSet")
_TITLES = ("ArticleTitle", "VernacularTitle", "BookTitle")
_ABSTRACTS = ("Abstract", "OtherAbstract")  # the others are mostly translations
_TAGS = {"id": "PMID", "title": "TI TT BTI", "text": "AB OAB", "labels": "MH", "year": "DP"}
_FIELD = re.compile(r"\n(TI|TT|BTI|AB|OAB|MH|DP) *-(.*(?:\n(?!\S).*)*+)")
_STRAY = re.compile(r"\n(?![A-Z][A-Z0-9]{0,3} *-)(\S.*)")
_VERSIONS = 1000

Events = Iterator[tuple[str, str, Any]]  # a PMID, its version, and its record or None if deleted


class Citations(_revisions.Revisable):
    """The citations of one file that, after `settle`, no other record supersedes or deletes."""

    def __init__(self, source: Source, is_xml: bool) -> None:
        super().__init__(source)
        self.is_xml = is_xml
        for pmid, version, record in self._events(remove_blank_text=True):  # which is quicker
            self.note(_key(pmid, version), record is None)

    def __iter__(self) -> Iterator[Document]:
        make = _from_xml if self.is_xml else _from_text
        for pmid, _, record in self.current_among(self._events()):
            yield make(self.source, pmid, record)

    def _events(self, **settings: bool) -> Events:
        return _xml_events(self.source, settings) if self.is_xml else _text_events(self.source)


def settle(files: list[Citations]) -> None:
    _revisions.settle(files, _VERSIONS)


def _key(pmid: str, version: str) -> int:
    if pmid.isascii() and pmid.isdigit() and len(pmid) < 16 and pmid[0] != "0":
        number = int(pmid)
    else:
        number = -1 - _revisions.hashed(pmid, size=6)
    return number * _VERSIONS + (int(version) if version.isdecimal() and len(version) < 4 else 1)


def _xml_events(source: Source, settings: dict[str, bool]) -> Events:
    for record in _xml.records(source, *_SETS, **settings):
        if record.tag in ("DeleteCitation", "DeleteDocument"):
            yield from ((text_of(x), x.get("Version", ""), None) for x in record.iter("PMID"))
            continue
        citation = next(record.iterchildren("MedlineCitation", "BookDocument"), record)
        pmid = next(citation.iterchildren("PMID"), None)
        if pmid is None or not text_of(pmid):
            raise source.error(f"<{record.tag}> is not a citation with a PMID", record.sourceline)
        yield text_of(pmid), pmid.get("Version", ""), citation


def _from_xml(source: Source, pmid: str, citation: Element) -> Document:
    texts: dict[str, str] = {}
    labels = []
    for x in citation.iter("DescriptorName", "PubDate", *_TITLES, *_ABSTRACTS):
        tag = x.tag
        if tag == "DescriptorName":
            labels.append(x.get("UI") or text_of(x))
        elif tag == "PubDate":
            texts.setdefault(tag, text_of(x[0]) if len(x) else "")
        elif not texts.get(tag):
            parts = x.iterchildren("AbstractText") if tag in _ABSTRACTS else [x]
            texts[tag] = real_text(" ".join(filter(None, map(text_of, parts))))
    title, text = (next(filter(None, map(texts.get, x)), "") for x in (_TITLES, _ABSTRACTS))
    year = as_year(texts.get("PubDate"))
    return source.document(citation.sourceline, text, labels, id=pmid, title=title, year=year)


def _text_events(source: Source) -> Events:
    ended = bytearray()  # PubMed ends every record with its source, except for books
    for line, text in _fields.records(source, "PMID *-"):
        pmid = text.partition("\n")[0].partition("-")[2].strip()
        if not pmid:
            raise source.error(f"this record has no PMID, so perhaps {TRUNCATED}", line)
        ended.append("\nSO " in text or "\nBTI " in text)
        yield pmid, "", (line, text)
    if not ended:
        raise source.error("it has no line that starts with 'PMID-'")
    if ended.find(False) == len(ended) - 1 > 0:
        raise source.error(f"only the last record lacks its SO line, so {TRUNCATED}", line)


def _from_text(source: Source, pmid: str, record: tuple[int, str]) -> Document:
    fields = _fields.tagged(source, *record, _FIELD, _STRAY)
    fields["MH"] = [heading.partition("/")[0].lstrip(" *") for heading in fields["MH"]]
    return _fields.from_fields(source, record[0], fields | {"PMID": [pmid]}, _TAGS)
