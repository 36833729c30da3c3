"""From statements to labels: SKOS, SKOS-XL, ISO 25964, the GND's ontology, OWL and OBO Graphs."""

import html
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from gensim_labels.errors import examples, warn
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._formats._rdf import NO_BASE, triples
from gensim_labels.readers._languages import by_preference, main_code
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import MAX_LABELS, TOO_MANY_LABELS, TRUNCATED
from gensim_labels.readers._values import clean

_OBO = "http://purl.obolibrary.org/obo/"
_CONCEPT = "http://www.w3.org/2004/02/skos/core#Concept"
_CLASS = "http://www.w3.org/2002/07/owl#Class"
_NO_CONCEPT = re.compile(r"[#/](\w*(Scheme|Collection|Group|Array|Property)|Label|Ontology|Class)$")
_KINDS = "(Generic|Partitive|Instantial)"
# Each field, and how the URIs of its predicates end.
_FIELDS = {
    "type": "rdf-syntax-ns#type",
    "prefLabel": "(skos/core|skos-xl)#prefLabel",
    "gndName": r"gnd#preferredName(ForThe\w+)?",
    "label": "rdf-schema#label",
    "altLabel": r"(skos/core|skos-xl)#(alt|hidden)Label|gnd#variantName(ForThe\w+)?"
    r"|oboInOwl#has\w*Synonym|IAO_0000118",
    "value": "skos-xl#literalForm|rdf-syntax-ns#value",
    "definition": "(skos/core|gnd)#definition|IAO_0000115",
    "xlDefinition": "euvoc#xlDefinition",
    "scopeNote": "skos/core#scopeNote|gnd#biographicalOrHistoricalInformation",
    "comment": "rdf-schema#comment|dc/(terms|elements/1.1)/description",
    "notation": "skos/core#notation|gnd#gndIdentifier",
    "broader": f"skos/core#broader|#broader{_KINDS}|gnd#broaderTerm(General|{_KINDS})",
    "narrower": f"skos/core#narrower|#narrower{_KINDS}|gnd#narrowerTerm(General|{_KINDS})",
    "transitive": "skos/core#(broader|narrower)Transitive",
    "subClassOf": "rdf-schema#subClassOf",
    "scheme": "skos/core#(inScheme|topConceptOf)",
    "hasTop": "skos/core#hasTopConcept",
    "match": r"skos/core#\w+Match|#has\w+ExternalAuthority",
    "deprecated": "[#/:](?i:deprecated)",
    "replacedBy": "dc/terms/isReplacedBy|IAO_0100001",
    "replaces": "dc/terms/replaces|oboInOwl#hasAlternativeId|dnb#deprecatedUri",
}
_INVERSES = {"narrower": "broader", "replaces": "replacedBy", "hasTop": "scheme"}
_LINKS = {*_INVERSES, *_INVERSES.values(), "type", "subClassOf", "match", "transitive"}

Texts = dict[str, list[str]]  # by language tag


class _Graph:
    """The few kinds of statement that make a label, by field and subject."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.links: dict[str, dict[str, list[str]]] = {x: defaultdict(list) for x in _FIELDS}
        self.literals: dict[str, dict[str, list[tuple[str, str]]]] = {x: {} for x in _FIELDS}

    def add(self, subject: str, field: str, value: str, language: str | None = None) -> None:
        """Keep a statement. `language` is None for a resource, and "" for an untagged text."""
        if language is not None and field not in _LINKS:
            if value and (field != "deprecated" or value.lower() in ("true", "1")):
                self.literals[field].setdefault(subject, []).append((language, value))
            return
        # Converters may write a URI as a text, and OBO's tools write GO:1 for theirs.
        if language is not None and subject.startswith(_OBO) and re.fullmatch(r"\w+:\w+", value):
            value = _OBO + value.replace(":", "_")
        if field in _INVERSES:
            subject, field, value = value, _INVERSES[field], subject
        self.links[field][subject].append(value)
        if len(self.links[field]) > 4 * MAX_LABELS:  # notes and axioms have types too
            raise self.source.error(TOO_MANY_LABELS)

    def texts(self, subject: str, *fields: str) -> Texts:
        """Give each language's texts from the first field that has any, or from its resources."""
        texts: Texts = {}
        for field in fields:
            pairs = self.literals[field].get(subject, [])
            for node in self.links[field].get(subject, ()):
                pairs = pairs + self.literals["value"].get(
                    node, self.literals["label"].get(node, [])
                )
            taken = set(texts)
            for language, text in sorted(set(pairs)):  # statements have no order
                if language not in taken:
                    texts.setdefault(language, []).append(text)
        return texts

    def typed(self, *kinds: str) -> list[str]:
        return [id for id, types in self.links["type"].items() if not set(kinds).isdisjoint(types)]


def read(source: Source) -> Vocabulary:
    graph = _Graph(source)
    for triple in triples(source):
        if field := _field(triple.predicate.value):
            value = triple.object
            graph.add(_text(triple.subject), field, _text(value), _language(value))
    return _vocabulary(graph)


def read_obographs(source: Source) -> Vocabulary:
    graph = _Graph(source)
    try:
        for part in json.loads("".join(x for _, x in source.chunks(whole_lines=False)))["graphs"]:
            for node in part.get("nodes", ()):
                _add_node(graph, node)
            for edge in part.get("edges", ()):
                if edge["pred"] == "is_a" or edge["pred"].endswith("subClassOf"):
                    graph.add(clean(edge["sub"]), "subClassOf", clean(edge["obj"]))
    except json.JSONDecodeError as error:
        raise source.error(f"the JSON is malformed, or {TRUNCATED}", error.lineno) from None
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise source.error(f"it does not have the form of OBO Graphs ({error!r})") from None
    return _vocabulary(graph)


def _add_node(graph: _Graph, node: dict[str, Any]) -> None:
    id, meta = clean(node["id"]), node.get("meta") or {}
    if node.get("type", "CLASS") != "CLASS":
        return
    graph.add(id, "type", _CLASS)
    graph.add(id, "label", clean(node.get("lbl") or ""), "")
    graph.add(id, "deprecated", str(meta.get("deprecated")), "")
    graph.add(id, "definition", clean((meta.get("definition") or {}).get("val", "")), "")
    for synonym in meta.get("synonyms", ()):
        graph.add(id, "altLabel", clean(synonym["val"]), "")
    for pair in meta.get("basicPropertyValues", ()):
        if field := _field(pair["pred"]):
            graph.add(id, field, clean(pair["val"]), "")


@lru_cache(maxsize=4096)
def _field(predicate: str) -> str | None:
    return next((x for x, end in _FIELDS.items() if re.search(f"(?:{end})$", predicate)), None)


def _language(term: Any) -> str | None:
    return (term.language or "") if hasattr(term, "language") else None


def _text(term: Any) -> str:
    kind = type(term).__name__
    if (
        kind == "Literal"
        and "<" in term.value
        and term.datatype.value.endswith(("Literal", "HTML"))
    ):
        parted = re.sub(r"</?(p|br|li|div)\b[^<>]*>", " ", term.value)
        return clean(" ".join(html.unescape(re.sub(r"<[^<>]*>", "", parted)).split()))
    return (
        clean(term.value.removeprefix(NO_BASE)) if kind in ("NamedNode", "Literal") else str(term)
    )


def _vocabulary(graph: _Graph) -> Vocabulary:
    source, gone = graph.source, graph.literals["deprecated"]
    concepts = [] if source.options.format == "owl" else _concepts(graph)
    classes = _classes(graph)
    if not concepts and not classes:
        raise source.error("nothing in it is a skos:Concept or an owl:Class")
    if concepts and sum(id in graph.literals["label"] for id in classes) > 10 * len(concepts):
        warn(f"{source.name}: its few SKOS concepts were read. For its classes, pass format='owl'.")
    live = [id for id in concepts or classes if id not in gone]
    names = {id: _names(graph, id, is_class=not concepts) for id in live}
    uses = Counter(tag for texts in names.values() for tag in texts)
    order = sorted(uses, key=lambda tag: (-uses[tag], tag))
    order = by_preference(order, source.options.language)
    entries = {id: _entry(graph, id, names[id], order, is_class=not concepts) for id in live}
    vocabulary = Vocabulary()
    for entry in entries.values():
        entry.parents = sorted(entries[id].id if id in entries else id for id in entry.parents)
        vocabulary.add(entry)
    heirs = graph.links["replacedBy"]
    for old in [id for id in (*(concepts or classes), *heirs) if id not in entries]:
        vocabulary.retired[old] = min(heirs.get(old, ()), default=None)
    if graph.links["transitive"] and not any(entry.parents for entry in entries.values()):
        warn(f"{source.name} was read without a hierarchy: broaderTransitive makes no edge")
    return vocabulary


def _concepts(graph: _Graph) -> list[str]:
    """Give what is typed as a concept, or is named and treated as one."""
    kinds = {_CONCEPT}
    for _ in range(20):  # levels of subclasses
        kinds |= {x for x, above in graph.links["subClassOf"].items() if kinds.intersection(above)}
    broader, types = graph.links["broader"], graph.links["type"]
    placed = {*broader, *graph.links["scheme"], *(x for above in broader.values() for x in above)}
    named = [
        id
        for id in (*graph.literals["prefLabel"], *graph.links["prefLabel"])
        if (id in placed or id not in types) and not any(map(_NO_CONCEPT.search, types.get(id, ())))
    ]
    concepts = dict.fromkeys([*graph.typed(*kinds), *graph.literals["gndName"]])
    # A lone name may be that of a source or a publisher.
    spaces = set(map(_space, concepts)) or set(map(_space, named))
    schemes = {scheme for found in graph.links["scheme"].values() for scheme in found}
    concepts |= {
        x: None for x in named if x in placed or (_space(x) in spaces and x not in schemes)
    }
    # LCSH, for one, also describes the concepts of other vocabularies that it maps to.
    matches = graph.links["match"]
    foreign = {
        other: None
        for id, others in matches.items()
        for other in others
        if other in concepts and other not in placed and _space(other) != _space(id)
        if id in placed or other not in matches
    }
    if foreign:
        found = f"{len(foreign):,}: {examples(foreign, 3)}"
        warn(
            f"{graph.source.name}: left out other vocabularies' concepts that it maps to ({found})"
        )
    return [id for id in concepts if id not in foreign]


def _classes(graph: _Graph) -> list[str]:
    typed = graph.typed(_CLASS, "http://www.w3.org/2000/01/rdf-schema#Class")
    return _named_classes(dict.fromkeys([*typed, *graph.links["subClassOf"]]))


def _named_classes(ids: Iterable[str]) -> list[str]:
    """Leave out restrictions, which are blank nodes, and the class of all things."""
    builtin = ("_:", "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2000/01/rdf-schema#")
    return [id for id in ids if not id.startswith(builtin) and "oboInOwl#" not in id]


def _space(uri: str) -> str:
    return uri[: 1 + max(map(uri.rfind, "/#:"))]


def _names(graph: _Graph, id: str, is_class: bool) -> Texts:
    if is_class:
        return graph.texts(id, "prefLabel", "label") or {"": [id.removeprefix(_space(id))]}
    return graph.texts(id, "prefLabel", "gndName") or graph.texts(id, "label")


def _entry(graph: _Graph, id: str, names: Texts, order: list[str], is_class: bool) -> Entry:
    """`order` has the vocabulary's languages, the preferred one first."""
    options = graph.source.options
    language = next((tag for tag in order if tag in names), "")
    name = names.get(language, [""])[0]
    notes = graph.texts(id, "definition", "xlDefinition", "scopeNote", *["comment"] * is_class)
    tags = by_preference(dict.fromkeys(x for x in (*order, *notes) if x in notes), options.language)
    kept = {"", *map(main_code, (language or options.language or "en", *options.languages))}
    synonyms = [x for tag, texts in names.items() if main_code(tag) in kept for x in texts[1:]]
    for tag, texts in graph.texts(id, "altLabel").items():
        synonyms += texts if main_code(tag) in kept else []
    notations = [code for codes in graph.texts(id, "notation").values() for code in codes]
    if is_class and re.fullmatch(rf"{_OBO}\w+_\w+", id):  # corpora say GO:1
        notations.append(id.removeprefix(_OBO).replace("_", ":", 1))
    parents = graph.links["subClassOf" if is_class else "broader"].get(id, [])
    return Entry(
        name if id.startswith("_:") and name else id,  # a blank node's id changes with each read
        name,
        " ".join(notes[tags[0]]) if tags else "",
        [text for text in synonyms if text != name],
        _named_classes(parents) if is_class else parents,
        notations,
        {tag: texts[0] for tag, texts in names.items() if tag},
    )
