"""Triples from Turtle, N-Triples, RDF/XML or JSON-LD, through pyoxigraph."""

import io
import re
from collections.abc import Iterator
from typing import Any

from gensim_labels.readers._formats import _xml
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import NESTING, TRUNCATED
from gensim_labels.readers._sniffing import XML

# Stands in for a missing base, so that relative ids do not depend on where the file is kept.
NO_BASE = "relative://base/"
# The next bracket outside texts, URIs and comments, or the start of a text that goes on.
_BRACKET = re.compile(
    r"""(?:[^"'<>#\\()\[\]{}]++|<[^<>\s]*+>|#.*+|\\.|"""
    + "".join(rf"{q * 3}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q}{q}))*+{q * 3}|" for q in "\"'")
    + "|".join(rf"(?!{q * 3}){q}(?:[^{q}\\\n]++|\\.)*+{q}" for q in "\"'")
    + r""")*+("{3}|'{3}|<<|>>|[\s\S]|\Z)"""
)


class _Utf8:
    """A source's text as UTF-8. The parser has no limit on nesting, so it is counted here."""

    def __init__(self, source: Source, whole_lines: bool) -> None:
        self._source, self._chunks = source, source.chunks(whole_lines=whole_lines)
        self._ready, self._depth, self._open_quote = io.BytesIO(), 0, ""

    def read(self, size: int) -> bytes:
        data = self._ready.read(size)
        if data:
            return data
        line, chunk = next(self._chunks, (0, ""))
        self._check_depth(line, chunk)
        self._ready = io.BytesIO(chunk.encode())
        return self._ready.read(size)

    def _check_depth(self, line: int, chunk: str) -> None:
        text, self._open_quote = self._open_quote + chunk, ""
        for found in _BRACKET.finditer(text):
            if found[1] in ("(", "[", "{", "<<"):
                self._depth += 1
            elif found[1] in (")", "]", "}", ">>"):
                self._depth -= 1
            elif found[1] in ('"""', "'''", '"'):
                self._open_quote = found[1]
                return
            if self._depth > NESTING.most:
                raise self._source.error(NESTING, line + text.count("\n", 0, found.end()))


def triples(source: Source) -> Iterator[Any]:
    """The parser is given no way to load a document, so a remote @context is an error."""
    from pyoxigraph import RdfFormat, parse

    start = source.preview()
    is_json = bool(re.match(r'\s*(\[\s*)?\{\s*"', start))
    try:
        if XML.match(start):
            for document in _plain_xml(source):
                yield from parse(document, RdfFormat.RDF_XML, base_iri=NO_BASE, lenient=True)
        else:
            syntax = RdfFormat.JSON_LD if is_json else RdfFormat.TRIG  # which includes Turtle
            text: Any = _Utf8(source, whole_lines=not is_json)
            yield from parse(text, syntax, base_iri=NO_BASE, lenient=True)
    except SyntaxError as error:
        if "remote context" in error.msg:
            advice = "Paste it in, or pass format='json' to read the keys as headers."
            cause = f"its remote @context is never fetched. {advice}"
            raise source.error(cause, option="format", values=["json"]) from None
        cut = re.search(r"(?i)unexpected end|end of file", error.msg)
        cause = TRUNCATED if cut else "the RDF is malformed"
        raise source.error(f"{cause} ({error.msg})") from None
    except MemoryError as error:
        raise source.error(f"a text is longer than the RDF parser's limit ({error})") from None


def _plain_xml(source: Source) -> Iterator[bytes]:
    """Yield small documents without a DTD. lxml has expanded entities, within its limits."""
    from lxml import etree

    start, end, nodes = b"", b"", []
    for node in _xml.records(source, "RDF"):
        root = node.getparent()
        if not start and root is not None:
            try:
                shell = etree.Element(root.tag, root.attrib, root.nsmap)
            except ValueError as error:
                raise source.error(f"the XML is malformed ({error})") from None
            shell.text = "\n"
            start, _, end = etree.tostring(shell).rpartition(b"\n")
        nodes.append(etree.tostring(node, encoding="utf-8", with_tail=False))
        if len(nodes) == 100:
            yield b"".join([start, *nodes, end])
            nodes = []
    if nodes:
        yield b"".join([start, *nodes, end])
