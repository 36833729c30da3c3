"""What people call the columns of a vocabulary."""

import re
from collections.abc import Mapping, Sequence

from gensim_labels.readers._tables._header_words import MEASURES, phrase_of, words_of
from gensim_labels.readers._tables._schema import (
    MAX_GUESSED,
    UP,
    Roles,
    Schema,
    is_believable,
    key,
    with_head,
)

# These patterns match a header's `key`.
NOUN = (
    "(class|concept|term|category|cat|label|subject|topic|descriptor|heading|node|tag|mesh|taxon"
    "|item|group)"
)
_ID = "(id|uri|iri|ui|code|identifier|key|curie|url|no|number)"
_LEVEL = "(level|tier|lvl|l|ebene|niveau)"
_NAME = "(name|(pref|preferred)?(label|term)|title|description|desc)"
# Each classification has its own names for its levels. These are in their usual order.
_RANK = (
    "(domain|sector|segment|section|chapter|division|field|industrygroup|group|family|industry"
    "|class|brick|commodity|topic)"
)
VAGUE = f"concept|category|subject|topic|descriptor|class|tag|node|[kc]ategorie|{_RANK}(name|title)"
CHILDREN = "children(ids)?|childids|narrower(terms?|concept)?|nt|sub(categories|classes|topics)"
_DEPTH = f"(hierarchy|tree)?({_LEVEL}|depth)|indent"


def is_depth(header: str) -> bool:
    """Tell a header such as "Level", "Tier" or "ZOO depth", but not "Level 2"."""
    words = words_of(header)
    return bool(re.fullmatch(_DEPTH, key(header)) or (words and re.fullmatch(_DEPTH, words[-1])))


def is_rank(header: str) -> bool:
    """Tell a header that names one level of a classification, as "Division" or "L2 code" does."""
    rank = rf"(sub)*({_RANK}|category|heading)|(major|minor|submajor|unit)group|{_LEVEL}\d"
    return bool(re.search(f"({rank})(code|id|no|number)?$", key(header)))


def _guess_vocabulary_roles(roles: Roles, headers: Sequence[str], has_known: bool) -> None:
    """Give each missing role to the one spare header that has the right head."""
    if len(headers) > MAX_GUESSED:
        return
    ids = with_head(roles, headers, "id|uri|code")
    ids = [at for at in ids if not is_rank(headers[at]) or len(ids) == 1]
    names = with_head(roles, headers, "name|title|label|terms?")
    names = names or with_head(roles, headers, NOUN)
    if len(ids) > 1:  # beside "Dept Name", the id is "Dept ID" and not "Owner ID"
        owners = {phrase_of(headers[at]).modifiers for at in names}
        ids = [at for at in ids if phrase_of(headers[at]).modifiers in owners]
    found = {
        "id": [] if roles.keys() & {"child", "level"} else ids,
        "name": names,
        "description": with_head(roles, headers, "description|definition"),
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
    if has_known or is_believable(roles, headers, guessed):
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
    if "notation" in keys and not roles.keys() & {"id", "name", "child", "path", "level"}:
        roles["id"] = [keys.index("notation")]


def _order_levels(roles: Roles, keys: list[str]) -> None:
    places = {header: at for at, header in enumerate(keys)}
    numbered = [at for at, header in enumerate(keys) if re.fullmatch(r"(category|cat)\d", header)]
    levels = roles.pop("level", numbered)
    levels.sort(key=lambda at: re.sub(r"\D", "", keys[at]).zfill(9))
    # As in "Category, Subcategory, Sub-subcategory". Where each has an id too, take the names.
    for top, header in sorted(enumerate(keys), key=lambda x: x[1].endswith(("id", "code"))):
        noun = header.removeprefix("main")
        deeper = ("sub" * depth + noun for depth in range(1, 6))
        below = [places[name] for name in deeper if name in places]
        if header and len(below) >= max(1, len(levels)):
            levels = [top, *below]
    # As in "Segment, Segment Title, Family, Family Title".
    ranks = {}
    for at, header in enumerate(keys):
        found = re.fullmatch(f"((?:sub)?{_RANK}){_NAME}", header)
        if found and id_column(places, header) is not None:
            ranks[at] = re.findall(r"\w+", _RANK).index(found[2]), len(found[1])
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


VOCABULARY = Schema(
    headers={
        "id": "id",
        f"uniqueid|{NOUN}(id|ui)": "id",
        f"{NOUN}?(uri|iri)|curie|identifier|uid?": "id",
        f"{NOUN}?code|codigo": "id",
        f"key|{NOUN}(key|number|no)": "id",
        "name|pref(label|name)|preferred(label|term|name)": "name",
        f"{NOUN}(name|label|title)|displayname|(mesh|main)heading": "name",
        "label|lbl|term|title|heading|caption|display"
        "|bezeichnung|benennung|nom|libelle|nombre": "name",
        VAGUE: "name",
        f"(description|definition|scopenote)s?|{NOUN}(description|definition)|def|desc|gloss"
        "|beschreibung|descripcion": "description",
        "notes?|comment|explanation": "description",
        "(exact)?synonym[se]?|(alt|alternative|alternate|hidden|other)(label|name)s?|alias(es)?"
        "|(entry|alternative|nonpreferred)terms?|usedfor|uf": "synonyms",
        f"{UP}{NOUN}?({_ID}|ids|uris|codes)": "parent",
        f"{UP}{NOUN}?|parents|broaderterms|bt|isa|(subclass|child)of|hypernyms?"
        "|oberbegriff": "parent",
        f"{UP}(names?|title)": "parent",
        f"(child|narrower){_ID}|child{NOUN}id": "child",
        f"child({NOUN}|name)?|hyponym": "child",
        CHILDREN: "children",
        f"(full|{NOUN})?path|breadcrumbs?|hierarchy": "path",
        f"{_LEVEL}(name|(pref|preferred)?(label|term)|title|{NOUN})|{NOUN}(level|l)name"
        f"|(name|label|title|term){_LEVEL}": "level",
        f"{_LEVEL}(description|desc)|(description|desc){_LEVEL}": "level",
        f"{_LEVEL}|levels|{NOUN}(level|tier|l)": "level",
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
