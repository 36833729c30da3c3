"""OBO flat files. Only the tags that make a label are parsed, so a broken xref does no harm."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._limits import MAX_RECORD, RECORD_TOO_LONG
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import clean

_SYNONYMS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_IDS = ("id", "is_a", "alt_id", "replaced_by", "is_obsolete")
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
# Chemical names hold braces and exclamations, so these count only after a space.
_TRAILER = re.compile(r'\s(?:!(?:\s|$)|\{[\w:.-]+\s*=\s*(?:"|[^{}]*+\}\s*(?:!|$)))')
_BARE_ID = re.compile(r"(?:[^\s!{\\]++|\\.)*+")
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}

Stanza = dict[str, list[str]]


def read(source: Source) -> Vocabulary:
    vocabulary = Vocabulary()
    merged: dict[str, str] = {}
    for line, tags in _terms(source):
        if len(tags["id"]) != 1:
            cause = "several ids" if tags["id"] else f"no id, so perhaps {TRUNCATED}"
            raise source.error(f"this [Term] has {cause}", line)
        id = tags["id"][0]
        merged |= dict.fromkeys(tags["alt_id"], id)
        if "true" in map(str.lower, tags["is_obsolete"]):
            vocabulary.retired[id] = next(iter(tags["replaced_by"]), None)
            continue
        name, description = (next(iter(tags[tag]), "") for tag in ("name", "def"))
        synonyms = [synonym for tag in _SYNONYMS for synonym in tags[tag]]
        known = vocabulary.add(Entry(id, name, description, synonyms, tags["is_a"]))
        if name and known.name != name:
            raise source.error(f"the id {id!r} is both {known.name!r} and {name!r}", line)
    for old in vocabulary.retired:  # a term may be spread over several stanzas
        vocabulary.entries.pop(old, None)
    for old, heir in merged.items():
        vocabulary.retired[old] = vocabulary.retired.get(old) or heir
    return vocabulary


def _terms(source: Source) -> Iterator[tuple[int, Stanza]]:
    start = 0
    tags: Stanza | None = None
    for number, line, finished in _logical_lines(source):
        if line.startswith("[") and (kind := re.match(r"\[(\w+)\]", line)):
            if tags is not None:
                yield start, tags
            start, tags = number, defaultdict(list) if kind[1] == "Term" else None
            continue
        tag, colon, rest = line.partition(":")
        value = _value(tag.strip(), rest.strip()) if tags is not None else ""
        if not finished and (not colon or value is None or not rest.strip()):
            raise source.error(TRUNCATED, number)
        if value is None:
            raise source.error(f"the quotation mark after {tag}: is never closed", number)
        if tags is not None and value:
            tags[tag.strip()].append(value)
    if tags is not None:
        yield start, tags


def _logical_lines(source: Source) -> Iterator[tuple[int, str, bool]]:
    """Yield each line, joined to its continuations, and whether it has a line end."""
    begun: list[str] = []
    size = 0
    for number, raw in source.lines():
        line = raw.rstrip()
        if (len(line) - len(line.rstrip("\\"))) % 2 and line[0] != "!":
            begun.append(line[:-1])
            if (size := size + len(line)) > MAX_RECORD:
                raise source.error(RECORD_TOO_LONG, number)
            continue
        line, begun, size = "".join([*begun, line]).lstrip(), [], 0
        if line and not line.startswith("!"):
            yield number, line, raw.endswith("\n")
    if begun:
        raise source.error(TRUNCATED)


def _value(tag: str, text: str) -> str | None:
    """Give a tag's bare value: "" for a tag of no use, None for an unclosed quotation."""
    if tag in _IDS:
        text = _BARE_ID.findall(text)[0]
    elif (tag == "def" or tag in _SYNONYMS) and text.startswith('"'):
        if not (quoted := _QUOTED.match(text)):
            return None
        text = quoted[1]
    elif tag in ("name", "def", *_SYNONYMS):
        text = _TRAILER.split(text, maxsplit=1)[0]
    else:
        return ""
    if "\\" in text:
        text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
    return clean(text)
