"""The text of a PDF file, through PDFium."""

import re
import threading
import zlib
from contextlib import closing, suppress
from typing import Any

from gensim_labels.errors import require
from gensim_labels.readers._formats._documents._text import Extracted, as_damage, content
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import DOCUMENT_FILE, DOCUMENT_TEXT, MARKUP, PAGES

_PDFIUM = threading.Lock()  # it crashes if two threads call it, even on different files
_JOINED_HYPHEN = re.compile("[\x02\ufffe]")  # PDFium's mark of a word that a line's end had cut
_STREAM = re.compile(rb">>\s*stream\r?\n")
_NOT_UNPACKED = re.compile(rb"/Subtype\s*/Image|/EmbeddedFile")  # when only the text is read
_BLOCK = 1 << 14  # packed bytes, which unpack to at most a thousand times as many
_LETTER = re.compile(r"[^\W\d_]")


def extract(source: Source) -> Extracted:
    pdfium = require("pypdfium2", "documents")
    data = content(source)
    _check_streams(source, data)
    with _PDFIUM, as_damage(source, "PDF"), closing(_opened(pdfium, source, data)) as pdf:
        source.check(len(pdf), PAGES)
        title = pdf.get_metadata_value("Title")
        pages, length = [], 0
        for number in range(len(pdf)):
            pages.append(_page_text(pdf, number))
            length += len(pages[-1])
            source.check(length, DOCUMENT_TEXT)
    blank = sum(not _LETTER.search(page) for page in pages)  # a scan may have page numbers
    if blank == len(pages):
        raise source.error("it has no text, so it is probably a scan; run OCR on it first")
    if blank > len(pages) / 2:
        source.warn(f"{blank:,} of its {len(pages):,} pages have no text; scanned pages need OCR")
    return Extracted("\n\n".join(pages), (title,))


def _check_streams(source: Source, data: bytes) -> None:
    """Measure the deflated streams first, as PDFium unpacks each whole and takes no limit."""
    total = 0
    for stream in _STREAM.finditer(data):
        entries = data[max(stream.start() - 1000, 0) : stream.start()].rpartition(b" obj")[2]
        if _NOT_UNPACKED.search(entries):
            continue
        inflater, size = zlib.decompressobj(), 0
        with suppress(zlib.error):  # it is packed in another way, or not at all
            for start in range(stream.end(), len(data), _BLOCK):
                size += len(inflater.decompress(data[start : start + _BLOCK]))
                source.check(size, MARKUP)
                if inflater.eof:
                    break
        total += size
        source.check(total, DOCUMENT_FILE)


def _opened(pdfium: Any, source: Source, data: bytes) -> Any:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise source.error("it is protected by a password; save a copy without one") from None
        raise


def _page_text(pdf: Any, number: int) -> str:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as characters:
        text = characters.get_text_range()
    return _JOINED_HYPHEN.sub("", text).replace("\r\n", "\n")
