"""MARC's subject fields: how a heading is spelled, and which thesaurus's headings count."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gensim_labels.errors import InputError, warn
from gensim_labels.readers._formats._marc_records import Field
from gensim_labels.readers._languages import main_code
from gensim_labels.taxonomy import Taxonomy

# The source code that each second indicator stands for. With 7 the code is in $2.
THESAURI = {"0": "lcsh", "1": "lcshac", "2": "mesh", "3": "nal", "5": "cash", "6": "rvm"}
_HAVE_INDICATOR = {"600", "610", "611", "630", "647", "648", "650", "651", "655"}
# Catalogues put these beside English headings, or the reverse.
_LANGUAGES = {
    **dict.fromkeys(["lcsh", "lcshac", "cash", "nal", "fast", "sears"], "en"),
    **dict.fromkeys(["rvm", "ram", "rameau", "fmesh"], "fr"),
    **dict.fromkeys(["gnd", "swd", "rswk"], "de"),
    **dict.fromkeys(["bidex", "qlsp", "embne", "abne"], "es"),
}
_SAMPLE = 1000  # headings of each thesaurus in a file, to compare with a vocabulary
# Cataloguers end a heading with a full stop, which after an abbreviation is part of the name.
_ABBREVIATION = re.compile(r"(\. ?[A-Z]|\b(etc|Inc|Ltd|Co|Jr|Sr))\.$")
_URI = re.compile(r"https?://\S*[^\s.]")
_INITIAL = re.compile(r"\b[^\W\d_]\.$")


def thesaurus_of(subject: Field) -> str:
    """Return the code of a heading's source, or "" if the field does not state one."""
    if subject.tag in _HAVE_INDICATOR and subject.second_indicator in THESAURI:
        return THESAURI[subject.second_indicator]
    if subject.tag.startswith("6"):
        for code in subject.all("2"):
            return code.lower().rstrip(".").partition("/")[0]  # as in "yso/fin"
    return "gnd" if subject.tag == "689" else ""  # the German libraries' chains of headings


def _usual_spelling(subject: Field, code: str) -> str:
    """Return a field's URI, or else its heading without the closing punctuation."""
    for subfield, text in subject.subfields:
        uri = _URI.search(text) if subfield == "0" else None
        if uri:
            return uri[0]
    return _without_stop(_heading(subject, code), subject.tag)


def spellings(subject: Field, code: str) -> list[str]:
    """Return the ways in which a vocabulary may name a field's label, the surest first."""
    identifiers, written = subject.all("0"), _heading(subject, code)
    uris = [uri[0] for uri in map(_URI.search, identifiers) if uri]
    names = [_without_stop(written, subject.tag), written, written.removesuffix(".")]
    # The plain id ends a URI, or follows a source such as "(DNLM)".
    plain = [re.split(r"[/#)]", text.rstrip("./"))[-1].strip() for text in identifiers]
    if code == "mesh":  # where a qualifier's id may follow
        plain = [re.sub(r"Q\d+$", "", id) for id in plain]
    # A bare number may by chance be the id of another label, so it is the last resort.
    numbers = [id for id in plain if id.isdigit()]
    codes = [id for id in plain if not id.isdigit()]
    return list(dict.fromkeys(filter(None, [*uris, *codes, *names, *numbers])))


def _heading(subject: Field, code: str) -> str:
    """Write a heading as LCSH does: "Saws--History". MeSH's subdivisions are no part of it."""
    left_out = "hijw" if subject.tag == "611" else "ehiw"  # roles and remarks
    if code == "mesh":
        left_out += "vxyz"
    heading = ""
    for subfield, text in subject.subfields:
        if subfield.islower() and subfield not in left_out:
            heading += ("--" if subfield in "vxyz" else " ") + text.strip()
    return heading.strip()


def _without_stop(heading: str, tag: str) -> str:
    if not heading.endswith((".", ",")):
        return heading
    is_abbreviated = _ABBREVIATION.search(heading) or (tag == "600" and _INITIAL.search(heading))
    return heading if is_abbreviated else heading[:-1]


@dataclass
class Usage:
    """How many headings each thesaurus has in a file, and the spellings of the first ones."""

    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[list[str]]] = field(default_factory=dict)

    def add(self, subject: Field) -> None:
        code = thesaurus_of(subject)
        if code:
            self.counts[code] += 1
            if self.counts[code] <= _SAMPLE:
                self.samples.setdefault(code, []).append(spellings(subject, code))


@dataclass(frozen=True)
class Choice:
    """The thesaurus whose headings become labels, or None for all of them.

    Unless it `is_strict`, headings that state no source count too.
    """

    code: str | None = None
    is_strict: bool = False
    taxonomy: Taxonomy | None = None

    def labels(self, subject: Field) -> list[str]:
        """Return a field's label, if it counts, in a spelling that the vocabulary knows."""
        code = thesaurus_of(subject)
        counts = self.code in (None, code) or not (code or self.is_strict)
        if subject.tag == "653":  # each $a is a keyword of its own
            return subject.all("a") if counts else []
        if self.taxonomy is None:
            return [_usual_spelling(subject, code)] if counts else []
        known = (text for text in spellings(subject, code) if text in self.taxonomy)
        if counts:
            return [next(known, None) or _usual_spelling(subject, code)]
        # A URI means the same in any thesaurus, unlike a word.
        return [] if self.is_strict else [text for text in known if "://" in text][:1]


def choose(usages: Sequence[Usage], wanted: str | None, taxonomy: Taxonomy | None) -> Choice:
    """Take the `wanted` thesaurus, or else the vocabulary's, or else the commonest."""
    counts = sum((usage.counts for usage in usages), Counter())
    listed = ", ".join(f"{code!r} ({count:,})" for code, count in counts.most_common(8))
    if wanted == "all":
        return Choice(taxonomy=taxonomy)
    if wanted is not None:
        if wanted not in counts:
            has = f"They are from {listed}" if counts else "None states its source"
            message = f"No MARC heading is from thesaurus={wanted!r}. {has}."
            raise InputError(message, option="thesaurus", values=[wanted])
        return Choice(wanted, is_strict=True, taxonomy=taxonomy)
    if len(counts) < 2:
        return Choice(taxonomy=taxonomy)
    fits = {
        code: _fit(code, (x for usage in usages for x in usage.samples.get(code, ())), taxonomy)
        for code in counts
    }
    best = max(counts, key=lambda code: (fits[code], counts[code]))
    reason = "fits the vocabulary best" if fits[best] else "is the commonest"
    warn(
        f"The MARC records mix headings of several thesauri: {listed}. Only {best!r} "
        f"was read, as it {reason}. Pass thesaurus={best!r} or another code, or thesaurus='all'.",
        option="thesaurus",
        values=[best, "all"],
    )
    return Choice(best, taxonomy=taxonomy)


def _fit(code: str, sample: Iterable[list[str]], taxonomy: Taxonomy | None) -> float:
    """Return the smoothed share of a thesaurus's headings that the vocabulary knows."""
    if taxonomy is None:
        return 0
    known = [any(text in taxonomy for text in named if not text.isdigit()) for named in sample]
    languages = {main_code(tag) for tag in taxonomy.languages} or {"en"}
    is_foreign = code in _LANGUAGES and _LANGUAGES[code] not in languages
    # A few headings in another language may be false friends, as the French "Pain" is.
    return sum(known) / (len(known) + (10 if is_foreign else 1))
