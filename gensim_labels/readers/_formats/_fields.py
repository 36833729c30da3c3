"""What formats of tagged fields share: finding the records, and making documents of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

from gensim_labels.corpus import Document
from gensim_labels.errors import examples
from gensim_labels.readers._formats._mesh_headings import bare_heading
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import FIELDS, LABEL_CELL, RECORD, TRUNCATED
from gensim_labels.readers._values import as_year, clean, real_text, split

Fields = Mapping[str, list[str]]  # each tag's values
Tags = Mapping[str, str]  # each role's tags: the first that a record has counts, and "+" joins
Records = Iterator[tuple[int, Fields]]  # each with its line


def records(source: Source, start: str) -> Iterator[tuple[int, str]]:
    """Yield each record's first line number and text. `start` is the pattern of that line."""
    number, begun, lines = 0, "", 0
    for line, chunk in source.chunks():
        cuts = [found.start() for found in re.finditer(f"\n(?={start})", f"\n{chunk}")]
        rest, *others = (chunk[a:b] for a, b in pairwise([0, *cuts, len(chunk)]))
        begun += rest
        line += rest.count("\n")
        lines += 0 if rest.isspace() or not number else rest.count("\n")
        source.check(len(begun), RECORD, number)
        source.check(lines, FIELDS, number)
        for text in others:
            if number:
                yield number, begun
            number, begun, lines = line, text, 0
            line += text.count("\n")
    if number:
        yield number, begun


def tagged(
    source: Source, line: int, text: str, field: re.Pattern, stray: re.Pattern
) -> dict[str, list[str]]:
    """Return a record's values by tag, with wrapped lines joined. No line may match `stray`."""
    found = stray.search(text)
    if found:
        cause = f"expected a tag and its value, not {found[1]!r:.60}"
        line += text.count("\n", 0, found.end())
        raise source.error(cause if text.endswith("\n") else TRUNCATED, line)
    fields = defaultdict(list)
    for tag, value in field.findall(text):
        fields[tag].append(clean(" ".join(map(str.strip, value.split("\n")))))
    return fields


def named_in(*tags: str) -> set[str]:
    return {tag for own in tags for tag in own.replace("+", " ").split()}


def chosen_tags(source: Source, usual: Tags) -> Tags:
    """Return each role's tags, as `columns` has changed them."""
    columns, tags = source.options.columns or {}, dict(usual)
    if not isinstance(columns, Mapping) or not columns.keys() <= usual.keys():
        cause = f"columns= must name a field for any of the roles {examples(usual)}"
        raise source.error(cause, option="columns")
    for role, x in columns.items():
        tags[role] = "+".join(map(str, x)) if isinstance(x, list | tuple) else str(x or "")
    return tags


def documents(
    parse: Callable[[Source, Tags], Records],
    usual: Tags,
    separator: str,
    source: Source,
    *,
    may_have_mesh: bool = False,
) -> Iterator[Document]:
    """The caller's options may choose other tags, and another separator of labels.

    With `may_have_mesh`, keywords lose MeSH's stars and qualifiers.
    """
    tags, columns = chosen_tags(source, usual), source.options.columns or ()
    separator = separator if source.options.separator is None else source.options.separator
    unseen = {role for role in tags if role in columns and tags[role]}
    count, has_words = 0, False
    for line, fields in parse(source, tags):
        unseen = {role for role in unseen if not _values(fields, tags[role])}
        document = from_fields(source, line, fields, tags, separator, may_have_mesh)
        count, has_words = count + 1, has_words or bool(document.full_text)
        yield document
    for role in unseen if count else ():
        cause = f"no record has the field {tags[role]!r}, which columns= names"
        raise source.error(cause, option="columns")
    if count and not has_words and not columns:  # another dialect, such as UNIMARC
        cause = f"no record has a title ({tags['title']}) or a text; name them with columns="
        source.warn(cause, option="columns")


def from_fields(
    source: Source,
    line: int,
    fields: Fields,
    tags: Tags,
    mark: str = "",
    may_have_mesh: bool = False,
) -> Document:
    labels = _values(fields, tags["labels"])
    source.check(sum(map(len, labels)), LABEL_CELL, line)
    if mark:
        labels = [label for text in labels for label in split(text, mark) if label.strip()]
    if may_have_mesh:
        labels = list(filter(None, map(bare_heading, labels)))
    return source.document(
        line,
        " ".join(_values(fields, tags["text"])),
        labels,
        id=next(iter(_values(fields, tags["id"])), None),
        title=" ".join(_values(fields, tags["title"])),
        # A repository also lists the later dates on which it took the work in.
        year=min(filter(None, map(as_year, _values(fields, tags["year"]))), default=None),
    )


def _values(fields: Fields, tags: str) -> list[str]:
    for joined in _alternatives(tags):
        found = [text for tag in joined if tag in fields for text in fields[tag]]
        values = found and list(filter(real_text, map(clean, found)))
        if values:
            return values
    return []


@lru_cache(maxsize=256)
def _alternatives(tags: str) -> list[list[str]]:
    return [joined.split("+") for joined in tags.split()]
