"""Tagger's tokenizer, which keeps what tells one label from another: C from C++, AIDS from aids."""

import html
import re
import sys
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Protocol

import numpy as np
import regex

from gensim_labels._ext.tagger_words import CAPITALS, MARKERS, CharacterKind, Scanner
from gensim_labels._utils.ragged import Ragged, Spool, offsets_of
from gensim_labels.corpus import Document
from gensim_labels.tagger._text import _layout, _spellings, _word_forms
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._word_forms import WordForms
from gensim_labels.text import UNSPACED_LETTER, fold

DOCUMENTS_AT_ONCE = 256
DOTLESS_I = ("turkish", "az")  # languages in which I is the capital of ı

_DECODED = "\ufdd0"  # no text may have it, so it can mark the letters that were entities
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
# Where two overlap, the later one holds.
_KINDS = {
    CharacterKind.SPACE: r"\s",
    CharacterKind.HYPHEN: r"[\-‐‑–−⁻－]",
    CharacterKind.PLUS: r"[+⁺＋]",
    # Arrows, bullets and signs such as ™ are punctuation.
    CharacterKind.EMOJI: r"[[\p{Emoji}♭★☆♡]--[\x00-\u21ff\u25a0-\u25ff]]",
    CharacterKind.FLAG_HALF: r"[\U0001f1e6-\U0001f1ff]",
    CharacterKind.SHARP: r"[#♯＃]",
    CharacterKind.DOT: r"[.．]",
    CharacterKind.LETTER: r"\p{L}",
    CharacterKind.UPPER: r"[\p{Lu}\p{Lt}]",
    CharacterKind.LOWER: r"\p{Ll}",
    CharacterKind.DIGIT: r"\p{N}",
    CharacterKind.UNSPACED: UNSPACED_LETTER,
    CharacterKind.MARK: r"[\p{M}\uff9e\uff9f]",
    # Soft hyphens, joiners, variation selectors, skin tones and the Arabic stretching line.
    CharacterKind.INVISIBLE: r"[\u00ad\u200c\u200d\u2060\u0640\p{Variation_Selector}\p{EMod}]",
    CharacterKind.ESCAPED: _DECODED,
}
_ASSIGNED_PLANES = (0, 0x34000), (0xE0000, 0xE0200)


def plain_text(document: Document) -> str:
    """Return the text as a string. A list of tokens is cut again, as the labels' names are."""
    return document.text if isinstance(document.text, str) else " ".join(document.text)


class TextReader(Protocol):
    def scan(self, texts: Sequence[str]) -> Ragged:
        """Return each text's tokens, as rows of `words`."""

    def words(self) -> StringTable:
        """Return the words of all texts so far."""


@dataclass(frozen=True)
class Tokenizer:
    """Cuts texts into words, and finds the words' stems.

    The first `markers` words of every table say how the next word was written, and
    ext/tagger_scanner.pxi lists them. They stay in stored texts, so that a label that comes later
    can still tell "AIDS" from "aids" there. A change to any rule needs a new `version`.
    """

    version: ClassVar[int] = 3
    markers: ClassVar[int] = MARKERS

    language: str | None

    def tokens(self, texts: Sequence[str], *, names: bool = False) -> tuple[Ragged, StringTable]:
        """Return each text's tokens as rows of a table, in which a word may stand twice.

        With `names`, a text without capitals is not taken for one that has lost them.
        """
        reader = self.reader(names=names)
        return reader.scan(texts), reader.words()

    def reader(self, *, names: bool = False) -> TextReader:
        """Return an object that numbers the words of many batches in one table."""
        return _Reader(self._scanner(names=names), str if names else self.without_layout)

    def tokens_and_spans(self, document: Document) -> tuple[Ragged, StringTable, np.ndarray]:
        """Return the `tokens` of a title and a text, and each word's place in the `full_text`."""
        parts = [self.without_layout(document.title), self.without_layout(plain_text(document))]
        scanner = self._scanner(with_spans=True)
        offsets, tokens, spans = scanner.scan(tuple(map(_decoded_text, parts)))
        in_title = np.count_nonzero(tokens[: offsets[1]] >= self.markers)
        spans[:in_title] = _before_decoding(spans[:in_title], parts[0])
        spans[in_title:] = _before_decoding(spans[in_title:], parts[1])
        spans[in_title:] += len(document.full_text) - len(parts[1])
        return Ragged(offsets, tokens), _folded(StringTable(*scanner.table_arrays())), spans

    def document_spans(self, document: Document) -> np.ndarray:
        """Return the start and end of each token that is no marker, of shape (tokens, 2)."""
        return self.tokens_and_spans(document)[-1]

    def spelled_out(self, tokens: np.ndarray, words: StringTable) -> str:
        """Return the nearest thing to a text: its words, with spaces between."""
        follows_marker = np.roll(tokens == CAPITALS, 1) & (self.markers > 0)
        is_word = tokens >= self.markers
        spelled = words.take(tokens[is_word]).tolist()
        pairs = zip(spelled, follows_marker[is_word], strict=True)
        return " ".join(word.upper() if in_capitals else word for word, in_capitals in pairs)

    def function_words(self) -> Sequence[str]:
        return _word_forms.function_words(self.language)

    def word_forms(self, words: StringTable, function_terms: Mapping[str, str]) -> WordForms:
        return _word_forms.word_forms(words, self.language, function_terms, self.americanized)

    def americanized(self, words: list[str]) -> list[str]:
        return _word_forms.americanized(words) if self.language in _word_forms.ENGLISH else words

    def without_layout(self, text: str) -> str:
        return _layout.without_layout(text)

    def spellings(self, name: str) -> Iterator[str]:
        yield from _spellings.spellings(name)
        yield from _spellings.abbreviated(name)
        yield from _spellings.with_letter_apart(name)

    def respellings(self, strings: list[str], is_name: np.ndarray) -> tuple[list[int], list[str]]:
        return _spellings.respellings(strings, is_name)

    def _scanner(self, *, names: bool = False, with_spans: bool = False) -> Scanner:
        return Scanner(
            _character_kinds(), self.markers, self.language in DOTLESS_I, names, with_spans
        )


class _Reader:
    def __init__(self, scanner: Scanner, without_layout: Callable[[str], str]) -> None:
        self._scanner, self._without_layout = scanner, without_layout

    def scan(self, texts: Sequence[str]) -> Ragged:
        decoded = tuple(_decoded_text(self._without_layout(text)) for text in texts)
        offsets, tokens, _ = self._scanner.scan(decoded)
        return Ragged(offsets, tokens)

    def words(self) -> StringTable:
        return _folded(StringTable(*self._scanner.table_arrays()))


class DocumentReader:
    """Tokenizes a stream of documents, and moves the tokens to disk when they are many."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._reader = tokenizer.reader()
        self._waiting: list[str] = []
        self._tokens = Spool("i")
        self._lengths = array("q")  # of each title and text in turn

    def append(self, document: Document) -> None:
        self._waiting += document.title, plain_text(document)
        if len(self._waiting) >= 2 * DOCUMENTS_AT_ONCE:
            self._scan()

    def finish(self) -> tuple[Ragged, np.ndarray, StringTable]:
        """Return each document's tokens, how many of them are its title's, and the words."""
        self._scan()
        lengths = np.array(self._lengths, np.int64)
        texts = Ragged(offsets_of(lengths)[::2], self._tokens.finish())
        return texts, lengths[::2].astype(np.int32), self._reader.words()

    def _scan(self) -> None:
        texts = self._reader.scan(self._waiting)
        self._tokens.extend(texts.values)
        self._lengths.extend(texts.lengths.tolist())
        self._waiting = []


def _decoded_text(text: str) -> str:
    return _ENTITY.sub(_decoded, text) if "&" in text else text


def _before_decoding(spans: np.ndarray, text: str) -> np.ndarray:
    """Decoding shortened the text, so each span moves by what the entities before it saved."""
    if "&" not in text:
        return spans
    entities = [(x.end(), len(x[0]) - len(_decoded(x))) for x in _ENTITY.finditer(text)]
    ends, savings = np.array([(0, 0), *entities]).T
    shifts = np.cumsum(savings)
    entities_before = np.searchsorted(ends - shifts, spans, side="right") - 1
    return spans + shifts[entities_before]


def _decoded(entity: re.Match[str]) -> str:
    text = html.unescape(f"&{entity[1]};")
    if text.endswith(";") and len(text) > 1:  # no entity, though it may begin like one
        return entity[0].replace("&amp;", "&")
    return text + _DECODED if text.isalpha() else text


def _folded(words: StringTable) -> StringTable:
    """Normalise what the kernel's lower case leaves apart, such as ß and ss, or ﬁ and fi."""
    if words.is_all_ascii:
        return words
    rows = np.arange(len(words))
    others = np.flatnonzero(~words.is_ascii() & ~words.is_short_han())
    text = words.take(others).to_text()
    folded = fold(text.replace("ı\u0307", "i"))
    if folded == text:
        return words
    rows[others] = len(words) + np.arange(len(others))
    return (words + StringTable.from_text(folded)).take(rows)


@cache
def _character_kinds() -> np.ndarray:
    """Return the `CharacterKind` of each code point."""
    kinds = np.zeros(sys.maxunicode + 1, np.uint8)
    for start, stop in _ASSIGNED_PLANES:
        codes = np.arange(start, stop, dtype="<u4")
        characters = codes.tobytes().decode("utf-32-le", "surrogatepass")
        for kind, pattern in _KINDS.items():
            for run in regex.finditer(f"{pattern}+", characters, regex.V1):
                kinds[start + run.start() : start + run.end()] = kind
    return kinds
