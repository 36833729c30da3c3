"""The small words of each language that shape a match: links, negations and idioms.

Each list is a string of entries with commas between. A language that has none still gets the other
rules of the matcher.
"""

from collections.abc import Iterator
from typing import NamedTuple

from gensim_labels._ext import tagger_names as kinds


class SmallWords(NamedTuple):
    """A name may have other `articles` and `links` than its match. The rest are cues."""

    articles: str = ""
    links: str = ""
    conjunctions: str = ""
    negate_following: str = ""
    negate_preceding: str = ""
    negating_prefixes: str = ""
    negating_suffixes: str = ""
    end_negation: str = ""
    idioms: str = ""
    before_nouns: str = ""  # after these, a function word is a noun: "l'été", but not "a été"

    def roles(self) -> Iterator[tuple[str, int]]:
        """Yield single words, each with some of its roles."""
        lists = {
            self.articles: kinds.LINKING | kinds.ARTICLE,
            self.links: kinds.LINKING,
            self.conjunctions: kinds.LINKING | kinds.CONJUNCTION,
        }
        for entries, roles in lists.items():
            yield from ((word, roles) for word in _split(entries))
        for words, kind in self.cues():
            if len(words) == 1 and kind in (kinds.NEGATES_FOLLOWING, kinds.NEGATING_PREFIX):
                yield words[0], kinds.CONTRARY

    def cues(self) -> Iterator[tuple[list[str], int]]:
        """Yield each cue's words, and its kind."""
        lists = [
            (self.negate_following, kinds.NEGATES_FOLLOWING),
            (self.negate_preceding, kinds.NEGATES_PRECEDING),
            (self.negating_prefixes, kinds.NEGATING_PREFIX),
            (self.negating_suffixes, kinds.NEGATING_SUFFIX),
            (self.end_negation, kinds.ENDS_NEGATION),
            (self.idioms, kinds.IDIOM),
            (self.before_nouns, kinds.BEFORE_NOUN),
        ]
        for entries, kind in lists:
            yield from ((entry.split(), kind) for entry in _split(entries))


def _split(entries: str) -> list[str]:
    return [entry.strip() for entry in entries.split(",") if entry]


def _each(firsts: str, seconds: str) -> str:
    return ", ".join(f"{first} {second}" for first in _split(firsts) for second in _split(seconds))


_FINDINGS = (
    "evidence of, history of, family history of, sign of, signs of, symptoms of, complaints of"
)
_HAVING = "have, had, show, shown, report, reveal, experience, develop, suffer from, complain of"
# "No effect of aspirin" denies the effect, and is still about aspirin.
_RESULTS = (
    "effect, effects, difference, differences, change, changes, increase, decrease, improvement, "
    "association, correlation, relationship, relation, significant, statistically, influence, "
    "impact, role, longer, more, less, doubt, matter, one, need, cure, consensus, single, data"
)

_ENGLISH = SmallWords(
    articles="the, a, an, its, his, her, their, s",
    links="of, in, on, to, for, at, is, are, was, were",
    conjunctions="and, or",
    negate_following=", ".join(
        [
            "no, without, neither, nor, never, deny, denies, denied, denying, negative for",
            "free of, free from, absence of, rule out, rules out, not a, not an, not any",
            _each("no, without, without any, not any", _FINDINGS),
            _each("not, t, never", _HAVING),  # "t" ends "didn't"
        ]
    ),
    negate_preceding=", ".join(
        [
            "ruled out, denied by",
            _each("is, are, was, were", "absent, negative, excluded, denied"),
            _each("not", "present, seen, found, observed, detected, noted, reported"),
        ]
    ),
    negating_prefixes="non, not",
    negating_suffixes="free",
    end_negation=", ".join(
        [
            "but, however, although, though, except, yet, still, whereas, while, despite, apart",
            "which, who, that, because, since, after, before, during, until, when, if, than, with",
            "in, on, at, by, due to, is, are, was, were, has, have, had, does, did, can, may",
            "reports, shows, showed, presents, complains, he, she, it, they, we, only, just",
            "not only, with or without, with and without, t rule out, not rule out, not ruled out",
            "cannot rule out, t be ruled out, not be ruled out, cannot be ruled out",
            _each("no, without", _RESULTS),
        ]
    ),
    idioms=(
        "state of the art, in order to, in light of, in the light of, shed light on, at hand, "
        "sheds light on, on the other hand, on the one hand, on one hand, hand in hand, of course, "
        "as a result, in terms of, by means of, in the face of, in view of, point of view, "
        "points of view, with respect to, with regard to, in contrast to, in the case of, "
        "in the course of, in addition to, in front of, at the heart of, by heart, rule of thumb, "
        "rules of thumb, gold standard, take place, takes place, took place, taken place, "
        "taking place, take into account, takes into account, taken into account, keep in mind, "
        "taking into account, bear in mind, to our knowledge, best of our knowledge, lead to, "
        "leads to, at the same time, for the first time, in the wake of, play a role, red tape, "
        "plays a role, in the field of, body of evidence, body of work, in good faith, "
        "tip of the iceberg, silver bullet, piece of cake, in a nutshell, food for thought, "
        + _each("play a, plays a, played a", "key role, major role, central role, crucial role")
    ),
)

SMALL_WORDS = {
    "english": _ENGLISH,
    "porter": _ENGLISH,
    "german": SmallWords(
        articles="der, die, das, den, dem, ein, eine, einen, einem, einer",
        links="des, eines, von, vom, in, im, für, zur, zum",
        conjunctions="und, oder, sowie, noch",
        negate_following="kein, keine, keinen, keinem, keiner, keinerlei, ohne, weder, verneint",
        negate_preceding="ausgeschlossen, nicht nachweisbar, nicht vorhanden",
        negating_prefixes="nicht",
        negating_suffixes="frei, freie, freien",
        end_negation="aber, jedoch, sondern, doch, ausser, mit, bei, in, im, ist, sind, nicht nur",
        idioms="im rahmen, stand der technik, an hand, auf grund, in der regel, zum beispiel",
    ),
    "french": SmallWords(
        articles="le, la, les, l, un, une",
        links="de, du, des, d, à, au, aux, en",
        conjunctions="et, ou",
        negate_following="sans, aucun, aucune, ni, pas de, pas d, absence de, absence d",
        negating_prefixes="non",
        end_negation="mais, cependant, sauf, avec, chez, dans, qui, que, est, avec ou sans",
        idioms="état de l art, point de vue, dans le cadre, en fonction de, mise en place",
        before_nouns="le, l, un, une, du, au, cet",
    ),
    "spanish": SmallWords(
        articles="el, la, los, las, un, una",
        links="de, del, en, al",
        conjunctions="y, e, o, u",
        negate_following="sin, ningún, ninguna, ni, niega, no hay, no tiene, no presenta",
        negating_prefixes="no",
        end_negation="pero, sino, aunque, salvo, con, en, que, es, con o sin",
        idioms=(
            "estado del arte, punto de vista, a pesar de, por medio de, en el marco de, sin embargo"
        ),
        before_nouns="el, un, del",
    ),
    "portuguese": SmallWords(
        articles="o, a, os, as, um, uma",
        links="de, do, da, dos, das, em, no, na",
        conjunctions="e, ou",
        negate_following="sem, nenhum, nenhuma, nem, nega",
        negating_prefixes="não",
        end_negation="mas, porém, exceto, com, em, que, com ou sem",
        idioms="estado da arte, ponto de vista, por meio de",
        before_nouns="um, do",
    ),
    "italian": SmallWords(
        articles="il, lo, la, i, gli, le, l, un, una",
        links="di, d, del, dello, della, dell, dei, degli, delle, in",
        conjunctions="e, ed, o",
        negate_following="senza, nessun, nessuna, né, nega",
        negating_prefixes="non",
        end_negation="ma, però, tranne, con, in, che, con o senza",
        idioms="stato dell arte, punto di vista, in grado di",
        before_nouns="il, lo, un, uno, del, dello",
    ),
    "dutch": SmallWords(
        articles="de, het, een",
        links="van, der, in, voor",
        conjunctions="en, of",
        negate_following="geen, zonder, noch",
        negating_prefixes="niet",
        end_negation="maar, echter, behalve, wel, met, in, bij, is, niet alleen",
        idioms="aan de hand van, in het kader van, op grond van, stand van de techniek",
    ),
    "swedish": SmallWords(
        articles="en, ett, den, det",
        links="av, i, på, för",
        conjunctions="och, eller",
        negate_following="ingen, inget, inga, utan, varken",
        negating_prefixes="icke",
        end_negation="men, dock, med, i, hos, som, är",
        idioms="på grund av, inom ramen för, i första hand, till exempel, äga rum, äger rum",
    ),
    "danish": SmallWords(
        articles="en, et, den, det",
        links="af, i, på, for",
        conjunctions="og, eller",
        negate_following="ingen, intet, uden, hverken",
        idioms="på grund af, ved hjælp af, for eksempel",
        negating_prefixes="ikke",
        end_negation="men, dog, med, i, hos, som, er",
    ),
    "norwegian": SmallWords(
        articles="en, ei, et, den, det",
        links="av, i, på, for",
        conjunctions="og, eller",
        negate_following="ingen, intet, uten, verken",
        idioms="på grunn av, ved hjelp av, for eksempel",
        negating_prefixes="ikke",
        end_negation="men, med, i, hos, som, er",
    ),
    "finnish": SmallWords(
        conjunctions="ja, tai, sekä",
        negate_following="ilman, eikä, ei ole, ei ollut",
        negating_prefixes="ei",
        end_negation="mutta, vaan, paitsi, joka, on",
        idioms="ottaa huomioon, sen sijaan, pitää silmällä, käsi kädessä",
    ),
    "russian": SmallWords(
        conjunctions="и, или",
        negate_following="без, нет, ни, отрицает",
        negate_preceding="отсутствует, отсутствуют, не выявлено",
        negating_prefixes="не",
        end_negation="но, однако, кроме, а, с, в, при, у, не только",
        idioms="точка зрения, точки зрения, в рамках, в свою очередь, в первую очередь, в свете",
    ),
}
