"""A vocabulary: labels in a directed acyclic graph."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import islice
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy import _mesh
from gensim_labels.taxonomy._cleaning import Graph, Repairs, TaxonomyReport, by_id, clean, report_on
from gensim_labels.taxonomy._editing import Draft, Edits, edited
from gensim_labels.taxonomy._html import taxonomy_html
from gensim_labels.taxonomy._index import LabelIndex
from gensim_labels.taxonomy._label import Ids, Label, restored_label
from gensim_labels.taxonomy._label_list import LabelList, PackedLabels
from gensim_labels.taxonomy._languages import language_code

if TYPE_CHECKING:
    import networkx as nx

Key = str | int | Label
_NODE_FIELDS = ("name", "description", "synonyms", "notations", "names")
_CACHED_BRANCHES = 64


class Taxonomy:
    """Labels in a directed acyclic graph. It never changes; `edit` derives another.

    A label may have several parents. Edges that close a cycle and parents that are not defined
    are left out, and listed in `report`. Wherever a method takes a label, it takes an id, a
    retired id, a name, a synonym, a notation, or a path of names such as "Home > Lighting".

    Parameters
    ----------
    labels : iterable of Label
        Iterating over the taxonomy gives them back in this order.
    retired : dict, optional
        From each obsolete id to the id that replaces it, or None. Chains are followed.
    languages : list of str, optional
        The languages that the labels were read in. The first is that of their `name`.

    Examples
    --------
    >>> lungs = Taxonomy([Label("D1", "Lung Diseases"), Label("D2", "Asthma", parents="D1")])
    >>> lungs
    Taxonomy<2 labels, 1 edges, depth 2>
    >>> lungs["asthma"].id
    'D2'
    """

    # For a taxonomy made by `edit`: the index that it began with, and the ids that it touched.
    _edit_log: tuple[weakref.ref[LabelIndex], frozenset[str]] | None = None

    def __init__(
        self,
        labels: Iterable[Label] = (),
        *,
        retired: Mapping[str, str | None] | None = None,
        languages: str | Iterable[str] | None = None,
    ) -> None:
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            raise InputError("Taxonomy takes Label objects; open a file with read_taxonomy(path)")
        if languages is None:
            languages = labels.languages if isinstance(labels, Taxonomy) else ()
        codes = map(language_code, checks.identifiers("A language", languages))
        self._languages = tuple(dict.fromkeys(codes))
        self._graph = clean(labels, retired or {})

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[Label]:
        return map(self.index.labels.__getitem__, self._graph.order.tolist())

    def __contains__(self, key: object) -> bool:
        return len(self._matches(key)) == 1

    def __getitem__(self, key: Key) -> Label:
        found = self._matches(key)
        if len(found) != 1:
            raise KeyError(self._why_not(str(key.id if isinstance(key, Label) else key), found))
        return self.index.labels[found[0]]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Taxonomy):
            return NotImplemented
        return self.retired == other.retired and list(self.index.labels) == list(other.index.labels)

    def __repr__(self) -> str:
        return f"Taxonomy<{self._summary()}>"

    def _repr_html_(self) -> str:
        return taxonomy_html(self.index, self._summary())

    def _ipython_key_completions_(self) -> list[str]:
        return list(self.index.names.values())

    def get(self, key: Key) -> Label | None:
        """Look a label up, without the `KeyError` of `taxonomy[key]`.

        Parameters
        ----------
        key : str, int or Label
            An id, name or synonym.

        Returns
        -------
        Label or None
            None if the key is unknown or names several labels.

        Examples
        --------
        >>> Taxonomy([Label("dog")]).get("cat") is None
        True
        """
        found = self._matches(key)
        return self.index.labels[found[0]] if len(found) == 1 else None

    @property
    def index(self) -> LabelIndex:
        """The labels as numbered rows, in the order of their ids, as in every model's `lv`.

        Examples
        --------
        >>> Taxonomy([Label("dog"), Label("cat")]).index.ids
        ['cat', 'dog']
        """
        return self._graph.label_index

    @property
    def languages(self) -> tuple[str, ...]:
        """The codes of the languages that the labels were read in, if their source had any.

        Examples
        --------
        >>> Taxonomy([Label("koira")], languages="finnish").languages
        ('fi',)
        """
        return self._languages

    @cached_property
    def report(self) -> TaxonomyReport:
        """Counts, and what was cut, dropped, missing or redundant.

        Examples
        --------
        >>> Taxonomy([Label("dog", parents="animal")]).report.undefined_parents
        (('animal', 'dog'),)
        """
        return report_on(self._graph)

    @property
    def retired(self) -> Mapping[str, str | None]:
        """Each retired id's live replacement, or None.

        Examples
        --------
        >>> Taxonomy([Label("dog")], retired={"hound": "dog"}).retired["hound"]
        'dog'
        """
        return MappingProxyType(self._graph.retired)

    @property
    def roots(self) -> list[str]:
        """The ids of the labels without a parent.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> pets.roots
        ['animal']
        """
        order = self._graph.order
        return self._ids(order[self.index.parents.lengths[order] == 0].tolist())

    def children(self, key: Key) -> list[str]:
        """Return the labels that have this one as a parent.

        Parameters
        ----------
        key : str, int or Label
            An id, name or synonym.

        Returns
        -------
        list of str
            Their ids, sorted.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> pets.children("animal")
        ['dog']
        """
        return self._ids(self.index.children[self._row(key)].tolist())

    def ancestors(self, key: Key) -> set[str]:
        """Return the labels above a label, along every path.

        Parameters
        ----------
        key : str, int or Label
            An id, name or synonym.

        Returns
        -------
        set of str
            Their ids.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> pets.ancestors("dog")
        {'animal'}
        """
        return set(self._ids(self.index.above(self._row(key))))

    def descendants(self, key: Key) -> set[str]:
        """Return all labels below a label.

        Parameters
        ----------
        key : str, int or Label
            An id, name or synonym.

        Returns
        -------
        set of str
            Their ids.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> pets.descendants("animal")
        {'dog'}
        """
        return set(self._ids(self.index.below([self._row(key)])))

    def depth(self, key: Key) -> int:
        """Return a label's level: the number of labels on its longest path from a root.

        Parameters
        ----------
        key : str, int or Label
            An id, name or synonym.

        Returns
        -------
        int
            1 for a root. A label is always deeper than each of its parents.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> pets.depth("animal"), pets.depth("dog")
        (1, 2)
        """
        return int(self.index.depths[self._row(key)])

    def paths(self, key: Key, *, limit: int = 100) -> list[list[str]]:
        """Return the paths from a root down to a label.

        Parameters
        ----------
        key : str, int or Label
            An id, name or synonym.
        limit : int
            The most paths to return. Their number can grow exponentially with the depth.

        Returns
        -------
        list of list of str
            The ids on each path.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> pets.paths("dog")
        [['animal', 'dog']]
        """
        return list(islice(self._paths(self._row(key)), checks.integer("limit", limit)))

    def branch(self, within: Key | Iterable[Key]) -> set[str]:
        """Return the labels at and below one label or several: what `within=` selects.

        Parameters
        ----------
        within : str, int or Label, or a list of these
            A notation also names a branch. For MeSH, so do a tree number ("C08.127") and a top
            category ("C" or "Diseases").

        Returns
        -------
        set of str
            Their ids.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> sorted(pets.branch("animal"))
        ['animal', 'dog']
        """
        return set(self._ids(branch_rows(self, within).tolist()))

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

        Returns
        -------
        Taxonomy
            A new one. This one stays as it is.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> pets.edit(add=[Label("cat", parents="animal")], remove="dog").children("animal")
        ['cat']
        """
        added = self._checked_additions([add] if isinstance(add, Label) else add)
        # New labels come in without parents at first, as those may be the names of others.
        unplaced = {label.id: replace(label, parents=()) for label in added}
        draft = Draft(self._graph, unplaced, self._look_up_with(unplaced))
        for label in added:
            draft.move(label.id, label.parents)
        for key, parents in (move or {}).items():
            draft.move(key, checks.identifiers("A parent", parents))
        main_language = self.languages[0] if self.languages else None
        for key, name in (rename or {}).items():
            draft.rename(key, name, main_language)
        for key, heir in (merge or {}).items():
            draft.merge(key, heir)
        for key in checks.identifiers("A label", remove):
            draft.remove(key)
        return self._edited(draft.edits, draft.retired)

    def transitive_reduction(self) -> "Taxonomy":
        """Derive a taxonomy without the edges that a longer path implies.

        Use it on a file that lists all of a label's ancestors as its parents. Every label keeps
        its ancestors and its depth. `report.redundant_edges` lists the edges that go.

        Returns
        -------
        Taxonomy

        Examples
        --------
        >>> dog = Label("dog", parents=["mammal", "animal"])
        >>> pets = Taxonomy([Label("animal"), Label("mammal", parents="animal"), dog])
        >>> pets.report.redundant_edges
        (('animal', 'dog'),)
        >>> pets.transitive_reduction().children("animal")
        ['mammal']
        """
        index = self.index
        edits = {}
        for row in np.flatnonzero(index.direct_parents.lengths < index.parents.lengths).tolist():
            label = index.labels[row]
            direct = set(self._ids(index.direct_parents[row].tolist()))
            edits[label.id] = replace(label, parents=[id for id in label.parents if id in direct])
        return self._edited(edits, self.retired)

    def with_mesh_categories(self) -> "Taxonomy":
        """Derive a taxonomy with MeSH's top categories as roots, as the label spaces paper has.

        Their ids are the letters of the tree numbers, and their names end in "Category".

        Returns
        -------
        Taxonomy

        Examples
        --------
        >>> mesh = Taxonomy([Label("D012140", "Respiratory Tract Diseases", notations="C08")])
        >>> mesh.with_mesh_categories()["C"].name
        'Diseases Category'
        """
        labels, letters = [], set()
        for label in self:
            # An excerpt may lack the top of a tree, so any root joins its category too.
            tops = [n[0] for n in _mesh.tree_numbers(label) if "." not in n or not label.parents]
            letters.update(tops)
            labels.append(replace(label, parents=(*label.parents, *tops)) if tops else label)
        if not letters:
            raise InputError("No label has a MeSH tree number among its notations")
        missing = sorted(letters - self.index.row.keys())
        roots = [Label(letter, f"{_mesh.CATEGORIES[letter]} Category") for letter in missing]
        return Taxonomy(roots + labels, retired=self.retired, languages=self.languages)

    def to_networkx(self) -> "nx.DiGraph":
        """Copy the taxonomy to a graph whose edges run from parent to child.

        Returns
        -------
        networkx.DiGraph
            Its nodes are ids, with the labels' fields as attributes.

        Examples
        --------
        >>> pets = Taxonomy([Label("animal"), Label("dog", parents="animal")])
        >>> list(pets.to_networkx().edges)
        [('animal', 'dog')]
        """
        import networkx as nx

        graph = nx.DiGraph(retired=dict(self.retired), languages=self.languages)
        graph.add_nodes_from(
            (x.id, {name: getattr(x, name) for name in _NODE_FIELDS}) for x in self
        )
        graph.add_edges_from((parent, x.id) for x in self for parent in x.parents)
        return graph

    @classmethod
    def from_networkx(cls, graph: "nx.DiGraph") -> "Taxonomy":
        """Read a directed graph whose edges run from parent to child.

        Parameters
        ----------
        graph : networkx.DiGraph
            Nodes are ids, with the optional attributes name, description, synonyms, notations
            and names.

        Returns
        -------
        Taxonomy

        Examples
        --------
        >>> import networkx as nx
        >>> Taxonomy.from_networkx(nx.DiGraph([("animal", "dog")])).roots
        ['animal']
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
        return cls(
            labels, retired=graph.graph.get("retired"), languages=graph.graph.get("languages")
        )

    def __getstate__(self) -> dict[str, Any]:
        index = self.index
        return {
            "columns": index.labels.pack(),
            "parents": {"offsets": index.parents.offsets, "values": index.parents.values},
            "order": self._graph.order,
            "retired": self._graph.retired,
            "repairs": self._graph.repairs._asdict(),
            "languages": self._languages,
        }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        if "columns" not in state:  # format 1, recognised here as a pickle has no version
            graph = clean(map(restored_label, state["labels"]), state["retired"])
            self._graph = graph._replace(repairs=Repairs.from_lists(state["report"]))
            self._languages = ()
            return
        packed = PackedLabels(state["columns"])
        ids = packed.column("id")
        labels = LabelList(list(range(len(ids))), packed)
        index = LabelIndex(ids, labels, Ragged(**state["parents"]))
        repairs = Repairs.from_lists(state["repairs"])
        self._graph = Graph(index, np.asarray(state["order"]), dict(state["retired"]), repairs)
        self._languages = tuple(state["languages"])

    @cached_property
    def _branches(self) -> dict[tuple[Any, ...], np.ndarray]:
        """The latest results of `branch_rows`, as a service is asked for the same few."""
        return {}

    def _summary(self) -> str:
        edges, depth = len(self.index.parents.values), self.index.depths.max(initial=0)
        return f"{len(self):,} labels, {edges:,} edges, depth {depth}"

    def _checked_additions(self, labels: Iterable[Label]) -> list[Label]:
        added = list(by_id(labels)[0].values())
        taken = [label.id for label in added if label.id in self.index.row]
        if taken:
            raise InputError(f"Cannot add labels whose ids are in use: {examples(taken)}")
        return added

    def _look_up_with(self, added: Mapping[str, Label]) -> Callable[[str], str]:
        """Return a look-up of ids among these labels and the added ones."""
        new = Taxonomy(added.values())
        both = cache(lambda: self._edited(added, self.retired))  # costly, and seldom needed

        def id_of(key: str) -> str:
            if key in self.index.row or key in added:
                return key
            taxonomy = both() if new._matches(key) else self
            return taxonomy[key].id

        return id_of

    def _edited(self, edits: Edits, retired: Mapping[str, str | None]) -> "Taxonomy":
        graph = self._graph
        if edits:
            graph = edited(graph, edits, retired)
        result = derived(self, graph._replace(repairs=Repairs()))
        result._edit_log = weakref.ref(self.index), frozenset(edits)
        return result

    def _ids(self, rows: Iterable[int]) -> list[str]:
        return list(map(self.index.ids.__getitem__, rows))

    def _row(self, key: Key) -> int:
        return self.index.row[self[key].id]

    def _matches(self, key: object) -> list[int]:
        """Return the rows that a key may mean. Ids go first, then names, synonyms and codes."""
        try:
            name = key.id if isinstance(key, Label) else checks.identifier("A label", key)
        except InputError:
            return []
        row, tables = self.index.row, self.index.name_tables
        if name in row:
            return [row[name]]
        if name in self.retired:
            heir = self.retired[name]
            return [] if heir is None else [row[heir]]
        found = tables.by_name(name) or tables.by_synonym(name) or tables.by_notation(name)
        return found or self._by_path(name)

    def _by_path(self, path: str) -> list[int]:
        """Follow "A > B > C" down. Where several labels match, prefer a path from a root."""
        parents = self.index.parents
        first, *rest = map(self.index.name_tables.by_name, path.split(">"))

        def ends(found: list[int]) -> list[int]:
            for named in rest:
                above = set(found)
                found = [row for row in named if not above.isdisjoint(parents[row].tolist())]
            return found

        roots = [row for row in first if not len(parents[row])]
        return ends(roots) or ends(first)

    def _why_not(self, key: str, found: list[int]) -> str:
        """Return the message for a key that names no label, or several."""
        if found:
            labels = map(self.index.labels.__getitem__, found)
            options = examples(f"{label.name} ({label.id})" for label in labels)
            return f"{key!r} names {len(found)} labels: {options}. Use an id."
        if key in self.retired:
            return f"{key!r} is retired and has no replacement"
        near = self.index.name_tables.suggestions(key)
        return f"No label {key!r}" + (f". Did you mean {examples(near)}?" if near else "")

    def _paths(self, row: int) -> Iterator[list[str]]:
        upwards: list[int] = []
        pending = [(row, 0)]
        while pending:
            row, steps = pending.pop()
            upwards[steps:] = [row]
            parents = self.index.parents[row].tolist()
            if not parents:
                yield self._ids(reversed(upwards))
            pending += [(parent, steps + 1) for parent in reversed(parents)]

    def _branch(self, key: Key) -> set[int]:
        by_code = self._coded_branch(key) if isinstance(key, str) else set()
        return by_code or self._at_and_below([self._row(key)])

    def _at_and_below(self, rows: list[int]) -> set[int]:
        return self.index.below(rows).union(rows)

    def _coded_branch(self, key: str) -> set[int]:
        """Resolve a notation or a MeSH category, or return nothing if `key` is a plain label."""
        index = self.index
        if key in index.row or key in self.retired:
            return set()
        named = index.name_tables.by_name(key)
        code = _mesh.category_letter(key) or key
        found = _mesh.rows_under(index, code)
        if not found:
            return set() if named else self._at_and_below(index.name_tables.by_notation(key))
        category = {index.row[code]} if code in index.row else set()  # see with_mesh_categories
        if named and named[0] not in category:
            as_label = self._at_and_below(named)
            if as_label - category != found:
                raise KeyError(
                    f"{key!r} is both a MeSH category of {len(found):,} labels and a branch of "
                    f"{len(as_label):,}. Use {code!r} or {index.ids[named[0]]!r}."
                )
        return found | category


def branch_rows(taxonomy: Taxonomy, within: Key | Iterable[Key]) -> np.ndarray:
    """Return the rising rows of `taxonomy.branch(within)`. They are cached: do not change them."""
    keys: tuple[Any, ...]
    if isinstance(within, str) or not isinstance(within, Iterable):
        keys = (within,)
    else:
        keys = tuple(within)
        is_nested = not all(isinstance(key, str | int | Label) for key in keys)
        if is_nested:
            keys = tuple(id for key in keys for id in taxonomy.branch(key))
    rows = taxonomy._branches.get(keys)
    if rows is None:
        found = set().union(*map(taxonomy._branch, keys))
        rows = np.sort(np.fromiter(found, np.int32, len(found)))
        if len(taxonomy._branches) >= _CACHED_BRANCHES:
            taxonomy._branches.clear()
        taxonomy._branches[keys] = rows
    return rows


def derived(taxonomy: Taxonomy, graph: Graph) -> Taxonomy:
    """Return a taxonomy of this graph, in the languages of another."""
    result = Taxonomy.__new__(Taxonomy)
    result._graph, result._languages = graph, taxonomy.languages
    return result


def as_taxonomy(given: Any) -> Taxonomy:
    """Accept a `Taxonomy`, or the labels to make one of."""
    if isinstance(given, Taxonomy):
        return given
    if isinstance(given, list | tuple):
        return Taxonomy(given)
    raise InputError(
        f"Expected a Taxonomy, not {type(given).__name__}. Make one with read_taxonomy(source)."
    )
