"""Split a corpus for training and testing, with no text on both sides.

Each side streams, can be iterated again, and keeps the corpus's order. Texts count as the same
when they have the same tokens, whatever their case, spacing and punctuation.
"""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import blake2b
from statistics import median
from typing import Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.corpus import Document, as_documents, suited_to
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.text import tokenize

__all__ = ["Split", "label_split", "random_split", "year_split"]

# Holding out a label such as MeSH's "Humans" would leave little to train on.
_COMMON_SHARE = 0.1


@dataclass(frozen=True)
class Split:
    """The two sides of a split. It unpacks as ``train, test``.

    Attributes
    ----------
    train, test : iterable of Document
    held_out : frozenset of str
        The labels that `label_split` keeps out of `train`.

    Examples
    --------
    >>> from gensim_labels import Document
    >>> from gensim_labels.splits import label_split
    >>> documents = [Document("a fine blade", ["Saws"]), Document("a raft", ["Boats"])]
    >>> split = label_split(documents, ["Boats"])
    >>> split.held_out
    frozenset({'Boats'})
    >>> [document.text for document in split.test]
    ['a raft']
    """

    train: Iterable[Document]
    test: Iterable[Document]
    held_out: frozenset[str] = frozenset()

    def __iter__(self) -> Iterator[Iterable[Document]]:
        return iter((self.train, self.test))

    def __repr__(self) -> str:
        return f"Split<train, test, {len(self.held_out):,} labels held out>"


def random_split(corpus: Iterable[Any], *, test_size: float = 0.1, seed: int = 1) -> Split:
    """Send about `test_size` of the texts to the test side.

    A document's side depends only on its text and the seed, so it stays there when the corpus
    grows or is reordered. The corpus is not read until a side is.

    Parameters
    ----------
    corpus : iterable of Document
        It must be possible to iterate it again.
    test_size : float
        The chance of each text, between 0 and 1.
    seed : int
        Another seed gives another split.

    Returns
    -------
    Split
        It unpacks as ``train, test``.

    Examples
    --------
    >>> from gensim_labels import Document
    >>> from gensim_labels.splits import random_split
    >>> documents = [Document(f"note {n}") for n in range(100)]
    >>> train, test = random_split(documents, test_size=0.2)
    >>> len(list(train)) + len(list(test))
    100
    """
    return _split(corpus, _ByChance(_share("test_size", test_size), _seed(seed)))


def year_split(corpus: Iterable[Any], first_test_year: int) -> Split:
    """Train on the years before `first_test_year`, and test on the rest.

    Documents without a year, and later copies of a training text, are left out with a warning.
    This reads the corpus once, and keeps 8 bytes for each document.

    Parameters
    ----------
    corpus : iterable of Document
        It must be possible to iterate it again.
    first_test_year : int
        The earliest year on the test side.

    Returns
    -------
    Split
        It unpacks as ``train, test``.

    Examples
    --------
    >>> from gensim_labels import Document
    >>> from gensim_labels.splits import year_split
    >>> documents = [Document("old", year=2019), Document("new", year=2024)]
    >>> train, test = year_split(documents, 2020)
    >>> [document.text for document in test]
    ['new']
    """
    year = checks.integer("first_test_year", first_test_year, 0, 9999)
    early, late, dated, undated = array("Q"), array("Q"), 0, 0
    for document in _documents(corpus):
        if document.year is None:
            undated += 1
            continue
        dated += 1
        text = _text_key(document)
        if text is not None:
            (early if document.year < year else late).append(text)
    if not dated:
        advice = {"year": "HEADER"}
        message = f"No document has a year; name its column with columns={advice}"
        raise InputError(message, option="columns", values=[advice])
    if undated:
        warn(f"Left out {undated:,} documents that have no year")
    late_texts = np.asarray(late, dtype=np.uint64)
    copies = late_texts[np.isin(late_texts, np.asarray(early, dtype=np.uint64))]
    if len(copies):
        warn(f"Left out {len(copies):,} test documents whose text is also in the training years")
    return _split(corpus, _ByYear(year, np.unique(copies)))


def label_split(
    corpus: Iterable[Any],
    labels: float | Iterable[str] = 0.1,
    *,
    test_size: float | None = None,
    seed: int = 1,
) -> Split:
    """Keep some labels out of training, to test on labels that have no examples.

    Parameters
    ----------
    corpus : iterable of Document
        It must be possible to iterate it again.
    labels : float or list of str
        The labels to hold out, as the corpus spells them, or the share of its labels to draw.
        The draw passes over common ones: those on over a tenth of the documents and above the
        median.
    test_size : float, optional
        By default every document with a held-out label is a test document, and so are its
        copies. With `test_size`, documents are split as by `random_split`, and the held-out
        labels are erased from the training side. That suits corpora with many labels a document.
    seed : int
        Another seed gives another split.

    Returns
    -------
    Split
        Its `held_out` has the labels.

    Examples
    --------
    >>> from gensim_labels import Document
    >>> from gensim_labels.splits import label_split
    >>> documents = [Document("a fine blade", ["Saws"]), Document("a raft", ["Boats"])]
    >>> train, test = label_split(documents, ["Boats"])
    >>> [document.labels for document in train]
    [('Saws',)]
    """
    held_out = _held_out(corpus, labels, _seed(seed))
    if test_size is not None:
        return _split(corpus, _ByChance(_share("test_size", test_size), seed), held_out)
    tested = (x for x in _documents(corpus) if not held_out.isdisjoint(x.labels))
    texts = np.fromiter((key for key in map(_text_key, tested) if key is not None), np.uint64)
    return _split(corpus, _ByLabel(held_out, np.unique(texts)), held_out)


# Given a document and its position: True for test, False for train, None for neither.
_Rule = Callable[[Document, int], bool | None]


@dataclass(frozen=True, repr=False, eq=False)
class _Side:
    corpus: Iterable[Any]
    rule: _Rule
    is_test: bool
    erased: frozenset[str]
    holds_out: bool = False

    def __iter__(self) -> Iterator[Document]:
        for position, document in enumerate(_documents(self.corpus)):
            if self.rule(document, position) is not self.is_test:
                continue
            if self.erased.isdisjoint(document.labels):
                yield document
            else:
                kept = tuple(label for label in document.labels if label not in self.erased)
                yield replace(document, labels=kept)

    def for_taxonomy(self, taxonomy: Any) -> "_Side":
        """Let a model's vocabulary choose among MARC's headings, as `Corpus.for_taxonomy` does."""
        # Held-out labels are spelled as they were read, and would leak under another spelling.
        if self.holds_out:
            return self
        return replace(self, corpus=suited_to(self.corpus, taxonomy))

    def __repr__(self) -> str:
        return f"<{'test' if self.is_test else 'train'} side of a split>"


@dataclass
class _ByChance:
    share: float
    seed: int

    def __call__(self, document: Document, position: int) -> bool:
        text = _text_key(document)
        name = f"text {text}" if text is not None else f"id {document.id or position}"
        return _hash(f"{self.seed} {name}") < self.share * 2**64


@dataclass
class _ByYear:
    first_test_year: int
    copies: np.ndarray

    def __call__(self, document: Document, position: int) -> bool | None:
        if document.year is None:
            return None
        if document.year < self.first_test_year:
            return False
        return None if _has_text_among(document, self.copies) else True


@dataclass
class _ByLabel:
    held_out: frozenset[str]
    texts: np.ndarray

    def __call__(self, document: Document, position: int) -> bool:
        has_label = not self.held_out.isdisjoint(document.labels)
        return has_label or _has_text_among(document, self.texts)


def _split(corpus: Iterable[Any], rule: _Rule, held_out: frozenset[str] = frozenset()) -> Split:
    _documents(corpus)  # refuse a wrong argument now, not at the first pass
    train = _Side(corpus, rule, False, held_out, bool(held_out))
    test = _Side(corpus, rule, True, frozenset(), bool(held_out))
    return Split(train, test, held_out)


def _documents(corpus: Iterable[Any]) -> Iterator[Document]:
    if isinstance(corpus, Iterator):
        raise InputError("A split reads the corpus more than once; pass a list, not a generator")
    return as_documents(corpus, "refuse")


def _held_out(corpus: Iterable[Any], labels: Any, seed: int) -> frozenset[str]:
    uses: Counter[str] = Counter()
    documents = 0
    for document in _documents(corpus):
        uses.update(document.labels)
        documents += 1
    if not uses:
        raise InputError("No document has a label")
    if isinstance(labels, Iterable):
        given = checks.identifiers("A label", labels)
        if not any(label in uses for label in given):
            raise InputError(
                f"No document has any of the labels [{examples(given)}]. The corpus spells its "
                f"labels as in {examples(uses, 3)}."
            )
        return frozenset(given)
    count = max(1, round(_share("labels", labels) * len(uses)))
    most = max(_COMMON_SHARE * documents, median(uses.values()))
    drawn = sorted(uses, key=lambda label: (uses[label] > most, _hash(f"{seed} {label}")))
    return frozenset(drawn[:count])


def _share(name: str, value: Any) -> float:
    if checks.number(name, value, 0, 1) in (0, 1):
        raise InputError(f"{name} must be a share between 0 and 1, not {value!r}")
    return float(value)


def _seed(seed: Any) -> int:
    return checks.integer("seed", seed, 0, 2**63 - 1)


def _has_text_among(document: Document, sorted_keys: np.ndarray) -> bool:
    key = _text_key(document) if len(sorted_keys) else None
    if key is None:
        return False
    at = sorted_keys.searchsorted(np.uint64(key))
    return bool(at < len(sorted_keys) and int(sorted_keys[at]) == key)


def _text_key(document: Document) -> int | None:
    """Return None for a document without text, which is nobody's copy."""
    text = " ".join(tokenize(document.full_text)) or document.full_text.strip()
    return _hash(text) if text else None


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())
