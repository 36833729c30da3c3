"""Tell a file that is one document from a file of many records."""

import re
import zipfile
from collections import Counter
from itertools import islice, pairwise, takewhile
from pathlib import Path

from gensim_labels.errors import InputError, collected_warnings
from gensim_labels.readers._open import EPUB_INDEX, WORD_BODY, Source
from gensim_labels.readers._problems import NoHeader, WrongKind
from gensim_labels.readers._sniffing import DOCUMENTS, format_of
from gensim_labels.readers._tables import kind_of_list, open_documents
from gensim_labels.readers._tables._layout import TOP, Table

# The ending counts too, so that a damaged file is reported as what it was meant to be.
ENDINGS = {
    **dict.fromkeys([".txt", ".md", ".markdown"], "text"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".docx", ".doc", ".rtf", ".odt"], "docx"),
    ".pdf": "pdf",
    ".epub": "epub",
}
_DATA_ENDING = re.compile(r"\.([ct]sv|tab|xlsx|parquet|(nd)?jsonl?|xml|mrc|marc|ris|n?bib)")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.I)
_WEB_PAGE = re.compile(r"(?is)\s*+(<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(!doctype\s+)?html[\s>]")
# In prose, a space follows a comma or a semicolon.
_DELIMITERS = tuple(map(re.compile, [r"\t", r"\|", r";(?! )", r",(?! |\d{3}\b)"]))
# A word processor puts a tab after the number or bullet of a paragraph: "1.", "2.3.", "(a)" or "•".
_LIST_MARKER = re.compile(r"^(\(?(\d{1,3}(\.\d+)*|[a-zA-Z]|[ivx]+)[.)]|[•◦▪·*–-])\t")
_SENTENCE_END = re.compile(r"\w[.!?](\s|$)|[。！？]")
_SAMPLE_LINES = 200
_MOST_TITLE_LINES = 10  # above the header of an export


def stem_and_ending(path: str | Path) -> tuple[str, str]:
    """Return "report" and ".pdf" for "2024/report.PDF.gz"."""
    name = Path(_COMPRESSED.sub("", Path(path).name))
    return name.stem, name.suffix.lower()


def document_format(source: Source) -> str | None:
    """Return the format of a file that is one document, or None for any other source."""
    if not source.path or Path(source.path).is_dir():
        return None
    if source.options.format is not None:
        return source.options.format if source.options.format in DOCUMENTS else None
    _, ending = stem_and_ending(source.path)
    if ENDINGS.get(ending, "text") != "text":  # many programs export their tables as text
        return ENDINGS[ending]
    # A web page or a line of text under such a name is a download that failed.
    if _DATA_ENDING.fullmatch(ending):
        return None
    try:
        return _by_content(source)
    except InputError:  # the file's own reader says what is wrong with it
        is_markdown = ending in (".md", ".markdown")  # which may begin as YAML or XML does
        return "text" if is_markdown or (ending == ".txt" and _is_empty_or_binary(source)) else None


def has_known_ending(path: str | Path) -> bool:
    """Tell whether a file's name says that it is a document or holds records."""
    _, ending = stem_and_ending(path)
    return ending in ENDINGS or bool(_DATA_ENDING.fullmatch(ending))


def may_list_terms(source: Source) -> bool:
    """Tell whether a text could also be a vocabulary with a term or a path on each line."""
    if source.options.format is not None or _is_empty_or_binary(source):
        return False
    return bool(kind_of_list(source)) and not _is_prose(source.preview())


def _by_content(source: Source) -> str | None:
    head = source.head()
    if head.startswith(b"%PDF-"):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        with source.open() as file:
            names = zipfile.ZipFile(file).namelist()
        return "docx" if WORD_BODY in names else "epub" if EPUB_INDEX in names else None
    if _WEB_PAGE.match(head.decode("utf-8-sig", "replace")):
        return "html"
    options = source.options
    if options.columns is not None or options.separator is not None or format_of(source) != "csv":
        return None
    return None if _is_table(source) else "text"


def _is_empty_or_binary(source: Source) -> bool:
    try:
        head = source.head()
    except InputError:
        return True
    return not head.removeprefix(b"\xef\xbb\xbf").strip() or b"\0" in head


def _is_table(source: Source) -> bool:
    """Text is a table if its lines have columns, or if it has a header that its rows fit."""
    text = source.preview()
    has_columns = _has_columns(text)
    if has_columns and not _opens_as_report(text):
        return True
    try:
        with collected_warnings():  # the reading itself gives them
            table = open_documents(Source(source.options, source.name, source.path), "csv")
    except WrongKind:
        return not _is_prose(text)
    except NoHeader:
        return False
    if has_columns:  # a table of documents, with notes above its header
        return True
    if table.width == 1:
        return not (_is_heading(table.header[0]) and _is_prose(text))
    above = text.split("\n")[: max(table.start - 1, 0)]
    if len(above) > _MOST_TITLE_LINES and _is_prose("\n".join(above)):  # a report with a table
        return False
    if table.header and table.start == 1 and len(table.roles) > 1:
        return True  # rows that do not fit it are damage, which the table's reader reports
    return _rows_fit(table) or (table.is_annif and not _is_prose(text))


def _has_columns(text: str) -> bool:
    """Tell whether nearly all lines have the same number of some delimiter."""
    lines = [line.strip() for line in text.split("\n") if line.strip()][:_SAMPLE_LINES]
    if len(lines) < 2:
        return False
    lines = [_LIST_MARKER.sub("", line) for line in lines]
    for delimiter in _DELIMITERS:
        [(count, uses)] = Counter(len(delimiter.findall(line)) for line in lines).most_common(1)
        if count and uses >= 0.8 * len(lines):
            return True
    return False


def _opens_as_report(text: str) -> bool:
    """Tell whether several sentences, other than comments, come before the first row of a table."""
    lines = text.split("\n")[:_SAMPLE_LINES]
    above = takewhile(lambda line: not any(mark.search(line) for mark in _DELIMITERS), lines)
    opening = "\n".join(line for line in above if not line.startswith("#"))
    return len(_SENTENCE_END.findall(opening)) > 1


def _rows_fit(table: Table) -> bool:
    """A line such as "Summary, content and aims" looks like a header, but no rows follow it."""
    try:
        with collected_warnings():
            rows = [cells for number, cells in islice(table.cells, TOP) if number > table.start]
    except InputError:
        return False
    widths = [len(cells) for cells in rows if any(cells)]
    return bool(widths) and widths.count(table.width) > len(widths) / 2


def _is_heading(header: str) -> bool:
    """A paper may begin with "Abstract", but only a table with "Text" or "full_text"."""
    return not re.fullmatch(r"[a-z_.]+|(?i:text)", header)


def _is_prose(text: str) -> bool:
    """Tell sentences in paragraphs or in wrapped lines from a column, which has one text a line."""
    lines = [line.strip() for line in text.strip().split("\n")][:_SAMPLE_LINES]
    if not _SENTENCE_END.search(text):
        return False
    wrapped = sum(
        bool(above) and not above.endswith((".", "!", "?", '"')) and line[:1].islower()
        for above, line in pairwise(lines)
    )
    is_quoted = any(line.startswith('"') for line in lines[:2])  # a cell with line breaks
    return not is_quoted and lines.count("") + wrapped >= len(lines) / 8
