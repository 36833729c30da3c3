"""Stream the statements of Turtle, N-Triples or RDF/XML."""

import io
import re
from collections.abc import Iterator
from typing import Any

from gensim_labels.readers._input._sniffing import is_xml, xml_root
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_NESTING, NESTED_TOO_DEEP
from gensim_labels.readers._parsers import _xml
from gensim_labels.readers._problems import TRUNCATED

# Stands in for a missing base, so that relative ids do not depend on where the file is kept.
NO_BASE = "relative://base/"


class _Utf8(io.RawIOBase):
    """A source's text as the UTF-8 bytes that the parser insists on."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._chunks = filter(None, source.chunks())
        self._ready = io.BytesIO()
        self._depth = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._ready.readinto(buffer)):
            chunk = next(self._chunks, "")
            self._check_depth(chunk)
            self._ready = io.BytesIO(chunk.encode())
            count = self._ready.readinto(buffer)
        return count

    def _check_depth(self, chunk: str) -> None:
        # Statements about statements are the one thing that the parser nests on its stack.
        for mark in re.findall(r"<<\(|\)>>", chunk):
            self._depth = self._depth + 1 if mark == "<<(" else max(0, self._depth - 1)
            if self._depth > MAX_NESTING:
                raise self._source.error(NESTED_TOO_DEEP)


def triples(source: Source) -> Iterator[Any]:
    from pyoxigraph import RdfFormat, parse

    start = source.preview()
    try:
        if is_xml(start):
            for document in _plain_xml(source, lone_node=xml_root(start) != "RDF"):
                yield from parse(document, RdfFormat.RDF_XML, base_iri=NO_BASE, lenient=True)
        else:
            # TriG includes Turtle, which includes N-Triples.
            yield from parse(
                io.BufferedReader(_Utf8(source)), RdfFormat.TRIG, base_iri=NO_BASE, lenient=True
            )
    except SyntaxError as error:
        cut = re.search(r"(?i)unexpected end|end of file", error.msg)
        raise source.error(
            f"{TRUNCATED if cut else 'the RDF is malformed'} ({error.msg})"
        ) from None
    except MemoryError as error:
        raise source.error(f"a text is longer than the RDF parser's limit ({error})") from None


def _plain_xml(source: Source, lone_node: bool) -> Iterator[bytes]:
    """Yield small documents without a DTD. lxml has expanded entities, within its limits."""
    from lxml import etree

    for root, children in _xml.batches(source, whole=lone_node):
        shell = etree.Element(root.tag, root.attrib, root.nsmap)
        shell.text = ""  # so that it is written with an end tag
        start, bracket, end = etree.tostring(shell).rpartition(b"</")
        nodes = (etree.tostring(child, encoding="utf-8", with_tail=False) for child in children)
        yield b"".join([start, *nodes, bracket, end])
