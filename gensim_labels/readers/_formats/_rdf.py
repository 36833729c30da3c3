"""Labels from RDF (SKOS, SKOS-XL, ISO 25964, the GND's ontology, OWL), and OBO Graphs."""

import html
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from gensim_labels.errors import examples
from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._formats._rdf_syntax import NO_BASE, triples
from gensim_labels.readers._languages import by_preference, main_code
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import LABELS, TRUNCATED
from gensim_labels.readers._values import clean

_OBO = "http://purl.obolibrary.org/obo/"
_CONCEPT = "http://www.w3.org/2004/02/skos/core#Concept"
_CLASS = "http://www.w3.org/2002/07/owl#Class"
_DEPRECATED_CLASS = "http://www.w3.org/2002/07/owl#DeprecatedClass"  # OWL 1's way to retire one
_CLASSES = {_CLASS, "http://www.w3.org/2000/01/rdf-schema#Class"}
_NO_CONCEPT = re.compile(r"[#/](\w*(Scheme|Collection|Group|Array|Property)|Label|Ontology|Class)$")
_KINDS = "(General|Generic|Partitive|Instantial|Preferred)"  # of ISO 25964, the GND and Getty
# Each field, and how the URIs of its predicates end.
_FIELDS = {
    "type": "rdf-syntax-ns#type",
    "prefLabel": "(skos/core|skos-xl)#prefLabel",
    "gndName": r"gnd#preferredName(ForThe\w+)?",
    "label": "rdf-schema#label",
    "altLabel": r"(skos/core|skos-xl)#(alt|hidden)Label|gnd#variantName(ForThe\w+)?"
    r"|oboInOwl#has\w*Synonym|IAO_0000118",
    "value": "skos-xl#literalForm|rdf-syntax-ns#value",
    "definition": "(skos/core|gnd)#definition|IAO_0000115|oboInOwl#hasDefinition",
    "xlDefinition": "euvoc#xlDefinition",
    "scopeNote": "skos/core#scopeNote|gnd#biographicalOrHistoricalInformation",
    "comment": "rdf-schema#comment|dc/(terms|elements/1.1)/description",
    "notation": "skos/core#notation|gnd#gndIdentifier",
    "broader": f"skos/core#broader|#broader(Term|(Term)?{_KINDS})",
    "narrower": f"skos/core#narrower|#narrower(Term|(Term)?{_KINDS})",
    "transitive": "skos/core#(broader|narrower)Transitive",
    "subClassOf": "rdf-schema#subClassOf",
    "equivalent": "owl#equivalentClass",
    "intersection": "owl#intersectionOf",
    "first": "rdf-syntax-ns#first",
    "rest": "rdf-syntax-ns#rest",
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
        if language is not None and subject.startswith(_OBO) and re.fullmatch(r"\w+(:\w+)?", value):
            value = _OBO + value.replace(":", "_")
        if value.endswith("oboInOwl#ObsoleteClass") and field == "subClassOf":
            self.add(subject, "deprecated", "true", "")
        if value == _DEPRECATED_CLASS and field == "type":
            self.add(subject, "deprecated", "true", "")
            value = _CLASS
        if field == "equivalent" and subject.startswith("_:"):  # it holds both ways
            subject, value = value, subject
        if field in _INVERSES:
            subject, field, value = value, _INVERSES[field], subject
        self.links[field][subject].append(value)
        self.source.check(len(self.links[field]) // 4, LABELS)  # notes and axioms have types too

    def texts(self, subject: str, *fields: str) -> Texts:
        """Give each language's texts from the first field that has any, or from its resources."""
        texts: Texts = {}
        values, labels = self.literals["value"], self.literals["label"]
        for field in fields:
            pairs = self.literals[field].get(subject, [])
            for node in self.links[field].get(subject, ()):
                pairs = pairs + (values.get(node) or labels.get(node, []))
            taken = set(texts)
            for language, text in sorted(set(pairs)):  # statements have no order
                if language not in taken:
                    texts.setdefault(language, []).append(text)
        return texts

    def superclasses(self, id: str) -> list[str]:
        """Return the named classes that a class is under, also by way of an intersection."""
        found = list(self.links["subClassOf"].get(id, ()))
        pending = [id, *(x for x in self.links["equivalent"].get(id, ()) if x.startswith("_:"))]
        pending += [x for x in found if x.startswith("_:")]
        seen = set(pending)
        for node in pending:  # it grows by the cells of lists, and by intersections in them
            members = self.links["first"].get(node, [])
            found += members
            cells = [*self.links["intersection"].get(node, ()), *self.links["rest"].get(node, ())]
            for inner in [*cells, *(x for x in members if x.startswith("_:"))]:
                if inner not in seen:
                    seen.add(inner)
                    pending.append(inner)
        return _named_classes(found)

    def typed(self, kinds: set[str]) -> list[str]:
        return [id for id, types in self.links["type"].items() if not kinds.isdisjoint(types)]


def read(source: Source) -> Vocabulary:
    graph = _Graph(source)
    for triple in triples(source):
        field = _field(triple.predicate.value)
        if field:
            value = triple.object
            language = (value.language or "") if hasattr(value, "language") else None
            graph.add(_text(triple.subject), field, _text(value), language)
    return _vocabulary(graph)


def read_obographs(source: Source) -> Vocabulary:
    graph = _Graph(source)
    try:
        for part in json.loads("".join(x for _, x in source.chunks(whole_lines=False)))["graphs"]:
            # Beside typed nodes, one without a type is a subset or a kind of synonym.
            usual = "" if any("type" in node for node in part.get("nodes", ())) else "CLASS"
            for node in part.get("nodes", ()):
                _add_node(graph, node, node.get("type", usual))
            for edge in part.get("edges", ()):
                if edge["pred"] == "is_a" or edge["pred"].endswith("subClassOf"):
                    graph.add(clean(edge["sub"]), "subClassOf", clean(edge["obj"]))
            for axiom in part.get("logicalDefinitionAxioms", ()):
                for genus in axiom.get("genusIds", ()):
                    graph.add(clean(axiom["definedClassId"]), "subClassOf", clean(genus))
    except json.JSONDecodeError as error:
        raise source.error(f"the JSON is malformed, or {TRUNCATED}", error.lineno) from None
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise source.error(f"it does not have the form of OBO Graphs ({error!r})") from None
    return _vocabulary(graph)


def _add_node(graph: _Graph, node: dict[str, Any], kind: str) -> None:
    meta = node.get("meta") or {}
    stated = [("type", _CLASS if kind == "CLASS" else kind), ("label", node.get("lbl"))]
    stated += [("deprecated", meta.get("deprecated"))]
    stated += [("definition", (meta.get("definition") or {}).get("val"))]
    stated += [("altLabel", x["val"]) for x in meta.get("synonyms", ())]
    stated += [(_field(x["pred"]), x["val"]) for x in meta.get("basicPropertyValues", ())]
    for field, value in filter(all, stated):
        graph.add(clean(node["id"]), field, clean(str(value)), "")


@lru_cache(maxsize=4096)
def _field(predicate: str) -> str:
    return next((x for x, end in _FIELDS.items() if re.search(f"(?:{end})$", predicate)), "")


@lru_cache(maxsize=8)  # a subject comes many times in a row
def _text(term: Any) -> str:
    kind = type(term).__name__
    text = term.value.removeprefix(NO_BASE) if kind in ("NamedNode", "Literal") else str(term)
    if kind == "Literal" and "<" in text and term.datatype.value.endswith(("Literal", "HTML")):
        parted = re.sub(r"</?(p|br|li|div)\b[^<>]*>", " ", text)
        text = " ".join(html.unescape(re.sub(r"<[^<>]*>", "", parted)).split())
    return clean(text)


def _vocabulary(graph: _Graph) -> Vocabulary:
    source, gone = graph.source, graph.literals["deprecated"]
    concepts = [] if source.options.format == "owl" else _concepts(graph)
    classes = _named_classes(dict.fromkeys([*graph.typed(_CLASSES), *graph.links["subClassOf"]]))
    if not concepts and not classes:
        raise source.error("nothing in it is a skos:Concept or an owl:Class")
    if 0 < len(concepts) < sum(id in graph.literals["label"] for id in classes):
        source.warn(
            "its few SKOS concepts were read. For its classes, pass format='owl'.",
            option="format",
            values=["owl"],
        )
    live = [id for id in concepts or classes if id not in gone]
    names = {x: graph.texts(x, "prefLabel", "gndName" if concepts else "label") for x in live}
    for id in (id for id in live if not names[id]):
        names[id] = graph.texts(id, "label") if concepts else {"": [id.removeprefix(_space(id))]}
    uses = Counter(tag for texts in names.values() for tag in texts)
    order = sorted(uses, key=lambda tag: (-uses[tag], tag))
    order = by_preference(order, source.options.language)
    entries = {id: _entry(graph, id, names[id], order, is_class=not concepts) for id in live}
    vocabulary = Vocabulary()
    is_punned = bool(concepts and graph.links["subClassOf"])  # its concepts are classes too
    for id, entry in entries.items():
        if is_punned:
            entry.parents = [*entry.parents, *(x for x in graph.superclasses(id) if x in entries)]
        parents = (x for x in entry.parents if x in entries or not x.startswith("_:"))
        entry.parents = sorted(entries[x].id if x in entries else x for x in parents)
        vocabulary.add(entry)
    heirs = graph.links["replacedBy"]
    for old in [id for id in (*(concepts or classes), *heirs) if id not in entries]:
        vocabulary.retire(old, [x for x in heirs.get(old, ()) if not x.startswith("_:")])
    if graph.links["transitive"] and not any(entry.parents for entry in entries.values()):
        source.warn("it was read without a hierarchy, as broaderTransitive makes no edge")
    return vocabulary


def _concepts(graph: _Graph) -> list[str]:
    """Return what is typed as a concept, or is named and treated as one."""
    broader, types = graph.links["broader"], graph.links["type"]
    kinds = {_CONCEPT}
    for _ in range(20):  # levels of subclasses
        kinds |= {x for x, above in graph.links["subClassOf"].items() if kinds.intersection(above)}
    placed = {*broader, *graph.links["scheme"], *(x for above in broader.values() for x in above)}
    named = [
        id
        for id in (*graph.literals["prefLabel"], *graph.links["prefLabel"])
        if not any(map(_NO_CONCEPT.search, types.get(id, ())))
        if id in placed or all(x.endswith("Concept") for x in types.get(id, ()))
    ]
    concepts = dict.fromkeys([*graph.typed(kinds), *graph.literals["gndName"]])
    # A lone name may be that of a source or a publisher.
    spaces = set(map(_space, concepts)) or set(map(_space, named))
    schemes = {scheme for found in graph.links["scheme"].values() for scheme in found}
    named = [x for x in named if x in placed or (_space(x) in spaces and x not in schemes)]
    concepts |= dict.fromkeys(named)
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
        graph.source.warn(f"left out other vocabularies' concepts that it maps to ({found})")
    return _without_blank_nodes(graph, [id for id in concepts if id not in foreign])


def _without_blank_nodes(graph: _Graph, concepts: list[str]) -> list[str]:
    """Among concepts with URIs, one without is a mere mention, as LCSH's unlinked see-also is."""
    blank = [id for id in concepts if id.startswith("_:")]
    if not blank or len(blank) == len(concepts):
        return concepts
    names = [
        name for id in blank for texts in graph.texts(id, "prefLabel").values() for name in texts
    ]
    graph.source.warn(f"left out concepts that have no URI ({len(blank):,}: {examples(names, 3)})")
    return [id for id in concepts if not id.startswith("_:")]


def _named_classes(ids: Iterable[str]) -> list[str]:
    """Leave out restrictions, which are blank nodes, and the class of all things."""
    builtin = ("_:", "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2000/01/rdf-schema#")
    return [id for id in ids if not id.startswith(builtin) and "oboInOwl#" not in id]


def _space(uri: str) -> str:
    return uri[: 1 + max(map(uri.rfind, "/#:"))]


def _entry(graph: _Graph, id: str, names: Texts, order: list[str], is_class: bool) -> Entry:
    """`order` has the vocabulary's languages, the preferred one first."""
    options = graph.source.options
    language = next((tag for tag in order if tag in names), "")
    name = names.get(language, [""])[0]
    described_by = ["definition", "xlDefinition", "scopeNote"]
    if is_class:
        described_by.append("comment")
    notes = graph.texts(id, *described_by)
    tags = by_preference(dict.fromkeys(x for x in (*order, *notes) if x in notes), options.language)
    kept = {"", *map(main_code, (language or options.language or "en", *options.languages))}
    others = [(tag, texts[1:]) for tag, texts in names.items()]
    others += graph.texts(id, "altLabel").items()
    notations = [code for codes in graph.texts(id, "notation").values() for code in codes]
    if is_class and re.fullmatch(rf"{_OBO}\w+_\w+", id):  # corpora say GO:1
        notations.append(id.removeprefix(_OBO).replace("_", ":", 1))
    parents = graph.superclasses(id) if is_class else []
    return Entry(
        name if id.startswith("_:") and name else id,  # a blank node's id changes with each read
        name,
        " ".join(notes[tags[0]]) if tags else "",
        [x for tag, texts in others if main_code(tag) in kept for x in texts if x != name],
        parents or graph.links["broader"].get(id, []),
        notations,
        {tag: texts[0] for tag, texts in names.items() if tag},
    )
