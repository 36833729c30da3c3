"""What libraries' formats share: records that are revised and deleted. Also Dublin Core."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _fields, _oai, _revisions, _xml
from gensim_labels.readers._formats._oai import Item
from gensim_labels.readers._open import Source

_DC_FIELDS = ("{http://purl.org/dc/elements/1.1/}*", "{http://purl.org/dc/terms/}*")
_RESOURCE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource"
DUBLIN_CORE = {
    "id": "header identifier",
    "title": "title",
    "text": "abstract description",
    "labels": "subject",
    "year": "issued date created",
}


class Catalogue(_revisions.Revisable):
    """A file of a library's records."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.page = _oai.Page(source)

    def note_item(self, item: Item) -> None:
        self.note(_revisions.hashed(item.id) if item.id else _revisions.NO_KEY, not item.records)
        digits = re.sub(r"[^0-9]", "", item.time)[:14]  # down to the second
        self.times.append(int(digits.ljust(14, "0")))


def settle(files: Sequence[Catalogue]) -> None:
    """Take all formats together, as a page of deletions alone does not show its own."""
    _revisions.settle(files)
    _oai.warn_if_unfinished([file.page for file in files])


class DublinCore(Catalogue):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        for item in self._items(skims=True):
            self.note_item(item)

    def __iter__(self) -> Iterator[Document]:
        return _fields.documents(self._records, DUBLIN_CORE, "", self.source)

    def _items(self, skims: bool = False) -> Iterator[Item]:
        return self.page.items("Dublin Core", _DC_FIELDS, skims=skims)

    def _records(self, source: Source, tags: _fields.Tags) -> _fields.Records:
        names = _fields.named_in(*tags.values())
        wanted = {space[:-1] + name: name for space in _DC_FIELDS for name in names}
        for item in self.current_among(self._items()):
            for holder in item.records:
                fields = defaultdict(list, header=[item.id])
                for element in holder.iterchildren(*wanted):
                    text = element.get(_RESOURCE) or _xml.text_of(element)
                    fields[wanted[element.tag]].append(text)
                yield holder.sourceline, fields


# A pickled `Corpus` of format 2 has these names. `Corpus.__setstate__` drops what uses them.
marc = dublin_core = object
