"""Read a header that is not known as a whole as a noun phrase, whose head says what it holds."""

import re
from functools import lru_cache
from typing import NamedTuple

_MAX_WORDS = 5
# These may follow the head and leave its meaning alone, as in "Title Primary" or "body_html".
_TRAILING = re.compile(
    r"primary|main|display|full|original|raw|clean(ed)?|plain|html|markdown|list|values?|strs?"
    r"|\d+|(?!id|no|ui)[a-z]{2}"
)
# Databases export "questionbody" for "QuestionBody".
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{4})(?<!anti)(title|body|text|abstract|labels|tags)$")
# With one of these, as in "n_tags" or "parent_count", a header is about things but names none.
MEASURES = frozenset({"is", "has", "count", "n", "num", "number", "total", "type"})


class Phrase(NamedTuple):
    modifiers: tuple[str, ...]
    head: str


@lru_cache(maxsize=1024)
def words_of(header: str) -> tuple[str, ...]:
    """Split at punctuation, digits and changes of case. Long text is no header."""
    if len(header) > 60:
        return ()
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", header)
    return tuple(re.findall(r"[^\W\d_]+|\d+", _RUN_TOGETHER.sub(r" \1", spaced.lower())))


@lru_cache(maxsize=1024)
def phrase_of(header: str, also_trailing: str = "") -> Phrase:
    """Return the head "title" for "QuestionTitle", "Title of paper" and "Title (English)"."""
    words = list(words_of(re.sub(r"\s*[(\[].*[)\]]$", "", header[:200])))
    if "of" in words[1:]:
        at = words.index("of", 1)
        words = words[at + 1 :] + words[:at]
    while len(words) > 1 and (_TRAILING.fullmatch(words[-1]) or words[-1] in also_trailing.split()):
        words.pop()
    if not 0 < len(words) <= _MAX_WORDS or not MEASURES.isdisjoint(words[:-1]):
        return Phrase((), "")
    return Phrase(tuple(words[:-1]), words[-1])
