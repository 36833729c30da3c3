"""Stream XML records, without loading anything that the file points to."""

import re
from collections.abc import Iterator
from typing import Any

from gensim_labels.errors import InputError
from gensim_labels.readers._input._sniffing import xml_root
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_RECORD, NESTED_TOO_DEEP, RECORD_TOO_LONG
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import clean

Element = Any
_LINE_BREAK = re.compile(r"\n[ \t\n]*")


def batches(source: Source, whole: bool = False) -> Iterator[tuple[Element, list[Element]]]:
    """Yield the root with its newly finished children, which are then thrown away.

    With `whole`, all children come in one batch.
    """
    from lxml import etree

    parser = etree.XMLPullParser(
        events=["start"],
        tag=f"{{*}}{xml_root(source.preview()) or '*'}",
        encoding="utf-8",
        resolve_entities="internal",
        load_dtd=False,  # collect_ids=False would undo this
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    root, size, at_end = None, 0, False
    try:
        for chunk in source.chunks():
            parser.feed((chunk.lstrip() if root is None and not size else chunk).encode())
            _refuse_lost_entities(source, parser)
            for _, element in parser.read_events():
                root = element if root is None else root
            if (size := size + len(chunk)) > MAX_RECORD:
                raise source.error(RECORD_TOO_LONG)
            if root is not None and len(root) > 1 and not whole:
                yield root, root[:-1]
                del root[:-1]
                size = 0
        at_end = True
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise _explained(source, error, at_end) from None
    yield root, root[:]


def records(source: Source, *own_roots: str) -> Iterator[Element]:
    """Yield the root's children, or the root itself if it is a lone record."""
    alone = xml_root(source.preview()) in own_roots
    for root, children in batches(source, whole=alone):
        yield from [root] if alone else children


def text_of(element: Element | None) -> str:
    """Give the text inside an element, without inline tags and with wrapped lines joined."""
    if element is None:
        return ""
    text = "".join(element.itertext()) if len(element) else element.text or ""
    if "\n" in text:
        text = " ".join(line.rstrip(" \t") for line in _LINE_BREAK.split(text))
    return clean(text)


def _refuse_lost_entities(source: Source, parser: Any) -> None:
    # In a file that names a DTD, libxml2 only warns of an unknown entity and drops it.
    for entry in parser.feed_error_log:
        if "UNDECLARED_ENTITY" in entry.type_name:
            raise source.error(f"{entry.message} (external entities are never loaded)", entry.line)


def _explained(source: Source, error: Any, at_end: bool) -> InputError:
    if "depth" in error.msg and "ntity" not in error.msg:
        cause = NESTED_TOO_DEEP
    elif re.search(r"too long|huge|HUGE|amplification", error.msg):
        cause = f"the XML exceeds a limit on the size of one text or entity ({error.msg})"
    elif "ntity" in error.msg and not at_end:
        cause = f"{error.msg} (external entities are never loaded)"
    elif at_end:
        cause = f"the XML ends early, so {TRUNCATED} ({error.msg})"
    else:
        cause = f"the XML is malformed ({error.msg})"
    return source.error(cause, error.lineno)
