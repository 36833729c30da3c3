"""What people call their columns, and so which role each column has."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import InputError, examples
from gensim_labels.readers._tables._header_words import MEASURES, phrase_of, words_of

Roles = dict[str, list[int]]  # the positions of each role's columns, the preferred one first

# These patterns match a header's `key`.
_NOUN = (
    "(class|concept|term|category|cat|label|subject|topic|descriptor|heading|node|tag|mesh|taxon"
    "|item|group)"
)
_ID = "(id|uri|iri|ui|code|identifier|key|curie|url|no|number)"
_UP = "(parent|broader|supercategory|superclass)"
_LEVEL = "(level|tier|lvl|l|ebene|niveau)"
_NAME = "(name|(pref|preferred)?(label|term)|title|description|desc)"
_DOCUMENT = "(doc|document|article|record|item|paper|post|text)"
_LABEL = "(label|subject|mesh|concept|descriptor|category|class|topic|tag|term)"
_BODY = "text[eo]?|abstract(text|note)?|ab|body|contents?|(full|body)text"
# Each classification has its own names for its levels. These are in their usual order.
_RANK = (
    "(domain|sector|segment|section|chapter|division|field|industrygroup|group|family|industry"
    "|class|brick|commodity|topic)"
)
VAGUE = f"concept|category|subject|topic|descriptor|class|tag|node|[kc]ategorie|{_RANK}(name|title)"
CHILDREN = "children(ids)?|childids|narrower(terms?|concept)?|nt|sub(categories|classes|topics)"
_DEPTH = f"(hierarchy|tree)?({_LEVEL}|depth)|indent"
# The heads of a corpus's headers, in order of preference within each role.
_CORPUS_HEADS = {
    "title|headline": "title",
    "text|abstract|body|contents?": "text",
    "description|summary": "text",
    "labels?|mesh|subjects|descriptors?|headings": "labels",
    "tags?|topics?|category|categories|genres|concepts|classes|themes": "labels",
    "keywords?|keyphrases": "labels",
    "year|date": "year",
}
# A header with one of these is about something other than the document, as "Source title" is.
_ELSEWHERE = re.compile(
    r"source|journal|periodical|series|conference|secondary|parent|funding|licen[cs]e|rights"
    r"|copyright|user|owner|alt|short|predicted|pred|suggested|authors?|affiliations?|references"
)
_MAX_GUESSED = 1000  # columns. Among more, some word fits by chance.
_PUBLISHED = re.compile(
    r"pub|publish(ed|ing)?|publication|issued?|creat(ed|ion)|release|cover|post"
)
# A tag that ends a header such as label_fi. Only after "@" may it be "id" or have three letters.
_LANGUAGE = re.compile(
    r"(?i)(.+?)[\s_@.:(\[-]+((?:(?<=@)[a-z]{2,3}|(?!id)[a-z]{2})(?:[-_][a-z\d]{2,4})*)[)\]]?"
)
_ANNIF_LABEL = re.compile(r"label_(?!ur[il]$|key$|alt$)([a-z]{2,3}(?:-\w+)*)")
_DSPACE = re.compile(
    r"(?i)^dc(?:terms)?\.(?:(subject).*|(?:\w+\.(?=abstract|issued))?(\w+)(?:\[.*)?)$"
)
# What Label Studio adds to the columns of the data and of the labels.
_BOOKKEEPING = {"annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}


@lru_cache(maxsize=1024)
def key(header: str) -> str:
    """Ignore case, accents, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header[:200]).casefold()))


@dataclass(frozen=True, eq=False)
class Schema:
    """The roles of one kind of table."""

    # Patterns of headers. A role takes the columns of its first pattern that matches any.
    headers: Mapping[str, str]
    numbered: Sequence[str]  # roles whose headers may have a number, as in "Parent 2"
    translated: Sequence[str]  # roles whose headers may have a language
    complete: Callable[[Roles, Sequence[str]], None]  # rules that look at all headers
    essential: Sequence[str]  # a table needs one of these roles
    examples: Sequence[list[str]]  # of roles in order
    unheaded: Sequence[str] = ()  # roles that no header has

    @property
    def names(self) -> list[str]:
        return [*dict.fromkeys(self.headers.values()), *self.unheaded]

    def role(self, name: object) -> str:
        """Check a name in `columns=`. A header that has the role will do, as "parents" does."""
        if not (match := (str(name), 0) if name in self.names else self._known(str(name))):
            message = f"{name!r} is not a role for columns=. Use {examples(self.names, 20)}."
            raise InputError(message, option="columns")
        return match[0]

    def roles(self, headers: Sequence[str]) -> Roles:
        starts = tuple([header[:200] for header in headers])  # a cell of data may be vast
        return {role: list(columns) for role, columns in self._roles(starts).items()}

    @lru_cache(maxsize=64)  # noqa: B019 - there are two schemas, and JSON repeats its keys
    def _roles(self, headers: tuple[str, ...]) -> Roles:
        matches = {at: x for at, x in enumerate(map(self._match, _respelled(headers))) if x}
        best = dict(sorted(matches.values(), reverse=True))  # each role's lowest tier comes last
        roles = {role: [at for at in matches if matches[at] == (role, best[role])] for role in best}
        self.complete(roles, headers)
        return {role: columns for role, columns in roles.items() if columns}

    def knows(self, header: str) -> str | None:
        """Return the role of a header that is known as a whole."""
        match = self._match(_respelled([header[:200]])[0])
        return match and match[0]

    def languages(self, headers: Sequence[str]) -> list[str]:
        """Give each header's language tag, or ""."""
        tagged = [x if "@" in x or not self._known(key(x)) else "" for x in _respelled(headers)]
        return [found[2] if (found := _LANGUAGE.fullmatch(x)) else "" for x in tagged]

    def _known(self, key: str) -> tuple[str, int] | None:
        """Give a header's role, and the position of its pattern."""
        if not (found := self._pattern.fullmatch(key)):
            return None
        tier = int(str(found.lastgroup)[1:])
        return list(self.headers.values())[tier], tier

    @cached_property
    def _pattern(self) -> re.Pattern:
        return re.compile("|".join(f"(?P<_{n}>{x})" for n, x in enumerate(self.headers)))

    @lru_cache(maxsize=4096)  # noqa: B019 - cells of data repeat, and are tried as headers
    def _match(self, header: str) -> tuple[str, int] | None:
        if not header or len(header) > 120:
            return None
        bare = re.sub(r"^(skos|dc|dcterms|dct|rdfs|owl):", "", header)
        if "@" not in bare[1:] and (match := self._known(key(bare))):
            return match
        if (match := self._known(re.sub(r"\d+", "", key(bare)))) and match[0] in self.numbered:
            return match
        if (found := _LANGUAGE.fullmatch(bare)) and (match := self._known(key(found[1]))):
            return match if match[0] in self.translated else None
        # A remark, as in "Parent (optional)", or a property's URI. Plain headers come first.
        match = self._known(key(re.sub(r"^https?://.*[#/]|\s*[(\[].*[)\]]$", "", bare)))
        return match and (match[0], match[1] + 100)


def spare(roles: Roles, headers: Sequence[str]) -> dict[int, str]:
    """Give the columns that have a name, and not one that pandas made up, but no role."""
    taken = {at for columns in roles.values() for at in columns}
    free = {at: name for at, name in enumerate(headers) if name and at not in taken}
    return {at: name for at, name in free.items() if not name.startswith("Unnamed: ")}


def is_annif_vocabulary(headers: Sequence[str]) -> bool:
    labels = [header for header in headers if _ANNIF_LABEL.fullmatch(header.lower())]
    has_name = not {"name", "label", "preflabel", "title"}.isdisjoint(map(key, headers))
    return "uri" in map(key, headers) and bool(labels) and not has_name


def _respelled(headers: Sequence[str]) -> list[str]:
    """Give plain headers for those of Annif and DSpace."""
    if is_annif_vocabulary(headers):  # where label_id is Indonesian and label_no Norwegian
        return [_ANNIF_LABEL.sub(r"label@\1", header.lower()) for header in headers]
    return [_DSPACE.sub(r"\1\2", header) for header in headers]  # dc.description.abstract[en]


def holds_documents(header: Sequence[str]) -> bool | None:
    """Tell a table of documents from one of labels. None means that the header suits either."""
    as_labels, as_documents = VOCABULARY.roles(header), CORPUS.roles(header)
    keys = [key(name) for name in _respelled(header)]
    label_columns = {keys[at] for at in as_documents.get("labels", ())}
    has_body = any(re.fullmatch(_BODY, name) for name in keys)
    has_label_lists = any(name.endswith(("s", "meshmajor")) for name in label_columns - {"class"})
    if has_body and label_columns and ("children" not in as_labels):
        return True
    if as_labels.keys() & {"parent", "child", "children", "level", "synonyms"}:
        return False
    if any(re.fullmatch(f"{_NOUN}?code|notation", name) for name in keys) and not label_columns:
        return None  # "text" may be a code's name
    if "name" in keys or "preflabel" in keys or is_annif_vocabulary(header):
        return None if has_body or label_columns - {"labelid"} else False
    return True if has_body or has_label_lists else None


def is_depth(header: str) -> bool:
    """Tell a header such as "Level", "Tier" or "ZOO depth", but not "Level 2"."""
    words = words_of(header)
    return bool(re.fullmatch(_DEPTH, key(header)) or (words and re.fullmatch(_DEPTH, words[-1])))


def is_rank(header: str) -> bool:
    """Tell a header that names one level of a classification, as "Division" or "L2 code" does."""
    rank = rf"(sub)*({_RANK}|category)|(major|minor|submajor|unit)group|{_LEVEL}\d"
    return bool(re.search(f"({rank})(code|id|no|number)?$", key(header)))


def _with_head(roles: Roles, headers: Sequence[str], heads: str) -> list[int]:
    """Return the spare columns whose header has such a head, as "Genre ID" has "id"."""
    phrases = {at: phrase_of(header) for at, header in spare(roles, headers).items()}
    return [
        at
        for at, (modifiers, head) in phrases.items()
        if re.fullmatch(heads, head) and not any(re.fullmatch(_UP, word) for word in modifiers)
    ]


def _is_believable(roles: Roles, headers: Sequence[str], guessed: Roles) -> bool:
    """A row of data may well have a cell such as "some text", but seldom more than that."""
    columns = [at for found in guessed.values() for at in found]
    return bool(roles) or len(guessed) > 1 or all(" " not in headers[at] for at in columns)


def _guess_vocabulary_roles(roles: Roles, headers: Sequence[str], has_known: bool) -> None:
    """Give each missing role to the one spare header that has the right head."""
    if len(headers) > _MAX_GUESSED:
        return
    ids = _with_head(roles, headers, "id|uri|code")
    ids = [at for at in ids if not is_rank(headers[at]) or len(ids) == 1]
    names = _with_head(roles, headers, "name|title|label|terms?")
    names = names or _with_head(roles, headers, _NOUN)
    if len(ids) > 1:  # beside "Dept Name", the id is "Dept ID" and not "Owner ID"
        owners = {phrase_of(headers[at]).modifiers for at in names}
        ids = [at for at in ids if phrase_of(headers[at]).modifiers in owners]
    found = {
        "id": [] if roles.keys() & {"child", "level"} else ids,
        "name": names,
        "description": _with_head(roles, headers, "description|definition"),
    }
    guessed = {role: found[role] for role in found if role not in roles and found[role]}
    # Several columns are one, if they differ only in their language.
    guessed = {
        role: columns
        for role, columns in guessed.items()
        if len({phrase_of(headers[at]) for at in columns}) == 1
        and (role != "id" or len(columns) == 1)
    }
    if "id" not in roles and "id" not in guessed:
        guessed.pop("name", None)
    if has_known or _is_believable(roles, headers, guessed):
        roles |= guessed


def _complete_vocabulary(roles: Roles, headers: Sequence[str]) -> None:
    keys, has_known = [key(header) for header in headers], bool(roles)
    if "parent" not in roles:
        about = MEASURES | {"level", "depth"}
        words = enumerate(map(words_of, headers))
        above = [at for at, own in words if "parent" in own and about.isdisjoint(own)]
        if above:
            roles["parent"] = [at for at in above if re.search(f"{_ID}$", keys[at])] or above
    _order_levels(roles, keys)
    # A scope note says what a label leaves out, so it only stands in for a description.
    roles.get("description", []).sort(key=lambda at: "scopenote" in keys[at])
    if not {"id", "name", "child"} & roles.keys() and "parent" in roles and "children" in roles:
        roles["child"] = roles.pop("children")
    _guess_vocabulary_roles(roles, headers, has_known)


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
    # As in "Segment, Segment Title, Family, Family Title".
    ranks = {
        at: (re.findall(r"\w+", _RANK).index(found[2]), len(found[1]))
        for at, header in enumerate(keys)
        if (found := re.fullmatch(f"((?:sub)?{_RANK}){_NAME}", header))
        if id_column(places, header) is not None
    }
    is_linked = roles.keys() & {"parent", "child", "children", "path"}
    if not is_linked and len(set(ranks.values())) == len(ranks) > len(levels):
        levels = sorted(ranks, key=ranks.__getitem__)
    if len(levels) > 1:  # a lone "Level" is a number
        roles["level"] = levels
        own = {*levels, *(id_column(places, keys[at]) for at in levels)}
        for role in () if "parent" in roles else ("name", "description"):
            if own.issuperset(roles.get(role, ())):
                roles.pop(role, None)


def id_column(places: Mapping[str, int], level: str) -> int | None:
    """Find a column such as "Level 1 ID" beside "Level 1 Name". `places` has the header's keys."""
    stem = re.sub(_NAME, "", level)
    ends = "id", "uri", "iri", "code", "notation"
    spellings = (*(stem + end for end in ends), *(end + stem for end in ends), stem)
    return next((places[x] for x in spellings if stem and x in places and x != level), None)


@lru_cache(maxsize=1024)
def _corpus_guess(header: str) -> tuple[str, int] | None:
    """Return the role that a header's words suggest, and the position of its head's pattern."""
    modifiers, head = phrase_of(header, "name names terms")
    if not head or any(map(_ELSEWHERE.fullmatch, set(modifiers) - {"author"})):
        return None
    for tier, (heads, role) in enumerate(_CORPUS_HEADS.items()):
        if re.fullmatch(heads, head):
            is_publishing = any(map(_PUBLISHED.fullmatch, modifiers))
            # "Publication Title" is the journal's, and "Access Date" is not the document's.
            if (role == "title" and is_publishing) or (role == "year" and not is_publishing):
                return None
            return role, tier
    return None


def is_about_another_thing(header: str) -> bool:
    """Tell a header such as "Journal" or "Funding Text"."""
    return any(map(_ELSEWHERE.fullmatch, words_of(header)))


def corpus_role(header: str) -> str | None:
    """Return the role that a header would have without rivals."""
    guess = _corpus_guess(header[:200])
    return CORPUS.knows(header) or (guess and guess[0])


def _guess_corpus_roles(roles: Roles, headers: Sequence[str]) -> None:
    """Give each missing role to the spare headers that have its best head."""
    if len(headers) > _MAX_GUESSED:
        return
    guesses = {at: _corpus_guess(header) for at, header in spare(roles, headers).items()}
    guessed: Roles = {}
    for role, tier in sorted({guess for guess in guesses.values() if guess}):
        if role not in roles and role not in guessed:
            columns = [at for at, guess in guesses.items() if guess == (role, tier)]
            # Texts are joined. So are numbered columns of labels, but not different kinds.
            kinds = {at: re.sub(r"\d", "", key(headers[at])) for at in columns}
            same = [at for at in columns if kinds[at] == kinds[columns[0]]]
            guessed[role] = {"text": columns, "labels": same}.get(role, columns[:1])
    if not _is_believable(roles, headers, guessed):
        return
    roles |= guessed
    # Beside "QuestionTitle", the id is "QuestionId" and not "AnswerId".
    body = (roles.get("title") or roles.get("text") or [])[:1]
    owners = {phrase_of(headers[at]).modifiers for at in body} - {()}
    ids = _with_head(roles, headers, "id") if owners and "id" not in roles else []
    roles.setdefault("id", [at for at in ids if phrase_of(headers[at]).modifiers in owners][:1])


def _complete_corpus(roles: Roles, headers: Sequence[str]) -> None:
    keys = [key(header) for header in headers]
    if "name" in keys and "description" in keys:  # a catalogue of things
        roles.setdefault("title", [keys.index("name")])
    if {"pt", "ti"} <= set(keys):  # Web of Science, where DE and ID hold keywords
        roles["id"] = [at for at, name in enumerate(keys) if name == "ut"]
        roles["labels"] = [at for at, name in enumerate(keys) if name == "de"]
    if {"answer", "accept"} <= set(keys):  # Prodigy's choices, and its questions on one label
        roles["labels"] = [at for at, name in enumerate(keys) if name in ("accept", "label")]
    _guess_corpus_roles(roles, headers)
    others = [at for at in spare(roles, headers) if keys[at] not in _BOOKKEEPING]
    if "annotationid" in keys and len(others) == 1:
        roles.setdefault("labels", others)


VOCABULARY = Schema(
    headers={
        "id": "id",
        f"uniqueid|{_NOUN}(id|ui)": "id",
        f"{_NOUN}?(uri|iri)|curie|identifier|uid?": "id",
        f"{_NOUN}?code|codigo": "id",
        f"key|{_NOUN}(key|number|no)": "id",
        "name|pref(label|name)|preferred(label|term|name)": "name",
        f"{_NOUN}(name|label|title)|displayname|(mesh|main)heading": "name",
        "label|lbl|term|title|heading|caption|bezeichnung|benennung|nom|libelle|nombre": "name",
        VAGUE: "name",
        f"(description|definition|scopenote)s?|{_NOUN}(description|definition)|def|desc|gloss"
        "|beschreibung|descripcion": "description",
        "notes?|comment|explanation": "description",
        "(exact)?synonym[se]?|(alt|alternative|alternate|hidden|other)(label|name)s?|alias(es)?"
        "|(entry|alternative|nonpreferred)terms?|usedfor|uf": "synonyms",
        f"{_UP}{_NOUN}?({_ID}|ids|uris|codes)": "parent",
        f"{_UP}{_NOUN}?|parents|broaderterms|bt|isa|(subclass|child)of|hypernyms?"
        "|oberbegriff": "parent",
        f"{_UP}(names?|title)": "parent",
        f"(child|narrower){_ID}|child{_NOUN}id": "child",
        f"child({_NOUN}|name)?|hyponym": "child",
        CHILDREN: "children",
        f"(full|{_NOUN})?path|breadcrumbs?|hierarchy": "path",
        f"{_LEVEL}(name|(pref|preferred)?(label|term)|title|{_NOUN})|{_NOUN}(level|l)name"
        f"|(name|label|title|term){_LEVEL}": "level",
        f"{_LEVEL}(description|desc)|(description|desc){_LEVEL}": "level",
        f"{_LEVEL}|levels|{_NOUN}(level|tier|l)": "level",
        "(notation|treenumber)s?": "notations",
        "(is)?(obsolete|deprecated)|retired": "obsolete",
        "status": "obsolete",
        "(is|term)?replacedby|replacement|mergedinto": "replaced_by",
        "(alt|old)ids?": "old_ids",
        "use|useinstead|useterm|see": "use",
    },
    unheaded=("parent_name", "depth", "term_type"),
    numbered=("synonyms", "parent", "level", "notations"),
    translated=("name", "description", "synonyms"),
    complete=_complete_vocabulary,
    essential=("id", "name", "child", "path", "level"),
    examples=(["id", "name"], ["child", "parent"], ["parent", "child"]),
)

CORPUS = Schema(
    headers={
        "ut": "id",
        "(doc|document)id|docno": "id",
        "id": "id",
        "pmid|pubmedid": "id",
        f"{_DOCUMENT}id": "id",
        "uu?id|eid|identifier|key|utuniquewosid|pui": "id",
        "doi": "id",
        f"{_DOCUMENT}?title|ti|headline|titel|titre|titulo": "title",
        _BODY: "text",
        "description|summary|document|doc|sentence|article|message|tokens|words"
        "|beschreibung": "text",
        "data": "text",
        f"{_LABEL}(id|uri|ui|code)s?": "labels",
        "labels?|mesh(major|terms|headings)?|subject(heading)?s|descriptors|cats"
        "|emtree(medical|drug)indexterms": "labels",
        "(tag|topic|genre|target)s?|category|categories|class(es)?|concepts|terms|subject|codes"
        f"|(manual|automatic)tags|schlagworter?|{_LABEL}names?": "labels",
        "keywords?|(author|index)keywords|keywordsplus": "labels",
        "annotations|completions|choices": "labels",
        "(publication|pub)?year|py|yearpublished|jahr|annee": "year",
        "(publication|pub)?date|(date)?published|issued": "year",
        "answer": "answer",  # Prodigy's: "reject" and "ignore" undo a row's labels
    },
    numbered=("labels",),
    translated=(),
    complete=_complete_corpus,
    essential=("text", "title", "labels"),
    examples=(["id", "text", "labels"],),
)
