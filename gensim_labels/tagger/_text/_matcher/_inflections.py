"""List the forms of the names' words, from simplemma's dictionaries and a few rules.

The forms are saved with the model. So tagging needs no dictionary, and a later release of simplemma
changes no answer.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gensim_labels._base.stemming import stems
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._word_forms import ENGLISH, americanized, without_accents
from gensim_labels.taxonomy import language_code

_DICTIONARY_CODES = {"porter": "en", "norwegian": "nb", "serbian": "hbs"}
# A name is a noun, so "led" and "bearing" are no forms of Lead and Bears.
_ENGLISH_PLURAL = re.compile(r"(?:[^']s|[ai]|ae|men|dren|xen|[lm]ice|eet|eeth|eese|ople|ux)$")
# Singular and plural endings, for the words that the dictionary lacks.
_ENGLISH_ENDINGS = [
    ("a", "ae"), ("us", "i"), ("um", "a"), ("on", "a"), ("is", "es"), ("ma", "mata"),
    ("ex", "ices"), ("ix", "ices"), ("nx", "nges"), ("itis", "itides"), ("man", "men"),
    ("y", "ies"), ("x", "xes"), ("ch", "ches"), ("sh", "shes"), ("ss", "sses"), ("us", "uses"),
    ("", "s"),
]  # fmt: skip
# The dictionary takes these plurals for other words, or for none.
_ENGLISH_PAIRS = "leaf leaves, life lives, half halves, shelf shelves, calf calves, person people"
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx xxi"
_GREEK_ELSEWHERE = {
    "α": "alfa альфа", "β": "bêta bèta beeta бета", "γ": "гамма", "δ": "дельта", "κ": "каппа",
    "ω": "oméga омега",
}  # fmt: skip
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_ENGLISH_NUMBERS = "one two three four five six seven eight nine ten"
_ENGLISH_ORDINALS = "1st first, 2nd second, 3rd third, 4th fourth, 5th fifth, 6th sixth"


class Inflections(NamedTuple):
    """Each of `forms` is a form of the word in its row of `words`.

    A row of -1 marks a word of the dictionary that only has the stem of one of the words.
    `in_dictionary` (words,) marks the words whose forms are all known.
    """

    forms: StringTable
    words: np.ndarray
    in_dictionary: np.ndarray


class _Dictionary(NamedTuple):
    """Entry `i` says that `forms[i]` belongs to lexeme `lexemes[i]`. A form may have several."""

    forms: StringTable
    lexemes: np.ndarray
    entries: Ragged  # by lexeme
    stems: StringTable  # by lexeme
    is_noun: np.ndarray  # by lexeme, where the spelling tells


def inflections(words: StringTable, language: str | None, *, use_dictionary: bool) -> Inflections:
    """Return the other forms of these distinct, case-folded words."""
    dictionary = _dictionary(language) if use_dictionary and language else None
    found = Inflections(StringTable.of([]), np.empty(0, np.int32), np.zeros(len(words), bool))
    if dictionary is not None:
        found = _look_up(words, dictionary, language)
    pairs = [
        (form, row)
        for row, word in enumerate(words.tolist())
        for form in _forms_by_rule(word, language, found.in_dictionary[row])
    ]
    forms = found.forms + StringTable.of([form for form, _ in pairs])
    rows = np.append(found.words, np.array([row for _, row in pairs], np.int32))
    return Inflections(forms, rows, found.in_dictionary)


def is_code(word: str) -> bool:
    """Tell a number or a letter, as in "type 2", "type II", "vitamin D" and "beta blocker"."""
    if word in _same_codes(None):
        return True
    return word[:1].isdigit() or (len(word) == 1 and word.isascii())


def _look_up(words: StringTable, dictionary: _Dictionary, language: str | None) -> Inflections:
    rows = words.find(dictionary.forms)
    entries = np.flatnonzero(rows >= 0)
    rows, lexemes = rows[entries], dictionary.lexemes[entries]
    in_dictionary = np.isin(np.arange(len(words)), rows)

    # German "Schulen" is a noun, and the verb "schulen" another word.
    is_noun = dictionary.is_noun[lexemes]
    is_meant = is_noun | ~np.isin(rows, rows[is_noun])
    rows, lexemes = rows[is_meant], lexemes[is_meant]
    own = dictionary.entries.take(lexemes)

    with_same_stem = np.flatnonzero(_stems(words.tolist(), language).find(dictionary.stems) >= 0)
    others = dictionary.entries.take(np.setdiff1d(with_same_stem, lexemes)).values
    return Inflections(
        forms=dictionary.forms.take(np.append(own.values, others)),
        words=np.append(rows[own.row_indices()], np.full(len(others), -1, np.int32)),
        in_dictionary=in_dictionary,
    )


def _forms_by_rule(word: str, language: str | None, in_dictionary: bool) -> Iterator[str]:
    yield from _same_codes(language).get(word, ())
    if not word.isascii():
        yield without_accents(word) or word
        if language == "german":
            yield word.translate(_UMLAUTS)
    if language in ENGLISH and not in_dictionary and len(word) > 4 and word.isalpha():
        for endings in _ENGLISH_ENDINGS:
            for ending, other in (endings, endings[::-1]):
                if word.endswith(ending) and (ending or not word.endswith("s")):
                    yield word.removesuffix(ending) + other


@lru_cache
def _same_codes(language: str | None) -> dict[str, list[str]]:
    """Return, for each way to write a number or a Greek letter, all the ways."""
    groups = [[str(number), roman] for number, roman in enumerate(_ROMAN.split(), 1)]
    for letter in map(chr, range(ord("α"), ord("ω") + 1)):
        name = unicodedata.name(letter).split()[-1].lower()
        groups.append([letter.casefold(), name, *_GREEK_ELSEWHERE.get(letter, "").split()])
    groups.append(["λ", "lamda", "lambda"])
    if language in ENGLISH:
        for group, number in zip(groups, _ENGLISH_NUMBERS.split(), strict=False):
            group.append(number)
        groups += [pair.split() for pair in f"{_ENGLISH_ORDINALS}, {_ENGLISH_PAIRS}".split(",")]
    return {word: group for group in groups for word in group}


@lru_cache(maxsize=4)
def _dictionary(language: str) -> _Dictionary | None:
    from simplemma.strategies.dictionaries import dictionary_factory

    code = _DICTIONARY_CODES.get(language) or language_code(language)
    if code not in dictionary_factory.SUPPORTED_LANGUAGES:
        return None
    # Without its cache the library's dict is freed. Our arrays take a tenth of its memory.
    lemma_of = dictionary_factory.DefaultDictionaryFactory(cache_max_size=0).get_dictionary(code)
    forms, lemmas = list(lemma_of), list(lemma_of.values())
    if language in ENGLISH:
        pairs = zip(forms, lemmas, strict=True)
        lemmas = [lemma if _ENGLISH_PLURAL.search(form) else form for form, lemma in pairs]
        lemmas = americanized(without_accents("\0".join(lemmas)).lower().split("\0"))
    table = StringTable.of(lemmas)
    firsts, lexemes = np.unique(table.find(table), return_inverse=True)
    distinct = table.take(firsts).tolist()
    return _Dictionary(
        forms=StringTable.from_text("\0".join([*forms, ""]).casefold()),
        lexemes=lexemes.astype(np.int32),
        entries=Ragged(np.arange(len(forms) + 1), lexemes).transposed(len(distinct)),
        stems=StringTable.of(stems([lemma.casefold() for lemma in distinct], language)),
        is_noun=np.array([code == "de" and lemma[:1].isupper() for lemma in distinct], bool),
    )


def _stems(words: list[str], language: str | None) -> StringTable:
    return StringTable.of(stems(americanized(words) if language in ENGLISH else words, language))
