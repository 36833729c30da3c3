"""The envelopes of catalogue records in XML: OAI-PMH's pages, SRU's answers and collections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gensim_labels.readers._formats import _xml
from gensim_labels.readers._formats._xml import Element, text_of
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import FIELDS


class Item(NamedTuple):
    """What a catalogue says of one id at one time. A deletion has no records."""

    id: str
    time: str
    records: list[Any]


@dataclass
class Page:
    """A file, and the resumption tokens that tie it to the other pages of a harvest."""

    source: Source
    is_harvest: bool = False
    requested_with: str = ""
    continues_at: str = ""

    def items(self, kind: str, fields: Sequence[str], *, skims: bool = False) -> Iterator[Item]:
        """Yield the elements that hold such `fields`, with OAI-PMH's id and datestamp, if any.

        A pass that `skims` is quicker, and may lose the spaces between inline tags.
        """
        containers = "ListRecords", "GetRecord", "collection", "records"
        for at, node in enumerate(_xml.records(self.source, *containers, remove_blank_text=skims)):
            if at == 0:
                self._note_request(node.getroottree().getroot())
            name = node.tag.rpartition("}")[2]
            self.continues_at = text_of(node) if name == "resumptionToken" else ""
            if name == "OAI-PMH":
                self._check_is_empty(node)
            elif name != "resumptionToken":
                yield self._item(node, kind, fields)

    def _note_request(self, root: Element) -> None:
        self.is_harvest = root.tag.endswith("OAI-PMH")
        for request in root.iterchildren("{*}request"):
            self.requested_with = request.get("resumptionToken", "").strip()

    def _check_is_empty(self, root: Element) -> None:
        """Accept the error by which a server says that nothing has changed."""
        errors = root.findall("{*}error")
        if {error.get("code") for error in errors} != {"noRecordsMatch"}:
            answers = [text_of(error) or error.get("code", "") for error in errors]
            answer = "; ".join(answers) or "ask with verb=ListRecords"
            raise self.source.error(f"the server's answer holds no records ({answer})")

    def _item(self, node: Element, kind: str, fields: Sequence[str]) -> Item:
        id, time = "", ""
        for header in node.iterchildren("{*}header"):
            id = text_of(next(header.iterchildren("{*}identifier"), None))
            time = text_of(next(header.iterchildren("{*}datestamp"), None))
            if header.get("status") == "deleted":
                return Item(id, time, [])
        holders = _holders(next(node.iterchildren("{*}metadata"), node), fields)
        self.source.check(sum(map(len, holders)), FIELDS, node.sourceline)
        if not holders:
            cause = f"this is no {kind} record; harvest oai_dc or MARC"
            raise self.source.error(cause, node.sourceline)
        return Item(id, time, holders)


def _holders(node: Element, fields: Sequence[str]) -> list[Element]:
    """Return the elements whose children are such fields."""
    first = next(node.iterdescendants(*fields), None)
    if first is None:
        return []
    holder = first.getparent()
    # Visiting every field is slow, and needless in the usual record.
    if holder is node or (len(node) == 1 and holder.getparent() is node):
        return [holder]
    return list(dict.fromkeys(field.getparent() for field in node.iterdescendants(*fields)))


def warn_if_unfinished(pages: Sequence[Page]) -> None:
    """Only a page without a resumption token ends a list."""
    harvested = [page for page in pages if page.is_harvest]
    requested = {page.requested_with for page in harvested if page.requested_with}
    # If the server does not repeat the tokens that it was asked with, only the last page tells.
    for page in harvested if requested else harvested[-1:]:
        if page.continues_at and page.continues_at not in requested:
            page.source.warn(
                f"the harvest is incomplete: it stops at the resumption token "
                f"{page.continues_at!r:.80}. Fetch the next pages, and pass all the files."
            )
