"""Complete what someone has typed to labels. static/embedded.js does the same without a server."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from gensim_labels._utils.ragged import blocks, offsets_of
from gensim_labels._utils.unicode import normalized
from gensim_labels.taxonomy import LabelIndex

_ACCENTS = regex.compile(r"[\u0300-\u036f]+")
_BETWEEN_WORDS = regex.compile(r"[^\p{L}\p{N}\p{M}\n]+")
_BLOCK = 2000  # terms that are folded in one call, during which other threads may have to wait


class Completion(NamedTuple):
    row: int
    term: str  # the name, synonym or notation that matched


class LabelSearch:
    """Holds all terms as the lines of one text, which `str.find` scans in milliseconds."""

    def __init__(self, index: LabelIndex, counts: np.ndarray) -> None:
        self._index = index
        terms, rows = _terms(index)
        lengths = np.fromiter(map(len, terms), np.int64, len(terms))
        is_other_term = np.arange(len(terms)) >= len(index)
        order = np.lexsort((lengths, is_other_term, -counts[rows]))
        self._terms = [terms[at] for at in order.tolist()]
        self._rows = rows[order]
        parts = (self._terms[block] for block in blocks(len(terms), _BLOCK))
        lines = [f"\n {key} " for part in parts for key in _folded(part)]
        self._starts = offsets_of([len(line) for line in lines])
        self._text = "".join([*lines, "\n"])

    def complete(self, typed: str, limit: int) -> list[Completion]:
        """Return the best matches first, and among equally good ones the most used."""
        found: dict[int, str] = {}
        if typed.strip() in self._index.row:
            found[self._index.row[typed.strip()]] = typed.strip()
        for line in self._matching_lines(_folded([typed])[0]):
            if len(found) >= limit:
                break
            found.setdefault(int(self._rows[line]), self._terms[line])
        return [Completion(row, term) for row, term in found.items()]

    def _matching_lines(self, key: str) -> Iterator[int]:
        """Yield the whole term, its start, the starts of its words, and then any part of it."""
        words = sorted(set(key.split()), key=len, reverse=True)
        if words:
            yield from self._lines_with([f"\n {key} \n"])
            yield from self._lines_with([f"\n {key}"])
            yield from self._lines_with([f" {word}" for word in words])
            yield from self._lines_with(words)

    def _lines_with(self, parts: list[str]) -> Iterator[int]:
        first, *others = parts
        text = self._text
        at = text.find(first)
        while at >= 0:
            start, end = text.rfind("\n", 0, at + 1), text.find("\n", at + 1)
            if all(other in text[start:end] for other in others):
                yield int(self._starts.searchsorted(start))
            at = text.find(first, end)


def _terms(index: LabelIndex) -> tuple[list[str], np.ndarray]:
    """Return every term, with the labels' own names first, and each term's label."""
    terms = list(index.labels.column("name"))
    rows = list(range(len(terms)))
    for field in "names", "synonyms", "notations":
        for row, values in enumerate(index.labels.column(field)):
            if values:
                terms += values.values() if field == "names" else values
                rows += [row] * len(values)
    return terms, np.array(rows, np.int64)


def _folded(terms: list[str]) -> list[str]:
    """Leave out case, accents and punctuation."""
    text = "\n".join(term.replace("\n", " ") for term in terms)
    text = _ACCENTS.sub("", normalized("NFKD", text).casefold())
    return [key.strip() for key in _BETWEEN_WORDS.sub(" ", text).split("\n")]
