"""OBO flat files. Only the tags that make a label are parsed, so a broken xref does no harm."""

import re
from collections import defaultdict

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._formats import _fields
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import clean

_SYNONYMS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_IDS = ("id", "is_a", "alt_id", "replaced_by", "is_obsolete")
# A line that ends in a backslash goes on in the next.
_TAG = re.compile(
    rf"(?m)^[ \t]*({'|'.join(('name', 'def', *_SYNONYMS, *_IDS))})[ \t]*:((?:[^\\\n]++|\\.|\\\n)*+)"
)
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
# Chemical names hold braces, so a qualifier counts only after a space. "!" starts a comment.
_BARE_TEXT = re.compile(r'(?:\\.|(?!\s\{[\w:.-]+\s*=\s*(?:"|[^{}]*+\}\s*(?:!|$)))[^!\\])*+')
_BARE_ID = re.compile(r"(?:[^\s!{\\]++|\\.)*+")
# Such an is_a holds only for the term in some context, such as one species.
_CONDITIONAL = re.compile(r"[^!{]*+\{[^}]*\bgci_(relation|filler)\s*=")
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}


def read(source: Source) -> Vocabulary:
    vocabulary = Vocabulary()
    for line, stanza in _fields.records(source, r"[ \t]*\[\w+\]"):
        # A last line without its end is whole only if it has a tag and a value.
        if not re.fullmatch(r"\s*(!.*|.*:\s*\S.*(?<!\\))?", stanza.rpartition("\n")[2]):
            raise source.error(TRUNCATED, line + stanza.count("\n"))
        if not stanza.lstrip().startswith("[Term]"):
            continue
        tags = _tags(source, line, stanza)
        if len(tags["id"]) != 1:
            cause = "several ids" if tags["id"] else f"no id, so perhaps {TRUNCATED}"
            raise source.error(f"this [Term] has {cause}", line)
        id = tags["id"][0]
        for old in tags["alt_id"]:
            vocabulary.merge(old, id)
        if "true" in map(str.lower, tags["is_obsolete"]):
            vocabulary.retire(id, tags["replaced_by"])
            continue
        name, description = (next(iter(tags[tag]), "") for tag in ("name", "def"))
        synonyms = [synonym for tag in _SYNONYMS for synonym in tags[tag]]
        known = vocabulary.add(Entry(id, name, description, synonyms, tags["is_a"]))
        if name and known.name != name:
            raise source.error(f"the id {id!r} is both {known.name!r} and {name!r}", line)
    for old in vocabulary.heirs:  # a term may be spread over several stanzas
        vocabulary.entries.pop(old, None)
    return vocabulary


def _tags(source: Source, line: int, stanza: str) -> dict[str, list[str]]:
    tags = defaultdict(list)
    for found in _TAG.finditer(stanza):
        tag, text = found[1], found[2].replace("\\\n", "").strip()
        if tag in _IDS:
            text = "" if _CONDITIONAL.match(text) else _BARE_ID.findall(text)[0]
        elif tag == "name" or not text.startswith('"'):
            text = _BARE_TEXT.findall(text)[0]
        elif quoted := _QUOTED.match(text):
            text = quoted[1]
        else:
            cause = f"the quotation mark after {tag}: is never closed, or {TRUNCATED}"
            raise source.error(cause, line + stanza.count("\n", 0, found.start()))
        if "\\" in text:
            text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
        text = clean(text)
        if text:
            tags[tag].append(text)
    return tags
