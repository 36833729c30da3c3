"""The steps of `Taxonomy.edit`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._taxonomy import Taxonomy


class Draft:
    """A taxonomy under edit. Keys are looked up as they stood before any change but additions."""

    def __init__(self, original: Taxonomy, added: list[Label]) -> None:
        fresh = Taxonomy(added)
        if taken := [label.id for label in fresh if label.id in original._labels]:
            raise InputError(f"Cannot add labels whose ids are in use: {examples(taken)}")
        self._lookup = (
            Taxonomy([*original, *fresh], retired=original.retired) if added else original
        )
        self._labels = dict(self._lookup._labels)
        self._retired = dict(self._lookup.retired)
        # Each id's children, and former children. A search of all labels would slow a long edit.
        self._below: dict[str, dict[str, None]] = defaultdict(dict)
        for label in self._lookup:
            self._note_parents(label)
        for label in added:
            self.move(label.id, label.parents)

    def move(self, key: str, parents: Iterable[str]) -> None:
        label = self._find(key)
        self._set_parents(label, tuple(self._find(p).id for p in parents))

    def rename(self, key: str, name: str) -> None:
        label = self._find(key)
        self._labels[label.id] = replace(label, name=name)

    def merge(self, key: str, into: str) -> None:
        label, heir = self._find(key), self._find(into)
        if label is heir:
            raise InputError(f"Cannot merge {key!r} into itself")
        self._labels[heir.id] = replace(
            heir, synonyms=(*heir.synonyms, label.name, *label.synonyms)
        )
        # What lies between the label and an heir below it moves up, or it would close a cycle.
        above_heir = {heir.id, *self._lookup.ancestors(heir.id)}
        for child in self._children(label):
            self._reparent(child, label, label.parents if child.id in above_heir else (heir.id,))
        self._retire(label, heir.id)

    def remove(self, key: str) -> None:
        label = self._find(key)
        for child in self._children(label):
            self._reparent(child, label, label.parents)
        self._retire(label, None)

    def finish(self) -> Taxonomy:
        edited = Taxonomy(self._labels.values(), retired=self._retired)
        if cut := edited.report.cut_edges:
            raise InputError(f"These changes make a cycle, through {examples(cut)}")
        return edited

    def _find(self, key: str) -> Label:
        id: str | None = self._lookup[key].id
        while id is not None and id not in self._labels:
            id = self._retired[id]
        if id is None:
            raise InputError(f"{key!r} is removed twice")
        return self._labels[id]

    def _children(self, label: Label) -> list[Label]:
        live = (self._labels[id] for id in self._below[label.id] if id in self._labels)
        return [child for child in live if label.id in child.parents]

    def _reparent(self, child: Label, old: Label, new: tuple[str, ...]) -> None:
        others = tuple(parent for parent in child.parents if parent != old.id)
        self._set_parents(child, others + new)

    def _set_parents(self, label: Label, parents: tuple[str, ...]) -> None:
        self._labels[label.id] = replace(label, parents=parents)
        self._note_parents(self._labels[label.id])

    def _note_parents(self, label: Label) -> None:
        for parent in label.parents:
            self._below[parent][label.id] = None

    def _retire(self, label: Label, heir: str | None) -> None:
        del self._labels[label.id]
        self._retired[label.id] = heir
