"""What people call their columns, and so which role each column has."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import InputError, examples

Roles = dict[str, list[int]]  # the positions of each role's columns, the preferred one first

_NOUNS = (
    "class concept term category cat label subject topic descriptor heading node tag mesh taxon "
    "item group"
)
_ID = "id uri iri ui code identifier key curie url no number"
_UP = "parent broader supercategory superclass"
# With one of these, as in "parent_count", a header says something about parents but names none.
_MEASURES = {"is", "has", "count", "n", "num", "level", "depth", "type"}
# Each classification has its own names for its levels. These are in their usual order.
RANKS = [
    *("domain", "sector", "segment", "section", "chapter", "division", "field", "industrygroup"),
    *("group", "family", "industry", "class", "brick", "commodity", "topic"),
]
_DOCUMENT = "doc document article record item paper post text"
_LABEL = "label subject mesh concept descriptor category class topic tag term"
# A tag that ends a header such as label_fi. Only after "@" may it be "id" or have three letters.
_LANGUAGE = re.compile(
    r"(?i)(.+?)[\s_@.:(\[-]+((?:(?<=@)[a-z]{2,3}|(?!id)[a-z]{2})(?:[-_][a-z\d]{2,4})*)[)\]]?"
)
_ANNIF_LABEL = re.compile(r"label_(?!ur[il]$|key$|alt$)([a-z]{2,3}(?:-\w+)*)")
_DSPACE = re.compile(
    r"(?:dc|dcterms)\.(title|subject|description|abstract|date|issued)([.\w]*)(\[.*\])?"
)
# What Label Studio adds to the columns of the data and of the labels.
_BOOKKEEPING = {"annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}


def _each(starts: str, ends: str) -> str:
    return " ".join(start + end for end in ends.split() for start in starts.split())


@lru_cache(maxsize=1024)
def key(header: str) -> str:
    """Ignore case, accents, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header[:200]).casefold()))


@dataclass(frozen=True, eq=False)
class Schema:
    """The roles of one kind of table.

    Each role has tiers of headers, and takes the columns of the best tier that is present.
    """

    tiers: Mapping[str, Sequence[str]]
    spellings: Mapping[str, str]  # other names of the roles, in `columns=`
    numbered: Sequence[str]  # roles whose headers may have a number, as in "Parent 2"
    translated: Sequence[str]  # roles whose headers may have a language
    complete: Callable[[Roles, Sequence[str]], None]  # rules that look at all headers
    essential: Sequence[str]  # a table needs one of these roles
    example: str

    def role(self, name: object) -> str:
        role = self.spellings.get(str(name), name)
        if not isinstance(role, str) or role not in self.tiers:
            raise InputError(f"columns: {name!r} is not a role. Use {examples(self.tiers, 20)}.")
        return role

    def roles(self, headers: Sequence[str]) -> Roles:
        starts = tuple([header[:200] for header in headers])  # a cell of data may be vast
        return {role: list(columns) for role, columns in self._roles(starts).items()}

    @lru_cache(maxsize=64)  # noqa: B019 - there are two schemas, and JSON repeats its keys
    def _roles(self, headers: tuple[str, ...]) -> Roles:
        found: dict[str, list[tuple[int, int]]] = {}
        for at, header in enumerate(_respelled(headers)):
            if match := self._match(header):
                found.setdefault(match[0], []).append((match[1], at))
        roles = {
            role: [at for tier, at in columns if tier == min(columns)[0]]
            for role, columns in found.items()
        }
        self.complete(roles, headers)
        return {role: columns for role, columns in roles.items() if columns}

    def languages(self, headers: Sequence[str]) -> list[str]:
        """Give each header's language tag, or ""."""
        tagged = [x if "@" in x or key(x) not in self._known else "" for x in _respelled(headers)]
        return [found[2] if (found := _LANGUAGE.fullmatch(x)) else "" for x in tagged]

    @cached_property
    def _known(self) -> dict[str, tuple[str, int]]:
        known: dict[str, tuple[str, int]] = {}
        for role, tiers in self.tiers.items():
            for tier, headers in enumerate(tiers):
                for header in headers.split():
                    known.setdefault(header, (role, tier))
        return known

    def _match(self, header: str) -> tuple[str, int] | None:
        if not header or len(header) > 120:
            return None
        bare = re.sub(r"^(skos|dc|dcterms|dct|rdfs|owl):", "", header)
        if "@" not in bare[1:] and (match := self._known.get(key(bare))):
            return match
        match = self._known.get(re.sub(r"\d+", "", key(bare)))
        if match and match[0] in self.numbered:
            return match
        if (found := _LANGUAGE.fullmatch(bare)) and (match := self._known.get(key(found[1]))):
            return match if match[0] in self.translated else None
        # A remark, as in "Parent (optional)", or a property's URI. Plain headers come first.
        bare = re.sub(r"^https?://.*[#/]|\s*[(\[].*[)\]]$", "", bare)
        match = self._known.get(key(bare))
        return match and (match[0], match[1] + 100)


def is_annif_vocabulary(headers: Sequence[str]) -> bool:
    labels = [header for header in headers if _ANNIF_LABEL.fullmatch(header.lower())]
    has_name = not {"name", "label", "preflabel", "title"}.isdisjoint(map(key, headers))
    return "uri" in map(key, headers) and bool(labels) and not has_name


def _respelled(headers: Sequence[str]) -> list[str]:
    """Give plain headers for those of Annif and DSpace."""
    if is_annif_vocabulary(headers):  # where label_id is Indonesian and label_no Norwegian
        return [_ANNIF_LABEL.sub(r"label@\1", header.lower()) for header in headers]
    plain = list(headers)
    for at, header in enumerate(headers):
        if found := _DSPACE.fullmatch(header):  # dc.description.abstract[en]
            plain[at] = found[1] if found[1] == "subject" or not found[2] else ""
            plain[at] = found[2] if found[2] in (".abstract", ".issued") else plain[at]
    return plain


def holds_documents(header: Sequence[str]) -> bool | None:
    """Tell a table of documents from one of labels. None means that the header suits either."""
    as_labels, as_documents = VOCABULARY.roles(header), CORPUS.roles(header)
    keys = [key(name) for name in _respelled(header)]
    label_columns = {keys[at] for at in as_documents.get("labels", ())}
    has_body = not set(keys).isdisjoint(CORPUS.tiers["text"][0].split())
    has_label_lists = any(name.endswith(("s", "meshmajor")) for name in label_columns - {"class"})
    if has_body and label_columns and ("children" not in as_labels):
        return True
    if as_labels.keys() & {"parent", "child", "children", "level", "synonyms"}:
        return False
    if "name" in keys or "preflabel" in keys or is_annif_vocabulary(header):
        return None if has_body or label_columns - {"labelid"} else False
    return True if has_body or has_label_lists else None


def _words(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())


def _by_last_word(roles: Roles, headers: Sequence[str], role: str, endings: str) -> None:
    """Give a role to the one spare header with such an ending, as "Genre ID" has."""
    taken = {at for columns in roles.values() for at in columns}
    words = {at: _words(header) for at, header in enumerate(headers) if at not in taken}
    found = [
        at
        for at, own in words.items()
        if 1 < len(own) <= 3 and own[-1] in endings.split() and not {*own} & {*_UP.split()}
    ]
    # Without a known header beside it, "some text" is more likely to be data.
    if role not in roles and len(found) == 1 and (roles or " " not in headers[found[0]]):
        roles[role] = found


def _complete_vocabulary(roles: Roles, headers: Sequence[str]) -> None:
    keys = [key(header) for header in headers]
    if "parent" not in roles:
        words = {at: {*_words(header)} for at, header in enumerate(headers) if len(header) < 40}
        above = [at for at, own in words.items() if "parent" in own and not own & _MEASURES]
        with_ids = [at for at in above if keys[at].endswith(tuple(_ID.split()))]
        if above:
            roles["parent"] = with_ids or above
    _order_levels(roles, keys)
    # A scope note says what a label leaves out, so it only stands in for a description.
    roles.get("description", []).sort(key=lambda at: "scopenote" in keys[at])
    if not {"id", "name", "child"} & roles.keys() and "parent" in roles and "children" in roles:
        roles["child"] = roles.pop("children")
    if "child" not in roles and "level" not in roles:
        _by_last_word(roles, headers, "id", "id uri code")
    if "id" in roles:
        _by_last_word(roles, headers, "name", "name title label term")
    _by_last_word(roles, headers, "description", "description definition")


def _order_levels(roles: Roles, keys: list[str]) -> None:
    places = {header: at for at, header in enumerate(keys)}
    numbered = [at for at, header in enumerate(keys) if re.fullmatch(r"(category|cat)\d", header)]
    levels = roles.pop("level", numbered)
    levels.sort(key=lambda at: re.sub(r"\D", "", keys[at]).zfill(9))
    # As in "Category, Subcategory, Sub-subcategory". Where each has an id too, take the names.
    for top, header in sorted(enumerate(keys), key=lambda x: x[1].endswith(("id", "code"))):
        noun = header.removeprefix("main")
        below = [places[sub] for n in range(1, 6) if (sub := "sub" * n + noun) in places]
        if header and len(below) >= max(1, len(levels)):
            levels = [top, *below]
    if len(levels) > 1:  # a lone "Level" is a number
        roles["level"] = levels
        if set(roles.get("name", ())) <= set(levels) and "parent" not in roles:
            roles.pop("name", None)


def _complete_corpus(roles: Roles, headers: Sequence[str]) -> None:
    keys = [key(header) for header in headers]
    if "name" in keys and "description" in keys:  # a catalogue of things
        roles.setdefault("title", [keys.index("name")])
    if {"pt", "ti"} <= set(keys):  # Web of Science, where DE and ID hold keywords
        roles["id"] = [at for at, name in enumerate(keys) if name == "ut"]
        roles["labels"] = [at for at, name in enumerate(keys) if name == "de"]
    if {"answer", "accept"} <= set(keys):  # Prodigy's choices, and its questions on one label
        roles["labels"] = [at for at, name in enumerate(keys) if name in ("accept", "label")]
    _by_last_word(roles, headers, "title", "title" if "text" not in roles else "")
    _by_last_word(roles, headers, "text", "text abstract body description")
    _by_last_word(roles, headers, "labels", "labels tags categories topics subjects")
    taken = {at for columns in roles.values() for at in columns}
    spare = [at for at, name in enumerate(keys) if at not in taken and name not in _BOOKKEEPING]
    if "annotationid" in keys and len(spare) == 1:
        roles.setdefault("labels", spare)


VOCABULARY = Schema(
    tiers={
        "id": (
            "id",
            f"uniqueid {_each(_NOUNS, 'id ui')}",
            f"uri iri curie identifier ui uid {_each(_NOUNS, 'uri iri')}",
            f"code codigo {_each(_NOUNS, 'code')}",
            f"key {_each(_NOUNS, 'key number no')}",
        ),
        "name": (
            "name preflabel preferredlabel preferredterm preferredname prefname",
            _each(_NOUNS, "name label title") + " displayname meshheading mainheading",
            "label lbl term title heading caption bezeichnung benennung nom libelle nombre",
            "concept category subject topic descriptor class tag node kategorie categorie "
            + _each(" ".join(RANKS), "name title"),
        ),
        "description": (
            "description descriptions definition definitions def scopenote scopenotes desc "
            f"beschreibung descripcion gloss {_each(_NOUNS, 'description definition')}",
            "note notes comment explanation",
        ),
        "synonyms": (
            "synonyms synonym synonyme altlabel altlabels alternativelabel alternativelabels "
            "alternatelabels hiddenlabel hiddenlabels aliases alias entryterms entryterm usedfor "
            "uf altnames alternativenames alternatenames othernames exactsynonyms exactsynonym "
            "alternativeterms nonpreferredterms",
        ),
        "parent": (
            f"{_each(_UP, _ID)} {_each(_UP, 'ids uris codes')} "
            + _each(_each(_UP, _NOUNS), "id ids uri code"),
            f"{_UP} parents bt isa subclassof hypernym hypernyms oberbegriff broaderterms childof "
            + _each(_UP, _NOUNS),
            _each(_UP, "name names title"),
        ),
        "parent_name": (),
        "child": (
            _each("child narrower", _ID) + " " + _each(_each("child", _NOUNS), "id"),
            f"child hyponym {_each('child', _NOUNS + ' name')}",
        ),
        "children": (
            "children childids childrenids narrower narrowerterm narrowerterms narrowerconcept nt "
            "subcategories subclasses subtopics",
        ),
        "path": (f"path fullpath breadcrumb breadcrumbs hierarchy {_each(_NOUNS, 'path')}",),
        "level": (
            f"{_each('level tier lvl l ebene niveau', 'name label title term preferredterm')} "
            + _each(_each(_NOUNS, "level l"), "name"),
            f"level tier lvl l ebene niveau {_each(_NOUNS, 'level tier l')}",
        ),
        "depth": (),
        "notations": ("notation notations treenumber treenumbers",),
        "obsolete": ("obsolete isobsolete deprecated isdeprecated retired", "status"),
        "replaced_by": ("replacedby isreplacedby replacement termreplacedby mergedinto",),
        "old_ids": ("altid altids oldid oldids",),
    },
    spellings={
        "parents": "parent",
        "broader": "parent",
        "label": "name",
        "synonym": "synonyms",
        "notation": "notations",
        "levels": "level",
    },
    numbered=("synonyms", "parent", "level", "notations"),
    translated=("name", "description", "synonyms"),
    complete=_complete_vocabulary,
    essential=("id", "name", "child", "path", "level"),
    example='["id", "name"], ["child", "parent"] or ["parent", "child"]',
)

CORPUS = Schema(
    tiers={
        "id": (
            "ut",
            f"{_each('doc document', 'id')} docno",
            "id",
            "pmid pubmedid",
            _each(_DOCUMENT, "id"),
            "uid uuid eid identifier key utuniquewosid pui",
        ),
        "title": (f"title ti headline titel titre titulo {_each(_DOCUMENT, 'title')}",),
        "text": (
            "text abstract abstracttext abstractnote ab body content contents fulltext bodytext "
            "texte texto",
            "description summary document doc sentence article message tokens words beschreibung",
            "data",
        ),
        "labels": (
            f"{_each(_LABEL, 'ids uris uis codes id uri ui code')}",
            "labels label mesh meshmajor meshterms meshheadings subjects subjectheadings "
            "descriptors cats emtreemedicalindexterms emtreedrugindexterms",
            "tags tag categories category topics topic classes class concepts terms subject codes "
            "genres genre target targets manualtags automatictags schlagworter schlagworte "
            + _each(_LABEL, "names name"),
            "keywords keyword authorkeywords indexkeywords keywordsplus",
            "annotations completions choices",
        ),
        "year": (
            "year publicationyear pubyear py yearpublished jahr annee",
            "date publicationdate pubdate published datepublished issued",
        ),
        "answer": ("answer",),  # Prodigy's: "reject" and "ignore" undo a row's labels
    },
    spellings={"label": "labels", "abstract": "text"},
    numbered=("labels",),
    translated=(),
    complete=_complete_corpus,
    essential=("text", "title", "labels"),
    example='["id", "text", "labels"]',
)
