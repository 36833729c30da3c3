"""The other ways in which a text may write a label's name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gensim_labels._ext.tagger_words import CAPITALS
from gensim_labels._utils.fingerprints import fingerprints
from gensim_labels._utils.ragged import Ragged
from gensim_labels.errors import examples, warn
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokenizer import Tokenizer
from gensim_labels.tagger._text._word_forms import without_accents
from gensim_labels.taxonomy import Label

MAX_GAPS = 3  # a name with more hyphens is a chemical formula, which nobody writes solid

_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
_LETTER = r"[^\W\d_]"
_HYPHEN = r"[-‐‑–]"
_BEFORE_NUMBER = re.compile(rf"(?<={_LETTER})(?:{_HYPHEN}|(?<=[A-Z]) )(?=\d)")
# A hyphen after a short word, as in e-mail, 3-D and SARS-CoV, or a space in Korean.
_SHORT_GAP = re.compile(rf"(?:(?<!\w{{5}})(?<=\w){_HYPHEN}(?={_LETTER})|(?<=[가-힣]) (?=[가-힣]))")
_SOLID_CODE = re.compile(r"(?<=[A-Z])(?=\d)")
_INITIAL = re.compile(rf"(?<=\b{_LETTER}\.)(?={_LETTER}\b)")
_SPACED_INITIAL = re.compile(rf"(?<=\b{_LETTER}\.) (?={_LETTER}\.)")
_PLAIN_NAME = re.compile(r"[A-Za-z ,()'/]*")
_VOWEL = re.compile(r"[aeiouy]|[^\x00-\x7f]")
_LONG_WORD = re.compile(rf"{_LETTER}{{6}}")


def spellings(name: str) -> Iterator[str]:
    """Yield a name without "(a qualifier)", and with "Pain, Chronic" turned round."""
    if name.endswith(")") and (bare := _QUALIFIER.sub("", name)) != name:
        yield (name := bare)
    if ", " in name:
        yield " ".join(reversed(name.split(", ")))


def respellings(strings: list[str], is_name: np.ndarray) -> tuple[list[int], list[str]]:
    """Give the names as they are also typed, each with the place of the one that it comes from."""
    pairs = [
        (place, other)
        for place in np.flatnonzero(is_name).tolist()
        if not _PLAIN_NAME.fullmatch(strings[place])
        for other in _retyped(strings[place])
    ]
    return [place for place, _ in pairs], [other for _, other in pairs]


def _retyped(name: str) -> list[str]:
    found = [name]
    if not name.isascii():
        found.append(without_accents(name))
    if not name.isalpha():
        code, numbers = _BEFORE_NUMBER.subn("", name)
        solid, gaps = _SHORT_GAP.subn("", code)
        if numbers + gaps <= MAX_GAPS:
            found += code, solid, _SOLID_CODE.sub(" ", name)
    if "." in name:
        found += _INITIAL.sub(" ", name), _SPACED_INITIAL.sub("", name)
    return list(dict.fromkeys(found))[1:]


def acronyms_in(names: Ragged, terms: TermIndex, labels: Sequence[Label]) -> np.ndarray:
    """Give the words that names have in capitals, and that might be ordinary words without."""
    if not terms.tokenizer.markers or _written_in_capitals(labels):
        return np.empty(0, np.int32)
    words = np.unique(names.values[1:][names.values[:-1] == CAPITALS])
    words = words[words >= terms.tokenizer.markers]
    spelled = terms.words.take(words).tolist()
    return words[np.array([bool(_VOWEL.search(x)) and x != x.upper() for x in spelled], bool)]


def _written_in_capitals(labels: Sequence[Label]) -> bool:
    """Tell a vocabulary that has GOUT because it also has ASTHMA and DIABETES."""
    long_names = (label.name for label in labels if _LONG_WORD.search(label.name))
    votes = [name.isupper() for name, _ in zip(long_names, range(1000), strict=False)]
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
    if same := [tuple(group)[:3] for group in groups.values() if len(group) > 1]:
        warn(
            f"Some labels' names are the same after tokenizing, {len(same):,} in all: "
            f"{examples(same)}. Only a description, a synonym or examples can tell them apart."
        )
