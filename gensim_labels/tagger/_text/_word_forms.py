"""From a word to the term that its inflections and other spellings share."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import stop_words
from gensim.parsing.preprocessing import STOPWORDS

from gensim_labels._base.stemming import stems as snowball
from gensim_labels._utils.unicode import normalized
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.taxonomy import language_name
from gensim_labels.text import fold

FUNCTION_PREFIX = "_"  # keeps the Finnish "on" (is) apart from "on", the stem of "onni" (luck)
# Lists of stop words have their share of nouns. It is the short stems that collide.
LONGEST_FUNCTION_STEM = 4
SIGNS = "+#-*"
ENGLISH = ("english", "porter")

# Both a name and a text go through these rules, so they need only keep other words apart.
_BRITISH = {
    r"ae(?=[cdmnostv][a-z])": "e",  # anaemia
    r"oe(?:(?=[adlstu][a-z]{2})|(?<=hoe)(?=a|ic)|(?<=pnoe))": "e",  # oedema, diarrhoea
    r"our(?<=[a-z]{2}our)(?<!\0flour)(?=s?\b|ed|ing|al|it|abl|is|less|hood|ful|ig)": "or",  # odour
    r"s(?<=[a-z]{3}[iy]s)(?=(?:e[sdr]?|ers|ing|ation[a-z]*)\b)(?<!lys(?=es))": "z",  # organise
    r"re(?<=[a-z]{2}[bt]re)(?=s?\b)": "er",  # centre, fibre
    r"ogue(?<=[a-z]{3}ogue)(?=s?\b)": "og",
    r"ence(?:(?<=defence)|(?<=offence)|(?<=licence))": "ense",
    r"amme(?<=gramme)(?=s?\b)": "am",
    r"ll(?:(?<=modell)|(?<=labell)|(?<=signall)|(?<=travell)|(?<=counsell))": "l",
}
_BRITISH_STEMS = {
    "sulph": "sulf", "leuco": "leuko", "aluminium": "aluminum", "jewellery": "jewelry",
    "plough": "plow", "mould": "mold", "ageing": "aging", "sceptic": "skeptic", "foetal": "fetal",
    "manoeuvre": "maneuver", "aeroplane": "airplane", "pyjama": "pajama", "enrolment": "enrollment",
    "fulfilment": "fulfillment", "instalment": "installment", "artefact": "artifact",
    "judgement": "judgment", "yoghurt": "yogurt", "moustache": "mustache", "woollen": "woolen",
}  # fmt: skip
_BRITISH |= {r"grey\b": "gray", r"tyre(?<!\wtyre)": "tire"} | _BRITISH_STEMS
_ANY_BRITISH = re.compile("|".join(f"{pattern}()" for pattern in _BRITISH))
_AMERICAN = list(_BRITISH.values())

_ENGLISH_NOUNS = {"back", "bill", "call", "cry", "fire", "mill", "move", "name", "part", "show"}
_ENGLISH_NOUNS |= {"side", "top"}
_NOUNS = {  # that the other languages' lists have, and that a vocabulary may well name
    "finnish": "aika aikaa ajan apu",
    "french": "dos force mine mot nom pièce voie état",
    "italian": "gente nome",
    "portuguese": "cara horas nome povo tempo",
    "russian": "время год года году день жизнь люди мира",
    "spanish": "cabo lugar sentido sentidos uso verdad vía",
    "swedish": "dag dagar dagarna dagen",
}
_CONSONANTS = set("bcdfghjklmnpqrstvwxz")  # alone, they name vitamins and programming languages

# The optional marks of Latin, Greek, Cyrillic, Hebrew and Arabic. Other scripts' marks are vowels.
_ACCENT = re.compile(r"[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670]")
_PLAIN_LETTERS = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe"}
_STROKED = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")

_HANGUL = range(0xAC00, 0xD7A4)
# Korean writes particles onto the noun. Some have one form after a vowel and one after a consonant.
_AFTER_VOWEL = "가|는|를"
_AFTER_CONSONANT = "이|은|을|으로|이다|이나|이란|이라고|이라는|이며"
_AFTER_EITHER = "에|에서|에게|에는|에도|께서|부터|까지|처럼|보다|마다|입니다"
# These also end many nouns of two syllables, such as 속도 (speed).
_AFTER_LONGER = "의|도|만|로|와|과|들|적|적인|로서|로써|으로서|으로써|라는|하다|한다"
_PARTICLE = re.compile(
    f"(?:(?P<vowel>{_AFTER_VOWEL})|(?P<consonant>{_AFTER_CONSONANT})|{_AFTER_EITHER}"
    f"|(?<=..)(?:{_AFTER_LONGER}))$"
)


class WordForms(NamedTuple):
    """The `stems` of some words, and the `variants` of those at the places `varied`.

    `unsigned` has, by a word's place, its stem without a closing sign: "cd4" for "cd4+".
    """

    stems: StringTable
    varied: np.ndarray
    variants: StringTable
    unsigned: dict[int, str]


def word_forms(
    table: StringTable,
    language: str | None,
    functions: Mapping[str, str],
    respell: Callable[[list[str]], list[str]],
) -> WordForms:
    """`functions` has the terms of the function words, which are not stemmed.

    `respell` brings the other words to one spelling first.
    """
    words = table.tolist()
    respelled = respell(words)
    if respelled != words:
        pairs = zip(words, respelled, strict=True)
        words = [word if word in functions else other for word, other in pairs]
    stems, variants = _stems_and_variants(words, language, functions)
    signed = [place for place, word in enumerate(words) if word.rstrip(SIGNS) != word]
    unsigned = snowball([words[place].rstrip(SIGNS) for place in signed], language)
    return WordForms(
        stems=StringTable.of(stems),
        varied=np.array(list(variants), np.int64),
        variants=StringTable.of(list(variants.values())),
        unsigned=dict(zip(signed, unsigned, strict=True)),
    )


@cache
def function_words(language: str | None) -> tuple[str, ...]:
    """Return the articles, pronouns and the like whose stems could pass for a label's."""
    if language is None:
        return ()
    if language_name(language) in ENGLISH:
        listed = STOPWORDS - _ENGLISH_NOUNS  # the other library's English has "web" and "home"
    else:
        nouns = _NOUNS.get(language_name(language), "").split()
        listed = set(stop_words.safe_get_stop_words(language_name(language))).difference(nouns)
    words = sorted({fold(word) for word in listed if word.isalpha()} - _CONSONANTS)
    pairs = zip(words, snowball(words, language), strict=True)
    return tuple(word for word, stem in pairs if len(stem) <= LONGEST_FUNCTION_STEM)


def americanized(words: list[str]) -> list[str]:
    """Return English words in lower case with their American spelling."""
    text = "\0".join(["", *words])
    respelled = _ANY_BRITISH.sub(lambda found: _AMERICAN[(found.lastindex or 1) - 1], text)
    return respelled.split("\0")[1:]


def without_accents(text: str) -> str:
    decomposed = normalized("NFD", text).replace("и\u0306", "й")  # a letter of its own
    plain = _STROKED.sub(lambda letter: _PLAIN_LETTERS[letter[0]], _ACCENT.sub("", decomposed))
    return normalized("NFC", plain)


def function_terms(words: list[str]) -> dict[str, str]:
    """Give each function word a term that no other word has."""
    return {word: FUNCTION_PREFIX + without_accents(word) for word in words}


def _stems_and_variants(
    words: list[str], language: str | None, functions: Mapping[str, str]
) -> tuple[list[str], dict[int, str]]:
    """Return each word's stem, and by a word's place the variant that it counts for as well.

    A stem has no accents. The variant of an accented word is the stem that it would have had
    without them, if that is another, or else the stem with its accents.
    """
    stems = snowball(words, language)
    variants: dict[int, str] = {}
    places = [place for place, word in enumerate(words) if not word.isascii()]
    if not places:
        return list(map(functions.get, words, stems)), variants
    bare_words = _each_without_accents([words[place] for place in places])
    bare_stems = _each_without_accents([stems[place] for place in places])
    retyped = snowball(bare_words, language)
    for place, stem, other in zip(places, bare_stems, retyped, strict=True):
        variant = stems[place] if other == stem else other
        if variant != stem and words[place] not in functions:
            variants[place] = variant
        stems[place] = _without_particles(stem) if ord(stem[-1]) in _HANGUL else stem
    return list(map(functions.get, words, stems)), variants


def _each_without_accents(words: list[str]) -> list[str]:
    bare = without_accents("\0".join(words)).split("\0")
    return [plain or word for plain, word in zip(bare, words, strict=False)]


def _without_particles(word: str) -> str:
    """Strip them all: 고양이 (cat) looks as if it had one, and must still meet 고양이가."""
    while particle := _PARTICLE.search(word, max(len(word) - 4, 1)):
        before = ord(word[particle.start() - 1])
        ending = "consonant" if (before - _HANGUL.start) % 28 else "vowel"
        if before in _HANGUL and particle.lastgroup not in (None, ending):
            break
        word = word[: particle.start()]
    return word
