"""The labels' very words, as Tagger's matcher reads them.

Stems, which `LabelTexts` has, tell that two labels are about the same thing. They cannot tell
Market from Marketing, so whatever an audit claims about a name rests on these words instead.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from gensim_labels._utils.caching import cached_property
from gensim_labels.audit._findings import listed
from gensim_labels.tagger import Word, lemmatized
from gensim_labels.taxonomy import Label

MAX_CHARACTERS = 1500  # of a name or description
LONGEST_MENTION = 8  # in words
KEY_WORD_SHARE = 0.04  # a description's word in more of the labels is not worth quoting
MIN_COMPOUND_PARTS = 3, 4  # the letters of a compound's first and last part
NOUN_FIRST = ("catalan", "french", "italian", "portuguese", "romanian", "spanish")

Words = tuple[Word, ...]


class Name:
    """One of a label's names or synonyms.

    Attributes
    ----------
    text : str
    words : tuple of Word
    key : str
        Equal for names that differ only in case, spelling, spacing and inflection.
    readings : set of str
        The key, and those of "Chronic pain" for "Pain, Chronic" or "Game theory" for "Theory of
        games". No other order counts, since cover plants are not plant cover.
    """

    __slots__ = ("key", "readings", "text", "words")

    def __init__(self, text: str, words: Words, uninverted: Words) -> None:
        self.text, self.words = text, words
        self.key = key_of(words)
        self.readings = {self.key, key_of(uninverted), key_of(_without_link(words))} - {""}

    def is_same(self, other: "Name") -> bool:
        # Two readings are not enough: "Marketing of children" is not "Marketing to children".
        return self.key in other.readings or other.key in self.readings


class Wordings:
    """The words of each label. Only the first `counted` labels count towards a word's rarity.

    Attributes
    ----------
    names : list of list of Name
        Each label's name, and then its synonyms and its names in other languages.
    descriptions : list of tuple of Word
    """

    def __init__(self, labels: Sequence[Label], counted: int, language: str | None) -> None:
        self._labels, self._counted, self._language = labels, counted, language
        spellings = [list(dict.fromkeys([x.name, *x.synonyms, *x.names.values()])) for x in labels]
        texts = {label.description for label in labels} | {_main_part(x.name) for x in labels}
        texts |= {text for own in spellings for name in own for text in (name, _uninverted(name))}
        found = lemmatized([text[:MAX_CHARACTERS] for text in sorted(texts)], language)
        words = dict(zip(sorted(texts), found, strict=True))
        self.names = [[Name(x, words[x], words[_uninverted(x)]) for x in own] for own in spellings]
        self.descriptions = [words[label.description] for label in labels]
        main_parts = (_main_part(label.name) for label in labels)
        self._main_words = [_noun_phrase(part, words[part]) for part in main_parts]

    def mention(self, words: Words, label: int) -> Name | None:
        """Return the first of a label's names that stands in these words, if any."""
        runs = set(_runs(words))
        return next((name for name in self.names[label] if name.readings & runs), None)

    def shared_words(self, label: int, other: int) -> str:
        """Quote the two rarest words that both labels' names or descriptions have, if any."""
        own, others = self._content_words(label), self._content_words(other)
        most = max(KEY_WORD_SHARE * self._counted, 4)
        names = [{word.lemma for word in self.names[row][0].words} for row in (label, other)]
        in_both_names = names[0] & names[1]
        shared = [
            x for x in own.keys() & others if x in in_both_names or self.label_counts[x] <= most
        ]
        rarest = sorted(shared, key=lambda lemma: (self.label_counts[lemma], lemma))[:2]
        return listed([f"'{own[lemma]}'" for lemma in rarest])

    def named_in(self, label: int) -> set[int]:
        """Return the labels whose name or synonym is a part of this name, and is not denied there.

        So "raw meat" has Meat, and "gluten-free" has no Gluten.
        """
        name = self.names[label][0]
        parts = {*_runs(name.words, affirmed=True), *self._kinds(label)} - {name.key}
        return {other for part in parts for other in self._by_reading.get(part, ())}

    def kinds_of(self, label: int) -> set[int]:
        """Return those of `named_in` that have the name's noun. Rice cookers are no rice."""
        kinds = set(self._kinds(label)) - {self.names[label][0].key}
        return {other for kind in kinds for other in self._by_reading.get(kind, ())}

    def noun(self, label: int) -> str:
        """Return the lemma that says what kind of thing a label is, or "" if there is none."""
        words = self._main_words[label]
        if not words:
            return ""
        return words[0].lemma if self._language in NOUN_FIRST else self._last_part(words[-1].lemma)

    def genus(self, label: int) -> str:
        """Return the first word of a name that looks like that of a species, or else ""."""
        words = self._main_words[label]
        return words[0].lemma if len(words) > 1 and not words[-1].in_dictionary else ""

    @cached_property
    def label_counts(self) -> Counter[str]:
        """The number of labels that have each lemma, anywhere in their text."""
        counts: Counter[str] = Counter()
        for names, description in islice(
            zip(self.names, self.descriptions, strict=True), self._counted
        ):
            texts = [description, *(name.words for name in names)]
            counts.update({word.lemma for words in texts for word in words})
        return counts

    @cached_property
    def _by_reading(self) -> dict[str, list[int]]:
        labels = defaultdict(list)
        for label, names in enumerate(self.names[: self._counted]):
            for reading in set().union(*(name.readings for name in names)):
                labels[reading].append(label)
        return labels

    def _kinds(self, label: int) -> Iterator[str]:
        """Yield the keys of a name less some of its modifiers: "fuel cell" and "cell"."""
        words = self._main_words[label]
        is_noun_first = self._language in NOUN_FIRST
        for length in range(1, min(len(words), LONGEST_MENTION) + 1):
            start = 0 if is_noun_first else len(words) - length
            if not _is_denied(words, start, start + length):
                yield key_of(words[start : start + length])
        if words and not _is_denied(words, len(words) - 1, len(words)):
            yield self.noun(label)

    def _last_part(self, lemma: str) -> str:
        """Return "cake" for "cheesecake", if the vocabulary has both parts as words."""
        first_letters, last_letters = MIN_COMPOUND_PARTS
        for cut in range(first_letters, len(lemma) - last_letters + 1):
            # Other languages join the parts with letters of their own, as in "Arbeitsmarkt".
            may_cut = self._language != "english" or lemma[:cut] in self.label_counts
            if may_cut and lemma[cut:] in self.label_counts:
                return lemma[cut:]
        return lemma

    def _content_words(self, label: int) -> dict[str, str]:
        """Return the words of a name and description by their lemmas, as the name writes them."""
        words = (*self.descriptions[label], *self.names[label][0].words)
        return {word.lemma: word.text for word in words if not (word.is_small or word.is_code)}


def key_of(words: Words) -> str:
    """Join the lemmas, so that "waste water" is "wastewater". "1 2" is not "12"."""
    parts = [word.lemma for word in words[:1]]
    for before, word in pairwise(words):
        is_numbered = before.lemma[-1:].isdigit() and word.lemma[:1].isdigit()
        parts.append(" " * is_numbered + word.lemma)
    return "".join(parts)


def _runs(words: Words, *, affirmed: bool = False) -> Iterator[str]:
    """Yield the key of each run of neighbouring words."""
    for start in range(len(words)):
        for stop in range(start + 1, min(start + LONGEST_MENTION, len(words)) + 1):
            if not (affirmed and _is_denied(words, start, stop)):
                yield key_of(words[start:stop])


def _is_denied(words: Words, start: int, stop: int) -> bool:
    """Tell whether a run stands beside a word such as "non" or "free"."""
    before = words[max(start - 1, 0) : start]
    closing = words[stop:] if stop + 1 == len(words) else ()
    return any(word.is_negation for word in before + closing)


def _uninverted(name: str) -> str:
    return " ".join(reversed(name.split(", ")))


def _main_part(name: str) -> str:
    return name.partition(", ")[0].partition(" (")[0]


def _first_link(words: Words) -> int | None:
    return next((n for n in range(1, len(words) - 1) if words[n].is_link), None)


def _noun_phrase(text: str, words: Words) -> Words:
    """Return the words before "of" or "in". "Strings & walls" is no kind of wall, and has none."""
    words = words[: _first_link(words)]
    is_list = " & " in text or any(word.is_conjunction for word in words[1:-1])
    return () if is_list else words


def _without_link(words: Words) -> Words:
    """Turn "theory of the firm" into "firm theory"."""
    link = _first_link(words)
    if link is None:
        return words
    return words[link + 1 + words[link + 1].is_article :] + words[:link]
