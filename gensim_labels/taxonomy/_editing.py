"""The steps of `Taxonomy.edit`. They touch only the labels that change, and copy the rest."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy._cleaning import Graph, Repairs, back_edges, check_depth, follow_chains
from gensim_labels.taxonomy._index import LabelIndex
from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._label_list import spliced

# By id, the labels that are new or changed, and None for those that are gone.
Edits = Mapping[str, Label | None]


class Draft:
    """Changes to a graph. `id_of` looks keys up as they stood before any but additions."""

    def __init__(self, graph: Graph, added: Edits, id_of: Callable[[str], str]) -> None:
        self.edits = dict(added)
        self.retired = dict(graph.retired)
        self._index, self._id_of = graph.label_index, id_of
        self._adopted: dict[str, list[str]] = defaultdict(list)  # children that an id has gained

    def move(self, key: str, parents: Iterable[str]) -> None:
        self._set_parents(self._find(key), tuple(self._find(x).id for x in parents))

    def rename(self, key: str, name: str, language: str | None) -> None:
        """Change the name, which is also the name in `language`."""
        label = self._find(key)
        names = {code: name if code == language else old for code, old in label.names.items()}
        self.edits[label.id] = replace(label, name=name, names=names)

    def merge(self, key: str, into: str) -> None:
        label, heir = self._find(key), self._find(into)
        if label.id == heir.id:
            raise InputError(f"Cannot merge {key!r} into itself")
        synonyms = (*heir.synonyms, label.name, *label.names.values(), *label.synonyms)
        self.edits[heir.id] = replace(heir, synonyms=synonyms)
        # What lies between the label and an heir below it moves up, or it would close a cycle.
        above_heir = self._at_and_above(heir)
        for child in self._children(label):
            self._reparent(child, label, label.parents if child.id in above_heir else (heir.id,))
        self._retire(label, heir.id)

    def remove(self, key: str) -> None:
        label = self._find(key)
        for child in self._children(label):
            self._reparent(child, label, label.parents)
        self._retire(label, None)

    def _current(self, id: str) -> Label | None:
        return self.edits[id] if id in self.edits else self._index.labels[self._index.row[id]]

    def _find(self, key: str) -> Label:
        id: str | None = self._id_of(key)
        while id is not None:
            label = self._current(id)
            if label is not None:
                return label
            id = self.retired[id]
        raise InputError(f"{key!r} is removed twice")

    def _at_and_above(self, label: Label) -> set[str]:
        found, pending = {label.id}, [label]
        while pending:
            parents = set(pending.pop().parents) - found
            found |= parents
            pending += filter(None, map(self._current, parents))
        return found

    def _children(self, label: Label) -> list[Label]:
        row = self._index.row.get(label.id)
        first = [] if row is None else [self._index.ids[x] for x in self._index.children[row]]
        candidates = map(self._current, dict.fromkeys(first + self._adopted[label.id]))
        return [child for child in candidates if child and label.id in child.parents]

    def _reparent(self, child: Label, old: Label, new: tuple[str, ...]) -> None:
        others = tuple(parent for parent in child.parents if parent != old.id)
        self._set_parents(child, others + new)

    def _set_parents(self, label: Label, parents: tuple[str, ...]) -> None:
        self.edits[label.id] = replace(label, parents=parents)
        for parent in parents:
            self._adopted[parent].append(label.id)

    def _retire(self, label: Label, heir: str | None) -> None:
        self.edits[label.id] = None
        self.retired[label.id] = heir


def edited(graph: Graph, edits: Edits, retired: Mapping[str, str | None]) -> Graph:
    """Return the graph with these edits, whose parents are all ids of live labels."""
    old = graph.label_index
    spans = {id: _span(old.ids, id) for id in sorted(edits)}
    labels = {id: label for id, label in edits.items() if label is not None}
    splices = [(span, [labels[id]] if id in labels else []) for id, span in spans.items()]
    ids = spliced(old.ids, [(span, [x.id for x in new]) for span, new in splices])

    # Each old label moves by the number of labels that came before it, less those that went.
    shifts = np.zeros(len(old) + 1, np.int64)
    is_edited, is_gone = np.zeros(len(old), bool), np.zeros(len(old), bool)
    for span, new in splices:
        shifts[span.stop] += len(new) - (span.stop - span.start)
        is_edited[span] = True
        is_gone[span] = not new
    new_rows = np.arange(len(old)) + np.cumsum(shifts)[:-1]

    # An edge is one number, child · labels + parent, as `Ragged.from_keys` takes it.
    children, parents = old.parents.row_indices(), old.parents.values
    kept_edges = (new_rows[children] * len(ids) + new_rows[parents])[~is_edited[children]]
    new_edges = [
        bisect_left(ids, id) * len(ids) + bisect_left(ids, parent)
        for id, label in labels.items()
        for parent in label.parents
    ]
    edges = np.concatenate([kept_edges, np.array(new_edges, np.int64)])
    index = LabelIndex(
        ids, old.labels.spliced(splices), Ragged.from_keys(edges, len(ids), len(ids))
    )
    if new_edges:
        if index.has_cycle:
            raise InputError(f"These changes make a cycle, through {examples(back_edges(index))}")
        check_depth(index)

    added = [bisect_left(ids, id) for id in labels if spans[id].start == spans[id].stop]
    kept = graph.order[~is_gone[graph.order]]
    order = np.concatenate([new_rows[kept], added]).astype(np.int32)
    heirs = follow_chains(retired, index.row) if retired else {}
    return Graph(index, order, heirs, Repairs())


def _span(ids: list[str], id: str) -> slice:
    """Return the place of an id among sorted ones, which is empty if it is not there."""
    start = bisect_left(ids, id)
    is_present = start < len(ids) and ids[start] == id
    return slice(start, start + 1 if is_present else start)
