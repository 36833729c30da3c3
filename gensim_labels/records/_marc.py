"""Write MARC records with their new subjects, as binary MARC or as MARCXML."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any, BinaryIO

from gensim_labels._utils.files import PathLike
from gensim_labels.errors import InputError, collected_warnings, examples, warn
from gensim_labels.readers import MarcRecord, corpus_parts, marc_records, part_format, read_corpus
from gensim_labels.records import _marc_binary, _marc_xml
from gensim_labels.records._marc_fields import (
    FULLY_MACHINE,
    LOCAL,
    PROCESS,
    Field,
    FieldMaker,
    find_source,
    link_numbers,
    place_of,
    source_code,
)
from gensim_labels.records._subjects import Entry, Feed, is_uri


def write(
    parts: Sequence[Any],
    feed: Feed,
    file: BinaryIO,
    *,
    as_xml: bool,
    source: str | None,
    agency: str | None,
) -> None:
    maker = FieldMaker(source or find_source(feed.taxonomy, _records(parts)), agency)
    feed.written.where = str(maker)
    if source is None and maker.source == LOCAL:
        warn(
            "The vocabulary's MARC source code is not known, so the headings have $2 local. If it "
            "has a code, pass it, as in source='gnd'.",
            option="source",
            values=["gnd"],
        )
    nameless: dict[str, None] = {}

    def converted() -> Iterator[Any]:
        for part in parts:
            for record in marc_records(part):
                entries = [] if record.document is None else _new_entries(record, feed, maker)
                nameless.update((x.id, None) for x in entries if is_uri(x.name))
                try:
                    yield _with_subjects(record, entries, maker, as_xml)
                except InputError as error:
                    raise part.source.error(error, record.place) from None

    if as_xml:
        _marc_xml.write_collection(converted(), file)
    else:
        file.writelines(converted())
    if nameless:
        warn(
            f"{len(nameless):,} labels have no name, so their headings are URIs: "
            f"{examples(nameless, 2)}. Use a vocabulary that names them."
        )


def is_earlier_output(path: PathLike, corpus: Any) -> bool:
    """Tell whether a file is the corpus's MARC records, with nothing new but our own suggestions.

    Such a file holds no one's work, as the same command would make it again.
    """
    with suppress(InputError), collected_warnings():
        old, own = corpus_parts(read_corpus(path)), corpus_parts(corpus)
        if {part_format(part) for part in old + own} <= {"marc", "marcxml"}:
            return all(
                first and second and _without_suggestions(first) == _without_suggestions(second)
                for first, second in zip_longest(_records(old), _records(own))
            )
    return False


def _records(parts: Sequence[Any]) -> Iterator[MarcRecord]:
    return chain.from_iterable(map(marc_records, parts))


def _new_entries(record: MarcRecord, feed: Feed, maker: FieldMaker) -> list[Entry]:
    """Leave out what the record has. Another thesaurus's heading counts only by its URI."""
    entries, present = feed.take(), set()
    for source, spellings in record.headings() if entries else ():
        if source and maker.code not in (LOCAL, source_code(source)):
            spellings = list(filter(is_uri, spellings))
        # The surest spelling decides, as a bare number may by chance be another label's id.
        meanings = (feed.named_by([text], entries) for text in spellings)
        present |= next(filter(None, meanings), set())
    return feed.without(entries, present)


def _with_subjects(
    record: MarcRecord, entries: list[Entry], maker: FieldMaker, as_xml: bool
) -> Any:
    is_xml = not isinstance(record.original, bytes)
    if is_xml == as_xml:
        added = maker.fields(entries, _fields_of(record, decodes=False)) if entries else []
        if as_xml:
            return _marc_xml.with_fields(record.original, added)
        return _marc_binary.with_fields(record, added)
    fields = _fields_of(record)
    for field in maker.fields(entries, fields) if entries else ():
        fields.insert(place_of(field.tag, [other.tag for other in fields]), field)
    if as_xml:
        return _marc_xml.from_fields(_marc_binary.leader_of(record), fields)
    return _marc_binary.from_fields(_marc_xml.leader_of(record.original), fields)


def _fields_of(record: MarcRecord, *, decodes: bool = True) -> list[Field]:
    if isinstance(record.original, bytes):
        return _marc_binary.fields_of(record, decodes=decodes)
    return _marc_xml.fields_of(record.original)


def _without_suggestions(record: MarcRecord) -> list[Field]:
    """Return the fields other than our unreviewed subjects and their provenance."""
    fields = _fields_of(record)
    ours = link_numbers(
        field
        for field in fields
        if (field.tag, field.indicators) == ("883", f"{FULLY_MACHINE} ")
        and "".join(field.all("a")).startswith(PROCESS)
    )
    return [field for field in fields if ours.isdisjoint(link_numbers([field]))]
