"""The text of a Word file, through python-docx."""

import io
from collections.abc import Iterator
from typing import Any

from gensim_labels.errors import require
from gensim_labels.readers._formats._documents._text import (
    Extracted,
    archive_of,
    as_damage,
    content,
)
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import DOCUMENT_TEXT, MARKUP

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}tab": " ", f"{_W}noBreakHyphen": "-"}
# A text box is stored twice, and text that was moved with tracked changes is too.
_COPIES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{_W}moveFrom"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # the container of .doc, and of any encrypted Office file


def extract(source: Source) -> Extracted:
    docx = require("docx", "documents")
    data = content(source)
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise source.error("it is protected by a password; save a copy without one")
    if data.startswith((_OLD_OFFICE, b"{\\rtf")):
        raise source.error("Word's old format and RTF are not read; save it as .docx")
    with as_damage(source, "Word"):
        members = archive_of(source, data).infolist()
        source.check(sum(x.file_size for x in members if "/media/" not in x.filename), MARKUP)
        document = docx.Document(io.BytesIO(data))
        links = document.part.rels.values()
        notes = [x.target_part for x in links if x.reltype.endswith(("/footnotes", "/endnotes"))]
        roots = [document.element.body, *(docx.oxml.parse_xml(part.blob) for part in notes)]
        text = "\n".join(paragraph for root in roots for paragraph in _paragraphs(root))
        titles = _styled_title(document), document.core_properties.title
    source.check(len(text), DOCUMENT_TEXT)
    return Extracted(text, titles)


def _paragraphs(root: Any) -> Iterator[str]:
    """Yield every paragraph's text, also in tables, text boxes and tracked insertions."""
    from lxml import etree

    etree.strip_elements(root, *_COPIES)
    for paragraph in root.iter(f"{_W}p"):
        pieces = (
            _CHARACTERS.get(element.tag) or element.text or ""
            for element in paragraph.iter(f"{_W}t", *_CHARACTERS)
            if next(element.iterancestors(f"{_W}p")) is paragraph  # and not a text box's
        )
        yield "".join(pieces).strip()


def _styled_title(document: Any) -> str:
    """This goes before the file's properties, which often keep the title of a template."""
    style = document.styles.element.get_by_name("Title")
    if style is None:
        return ""
    styled = (x for x in document.element.body.iter(f"{_W}p") if x.style == style.styleId)
    return next((text for paragraph in styled for text in _paragraphs(paragraph)), "")
