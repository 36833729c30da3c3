"""Make a DAG of labels as they were given, and report what that took."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._utils import checks
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy._index import LabelIndex
from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._label_list import LabelList

MAX_DEPTH = 20_000

Edge = tuple[str, str]


class Repairs(NamedTuple):
    """What was left out of the labels as they were given. Edges are (parent, child)."""

    cut_edges: tuple[Edge, ...] = ()
    undefined_parents: tuple[Edge, ...] = ()
    repeated_ids: tuple[str, ...] = ()

    @classmethod
    def from_lists(cls, saved: Mapping[str, Any]) -> "Repairs":
        return cls(
            cut_edges=tuple(map(tuple, saved["cut_edges"])),
            undefined_parents=tuple(map(tuple, saved["undefined_parents"])),
            repeated_ids=tuple(saved["repeated_ids"]),
        )


class Graph(NamedTuple):
    """The data of a `Taxonomy`. `order` (labels,) has the rows in the order they were given."""

    label_index: LabelIndex
    order: np.ndarray
    retired: dict[str, str | None]
    repairs: Repairs


@dataclass(frozen=True, repr=False)
class TaxonomyReport:
    """A taxonomy's size, and the faults in the labels as they were given.

    Each edge is a pair (parent, child).

    Attributes
    ----------
    labels, edges, roots, depth, retired : int
        The size of the taxonomy, and the number of its retired ids.
    cut_edges, undefined_parents : tuple of edges
        The edges that were left out, because they closed a cycle or led to no label.
    repeated_ids, missing_descriptions : tuple of str
        The ids that were given twice, and those of the labels without a description.
    duplicate_names : tuple of str
        The names that several labels share.
    redundant_edges : tuple of edges
        The edges that a longer path implies. They are kept; see `Taxonomy.transitive_reduction`.

    Examples
    --------
    >>> from gensim_labels import Taxonomy
    >>> Taxonomy([Label("dog", parents="dog")]).report.cut_edges
    (('dog', 'dog'),)
    """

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
    redundant_edges: tuple[Edge, ...] = ()  # pickles of formats 1 and 2 lack this field

    def __repr__(self) -> str:
        lines = []
        for field in fields(self):
            value = getattr(self, field.name)
            count = value if isinstance(value, int) else len(value)
            shown = f" ({examples(value, 3)})" if count and isinstance(value, tuple) else ""
            lines.append(f"{field.name.replace('_', ' ')}: {count:,}{shown}")
        return "\n".join(lines)


def report_on(graph: Graph) -> TaxonomyReport:
    index, order = graph.label_index, graph.order.tolist()
    names, descriptions = index.labels.column("name"), index.labels.column("description")
    uses = Counter(names[row] for row in order)
    return TaxonomyReport(
        labels=len(index),
        edges=len(index.parents.values),
        roots=int((index.parents.lengths == 0).sum()),
        depth=int(index.depths.max(initial=0)),
        retired=len(graph.retired),
        missing_descriptions=tuple(index.ids[row] for row in order if not descriptions[row]),
        duplicate_names=tuple(name for name, count in uses.items() if count > 1),
        redundant_edges=tuple(redundant_edges(index)),
        **graph.repairs._asdict(),
    )


def redundant_edges(index: LabelIndex) -> list[Edge]:
    """Return the edges to a parent that is also above another of the child's parents."""
    size = len(index)
    if len(index.direct_parents.values) == len(index.parents.values):
        return []
    keys = np.setdiff1d(index.parents.keys(size), index.direct_parents.keys(size))
    return [(index.ids[key % size], index.ids[key // size]) for key in keys.tolist()]


def clean(given: Iterable[Label], retired: Mapping[Any, Any]) -> Graph:
    """Index the labels, with only those edges that lead to a label and close no cycle."""
    labels, repeated = by_id(given)
    heirs = follow_chains(retired, labels)
    undefined = _resolve_parents(labels, heirs)
    index = _indexed(labels)
    cut = back_edges(index) if index.has_cycle else []
    for parent, child in cut:
        others = [other for other in labels[child].parents if other != parent]
        labels[child] = replace(labels[child], parents=tuple(others))
    if cut:
        index = _indexed(labels)
    check_depth(index)
    repairs = Repairs(tuple(cut), tuple(undefined), tuple(repeated))
    return Graph(index, index.rows(labels), heirs, repairs)


def back_edges(index: LabelIndex) -> list[Edge]:
    """Find the edges that close a cycle, in a depth-first search from the roots.

    Cutting every edge to a visited label, as the label spaces paper words it, would also delete
    each second parent.
    """
    import networkx as nx

    parents, children = index.children.row_indices(), index.children.values
    has_parent = set(children[parents != children].tolist())
    graph = nx.DiGraph()
    graph.add_nodes_from(sorted(range(len(index)), key=has_parent.__contains__))
    graph.add_edges_from(zip(parents.tolist(), children.tolist(), strict=True))
    path, cut = set(), []
    for parent, child, kind in nx.dfs_labeled_edges(graph):
        if kind == "forward":
            path.add(child)
        elif kind == "reverse":
            path.discard(child)
        elif child in path:
            cut.append((index.ids[parent], index.ids[child]))
    return cut


def check_depth(index: LabelIndex) -> None:
    too_deep = np.flatnonzero(index.depths == MAX_DEPTH + 1)
    if len(too_deep):
        raise InputError(
            f"Label {index.ids[too_deep[0]]!r} is deeper than the limit of {MAX_DEPTH:,} levels"
        )


def by_id(given: Iterable[Label]) -> tuple[dict[str, Label], list[str]]:
    """Return the labels by id, and the ids that were given more than once."""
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


def follow_chains(retired: Mapping[Any, Any], live: Container[str]) -> dict[str, str | None]:
    """Return each retired id's live heir, or None."""
    step = {}
    for old, new in retired.items():
        id = checks.identifier("A retired id", old)
        step[id] = None if new is None else checks.identifier("A replacement id", new)
    heirs: dict[str, str | None] = {}
    for start in step:
        chain: dict[str, None] = {}
        at: str | None = start
        # A chain ends at a live label, at an id whose heir is known, or where it runs in a circle.
        while at is not None and at not in live and at not in heirs and at not in chain:
            chain[at] = None
            at = step.get(at)
        heir = at if at is None or at in live else heirs.get(at)
        heirs.update({old: heir for old in chain if old in step})
    return heirs


def _resolve_parents(labels: dict[str, Label], heirs: Mapping[str, str | None]) -> list[Edge]:
    """Put heirs in the place of retired parents, and drop and list the undefined ones."""
    undefined = []
    for id, label in labels.items():
        if all(map(labels.__contains__, label.parents)):
            continue
        live = {x: x if x in labels else heirs.get(x) for x in label.parents}
        undefined += [(parent, id) for parent, heir in live.items() if heir is None]
        labels[id] = replace(label, parents=tuple(filter(None, live.values())))
    return undefined


def _indexed(labels: Mapping[str, Label]) -> LabelIndex:
    ids = sorted(labels)
    row = dict(zip(ids, range(len(ids)), strict=True))
    listed = [labels[id] for id in ids]
    offsets = offsets_of([len(label.parents) for label in listed])
    parents = Ragged(offsets, np.array([row[x] for label in listed for x in label.parents]))
    rising = Ragged.from_keys(parents.keys(len(ids)), len(ids), len(ids))
    index = LabelIndex(ids, LabelList(listed), rising)
    index.row = row
    return index
