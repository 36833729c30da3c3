"""The labels' names and descriptions as word numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels.tagger._settings import (
    MIN_ADDED_TO_OPEN_DICTIONARY,
    MIN_LABELS_TO_SKIP_DICTIONARY,
)
from gensim_labels.tagger._text._ambiguity import acronyms_in
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.taxonomy import Label


@dataclass(frozen=True)
class LabelWords:
    """The labels' text as word numbers.

    Attributes
    ----------
    strings : Ragged
        Each label's spellings in turn, and then its description.
    starts, name_counts : (labels + 1,), (labels,)
        Where each label's strings start, and how many of the first are its name in some language.
    preferred, respelled, capitals : (strings,) bool
        `respelled` marks those that only the text may have, such as "IL6" for "IL-6".
    acronyms : ndarray
        The words that some name has as an acronym.
    is_small_change : bool
        These labels are a few that come to a large vocabulary.
    """

    strings: Ragged
    starts: np.ndarray
    name_counts: np.ndarray
    preferred: np.ndarray
    respelled: np.ndarray
    capitals: np.ndarray
    acronyms: np.ndarray
    is_small_change: bool

    @classmethod
    def read(
        cls,
        labels: Sequence[Label],
        former_names: Mapping[str, list[str]],
        terms: TermIndex,
        vocabulary: Sequence[Label] | None = None,
    ) -> tuple["LabelWords", TermIndex]:
        """Number the labels' words, and return a term index that has them all.

        `vocabulary` has all labels, where these are only some.
        """
        strings: list[str] = []
        starts, name_counts, preferred = [0], [], []
        for label in labels:
            names = list(dict.fromkeys([label.name, *sorted(label.names.values())]))
            name_counts.append(len(names))
            names += [other for name in names for other in terms.tokenizer.spellings(name)]
            synonyms = []
            for synonym in [*sorted(label.synonyms), *former_names.get(label.id, ())]:
                synonyms += [synonym, *terms.tokenizer.spellings(synonym)]
            strings += [*names, *synonyms, label.description]
            preferred += [True] * len(names) + [False] * (len(synonyms) + 1)
            starts.append(len(strings))

        # Each respelling goes after its label's other names, and before the description.
        is_name = np.ones(len(strings), bool)
        is_name[np.array(starts[1:], np.int64) - 1] = False
        sources, extra = terms.tokenizer.respellings(strings, is_name)
        origins = np.append(np.arange(len(strings)), sources).astype(np.int64)
        label_of = np.repeat(np.arange(len(labels)), np.diff(starts))[origins]
        order = np.lexsort((~is_name[origins], label_of))

        is_large = len(vocabulary or ()) >= MIN_LABELS_TO_SKIP_DICTIONARY
        is_small_change = is_large and len(labels) < MIN_ADDED_TO_OPEN_DICTIONARY
        found, words = terms.tokenizer.tokens(strings + extra, names=True)
        terms, numbers = terms.with_words(words, public=True)
        found.renumber(numbers)
        capitals = np.array([text.isupper() for text in strings], bool)
        text = cls(
            strings=found.take(order),
            starts=offsets_of(np.bincount(label_of, minlength=len(labels))),
            name_counts=np.array(name_counts, np.int64),
            preferred=np.array(preferred, bool)[origins[order]],
            respelled=order >= len(strings),
            capitals=capitals[origins[order]],
            acronyms=acronyms_in(found.take(np.flatnonzero(is_name)), terms, vocabulary or labels),
            is_small_change=is_small_change,
        )
        return text, terms

    @property
    def names(self) -> Ragged:
        """The words of each label's name, in all its languages."""
        firsts = self.starts[:-1]
        bounds = np.stack([firsts, firsts + self.name_counts], axis=1).ravel()
        offsets = np.append(self.strings.offsets[bounds], len(self.strings.values))
        return Ragged(offsets, self.strings.values).take(2 * np.arange(len(firsts)))

    @property
    def by_label(self) -> Ragged:
        """All the words of each label."""
        return Ragged(self.strings.offsets[self.starts], self.strings.values)

    @cached_property
    def labels(self) -> np.ndarray:
        """The label of each string."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
