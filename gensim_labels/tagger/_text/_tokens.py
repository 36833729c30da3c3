"""A batch of texts as tokens, with the terms that each counts for."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._ext.tagger_words import ACRONYM, END, START, VARIANT
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.fingerprints import NearCopyIndex, fingerprints
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels.tagger._text._strings import StringTable


@dataclass(frozen=True)
class TokenBatch:
    """Tokenized texts. ext/tagger_tokens.pxi names the columns of `terms`, and the `flags`.

    Attributes
    ----------
    words : Ragged
        Has -1 for an unknown word, whose stem or parts may still be known.
    stems : (tokens,) int32
        The term by which phrases are matched, whatever the token's case.
    terms : (tokens, COLUMNS) int32
        The terms that each token counts for, or -1.
    written : Ragged
        The tokens with the tokenizer's `markers`, as rows of `spellings`.
    spelled : (tokens,) int32
        Each token's row in `spellings`.
    """

    words: Ragged
    stems: np.ndarray
    terms: np.ndarray
    flags: np.ndarray
    title_lengths: np.ndarray
    written: Ragged
    spelled: np.ndarray
    spellings: StringTable
    markers: int
    first_content_word: int

    def __len__(self) -> int:
        return len(self.words)

    def fingerprints(self) -> np.ndarray:
        return fingerprints(self.written, self.spellings.hashes(), self.markers)

    def near_copy_index(self) -> NearCopyIndex:
        return NearCopyIndex.of(self.written, self.spellings.hashes(), self.markers)

    @cached_property
    def known(self) -> np.ndarray:
        """Mark the tokens that have a term. One known part may be chance; two make a compound."""
        is_compound = (self.terms[:, END] >= 0) & (self.terms[:, START] >= 0)
        is_variant = (self.terms[:, VARIANT] >= 0) | (self.terms[:, ACRONYM] >= 0)
        return (self.stems >= 0) | is_compound | is_variant

    def count(self, marked: np.ndarray) -> np.ndarray:
        """Return the number of `marked` (tokens,) in each text."""
        return self.words.count_marked(marked)

    def readable(self) -> np.ndarray:
        return self.count(self.known) > 0

    def positions(self, first: np.ndarray | None = None) -> Ragged:
        """Return each text's rows in `terms`, or only so many `first` (texts,) of them."""
        if first is None:
            return Ragged(self.words.offsets, np.arange(len(self.terms), dtype=np.int32))
        offsets = offsets_of(first)
        shifts = np.repeat(self.words.offsets[:-1] - offsets[:-1], first)
        return Ragged(offsets, np.arange(offsets[-1]) + shifts)
