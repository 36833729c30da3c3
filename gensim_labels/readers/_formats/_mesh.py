"""MeSH descriptors as XML, as ASCII records, and as the mtrees list."""

from collections import defaultdict
from collections.abc import Iterator

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._formats import _fields, _xml
from gensim_labels.readers._formats._xml import text_of
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._sniffing import MTREES_LINE, is_xml
from gensim_labels.readers._values import clean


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
    for record in _xml.records(source, "DescriptorRecordSet"):
        if record.tag != "DescriptorRecord" or not (id := text_of(record.find("DescriptorUI"))):
            raise source.error("expected a DescriptorRecord with its id", record.sourceline)
        name = text_of(record.find("DescriptorName/String"))
        note = text_of(record.find("ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote"))
        terms = list(map(text_of, record.iterfind("ConceptList/Concept/TermList/Term/String")))
        numbers = list(map(text_of, record.iterfind("TreeNumberList/TreeNumber")))
        yield Entry(id, name, note, terms, notations=numbers)


def _from_ascii(source: Source) -> Iterator[Entry]:
    for start, text in _fields.records(source, r" *\*NEWRECORD"):
        fields = defaultdict(list)
        lines = text.split("\n")
        for number, line in enumerate(lines[1:], start + 1):
            tag, equals, value = map(clean, line.partition("="))
            is_unended = number == start + len(lines) - 1
            if tag and is_unended and (not equals or (tag == "UI" and len(value) < 7)):
                raise source.error(TRUNCATED, number)
            if tag and not equals:
                raise source.error(f"expected 'FIELD = value', not {tag!r:.60}", number)
            fields[tag].append(value)
        if fields["RECTYPE"] not in ([], ["D"]):
            raise source.error("only descriptors are read, not qualifiers or supplements", start)
        if not fields["UI"] or not fields["MH"]:
            raise source.error(f"this record lacks UI or MH, so perhaps {TRUNCATED}", start)
        terms = [term.partition("|")[0] for term in fields["PRINT ENTRY"] + fields["ENTRY"]]
        note = " ".join(fields["MS"])
        yield Entry(fields["UI"][0], fields["MH"][0], note, terms, notations=fields["MN"])


def _from_trees(source: Source) -> Iterator[Entry]:
    for number, line in source.lines():
        if text := clean(line):
            if not (found := MTREES_LINE.fullmatch(text)):
                cause = f"expected 'name;tree number', not {text!r:.60}"
                raise source.error(cause if line.endswith("\n") else TRUNCATED, number)
            yield Entry(found[1], found[1], notations=[found[2]])
