"""What people call the columns of a corpus."""

import re
from collections.abc import Sequence
from functools import lru_cache

from gensim_labels.readers._tables._header_words import Phrase, phrase_of, words_of
from gensim_labels.readers._tables._schema import (
    MAX_GUESSED,
    Roles,
    Schema,
    is_believable,
    key,
    spare,
    with_head,
)

_DOCUMENT = "(doc|document|article|record|item|paper|post|text)"
_LABEL = "(label|subject|mesh|concept|descriptor|category|class|topic|tag|term)"
BODY = "text[eo]?|abstract(text|note)?|ab|body|contents?|(full|body)text"
# The heads of a corpus's headers, in order of preference within each role.
_CORPUS_HEADS = {
    "title|headline": "title",
    "text|abstract|body|contents?|description|summary|question": "text",
    "labels?|mesh|subjects|descriptors?|headings": "labels",
    "tags?|topics?|category|categories|genres|concepts|classes|themes": "labels",
    "keywords?|keyphrases": "labels",
    "year|date": "year",
    "terms|codes": "labels",
}
# A header with one of these is about something other than the document, as "Source title" is.
_ELSEWHERE = re.compile(
    r"source|journal|periodical|series|conference|secondary|parent|funding|licen[cs]e|rights"
    r"|copyright|user|owner|alt|short|predicted|pred|suggested|authors?|affiliations?|references"
)
_PUBLISHED = re.compile(
    r"pub|publish(ed|ing)?|publication|issued?|creat(ed|ion)|release|cover|post"
)
# What Label Studio adds to the columns of the data and of the labels.
_BOOKKEEPING = {"annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}


@lru_cache(maxsize=1024)
def _corpus_guess(header: str) -> tuple[str, int] | None:
    """Return the role that a header's words suggest, and the position of its head's pattern."""
    # The head of "Subject Terms" is "subject", but that of "IEEE Terms" is "terms".
    guess = _guess_by_head(phrase_of(header, "name names terms"))
    return guess or _guess_by_head(phrase_of(header))


def _guess_by_head(phrase: Phrase) -> tuple[str, int] | None:
    modifiers, head = phrase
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
    if len(headers) > MAX_GUESSED:
        return
    guesses = {at: _corpus_guess(header) for at, header in spare(roles, headers).items()}
    texts = [at for at, guess in guesses.items() if guess and guess[0] == "text"]
    guessed: Roles = {}
    for role, tier in sorted({guess for guess in guesses.values() if guess}):
        if role not in roles and role not in guessed:
            columns = [at for at, guess in guesses.items() if guess == (role, tier)]
            # Texts are joined. So are numbered columns of labels, but not different kinds.
            kinds = {at: re.sub(r"\d", "", key(headers[at])) for at in columns}
            same = [at for at in columns if kinds[at] == kinds[columns[0]]]
            guessed[role] = {"text": texts, "labels": same}.get(role, columns[:1])
    if not is_believable(roles, headers, guessed):
        return
    roles |= guessed
    # Beside "QuestionTitle", the id is "QuestionId" and not "AnswerId".
    body = (roles.get("title") or roles.get("text") or [])[:1]
    owners = {phrase_of(headers[at]).modifiers for at in body} - {()}
    ids = with_head(roles, headers, "id") if owners and "id" not in roles else []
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
    if "displayname" in keys and "abstract" in keys:  # OpenAlex's works
        roles.setdefault("title", [keys.index("displayname")])
    others = [at for at in spare(roles, headers) if keys[at] not in _BOOKKEEPING]
    if "annotationid" in keys and len(others) == 1:
        roles.setdefault("labels", others)


CORPUS = Schema(
    headers={
        "ut": "id",
        "(doc|document)id|docno": "id",
        "id": "id",
        "pmid|pubmedid": "id",
        f"{_DOCUMENT}id": "id",
        "uu?id|eid|identifier|key|utuniquewosid|pui": "id",
        "doi": "id",
        f"{_DOCUMENT}?title|titles|ti|headline|titel|titre|titulo": "title",
        BODY: "text",
        "descriptions?|summary|document|doc|sentence|article|message|tokens|words"
        "|beschreibung": "text",
        "data": "text",
        f"{_LABEL}(id|uri|ui|code)s?": "labels",
        "labels?|mesh(major|terms|headings)?|subject(heading)?s|descriptors|cats"
        "|emtree(medical|drug)indexterms": "labels",
        "(tag|topic|genre|target)s?|category|categories|class(es)?|concepts|terms|subject|codes"
        f"|(manual|automatic)tags|schlagworter?|{_LABEL}names?": "labels",
        "keywords?|(author|index)keywords|keywordsplus": "labels",
        "annotations|completions|choices": "labels",
        "(publication|pub)?year|py|yearpublished|(erscheinungs)?jahr|annee": "year",
        "(publication|pub)?date|(date)?published|issued|created|datum|fecha": "year",
        "answer": "answer",  # Prodigy's: "reject" and "ignore" undo a row's labels
    },
    numbered=("labels",),
    translated=(),
    complete=_complete_corpus,
    essential=("text", "title", "labels"),
    examples=(["id", "text", "labels"],),
)
