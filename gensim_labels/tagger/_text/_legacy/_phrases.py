"""The matcher of formats 1 and 2, which finds names by their stems and in their own order."""

from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._ext import tagger_text
from gensim_labels._ext.tagger_words import AS_ACRONYM, STEM
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, entries_of, offsets_of
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._text._label_words import LabelWords
from gensim_labels.tagger._text._matcher._matches import Matches
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokens import TokenBatch


@dataclass(frozen=True)
class LegacyPhrases:
    """Every distinct spelling of every label, sorted by its first two terms for the matcher.

    `words` lies beside `terms.values`, with -2 in a respelling, which is never an exact match.
    The phrases that start with term `t` begin at `by_first[t]`. The other arrays have a value
    per phrase.
    """

    terms: Ragged
    words: np.ndarray
    labels: np.ndarray
    preferred: np.ndarray
    capitals: np.ndarray
    is_acronym: np.ndarray
    rarity: np.ndarray
    by_first: np.ndarray
    seconds: np.ndarray

    @classmethod
    def build(
        cls, text: LabelWords, tokens: TokenBatch, rows: np.ndarray, terms: TermIndex
    ) -> "LegacyPhrases":
        """Make phrases of some of the strings, which have these `tokens`."""
        stems = np.append(tokens.stems, np.int32(-1))
        starts, lengths = tokens.words.offsets[rows], tokens.words.lengths[rows]
        is_acronym = (lengths == 1) & (tokens.flags[starts] & AS_ACRONYM > 0)
        firsts = stems[starts]
        seconds = np.where(lengths > 1, stems[starts + 1], np.int32(-1))
        order = np.lexsort((seconds, firsts))
        rows = rows[order]
        places = tokens.positions().take(rows)
        phrases = Ragged(places.offsets, stems[places.values])
        respelled = text.respelled[rows][places.row_indices()]
        weights = terms.idf[tokens.terms[places.values, STEM]]
        rarity = np.bincount(phrases.row_indices(), weights, len(phrases))
        return cls(
            terms=phrases,
            words=np.where(respelled, np.int32(-2), tokens.words.values[places.values]),
            labels=text.labels[rows].astype(np.int32),
            preferred=text.preferred[rows],
            capitals=text.capitals[rows],
            is_acronym=is_acronym[order],
            rarity=rarity.astype(np.float32),
            by_first=offsets_of(np.bincount(firsts, minlength=len(terms))),
            seconds=seconds[order],
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.terms.lengths

    @cached_property
    def _label_count(self) -> int:
        return int(self.labels.max(initial=-1)) + 1

    def joined(self, other: "LegacyPhrases") -> "LegacyPhrases":
        """Sort in more phrases, which may start with further terms, and drop those of label -1.

        Both kinds keep their order.
        """
        count = len(other.by_first) - 1
        lengths = np.concatenate([self.lengths, other.lengths])
        both = Ragged(offsets_of(lengths), np.concatenate([self.terms.values, other.terms.values]))
        firsts = both.values[both.offsets[:-1]].astype(np.int64)
        sort_keys = firsts * (count + 1) + np.append(self.seconds, other.seconds)
        order = np.argsort(sort_keys, kind="stable")
        order = order[np.append(self.labels, other.labels)[order] >= 0]

        def merged(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.concatenate([mine, theirs])[order]

        offsets, entries = entries_of(both.offsets, order)
        return LegacyPhrases(
            terms=Ragged(offsets, both.values[entries]),
            words=np.concatenate([self.words, other.words])[entries],
            labels=merged(self.labels, other.labels),
            preferred=merged(self.preferred, other.preferred),
            capitals=merged(self.capitals, other.capitals),
            is_acronym=merged(self.is_acronym, other.is_acronym),
            rarity=merged(self.rarity, other.rarity),
            by_first=offsets_of(np.bincount(firsts[order], minlength=count)),
            seconds=merged(self.seconds, other.seconds),
        )

    def resized(self, terms: int) -> "LegacyPhrases":
        """Make room for terms that no label has."""
        by_first = np.pad(self.by_first, (0, terms + 1 - len(self.by_first)), mode="edge")
        return replace(self, by_first=by_first)

    def find(self, tokens: TokenBatch, ancestors: Ragged, names: Sparse) -> Matches:
        return self.occurrences(tokens, ancestors, names)

    def occurrences(
        self, tokens: TokenBatch, ancestors: Ragged, names: Sparse, label: int = -1
    ) -> Matches:
        """Only one `label`'s matches get an entry for each occurrence."""
        room = len(tokens.terms)
        while True:
            out = np.empty((room, 8), np.int32)
            found = tagger_text.Matcher(tokens, self, self._label_count).find(out, label)
            if found <= room:
                break
            room = 4 * found
        columns = out[:found].T.astype(np.int64)
        text, phrase, start, length, inside, exactness, doubtful, repeats = columns
        return Matches(
            text=text,
            phrase=phrase,
            start=start,
            length=length,
            repeats=repeats,
            exactness=exactness,
            inside=inside > 0,
            doubtful=doubtful > 0,
            negated=np.zeros(found, bool),
            wording=np.ones(found),
            score=1.0 - doubtful,
        )
