"""From words to terms: stems, the parts of compounds, and their TF-IDF weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
import Stemmer

from gensim_labels._ext import tagger_text
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.threads import thread_map
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn
from gensim_labels.tagger._matrices import Sparse, floats
from gensim_labels.text import tokenize

TITLE_WEIGHT = 2.0
# A word counts for its stem, for the longest terms that end and begin it, and for theirs. So
# "Quantenfeldtheorie" also counts for "Feldtheorie", "Quanten" and "Theorie".
ENTRY_WEIGHTS = np.array([1.0, 0.8, 0.8, 0.4, 0.4], np.float32)
SHORTEST_PART = 4
LONGEST_COMPOUND = 60
PART_DOCUMENTS = 5  # rarer strings are mostly accidents, unless a label's text has them
MAX_TERMS = 300_000  # from documents; each costs a vector
MAX_WORDS = 1_000_000  # from one corpus; the rarest others become RARE_WORD, which has no term
RARE_WORD = ""
SMALL_CORPUS = 1000  # below this, even a word of a single document is worth a vector
BLOCK = 1024


def stemmer_language(language: str | None) -> str | None:
    """Give the name of the Snowball stemmer, or None where there is none."""
    if language is None:
        return None
    if not isinstance(language, str):
        raise InputError(f"language must be a name such as 'german', or None, not {language!r}")
    name = language.strip().lower().replace("_", "-").partition("-")[0]
    try:
        Stemmer.Stemmer(name)
    except (KeyError, UnicodeError):
        warn(
            f"There is no stemmer for {language!r}, so words stay as they are; language=None says "
            f"so without this warning. Stemmers: {', '.join(Stemmer.algorithms())}."
        )
        return None
    return name


def document_tokens(document: Document) -> tuple[list[str], list[str]]:
    """Tokenize the title and the text. Given tokens are cut again, to match the labels' names."""
    text = document.text if isinstance(document.text, str) else " ".join(document.text)
    return tokenize(document.title), tokenize(text)


@dataclass
class Texts:
    """A batch of tokenized texts. `words` has -1 for an unknown word, whose stem or parts may
    still be known: `entries` has a row for every token, as `Vocabulary.entries` has per word."""

    words: Ragged
    entries: np.ndarray
    title_lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.words)

    def weighed(self, idf: np.ndarray) -> Sparse:
        arrays = tagger_text.weigh(
            self.words.offsets, self.entries, self.title_lengths, ENTRY_WEIGHTS, TITLE_WEIGHT, idf
        )
        return Sparse(*arrays, len(idf))

    def readable(self) -> np.ndarray:
        """Mark the texts with a known word. One known part may be chance; two make a compound."""
        known = self.entries >= 0
        places = np.flatnonzero(known[:, 0] | (known[:, 1] & known[:, 2]))
        return np.diff(np.searchsorted(places, self.words.offsets)) > 0


@dataclass
class Vocabulary:
    """Words, and the terms that they count for. It only grows, so numbers and weights stay valid.

    `entries` has a row per word: its stem's term and four parts, or -1. `idf` and `is_part` have
    a value per term.
    """

    language: str | None
    words: list[str]
    entries: np.ndarray
    terms: list[str]
    idf: np.ndarray
    is_part: np.ndarray

    @classmethod
    def empty(cls, language: str | None) -> "Vocabulary":
        entries = np.empty((0, len(ENTRY_WEIGHTS)), np.int32)
        return cls(language, [], entries, [], floats(0), np.empty(0, bool))

    @cached_property
    def word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def term_numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    @cached_property
    def _parts(self) -> dict[str, int]:
        return {self.terms[term]: term for term in np.flatnonzero(self.is_part).tolist()}

    def read(self, documents: Sequence[Document]) -> Texts:
        tokens, ends, title_lengths = [], [0], []
        for title, text in map(document_tokens, documents):
            tokens += title + text
            ends.append(len(tokens))
            title_lengths.append(len(title))
        numbers = np.fromiter(map(self.word_numbers.get, tokens, repeat(-1)), np.int32, len(tokens))
        entries = np.empty((len(tokens), len(ENTRY_WEIGHTS)), np.int32)
        if self.words:
            self.entries.take(numbers, axis=0, out=entries, mode="clip")
        unknown = np.flatnonzero(numbers < 0)
        entries[unknown] = self._entries(self._stems([tokens[at] for at in unknown.tolist()]))
        return Texts(Ragged(np.array(ends), numbers), entries, np.array(title_lengths, np.int32))

    def texts(self, words: Ragged, title_lengths: np.ndarray | None = None) -> Texts:
        """Make a batch of texts that are already numbered."""
        titles = np.zeros(len(words), np.int32) if title_lengths is None else title_lengths
        return Texts(words, self.entries.take(words.values, axis=0), titles)

    def with_words(self, words: list[str]) -> tuple["Vocabulary", np.ndarray]:
        """Add words, without terms so far, and give the number of each."""
        numbers = dict(self.word_numbers)
        found = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
        extra = (0, len(numbers) - len(self.words)), (0, 0)
        entries = np.pad(self.entries, extra, constant_values=-1)
        return replace(self, words=list(numbers), entries=entries), found

    def without_terms(self) -> "Vocabulary":
        """Keep only the words and their numbers."""
        return self.empty(self.language).with_words(self.words)[0]

    def with_terms(self, documents: Ragged, labels: Ragged, workers: int) -> "Vocabulary":
        """Make terms of the stems that these texts use enough. Every word of a label gets one."""
        waiting = np.flatnonzero(self.entries[:, 0] < 0)
        numbers = dict(self.term_numbers)
        stems = self._stems([self.words[word] for word in waiting.tolist()])
        stem_of = self.entries[:, 0].copy()
        stem_of[waiting] = [numbers.setdefault(stem, len(numbers)) for stem in stems]
        in_documents, in_labels = (
            _frequencies(texts, stem_of[:, None], len(numbers), workers)
            for texts in (documents, labels)
        )
        known = len(self.terms)
        if RARE_WORD in numbers:
            in_documents[numbers[RARE_WORD]] = 0
        chosen = _worth_a_term(in_documents, in_labels, known, len(documents))
        names = list(numbers)
        terms = self.terms + [names[stem] for stem in chosen.tolist()]
        is_part = (in_documents[chosen] >= PART_DOCUMENTS) | (in_labels[chosen] > 0)
        grown = replace(self, terms=terms, is_part=np.concatenate([self.is_part, is_part]))
        grown.entries = self.entries.copy()
        distinct, places = np.unique(stem_of[waiting], return_inverse=True)
        grown.entries[waiting] = grown._entries([names[stem] for stem in distinct.tolist()])[places]
        grown.idf = np.concatenate([self.idf, grown._idf(documents, labels, workers)[known:]])
        return grown

    def _idf(self, documents: Ragged, labels: Ragged, workers: int) -> np.ndarray:
        """Weigh terms by both kinds of text, so that it works without documents too."""
        in_documents, in_labels = (
            _frequencies(texts, self.entries, len(self.terms), workers)
            for texts in (documents, labels)
        )
        label_weight = min(1.0, max(SMALL_CORPUS, len(documents) / 4) / max(len(labels), 1))
        total = len(documents) + label_weight * len(labels)
        idf = np.log((total + 1) / (in_documents + label_weight * in_labels + 1)) + 0.1
        if len(documents) >= SMALL_CORPUS:
            idf[in_documents > 0.8 * len(documents)] = 0
        return idf.astype(np.float32)

    def _stems(self, words: list[str]) -> list[str]:
        if self.language is None:
            return words
        # A stemmer has state, so threads cannot share one. Making one is cheap.
        stems = Stemmer.Stemmer(self.language, 0).stemWords(words)
        return [stem or word for stem, word in zip(stems, words, strict=True)]

    def _entries(self, stems: list[str]) -> np.ndarray:
        term, part = self.term_numbers.get, self._parts.get
        flat: list[int] = []
        for stem in stems:
            end, start = self._end(stem), self._start(stem)
            flat += term(stem, -1), part(end, -1), part(start, -1)
            flat += part(self._end(end), -1), part(self._start(start), -1)
        return np.array(flat, np.int32).reshape(-1, len(ENTRY_WEIGHTS))

    def _end(self, stem: str) -> str:
        parts = self._parts
        if len(stem) <= LONGEST_COMPOUND:
            for cut in range(3, len(stem) - SHORTEST_PART + 1):
                if stem[cut:] in parts:
                    return stem[cut:]
        return ""

    def _start(self, stem: str) -> str:
        parts = self._parts
        if len(stem) <= LONGEST_COMPOUND and not stem.isdigit():
            for cut in range(len(stem) - 2, SHORTEST_PART - 1, -1):
                if stem[:cut] in parts:
                    return stem[:cut]
        return ""


def in_blocks(rows: int) -> Iterator[np.ndarray]:
    return (np.arange(block.start, block.stop) for block in blocks(rows, BLOCK))


def _frequencies(texts: Ragged, entries: np.ndarray, terms: int, workers: int) -> np.ndarray:
    """Count the texts in which each term occurs."""
    ones = np.ones(terms, np.float32)

    def count(rows: np.ndarray) -> np.ndarray:
        words = texts.take(rows)
        batch = Texts(words, entries.take(words.values, axis=0), np.zeros(len(rows), np.int32))
        return np.bincount(batch.weighed(ones).columns, minlength=terms)

    return sum(thread_map(count, in_blocks(len(texts)), workers), np.zeros(terms, np.int64))


def _worth_a_term(
    in_documents: np.ndarray, in_labels: np.ndarray, known: int, documents: int
) -> np.ndarray:
    """Choose among the stems from `known` on."""
    uses = in_documents[known:]
    least = 1 if documents < SMALL_CORPUS else 2
    if len(uses) > MAX_TERMS:
        least = max(least, int(np.partition(uses, -MAX_TERMS)[-MAX_TERMS]) + 1)
    return known + np.flatnonzero((uses >= least) | (in_labels[known:] > 0))
