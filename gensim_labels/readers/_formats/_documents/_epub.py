"""The text of an EPUB book: the pages of its spine, in reading order."""

import posixpath
import re
import zipfile
from typing import Any
from urllib.parse import unquote

from gensim_labels.readers._formats._documents import _html
from gensim_labels.readers._formats._documents._text import (
    Extracted,
    archive_of,
    as_damage,
    content,
)
from gensim_labels.readers._open import EPUB_INDEX, Source
from gensim_labels.readers._problems import DOCUMENT_TEXT, MARKUP

_ENCRYPTION = "META-INF/encryption.xml"
# XHTML may close these in their start tag, where HTML would take the rest of the page for them.
_EMPTY_RAW_TEXT = re.compile(rb"<(title|script|style|textarea|iframe)\b[^<>]*/>")


def extract(source: Source) -> Extracted:
    data = content(source)
    with as_damage(source, "EPUB"):
        archive = archive_of(source, data)
        package_path = _xml(source, archive, EPUB_INDEX).find(".//{*}rootfile").get("full-path")
        package = _xml(source, archive, package_path)
        pages = _spine(package, posixpath.dirname(package_path))
        if _encrypted(source, archive).intersection(pages):
            raise source.error("it is protected by DRM; use a copy without it")
        source.check(sum(archive.getinfo(page).file_size for page in pages), MARKUP)
        text = "\n\n".join(_page_text(source, archive.read(page)) for page in pages)
    source.check(len(text), DOCUMENT_TEXT)
    return Extracted(text, (package.findtext("{*}metadata//{*}title", ""),))


def _xml(source: Source, archive: zipfile.ZipFile, name: str) -> Any:
    from lxml import etree

    source.check(archive.getinfo(name).file_size, MARKUP)
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))


def _spine(package: Any, folder: str) -> list[str]:
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    ordered = (items[link.get("idref")] for link in package.iterfind("{*}spine/{*}itemref"))
    links = (item.get("href") for item in ordered if "html" in item.get("media-type", "html"))
    paths = (posixpath.normpath(posixpath.join(folder, unquote(link))) for link in links)
    return list(dict.fromkeys(paths))


def _encrypted(source: Source, archive: zipfile.ZipFile) -> set[str]:
    """Return the encrypted members. Free books list their fonts here too."""
    if _ENCRYPTION not in archive.namelist():
        return set()
    references = _xml(source, archive, _ENCRYPTION).iter("{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}


def _page_text(source: Source, page: bytes) -> str:
    if page.startswith((b"\xff\xfe", b"\xfe\xff")):  # EPUB allows only UTF-8 and UTF-16
        page = page.decode("utf-16").encode()
    return _html.from_markup(source, _EMPTY_RAW_TEXT.sub(b"", page)).text
