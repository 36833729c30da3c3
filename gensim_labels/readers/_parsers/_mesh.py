"""MeSH descriptors as XML, as ASCII records, and as the mtrees list."""

from collections import defaultdict
from collections.abc import Iterator

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._input._sniffing import MTREES_LINE, is_xml
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._parsers import _xml
from gensim_labels.readers._parsers._xml import text_of
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import clean

_NEW_RECORD = "*NEWRECORD"


def read(source: Source) -> Vocabulary:
    start = source.preview().lstrip()
    parse = _from_xml if is_xml(start) else _from_ascii if start[:1] == "*" else _from_trees
    vocabulary = Vocabulary()
    for entry in parse(source):
        entry.synonyms = [term for term in entry.synonyms if term != entry.name]
        vocabulary.add(entry)
    vocabulary.link_tree_numbers()
    return vocabulary


def _from_xml(source: Source) -> Iterator[Entry]:
    for record in _xml.records(source, "DescriptorRecord"):
        if record.tag != "DescriptorRecord" or not (id := text_of(record.find("DescriptorUI"))):
            raise source.error("expected a DescriptorRecord with its id", record.sourceline)
        yield Entry(
            id,
            text_of(record.find("DescriptorName/String")),
            text_of(record.find("ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote")),
            synonyms=list(
                map(text_of, record.iterfind("ConceptList/Concept/TermList/Term/String"))
            ),
            notations=list(map(text_of, record.iterfind("TreeNumberList/TreeNumber"))),
        )


def _from_ascii(source: Source) -> Iterator[Entry]:
    for start, fields in _ascii_records(source):
        if fields["RECTYPE"] not in ([], ["D"]):
            raise source.error("only descriptors are read, not qualifiers or supplements", start)
        if not fields["UI"] or not fields["MH"]:
            raise source.error(f"this record lacks UI or MH, so perhaps {TRUNCATED}", start)
        terms = [term.partition("|")[0] for term in fields["PRINT ENTRY"] + fields["ENTRY"]]
        note = " ".join(fields["MS"])
        yield Entry(fields["UI"][0], fields["MH"][0], note, terms, notations=fields["MN"])


def _ascii_records(source: Source) -> Iterator[tuple[int, dict[str, list[str]]]]:
    start = 0
    fields: dict[str, list[str]] = defaultdict(list)
    for number, line in source.lines():
        tag, equals, value = map(clean, line.partition("="))
        if tag == _NEW_RECORD:
            if start:
                yield start, fields
            start, fields = number, defaultdict(list)
        elif tag and not line.endswith("\n") and (not equals or (tag == "UI" and len(value) < 7)):
            raise source.error(TRUNCATED, number)
        elif equals:
            fields[tag].append(value)
        elif tag:
            raise source.error(f"expected 'FIELD = value', not {tag!r:.60}", number)
    yield start, fields


def _from_trees(source: Source) -> Iterator[Entry]:
    for number, line in source.lines():
        if text := clean(line):
            if not (found := MTREES_LINE.fullmatch(text)):
                cause = f"expected 'name;tree number', not {text!r:.60}"
                raise source.error(cause if line.endswith("\n") else TRUNCATED, number)
            yield Entry(found[1], found[1], notations=[found[2]])
