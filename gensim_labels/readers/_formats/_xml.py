"""Stream XML records through lxml, without loading anything that the file points to."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from gensim_labels.errors import InputError
from gensim_labels.readers._open import BLOCK, Source
from gensim_labels.readers._problems import NESTING, RECORD, TRUNCATED
from gensim_labels.readers._values import clean

Element = Any
_LINE_BREAK = re.compile(r"\n[ \t\n]*")
_DECLARES_CODE_PAGE = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)""", re.I)
_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*(<\?xml\s[^>]*>)?")
# collect_ids=False would undo load_dtd=False.
_SEALED = {"resolve_entities": "internal", "load_dtd": False, "no_network": True}


def records(source: Source, *containers: str, **settings: bool) -> Iterator[Element]:
    """Yield the children of the containers and throw them away, or else yield the root."""
    container, size = None, 0
    for root, is_whole in _growing_tree(source, remove_comments=True, **settings):
        if container is None and root is not None:
            container = next(root.iter(*(f"{{*}}{name}" for name in containers)), None)
        size += BLOCK
        if container is None:
            if is_whole:
                yield root
        elif is_whole or len(container) > 1:  # the last child may go on in the next block
            yield from (x for x in container[: None if is_whole else -1] if not callable(x.tag))
            del container[:-1]
            size = 0
        source.check(size, RECORD)
    if container is None:
        return
    for other in root.iter(container.tag):  # a harvester may save several pages in one file
        if other is not container and next(other.iterancestors(container.tag), None) is None:
            yield from (x for x in other if not callable(x.tag))


def _growing_tree(source: Source, **settings: bool) -> Iterator[tuple[Element, bool]]:
    """After each block, yield the root and whether it is whole."""
    from lxml import etree

    # A declaration of UTF-8 or UTF-16 often outlives a save in another encoding.
    declared = not source.options.encoding and _DECLARES_CODE_PAGE.match(source.head())
    blocks, encoding = source.blocks(), None if declared else "utf-8"
    if not declared and not source.encoding.startswith("utf-8"):
        blocks = (chunk.encode() for _, chunk in source.chunks(whole_lines=False))
    # An event for each element would add a sixth to the time. So we put in a processing
    # instruction, whose one event leads to the tree.
    first, tree = _DECLARATION.sub(rb"\1<?start?>", next(blocks, b"")), None
    parser = etree.XMLPullParser(["pi"], encoding=encoding, **_SEALED, **settings)
    try:
        for block in chain([first], blocks, [None]):
            parser.close() if block is None else parser.feed(block)
            # In a file that names a DTD, libxml2 only warns of an unknown entity and drops it.
            for entry in parser.feed_error_log.filter_types(etree.ErrorTypes.WAR_UNDECLARED_ENTITY):
                raise _explained(source, entry.message, entry.line, at_end=False)
            for _, instruction in parser.read_events():
                tree = tree or instruction.getroottree()
            yield tree and tree.getroot(), block is None
    except etree.XMLSyntaxError as error:
        raise _explained(source, error.msg, error.lineno, at_end=block is None) from None


def text_of(element: Element | None) -> str:
    """Return the text inside an element, without inline tags and with wrapped lines joined."""
    if element is None:
        return ""
    text = element.xpath("string()", smart_strings=False) if len(element) else element.text or ""
    if "\n" in text:
        text = " ".join(line.rstrip(" \t") for line in _LINE_BREAK.split(text))
    return clean(text)


def _explained(source: Source, message: str, line: int | None, at_end: bool) -> InputError:
    if "depth" in message and "ntity" not in message:
        cause = str(NESTING)
    elif re.search(r"too long|huge|HUGE|amplification", message):
        cause = f"the XML exceeds a limit on the size of one text or entity ({message})"
    elif at_end:
        cause = f"the XML ends early, so {TRUNCATED} ({message})"
    elif "ntity" in message:
        cause = f"{message} (external entities are never loaded)"
    else:
        cause = f"the XML is malformed ({message})"
        if "ncoding" in message:
            cause += "; see encoding="
    return source.error(cause, line, option="encoding" if "ncoding" in message else None)
