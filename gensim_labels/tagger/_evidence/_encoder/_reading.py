"""What a Tagger gives a pretrained encoder to read, and the vectors that it keeps."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import numpy as np

from gensim_labels._base.encoders import Encoder, excerpt
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import blocks
from gensim_labels.corpus import Document
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._text._terms import STEM, TermIndex
from gensim_labels.tagger._text._tokenizer import plain_text
from gensim_labels.taxonomy import Label

# Saved vectors and rankers were made with these limits, so other limits need another source.
DOCUMENT_CHARACTERS = 400
LABEL_CHARACTERS = 200
MIN_TELLING_WORDS = 2  # a title of one word is often a mere name
MAX_SYNONYMS = 3
MAX_START_WORDS = 20_000
_CLAUSE_END = re.compile(r"[,;:.)/]\s|[(，；。、]")


@dataclass(frozen=True)
class LabelVectors:
    """Unit vectors of labels' preferred `names`, and of their `profiles`, which take in synonyms
    and the description. `keys` (labels,) uint64 are hashes of the texts that they were made of."""

    keys: np.ndarray
    names: Quantized
    profiles: Quantized


@dataclass(frozen=True)
class WordVectors:
    """Unit vectors of words. `keys` (words,) uint64 are their hashes."""

    keys: np.ndarray
    vectors: Quantized

    def look_up(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the vectors of those words that have one."""
        found = {word: self._rows.get(_hash([word]), -1) for word in words}
        rows = {word: row for word, row in found.items() if row >= 0}
        vectors = self.vectors.take(np.array(list(rows.values()), np.int64)).vectors()
        return dict(zip(rows, vectors, strict=True))

    def among(self, words: Iterable[str]) -> "WordVectors":
        """Keep only these words, and not in the order in which the documents had them."""
        wanted = np.array([_hash([word]) for word in words], np.uint64)
        keys, rows, _ = np.intersect1d(self.keys, wanted, return_indices=True)
        return WordVectors(keys, self.vectors.take(rows))

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {key: row for row, key in enumerate(self.keys.tolist())}


@dataclass(frozen=True)
class DocumentVectors:
    """Unit vectors of the `document_texts` of the training documents at `positions`, which rise."""

    positions: np.ndarray
    titles: Quantized
    openings: Quantized

    def among(self, positions: np.ndarray) -> "DocumentVectors":
        rows = np.flatnonzero(np.isin(self.positions, positions))
        return DocumentVectors(
            self.positions[rows], self.titles.take(rows), self.openings.take(rows)
        )

    def joined(self, later: "DocumentVectors") -> "DocumentVectors":
        return DocumentVectors(
            np.concatenate([self.positions, later.positions]),
            Quantized.stacked([self.titles, later.titles]),
            Quantized.stacked([self.openings, later.openings]),
        )


@dataclass(frozen=True)
class EncoderRun:
    """The encoder during one call of `train` or one change of taxonomy. It reads no text twice.

    The `known` vectors are those that the model had before. Its documents were read as
    `titles_sufficed` says.
    """

    encoder: Encoder
    size: int
    workers: int
    progress: bool | None
    known: LabelVectors | None = None
    known_words: Sequence[WordVectors] = ()
    known_documents: DocumentVectors | None = None
    titles_sufficed: bool = False
    _seen: dict[str, np.ndarray] = field(default_factory=dict)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        self.prefetch(texts)
        vectors = np.array([self._seen[text] for text in texts], np.float32)
        return vectors.reshape(len(texts), self.size)

    def prefetch(self, texts: Sequence[str]) -> None:
        """Encode many texts in one go, which makes for even batches and one progress bar."""
        unseen = list(dict.fromkeys(text for text in texts if text not in self._seen))
        for known in self.known_words:
            self._seen.update(known.look_up(unseen))
        new = [text for text in unseen if text not in self._seen]
        if new:
            vectors = self.encoder.encode(new, workers=self.workers, progress=self.progress)
            self._seen.update(zip(new, vectors.astype(np.float16), strict=True))

    def word_vectors(self, words: list[str]) -> WordVectors:
        keys = np.array([_hash([word]) for word in words], np.uint64)
        return WordVectors(keys, Quantized.of(self.encode(words)))

    def word_start(self, terms: TermIndex, size: int) -> WordStart | None:
        """Return vectors of `size` dimensions for the joint space to start from."""
        words = start_words(terms)
        if not words:
            return None
        return WordStart.of(words, self.word_vectors(words).vectors.vectors(), size)

    def document_vectors(
        self, positions: np.ndarray, raw_text: Callable[[int], Document], *, titles_suffice: bool
    ) -> DocumentVectors:
        """A known document may come spelled out from its tokens, and gets its raw text's vector."""
        if self.known_documents:
            known = self.known_documents.among(positions)
            titles, openings = _texts_at(known.positions, raw_text, self.titles_sufficed)
            self._recall(titles, known.titles)
            self._recall(openings, known.openings)
        titles, openings = _texts_at(positions, raw_text, titles_suffice)
        self.prefetch(titles + openings)
        return DocumentVectors(
            positions, Quantized.of(self.encode(titles)), Quantized.of(self.encode(openings))
        )

    def _recall(self, texts: list[str], vectors: Quantized) -> None:
        self._seen.update(zip(texts, vectors.vectors().astype(np.float16), strict=True))

    def _for_labels(self) -> "EncoderRun":
        """Under another prompt the same text has another vector, so the cache cannot be shared."""
        if self.encoder.for_labels is self.encoder:
            return self
        return replace(self, encoder=self.encoder.for_labels, known_words=(), _seen={})

    def label_vectors(self, labels: Sequence[Label]) -> LabelVectors:
        """Return the labels' vectors. Only those whose text is not `known` are encoded."""
        texts = [_label_texts(label) for label in labels]
        keys = np.array([_hash(own) for own in texts], np.uint64)
        known_keys = [] if self.known is None else self.known.keys.tolist()
        row_of = {key: row for row, key in enumerate(known_keys)}
        rows = np.array([row_of.get(key, -1) for key in keys.tolist()], np.int64)
        new = np.flatnonzero(rows < 0)
        rows[new] = len(known_keys) + np.arange(len(new))
        new_texts = [texts[label] for label in new.tolist()]
        run = self._for_labels()
        run.prefetch([text for own in new_texts for text in own])

        names = [] if self.known is None else [self.known.names]
        profiles = [] if self.known is None else [self.known.profiles]
        for block in blocks(len(new), 1024):
            vectors = [run.encode(own) for own in new_texts[block]]
            names.append(Quantized.of(np.array([own[1] for own in vectors])))
            profiles.append(Quantized.of(np.array([_profile(own) for own in vectors])))
        return LabelVectors(
            keys, Quantized.stacked(names).take(rows), Quantized.stacked(profiles).take(rows)
        )


def start_words(terms: TermIndex) -> list[str]:
    """Return the shortest word of each of the commonest terms."""
    words = terms.words.tolist()
    by_length = np.argsort([len(word) for word in words], kind="stable")
    found, firsts = np.unique(terms.word_terms[by_length, STEM], return_index=True)
    found, shortest = found[found >= 0], by_length[firsts[found >= 0]]
    commonest = np.argsort(terms.idf[found], kind="stable")[:MAX_START_WORDS]
    return [words[word] for word in shortest[commonest].tolist()]


def document_texts(document: Document, titles_suffice: bool) -> tuple[str, str]:
    """Return a document's title, or else its opening, and its opening with the title.

    An encoder's time grows with the text, and the subject is mostly plain from the start. If
    `titles_suffice`, a telling title also stands for the opening, which has four times its tokens.
    """
    title = excerpt(document.title, DOCUMENT_CHARACTERS)
    if titles_suffice and len(title.split()) >= MIN_TELLING_WORDS:
        return title, title
    body = excerpt(plain_text(document), DOCUMENT_CHARACTERS)
    opening = excerpt(f"{title}. {body}", DOCUMENT_CHARACTERS) if title and body else title or body
    return title or opening, opening


def _texts_at(
    positions: np.ndarray, raw_text: Callable[[int], Document], titles_suffice: bool
) -> tuple[list[str], list[str]]:
    """Return the titles and the openings of the training documents at `positions`."""
    texts = [document_texts(raw_text(position), titles_suffice) for position in positions.tolist()]
    return [title for title, _ in texts], [opening for _, opening in texts]


def clauses(document: Document) -> list[str]:
    """Return the clauses of a short text without a title, if it has several.

    Such a text often lists several things, which one vector would blur.
    """
    text = document.full_text
    if document.title or len(text) > DOCUMENT_CHARACTERS:
        return []
    parts = _CLAUSE_END.split(excerpt(text, DOCUMENT_CHARACTERS))
    parts = [part.strip() for part in parts if re.search(r"\w", part)]
    return parts if len(parts) > 1 else []


def _label_texts(label: Label) -> list[str]:
    """Return the name with the description, the name, and the first synonyms that add a word."""
    name = excerpt(label.name, LABEL_CHARACTERS)
    described = f"{label.name}: {label.description}" if label.description else name
    synonyms: list[str] = []
    said = _word_starts(name)
    for synonym in label.synonyms:
        if len(synonyms) == MAX_SYNONYMS:
            break
        words = _word_starts(synonym)
        if not words <= said:
            synonyms.append(excerpt(synonym, LABEL_CHARACTERS))
            said |= words
    return [excerpt(described, LABEL_CHARACTERS), name, *synonyms]


def _word_starts(text: str) -> set[str]:
    """Five letters are enough to tell a new word from a plural or another word order."""
    return {word[:5] for word in re.findall(r"\w+", text.casefold())}


def _profile(vectors: np.ndarray) -> np.ndarray:
    """Weigh the description as much as all the names. `vectors` are those of `_label_texts`."""
    return unit_rows(vectors[0] + unit_rows(vectors[1:].sum(axis=0)))


def _hash(texts: list[str]) -> int:
    return int.from_bytes(blake2b("\n".join(texts).encode(), digest_size=8).digest())
