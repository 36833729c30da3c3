"""SKOS and SKOS-XL: from statements to labels."""

from collections import Counter, defaultdict
from typing import Any

from gensim_labels.errors import examples, warn
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._parsers._rdf import NO_BASE, triples
from gensim_labels.readers._values import by_preference, clean, same_language

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_TERMS = "http://purl.org/dc/terms/"
_FIELDS = {
    **{
        _SKOS + name: name
        for name in ("definition", "scopeNote", "notation", "broader", "narrower")
    },
    **{space + "prefLabel": "prefLabel" for space in (_SKOS, _XL)},
    **{space + name: "altLabel" for space in (_SKOS, _XL) for name in ("altLabel", "hiddenLabel")},
    **{_SKOS + name: "transitive" for name in ("broaderTransitive", "narrowerTransitive")},
    _XL + "literalForm": "value",
    _RDF + "value": "value",
    "http://publications.europa.eu/ontology/euvoc#xlDefinition": "xlDefinition",
    "http://www.w3.org/2000/01/rdf-schema#label": "label",
    _TERMS + "isReplacedBy": "isReplacedBy",
    _TERMS + "replaces": "replaces",
}

Texts = dict[str, list[str]]  # by language tag


class _Statements:
    """The few kinds of statement that make a label, out of all that a file holds."""

    def __init__(self, source: Source) -> None:
        self.concepts: dict[str, None] = {}
        self.deprecated: dict[str, None] = {}
        self.literals: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        self.links: dict[tuple[str, str], list[str]] = defaultdict(list)
        for triple in triples(source):
            predicate = triple.predicate.value
            if field := _FIELDS.get(predicate):
                self._keep(_key(triple.subject), field, triple.object)
            elif predicate == _RDF + "type":
                if _key(triple.object) == _SKOS + "Concept":
                    self.concepts[_key(triple.subject)] = None
            elif _says_deprecated(predicate, triple.object):
                self.deprecated[_key(triple.subject)] = None

    def texts(self, subject: str, field: str) -> Texts:
        """Give a property's texts, also those held by a label or note resource."""
        pairs = list(self.literals.get((subject, field), ()))
        for node in self.links.get((subject, field), ()):
            pairs += self.literals.get((node, "value")) or self.literals.get((node, "label"), ())
        texts: Texts = {}
        for language, text in sorted(set(pairs)):  # statements have no order
            texts.setdefault(language, []).append(text)
        return texts

    def _keep(self, subject: str, field: str, value: Any) -> None:
        # Converters of spreadsheets may write a concept's URI as a string.
        if hasattr(value, "language") and field not in ("broader", "narrower"):
            if text := clean(value.value):
                self.literals[subject, field].append((value.language or "", text))
        elif field == "narrower":
            self.links[_key(value), "broader"].append(subject)
        elif field == "replaces":
            self.links[_key(value), "isReplacedBy"].append(subject)
        else:
            self.links[subject, field].append(_key(value))


def read(source: Source) -> Vocabulary:
    graph = _Statements(source)
    if not graph.concepts:
        raise source.error(
            "nothing in it is a skos:Concept. For an OWL ontology, use its OBO file."
        )
    live = [id for id in graph.concepts if id not in graph.deprecated]
    names = {id: graph.texts(id, "prefLabel") or graph.texts(id, "label") for id in live}
    order = _language_order(source, Counter(tag for texts in names.values() for tag in texts))
    entries = {id: _entry(graph, id, names[id], order, source.options.language) for id in live}
    vocabulary = Vocabulary()
    for entry in entries.values():
        entry.parents = sorted(entries[id].id if id in entries else id for id in entry.parents)
        vocabulary.add(entry)
    replaced = [old for old, field in graph.links if field == "isReplacedBy" and old not in entries]
    for old in (*(id for id in graph.deprecated if id in graph.concepts), *replaced):
        vocabulary.retired[old] = min(graph.links.get((old, "isReplacedBy"), ()), default=None)
    _warn_of_unread(source, graph, vocabulary)
    return vocabulary


def _warn_of_unread(source: Source, graph: _Statements, vocabulary: Vocabulary) -> None:
    below = (id for id, field in graph.links if field == "broader" and id not in graph.concepts)
    if untyped := [id for id in below if graph.texts(id, "prefLabel")]:
        warn(
            f"{source.path}: left out resources that have a name and a parent but are not typed "
            f"skos:Concept ({len(untyped):,}: {examples(untyped, 3)})"
        )
    is_flat = not any(entry.parents for entry in vocabulary.entries.values())
    if is_flat and any(field == "transitive" for _, field in graph.links):
        warn(f"{source.path} was read without a hierarchy: broaderTransitive makes no edge")


def _language_order(source: Source, uses: Counter[str]) -> dict[str, int]:
    wanted = source.options.language
    if wanted and any(uses) and not any(same_language(tag, wanted) for tag in uses):
        tags = examples(sorted(filter(None, uses)), 30)
        raise source.error(f"no name is in language={wanted!r}. It has {tags}.")
    commonest = sorted(uses, key=lambda tag: (-uses[tag], tag))
    return {tag: rank for rank, tag in enumerate(commonest)}


def _entry(
    graph: _Statements, id: str, names: Texts, order: dict[str, int], wanted: str | None
) -> Entry:
    def best(texts: Texts) -> str:
        tags = sorted(texts, key=lambda tag: order.get(tag, len(order)))
        return by_preference(tags or [""], wanted)[0]

    language = best(names)
    name, *other_names = names.get(language, [""])
    notes = next(
        filter(None, (graph.texts(id, f) for f in ("definition", "xlDefinition", "scopeNote"))), {}
    )
    synonyms = [
        text
        for tag, texts in graph.texts(id, "altLabel").items()
        if not tag or same_language(tag, language or wanted or "en")
        for text in texts
    ]
    return Entry(
        name if id.startswith("_:") and name else id,  # a blank node's id changes with each read
        name,
        " ".join(notes.get(best(notes), ())),
        [text for text in other_names + synonyms if text != name],
        list(graph.links.get((id, "broader"), ())),
        [code for codes in graph.texts(id, "notation").values() for code in codes],
    )


def _key(term: Any) -> str:
    if type(term).__name__ in ("NamedNode", "Literal"):
        return clean(term.value.removeprefix(NO_BASE))
    return str(term)


def _says_deprecated(predicate: str, value: Any) -> bool:
    named = predicate.lower().endswith(("#deprecated", "/deprecated", ":deprecated"))
    return named and getattr(value, "value", "").strip().lower() in ("true", "1")
