"""MeSH descriptors as XML, as ASCII records, as the mtrees list, and in BioASQ's two files."""

import re
from collections.abc import Iterator

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._formats import _fields, _xml
from gensim_labels.readers._formats._xml import text_of
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._sniffing import MTREES_LINE, XML
from gensim_labels.readers._values import clean

_FIELD = re.compile(r"\n *(RECTYPE|UI|MH|MS|MN|ENTRY|PRINT ENTRY)[^\S\n]*=(.*)")
_STRAY = re.compile(r"\n[^\S\n]*+([^=\n]++)(?!=)")


def read(source: Source) -> Vocabulary:
    start = source.preview().lstrip()
    parse = _from_xml if XML.match(start) else _from_ascii if start[:1] == "*" else _from_trees
    vocabulary = Vocabulary()
    for entry in parse(source):
        entry.synonyms = [term for term in entry.synonyms if term != entry.name]
        vocabulary.add(entry)
    vocabulary.link_tree_numbers()
    return vocabulary


def _from_xml(source: Source) -> Iterator[Entry]:
    for record in _xml.records(source, "DescriptorRecordSet"):
        id = text_of(record.find("DescriptorUI"))
        if record.tag != "DescriptorRecord" or not id:
            raise source.error("expected a DescriptorRecord with its id", record.sourceline)
        name = text_of(record.find("DescriptorName/String"))
        note = text_of(record.find("ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote"))
        terms = list(map(text_of, record.iterfind("ConceptList/Concept/TermList/Term/String")))
        numbers = list(map(text_of, record.iterfind("TreeNumberList/TreeNumber")))
        yield Entry(id, name, note, terms, notations=numbers)


def _from_ascii(source: Source) -> Iterator[Entry]:
    for start, text in _fields.records(source, r" *\*NEWRECORD"):
        fields = _fields.tagged(source, start, text, _FIELD, _STRAY)
        if fields["RECTYPE"] not in ([], ["D"]):
            raise source.error("only descriptors are read, not qualifiers or supplements", start)
        if not fields["UI"] or not fields["MH"] or re.search(r"\nUI = .{0,6}\Z", text[-12:]):
            raise source.error(f"this record lacks a whole UI or MH: perhaps {TRUNCATED}", start)
        terms = [term.partition("|")[0] for term in fields["PRINT ENTRY"] + fields["ENTRY"]]
        note = " ".join(fields["MS"])
        yield Entry(fields["UI"][0], fields["MH"][0], note, terms, notations=fields["MN"])


def _from_trees(source: Source) -> Iterator[Entry]:
    for name, number in _pairs(source, MTREES_LINE, "name;tree number"):
        yield Entry(name, name, notations=[number])


def read_bioasq(source: Source) -> Vocabulary:
    vocabulary = Vocabulary()
    if "=" in source.preview().lstrip().partition("\n")[0]:
        for name, id in _pairs(source, re.compile(r"(.*\S)\s*=\s*(.+)"), "name=id", id_size=7):
            known = vocabulary.add(Entry(id, name))
            if known.name != name:
                known.synonyms.append(name)
        return vocabulary
    pairs = _pairs(source, re.compile(r"(.*\S)\s+(\S+)"), "parent child", id_size=7)
    # Anyone can write pairs of MeSH ids. In BioASQ's order, the first column has the fewer ids.
    parents, children = ({pair[side] for pair in pairs} for side in (0, 1))
    if source.options.format is None and len(children) < 1.5 * len(parents):
        raise source.error(
            "pairs without a header are ambiguous. "
            "Pass columns=['parent', 'child'] or columns=['child', 'parent'].",
            option="columns",
            values=[["parent", "child"], ["child", "parent"]],
        )
    for parent, child in pairs:
        vocabulary.add(Entry(parent))
        vocabulary.add(Entry(child, parents=[parent]))
    return vocabulary


def _pairs(source: Source, pattern: re.Pattern, form: str, id_size: int = 0) -> list[tuple]:
    """An id that ends the file was cut if it is shorter than `id_size` and than the one above."""
    pairs: list[tuple] = []
    for number, line in source.lines():
        text = clean(line)
        if text:
            found = pattern.fullmatch(text)
            may_be_cut = pairs and not line.endswith("\n")
            if may_be_cut and (not found or len(found[2]) < min(id_size, len(pairs[-1][1]))):
                raise source.error(TRUNCATED, number)
            if not found:
                raise source.error(f"expected {form!r}, not {text!r:.60}", number)
            pairs.append(found.groups())
    return pairs
