"""Stream XML records through lxml, without loading anything that the file points to."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

from gensim_labels.errors import InputError
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import MAX_RECORD, NESTED_TOO_DEEP, RECORD_TOO_LONG, TRUNCATED
from gensim_labels.readers._values import clean

Element = Any
_LINE_BREAK = re.compile(r"\n[ \t\n]*")
_DECLARES_CODE_PAGE = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)""", re.I)


def records(source: Source, *containers: str, **settings: bool) -> Iterator[Element]:
    """Yield the children of the first container, and then throw them away.

    A file without such an element gives its root.
    """
    from lxml import etree

    parser = _parser(source, [f"{{*}}{name}" for name in containers], settings)
    container, size, at_end = None, 0, False
    try:
        for number, block in enumerate(source.blocks()):
            parser.feed(block if number else re.sub(rb"\A(\xef\xbb\xbf)?\s+(?=<)", b"", block))
            # In a file that names a DTD, libxml2 only warns of an unknown entity and drops it.
            for entry in parser.feed_error_log.filter_types(etree.ErrorTypes.WAR_UNDECLARED_ENTITY):
                raise _explained(source, entry.message, entry.line, at_end)
            for _, element in parser.read_events():
                container = element if container is None else container
            size += len(block)
            if size > MAX_RECORD:
                raise source.error(RECORD_TOO_LONG)
            if container is not None and len(container) > 1:
                yield from container[:-1]
                del container[:-1]
                size = 0
        at_end = True
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise _explained(source, error.msg, error.lineno, at_end) from None
    yield from [root] if container is None else container[:]


def harvested(source: Source, *containers: str) -> Iterator[tuple[Element, str]]:
    """Like `records`, but open OAI-PMH's envelopes. Each record comes with its id there."""
    for node in records(source, "ListRecords", "GetRecord", *containers):
        name = node.tag.rpartition("}")[2]
        if name == "OAI-PMH":
            answer = text_of(node.find("{*}error")) or "ask with verb=ListRecords"
            raise source.error(f"the server's answer holds no records ({answer})")
        if (header := node.find("{*}header")) is None:
            yield from [(node, "")] * (name != "resumptionToken")
        elif header.get("status") != "deleted":
            yield (
                next(node.iterchildren("{*}metadata"), node),
                text_of(header.find("{*}identifier")),
            )


def text_of(element: Element | None) -> str:
    """Give the text inside an element, without inline tags and with wrapped lines joined."""
    if element is None:
        return ""
    text = "".join(element.itertext()) if len(element) else element.text or ""
    if "\n" in text:
        text = " ".join(line.rstrip(" \t") for line in _LINE_BREAK.split(text))
    return clean(text)


def _parser(source: Source, tags: list[str], settings: dict[str, bool]) -> Any:
    from lxml import etree

    # A declaration of UTF-8 or UTF-16 often outlives a save in another encoding.
    encoding = None
    if source.options.encoding or not _DECLARES_CODE_PAGE.match(source.head()):
        name = codecs.lookup(source.encoding()).name.removesuffix("-sig")
        encoding = (
            re.sub("-(?=[bl]e)", "", name).replace("mac-roman", "macintosh").replace("_", "-")
        )
    try:
        return etree.XMLPullParser(
            events=["start"],
            tag=tags,
            encoding=encoding,
            resolve_entities="internal",
            load_dtd=False,  # collect_ids=False would undo this
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            **settings,
        )
    except LookupError:
        raise source.error(f"XML in {encoding} is not read; save it as UTF-8") from None


def _explained(source: Source, message: str, line: int | None, at_end: bool) -> InputError:
    if "depth" in message and "ntity" not in message:
        cause = NESTED_TOO_DEEP
    elif re.search(r"too long|huge|HUGE|amplification", message):
        cause = f"the XML exceeds a limit on the size of one text or entity ({message})"
    elif at_end:
        cause = f"the XML ends early, so {TRUNCATED} ({message})"
    elif "ntity" in message:
        cause = f"{message} (external entities are never loaded)"
    else:
        cause = f"the XML is malformed ({message})" + "; see encoding=" * ("ncoding" in message)
    return source.error(cause, line)
