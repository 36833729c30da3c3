"""What the kinds of document file share: plain text, titles, and limits on unpacking."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gensim_labels.errors import InputError
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import DOCUMENT_FILE, DOCUMENT_TEXT, TRUNCATED
from gensim_labels.readers._values import clean

_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
# What programs put into a file's metadata when the author gives no title.
_NO_TITLE = re.compile(
    r"(?i)\W*(untitled( document)?|anonymous|unknown|none|title|(word )?document ?\d*|slide \d+"
    r"|powerpoint presentation)?\W*|microsoft \w+ - .*|.*\.(docx?|rtf|odt|pdf|tex|dvi|indd|qxd|txt)"
)
_LONGEST_TITLE = 1000  # characters


class Extracted(NamedTuple):
    text: str
    titles: tuple[str, ...] = ()  # what may be the title, the likeliest first


def tidied(extracted: Extracted) -> tuple[str, str]:
    """Return the text and the title. A model reads both, so the text does not repeat the title."""
    text = clean(extracted.text)
    titles = (clean(" ".join(x.split())) for x in extracted.titles if len(x) <= _LONGEST_TITLE)
    title = next((title for title in titles if not _NO_TITLE.fullmatch(title)), "")
    if not title:
        return text, ""
    as_first_lines = r"\s+".join(map(re.escape, title.split())) + r"[ \t]*(\n\s*|\Z)"
    repeated = re.match(as_first_lines, text)
    return text[repeated.end() :] if repeated else text, title


def plain_text(source: Source) -> str:
    chunks, length = [], 0
    for _, chunk in source.chunks(whole_lines=False):
        chunks.append(chunk)
        length += len(chunk)
        source.check(length, DOCUMENT_TEXT)
    text = "".join(chunks)
    if len(_CONTROLS.findall(text)) > 1 + len(text) / 50:
        raise source.error("it is not text, nor any format that can be read")
    return text


def content(source: Source) -> bytes:
    """Return the whole file, unpacked if it was compressed."""
    with source.open() as stream:
        data = io.BytesIO()
        while block := stream.read(1 << 20):
            data.write(block)
            source.check(data.tell(), DOCUMENT_FILE)
    if not data.tell():
        raise source.error("the file is empty")
    return data.getvalue()


def archive_of(source: Source, data: bytes) -> zipfile.ZipFile:
    """Open a zip archive. `zipfile` never unpacks more than a member's stated size."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    source.check(sum(member.file_size for member in archive.infolist()), DOCUMENT_FILE)
    return archive


@contextmanager
def as_damage(source: Source, kind: str) -> Iterator[None]:
    """Name the file in whatever a library raises about it."""
    try:
        yield
    except (InputError, ImportError, MemoryError, Warning):
        raise
    except Exception as error:  # each library has its own classes
        raise source.error(f"it is damaged or no {kind} file ({error}), or {TRUNCATED}") from None
