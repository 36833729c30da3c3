"""What formats of tagged fields share: finding the records, and making documents of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise

from gensim_labels.corpus import Document
from gensim_labels.errors import examples
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import RECORD, TRUNCATED
from gensim_labels.readers._values import as_year, clean, real_text, split

Fields = Mapping[str, list[str]]  # each tag's values
Tags = Mapping[str, str]  # each role's tags: the first that a record has counts, and "+" joins
Records = Iterator[tuple[int, Fields]]  # each with its line


def records(source: Source, start: str) -> Iterator[tuple[int, str]]:
    """Yield each record's first line number and text. `start` is the pattern of that line."""
    number, begun = 0, ""
    for line, chunk in source.chunks():
        cuts = [found.start() for found in re.finditer(f"\n(?={start})", f"\n{chunk}")]
        rest, *others = (chunk[a:b] for a, b in pairwise([0, *cuts, len(chunk)]))
        begun += rest
        line += rest.count("\n")
        source.check(len(begun), RECORD, number)
        for text in others:
            if number:
                yield number, begun
            number, begun = line, text
            line += text.count("\n")
    if number:
        yield number, begun


def tagged(
    source: Source, line: int, text: str, field: re.Pattern, stray: re.Pattern
) -> dict[str, list[str]]:
    """Give a record's values by tag, with wrapped lines joined. No line may match `stray`."""
    if found := stray.search(text):
        cause = f"expected a tag and its value, not {found[1]!r:.60}"
        line += text.count("\n", 0, found.end())
        raise source.error(cause if text.endswith("\n") else TRUNCATED, line)
    fields = defaultdict(list)
    for tag, value in field.findall(text):
        fields[tag].append(clean(" ".join(map(str.strip, value.split("\n")))))
    return fields


def documents(
    parse: Callable[[Source, Tags], Records], usual: Tags, separator: str, source: Source
) -> Iterable[Document]:
    """The caller's options may choose other tags, and another separator of labels."""
    columns, tags, options = source.options.columns or {}, dict(usual), source.options
    if not isinstance(columns, Mapping) or not columns.keys() <= usual.keys():
        raise source.error(f"columns must be a dict from any of {examples(usual)} to fields")
    for role, x in columns.items():
        tags[role] = "+".join(map(str, x)) if isinstance(x, list | tuple) else str(x or "")
    separator = separator if options.separator is None else options.separator
    unseen, count, has_words = {role for role in columns if tags[role]}, 0, False
    for line, fields in parse(source, tags):
        unseen = {role for role in unseen if not _values(fields, tags[role])}
        document = from_fields(source, line, fields, tags, separator)
        count, has_words = count + 1, has_words or bool(document.full_text)
        yield document
    for role in unseen if count else ():
        raise source.error(f"no record has the field {tags[role]!r}, which columns= names")
    if count and not has_words and not columns:  # another dialect, such as UNIMARC
        source.warn(f"no record has a title ({tags['title']}) or a text; name them with columns=")


def from_fields(source: Source, line: int, fields: Fields, tags: Tags, mark: str = "") -> Document:
    labels = _values(fields, tags["labels"])
    return source.document(
        line,
        " ".join(_values(fields, tags["text"])),
        [x for text in labels for x in split(text, mark) if x.strip()] if mark else labels,
        id=next(iter(_values(fields, tags["id"])), None),
        title=" ".join(_values(fields, tags["title"])),
        # A repository also lists the later dates on which it took the work in.
        year=min(filter(None, map(as_year, _values(fields, tags["year"]))), default=None),
    )


def _values(fields: Fields, tags: str) -> list[str]:
    for joined in tags.split():
        values = [x for tag in joined.split("+") for x in fields.get(tag, ())]
        if values := list(filter(real_text, map(clean, values))):
            return values
    return []
