"""The text of a web page, through lxml. Nothing that the page points to is loaded."""

import codecs
import re
from contextlib import suppress
from typing import Any

from gensim_labels.readers._formats._documents._text import Extracted, content, plain_text
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import DOCUMENT_TEXT, MARKUP

_CODE_PAGE = re.compile(rb"""(?i)<meta[^<>]*charset\s*=\s*+["']?+(?!utf)([\w.:-]+)""")
# A browser shows what follows these tags, and lxml drops it.
_PAGE_END = re.compile(rb"(?i)</(body|html)\s*+>")
_NOT_TEXT = (
    "//head | //script | //style | //template | //noscript | //svg | //nav | //select | //button"
    " | //rt | //rp | //*[@hidden or @role='navigation']"
)
_INLINE = frozenset(
    re.findall(
        r"\w+",
        "a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr q rb ruby s samp small "
        "span strike strong sub sup time tt u var wbr",
    )
)
# Repositories state the work's own title for search engines, beside the page's.
_TITLES = (
    "//meta[@name='citation_title' or @name='DC.title' or @name='dc.title']/@content",
    "//head/title",
    "//h1",
)


def extract(source: Source) -> Extracted:
    data = content(source)
    source.check(len(data), MARKUP)
    return from_markup(source, _decoded(source, data).encode())


def _decoded(source: Source, data: bytes) -> str:
    """A page's own declaration often outlives a save as UTF-8, so that is tried first."""
    declared = _CODE_PAGE.search(data, 0, 4096)
    if declared and not source.options.encoding:
        with suppress(UnicodeError):
            return data.decode()
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            return data.decode(
                "cp1252" if name in ("iso8859-1", "ascii") else name
            )  # as browsers do
    return plain_text(source)


def from_markup(source: Source, markup: bytes) -> Extracted:
    """Return the page's main content, without scripts and menus, and with a line for each block."""
    from lxml import html

    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = html.etree.fromstring(_PAGE_END.sub(b" ", markup), parser)
    for entry in parser.error_log.filter_from_fatals():  # the rest of the page would be missing
        raise source.error(f"the HTML cannot be read to its end ({entry.message})", entry.line)
    if root is None:
        return Extracted("")
    titles = tuple(root.xpath(f"string(({path})[1])", smart_strings=False) for path in _TITLES)
    for element in root.xpath(_NOT_TEXT):
        element.clear(keep_tail=True)
    mains = root.xpath("//main | //*[@role='main']")
    text = _text_of(mains[0]) if len(mains) == 1 else ""
    text = text or _text_of(root)
    source.check(len(text), DOCUMENT_TEXT)
    return Extracted(text, titles)


def _text_of(root: Any) -> str:
    from lxml import etree

    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag not in _INLINE:
            pieces.append("\0")  # a line break in the markup is only a space
        if event == "start":
            pieces.append(element.text or "")
        elif element is not root:
            pieces.append(element.tail or "")
    lines = (" ".join(block.split()) for block in "".join(pieces).split("\0"))
    return "\n".join(filter(None, lines)).replace("\xad", "")  # the soft hyphen
