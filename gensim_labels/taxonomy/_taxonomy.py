"""A vocabulary: labels in a directed acyclic graph."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from gensim_labels._utils import checks
from gensim_labels._utils.caching import cached_property
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy import _mesh
from gensim_labels.taxonomy._cleaning import TaxonomyReport, clean, parent_graph
from gensim_labels.taxonomy._index import LabelIndex
from gensim_labels.taxonomy._label import Ids, Label
from gensim_labels.taxonomy._names import Names

if TYPE_CHECKING:
    import networkx as nx

Key = str | int | Label
_NODE_FIELDS = ("name", "description", "synonyms", "notations")


class Taxonomy:
    """Labels in a directed acyclic graph. It never changes; `edit` derives another.

    A label may have several parents. Edges that close a cycle and parents that are not defined
    are left out, and listed in `report`. Wherever a method takes a label, it takes an id, a
    retired id, a name, a synonym, a notation, or a path of names such as "Home > Lighting".

    Parameters
    ----------
    labels : iterable of Label
    retired : dict, optional
        From each obsolete id to the id that replaces it, or None. Chains are followed.
    """

    report: TaxonomyReport

    def __init__(
        self, labels: Iterable[Label] = (), *, retired: Mapping[str, str | None] | None = None
    ) -> None:
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            raise InputError("Taxonomy takes Label objects; open a file with read_taxonomy(path)")
        self._labels, self._retired, self.report = clean(labels, retired or {})

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._labels.values())

    def __contains__(self, key: object) -> bool:
        return len(self._matches(key)) == 1

    def __getitem__(self, key: Key) -> Label:
        found = self._matches(key)
        if len(found) != 1:
            raise KeyError(self._why_not(str(key.id if isinstance(key, Label) else key), found))
        return self._labels[found[0]]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Taxonomy):
            return NotImplemented
        return self._labels == other._labels and self._retired == other._retired

    def __repr__(self) -> str:
        report = self.report
        return f"Taxonomy<{report.labels:,} labels, {report.edges:,} edges, depth {report.depth}>"

    def get(self, key: Key) -> Label | None:
        """Look a label up, giving None where `taxonomy[key]` raises."""
        found = self._matches(key)
        return self._labels[found[0]] if len(found) == 1 else None

    @property
    def retired(self) -> Mapping[str, str | None]:
        """Each retired id's live replacement, or None."""
        return MappingProxyType(self._retired)

    @property
    def roots(self) -> list[str]:
        """The ids of the labels without a parent."""
        return [label.id for label in self if not label.parents]

    def children(self, key: Key) -> list[str]:
        """Give the ids one level below a label."""
        return list(self._graph.successors(self[key].id))

    def ancestors(self, key: Key) -> set[str]:
        """Give the ids above a label, along every path."""
        import networkx as nx

        return nx.ancestors(self._graph, self[key].id)

    def descendants(self, key: Key) -> set[str]:
        """Give the ids below a label."""
        import networkx as nx

        return nx.descendants(self._graph, self[key].id)

    def paths(self, key: Key, *, limit: int = 100) -> list[list[str]]:
        """Give up to `limit` lists of ids, each from a root down to the label."""
        return list(islice(self._paths(self[key].id), checks.integer("limit", limit)))

    def branch(self, within: Key | Iterable[Key]) -> set[str]:
        """Give the ids at and below one label or several: what `within=` selects.

        A notation also names a branch. For MeSH, so do a tree number ("C08.127") and a top
        category ("C" or "Diseases").
        """
        if isinstance(within, Iterable) and not isinstance(within, str):
            return set().union(*map(self.branch, within))
        if isinstance(within, str) and (found := self._coded_branch(within)):
            return found
        return {self[within].id, *self.descendants(within)}

    def edit(
        self,
        *,
        add: Iterable[Label] = (),
        move: Mapping[str, Ids] | None = None,
        rename: Mapping[str, str] | None = None,
        merge: Mapping[str, str] | None = None,
        remove: Ids = (),
    ) -> "Taxonomy":
        """Derive a taxonomy by making these changes, in this order.

        Parameters
        ----------
        add : list of Label
            New labels. Their parents may be given by name.
        move : dict
            From a label to its new parent or parents.
        rename : dict
            From a label to its new name.
        merge : dict
            From a label to the one that takes over its id, children and names.
        remove : list of str
            Labels to retire. Their children move up to their parents.
        """
        from gensim_labels.taxonomy._editing import Draft

        draft = Draft(self, [add] if isinstance(add, Label) else list(add))
        for key, parents in (move or {}).items():
            draft.move(key, checks.identifiers("A parent", parents))
        for key, name in (rename or {}).items():
            draft.rename(key, name)
        for key, heir in (merge or {}).items():
            draft.merge(key, heir)
        for key in checks.identifiers("A label", remove):
            draft.remove(key)
        return draft.finish()

    def with_mesh_categories(self) -> "Taxonomy":
        """Derive a taxonomy with MeSH's top categories as roots, as the label spaces paper has.

        Their ids are the letters of the tree numbers, and their names end in "Category".
        """
        labels, letters = [], set()
        for label in self:
            # An excerpt may lack the top of a tree, so any root joins its category too.
            tops = [n[0] for n in _mesh.tree_numbers(label) if "." not in n or not label.parents]
            letters.update(tops)
            labels.append(replace(label, parents=(*label.parents, *tops)) if tops else label)
        if not letters:
            raise InputError("No label has a MeSH tree number among its notations")
        missing = sorted(letters - self._labels.keys())
        roots = [Label(letter, f"{_mesh.CATEGORIES[letter]} Category") for letter in missing]
        return Taxonomy(roots + labels, retired=self._retired)

    def to_networkx(self) -> "nx.DiGraph":
        """Give a new graph whose edges run from parent to child, with the labels' fields."""
        import networkx as nx

        graph = nx.DiGraph(retired=dict(self._retired))
        graph.add_nodes_from(
            (x.id, {name: getattr(x, name) for name in _NODE_FIELDS}) for x in self
        )
        graph.add_edges_from((parent, x.id) for x in self for parent in x.parents)
        return graph

    @classmethod
    def from_networkx(cls, graph: "nx.DiGraph") -> "Taxonomy":
        """Read a directed graph whose edges run from parent to child.

        Nodes are ids, with the optional attributes name, description, synonyms and notations.
        """
        if not hasattr(graph, "predecessors"):
            raise InputError("Expected a directed networkx graph, with edges from parent to child")
        labels = (
            Label(
                node,
                parents=list(graph.predecessors(node)),
                **{name: data[name] for name in _NODE_FIELDS if name in data},
            )
            for node, data in graph.nodes(data=True)
        )
        return cls(labels, retired=graph.graph.get("retired"))

    def __getstate__(self) -> dict[str, Any]:
        labels = [label._row() for label in self]
        return {"labels": labels, "retired": self._retired, "report": vars(self.report)}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self._labels = {row[0]: Label._from_row(row) for row in state["labels"]}
        self._retired = dict(state["retired"])
        self.report = TaxonomyReport._from_state(state["report"])

    @classmethod
    def _from_state(cls, state: Mapping[str, Any]) -> "Taxonomy":
        taxonomy = cls.__new__(cls)
        taxonomy.__setstate__(state)
        return taxonomy

    @cached_property
    def _graph(self) -> "nx.DiGraph":
        return parent_graph(self._labels, ((p, x.id) for x in self for p in x.parents))

    @cached_property
    def index(self) -> LabelIndex:
        """The labels as numbered rows, in the order of their ids, as in every model's `lv`."""
        return LabelIndex(self._labels)

    @cached_property
    def _names(self) -> Names:
        return Names(self._labels.values())

    def _matches(self, key: object) -> list[str]:
        try:
            name = key.id if isinstance(key, Label) else checks.identifier("A label", key)
        except InputError:
            return []
        if name in self._labels:
            return [name]
        if name in self._retired:
            heir = self._retired[name]
            return [] if heir is None else [heir]
        names = self._names
        found = names.by_name(name) or names.by_synonym(name) or names.by_notation(name)
        return found or self._by_path(name)

    def _by_path(self, path: str) -> list[str]:
        """Follow "A > B > C" down. Where several labels match, prefer a path from a root."""
        first, *rest = (self._names.by_name(step) for step in path.split(">"))

        def ends(found: list[str]) -> list[str]:
            for named in rest:
                above = set(found)
                found = [id for id in named if not above.isdisjoint(self._labels[id].parents)]
            return found

        return ends([id for id in first if not self._labels[id].parents]) or ends(first)

    def _why_not(self, key: str, found: list[str]) -> str:
        if found:
            options = examples(f"{self._labels[id].name} ({id})" for id in found)
            return f"{key!r} names {len(found)} labels: {options}. Use an id."
        if key in self._retired:
            return f"{key!r} is retired and has no replacement"
        near = self._names.near(key)
        return f"No label {key!r}" + (f". Did you mean {examples(near)}?" if near else "")

    def _paths(self, id: str) -> Iterator[list[str]]:
        pending = [[id]]
        while pending:
            path = pending.pop()
            parents = self._labels[path[0]].parents
            if not parents:
                yield path
            pending.extend([parent, *path] for parent in sorted(parents, reverse=True))

    def _coded_branch(self, key: str) -> set[str]:
        """Resolve a notation or a MeSH category, or give nothing if `key` is a plain label."""
        if key in self._labels or key in self._retired:
            return set()
        named = self._names.by_name(key)
        if found := _mesh.under(self, letter := _mesh.category_letter(key) or key):
            if (
                named
                and (as_label := self.branch(named)) - {letter} != found
                and letter != named[0]
            ):
                raise KeyError(
                    f"{key!r} is both a MeSH category of {len(found):,} labels and a branch of "
                    f"{len(as_label):,}. Use {letter!r} or {named[0]!r}."
                )
            return found | ({letter} & self._labels.keys())
        return set() if named else self.branch([x.id for x in self if key in x.notations])


def as_taxonomy(given: Any) -> Taxonomy:
    """Accept a `Taxonomy`, or the labels to make one of."""
    if isinstance(given, Taxonomy):
        return given
    if isinstance(given, list | tuple):
        return Taxonomy(given)
    raise InputError(
        f"Expected a Taxonomy, not {type(given).__name__}. Make one with read_taxonomy(source)."
    )
