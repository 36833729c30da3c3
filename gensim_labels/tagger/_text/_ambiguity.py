"""Find the names that could be taken for something else: an ordinary word, or another name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np

from gensim_labels._ext.tagger_words import CAPITALS
from gensim_labels._utils.fingerprints import fingerprints
from gensim_labels._utils.ragged import Ragged
from gensim_labels.errors import examples, warn
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokenizer import Tokenizer
from gensim_labels.taxonomy import Label

_VOWEL = re.compile(r"[aeiouy]|[^\x00-\x7f]")
_LONG_WORD = re.compile(r"[^\W\d_]{6}")


def acronyms_in(names: Ragged, terms: TermIndex, labels: Sequence[Label]) -> np.ndarray:
    """Return the words that names have in capitals, and that might be ordinary words without."""
    if not terms.tokenizer.markers or _written_in_capitals(labels):
        return np.empty(0, np.int32)
    words = np.unique(names.values[1:][names.values[:-1] == CAPITALS])
    words = words[words >= terms.tokenizer.markers]
    spelled = terms.words.take(words).tolist()
    return words[np.array([bool(_VOWEL.search(x)) and x != x.upper() for x in spelled], bool)]


def _written_in_capitals(labels: Sequence[Label]) -> bool:
    """Tell a vocabulary that has GOUT because it also has ASTHMA and DIABETES."""
    long_names = (label.name for label in labels if _LONG_WORD.search(label.name))
    votes = [name.isupper() for name in islice(long_names, 1000)]
    return sum(votes) >= 2 and sum(votes) > 0.8 * len(votes)


def warn_of_same_names(labels: Sequence[Label], tokenizer: Tokenizer, first_new: int = 0) -> None:
    """Warn where names that differ have the same tokens, if a label from `first_new` on has one."""
    names = [label.name for label in labels]
    tokens, words = tokenizer.tokens(names, names=True)
    spelled = fingerprints(tokens, words.hashes(), tokenizer.markers)
    _, group, sizes = np.unique(spelled, return_inverse=True, return_counts=True)
    suspects = (sizes[group] > 1) & (tokens.lengths > 0) & np.isin(group, group[first_new:])
    groups: dict[int, dict[str, None]] = defaultdict(dict)
    for row in np.flatnonzero(suspects).tolist():
        groups[group[row]][names[row]] = None
    same = [tuple(group)[:3] for group in groups.values() if len(group) > 1]
    if same:
        warn(
            f"Some labels' names are the same after tokenizing, {len(same):,} in all: "
            f"{examples(same)}. Only a description, a synonym or examples can tell them apart."
        )
