"""Tell a file's format from its content."""

import re
from pathlib import Path
from typing import Any

from gensim_labels._utils import checks
from gensim_labels.readers._open import Options, Source
from gensim_labels.readers._problems import TRUNCATED

TABLES = ("csv", "tsv", "xlsx", "parquet")
JSON = ("json", "jsonl", "jsonld")
VOCABULARIES = ("obo", "obographs", "skos", "owl", "mesh", "bioasq", "paths", "terms")
CORPORA = ("pubmed", "medline", "fasttext", "folder", "marc", "dublincore", "ris", "wos", "bibtex")
DOCUMENTS = ("text", "pdf", "docx", "html", "epub")  # `_formats/_documents` detects these

MTREES_LINE = re.compile(r"(.*\S)\s*;\s*([A-Z]\d\d(?:\.\d+)*)")
_NAME_ID_LINE = re.compile(r"[^\t]*[^\s=]\s*=\s*[A-Z]\d{6,9}")
_EDGE_LINE = re.compile(r"\S+ D\d{6,9}")
XML = re.compile(
    r"\s*<(\?xml|!|[\w:.-]+\s+[\w:.-]+\s*=|[\w:.-]+\s*/>\s*\Z|[\w:.-]+>\s*<[\w!].*?</)", re.S
)
_XML_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)[\s/>]", re.S)
_XML_ROOTS = {
    r"(RDF|Concept|ConceptScheme|Description)$": "skos",
    r"DescriptorRecord(Set)?$": "mesh",
    r"(Pubmed(Book)?Article|MedlineCitation|BookDocument)(Set)?$": "pubmed",
}
_XML_NOT_READ = {
    "html": "it is a web page, not data; the download may have failed",
    "ontology": "OWL/XML is not read; save the ontology as RDF/XML or Turtle",
    "xml": "EndNote's XML is not read; export RIS",
    "": f"the XML has no element, so perhaps {TRUNCATED}",
}
_BINARY = {
    rb"PK\x03\x04": "xlsx",
    rb"PAR1[^\0]*+\0": "parquet",
    rb"\d{5}[ -~]{7}\d{5}[ -~]{7}(\w{3}\d{9})++\x1e": "marc",
}
_STARTS = {
    r'\s*+\{(?:[^\[\]]*?,)?\s*+"graphs"\s*:\s*\[\s*\{': "obographs",
    r'\s*+\{\s*+"@(context|graph)"': "jsonld",
    r'\s*+\[\s*+\{[^{}]*?"(@context|@graph)"': "jsonld",
    r'\s*+\{".*\}\n\{"': "jsonl",
    # Without a context, JSON-LD has whole IRIs for keys.
    r'(?s)\s*+(\[\s*+)?\{(?=.*?"@id"\s*:).*?'
    r'("https?:[^"]*+"\s*:\s*[\["{]|"@type"\s*:\s*\[\s*"https?:)': "jsonld",
    r"""(\s*+//.*+)*+\s*+(\{\s*["'}]|\[\s*[\[{"]|\[\s*\]\s*\Z|[\[{]\s*\Z)""": "json",
    r"(\s*+#.*+)*+\s*+(@prefix\s|@base\s|(?i:prefix\s+[\w.-]*:\s*<|base\s+<)"
    r"""|(<[^\s<>]*>|_:[^\s<]+)\s*(<[^\s<>]+>|a\s)[ \t]*(["'\[]|_:|<[^\s<>]*>\s*[.;,]))""": "skos",
    r"(\s*+!.*+)*+\s*+(format-version:|([\w-]+:.*+\s*+|!.*+\s*+)*+\[(Term|Typedef)\])": "obo",
    r"\s*+\*NEWRECORD": "mesh",
    r"\s*+([^\n,\t]*\n\s*+){0,3}?PMID- *\d": "medline",
    r"\s*+([^\n\t]*+\n\s*+){0,9}?TY[ \xa0]{1,2}[-–] +\w[^\n\t]*\n": "ris",
    r"\s*+(FN .*\n\s*VR \d|PT [A-Z] *\n\s*[A-Z][A-Z\d] )": "wos",
    r"\s*+([^\n\t@]*+\n\s*+|%.*+\s*+){0,40}?@[A-Za-z]+ *(\{|\([^\s,]*,)": "bibtex",
}
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx",
    rb"%PDF": "a PDF document, and no file of records or labels",
    rb"\{\\rtf": "an RTF document; save it as .docx",
    rb"version https://git-lfs": "a Git LFS pointer, not the data; run `git lfs pull`",
    rb"(?s).{257}ustar|7z\xbc\xaf|Rar!\x1a": "a tar, 7z or RAR archive; unpack it",
    rb"SQLite format 3|\x80[\x02-\x05]": "an SQLite database or a pickle; pass a DataFrame",
    rb"ARROW1|FEA1|\x89HDF|\$FL2": "an Arrow, HDF5 or SPSS file; pass a DataFrame",
    rb"\x78\x9c": "zlib data, such as spaCy's DocBin; export JSON Lines",
    rb"\s*+(<[^\s<>]+>[ \t]*){4}\.": "N-Quads; use the Turtle or N-Triples file",
    rb"\s*+(Prefix|Ontology)(\(|: +\S*:? *<)": "OWL's functional or Manchester syntax; use Turtle",
    rb"\s*+%0 \w": "EndNote's tagged text; export RIS",
    rb'\s*+=LDR  |[\s\[]*+\{\s*"leader"': "MARC as text or JSON; use MARCXML or binary MARC",
    rb"(?i)(\s*+%.*+)*+\s*+@relation\s": "ARFF; save it as CSV",
    rb"%YAML|---\s*\n\s*(- )?\w+:\s|- \w+: .*\n +\w+:\s|\w+:\s*\n *- ": "YAML; save it as JSON",
}


def format_of(source: Source) -> str:
    if not source.path:
        return "frame" if hasattr(source.content, "itertuples") else "taxonomy"
    if Path(source.path).is_dir():
        return "folder"
    given = source.options.format
    if given is not None:
        return checks.choice("format", given, (*TABLES, *JSON, *VOCABULARIES, *CORPORA, *DOCUMENTS))
    head = source.head().removeprefix(b"\xef\xbb\xbf")
    name = _first_match(_BINARY, head)
    if name:
        return name
    kind = _first_match(_NOT_READ, head)
    if kind:
        raise source.error(f"this format is not read: it is {kind}")
    text = source.preview()
    if len(head) < 4096 and not text.strip():
        raise source.error("the file is empty")
    top = text[:16384]
    if len(re.findall(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]", top)) > 1 + len(top) / 50:
        raise source.error("it is not text, nor any format that can be read")
    if XML.match(text):
        return _xml_format(source, text)
    return _first_match(_STARTS, text) or _line_format(source.options, text)


def _first_match(names: dict[Any, str], start: str | bytes) -> str | None:
    return next((name for pattern, name in names.items() if re.match(pattern, start)), None)


def _xml_format(source: Source, text: str) -> str:
    root = next((tag[1] for tag in _XML_ROOT.finditer(text) if tag[1]), "")
    name = _first_match(_XML_ROOTS, root)
    if name:
        return name
    cause = _XML_NOT_READ.get(root.lower())
    if cause:
        raise source.error(cause)
    # Catalogue records come in all sorts of envelopes.
    if re.search(r"<(\w+:)?(control|data)field\s[^<>]*tag=", text) or root == "collection":
        return "marc"
    if root == "OAI-PMH" and re.search(r"""metadataPrefix=["'](?i:marc)""", text):
        return "marc"
    if root == "OAI-PMH" or re.search(r"<dc(terms)?:title|oai_dc/", text):
        return "dublincore"
    raise source.error(f"this format is not read: it is XML with the root <{root}>")


def _line_format(options: Options, text: str) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()][:200]
    if lines and _is_fasttext(lines, options):
        return "fasttext"
    # The last line may be cut, by the preview or by a failed download.
    whole = lines[:-1] or lines
    if whole and all(map(_NAME_ID_LINE.fullmatch, whole)):
        return "bioasq"
    if whole and (options.columns is None or options.shared):
        if all(map(MTREES_LINE.fullmatch, whole)):
            return "mesh"
        if options.columns is None and all(map(_EDGE_LINE.fullmatch, whole)):
            return "bioasq"
    return "csv"


def _is_fasttext(lines: list[str], options: Options) -> bool:
    marked = [bool(re.search(r'(^"?|\s)__label__\S', line)) for line in lines]
    has_commas = all(re.match(r'"?__label__[^\s,]+,[^\s_]', line) for line in lines)
    is_quoted = all(re.match(r'"__label__[^\s,]+",', line) for line in lines)
    if is_quoted or (has_commas and options.columns is not None):
        return False  # a CSV file
    could_be_header = re.search(r"(?i)(^|[\t,;])\W?labels?\W?($|[\t,;])", lines[0])
    return marked[0] or (not could_be_header and sum(marked) >= len(lines) / 3)
