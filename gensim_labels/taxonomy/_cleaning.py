"""Make a DAG of labels as they were given, and report what that took."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from gensim_labels._utils import checks
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy._label import Label

if TYPE_CHECKING:
    import networkx as nx

# Models list every label's ancestors, which grows with the square of the depth. MeSH is 13 deep.
MAX_DEPTH = 20_000

Edge = tuple[str, str]


@dataclass(frozen=True, repr=False)
class TaxonomyReport:
    """What a `Taxonomy` holds, and what was cut, dropped or missing. Edges are (parent, child)."""

    labels: int
    edges: int
    roots: int
    depth: int
    retired: int
    cut_edges: tuple[Edge, ...]
    undefined_parents: tuple[Edge, ...]
    repeated_ids: tuple[str, ...]
    missing_descriptions: tuple[str, ...]
    duplicate_names: tuple[str, ...]

    def __repr__(self) -> str:
        lines = []
        for field in fields(self):
            value = getattr(self, field.name)
            count = value if isinstance(value, int) else len(value)
            shown = f" ({examples(value, 3)})" if count and isinstance(value, tuple) else ""
            lines.append(f"{field.name.replace('_', ' ')}: {count:,}{shown}")
        return "\n".join(lines)

    @classmethod
    def _from_state(cls, state: Mapping[str, Any]) -> "TaxonomyReport":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

        return cls(**{name: frozen(value) for name, value in state.items()})


def clean(
    given: Iterable[Label], retired: Mapping[Any, Any]
) -> tuple[dict[str, Label], dict[str, str | None], TaxonomyReport]:
    """Give the labels by id with only DAG edges, each retired id's live heir, and the report."""
    labels, repeated = _by_id(given)
    heirs = _follow_chains(retired, labels)
    edges, undefined = _edges(labels, heirs)
    graph = parent_graph(labels, edges)
    cut = _back_edges(graph)
    graph.remove_edges_from(cut)
    kept: dict[str, list[str]] = defaultdict(list)
    for parent, child in edges:
        if graph.has_edge(parent, child):
            kept[child].append(parent)
    for id, label in labels.items():
        if label.parents != tuple(kept[id]):
            labels[id] = replace(label, parents=tuple(kept[id]))
    report = TaxonomyReport(
        labels=len(labels),
        edges=graph.number_of_edges(),
        roots=sum(not label.parents for label in labels.values()),
        depth=_depth(graph),
        retired=len(heirs),
        cut_edges=tuple(cut),
        undefined_parents=tuple(undefined),
        repeated_ids=tuple(repeated),
        missing_descriptions=tuple(id for id, label in labels.items() if not label.description),
        duplicate_names=_duplicate_names(labels.values()),
    )
    return labels, heirs, report


def parent_graph(ids: Iterable[str], edges: Iterable[Edge]) -> "nx.DiGraph":
    """Build the graph with roots first and all else sorted, so the input's order never matters."""
    import networkx as nx

    edges = sorted(edges)
    has_parent = {child for parent, child in edges if parent != child}
    graph = nx.DiGraph()
    graph.add_nodes_from(sorted(ids, key=lambda id: (id in has_parent, id)))
    graph.add_edges_from(edges)
    return graph


def _by_id(given: Iterable[Label]) -> tuple[dict[str, Label], list[str]]:
    labels: dict[str, Label] = {}
    repeated: dict[str, None] = {}
    for label in given:
        if not isinstance(label, Label):
            raise InputError(f"A taxonomy holds Label objects, not {type(label).__name__}")
        if label.id in labels:
            if labels[label.id] != label:
                raise InputError(
                    f"Two different labels have the id {label.id!r}: "
                    f"{labels[label.id]!r:.200} and {label!r:.200}"
                )
            repeated[label.id] = None
        labels[label.id] = label
    return labels, list(repeated)


def _follow_chains(retired: Mapping[Any, Any], live: Mapping[str, Label]) -> dict[str, str | None]:
    step = {
        checks.identifier("A retired id", old): (
            None if new is None else checks.identifier("A replacement id", new)
        )
        for old, new in retired.items()
    }
    heirs: dict[str, str | None] = {}
    for start in step:
        chain: dict[str, None] = {}
        at: str | None = start
        while at is not None and at not in live and at not in heirs and at not in chain:
            chain[at] = None
            at = step.get(at)
        heir = at if at is None or at in live else heirs.get(at)
        heirs.update({old: heir for old in chain if old in step})
    return heirs


def _edges(
    labels: Mapping[str, Label], heirs: Mapping[str, str | None]
) -> tuple[list[Edge], list[Edge]]:
    edges: dict[Edge, None] = {}
    undefined = []
    for label in labels.values():
        for parent in label.parents:
            live = parent if parent in labels else heirs.get(parent)
            if live is None:
                undefined.append((parent, label.id))
            else:
                edges[live, label.id] = None
    return list(edges), undefined


def _back_edges(graph: "nx.DiGraph") -> list[Edge]:
    """Find the edges that close a cycle. Cutting every edge to a visited label, as the label
    spaces paper words it, would also delete each second parent."""
    import networkx as nx

    if nx.is_directed_acyclic_graph(graph):
        return []
    path, cut = set(), []
    for parent, child, kind in nx.dfs_labeled_edges(graph):
        if kind == "forward":
            path.add(child)
        elif kind == "reverse":
            path.discard(child)
        elif child in path:
            cut.append((parent, child))
    return cut


def _depth(graph: "nx.DiGraph") -> int:
    import networkx as nx

    depth = 0
    for depth, level in enumerate(nx.topological_generations(graph), 1):
        if depth > MAX_DEPTH:
            raise InputError(f"Label {level[0]!r} is deeper than the limit of {MAX_DEPTH:,} levels")
    return depth


def _duplicate_names(labels: Iterable[Label]) -> tuple[str, ...]:
    seen: set[str] = set()
    twice: dict[str, None] = {}
    for label in labels:
        if label.name in seen:
            twice[label.name] = None
        seen.add(label.name)
    return tuple(twice)
