"""BibTeX and BibLaTeX: entries through bibtexparser, and their LaTeX through pylatexenc."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from gensim_labels.errors import require
from gensim_labels.readers._formats import _fields
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import FIELDS, LABEL_CELL, LATEX, RECORD, TRUNCATED
from gensim_labels.readers._values import split

BIBTEX = {
    "id": "citekey",
    "title": "title",
    "text": "abstract",
    "labels": "keywords keyword author_keywords",
    "year": "year date",
}
_START = r"[ \t]*@[A-Za-z]+ *[{(]"
_INHERITING = ("xdata", "crossref")
_MARKS = re.compile(r'\\.|[{}"#%]', re.S)
# pylatexenc drops these, with their arguments. Each maps to the text that it prints.
_MACROS = {
    **dict.fromkeys(["mbox", "textmd", "textsf", "texttt", "textup", "citetext"], "%(1)s"),
    "href": "%(2)s",
    **{logo: logo for logo in ("TeX", "LaTeX", "BibTeX")},
}


class _Entry(NamedTuple):
    line: int
    kind: str
    key: str
    values: dict[str, str]  # by field in lower case, with macros expanded


def bibtex(source: Source, tags: _fields.Tags) -> _fields.Records:
    # By role, each field's name in lower case and as `tags` spell it.
    names = {role: {x.lower(): x for x in _fields.named_in(tags[role])} for role in tags}
    wanted = {name for own in names.values() for name in own}
    parents = _parents(source, wanted)
    for entry in _entries(source, wanted):
        if entry.kind == "xdata":  # it only lends its fields
            continue
        fields = {"citekey": [entry.key]}
        for role, own in names.items():
            values = _inherited(entry, own.keys(), parents) if parents else entry.values
            for name in own.keys() & values.keys():
                fields[own[name]] = _texts(source, entry.line, values[name], role)
        yield entry.line, fields


def _parents(source: Source, wanted: set[str]) -> dict[str, _Entry]:
    """Find the entries that others inherit from. They usually come last."""
    mention = re.compile(rf"({'|'.join(_INHERITING)})\s*=")
    if not any(mention.search(chunk.lower()) for _, chunk in source.chunks()):
        return {}
    keys = {key for entry in _entries(source, set()) for key in _parent_keys(entry)}
    return {x.key.lower(): x for x in _entries(source, wanted) if x.key.lower() in keys}


def _parent_keys(entry: _Entry) -> list[str]:
    listed = ",".join(entry.values[name] for name in _INHERITING if name in entry.values)
    return [key.strip().lower() for key in listed.split(",") if key.strip()]


def _inherited(entry: _Entry, names: Set[str], parents: dict[str, _Entry]) -> dict[str, str]:
    """Return the values of the nearest entry that has any of these fields."""
    lineage, seen = [entry], set()
    for ancestor in lineage:
        if not names.isdisjoint(ancestor.values):
            return ancestor.values
        keys = [key for key in _parent_keys(ancestor) if key in parents and key not in seen]
        seen.update(keys)
        lineage += [parents[key] for key in keys]
    return {}


def _entries(source: Source, wanted: set[str]) -> Iterator[_Entry]:
    """Parse an entry at a time, so that the file streams and its keys may repeat."""
    bibtexparser = require("bibtexparser", "formats")
    macros: dict[str, str] = {}
    for line, text in _blocks(source):
        source.check(text.count("="), FIELDS, line)
        library = bibtexparser.parse_string(_without_comments(text), parse_stack=[])
        for string in library.strings:
            macros[string.key.lower()] = _expanded(source, line, string.value, macros)
        blocks = [*library.entries, *(x.ignore_error_block for x in library.failed_blocks)]
        if any(block is None for block in blocks):  # the others only repeat a key or a field
            raise source.error(f"this entry is malformed, or {TRUNCATED}", line)
        for block in (block for block in blocks if hasattr(block, "fields")):
            repeats: dict[str, list[str]] = defaultdict(list)  # some exports have one per keyword
            for field in block.fields:
                name = field.key.lower()
                if name in wanted or name in _INHERITING:
                    repeats[name].append(_expanded(source, line, field.value, macros))
            values = {name: "; ".join(parts) for name, parts in repeats.items()}
            yield _Entry(line, block.entry_type.lower(), block.key, values)


def _blocks(source: Source) -> Iterator[tuple[int, str]]:
    """Yield the text of each entry, but not of those inside a @comment."""
    depth, opened = 0, 0
    for line, text in _fields.records(source, _START):
        if depth > 0 or re.match(r"(?i)\s*@comment *\{", text):
            opened = opened if depth > 0 else line
            depth = max(depth, 0) + text.count("{") - text.count("}")
        else:
            yield line, text
    if depth > 0:
        raise source.error(f"this @comment is never closed, or {TRUNCATED}", opened)


def _bare_marks(text: str, depth: int) -> Iterator[re.Match]:
    """Yield each # and each comment's % that is neither in quotation marks nor in over `depth`
    pairs of braces."""
    level, is_quoted, position = 0, False, 0
    while mark := _MARKS.search(text, position):
        position = mark.end()
        if mark[0] in ("{", "}"):
            level += 1 if mark[0] == "{" else -1
        elif mark[0] == '"' and level == depth:
            is_quoted = not is_quoted
        elif mark[0] in ("#", "%") and level <= depth and not is_quoted:
            yield mark
            if mark[0] == "%":
                position = _end_of_line(text, position)


def _end_of_line(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _without_comments(text: str) -> str:
    """As in biber, % starts a comment, except inside a value."""
    if "%" not in text:
        return text
    depth = 1 if re.match(r"\s*@\w+ *\{", text) else 0  # an entry may be in round brackets
    key_end = text.find(",", 0, 200)
    key_end = len(text) if key_end < 0 else key_end
    kept, start = [], 0
    for mark in _bare_marks(text, depth):
        is_in_key = mark.start() < key_end and not text[mark.start() - 1].isspace()
        if mark[0] == "%" and not is_in_key:
            kept.append(text[start : mark.start()])
            start = _end_of_line(text, mark.start())
    return "".join([*kept, text[start:]])


def _expanded(source: Source, line: int, value: str, macros: dict[str, str]) -> str:
    """Join the parts round each #, without their delimiters and with macros looked up."""
    cuts = [mark.start() for mark in _bare_marks(value, 0)] if "#" in value else []
    parts, size = [], 0
    for before, end in pairwise([-1, *cuts, len(value)]):
        part = value[before + 1 : end].strip()
        parts.append(part[1:-1] if part[:1] in ("{", '"') else macros.get(part.lower(), part))
        size += len(parts[-1])
        source.check(size, RECORD, line)  # macros may double each other
    return "".join(parts)


def _texts(source: Source, line: int, value: str, role: str) -> list[str]:
    if role == "labels":
        source.check(len(value), LABEL_CELL, line)
    # Web of Science puts each value in a second pair of braces.
    value = re.sub(r"^\{([^{}]*)\}$", r"\1", " ".join(value.split()))
    is_list = role == "labels" and source.options.separator is None
    texts = split(value, ";" if ";" in value else ",") if is_list else [value]
    return [_printed(source, line, x) if "\\" in x or "{" in x else x for x in texts]


def _printed(source: Source, line: int, latex: str) -> str:
    source.check(len(latex), LATEX, line)
    converter, known_macros = _converter()
    # Exports leave these bare, and LaTeX would take % for the start of a comment.
    escaped = re.sub(r"(?<!\\)([%&#])", r"\\\1", latex)
    # pylatexenc drops a verbatim text.
    escaped = re.sub(r"\\verb\*?([^\w\s])(.*?)\1", r"{\2}", escaped)
    try:
        return converter.latex_to_text(escaped, latex_context=known_macros)
    except (LookupError, TypeError, AttributeError, RecursionError):
        source.warn(f"its LaTeX could not be converted, and was kept: {latex!r:.60}", line)
        return latex


@cache
def _converter() -> tuple[Any, Any]:
    """Return pylatexenc's converter and its parser's macros, both extended by `_MACROS`."""
    latex2text = require("pylatexenc.latex2text", "formats")
    macrospec = require("pylatexenc.macrospec", "formats")
    parsed = require("pylatexenc.latexwalker", "formats").get_default_latex_context_db()
    parsed.add_context_category("ours", [macrospec.MacroSpec("href", "{{")], prepend=True)
    printed = latex2text.get_default_latex_context_db()
    specs = [latex2text.MacroTextSpec(name, text) for name, text in _MACROS.items()]
    printed.add_context_category("ours", specs, prepend=True)
    return latex2text.LatexNodes2Text(printed), parsed
