"""Reduce texts to the words that the matcher takes for the same. The audits compare names so."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gensim_labels._ext import tagger_names as roles
from gensim_labels._ext.tagger_words import CAPITALS
from gensim_labels._utils.numbering import numbering
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._text._matcher._cues import SMALL_WORDS, SmallWords
from gensim_labels.tagger._text._matcher._inflections import inflections, is_code
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._tokenizer import Tokenizer
from gensim_labels.tagger._text._word_forms import (
    ENGLISH,
    americanized,
    function_words,
    without_accents,
)

LONGEST_ACRONYM = 5


class Word(NamedTuple):
    """A word of a text.

    Attributes
    ----------
    text : str
        In lower case.
    spelling : str
        Without accents, and American if it is English.
    lemma : str
        The shortest of its forms, which all of them share. Markets has it, and Marketing another.
    is_code : bool
        It is a number or a letter, as in "type II".
    is_small, is_article, is_link, is_conjunction, is_negation : bool
        It is any function word; "the"; "of" or "for"; "and"; "non" or "without".
    """

    text: str
    spelling: str
    lemma: str
    in_dictionary: bool
    is_code: bool
    is_small: bool
    is_article: bool
    is_link: bool
    is_conjunction: bool
    is_negation: bool


def lemmatized(texts: Sequence[str], language: str | None) -> list[tuple[Word, ...]]:
    """Return each text's words. `language` is the name of a stemmer."""
    tokens, table = Tokenizer(language).tokens(texts, names=True)
    is_word = tokens.values >= Tokenizer.markers
    in_capitals = np.roll(tokens.values == CAPITALS, 1)[is_word]
    tokens = tokens.where(is_word)
    numbers = numbering()
    rows = np.array([numbers[word] for word in table.tolist()])[tokens.values]
    words = _described(list(numbers), language)
    # An acronym has no other forms: SIRS is no plural of SIR.
    words += [x if len(x.text) > LONGEST_ACRONYM or x.is_code else _uninflected(x) for x in words]
    rows = rows + in_capitals * len(numbers)
    return [tuple(words[row] for row in text) for text in Ragged(tokens.offsets, rows).tolist()]


def _uninflected(word: Word) -> Word:
    return word._replace(lemma=word.spelling, is_small=False)


def _described(words: list[str], language: str | None) -> list[Word]:
    spellings = [word if word.isascii() else without_accents(word) or word for word in words]
    if language in ENGLISH:
        spellings = americanized(spellings)
    found = inflections(StringTable.of(words), language, use_dictionary=True)
    small_words = SMALL_WORDS.get(language or "", SmallWords())
    role_of = dict.fromkeys(function_words(language), 0)
    for word, role in small_words.roles():
        role_of[word] = role_of.get(word, 0) | role
    for cue, kind in small_words.cues():
        if kind == roles.NEGATING_SUFFIX:
            role_of[cue[0]] = roles.CONTRARY

    lemmas = _shortest_forms(words, found.forms.tolist(), found.words.tolist(), language)
    described = []
    for row, word in enumerate(words):
        role = role_of.get(word, 0)
        is_unknown = language in ENGLISH and not found.in_dictionary[row] and not is_code(word)
        described.append(
            Word(
                text=word,
                spelling=spellings[row],
                lemma=spellings[row] if is_unknown and _may_be_latin(word) else lemmas[row],
                in_dictionary=bool(found.in_dictionary[row]),
                is_code=is_code(word),
                is_small=word in role_of,
                is_article=bool(role & roles.ARTICLE),
                is_link=role & (roles.LINKING | roles.ARTICLE | roles.CONJUNCTION) == roles.LINKING,
                is_conjunction=bool(role & roles.CONJUNCTION),
                is_negation=bool(role & roles.CONTRARY),
            )
        )
    return described


def _may_be_latin(word: str) -> bool:
    """A text may have Latin plurals, but as names Pythia and Pythium are two genera."""
    return word.endswith(("us", "is")) or not word.endswith("s")


def _shortest_forms(
    words: list[str], forms: list[str], rows: list[int], language: str | None
) -> list[str]:
    """`forms` belong to the words in these `rows`, or with -1 to none."""
    shortest = list(words)
    for form, row in zip(forms, rows, strict=True):
        if row >= 0 and (len(form), form) < (len(shortest[row]), shortest[row]):
            shortest[row] = form
    # "Persons" leads to "person", and only that to "people".
    shortest_of = dict(zip(words, shortest, strict=True))
    shortest = [shortest_of.get(form, form) for form in shortest]
    return americanized(shortest) if language in ENGLISH else shortest
