"""Tell a file's format from its content."""

import re
from typing import Any

from gensim_labels._utils import checks
from gensim_labels.readers._input._compression import ZIP
from gensim_labels.readers._input._source import Source, find_files
from gensim_labels.readers._options import Options
from gensim_labels.readers._problems import TRUNCATED

TABLES = ("csv", "tsv", "xlsx", "parquet")
VOCABULARIES = ("obo", "skos", "mesh", "bioasq", "paths")
CORPORA = ("pubmed", "medline", "fasttext")
FORMATS = (*TABLES, "json", "jsonl", *VOCABULARIES, *CORPORA)

MTREES_LINE = re.compile(r"(.*\S)\s*;\s*([A-Z]\d\d(?:\.\d+)*)")
NAME_ID_LINE = re.compile(r"([^\t]*[^\s=])\s*=\s*([A-Z]\d{6,9})")
_EDGE_LINE = re.compile(r"\S+ D\d{6,9}")
_XML = re.compile(
    r"\s*<(\?xml|!|[\w:.-]+\s+[\w:.-]+\s*=|[\w:.-]+\s*/>\s*\Z|[\w:.-]+>\s*<[\w!].*?</)", re.S
)
_XML_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)[\s/>]", re.S)
_XML_FORMATS = (
    ("skos", r"RDF|Concept|ConceptScheme|Description"),
    ("mesh", r"DescriptorRecord(Set)?"),
    ("pubmed", r"(Pubmed(Book)?Article|MedlineCitation|BookDocument)(Set)?"),
)
_STARTS = (
    ("json", r"""(\s*+//.*+)*+\s*+(\{\s*["'}]|\[\s*[\[{"]|\[\s*\]\s*\Z|[\[{]\s*\Z)"""),
    ("skos", r"(\s*+#.*+)*+\s*+(@prefix\s|@base\s|(?i:prefix\s+[\w.-]*:\s*<|base\s+<))"),
    ("skos", r"""(\s*+#.*+)*+\s*+(<\S*>|_:\S+)\s+(<\S+>|a)[ \t]+(["'\[]|_:|<\S*>\s*[.;,])"""),
    ("obo", r"(\s*+!.*+)*+\s*+(format-version:|([\w-]+:.*+\s*+|!.*+\s*+)*+\[(Term|Typedef)\])"),
    ("mesh", r"\s*+\*NEWRECORD"),
    ("medline", r"\s*+([^\n,\t]*\n\s*+){0,3}?PMID- *\d"),
)
_NOT_READ = (
    (b"\xd0\xcf\x11\xe0", "it is an old or password-protected Excel file; save it as .xlsx"),
    (b"%PDF", "it is a PDF; extract the text first"),
    (b"version https://git-lfs", "it is a Git LFS pointer, not the data; run `git lfs pull`"),
)


def file_formats(patterns: list[str], **options: Any) -> dict[str, str]:
    """Give the format of each file that the paths or globs name."""
    paths = [path for pattern in patterns for path in find_files(pattern)]
    return {path: format_of(Source(path, Options(**options))) for path in paths}


def format_of(source: Source) -> str:
    if source.options.format is not None:
        return checks.choice("format", source.options.format, FORMATS)
    head = source.head()
    if head.startswith(ZIP):
        return "xlsx"
    if head.startswith(b"PAR1") and b"\0" in head:
        return "parquet"
    text = source.preview()
    _refuse_unreadable(source, head, text)
    if is_xml(text):
        return _xml_format(source, text)
    for name, pattern in _STARTS:
        if re.match(pattern, text):
            return name
    return _line_format(source, text)


def is_xml(text: str) -> bool:
    return bool(_XML.match(text))


def xml_root(text: str) -> str:
    return next((tag[1] for tag in _XML_ROOT.finditer(text) if tag[1]), "")


def _refuse_unreadable(source: Source, head: bytes, text: str) -> None:
    for magic, cause in _NOT_READ:
        if head.startswith(magic):
            raise source.error(cause)
    if re.match(r"\s*(<\S+>[ \t]+){4}\.", text):
        raise source.error("N-Quads are not read; use the Turtle or N-Triples file")
    if head[257:262] == b"ustar":
        raise source.error("it is a tar archive; unpack it")
    if len(head) < 4096 and not text.strip():
        raise source.error("the file is empty")
    if len(re.findall(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]", text)) > 1 + len(text) / 50:
        raise source.error("it is not text, nor any format that can be read")


def _xml_format(source: Source, text: str) -> str:
    root = xml_root(text)
    for name, pattern in _XML_FORMATS:
        if re.fullmatch(pattern, root):
            return name
    if root.lower() == "html":
        raise source.error("it is a web page, not data; the download may have failed")
    if not root:
        raise source.error(f"the XML has no element, so perhaps {TRUNCATED}")
    raise source.error(f"XML with the root <{root}> is not PubMed, MeSH descriptors or SKOS")


def _line_format(source: Source, text: str) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()][:200]
    if lines and _is_fasttext(lines):
        return "fasttext"
    # The last line may be cut, by the preview or by a failed download.
    whole = lines[:-1] or lines
    if whole and all(map(NAME_ID_LINE.fullmatch, whole)):
        return "bioasq"
    if whole and (source.options.columns is None or source.options.shared):
        if all(map(MTREES_LINE.fullmatch, whole)):
            return "mesh"
        if source.options.columns is None and all(map(_EDGE_LINE.fullmatch, whole)):
            return "bioasq"
    return "csv"


def _is_fasttext(lines: list[str]) -> bool:
    marked = [bool(re.search(r"(^|\s)__label__\S", line)) for line in lines]
    if len(lines) > 1 and all(re.match(r"__label__[^\s,]+,[^\s_]", line) for line in lines):
        return False  # a CSV file, whose first word would stick to the label
    could_be_header = re.search(r"(?i)(^|[\t,;])\W?labels?\W?($|[\t,;])", lines[0])
    return marked[0] or (not could_be_header and sum(marked) >= len(lines) / 3)
