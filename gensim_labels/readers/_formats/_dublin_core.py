"""Dublin Core records in XML, as OAI-PMH and SRU serve them."""

from collections import defaultdict
from collections.abc import Iterator

from gensim_labels.corpus import Document
from gensim_labels.readers._formats import _fields, _xml
from gensim_labels.readers._open import Source
from gensim_labels.readers._values import split

_ELEMENTS = ("{http://purl.org/dc/elements/1.1/}*", "{http://purl.org/dc/terms/}*")
_TAGS = {
    "id": "header identifier",
    "title": "title",
    "text": "abstract description",
    "labels": "subject",
    "year": "issued date created",
}


def documents(source: Source) -> Iterator[Document]:
    return _fields.documents(source, _records(source), _fields.tags_of(source, _TAGS))


def _records(source: Source) -> Iterator[tuple[int, _fields.Fields]]:
    for node, identifier in _xml.harvested(source, "records"):
        holders = dict.fromkeys(element.getparent() for element in node.iterdescendants(*_ELEMENTS))
        if not holders:
            raise source.error("this is not Dublin Core; harvest oai_dc or MARC", node.sourceline)
        for holder in holders:
            fields = defaultdict(list, header=[identifier])
            for element in holder.iterchildren(*_ELEMENTS):
                fields[element.tag.partition("}")[2]].append(_xml.text_of(element))
            mark = source.options.separator or ""
            fields["subject"] = [x for subject in fields["subject"] for x in split(subject, mark)]
            yield holder.sourceline, fields
