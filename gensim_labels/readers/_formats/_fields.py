"""What formats of tagged fields share: finding the records, and making documents of them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import MAX_RECORD, RECORD_TOO_LONG
from gensim_labels.readers._values import as_year, clean, real_text

Fields = Mapping[str, list[str]]  # each tag's values
Tags = Mapping[str, str]  # each role's tags: the first that a record has counts, and "+" joins


def records(source: Source, start: str) -> Iterator[tuple[int, str]]:
    """Yield each record's first line number and text. `start` is the pattern of that line."""
    number, size = 0, 0
    begun: list[str] = []
    for line, chunk in source.chunks():
        rest, *others = re.split(f"(?m)^(?={start})", chunk)
        begun.append(rest)
        line += rest.count("\n")
        size += len(rest)
        if size > MAX_RECORD:
            raise source.error(RECORD_TOO_LONG, number)
        for text in others:
            if number:
                yield number, "".join(begun)
            number, size, begun = line, len(text), [text]
            line += text.count("\n")
    if number:
        yield number, "".join(begun)


def tags_of(source: Source, usual: Tags) -> Tags:
    """Let `columns` choose other tags."""
    columns = source.options.columns or {}
    if not isinstance(columns, Mapping) or not columns.keys() <= usual.keys():
        raise source.error(f"columns must be a dict from any of {examples(usual)} to fields")
    listed = {role: x if isinstance(x, list | tuple) else [x] for role, x in columns.items()}
    return {**usual, **{role: "+".join(map(str, filter(None, x))) for role, x in listed.items()}}


def documents(
    source: Source, found: Iterable[tuple[int, Fields]], tags: Tags
) -> Iterator[Document]:
    unseen = {role for role in source.options.columns or () if role and tags[role]}
    count = 0
    for line, fields in found:
        unseen = {role for role in unseen if not _values(fields, tags[role])}
        count += 1
        yield from_fields(source, line, fields, tags)
    for role in unseen if count else ():
        raise source.error(f"no record has the field {tags[role]!r}, which columns= names")


def from_fields(source: Source, line: int, fields: Fields, tags: Tags) -> Document:
    return document(
        source,
        line,
        " ".join(_values(fields, tags["text"])),
        _values(fields, tags["labels"]),
        id=next(iter(_values(fields, tags["id"])), None),
        title=" ".join(_values(fields, tags["title"])),
        # A repository also lists the later dates on which it took the work in.
        year=min(filter(None, map(as_year, _values(fields, tags["year"]))), default=None),
    )


def document(source: Source, line: int | None, *parts: Any, **named: Any) -> Document:
    try:
        return Document(*parts, **named)
    except InputError as error:
        raise source.error(error, line) from None


def _values(fields: Fields, tags: str) -> list[str]:
    for joined in tags.split():
        values = [real_text(clean(x)) for tag in joined.split("+") for x in fields.get(tag, ())]
        if any(values):
            return list(filter(None, values))
    return []
